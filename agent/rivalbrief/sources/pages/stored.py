"""Reads prices and text from stored snapshots, and from pages saved by the team. Nothing here fetches.

The team saves pages from a browser as `data/pages/<competitor>/pricing-2026-03-02.html`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import EarlierPrice, Offer, Price, PriceChange
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.scope import Competitor, Window, slugify
from rivalbrief.domain.state import without_dropped_changes, without_dropped_history
from rivalbrief.files.folders import TeamFile, file_type, team_files
from rivalbrief.files.reading import MEGABYTE, decode, read_bytes
from rivalbrief.sources.pages.history import History, PriceTable, history_path, read_history
from rivalbrief.sources.pages.moves import Pair, paired, price_moves, same_price
from rivalbrief.sources.pages.page import Page, check_page, read_watched_page
from rivalbrief.sources.pages.snapshots import with_snapshot
from rivalbrief.sources.webpage import own_address, parse_html
from rivalbrief.store.records import stored_slugs
from rivalbrief.store.state import State, slugs_of
from rivalbrief.text.dates import date_in_name
from rivalbrief.workspace.folder import Workspace

_LARGEST_PAGE = 20 * MEGABYTE


def stored_prices(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[Price, ...]:
    """Return a competitor's prices as last seen up to a day, in the page's order.

    Raises InputError for a damaged snapshot file.
    """
    histories = stored_histories(workspace, competitor, as_of)
    prices = [price for history in histories for price in prices_in(history, competitor.name, as_of)]
    has_changed = any(price.earlier for price in prices)
    return without_dropped_history(prices, _dropped(workspace, competitor) if has_changed else [])


def price_changes(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[PriceChange, ...]:
    """Return a competitor's prices that changed, appeared or disappeared up to a day, newest first.

    Changes whose move the team dropped are left out.
    """
    histories = stored_histories(workspace, competitor, as_of)
    changes = [change for history in histories for change in _changes_in(history, competitor.name, as_of)]
    changes.sort(key=lambda change: change.day, reverse=True)
    return without_dropped_changes(changes, _dropped(workspace, competitor) if changes else [])


def priced_days(workspace: Workspace, competitor: Competitor) -> Window | None:
    """Return the days from the first look at a competitor's prices to the last, or None if there was none."""
    tables = [
        table for history in stored_histories(workspace, competitor, date.today()) for table in history.tables
    ]
    if not tables:
        return None
    return Window(start=min(table.since for table in tables), end=max(table.seen for table in tables))


def stored_pages(workspace: Workspace, competitor: Competitor, as_of: date) -> list[Document]:
    """Return the last snapshot of each of a competitor's pages as a document, unless it is after `as_of`."""
    return [
        Document(
            url=history.url,
            title=history.lines[0].text,
            text="\n\n".join(line.text for line in history.lines),
            published=history.as_of,
            source="pages",
            owner=competitor.name,
        )
        for history in stored_histories(workspace, competitor, as_of)
        if history.lines and history.as_of <= as_of
    ]


def prices_in(history: History, competitor: str, as_of: date) -> Iterator[Price]:
    """Yield the prices of one page as last seen up to a day, each with its earlier prices."""
    tables = history.tables_until(as_of)
    if not tables:
        return
    for offer in tables[-1].offers:
        since, earlier = _price_history(offer, tables)
        seen = min(tables[-1].seen, as_of)
        yield Price(
            **dict(offer), competitor=competitor, url=history.url, seen=seen, since=since, earlier=earlier
        )


def saved_folder(workspace: Workspace) -> Path:
    """Return the folder in which the team saves pages from a browser."""
    return workspace.root / "data" / "pages"


def saved_files(workspace: Workspace, competitor: Competitor) -> list[TeamFile]:
    """List the pages that the team has saved in the folders named after a competitor, or its old names."""
    slugs = {path: slugify(path.name) for path in saved_folder(workspace).glob("*")}
    own = stored_slugs(workspace, competitor, set(slugs.values()).__contains__)
    folders = [path for path, slug in slugs.items() if slug in own]
    return [
        file
        for folder in sorted(folders)
        for file in team_files(workspace.root, folder)
        if file.path.parent == folder and file_type(file.name) == "page"
    ]


def saved_histories(
    workspace: Workspace, competitor: Competitor, until: date
) -> tuple[list[History], list[str]]:
    """Build each saved page's history from its copies up to a day. Also return why any copy was not read."""
    copies: dict[str, list[tuple[date, Path, str]]] = defaultdict(list)
    histories, problems = dict[str, History](), []
    for path, name, _ in saved_files(workspace, competitor):
        if day := date_in_name(path.name):
            series = slugify(re.sub(r"[\d_.-]{8,}", " ", path.stem) + " page")  # the name without its date
            copies[series].append((day, path, name))
        else:
            problems.append(
                f"{name}: put the day on which it was saved in its name, as in pricing-2026-03-02.html"
            )
    for series, files in copies.items():
        for day, path, name in sorted(files):
            if day > until:
                break
            try:
                page = _read_saved_page(read_bytes(path, name, _LARGEST_PAGE), name, workspace.encoding(name))
                check_page(page, page.url, histories.get(series), "the earlier copies")
                histories[series] = with_snapshot(histories.get(series), page, competitor.name, day, day)
            except InputError as error:
                problems.append(str(error))
            except ValueError as error:
                problems.append(f"{name}: {error}")
    return list(histories.values()), problems


@lru_cache(maxsize=64)
def _read_saved_page(data: bytes, name: str, encoding: str | None) -> Page:
    html = decode(data, name, encoding)
    return read_watched_page(html, own_address(parse_html(html), html) or name)


def _changes_in(history: History, competitor: str, as_of: date) -> Iterator[PriceChange]:
    for old, new in pairwise(history.tables_until(as_of)):
        for before, after in _moves(old, new):
            if offer := after or before:
                yield PriceChange(
                    competitor=competitor,
                    plan=offer.plan,
                    day=new.since,
                    before=before,
                    after=after,
                    url=history.url,
                )


def stored_histories(workspace: Workspace, competitor: Competitor, as_of: date) -> list[History]:
    """Return the histories of a competitor's watched pages, then those of its saved pages."""
    paths = dict.fromkeys(history_path(workspace, competitor, page) for page in competitor.pages)
    return [*filter(None, map(read_history, paths)), *saved_histories(workspace, competitor, as_of)[0]]


def _dropped(workspace: Workspace, competitor: Competitor) -> list[Event]:
    return State(workspace).dropped_under(slugs_of([competitor])[competitor])


def _moves(old: PriceTable, new: PriceTable) -> Sequence[Pair]:
    """Return the price changes between two tables. Format 2 did not store them, and had only one reader."""
    return price_moves(old.offers, new.offers) if new.moves is None else new.moves


def _price_history(offer: Offer, tables: Sequence[PriceTable]) -> tuple[date, tuple[EarlierPrice, ...]]:
    """Return the day since which an offer has had its price, and its earlier prices, newest first."""
    earlier: list[EarlierPrice] = []
    first = tables[0].since
    for old, new in reversed(list(pairwise(tables))):
        continued = {after: before for before, after in paired(old.offers, new.offers)}
        moved = {after: before for before, after in _moves(old, new)}
        if before := moved.get(offer):
            earlier.append(EarlierPrice(**dict(before), until=new.since))
        elif not ((before := continued.get(offer)) and same_price(before, offer)):
            first = new.since
            break
        offer = before
    return earlier[0].until if earlier else first, tuple(earlier)
