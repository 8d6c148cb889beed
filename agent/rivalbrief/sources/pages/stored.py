"""The prices that page watch has stored. Nothing here fetches."""

from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise

from rivalbrief.domain.news import Document
from rivalbrief.domain.prices import EarlierPrice, Offer, Price, PriceChange
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.pages.history import PriceTable, history_path, read_history
from rivalbrief.workspace.folder import Workspace


def stored_prices(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[Price, ...]:
    """Its plans as last seen up to that day, in the page's order. Raises InputError for a damaged file."""
    return tuple(
        _price(competitor.name, url, offer, tables, as_of)
        for url, tables in _tables(workspace, competitor, as_of)
        for offer in tables[-1].offers
    )


def price_changes(workspace: Workspace, competitor: Competitor, as_of: date) -> tuple[PriceChange, ...]:
    """Every price that changed, came or went up to that day, newest first."""
    changes = [
        PriceChange(competitor=competitor.name, plan=offer.plan, day=new.since, before=a, after=b, url=url)
        for url, tables in _tables(workspace, competitor, as_of)
        for old, new in pairwise(tables)
        for a, b in _paired(old.offers, new.offers)
        if a != b and (offer := b or a)
    ]
    return tuple(sorted(changes, key=lambda change: change.day, reverse=True))


def stored_pages(workspace: Workspace, competitor: Competitor, as_of: date) -> list[Document]:
    """The text of its watched pages as last seen, unless that was after the day."""
    histories = (read_history(history_path(workspace, competitor, page)) for page in competitor.pages)
    return [
        Document(
            url=history.url,
            title=history.lines[0].text,
            text="\n\n".join(line.text for line in history.lines),
            published=history.as_of,
            source="pages",
            owner=competitor.name,
        )
        for history in histories
        if history and history.lines and history.as_of <= as_of
    ]


def _paired(old: Sequence[Offer], new: Sequence[Offer]) -> list[tuple[Offer | None, Offer | None]]:
    return [(next((a for a in old if a.plan == b.plan), None), b) for b in new]


def _tables(
    workspace: Workspace, competitor: Competitor, as_of: date
) -> Iterator[tuple[str, list[PriceTable]]]:
    for page in dict.fromkeys(competitor.pages):
        history = read_history(history_path(workspace, competitor, page))
        if history and (tables := [table for table in history.tables if table.since <= as_of]):
            yield history.url, tables


def _price(competitor: str, url: str, offer: Offer, tables: Sequence[PriceTable], as_of: date) -> Price:
    earlier: list[EarlierPrice] = []
    return Price(
        **dict(offer),
        competitor=competitor,
        url=url,
        seen=min(tables[-1].seen, as_of),
        since=tables[-1].since,
        earlier=tuple(earlier),
    )
