"""What every source offers to the search, whether it is built in or comes from another package."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from rivalbrief.domain.errors import Fault
from rivalbrief.domain.figures import Figure, OpenRoles
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress
from rivalbrief.workspace.folder import Workspace

if TYPE_CHECKING:
    from rivalbrief.net.fetch import Fetcher


# What a source is opened with.


@dataclass
class SourceContext:
    workspace: Workspace
    competitors: Sequence[Competitor]
    audience: Audience
    progress: Progress
    stack: ExitStack = field(repr=False)
    """Closed when the run ends."""
    warnings: list[str] = field(default_factory=list)
    """For the brief, from a source that is configured only in part."""

    def options(self, name: str) -> Mapping[str, Any]:
        """The table `[sources.plugins.NAME]` of the settings."""
        return self.workspace.settings.sources.plugins.get(name, {})

    @cached_property
    def fetcher(self) -> "Fetcher":
        """Shared, so that each host has one pace. It reaches a private address only if the user named it."""
        from rivalbrief.net.fetch import Fetcher

        settings = self.workspace.settings.sources
        listed = [each for row in self.competitors for each in (*row.feeds, *row.pages, row.jobs)]
        options = [each for table in settings.plugins.values() for each in table.values()]
        urls = [each for each in options if isinstance(each, str) and "://" in each]
        configured = [*settings.feeds, settings.search_feed, *listed, *urls]
        return self.stack.enter_context(closing(Fetcher(self.workspace, configured)))


@dataclass(frozen=True)
class Results:
    """A source's answer. The search enforces dates, identity and audience on it."""

    documents: Sequence[Document] = ()
    gaps: Sequence[str] = ()
    """Parts of the source that gave no answer, such as one feed of three."""
    fault: Fault | None = None
    """Why the first of them did not, if a request failed."""
    unreached: str = ""
    """A sentence on why it cannot have seen these days, so that its silence proves nothing. Else empty."""


class Source(Protocol):
    """A subclass needs only `name` and `search`. It is called from many threads."""

    name: str
    address: str = ""
    """Where it looks, for `doctor`. It holds no key."""
    setting: str = ""
    """The dotted key of the setting behind `address`."""
    web_search: bool = False
    """True for a search engine, whose answer depends on the query. Each `search` is one request, which the
    search retries, caches and counts. Other sources return all that they hold on the company and the
    window, retry for themselves, and are also asked for earlier days, to find late arrivals."""
    credits: int = 0
    """What one search costs."""

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Raises `ServiceError` when there is no answer. An empty answer means that there is nothing."""
        ...

    def covers(self, competitor: Competitor) -> bool:
        """Whether it can have anything on this company, as another company's job board cannot."""
        return True

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        """How many jobs it had open at each look, oldest first. Asked after the search."""
        return ()

    def revenue(self, competitor: Competitor, before: date) -> tuple[Figure, ...]:
        """As known before that day, newest first, for a company that no export has. Raises `ServiceError`."""
        return ()

    def probe(self, competitor: Competitor) -> str:
        """For `doctor`, after a search that found no article: what shows that the source works, or empty."""
        return ""

    def doubts(self) -> Sequence[str]:
        """Warnings for the brief. Asked after the research."""
        return ()

    def close(self) -> None:
        """Called when the run ends."""
        return
