"""Opens the news sources that a workspace has configured."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field

from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.sources.archive import Archive
from rivalbrief.sources.archive.files import news_files
from rivalbrief.sources.protocol import NewsSource
from rivalbrief.workspace.folder import Workspace


@dataclass
class Sources:
    news: list[NewsSource] = field(default_factory=list)
    archive: Archive | None = None
    warnings: list[str] = field(default_factory=list)
    """Grows as sources are searched, so read it after the research."""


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
        if any(audience == "internal" or not file.internal for file in files):
            archive = stack.enter_context(closing(Archive(workspace, files, competitors, audience, progress)))
            sources.archive = archive
            sources.news.append(archive)
            sources.warnings += archive.warnings
        key = workspace.settings.sources.tavily.api_key
        if key and (secret := key.get_secret_value().strip()):
            from rivalbrief.sources.tavily import Tavily

            sources.news.append(Tavily(workspace.settings, secret))
        yield sources
