"""Opens the news sources that a workspace has configured."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from rivalbrief.domain.news import Evidence
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.files import news_files
from rivalbrief.sources.mcp import McpSource
from rivalbrief.sources.protocol import NewsSource
from rivalbrief.workspace.folder import Workspace


@dataclass
class Sources:
    news: list[NewsSource] = field(default_factory=list)
    archive: Archive | None = None
    general: bool = False
    """Whether any source can have news on any company, as one company's own feed or page cannot."""
    keeps_internal: Callable[[Evidence], bool] = lambda evidence: False
    """Whether an article that was once cited is now an internal one."""

    def cover(self, competitor: Competitor) -> bool:
        return self.general or bool(competitor.feeds or competitor.pages)

    @property
    def warnings(self) -> list[str]:
        """Feeds add theirs as they are searched, so read this after the research."""
        return [warning for source in self.news for warning in getattr(source, "warnings", ())]


@contextmanager
def open_sources(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    *,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Iterator[Sources]:
    """Brings the archive's cache up to date. Nothing leaves the machine until a source is searched."""
    sources = Sources()
    with ExitStack() as stack:
        files = news_files(workspace)
        visible = [file for file in files if audience == "internal" or not file.internal]
        if files:
            archive = stack.enter_context(closing(Archive(workspace, files, competitors, audience, progress)))
            sources.keeps_internal = archive.keeps_internal
        if visible:
            sources.archive = archive
            sources.news.append(archive)
        key = workspace.settings.sources.tavily.api_key
        if key and (secret := key.get_secret_value().strip()):
            from rivalbrief.sources.tavily import Tavily

            sources.news.append(Tavily(workspace.settings, secret))
        sources.news += _fetched(workspace, competitors, stack)
        for server in workspace.settings.sources.mcp:
            sources.news.append(stack.enter_context(closing(McpSource(workspace, server))))
        settings, history = workspace.settings.sources, workspace.news / "feeds"
        sources.general = (
            bool(settings.feeds or settings.search_feed)
            or any(source.web_search for source in sources.news)
            or any(not (file.path.parent == history and file.path.suffix == ".jsonl") for file in visible)
        )
        yield sources


def _fetched(workspace: Workspace, competitors: Sequence[Competitor], stack: ExitStack) -> list[NewsSource]:
    """Feeds and pages share one fetcher, so that each host has one pace."""
    settings = workspace.settings.sources
    feeds = [*settings.feeds, *(feed for competitor in competitors for feed in competitor.feeds)]
    pages = [page for competitor in competitors for page in competitor.pages]
    if not (feeds or pages or settings.search_feed):
        return []

    from rivalbrief.net.fetch import Fetcher
    from rivalbrief.sources.feeds import Feeds, SearchFeed
    from rivalbrief.sources.pages import Pages

    fetcher = stack.enter_context(closing(Fetcher(workspace, [*feeds, *pages, settings.search_feed])))
    sources: list[NewsSource] = []
    if feeds:
        sources.append(Feeds(workspace, competitors, fetcher))
    if settings.search_feed:
        sources.append(SearchFeed(workspace, competitors, fetcher))
    if pages:
        sources.append(Pages(workspace, competitors, fetcher))
    return sources
