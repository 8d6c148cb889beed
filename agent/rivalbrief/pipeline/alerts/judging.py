"""Researches a look's new articles with the weekly run's own steps, and keeps the urgent moves as alerts."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Memory, Progress
from rivalbrief.pipeline.alerts.collecting import Collected
from rivalbrief.pipeline.corrections.applying import joined
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.lifecycle import Run, open_run
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.services import Services
from rivalbrief.sources.pages.stored import price_changes
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.sources.registry import Sources
from rivalbrief.store.alerts import LONGEST_WAIT, Alert, WatchRecord, is_other_side
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.state import State
from rivalbrief.stories.lessons import judge_moves
from rivalbrief.stories.top import rank_run
from rivalbrief.stories.urgency import announced_prices, retells_alert, retold_prices, why_urgent
from rivalbrief.workspace.folder import Workspace


@dataclass
class Judged:
    """What came of a look's new articles."""

    alerts: list[Alert] = field(default_factory=list)
    """The urgent moves, the most important first. Those that the team does not want are `withdrawn`."""
    waiting_for_brief: list[Event] = field(default_factory=list)
    unread: dict[str, set[str]] = field(default_factory=dict)
    """The ids of the articles that could not be read, by the competitor's slug. The next look tries again."""
    gaps: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class _CollectedSource(Source):
    """Gives the research the articles that the look has already fetched."""

    name = "watch"

    def __init__(self, collected: Sequence[Collected]) -> None:
        self._documents = {found.competitor.name: list(found.documents.values()) for found in collected}

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        return Results(self._documents[competitor.name])


def judge(
    workspace: Workspace,
    collected: Sequence[Collected],
    record: WatchRecord,
    as_of: date | None,
    day: date,
    progress: Progress,
) -> Judged:
    """Research the new articles, and return the alerts that they give.

    The record's earlier alerts are updated: linked to new sides of their stories, and withdrawn if muted.
    The run is an external one, so that nothing of the team's can get into an alert.
    """
    request = Request(as_of=as_of, audience="external")
    with open_run(_without_agent(workspace), request, "read", progress, last_day=day) as run:
        source = _CollectedSource(collected)
        services = replace(run.services.with_sources([source]), sources=Sources([source]))
        assignments = _assignments(run, collected, record)
        outcomes = research_all(services, assignments, progress)
        judged = Judged()
        for found, assignment, outcome in zip(collected, assignments, outcomes, strict=True):
            _sort_events(judged, run, outcome, found.documents, assignment.memory.events, record)
            if not outcome.report.complete:
                judged.gaps += [f"{found.competitor.name}: {problem}" for problem in outcome.report.problems]
                judged.unread[found.competitor.slug] = _unread(found, assignment, outcome)
        _link_and_rank(run, judged, record)
        held = [alert for alert in record.alerts if alert.is_waiting]
        _withdraw_unwanted(workspace, services, [*held, *judged.alerts])
        judged.warnings += services.model_warnings()
    return judged


def _without_agent(workspace: Workspace) -> Workspace:
    """Return the workspace set to read articles directly, with no follow-up search."""
    settings = workspace.settings
    research = settings.research.model_copy(update={"order": "fixed", "tier_order": {}})
    return replace(workspace, settings=settings.model_copy(update={"research": research}))


def _assignments(run: Run, collected: Sequence[Collected], record: WatchRecord) -> list[Assignment]:
    """Assign each competitor its recent days, with what briefs and alerts have told as its memory.

    The memory is not gated, since a story that a brief told from the team's own material is still told.
    It only decides what is new: `_public` removes the link to it.
    """
    plan = run.plan
    window = Window(start=plan.last_day - LONGEST_WAIT, end=plan.last_day)
    rivals = [found.competitor for found in collected]
    memories = State(run.workspace).recall(plan.competitors, plan.as_of + DAY, window.start, rivals)
    alerted: dict[Competitor | None, list[Event]] = {}
    for alert in reversed(record.alerts):
        alerted.setdefault(plan.watchlist.find(alert.event.competitor), []).append(alert.event)
    assignments = []
    for rival in rivals:
        told = [*alerted.get(rival, []), *memories[rival.slug].events]
        memory = Memory(events=tuple(sorted(told, key=lambda event: event.date, reverse=True)))
        assignments.append(Assignment(competitor=rival, window=window, memory=memory, audience="external"))
    return assignments


def _unread(found: Collected, assignment: Assignment, outcome: Outcome) -> set[str]:
    """Return the ids of the articles that research neither read nor ruled out."""
    scope = replace(assignment.scope(late_days=0), known=frozenset(outcome.dealt_with))
    return {document.id for document in found.documents.values() if not scope.hides(document)}


