"""Loads a weekly brief from the workspace's record, and publishes a brief with the corrections applied.

Earlier releases kept a brief only in its published folder. Such a brief is recorded when it is first needed.
"""

import logging
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer, CompetitorReport, Report
from rivalbrief.domain.state import Correction, Step, is_dropped, without_dropped_history, without_previous
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections, with_new_events
from rivalbrief.pipeline.corrections.tips import tips_for
from rivalbrief.report.notes import write_notes
from rivalbrief.report.output_folder import check_owner
from rivalbrief.report.publish import publish
from rivalbrief.store.briefs import BriefRecords, dated_folders, load_trace
from rivalbrief.store.corrections import corrections_lock, load_corrections
from rivalbrief.store.records import Record, read_record
from rivalbrief.store.reports import REPORT, load_report, load_unchanged
from rivalbrief.store.state import State, present_competitors, slugs_of
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

Check = Callable[[Report], None]
"""Is given the very report that is about to be published, and may refuse it by raising."""


class Brief(Record):
    """A report before any corrections, with the documents that it cites."""

    report: Report
    documents: dict[str, Document]


def load_brief(workspace: Workspace, as_of: date) -> Brief | None:
    """Return the team's weekly brief of a date as it was before corrections, or None if there is none."""
    report = uncorrected_report(workspace, as_of, load_corrections(workspace.root))
    return Brief(report=report, documents=BriefRecords(workspace).documents(as_of)) if report else None


def uncorrected_report(workspace: Workspace, as_of: date, corrections: Sequence[Correction]) -> Report | None:
    """Return a weekly brief's recorded report with the moves that the team added, or None if it has none."""
    records = BriefRecords(workspace)
    if problem := _record_earlier_brief(workspace, as_of):
        log.warning(
            "The brief of %s is not in this workspace's record, and cannot be added: %s", as_of, problem
        )
    return with_added_moves(records, records.load(as_of), corrections) if records.has(as_of) else None


def with_added_moves(records: BriefRecords, report: Report, corrections: Sequence[Correction]) -> Report:
    """Return a recorded report with the moves that were added since it was last run."""
    wanted = {correction.id for correction in corrections if correction.action == "add"}
    wanted -= {event.id for event in report.events_and_muted}
    added = [event for event in records.added(report.as_of) if event.id in wanted]
    return with_new_events(report, added) if added else report


def store_corrected_events(workspace: Workspace, corrected: Corrected) -> None:
    """Replace a weekly brief's events in the state by the corrected ones."""
    as_of = corrected.report.as_of
    events = (*corrected.report.events, *corrected.dropped)
    State(workspace).replace_events(as_of, [event.model_copy(update={"brief": as_of}) for event in events])


def update_state(workspace: Workspace, dates: Iterable[date]) -> None:
    """Bring the state in line with every recorded correction of the weekly briefs of these dates."""
    for as_of in dates:
        with corrections_lock(workspace.state):
            corrections = load_corrections(workspace.root)
            if report := uncorrected_report(workspace, as_of, corrections):
                store_corrected_events(workspace, apply_corrections(report, corrections))


def brief_dates(workspace: Workspace) -> list[date]:
    """Return the dates of the weekly briefs, oldest first, after recording those of earlier releases.

    A brief that cannot be recorded is left out. The commands that need it say why.
    """
    records = BriefRecords(workspace)
    for as_of in dated_folders(workspace.output).keys() - set(records.dates()):
        with suppress(InputError):
            _record_earlier_brief(workspace, as_of)
    return records.dates()


def publish_corrected(
    workspace: Workspace, brief: Brief, trace: Sequence[Step], check: Check | None = None
) -> Corrected:
    """Publish a weekly brief with the corrections applied. A draft is held before anyone can see it."""
    corrected = apply_corrections(brief.report, load_corrections(workspace.root))
    report = with_current_history(workspace, corrected.report)
    if check:
        check(report)
    records = BriefRecords(workspace)
    if report.draft and report.as_of not in records.drafts():
        records.hold(report.as_of)
    folder = publish(workspace, report, brief.documents, trace)
    return corrected._replace(report=report.model_copy(update={"folder": folder}))


def publish_brief_again(
    workspace: Workspace, brief: Brief, check: Check | None = None
) -> tuple[Report, list[str]]:
    """Publish a recorded weekly brief and its notes, as corrected. Returns the report and any warnings."""
    trace = load_trace(BriefRecords(workspace).folder(brief.report.as_of))
    report = publish_corrected(workspace, brief, trace, check).report
    return report, write_notes(workspace, report)


def publish_and_record(workspace: Workspace, brief: Brief, trace: Sequence[Step]) -> Corrected:
    """Publish a newly researched weekly brief with the corrections applied, and record it without them.

    It is recorded only once it is published: news that reached nobody must not count as reported.
    """
    tips = tips_for(workspace, brief.report.as_of, brief.report.draft)
    brief = Brief(report=brief.report.model_copy(update={"tips": tips}), documents=brief.documents)
    published = publish_corrected(workspace, brief, trace)
    BriefRecords(workspace).save(brief.report, brief.documents, trace)
    return published


