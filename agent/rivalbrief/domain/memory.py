"""What earlier weekly briefs covered and told about one competitor."""

from collections.abc import Callable
from datetime import date
from typing import Self

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.market import Figure
from rivalbrief.domain.news import Event, Evidence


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
