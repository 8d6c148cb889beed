"""Opens a workspace's sources: the built-in ones, then those that installed packages offer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date, timedelta
from importlib.metadata import EntryPoint, entry_points

from rivalbrief.domain.errors import InputError, ServiceError, explain
from rivalbrief.domain.figures import Figure, OpenRoles
from rivalbrief.domain.news import Evidence
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.formats import is_feed_history, news_files
from rivalbrief.sources.protocol import Results, Source, SourceContext
from rivalbrief.workspace.folder import Workspace

ENTRY_POINT_GROUP = "rivalbrief.sources"

Opener = Callable[[SourceContext], Source | Sequence[Source] | None]
RECENT = timedelta(90)  # how far back an article shows that the archive covers a competitor


@dataclass
class Sources:
    """The open sources of one run."""

    news: list[Source] = field(default_factory=list)
    archive: Archive | None = None
    keeps_internal: Callable[[Evidence], bool] = lambda evidence: False
    """Tells whether an article that was once cited has since become internal."""
    team_texts: Callable[[], list[str]] = list
    """Returns the text of the archive's articles that are not public, to keep their words off the web."""
    notices: list[str] = field(default_factory=list)
    """Warnings that were raised while the sources were opened."""

    def cover(self, competitor: Competitor) -> bool:
        """Return whether any source can have news about this competitor."""
        return any(source.covers(competitor) for source in self.news)

    def overlook(self, competitor: Competitor, window: Window) -> bool:
        """Return whether finding nothing on a competitor tells nothing.

        That is so if only the archive and industry feeds cover it, and no recent article there names it.
        """
        own = (source for source in self.news if source is not self.archive and source.name != "feeds")
        if competitor.feeds or any(source.covers(competitor) for source in own):
            return False
        recent = Window(start=min(window.start, window.end - RECENT), end=window.end)
        return not (self.archive and self.archive.mentions(competitor, recent))

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        """Return the competitor's count of open jobs at each snapshot, oldest first.

        Call it after searching.
        """
        return next(filter(None, (source.open_roles(competitor, before) for source in self.news)), ())

    def revenue(self, competitor: Competitor, before: date) -> tuple[Figure, ...]:
        """Return the competitor's revenue as filed before a day, newest first. Raises ServiceError."""
        return next(filter(None, (source.revenue(competitor, before) for source in self.news)), ())

    @property
    def warnings(self) -> list[str]:
        """Return the warnings of all sources. Searching adds to them, so read this after the research."""
        return [*self.notices, *(warning for source in self.news for warning in source.doubts())]


@contextmanager
def open_sources(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    *,
    audience: Audience = "internal",
    progress: Progress = no_progress,
    live: bool = False,
) -> Iterator[Sources]:
    """Open the workspace's built-in and plugin sources, and close them on exit.

    This brings the archive's cache up to date. Nothing leaves the machine until a source is searched.
    `live` is for `watch`: it leaves out job boards, and an archive that holds only the feeds' own items.
    """
    sources = Sources()
    plugins = sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name)
    if unknown := workspace.settings.sources.plugins.keys() - {entry.name for entry in plugins}:
        raise InputError(
            f"rivalbrief.toml has [sources.plugins.{min(unknown)}], but no installed package offers a source "
            "of that name. Install it, or remove the table."
        )
    with ExitStack() as stack:
        context = SourceContext(workspace, competitors, audience, progress, stack, sources.notices)
        for opener in _LIVE if live else _BUILT_IN:
            sources.news += _open(opener, context)
        for entry in plugins:
            sources.news += _open_plugin(entry, context, taken={source.name for source in sources.news})
        if archive := next((source for source in sources.news if isinstance(source, Archive)), None):
            sources.keeps_internal, sources.team_texts = archive.keeps_internal, archive.team_texts
            if audience == "internal" or not all(file.internal for file in news_files(workspace)):
                sources.archive = archive
            else:  # an outside reader is not even told that there is one
                sources.news = [source for source in sources.news if not isinstance(source, Archive)]
        yield sources


