"""Records weekly briefs in the state, rebuilds a lost state, and chooses how much history a brief shows."""

from collections.abc import Sequence
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.state import Week, is_dropped, without_previous
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.pipeline.corrections.briefs import brief_dates, load_brief
from rivalbrief.report.patterns import DEAL_DAYS
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.store.briefs import BriefRecords, dated_folders
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.state import State
from rivalbrief.stories.novelty import unrecorded
from rivalbrief.workspace.folder import Workspace

FIRST_RUN_DAYS = 7
SHOWN_DAYS = 91
NEWEST_SHOWN = 5


def remember(
    workspace: Workspace, assignments: Sequence[Assignment], outcomes: Sequence[Outcome], corrected: Corrected
) -> None:
    """Record a published weekly brief in the state, so that the next one starts where it ended."""
    late_days, weeks = workspace.settings.research.late_days, {}
    for assignment, outcome, result in zip(assignments, outcomes, corrected.report.competitors, strict=True):
        researched = {document.id for document in outcome.documents}
        followed_up = {quote.document for event in result.events for quote in event.quotes} - researched
        read = sorted({*outcome.dealt_with, *followed_up})
        weeks[result.slug] = _week(result, corrected, read, assignment.memory.figures, late_days)
    State(workspace).remember(corrected.report.as_of, weeks)


def with_history(outcome: Outcome, assignment: Assignment) -> Outcome:
    """Return the outcome with its history sorted newest first, and without the events that people dropped.

    A weekly brief shows only the recent part of the history, and counts the rest.
    """
    result, memory = outcome.report, assignment.memory
    dropped = {event.id for event in memory.events if is_dropped(event)}
    history = [event for event in result.history if event.id not in dropped]
    history.sort(key=lambda event: event.date, reverse=True)

    def is_shown(place: int, event: Event) -> bool:
        if assignment.on_demand or place < NEWEST_SHOWN:
            return True
        may_be_open = event.type == "acquisition" or event.previous
        age = (result.window.end - event.date).days
        return age <= (DEAL_DAYS if may_be_open else SHOWN_DAYS)

    def without_dropped_link(event: Event) -> Event:
        return without_previous(event) if event.previous and event.previous.id in dropped else event

    shown = [event for place, event in enumerate(history) if is_shown(place, event)]
    changes = {
        "events": tuple(map(without_dropped_link, result.events)),
        "history": tuple(map(without_dropped_link, shown)),
        "history_more": memory.older + len(history) - len(shown),
    }
    return outcome.model_copy(update={"report": result.model_copy(update=changes)})


def restore_state(workspace: Workspace) -> list[str]:
    """Rebuild a missing or empty state from the briefs' records. Returns a warning if it did."""
    state = State(workspace)
    if state.briefs():
        return []
    briefs, corrections = {}, load_corrections(workspace.root)
    for as_of in sorted({*brief_dates(workspace), *dated_folders(workspace.output)}):
        if not (brief := load_brief(workspace, as_of)):
            raise InputError(
                f"{state.path} is missing or empty, and cannot be rebuilt, since the brief of {as_of} is "
                f"damaged. Restore either from a backup, or move {workspace.output / str(as_of)} away."
            )
        briefs[as_of] = _weeks_of_brief(
            apply_corrections(brief.report, corrections), workspace.settings.research.late_days
        )
    if not briefs:
        return []
    state.remember_all(briefs)
    return [f"{state.path.name} was missing or empty, and was rebuilt from the briefs up to {max(briefs)}."]


def unsent_draft_warnings(workspace: Workspace, as_of: date) -> list[str]:
    """Return a warning if the brief before `as_of` is still a draft.

    A draft's news counts as reported, so nobody would get it if the draft were forgotten.
    """
    records = BriefRecords(workspace)
    last = max((day for day in records.dates() if day < as_of), default=None)
    if last not in records.drafts():
        return []
    return [f"The brief of {last} is still a draft. To deliver it: rivalbrief send {last}"]


def _weeks_of_brief(corrected: Corrected, late_days: int) -> dict[str, Week]:
    """Build every competitor's state row from a published brief, by slug.

    Only the articles that it cites count as read, since a brief records no others.
    """
    weeks = {}
    for result in corrected.report.competitors:
        cited = [quote.document for event in result.events for quote in event.quotes]
        weeks[result.slug] = _week(result, corrected, cited, (), late_days)
    return weeks


def _week(
    result: CompetitorReport,
    corrected: Corrected,
    read_ids: Sequence[str],
    known_figures: Sequence[Figure],
    late_days: int,
) -> Week:
    """Build the state row for one competitor's week.

    After a failed search, the next run repeats the window. After a partial one it goes back at most
    `late_days`, so that a dead feed cannot hold the window open for ever.
    """
    as_of = corrected.report.as_of
    start, done = result.window.start, min(as_of, date.today())
    earliest_retry = done - timedelta(max(FIRST_RUN_DAYS, late_days))
    events = [*result.events, *(event for event in corrected.dropped if event.competitor == result.name)]
    resume = {"failed": start, "partial": max(start, earliest_retry)}.get(result.status, done)
    return Week(
        start=start,
        resume=resume,
        events=tuple(event.model_copy(update={"brief": as_of}) for event in events),
        documents=tuple(read_ids),
        figures=unrecorded(result.figures, known_figures),
    )
