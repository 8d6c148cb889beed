"""The prices and pages that page watch has stored, or that the team has saved. Nothing here fetches."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import UNREAD, EarlierPrice, Offer, Price, PriceChange
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.files.reading import MEGABYTE, decode, is_hidden, read_bytes
from rivalbrief.sources.pages.changes import billed_otherwise, paired, price_moves, same_price
from rivalbrief.sources.pages.history import History, history_path, read_history
from rivalbrief.sources.pages.page import Page, check_page, read_watched_page
from rivalbrief.sources.pages.snapshots import with_look
from rivalbrief.sources.webpage import own_address, parse_html
from rivalbrief.text.dates import date_in_name
from rivalbrief.workspace.folder import Workspace

# Pages that the team saves from a browser, as `data/pages/<competitor>/pricing-2026-03-02.html`.


LARGEST_PAGE = 20 * MEGABYTE


def saved_folder(workspace: Workspace) -> Path:
    return workspace.root / "data" / "pages"


def saved_files(workspace: Workspace, competitor: Competitor) -> list[Path]:
    files = sorted(saved_folder(workspace).glob("*/*.htm*"))
    return [
        each
        for each in files
        if slugify(each.parent.name) == competitor.slug and not is_hidden(Path(each.name))
    ]


def saved_histories(
    workspace: Workspace, competitor: Competitor, until: date
) -> tuple[list[History], list[str]]:
    """The history of each page, from its copies up to that day, and why any copy could not be read."""
    copies: dict[str, list[tuple[date, Path]]] = defaultdict(list)
    histories, problems = dict[str, History](), []
    for path in saved_files(workspace, competitor):
        if day := date_in_name(path.name):
            copies[slugify(re.sub(r"[\d_.-]{8,}", " ", path.stem) + " page")].append((day, path))
        else:
            name = path.relative_to(workspace.root).as_posix()
            problems.append(
                f"{name}: put the day on which it was saved in its name, as in pricing-2026-03-02.html"
            )
    for series, files in copies.items():
        for day, path in sorted(each for each in files if each[0] <= until):
            name = path.relative_to(workspace.root).as_posix()
            try:
                page = _read(read_bytes(path, name, LARGEST_PAGE), name, workspace.encoding(name))
                check_page(page, page.url, histories.get(series), "the earlier copies")
                histories[series] = with_look(histories.get(series), page, competitor.name, day, day)
            except InputError as error:
                problems.append(str(error))
            except ValueError as error:
                problems.append(f"{name}: {error}")
    return list(histories.values()), problems


@lru_cache(maxsize=64)
def _read(data: bytes, name: str, encoding: str | None) -> Page:
    html = decode(data, name, encoding)
    return read_watched_page(html, own_address(parse_html(html), html) or name)


def stored_prices(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[Price, ...]:
    """Its plans as last seen up to that day, in the page's order. Raises InputError for a damaged file."""
    histories = _histories(workspace, competitor, as_of)
    return tuple(price for history in histories for price in prices_in(history, competitor.name, as_of))


def prices_in(history: History, competitor: str, as_of: date) -> Iterator[Price]:
    tables = history.tables_until(as_of)
    steps = [(new.since, {b: a for a, b in paired(old.offers, new.offers)}) for old, new in pairwise(tables)]
    for offer in tables[-1].offers if tables else ():
        since, earlier = _past(offer, steps, tables[0].since)
        seen = min(tables[-1].seen, as_of)
        yield Price(
            **dict(offer), competitor=competitor, url=history.url, seen=seen, since=since, earlier=earlier
        )


def price_changes(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[PriceChange, ...]:
    """Every price that changed, came or went up to that day, newest first."""
    changes = [
        PriceChange(
            competitor=competitor.name, plan=offer.plan, day=new.since, before=a, after=b, url=history.url
        )
        for history in _histories(workspace, competitor, as_of)
        for old, new in pairwise(history.tables_until(as_of))
        for a, b in price_moves(old.offers, new.offers)
        if (offer := b or a)
    ]
    return tuple(sorted(changes, key=lambda change: change.day, reverse=True))


def stored_pages(workspace: Workspace, competitor: Competitor, as_of: date) -> list[Document]:
    """The text of its watched pages as last seen, unless that was after the day."""
    return [
        Document(
            url=history.url,
            title=history.lines[0].text,
            text="\n\n".join(line.text for line in history.lines),
            published=history.as_of,
            source="pages",
            owner=competitor.name,
        )
        for history in _histories(workspace, competitor, as_of)
        if history.lines and history.as_of <= as_of
    ]


def _histories(workspace: Workspace, competitor: Competitor, as_of: date) -> list[History]:
    paths = dict.fromkeys(history_path(workspace, competitor, page) for page in competitor.pages)
    return [*filter(None, map(read_history, paths)), *saved_histories(workspace, competitor, as_of)[0]]


def _past(
    offer: Offer, steps: Sequence[tuple[date, dict[Offer | None, Offer | None]]], first: date
) -> tuple[date, tuple[EarlierPrice, ...]]:
    """Since when it has been the price, and what it was before. A step gives each offer's forerunner."""
    earlier: list[EarlierPrice] = []
    for day, forerunners in reversed(steps):
        before = forerunners.get(offer)
        if before is None or UNREAD in (before.written, offer.written) or billed_otherwise(before, offer):
            first = day
            break
        if not same_price(before, offer):
            earlier.append(EarlierPrice(**dict(before), until=day))
        offer = before
    return earlier[0].until if earlier else first, tuple(earlier)
