"""What goes into one competitor's research and what comes out. Both are plain, serialisable values."""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Self

from rivalbrief.domain.news import Document, Evidence, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport
from rivalbrief.domain.scope import Audience, Competitor, Frozen, Window
from rivalbrief.domain.state import Memory
from rivalbrief.search.scope import Scope


class Assignment(Frozen):
    competitor: Competitor
    window: Window
    memory: Memory = Memory()
    audience: Audience = "internal"
    on_demand: bool = False
    """Reports all that the window holds, told before or not."""
    question: str = ""
    since: date | None = None
    """`--since`, which limits the question too."""

    def for_its_audience(self, now_internal: Callable[[Evidence], bool]) -> Self:
        """An external one remembers only what is public."""
        if self.audience == "internal":
            return self
        return self.model_copy(update={"memory": self.memory.public(now_internal)})

    def scope(self, late_days: int) -> Scope:
        if self.on_demand or self.audience == "external":
            return Scope(self.competitor, self.window, self.window, self.audience)
        start = self.window.start
        earliest: date = max(start - timedelta(late_days), min(self.memory.first_day or start, start))
        reach = Window(start=earliest, end=self.window.end)
        return Scope(self.competitor, self.window, reach, self.audience, self.memory.documents, weekly=True)


class Outcome(Frozen):
    report: CompetitorReport
    withheld: tuple[Withheld, ...] = ()
    documents: tuple[Document, ...] = ()
    """The documents that the report cites."""
    dealt_with: tuple[str, ...] = ()
    """The ids of documents that no later week needs to read."""
    surplus: int = 0
    """How many articles were past `research.max_articles`."""
    answer: Answer | None = None
    warnings: tuple[str, ...] = ()
    """Those of the worker that researched it."""
