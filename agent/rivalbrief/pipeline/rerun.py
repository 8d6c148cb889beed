"""Running a date again adds to its brief, and never loses an event that it told."""

import logging
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Report, SetAside
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Correction, Memory, ModelCall, Retrieval, Step
from rivalbrief.models import Embedder
from rivalbrief.pipeline.corrections.applying import apply_corrections, joined
from rivalbrief.pipeline.corrections.briefs import Brief, load_brief, load_unedited
from rivalbrief.pipeline.request import Request, RunPlan
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.services import Services
from rivalbrief.store.state import slugs_of
from rivalbrief.stories.merging import unreported_stories
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

KEPT = "Kept from the earlier run of this date, though this run did not find it again"
REPEATS = "repeats a move from the earlier run of this date"


def earlier_brief(workspace: Workspace, plan: RunPlan) -> Brief | None:
    """The team's weekly brief of this date, if there is one already. A dossier takes nothing from it."""
    if plan.request.competitor is not None:
        return None
    try:
        return load_brief(workspace, plan.as_of)
    except InputError as error:  # running the date again is the remedy, so it must not stop the run
        if not (copy := load_unedited(workspace, plan.as_of)):
            log.warning("Nothing is kept from the earlier brief of this date: %s", error)
        return copy


def is_draft(workspace: Workspace, request: Request, earlier: Brief | None) -> bool:
    """A draft stays one, however often it is run, until it is sent."""
    is_held = workspace.settings.delivery.hold or bool(earlier and earlier.report.draft)
    return request.draft or (request.is_weekly and is_held)


def keep_reported(
    services: Services,
    request: Request,
    earlier: Brief,
    edits: Sequence[Correction],
    outcomes: Sequence[Outcome],
) -> list[Outcome]:
    """The outcomes, with the earlier brief's events. One that is found again keeps its id, and so its edits.

    An external brief takes only the public articles that the team added.
    """
    if request.is_weekly:
        _refuse_a_worse_brief(earlier.report, outcomes, services.budget.trace)
    added = {edit.id for edit in edits if edit.action == "add"}
    dropped = {event.id for event in apply_corrections(earlier.report, edits).dropped}
    results = {each.slug: each for each in earlier.report.competitors}
    rows = {each.name: (each, slugs) for each, slugs in slugs_of(services.competitors).items()}

    def with_told(outcome: Outcome) -> Outcome:
        competitor, slugs = rows[outcome.report.name]
        if not (before := next((results[slug] for slug in slugs if slug in results), None)):
            return outcome
        told: Sequence[Event] = [
            event.model_copy(update={"competitor": competitor.name})
            for event in before.events
            if all(each.document in earlier.documents for each in event.quotes)
            and (event.id in added or not _is_excluded(event, competitor, outcome.report, earlier.documents))
        ]
        if not request.is_weekly:
            public = Memory(events=tuple(told)).public(services.sources.keeps_internal).events
            told = [event for event in public if event.id in added]
        events = _rerun_events(competitor, told, dropped, outcome, services.embedder)
        return _with_events(outcome, events, before.window, earlier.documents)

    return list(map(with_told, outcomes))


def _refuse_a_worse_brief(earlier: Report, outcomes: Sequence[Outcome], trace: Sequence[Step]) -> None:
    """Where requests failed and left nothing of a competitor's news, the earlier brief is the better one."""
    told = {each.name for each in earlier.competitors if each.events}
    struck = {
        step.competitor
        for step in trace
        if (isinstance(step, Retrieval) and step.fault) or (isinstance(step, ModelCall) and step.error)
    }
    for result in (outcome.report for outcome in outcomes):
        if result.name in told & struck and not result.complete and not result.events:
            raise RivalbriefError(
                f"The brief of {earlier.as_of} has news on {result.name} that this run could not "
                f"check, so it was kept. {result.problems[0].rstrip('.')}. Fix that, or delete the brief's "
                "folder to have it replaced."
            )


