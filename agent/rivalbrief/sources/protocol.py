"""What every news source offers to the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from rivalbrief.domain.errors import Fault
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window


@dataclass(frozen=True)
class Results:
    """A source's answer. The search enforces dates, identity and audience on it."""

    documents: Sequence[Document] = ()
    gaps: Sequence[str] = ()
    """Parts of the source that gave no answer, such as one feed of three."""
    fault: Fault | None = None
    """Why the first of them did not, if a request failed."""


class NewsSource(Protocol):
    """Safe to call from many threads."""

    name: str
    address: str
    """Where it looks, for `doctor`."""
    setting: str
    """The dotted key of the setting behind `address`, or empty."""
    web_search: bool
    """True for a search engine, whose answer depends on the query. Each `search` is one request, which the
    search retries, caches and counts. Other sources return all that they hold on the company and the
    window, retry for themselves, and are also asked for earlier days, to find late arrivals."""
    credits: int
    """What one search costs."""

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Raises `ServiceError` when there is no answer. An empty answer means that there is nothing."""
        ...