def _open(opener: Opener, context: SourceContext) -> list[Source]:
    """Call an opener, check that it gave sources, and have them closed when the run ends."""
    opened = opener(context)
    if not opened:
        return []
    sources = list(opened) if isinstance(opened, Sequence) else [opened]
    for source in sources:
        if Source not in type(source).__mro__:
            raise TypeError(f"{type(source).__name__} is no subclass of rivalbrief.Source")
        context.stack.callback(source.close)
    return sources


def _open_plugin(entry: EntryPoint, context: SourceContext, taken: set[str]) -> list[Source]:
    """Open the sources of an installed package, or return a `_BrokenSource` if that fails."""
    try:
        sources = _open(entry.load(), context)
        if repeated := taken.intersection(source.name for source in sources):
            raise ValueError(f'another source is named "{min(repeated)}"')
    except InputError:
        raise
    except Exception as error:
        return [_BrokenSource(entry, explain(error))]
    return sources


class _BrokenSource(Source):
    """A plugin source that could not be opened. Its searches fail, so it is a gap and the run goes on."""

    def __init__(self, entry: EntryPoint, cause: str) -> None:
        self.name, self.address = entry.name, entry.value
        self._problem = f"{entry.value} could not be opened ({cause}). Fix or uninstall its package."

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        raise ServiceError(self._problem, "rejected")


# Each opener returns None unless the workspace uses its source, and imports the source only then.


def _open_archive(context: SourceContext) -> Source | None:
    workspace = context.workspace
    if not (files := news_files(workspace)):
        return None
    return Archive(workspace, files, context.competitors, context.audience, context.progress)


def _open_team_archive(context: SourceContext) -> Source | None:
    return None if all(map(is_feed_history, news_files(context.workspace))) else _open_archive(context)


def _open_tavily(context: SourceContext) -> Source | None:
    settings = context.workspace.settings
    key = settings.sources.tavily.api_key
    if not (key and (secret := key.get_secret_value().strip())):
        return None
    from rivalbrief.sources.tavily import Tavily

    return Tavily(settings, secret)


def _open_feeds(context: SourceContext) -> Source | None:
    if not (
        context.workspace.settings.sources.feeds
        or any(competitor.feeds for competitor in context.competitors)
    ):
        return None
    from rivalbrief.sources.feeds import Feeds

    return Feeds(context.workspace, context.competitors, context.fetcher)


def _open_search_feed(context: SourceContext) -> Source | None:
    if not context.workspace.settings.sources.search_feed:
        return None
    from rivalbrief.sources.feeds import SearchFeed

    return SearchFeed(context.workspace, context.competitors, context.fetcher)


def _open_pages(context: SourceContext) -> Source | None:
    has_saved_pages = (context.workspace.root / "data/pages").is_dir()
    if not (has_saved_pages or any(competitor.pages for competitor in context.competitors)):
        return None
    from rivalbrief.sources.pages import Pages

    return Pages(context.workspace, context.competitors, context.fetcher)


def _open_jobs(context: SourceContext) -> Source | None:
    if not any(competitor.jobs for competitor in context.competitors):
        return None
    from rivalbrief.sources.jobs import Jobs

    return Jobs(context.workspace, context.competitors, context.fetcher)


def _open_sec(context: SourceContext) -> Source | None:
    if not context.workspace.settings.sources.contact:
        if any(competitor.cik for competitor in context.competitors):
            context.warnings.append("The watchlist's cik is not used until sources.contact is set.")
        return None
    if not any(competitor.cik or competitor.ticker for competitor in context.competitors):
        return None
    from rivalbrief.sources.sec import Sec

    return Sec(context.workspace)


def _open_mcp(context: SourceContext) -> list[Source]:
    from rivalbrief.sources.mcp import McpSource

    return [McpSource(context.workspace, server) for server in context.workspace.settings.sources.mcp]


_BUILT_IN = (
    _open_archive,
    _open_tavily,
    _open_feeds,
    _open_search_feed,
    _open_pages,
    _open_jobs,
    _open_sec,
    _open_mcp,
)
_LIVE = (_open_team_archive, _open_tavily, _open_feeds, _open_search_feed, _open_pages, _open_sec, _open_mcp)
