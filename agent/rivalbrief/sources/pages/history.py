"""The stored history of a watched page. It cannot be rebuilt, since old pages cannot be fetched again."""

from datetime import date
from pathlib import Path

from rivalbrief.domain.figures import Offer
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Frozen
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.upgrade import read_format_1
from rivalbrief.store.records import Record, read_record, snapshot_path
from rivalbrief.workspace.folder import Workspace

IF_DELETED = "the page is then watched afresh"


class PriceTable(Frozen):
    """The offers that a page showed unchanged from the day `since` to the day `seen`."""

    since: date
    seen: date
    offers: tuple[Offer, ...]


class History(Record):
    """A watched page's last snapshot, with its price tables and the changes seen so far."""

    format: int = 2
    url: str
    taken: date
    """The day on which the page was last fetched."""
    as_of: date
    """The last day that the run which fetched it could see."""
    lines: tuple[Line, ...]
    """The page's text at the last snapshot."""
    changes: tuple[Document, ...]
    """The articles written about its changes, oldest first."""
    tables: tuple[PriceTable, ...] = ()
    """Oldest first."""
    entries: tuple[str, ...] = ()
    """The keys of the changelog entries seen so far."""

    def tables_until(self, day: date) -> list[PriceTable]:
        """Return the price tables that were first seen on or before a day, oldest first."""
        return [table for table in self.tables if table.since <= day]

    @property
    def had_prices(self) -> bool:
        """Return whether the page has had a price table, or last had a line that opens with an amount."""
        return bool(self.tables) or any(MONEY.match(line.text) for line in self.lines)


def history_path(workspace: Workspace, competitor: Competitor, page: str) -> Path:
    """Return the file that holds the history of one of a competitor's pages."""
    return snapshot_path(workspace, "pages", competitor, page)


def read_history(path: Path) -> History | None:
    """Return the history stored at `path`, or None. Raises InputError if the file is damaged or newer."""
    if old := read_format_1(path):
        return History(**dict(old))
    return read_record(path, History, IF_DELETED)
