"""What earlier weekly briefs covered and told about one competitor."""

from collections.abc import Callable
from datetime import date
from typing import Literal, Self

from pydantic import ConfigDict, model_validator

from rivalbrief.domain.errors import Fault
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event, EventType, Evidence
from rivalbrief.domain.scope import Frozen

# How long work reports on itself.


Progress = Callable[[str, int, int], None]
"""Called with a label, the steps done and the steps in all."""


def no_progress(label: str, done: int, total: int) -> None:
    """For callers who do not watch."""


# The team's own corrections to a brief.


Action = Literal["drop", "restore", "pin", "retype", "reword", "merge", "add"]

NEEDS = {"retype": "type", "reword": "text", "merge": "into"}


class Correction(Frozen):
    """One action on one move. `restore` undoes every earlier action on it, except that it was added."""

    model_config = ConfigDict(extra="forbid")

    brief: date
    action: Action
    id: str
    competitor: str
    headline: str = ""
    """As it stood before any edit."""
    urls: tuple[str, ...] = ()
    """Those of its articles, by which a dossier or an external brief finds the same move."""
    rivals: tuple[str, ...] = ()
    """The other rivals in its deal, under which a drop takes it out too."""
    type: EventType | None = None
    text: str = ""
    into: str = ""
    """The id of the move that it is merged into."""

    def is_undone_with(self, move: str) -> bool:
        return move in (self.id, self.into) and self.action != "add"

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (needed := NEEDS.get(self.action)) and not getattr(self, needed):
            raise ValueError(f"{self.action} needs `{needed}`")
        return self


# Proof of retrieval: what was asked, of whom, and what came back.


Author = Literal["standing", "agent", "plan", "user"]


class Drop(Frozen):
    """A search result that no analyst will see, and why."""

    url: str
    title: str
    reason: str


class Retrieval(Frozen):
    """One query put to one source."""

    kind: Literal["retrieval"] = "retrieval"
    competitor: str
    author: Author
    source: str
    query: str
    status: Literal["ok", "empty", "partial", "failed"]
    results: tuple[str, ...] = ()
    drops: tuple[Drop, ...] = ()
    error: str = ""
    fault: Fault | None = None
    cached: bool = False
    seconds: float = 0.0


class ModelCall(Frozen):
    """One request to the chat model."""

    kind: Literal["model"] = "model"
    competitor: str
    role: str
    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    tools: tuple[str, ...] = ()
    """The tools that the reply asked for."""
    error: str = ""
    cached: bool = False
    seconds: float = 0.0


class Context(Frozen):
    """What code handed to the agent, as opposed to what the agent retrieved."""

    kind: Literal["context"] = "context"
    competitor: str
    files: tuple[str, ...]


Step = Retrieval | ModelCall | Context


class Week(Frozen):
    """One competitor's part in one published brief."""

    start: date
    resume: date
    """The first day that was not checked in full, where the next window begins."""
    events: tuple[Event, ...] = ()
    documents: tuple[str, ...] = ()
    """The ids of the documents that were read, and the marks of those that the watchlist's row ruled out."""
    figures: tuple[Figure, ...] = ()
    """Figures that no earlier week had, or had with another value."""


class Memory(Frozen):
    """As much of a competitor's weeks as one run needs."""

    first_day: date | None = None
    resume: date | None = None
    events: tuple[Event, ...] = ()
    """Newest first, with those that the team's editor took out, so that they are not told again."""
    older: int = 0
    """How many still earlier events the state holds."""
    documents: frozenset[str] = frozenset()
    figures: tuple[Figure, ...] = ()
    """Oldest first, so that a later value replaces an earlier one."""

    def public(self, now_internal: Callable[[Evidence], bool]) -> Self:
        """Without anything that internal files or our own profile had a part in."""
        hidden = {
            event.id
            for event in self.events
            if any(each.internal or now_internal(each) for each in event.quotes)
        }
        while followers := {e.id for e in self.events if e.previous and e.previous.id in hidden} - hidden:
            hidden |= followers
        events = tuple(
            each.model_copy(update={"analysis": None, "priorities": ()})
            for each in self.events
            if each.id not in hidden
        )
        return self.model_copy(update={"events": events, "older": 0, "figures": ()})


def is_dropped(event: Event) -> bool:
    """Whether the team's editor took it out of its brief."""
    return "dropped" in event.edits
