"""Opens each built-in source, if the workspace has configured it. Its module is imported only then."""

from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.files import news_files
from rivalbrief.sources.context import SourceContext
from rivalbrief.sources.protocol import Source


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