def _rerun_events(
    competitor: Competitor,
    told: Sequence[Event],
    dropped: Collection[str],
    outcome: Outcome,
    embedder: Embedder | None,
) -> list[Event]:
    """Each told event once, under its id, and the found ones that are new."""
    successors = _successors(told, outcome.report.events)
    claims = Counter(new.id for new in successors.values())
    cited = {each.url for event in told for each in event.quotes}
    events, settled = [], []
    for old in told:
        new = successors.get(old.id)
        if new and claims[new.id] == 1 and _addresses(new) >= _addresses(old):
            events.append(new.model_copy(update={"id": old.id, "story": old.story or new.story}))
            settled += [old] if old.id in dropped else []
            continue
        # Some of its articles have gone, or this run takes it and another told event for one story.
        events.append(_with_further_articles(old, new, cited) if new else old)
        cited |= {each.url for each in events[-1].quotes}
        settled.append(old)
    documents = {each.id: each for each in outcome.documents}
    return events + [
        event
        for event in outcome.report.events
        if event.id not in claims
        and (not settled or unreported_stories(competitor, [event], documents, settled, embedder))
    ]


def _successors(told: Sequence[Event], found: Sequence[Event]) -> dict[str, Event]:
    """By a told event's id, the found one that has its id, or else its quote, or its article and type."""
    successors: dict[str, Event] = {}

    def pair(candidates: Sequence[Event], keys: Callable[[Event], list[object]]) -> None:
        index = {key: event for event in reversed(candidates) for key in keys(event)}
        for old in told:
            if new := next((index[key] for key in keys(old) if key in index), None):
                successors.setdefault(old.id, new)

    pair(found, lambda event: [event.id])
    pair(found, lambda event: [(each.url, each.quote) for each in event.quotes])
    taken = {new.id for new in successors.values()}
    rest = [event for event in found if event.id not in taken]
    pair(rest, lambda event: [(each, event.type) for each in sorted(_addresses(event))])
    return successors


def _addresses(event: Event) -> set[str]:
    """Every change of one watched page has the same address, so there the document tells them apart."""
    return {each.document if "page-change" in event.checks else each.url for each in event.quotes}


def _with_further_articles(old: Event, new: Event, cited: Collection[str]) -> Event:
    facts = tuple(each for each in new.facts if each.evidence.url not in cited)
    if new.evidence[0].url in cited:  # then its lead is told, and adds nothing
        return old.model_copy(update={"facts": (*old.facts, *facts)})
    evidence = tuple(each for each in new.evidence if each.url not in cited)
    return joined(old, new.model_copy(update={"evidence": evidence, "facts": facts}))


def _with_events(
    outcome: Outcome, events: Sequence[Event], window: Window, stored: Mapping[str, Document]
) -> Outcome:
    result, found, cited = outcome.report, _sources(outcome.report.events), _sources(events)
    kept = [event.evidence[0].url for event in events if event.evidence[0].url not in found]
    needed = {each.document for event in events for each in event.quotes} & stored.keys()
    repeats = (
        SetAside(url=url, title=prompt_line(each.title), reason=REPEATS)
        for url, each in found.items()
        if url not in cited
    )
    changes: dict[str, object] = {
        "events": tuple(events),
        "set_aside": (*repeats, *(each for each in result.set_aside if each.url not in cited)),
        "remarks": (*result.remarks, *(f"{KEPT}: {url}" for url in kept)),
    }
    if kept:
        start, end = min(window.start, result.window.start), max(window.end, result.window.end)
        changes |= {
            "status": "news" if result.complete else "partial",
            "window": Window(start=start, end=end),
        }
    return outcome.model_copy(
        update={
            "report": result.model_copy(update=changes),
            "documents": (*(stored[name] for name in sorted(needed)), *outcome.documents),
            "dealt_with": tuple(sorted({*outcome.dealt_with, *needed})),
        }
    )


def _sources(events: Sequence[Event]) -> dict[str, Evidence]:
    return {each.url: each for event in events for each in event.quotes}


def _is_excluded(
    event: Event, competitor: Competitor, result: CompetitorReport, stored: Mapping[str, Document]
) -> bool:
    """Whether the team has since ruled its article out, with `exclude` in the watchlist."""
    lead = stored[event.evidence[0].document]
    phrased = any(phrase.casefold() in lead.content.casefold() for phrase in competitor.exclude)
    return phrased and any(each.url == lead.url for each in result.set_aside)
