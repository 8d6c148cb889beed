"""Every story of a run of days: those that weekly briefs told, and research on what none of them read."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Memory, Progress
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.request import DAY
from rivalbrief.report.output_folder import claim_output
from rivalbrief.report.publish import check_output
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.reported import EXCERPT, reported_events, with_sources
from rivalbrief.research.services import Services
from rivalbrief.store.state import State
from rivalbrief.stories.novelty import mark_news
from rivalbrief.workspace.folder import Workspace

NEXT_BRIEF = 8 * DAY  # a period's last days are told in the brief that follows it


def research_period(
    services: Services,
    competitors: Sequence[Competitor],
    window: Window,
    audience: Audience,
    progress: Progress,
) -> list[Outcome]:
    """An outcome for each competitor, whose events are all those of the window. No state moves."""
    memories = State(services.workspace).recall(
        services.competitors, window.end + NEXT_BRIEF, window.start, competitors
    )
    assignments = [
        Assignment(competitor=each, window=window, memory=memories[each.slug], audience=audience)
        for each in competitors
        if not _is_covered(window, memories[each.slug]) and services.sources.cover(each)
    ]
    researched = {each.report.name: each for each in research_all(services, assignments, progress)}
    told = defaultdict(list)
    for event in reported_events(services, competitors, window, audience):
        told[event.competitor].append(event)
    outcomes = []
    for each in competitors:
        outcome = researched.get(each.name) or _unresearched(each, window, memories[each.slug])
        outcomes.append(with_told(services, each, outcome, told[each.name], window, {}))
    return outcomes


def ready_to_publish(workspace: Workspace) -> list[str]:
    """Refuses a bad template or output folder before anything is spent, and returns warnings."""
    warnings = list(Templates(workspace).check() or ())
    check_output(workspace)
    claim_output(workspace)
    return warnings


def _is_covered(window: Window, memory: Memory) -> bool:
    """Whether weekly briefs checked every day. If not, all are searched, but no article is read twice."""
    return (memory.first_day or date.max) <= window.start and window.end < (memory.resume or date.min)


def _unresearched(competitor: Competitor, window: Window, memory: Memory) -> Outcome:
    who = competitor.model_dump(include={"name", "tier", "description"})
    if _is_covered(window, memory):
        return Outcome(report=CompetitorReport(status="quiet", window=window, **who))
    problem = "No source covers it. Put articles in data/news/, give it a feed, or set TAVILY_API_KEY."
    return Outcome(report=CompetitorReport(status="failed", window=window, problems=(problem,), **who))


def with_told(
    services: Services,
    competitor: Competitor,
    outcome: Outcome,
    told: Sequence[Event],
    window: Window,
    known: Mapping[str, Document],
) -> Outcome:
    """The outcome as that of the whole window, with the events that weekly briefs told."""
    report = outcome.report
    told, documents = with_sources(services.workspace.output, told, known)
    quoted = {each.document for event in told for each in event.quotes}
    fresh = [
        each for each in report.events if each.date in window and each.evidence[0].document not in quoted
    ]
    events = [each.model_copy(update={"late": False}) for each in (*told, *fresh)]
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
    if any(each.source == EXCERPT for each in documents.values()):
        remarks += ("A weekly brief's folder is gone, so only the quotes of its sources are stored here.",)
    changes = {
        "events": tuple(sorted(events, key=lambda each: each.date, reverse=True)),
        "figures": figures or report.figures,
        "history": (),
        "history_more": 0,
        "window": window,
        "status": status,
        "remarks": remarks,
    }
    return outcome.model_copy(
        update={
            "report": report.model_copy(update=changes),
            "documents": (*outcome.documents, *documents.values()),
        }
    )
