"""Publishes a recap with the weekly briefs' corrections and its own, and records an edit of it.

`.rivalbrief/recaps/<period>/` holds the team's recap as it was researched, so that any edit can be undone.
A recap that nobody has corrected, and an external one, has only its published folder.
"""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from filelock import FileLock

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.report import Report, headline_summary
from rivalbrief.domain.state import Action, Correction, Step, without_dropped_changes
from rivalbrief.files.reading import write_atomically
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.pipeline.corrections.briefs import (
    Brief,
    corrections_in_force,
    with_added_moves,
    with_current_history,
)
from rivalbrief.pipeline.corrections.parsing import Parser
from rivalbrief.report.kinds.recap import RECAPS, top_arcs
from rivalbrief.report.output_folder import audience_folder, check_owner
from rivalbrief.report.publish import publish, report_folder
from rivalbrief.store.briefs import BriefRecords, load_trace
from rivalbrief.store.corrections import append_corrections, corrections_lock, in_force, logged_corrections
from rivalbrief.store.reports import REPORT, TRACE, load_unchanged, trace_jsonl, write_report
from rivalbrief.workspace.folder import Workspace

ACTIONS = ("drop", "restore", "pin", "unpin", "reword", "note", "intro", "undo")


def recap_periods(workspace: Workspace) -> list[str]:
    """Return the periods of the team's recaps."""
    parents = workspace.state / RECAPS, workspace.output / RECAPS
    return sorted({path.parent.name for parent in parents for path in parent.glob(f"[0-9]*/{REPORT}")})


def record_of(workspace: Workspace, folder: Path) -> Path:
    """Return the folder of a published recap's record, or else the published folder itself."""
    record = workspace.state / RECAPS / folder.name
    return record if folder.parent == workspace.output / RECAPS and (record / REPORT).is_file() else folder


def publish_new_recap(workspace: Workspace, recap: Brief, trace: Sequence[Step]) -> Corrected:
    """Publish a newly researched recap with the corrections applied, and record it if they changed it."""
    with _lock(workspace):
        published = _publish(workspace, recap, trace)
        folder = report_folder(workspace, recap.report)
        if published.report.events != recap.report.events or record_of(workspace, folder) != folder:
            _record(workspace, recap, trace)
    return published


def publish_recap_again(workspace: Workspace, folder: Path) -> Report:
    """Publish the recap of a folder with the corrections as they stand."""
    with _lock(workspace):
        record = record_of(workspace, folder)
        report, documents = load_unchanged(record)
        recap, trace = Brief(report=report, documents=documents), load_trace(record)
        if record == folder:
            _record(workspace, recap, trace)
        return _publish(workspace, recap, trace).report


def corrected_recap(workspace: Workspace, period: str) -> Corrected:
    """Return the team's recap of a period as it stands, with its top stories as its `top`."""
    corrected = _corrected(workspace, _researched(workspace, period), logged_corrections(workspace.root))
    top = tuple(arc.lead for arc in top_arcs(corrected.report))
    return corrected._replace(report=corrected.report.model_copy(update={"top": top}))


def correct_recap(workspace: Workspace, period: str, action: Action, words: Sequence[str]) -> Report:
    """Record an edit of a recap, and publish it again. The weekly briefs do not change, and learn nothing."""
    if action not in ACTIONS:
        raise InputError(f"A recap takes {', '.join(ACTIONS)}. Use {action} on the move's weekly brief.")
    researched = _researched(workspace, period)
    check_owner(workspace)
    with corrections_lock(workspace.state):
        parser = Parser(_corrected(workspace, researched, ()).report, logged_corrections(workspace.root))
        edits = [edit.model_copy(update={"recap": period}) for edit in parser.parse(action, words, None)]
        append_corrections(workspace.root, edits)
    external = workspace.output / audience_folder("external") / RECAPS / period
    try:
        if (external / REPORT).is_file():
            publish_recap_again(workspace, external)
        return publish_recap_again(workspace, workspace.output / RECAPS / period)
    except RivalbriefError as error:
        error.args = (f"{error} Your edit is saved: the recap's next edit or run publishes it.",)
        raise


def _researched(workspace: Workspace, period: str) -> Report:
    if period not in (periods := recap_periods(workspace)):
        known = f"The newest are of {', '.join(periods[-3:])}. " if periods else ""
        raise InputError(f"There is no recap of {period}. {known}To write one: rivalbrief recap PERIOD")
    return load_unchanged(record_of(workspace, workspace.output / RECAPS / period))[0]


def _lock(workspace: Workspace) -> FileLock:
    return FileLock(workspace.cache / "recaps.lock")


def _record(workspace: Workspace, recap: Brief, trace: Sequence[Step]) -> None:
    if recap.report.recap and recap.report.audience == "internal":
        folder = workspace.state / RECAPS / recap.report.recap.period
        write_atomically(folder / TRACE, trace_jsonl(trace))
        write_report(folder, recap.report, recap.documents)


def _publish(workspace: Workspace, recap: Brief, trace: Sequence[Step]) -> Corrected:
    corrected = _corrected(workspace, recap.report, logged_corrections(workspace.root))
    folder = publish(workspace, corrected.report, recap.documents, trace)
    return corrected._replace(report=corrected.report.model_copy(update={"folder": folder}))


def _corrected(workspace: Workspace, researched: Report, log: Sequence[Correction]) -> Corrected:
    """Apply to a recap the weekly briefs' corrections, and then its own that are in `log`."""
    from rivalbrief.research.gate import corrections_for
    from rivalbrief.research.writing.outlook import arcs

    recap = researched.recap
    assert recap
    weekly, own = corrections_in_force(workspace), in_force(log, recap.period)
    report = with_current_history(workspace, researched)
    if researched.summary == headline_summary(researched):
        report = report.model_copy(update={"summary": headline_summary(report)})
    of_moves = [correction for correction in weekly if correction.action != "order"]
    corrected = apply_corrections(report, corrections_for(report.audience, [*of_moves, *own]))
    report = corrected.report
    headlines = {event.id: event.headline for event in report.events}
    outdated = {event.id for event in researched.events if headlines.get(event.id) != event.headline}
    stories = list(arcs(report, _weekly_tops(workspace, report, weekly)))
    for pinned in (correction.id for correction in own if correction.action == "pin"):
        stories.sort(key=lambda story: pinned not in story.events)
    changes = {
        "arcs": tuple(stories),
        "directions": tuple(view for view in recap.directions if outdated.isdisjoint(view.events)),
        "price_changes": without_dropped_changes(recap.price_changes, corrected.dropped),
    }
    return corrected._replace(report=report.model_copy(update={"recap": recap.model_copy(update=changes)}))


def _weekly_tops(
    workspace: Workspace, recap: Report, corrections: Sequence[Correction]
) -> dict[date, tuple[str, ...]]:
    """Return the top moves of the weekly briefs whose order a recap keeps, by date.

    A model that ordered the recap had each week's order before it, so only the team's overrules it. That
    order rests on our profile, so an external recap keeps none.
    """
    records = BriefRecords(workspace)
    days = {event.brief for event in recap.events if event.brief and recap.audience == "internal"}
    if recap.analyst != "local":
        days &= {correction.brief for correction in corrections if correction.top}
    briefs = (with_added_moves(records, records.load(day), corrections) for day in days if records.has(day))
    return {brief.as_of: apply_corrections(brief, corrections).report.top for brief in briefs}
