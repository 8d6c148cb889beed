"""What a source is opened with."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rivalbrief.domain.progress import Progress
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.workspace.folder import Workspace

if TYPE_CHECKING:
    from rivalbrief.net.fetch import Fetcher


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