def corrections_in_force(workspace: Workspace) -> list[Correction]:
    """Return the corrections with their rivals' present names added, so that a rename undoes none."""
    corrections = load_corrections(workspace.root)
    if not corrections:
        return []
    present = present_competitors(workspace.watchlist().competitors)

    def with_present_names(correction: Correction) -> Correction:
        names = (correction.competitor, *correction.rivals)
        today = [rival.name for name in names for rival in present(name, correction.headline)]
        return correction.model_copy(update={"rivals": (*correction.rivals, *today)})

    return list(map(with_present_names, corrections))


def with_current_history(workspace: Workspace, report: Report) -> Report:
    """Return the report with the moves that it takes from weekly briefs as they stand today.

    Since it was written, some may have been dropped or reworded, and their draft may have been sent. An
    external report takes no rewording.
    """
    shown = [event for rival in report.competitors for event in (*rival.events, *rival.history)]
    ids = {event.id for event in shown if event.brief} | {
        event.previous.id for event in shown if event.previous
    }
    current = State(workspace).by_id(ids) if ids else {}
    dropped_events = list(filter(is_dropped, current.values()))
    dropped = {event.id for event in dropped_events}
    is_internal = report.audience == "internal"
    followed = {"draft", "headline", "type", "edited", "edits"} if is_internal else {"draft"}

    def updated(event: Event) -> Event:
        if event.brief and event.id in current:
            event = event.model_copy(update=current[event.id].model_dump(include=followed))
        if not (event.previous and (earlier := current.get(event.previous.id))):
            return event
        if earlier.id in dropped:
            return without_previous(event)
        previous = event.previous.model_copy(update={"headline": earlier.headline})
        return event.model_copy(update={"previous": previous}) if is_internal else event

    competitors = tuple(
        rival.model_copy(
            update={
                "events": tuple(map(updated, rival.events)),
                "history": tuple(updated(event) for event in rival.history if event.id not in dropped),
                "prices": without_dropped_history(rival.prices, dropped_events),
            }
        )
        for rival in report.competitors
    )
    return with_current_answers(workspace, report.model_copy(update={"competitors": competitors}))


def with_current_answers(workspace: Workspace, report: Report) -> Report:
    """Return the report with its answers to questions as the weekly briefs' moves stand today."""
    if not (report.answer or any(rival.answers for rival in report.competitors)):
        return report
    from rivalbrief.questions.corrections import with_corrections

    state, watchlist = State(workspace), workspace.watchlist()
    slugs = slugs_of(watchlist.competitors)

    def updated(answer: Answer, rival: CompetitorReport) -> Answer:
        watched = watchlist.find(rival.name)
        stored_under = slugs[watched] if watched else [rival.slug]
        kept = state.events(stored_under)
        if report.is_weekly:  # its own draft mark covers its own moves
            kept = [*rival.events, *(event for event in kept if event.brief != report.as_of)]
        return with_corrections(answer, state.dropped_under(stored_under), kept)

    competitors = tuple(
        rival.model_copy(update={"answers": tuple(updated(answer, rival) for answer in rival.answers)})
        for rival in report.competitors
    )
    answer = report.answer and updated(report.answer, report.competitors[0])
    return report.model_copy(update={"competitors": competitors, "answer": answer})


def _record_earlier_brief(workspace: Workspace, as_of: date) -> str:
    """Record a brief that has no record yet. Returns what is wrong with its published folder, if anything.

    Where corrections changed a brief, earlier releases kept its first form in `.rivalbrief/unedited/`.
    """
    records, folder = BriefRecords(workspace), workspace.output / str(as_of)
    unedited = workspace.state / "unedited" / f"{as_of}.json"
    if records.has(as_of) or not (unedited.exists() or (folder / REPORT).is_file()):
        return ""
    check_owner(workspace)
    with records.locked():
        if records.has(as_of):
            return ""
        brief = read_record(unedited, Brief, "that brief's edits can then not be undone")
        try:
            brief = brief or _published_brief(folder, as_of)
        except InputError as error:
            return str(error)
        is_draft, trace = brief.report.draft, []
        with suppress(InputError):  # the unedited copy is enough, whatever became of the folder
            is_draft = load_report(folder).draft
        try:
            trace = load_trace(folder)
        except InputError:
            log.warning("The trace in %s is damaged, so the brief was recorded without it.", folder)
        if is_draft:
            records.hold(as_of)
        records.save(brief.report, brief.documents, trace)
        unedited.unlink(missing_ok=True)
    return ""


def _published_brief(folder: Path, as_of: date) -> Brief:
    """Return the weekly brief in a published folder. Raises `InputError` if it is not as it was written."""
    report, documents = load_unchanged(folder)
    if report.as_of != as_of or not report.is_weekly:
        raise InputError(f"{folder} holds a copy of another report. Give it a name that is not a date.")
    return Brief(report=report, documents=documents)
