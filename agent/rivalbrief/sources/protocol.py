"""The interface of a news source, whether it is built in or comes from another package.

To write one, subclass `Source`, give it a `name`, and implement `search`, which returns `Results`. Then
register a function under the entry point group `rivalbrief.sources`. That function is given a `SourceContext`
when a run starts. It returns the source, a list of sources, or None if the workspace does not use it.

A run calls `covers` and `search` for each competitor, then `doubts`, and at last `close`.
"""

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


@dataclass(frozen=True)
class Results:
    """The articles that one search of a source found, and what it could not find out.

    The source need not filter them: rivalbrief drops articles that are outside the dates, about another
    company, or not meant for the brief's audience.
    """

    documents: Sequence[Document] = ()
    """The articles. Each needs `url`, `title`, `text` and `published`."""
    gaps: Sequence[str] = ()
    """A message for each part of the source that failed, such as one feed of three."""
    fault: Fault | None = None
    """The kind of failure behind the first gap, such as "timeout", if a request failed."""
    unreached: str = ""
    """A sentence that says why the source cannot see the window's days at all, or empty if it can.

    An example is "Its feeds go back only to 2026-03-01." Finding nothing then does not mean a quiet week.
    """


class Source(Protocol):
    """A place to search for news about competitors.

    A subclass needs only `name` and `search`; everything else has a default. One instance serves the whole
    run and is called from many threads at once.
    """

    name: str
    """A short name, unique among sources, that gaps and `rivalbrief doctor` show."""
    address: str = ""
    """Where the source gets its news, as `rivalbrief doctor` shows it. It must not contain a key."""
    setting: str = ""
    """The setting that decides `address`, as a dotted key such as "sources.tavily.base_url"."""
    web_search: bool = False
    """Whether the source is a search engine, whose results depend on the query.

    If True, each call of `search` should make one request, and rivalbrief retries, caches and counts it.

    If False, `search` should return everything that the source has on the competitor within the window, and
    retry its own requests. It is also asked about earlier days, to find articles that arrived late.
    """
    credits: int = 0
    """The search credits that one web search costs, counted against the run's budget."""

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Return the source's articles about a competitor from the days of `window`.

        `query` holds the words to search for, and only a web search needs it. Return empty `Results` only
        when there is no news. If the source gives no answer, raise an exception, which becomes a gap in the
        brief. A `ServiceError` also says whether a retry may help.
        """
        ...

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the source can have anything about this competitor.

        A source of job boards, for example, does not cover a competitor that has no board.
        """
        return True

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        """Return the competitor's counts of open jobs, as seen before a day, oldest first.

        It is called after `search`.
        """
        return ()

    def revenue(self, competitor: Competitor, before: date) -> tuple[Figure, ...]:
        """Return the competitor's revenue figures as they were known before a day, newest first.

        It is called only for a company that no market export has. Raise `ServiceError` on failure.
        """
        return ()

    def probe(self, competitor: Competitor) -> str:
        """Return a sentence that shows that the source works, such as "Read 12 open roles.", or "".

        `rivalbrief doctor` calls it after a search that found no article.
        """
        return ""

    def doubts(self) -> Sequence[str]:
        """Return warnings to print in the brief. It is called once the research is done."""
        return ()

    def close(self) -> None:
        """Release the source's connections and files. It is called when the run ends."""
        return


@dataclass
class SourceContext:
    """What a source is given when it is opened: the workspace, the competitors and a shared fetcher."""

    workspace: Workspace
    competitors: Sequence[Competitor]
    """The competitors that may be searched for."""
    audience: Audience
    """Who will read the brief, which decides whether internal material may be used."""
    progress: Progress
    """A callback that shows the user the progress of slow work."""
    stack: ExitStack = field(repr=False)
    """Whatever is entered on this stack is closed when the run ends."""
    warnings: list[str] = field(default_factory=list)
    """Warnings for the brief. Append one if the source is only partly configured."""

    def options(self, name: str) -> Mapping[str, Any]:
        """Return the table `[sources.plugins.NAME]` of the settings, which is empty if it is missing."""
        return self.workspace.settings.sources.plugins.get(name, {})

    @cached_property
    def fetcher(self) -> "Fetcher":
        """Return the HTTP client that all sources share, so that requests to each host are paced together.

        It reaches a private address only if the user named that address in the settings or the watchlist.
        """
        from rivalbrief.net.fetch import Fetcher

        settings = self.workspace.settings.sources
        configured = [*settings.feeds, settings.search_feed]
        for competitor in self.competitors:
            configured += [*competitor.feeds, *competitor.pages, competitor.jobs]
        for options in settings.plugins.values():
            configured += [value for value in options.values() if isinstance(value, str) and "://" in value]
        return self.stack.enter_context(closing(Fetcher(self.workspace, configured)))
