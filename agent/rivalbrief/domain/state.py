"""What runs record: the weeks that briefs covered, the team's corrections, and a run's trace and progress."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import takewhile
from typing import Literal, Self

from pydantic import ConfigDict, Field, model_validator

from rivalbrief.domain.errors import Fault
from rivalbrief.domain.figures import Figure, Price, PriceChange
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.scope import Frozen

Action = Literal[
    "drop", "restore", "pin", "unpin", "order", "retype", "reword", "merge", "add", "note", "intro", "undo"
]
Author = Literal["standing", "agent", "plan", "user"]
"""Who wrote a search query. A standing query is one that code makes for every competitor."""
Progress = Callable[[str, int, int], None]
"""Called with a label, the number of steps done and the number of steps in all."""

_REQUIRED_FIELDS = {
    "retype": ("id", "competitor", "type"),
    "reword": ("id", "competitor", "text"),
    "merge": ("id", "competitor", "into"),
    "order": ("top",),
    "intro": (),
    "undo": ("undoes",),
}


class Week(Frozen):
    """What one published weekly brief covered and reported for one competitor."""

    start: date
    resume: date
    """The first day that was not checked in full, where the next window begins."""
    events: tuple[Event, ...] = ()
    documents: tuple[str, ...] = ()
    """The ids of the documents that were read, and markers for those that the watchlist's row ruled out."""
    figures: tuple[Figure, ...] = ()
    """Figures that no earlier week had, or had with another value."""


class Memory(Frozen):
    """What one run needs to know of a competitor's earlier weeks."""

    first_day: date | None = None
    """The first day that any brief covered."""
    resume: date | None = None
    """The day on which the next window begins."""
    events: tuple[Event, ...] = ()
    """Reported events, newest first. Those that the team dropped are kept, so that they do not come back."""
    older: int = 0
    """How many still earlier events the state holds."""
    documents: frozenset[str] = frozenset()
    """The `Week.documents` of the recent weeks."""
    figures: tuple[Figure, ...] = ()
    """Reported figures, oldest first, so that a later value replaces an earlier one."""


class Correction(Frozen):
    """One change that the team made to a brief, or to one of its events or tips.

    `restore` undoes every earlier correction of the event, except that it was added. `unpin` undoes its pins,
    and `undo` undoes one correction.
    """

    model_config = ConfigDict(extra="forbid")

    brief: date
    """The as-of date of the brief."""
    recap: str = ""
    """The period of the recap, such as "2026-Q2", if it corrects that and no weekly brief."""
    action: Action
    id: str = ""
    """The id of the event or the tip."""
    competitor: str = ""
    headline: str = ""
    """The event's headline before any correction."""
    urls: tuple[str, ...] = ()
    """The addresses of its articles, by which a dossier or an external brief finds the same event."""
    rivals: tuple[str, ...] = ()
    """The other rivals in its deal. Dropping the event removes it under those too."""
    type: EventType | None = None
    """The new type, for `retype`."""
    text: str = ""
    """The team's words, for `reword`, `note` and `intro`."""
    into: str = ""
    """The id of the event that it is merged into, for `merge`."""
    top: tuple[str, ...] = ()
    """The ids of the leading events, for `order`."""
    undoes: str = ""
    """The key of the correction that is undone, for `undo`."""
    key: str = Field("", exclude=True)
    """What tells it from every other entry of the log. It is worked out when the log is read."""

    def is_undone_with(self, move: str) -> bool:
        """Return whether restoring the event with this id undoes this correction."""
        return move in (self.id, self.into) and self.action != "add"

    @model_validator(mode="after")
    def _has_required_field(self) -> Self:
        for needed in _REQUIRED_FIELDS.get(self.action, ("id",)):
            if not getattr(self, needed):
                raise ValueError(f"{self.action} needs `{needed}`")
        return self


def is_dropped(event: Event) -> bool:
    """Return whether the team removed the event from its brief."""
    return "dropped" in event.edits


def without_previous(event: Event) -> Event:
    """Return the event as a new one, since the event that it follows was dropped.

    Its analysis goes too, as that may speak of the dropped event.
    """
    return event.model_copy(update={"previous": None, "novelty": "new", "analysis": None})


def without_dropped_changes(
    changes: Sequence[PriceChange], dropped: Sequence[Event]
) -> tuple[PriceChange, ...]:
    """Return the price changes that none of the dropped events reported."""
    unwanted = _pages_and_days(dropped)
    return tuple(change for change in changes if (change.url, change.day) not in unwanted)


def without_dropped_history(prices: Sequence[Price], dropped: Sequence[Event]) -> tuple[Price, ...]:
    """Return the prices, each with its earlier prices only as far back as a change that the team dropped.

    The price itself stays, since it is what the page shows.
    """
    unwanted = _pages_and_days(dropped)

    def trimmed(price: Price) -> Price:
        earlier = takewhile(lambda old: (price.url, old.until) not in unwanted, price.earlier)
        return price.model_copy(update={"earlier": tuple(earlier)})

    return tuple(map(trimmed, prices) if unwanted else prices)


def _pages_and_days(events: Sequence[Event]) -> set[tuple[str, date]]:
    """Return the address and day of each source of the events, which identify a change of a watched page."""
    return {(quote.url, quote.published) for event in events for quote in event.quotes}


class Drop(Frozen):
    """A search result that no analyst will see, and why."""

    url: str
    title: str
    reason: str


class Retrieval(Frozen):
    """The trace of one query to one source, with its results."""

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
    """The trace of one request to the chat model."""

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
    """The trace of the files that code gave to the agent, as opposed to those that the agent retrieved."""

    kind: Literal["context"] = "context"
    competitor: str
    files: tuple[str, ...]


Step = Retrieval | ModelCall | Context
"""One line of a run's trace, which shows what was asked, of whom, and what came back."""


def no_progress(label: str, done: int, total: int) -> None:
    """Ignore a progress update. This is the default for callers that show none."""
