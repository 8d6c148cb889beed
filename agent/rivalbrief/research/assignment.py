"""What goes into one competitor's research and what comes out. Both are plain, serialisable values."""

from dataclasses import replace
from datetime import date, timedelta

from rivalbrief.domain.news import Document, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport
from rivalbrief.domain.scope import Audience, Competitor, Frozen, Window
from rivalbrief.domain.state import Memory
from rivalbrief.search.scope import Scope


class Assignment(Frozen):
    """One competitor to research, with its window, its audience and what earlier briefs reported."""

    competitor: Competitor
    window: Window
    memory: Memory = Memory()
    audience: Audience = "internal"
    on_demand: bool = False
    """Whether to report all that the window holds, even what an earlier brief reported."""
    question: str = ""
    since: date | None = None
    """`--since`, which limits the question too."""

    def scope(self, late_days: int) -> Scope:
        """Return the scope of this assignment's searches.

        A weekly, internal one also reaches back up to `late_days`, and skips the documents already dealt
        with.
        """
        quotes = (evidence for event in self.memory.events for evidence in event.quotes)
        cited = tuple(f"{evidence.title}\n{evidence.quote}" for evidence in quotes if evidence.is_public)
        scope = Scope(self.competitor, self.window, self.window, self.audience, cited=cited)
        if self.on_demand or self.audience == "external":
            return scope
        start = self.window.start
        earliest: date = max(start - timedelta(late_days), min(self.memory.first_day or start, start))
        reach = Window(start=earliest, end=self.window.end)
        return replace(scope, reach=reach, known=self.memory.documents, weekly=True)


class Outcome(Frozen):
    """The result of one competitor's research: its report, and what the run must store with it."""

    report: CompetitorReport
    withheld: tuple[Withheld, ...] = ()
    documents: tuple[Document, ...] = ()
    """The documents that the report cites."""
    dealt_with: tuple[str, ...] = ()
    """The ids of documents that no later week needs to read."""
    borderline: tuple[Document, ...] = ()
    """The likeliest articles that fell short of the screen, if no agent was offered them."""
    surplus: int = 0
    """How many articles were past `research.max_articles`."""
    answer: Answer | None = None
