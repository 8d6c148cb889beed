"""What one invocation of the agent's graph is about."""

from collections.abc import Callable
from dataclasses import dataclass

from rivalbrief.domain.scope import Audience
from rivalbrief.research.state import ResearchState


@dataclass
class ResearchContext:
    """The fields are plain JSON, and mean what the arguments of `rivalbrief.run` do."""

    competitor: str
    as_of: str | None = None
    since: str | None = None
    question: str = ""
    audience: Audience = "internal"

    def __post_init__(self) -> None:
        self.close: Callable[[], object] = lambda: None
        """Releases whatever was opened for this invocation alone."""

    def begin(self, research: ResearchState) -> None:
        """Give the tools and middleware their record. It is no field, so no trace or checkpoint holds it."""
        self.research = research
        self.turns = 0
        self.called_tools = False
        self.invalid_results = 0
