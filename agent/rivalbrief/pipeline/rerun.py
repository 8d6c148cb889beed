"""Running a date again adds to its brief, and never loses an event that it told."""

import logging
from collections.abc import Iterator, Mapping, Sequence

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.trace import ModelCall, Retrieval, Step
from rivalbrief.models.protocols import Embedder
from rivalbrief.pipeline.briefs import Brief, load_brief
from rivalbrief.pipeline.request import RunPlan
from rivalbrief.research.assignment import Outcome
from rivalbrief.store.edits import load_edits
from rivalbrief.store.state import slugs_of
from rivalbrief.stories.merging import untold_stories
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

KEPT = "Kept from the earlier run of this date, though this run did not find it again"


def earlier_brief(workspace: Workspace, plan: RunPlan) -> Brief | None:
    """What an earlier run of this date told. An external brief takes only public articles that were added."""
    if plan.request.competitor is not None:
        return None
    try:
        brief = load_brief(workspace, plan.as_of)
    except InputError as error:  # running the date again is the remedy, so it must not stop the run
        log.warning("Nothing is kept from the earlier brief of this date: %s", error)
        return None
    if plan.request.is_weekly or brief is None:
        return brief
    added = {edit.id for edit in load_edits(workspace.root) if edit.action == "add"}
    public = [e for e in brief.report.events if e.id in added and not any(each.internal for each in e.quotes)]
    competitors = tuple(
        each.model_copy(update={"events": tuple(event for event in each.events if event in public)})
        for each in brief.report.competitors
    )
    return Brief(
        report=brief.report.model_copy(update={"competitors": competitors}), documents=brief.documents
    )


def keep_told(
    earlier: Brief, watchlist: Sequence[Competitor], outcomes: Sequence[Outcome], embedder: Embedder | None
) -> list[Outcome]:
    """The outcomes, with the earlier brief's events. One that is found again keeps its id and its edits."""
    told = {each.slug: each for each in earlier.report.competitors}
    rows = {competitor.name: (competitor, slugs) for competitor, slugs in slugs_of(watchlist).items()}
    kept = []
    for outcome in outcomes:
        competitor, slugs = rows[outcome.report.name]
        before = next((told[slug] for slug in slugs if slug in told), None)
        kept.append(
            _with_told(outcome, competitor, before, earlier.documents, embedder) if before else outcome
        )
    return kept


def refuse_a_worse_brief(earlier: Brief, outcomes: Sequence[Outcome], trace: Sequence[Step]) -> None:
    """Where requests failed and left nothing of a competitor's news, the earlier brief is the better one."""
    told = {each.name for each in earlier.report.competitors if each.events}
    struck = {
        step.competitor
        for step in trace
        if (isinstance(step, Retrieval) and step.fault) or (isinstance(step, ModelCall) and step.error)
    }
    for result in (outcome.report for outcome in outcomes):
        if result.name in told & struck and not result.complete and not result.events:
            raise RivalbriefError(
                f"The brief of {earlier.report.as_of} has news on {result.name} that this run could not "
                f"check, so it was kept. {result.problems[0].rstrip('.')}. Fix that, or delete the brief's "
                "folder to have it replaced."
            )


def _with_told(
    outcome: Outcome,
    competitor: Competitor,
    before: CompetitorReport,
    stored: Mapping[str, Document],
    embedder: Embedder | None,
) -> Outcome:
    result = outcome.report
    events, lost = _paired(before.events, result.events)
    if lost:  # another outlet's report of a story that is kept is no second story
        told, found = {each.id for each in before.events}, {each.id: each for each in outcome.documents}
        events = [
            each
            for each in events
            if each.id in told or untold_stories(competitor, [each], found, lost, embedder)
        ]
    lost = [
        event.model_copy(update={"competitor": result.name})
        for event in lost
        if _sources(event) <= stored.keys() and not _is_excluded(event, competitor, result, stored)
    ]
    documents = {name: stored[name] for event in lost for name in sorted(_sources(event))}
    changes: dict[str, object] = {"events": tuple(sorted([*events, *lost], key=lambda each: -each.score))}
    if lost:
        cited = {each.url for event in lost for each in event.quotes}
        changes |= {
            "status": "news" if result.complete else "partial",
            "set_aside": tuple(each for each in result.set_aside if each.url not in cited),
            "remarks": (*result.remarks, *(f"{KEPT}: {event.evidence[0].url}" for event in lost)),
        }
    start, end = min(before.window.start, result.window.start), max(before.window.end, result.window.end)
    changes["window"] = Window(start=start, end=end) if lost else result.window
    return outcome.model_copy(
        update={
            "report": result.model_copy(update=changes),
            "documents": (*outcome.documents, *documents.values()),
            "dealt_with": tuple(sorted({*outcome.dealt_with, *documents})),
        }
    )


def _paired(told: Sequence[Event], found: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    """The events found, under the ids by which they were told; and the told ones that none replaces."""
    spans = {(each.document, each.start) for event in found for each in event.quotes}
    unpaired = {event.id: event for event in found}
    same = {old.id: unpaired.pop(old.id) for old in told if old.id in unpaired}
    events, lost = [], []
    for old in told:
        new = same.get(old.id) or next(_successors(old, unpaired), None)
        if new is None:
            lost += [] if (old.evidence[0].document, old.evidence[0].start) in spans else [old]
            continue
        unpaired.pop(new.id, None)
        if _addresses(new) < _addresses(old):  # some of its articles have left the archive
            lost.append(old)
        else:
            events.append(new.model_copy(update={"id": old.id, "story": old.story or new.story}))
    return [*events, *unpaired.values()], lost


def _successors(old: Event, candidates: Mapping[str, Event]) -> Iterator[Event]:
    return (new for new in candidates.values() if _addresses(new) & _addresses(old))


def _addresses(event: Event) -> set[str]:
    """Every change of one watched page has the same address, so there the document tells them apart."""
    return _sources(event) if "page-change" in event.checks else {each.url for each in event.quotes}


def _sources(event: Event) -> set[str]:
    return {each.document for each in event.quotes}


def _is_excluded(
    event: Event, competitor: Competitor, result: CompetitorReport, stored: Mapping[str, Document]
) -> bool:
    """Whether the team has since ruled its article out, with `exclude` in the watchlist."""
    lead = stored[event.evidence[0].document]
    phrased = any(phrase.casefold() in lead.content.casefold() for phrase in competitor.exclude)
    return phrased and any(each.url == lead.url for each in result.set_aside)
