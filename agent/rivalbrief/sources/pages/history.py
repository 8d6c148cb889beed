"""A watched page's last snapshot, its price tables and the changes seen so far. It cannot be rebuilt."""

from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Offer
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Frozen
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.store.records import Record, read_record
from rivalbrief.workspace.folder import Workspace

IF_DELETED = "the page is then watched afresh"


class PriceTable(Frozen):
    """What a page offered over a run of days."""

    since: date
    seen: date
    offers: tuple[Offer, ...]


class Snapshot(Record):
    """Format 1, whose lines were read without regard to how a price is set."""

    url: str
    taken: date
    """The day on which the page was last fetched."""
    as_of: date
    """The last day that the run which fetched it could see."""
    lines: tuple[Line, ...]
    changes: tuple[Document, ...]


class History(Snapshot):
    format: int = 2
    tables: tuple[PriceTable, ...] = ()
    """Oldest first."""
    entries: tuple[str, ...] = ()
    """The keys of the changelog entries that it has had."""

    def tables_until(self, day: date) -> list[PriceTable]:
        return [table for table in self.tables if table.since <= day]

    @property
    def had_prices(self) -> bool:
        return bool(self.tables) or any(MONEY.match(line.text) for line in self.lines)


def history_path(workspace: Workspace, competitor: Competitor, page: str) -> Path:
    return workspace.state / "pages" / f"{competitor.slug}-{workspace.address_key(page)}.json"


def read_history(path: Path) -> History | None:
    """One of format 1 keeps that number. Raises InputError if it is damaged or newer."""
    try:
        snapshot = read_record(path, Snapshot, IF_DELETED)
    except InputError:
        return read_record(path, History, IF_DELETED)
    return History(**dict(snapshot)) if snapshot else None
