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
    """A competitor's weeks, oldest first."""

    weeks: tuple[Week, ...] = ()

    @property
    def first_day(self) -> date | None:
        return min((week.start for week in self.weeks), default=None)

    @property
    def resume(self) -> date | None:
        return self.weeks[-1].resume if self.weeks else None

    @property
    def events(self) -> tuple[Event, ...]:
        """Newest first."""
        return tuple(event for week in reversed(self.weeks) for event in week.events)

    @property
    def documents(self) -> frozenset[str]:
        return frozenset(document for week in self.weeks for document in week.documents)

    @property
    def figures(self) -> tuple[Figure, ...]:
        """Oldest first, so that a later value replaces an earlier one."""
        return tuple(figure for week in self.weeks for figure in week.figures)

    def renamed(self, name: str) -> Self:
        """With the competitor's name as the watchlist now has it."""
        weeks = []
        for week in self.weeks:
            events = tuple(each.model_copy(update={"competitor": name}) for each in week.events)
            weeks.append(week.model_copy(update={"events": events}) if events else week)
        return self.model_copy(update={"weeks": tuple(weeks)})

    def public(self, now_internal: Callable[[Evidence], bool]) -> Self:
        """Without anything that internal files or our own profile had a part in."""
        hidden: set[str] = set()
        weeks = []
        for week in self.weeks:
            for event in week.events:
                follows_hidden = event.previous is not None and event.previous.id in hidden
                if follows_hidden or any(each.internal or now_internal(each) for each in event.evidence):
                    hidden.add(event.id)
            events = [
                each.model_copy(update={"analysis": None}) for each in week.events if each.id not in hidden
            ]
            weeks.append(week.model_copy(update={"events": tuple(events), "figures": ()}))
        return self.model_copy(update={"weeks": tuple(weeks)})
