"""Opens a workspace's sources: the built-in ones, then those that installed packages offer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from importlib.metadata import EntryPoint, entry_points

from rivalbrief.domain.errors import InputError, ServiceError, explain
from rivalbrief.domain.figures import Figure, OpenRoles
from rivalbrief.domain.news import Evidence
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.formats import news_files
from rivalbrief.sources.protocol import Results, Source, SourceContext
from rivalbrief.workspace.folder import Workspace

# Opens each built-in source, if the workspace has configured it. Its module is imported only then.


def archive(context: SourceContext) -> Source | None:
    workspace = context.workspace
    if not (files := news_files(workspace)):
        return None
    return Archive(workspace, files, context.competitors, context.audience, context.progress)


def tavily(context: SourceContext) -> Source | None:
    settings = context.workspace.settings
    key = settings.sources.tavily.api_key
    if not (key and (secret := key.get_secret_value().strip())):
        return None
    from rivalbrief.sources.tavily import Tavily

    return Tavily(settings, secret)


def feeds(context: SourceContext) -> Source | None:
    if not (context.workspace.settings.sources.feeds or any(row.feeds for row in context.competitors)):
        return None
    from rivalbrief.sources.feeds import Feeds

    return Feeds(context.workspace, context.competitors, context.fetcher)


def search_feed(context: SourceContext) -> Source | None:
    if not context.workspace.settings.sources.search_feed:
        return None
    from rivalbrief.sources.feeds import SearchFeed

    return SearchFeed(context.workspace, context.competitors, context.fetcher)


def pages(context: SourceContext) -> Source | None:
    if not (
        any(row.pages for row in context.competitors) or (context.workspace.root / "data/pages").is_dir()
    ):
        return None
    from rivalbrief.sources.pages import Pages

    return Pages(context.workspace, context.competitors, context.fetcher)


def jobs(context: SourceContext) -> Source | None:
    if not any(row.jobs for row in context.competitors):
        return None
    from rivalbrief.sources.jobs import Jobs

    return Jobs(context.workspace, context.competitors, context.fetcher)


def sec(context: SourceContext) -> Source | None:
    if not context.workspace.settings.sources.contact:
        if any(row.cik for row in context.competitors):
            context.warnings.append("The watchlist's cik is not used until sources.contact is set.")
        return None
    if not any(row.cik or row.ticker for row in context.competitors):
        return None
    from rivalbrief.sources.sec import Sec

    return Sec(context.workspace)


def mcp(context: SourceContext) -> list[Source]:
    from rivalbrief.sources.mcp import McpSource

    return [McpSource(context.workspace, server) for server in context.workspace.settings.sources.mcp]


BUILT_IN = (archive, tavily, feeds, search_feed, pages, jobs, sec, mcp)


GROUP = "rivalbrief.sources"

Opener = Callable[[SourceContext], Source | Sequence[Source] | None]


@dataclass
class Sources:
    news: list[Source] = field(default_factory=list)
    archive: Archive | None = None
    keeps_internal: Callable[[Evidence], bool] = lambda evidence: False
    """Whether an article that was once cited is now an internal one."""
    notices: list[str] = field(default_factory=list)
    """Warnings from the opening."""

    def cover(self, competitor: Competitor) -> bool:
        return any(source.covers(competitor) for source in self.news)

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        """The size of its job board at each look, oldest first. Asked after the search."""
        return next(filter(None, (source.open_roles(competitor, before) for source in self.news)), ())

    def revenue(self, competitor: Competitor, before: date) -> tuple[Figure, ...]:
        """Its revenue as filed before that day, newest first. Raises ServiceError."""
        return next(filter(None, (source.revenue(competitor, before) for source in self.news)), ())

    @property
    def warnings(self) -> list[str]:
        """Sources add theirs as they are searched, so read this after the research."""
        return [*self.notices, *(warning for source in self.news for warning in source.doubts())]


class BrokenSource(Source):
    """Stands for an outside source that could not be opened, so that it is a gap and the run goes on."""

    def __init__(self, entry: EntryPoint, cause: str) -> None:
        self.name, self.address = entry.name, entry.value
        self._problem = f"{entry.value} could not be opened ({cause}). Fix or uninstall its package."

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        raise ServiceError(self._problem, "rejected")


@contextmanager
def open_sources(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    *,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Iterator[Sources]:
    """Brings the archive's cache up to date. Nothing leaves the machine until a source is searched."""
    sources, outside = Sources(), sorted(entry_points(group=GROUP), key=lambda entry: entry.name)
    if unknown := workspace.settings.sources.plugins.keys() - {entry.name for entry in outside}:
        raise InputError(
            f"rivalbrief.toml has [sources.plugins.{min(unknown)}], but no installed package offers a source "
            "of that name. Install it, or remove the table."
        )
    with ExitStack() as stack:
        context = SourceContext(workspace, competitors, audience, progress, stack, sources.notices)
        for opener in BUILT_IN:
            sources.news += _open(opener, context)
        for entry in outside:
            sources.news += _open_outside(entry, context, taken={source.name for source in sources.news})
        if archive := next((source for source in sources.news if isinstance(source, Archive)), None):
            sources.keeps_internal = archive.keeps_internal
            if audience == "internal" or not all(file.internal for file in news_files(workspace)):
                sources.archive = archive
            else:  # an outside reader is not even told that there is one
                sources.news = [source for source in sources.news if not isinstance(source, Archive)]
        yield sources


def _open(opener: Opener, context: SourceContext) -> list[Source]:
    opened = opener(context)
    sources = list(opened) if isinstance(opened, Sequence) else [opened] if opened else []
    for source in sources:
        if Source not in type(source).__mro__:
            raise TypeError(f"{type(source).__name__} is no subclass of rivalbrief.Source")
        context.stack.callback(source.close)
    return sources


def _open_outside(entry: EntryPoint, context: SourceContext, taken: set[str]) -> list[Source]:
    try:
        sources = _open(entry.load(), context)
        if repeated := taken.intersection(source.name for source in sources):
            raise ValueError(f'another source is named "{min(repeated)}"')
    except InputError:
        raise
    except Exception as error:
        return [BrokenSource(entry, explain(error))]
    return sources
