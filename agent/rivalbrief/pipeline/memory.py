"""Between a report and the state: what next week must know, and how much of the past a brief shows."""

from collections.abc import Sequence
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.state import Memory, Week, is_dropped
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.pipeline.corrections.briefs import load_brief
from rivalbrief.report.output_folder import weekly_folders
from rivalbrief.report.patterns import DEAL_DAYS
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.reports import REPORT, read_json
from rivalbrief.store.state import State
from rivalbrief.stories.novelty import unrecorded
from rivalbrief.workspace.folder import Workspace

FIRST_RUN_DAYS = 7
SHOWN_DAYS = 91
NEWEST_SHOWN = 5


def remember(
    workspace: Workspace, assignments: Sequence[Assignment], outcomes: Sequence[Outcome], edited: Corrected
) -> None:
    """Move the state past a published weekly brief."""
    late_days, weeks = workspace.settings.research.late_days, {}
    for assignment, outcome, result in zip(assignments, outcomes, edited.report.competitors, strict=True):
        weeks[result.slug] = _week(result, edited, outcome.dealt_with, assignment.memory.figures, late_days)
    State(workspace).remember(edited.report.as_of, weeks)


def with_history(result: CompetitorReport, memory: Memory, weekly: bool) -> CompetitorReport:
    """History in date order, without what the editor dropped. A weekly brief carries only the recent part."""
    dropped = {event.id for event in memory.events if is_dropped(event)}
    history = sorted(
        (each for each in result.history if each.id not in dropped), key=lambda each: each.date, reverse=True
    )

    def is_shown(place: int, event: Event) -> bool:
        may_be_open = event.type == "acquisition" or event.previous
        age = (result.window.end - event.date).days
        return not weekly or place < NEWEST_SHOWN or age <= (DEAL_DAYS if may_be_open else SHOWN_DAYS)

    def unlinked(event: Event) -> Event:
        follows_a_drop = event.previous and event.previous.id in dropped
        return event.model_copy(update={"previous": None, "novelty": "new"}) if follows_a_drop else event

    shown = tuple(unlinked(event) for place, event in enumerate(history) if is_shown(place, event))
    events = tuple(map(unlinked, result.events))
    more = memory.older + len(history) - len(shown)
    return result.model_copy(update={"events": events, "history": shown, "history_more": more})


def restore_state(workspace: Workspace) -> list[str]:
    """Rebuild a missing or empty state from the published briefs. Returns a warning if it did."""
    state = State(workspace)
    if state.briefs() or not (folders := weekly_folders(workspace.output)):
        return []
    briefs, edits = {}, load_corrections(workspace.root)
    for as_of, folder in folders.items():
        try:
            if brief := load_brief(workspace, as_of):
                briefs[as_of] = _weeks(
                    apply_corrections(brief.report, edits), workspace.settings.research.late_days
                )
        except InputError as error:
            raise InputError(
                f"{state.path} is missing or empty, and cannot be rebuilt from the briefs: {error} "
                f"Or restore {state.path.name} from a backup, or move {folder} away."
            ) from None
    state.remember_all(briefs)
    return [f"{state.path.name} was missing or empty, and was rebuilt from the briefs up to {max(briefs)}."]


def unsent_draft(workspace: Workspace, as_of: date) -> list[str]:
    """A draft's news counts as told, so one that was forgotten gets a warning the week after."""
    earlier = {day: folder for day, folder in weekly_folders(workspace.output).items() if day < as_of}
    try:
        if not earlier or not read_json(earlier[max(earlier)] / REPORT).get("draft"):
            return []
    except InputError as error:
        return [str(error)]
    return [f"The brief of {max(earlier)} is still a draft. To deliver it: rivalbrief send {max(earlier)}"]


def _weeks(edited: Corrected, late_days: int) -> dict[str, Week]:
    """Of the articles that were read, a brief knows only those that it cites."""
    weeks = {}
    for result in edited.report.competitors:
        cited = [each.document for event in result.events for each in event.quotes]
        weeks[result.slug] = _week(result, edited, cited, (), late_days)
    return weeks


def _week(
    result: CompetitorReport, edited: Corrected, read: Sequence[str], known: Sequence[Figure], late_days: int
) -> Week:
    """One with a gap resumes where it began, but a dead feed cannot hold its window open for ever."""
    as_of = edited.report.as_of
    start, done = result.window.start, min(as_of, date.today())
    given_up = done - timedelta(max(FIRST_RUN_DAYS, late_days))
    events = [*result.events, *(each for each in edited.dropped if each.competitor == result.name)]
    return Week(
        start=start,
        resume={"failed": start, "partial": max(start, given_up)}.get(result.status, done),
        events=tuple(event.model_copy(update={"brief": as_of}) for event in events),
        documents=tuple(read),
        figures=unrecorded(result.figures, known),
    )
