"""Collects the events of a period, from weekly briefs and from research on the days that they missed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Memory, Progress
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.request import DAY
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.competitor import is_uncovered
from rivalbrief.research.reported import EXCERPT, reported_events, with_sources
from rivalbrief.research.services import Services
from rivalbrief.store.state import State
from rivalbrief.stories.novelty import mark_news

NEXT_BRIEF = 8 * DAY  # a period's last days are reported in the brief that follows it


def research_period(
    services: Services,
    competitors: Sequence[Competitor],
    window: Window,
    progress: Progress,
) -> list[Outcome]:
    """Return an outcome for every competitor that holds all of its events in the window.

    A competitor is researched only if weekly briefs did not cover the whole window. Then all its days are
    searched, but no article is read twice. The state does not change.
    """
    memories = State(services.workspace).recall(
        services.competitors, window.end + NEXT_BRIEF, window.start, competitors
    )
    memories = {slug: services.gate.memory(memory) for slug, memory in memories.items()}
    assignments = [
        Assignment(competitor=rival, window=window, memory=memories[rival.slug], audience=services.audience)
        for rival in competitors
        if not _is_covered(window, memories[rival.slug]) and services.sources.cover(rival)
    ]
    researched = {outcome.report.name: outcome for outcome in research_all(services, assignments, progress)}
    reported = defaultdict(list)
    for event in reported_events(services, competitors, window):
        reported[event.competitor].append(event)
    outcomes = []
    for rival in competitors:
        outcome = researched.get(rival.name) or _unresearched(services, rival, window, memories[rival.slug])
        outcomes.append(with_reported(services, rival, outcome, reported[rival.name], window, {}))
    return outcomes


def with_reported(
    services: Services,
    competitor: Competitor,
    outcome: Outcome,
    reported: Sequence[Event],
    window: Window,
    known_documents: Mapping[str, Document],
) -> Outcome:
    """Add the events that weekly briefs reported to an outcome, and extend it to the whole window.

    The events' sources come from `known_documents`, or else from the briefs' records.
    """
    report = outcome.report
    reported, documents = with_sources(services.workspace, reported, known_documents)
    quoted = {quote.document for event in reported for quote in event.quotes}
    fresh = [
        event for event in report.events if event.date in window and event.evidence[0].document not in quoted
    ]
    events = [event.model_copy(update={"late": False}) for event in (*reported, *fresh)]
    figures = mark_news(
        services.market.key_figures(competitor, window.end + DAY),
        known=services.market.key_figures(competitor, window.start),
    )
    status = report.status
    if report.complete:
        status = "news" if events else "quiet"
    elif events:
        status = "partial"
    remarks = report.remarks
    if any(document.source == EXCERPT for document in documents.values()):
        remarks += ("A weekly brief's record is gone, so only the quotes of its sources are stored here.",)
    changes = {
        "events": tuple(sorted(events, key=lambda event: event.date, reverse=True)),
        "figures": figures or report.figures,
        "history": (),
        "history_more": 0,
        "window": window,
        "status": status,
        "uncovered": report.uncovered and status == "quiet",
        "remarks": remarks,
    }
    return outcome.model_copy(
        update={
            "report": report.model_copy(update=changes),
            "documents": (*outcome.documents, *documents.values()),
        }
    )


def _is_covered(window: Window, memory: Memory) -> bool:
    """Return whether weekly briefs checked every day of the window."""
    return (memory.first_day or date.max) <= window.start and window.end < (memory.resume or date.min)


def _unresearched(services: Services, competitor: Competitor, window: Window, memory: Memory) -> Outcome:
    """Build the outcome of a competitor that was not researched: quiet if covered, or else failed."""
    identity = competitor.model_dump(include={"name", "tier", "description"})
    if _is_covered(window, memory):
        uncovered = is_uncovered(services, Assignment(competitor=competitor, window=window, memory=memory))
        return Outcome(
            report=CompetitorReport(status="quiet", window=window, uncovered=uncovered, **identity)
        )
    problem = "No source covers it. Put articles in data/news/, give it a feed, or set TAVILY_API_KEY."
    return Outcome(report=CompetitorReport(status="failed", window=window, problems=(problem,), **identity))
