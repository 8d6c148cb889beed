"""Loads a weekly brief from the workspace's record, and publishes a brief with the corrections applied.

Earlier releases kept a brief only in its published folder. Such a brief is recorded when it is first needed.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Step
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.report.output_folder import check_owner
from rivalbrief.report.publish import publish
from rivalbrief.store.briefs import BriefRecords, dated_folders, load_trace
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.records import Record, read_record
from rivalbrief.store.reports import REPORT, load_report, load_unchanged
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)


class Brief(Record):
    """A report before any corrections, with the documents that it cites."""

    report: Report
    documents: dict[str, Document]


def load_brief(workspace: Workspace, as_of: date) -> Brief | None:
    """Return the team's weekly brief of a date as it was before corrections, or None if there is none."""
    records = BriefRecords(workspace)
    if problem := _record_earlier_brief(workspace, as_of):
        log.warning(
            "The brief of %s is not in this workspace's record, and cannot be added: %s", as_of, problem
        )
    if not records.has(as_of):
        return None
    report, documents = records.load(as_of)
    return Brief(report=report, documents=documents)


def brief_dates(workspace: Workspace) -> list[date]:
    """Return the dates of the weekly briefs, oldest first, after recording those of earlier releases.

    A brief that cannot be recorded is left out. The commands that need it say why.
    """
    records = BriefRecords(workspace)
    for as_of in dated_folders(workspace.output).keys() - set(records.dates()):
        with suppress(InputError):
            _record_earlier_brief(workspace, as_of)
    return records.dates()


def publish_corrected(workspace: Workspace, brief: Brief, trace: Sequence[Step]) -> Corrected:
    """Publish a brief with the corrections applied, and record a weekly one as it was without them.

    A draft is held before anyone can see it, but a brief is recorded only once it is published: news that
    reached nobody must not count as reported.
    """
    records, as_of = BriefRecords(workspace), brief.report.as_of
    report, dropped = apply_corrections(brief.report, load_corrections(workspace.root))
    if report.is_weekly and report.draft:
        records.hold(as_of)
    folder = publish(workspace, report, brief.documents, trace)
    if report.is_weekly:
        records.save(brief.report, brief.documents, trace)
    return Corrected(report.model_copy(update={"folder": folder}), dropped)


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
