"""A watched page's last snapshot and the changes seen so far. It cannot be rebuilt."""

from datetime import date

from rivalbrief.domain.news import Document
from rivalbrief.sources.pages.lines import Line
from rivalbrief.store.records import Record


class History(Record):
    url: str
    taken: date
    """The day on which the page was last fetched."""
    as_of: date
    """The last day that the run which fetched it could see."""
    lines: tuple[Line, ...]
    changes: tuple[Document, ...]