def _sort_events(
    judged: Judged,
    run: Run,
    outcome: Outcome,
    documents: Mapping[str, Document],
    told: Sequence[Event],
    record: WatchRecord,
) -> None:
    """Add each of a competitor's new events to the alerts, or to what waits for the brief."""
    alerts = {alert.event.id: alert for alert in record.alerts}
    rival, model = run.plan.watchlist.require(outcome.report.name), SameStory(run.services.embedder)
    alerted = [event for event in told if event.id in alerts]
    for event in outcome.report.events:
        articles = (documents.get(quote.document) for quote in event.quotes)
        is_on_page = any(page and page.change and page.change.type == "pricing" for page in articles)
        if is_on_page:
            event = event.model_copy(update={"type": "pricing"})
            announced = announced_prices(event, list(_new_prices(run, rival, event)), told)
            if announced and (alert := alerts.get(announced.id)):
                alert.event = joined(alert.event, event)
                continue
        elif retold_prices(event, told) or retells_alert(rival, event, alerted, model):
            continue
        followed = alerts.get(event.previous.id) if event.previous else None
        follows = followed.event if followed and followed.sent else None
        if reason := why_urgent(event, is_on_page=is_on_page, follows=follows):
            tier, day = outcome.report.tier, run.plan.last_day
            judged.alerts.append(Alert(event=_public(event), tier=tier, reason=reason, found=day))
        else:
            judged.waiting_for_brief.append(event)


def _new_prices(run: Run, rival: Competitor, change: Event) -> Iterator[float]:
    """Yield the amounts that a page's change put in place. A price that went, or has no amount, gives NaN."""
    for moved in price_changes(run.workspace, rival, run.plan.last_day):
        if any((quote.url, quote.published) == (moved.url, moved.day) for quote in change.quotes):
            amount = moved.after.amount if moved.after else None
            yield float("nan") if amount is None else amount


def _public(event: Event) -> Event:
    """Return an event without the headline of the one that it follows, which may be the team's words."""
    previous = event.previous and event.previous.model_copy(update={"headline": ""})
    return event.model_copy(update={"previous": previous})


def _link_and_rank(run: Run, judged: Judged, record: WatchRecord) -> None:
    """Sort the new alerts by score, and give the two sides of a deal one story, whenever each was told.

    An alert is withdrawn if a weekly brief has told its story, at the same stage, under the other rival.
    """
    if not judged.alerts:
        return
    plan = run.plan
    window = Window(start=plan.last_day - LONGEST_WAIT, end=plan.last_day)
    alerts = [*(alert for alert in record.alerts if alert.event.date in window), *judged.alerts]
    briefed = State(run.workspace).events(since=window.start, before=plan.as_of + DAY)
    briefed = [event for event in briefed if event.brief and event.brief <= plan.as_of]
    events = {event.id: event for event in (*briefed, *(alert.event for alert in alerts))}.values()
    results = [
        CompetitorReport(name=rival.name, tier=rival.tier, status="news", window=window, events=own)
        for rival in plan.competitors
        if (own := tuple(event for event in events if event.competitor == rival.name))
    ]
    report = Report(as_of=plan.as_of, window=window, analyst="", competitors=tuple(results))
    report = rank_run(report, plan.competitors, priorities=(), embedder=run.services.embedder)
    ranked = {event.id: event for event in report.events}
    for alert in alerts:
        alert.event = ranked.get(alert.event.id, alert.event)
    for alert in judged.alerts:
        for other in (ranked[event.id] for event in briefed if event.id in ranked):
            if is_other_side(alert.event, other):
                alert.withdrawn = f"a weekly brief told it under {other.competitor}"
    judged.alerts.sort(key=lambda alert: -alert.event.score)


def _withdraw_unwanted(workspace: Workspace, services: Services, alerts: Sequence[Alert]) -> None:
    """Withdraw the alerts that are of a muted kind, or like moves that the team dropped.

    A brief keeps a big story of a muted kind. An alert interrupts people, so it obeys a mute at any weight.
    """
    events = [alert.event for alert in alerts]
    as_light = [event.model_copy(update={"weight": 1.0, "previous": None}) for event in events]
    rivals, embedder = services.competitors, services.embedder
    corrections, mute = load_corrections(workspace.root), workspace.settings.company.mute
    verdicts = judge_moves(events, corrections=corrections, competitors=rivals, embedder=embedder)
    verdicts |= judge_moves(as_light, mute=mute, competitors=rivals, embedder=embedder)
    for alert in alerts:
        verdict = verdicts.get(alert.event.id)
        if verdict and (verdict.effect in ("set aside", "lower") or verdict.type == "other"):
            alert.withdrawn = verdict.reason
