"""What one invocation of the agent is asked to do. The graph and its tools know a task by this interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.models import Reply
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.research.services import Services
from rivalbrief.search.passages import Candidate
from rivalbrief.text.markup import one_line

if TYPE_CHECKING:
    from rivalbrief.models.chat import MeteredModel

RIVALS_WITH_FILES = 40  # of a scope, whose messages, deals and weekly notes are among the agent's files
RECORD_TOOLS = frozenset({"grep", "glob", "read_file", "market_rows"})
"""The tools that read the team's notes and figures."""
NEWS_TOOLS = frozenset({"search_news", "task"})
"""The tools that find articles and have them read."""


@dataclass(frozen=True)
class Citable:
    """Something that a model is shown under a number, and may cite: a move, a note, a figure or a passage."""

    text: str
    source: str = ""
    """Where it is from, in words for a reader."""
    competitor: str = ""
    event: Event | None = None
    figure: Figure | None = None
    passage: Candidate | None = None

    @classmethod
    def from_figure(cls, competitor: str, figure: Figure) -> "Citable":
        """Word a row of an export as one line, with its changes on earlier periods."""
        amount = f"{figure.value:,} {figure.currency or ''}".rstrip()
        changes = "".join(f", {change.percent:+.1f}% on {change.period}" for change in figure.changes)
        cautions = (" (out of date)" if figure.stale else "") + (" (disputed)" if figure.conflicts else "")
        text = one_line(f"{competitor}, {figure.metric}, {figure.period_name}: {amount}{changes}{cautions}")
        return cls(text, figure.source, competitor, figure=figure)


class Listing(NamedTuple):
    """What a search tells the agent, and the articles that it may then send to an analyst."""

    lines: Sequence[str]
    articles: Sequence[Document] = ()


class AgentTask(ABC, Generic[Reply]):
    """A job for the agent, on one or many rivals. Code fixes its rivals, dates and audience."""

    def __init__(
        self,
        services: Services,
        budget: CompetitorBudget,
        role: str,
        schema: type[Reply],
        rivals: Sequence[Competitor],
        tools: Collection[str],
    ) -> None:
        """`role` names its prompt, and `schema` is the form of its result.

        `rivals` are its scope, the most relevant first. `tools` are the built-in ones that it may call.
        """
        self.services, self.budget = services, budget
        self.role, self.schema, self.rivals = role, schema, rivals
        self._tools = frozenset(tools)
        self.result: Reply | None = None

    @cached_property
    def tools(self) -> frozenset[str]:
        """The built-in tools that the agent may call. Those with nothing to show would only cost turns."""
        useless = set() if self.services.market.files else {"market_rows", "market_sql"}
        if self._tools and not self.notes:
            useless |= {"grep", "glob"}
        return self._tools - useless

    @cached_property
    def notes(self) -> dict[str, str]:
        """The text of the notes that the agent may read, by their paths in the workspace."""
        versions: dict[str, dict[str, None]] = {}  # of chat, mail and deals, each rival has its own part
        for rival in self.rivals[:RIVALS_WITH_FILES]:
            for path, text in self.services.notes.files(rival).items():
                versions.setdefault(path, {})[text] = None
        return {path: "\n\n".join(parts) for path, parts in versions.items()}

    @property
    def model(self) -> "MeteredModel":
        """The chat model, with its calls charged to this task's budget."""
        model = self.services.metered(self.budget)
        assert model
        return model

    @abstractmethod
    def briefing(self) -> str:
        """Write the agent's opening message."""

    @abstractmethod
    def progress(self) -> list[str]:
        """Describe what the tools have found so far, for when a long conversation is cut short."""

    @property
    def articles(self) -> Sequence[Document]:
        """The articles that the agent may send to an analyst."""
        return ()

    def rival(self, name: str) -> Competitor:
        """Return the rival in the scope that a tool call names. A scope of one needs no name."""
        if len(self.rivals) == 1:
            return self.rivals[0]
        known = {alias.casefold(): rival for rival in self.rivals for alias in rival.aliases}
        known |= {rival.name.casefold(): rival for rival in self.rivals}
        if rival := known.get(name.strip().casefold()):
            return rival
        close = [known[match].name for match in get_close_matches(name.casefold(), known)]
        examples = ", ".join(close or [rival.name for rival in self.rivals[:10]])
        raise InputError(f"competitor must be the name of a company that we watch, such as: {examples}.")

    def search(self, competitor: str, query: str) -> Listing:
        """Search the news within the task's dates."""
        raise InputError("search_news is not available.")

    def read(self, article_id: str, role: str, questions: Sequence[str]) -> list[str]:
        """Have an analyst read a listed article, and return a line for each of its findings."""
        raise InputError("task is not available.")

    def number(self, fact: Citable) -> int | None:
        """Return the number by which the result may cite something that a tool shows, if it may cite any."""
        return None

    def accept(self, result: Reply) -> None:
        """Record the agent's result. Raises `InputError`, for the agent to read, if it must be corrected."""
        self.result = result

    @abstractmethod
    def stop(self, reason: str) -> None:
        """Record that a cap ended the agent before it had a result."""


@dataclass
class ResearchContext:
    """Says which competitor one invocation of the agent's graph researches, and over which days.

    The fields are plain JSON, and mean what the arguments of `rivalbrief.run` do.
    """

    competitor: str
    as_of: str | None = None
    since: str | None = None
    question: str = ""
    audience: Audience = "internal"

    def __post_init__(self) -> None:
        self.close: Callable[[], object] = lambda: None
        """Releases whatever was opened for this invocation alone."""

    def begin(self, task: AgentTask[Any]) -> None:
        """Attach the task that tools and middleware work on, and reset the counters.

        The task is not a field, so no trace or checkpoint holds it.
        """
        self.task = task
        self.turns = 0
        self.invalid_results = 0
