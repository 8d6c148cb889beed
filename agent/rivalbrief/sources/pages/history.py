"""The stored history of a watched page. It cannot be rebuilt, since old pages cannot be fetched again."""

import base64
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Offer, PlanFeatures
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Frozen, Window
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.store.records import Record, read_record, snapshot_path
from rivalbrief.workspace.folder import Workspace

IF_DELETED = "the page is then watched afresh"
IN_BROWSER = " in a browser"  # ends the name of a reader


class PriceTable(Frozen):
    """The offers that a page showed unchanged from the day `since` to the day `seen`."""

    since: date
    seen: date
    offers: tuple[Offer, ...]
    moves: tuple[tuple[Offer | None, Offer | None], ...] | None = None
    """The old and new offer of each price that changed on `since`. Other differences are in the reading."""


class Format1(Record):
    """The part of a page's history that format 1 stored."""

    url: str
    taken: date
    """The day on which the page was last fetched."""
    as_of: date
    """The last day that the run which fetched it could see."""
    lines: tuple[Line, ...]
    """The page's text at the last snapshot."""
    changes: tuple[Document, ...]
    """The articles written about its changes, oldest first."""


class Format2(Format1):
    """The part of a page's history that format 2 stored."""

    format: int = 2
    tables: tuple[PriceTable, ...] = ()
    """Oldest first."""
    entries: tuple[str, ...] = ()
    """The keys of the changelog entries seen so far."""


class History(Format2):
    """A watched page's last snapshot, with its price tables and the changes seen so far."""

    format: int = 3
    features: tuple[PlanFeatures, ...] = ()
    reader: str = ""
    """What made the lines. Lines of different readers differ even where the page does not."""
    words: str = ""
    """The words and numbers of the HTML as it was served, hidden or not. No reader changes them."""
    fingerprint: str = ""
    """A digest of the reader and the bytes. A page with the same digest need not be read again."""
    read_by_model: bool = False

    @property
    def offers(self) -> tuple[Offer, ...]:
        """Return the offers of the last snapshot, which are none if no table was read from it."""
        return self.tables[-1].offers if self.tables and self.tables[-1].seen == self.as_of else ()

    @property
    def was_rendered(self) -> bool:
        """Return whether the last snapshot was taken in a browser."""
        return self.reader.endswith(IN_BROWSER)

    def changes_in(self, window: Window) -> list[Document]:
        """Return the articles on the changes that are dated within a window."""
        return [change for change in self.changes if change.published and change.published in window]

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


def save_screenshots(path: Path, pictures: Sequence[bytes], changes: Sequence[Document]) -> None:
    """Keep a page's screenshots beside its history at `path`: the latest, and those of each new change."""
    for name in ["latest", *(change.id for change in changes if change.change)]:
        for number, picture in enumerate(pictures, 1):
            path.with_name(f"{path.stem}-{name}-{number}.jpg").write_bytes(picture)


def with_screenshots(change: Document, path: Path) -> Document:
    """Return a change with any screenshots that were kept for it beside the history at `path`."""
    files = sorted(path.parent.glob(f"{path.stem}-{change.id}-*.jpg"))
    pictures = tuple(base64.b64encode(file.read_bytes()).decode() for file in files)
    return change.model_copy(update={"screenshots": pictures})


def read_history(path: Path) -> History | None:
    """Return the history stored at `path`, or None. Raises InputError if the file is damaged or newer."""
    try:
        return read_record(path, History, IF_DELETED)
    except InputError:
        for earlier_format in (Format2, Format1):
            with suppress(InputError):
                if old := read_record(path, earlier_format, IF_DELETED):
                    return History(**dict(old))
        raise
