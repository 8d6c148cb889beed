"""Loads a brief as it was before corrections, and publishes it with them."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Step
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.report.publish import TRACE, publish
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.records import Record, read_record
from rivalbrief.store.reports import REPORT, load_documents, load_report
from rivalbrief.workspace.folder import Workspace


class Brief(Record):
    """A report before any corrections, with the documents that it cites.

    It is stored only where corrections have changed what was published, so that they can be undone.
    """

    report: Report
    documents: dict[str, Document]


def load_brief(workspace: Workspace, as_of: date) -> Brief | None:
    """Return the team's weekly brief of a date as it was before corrections, or None if unpublished."""
    folder = workspace.output / str(as_of)
    if not (folder / REPORT).is_file():
        return None
    published = load_report(folder)
    if brief := load_uncorrected(workspace, as_of):
        return brief.model_copy(update={"report": brief.report.model_copy(update={"draft": published.draft})})
    return Brief(report=published, documents=load_documents(folder))


def load_uncorrected(workspace: Workspace, as_of: date) -> Brief | None:
    """Return the stored copy of a brief from before its corrections, or None if there is none."""
    return read_record(
        _uncorrected_path(workspace, as_of), Brief, "that brief's edits can then not be undone"
    )


def load_trace(folder: Path) -> list[Step]:
    """Return the steps in a published report's trace, or none if the file is missing."""
    path, step = folder / TRACE, TypeAdapter[Step](Step)
    try:
        return [step.validate_json(line) for line in path.read_bytes().splitlines()] if path.exists() else []
    except ValidationError:
        raise InputError(f"{path} is damaged. Restore it, or delete it to go on without the trace.") from None


def publish_corrected(workspace: Workspace, brief: Brief, trace: Sequence[Step]) -> Corrected:
    """Publish the brief with the corrections applied, and store the copy that is needed to undo them."""
    report, dropped = apply_corrections(brief.report, load_corrections(workspace.root))
    path = _uncorrected_path(workspace, report.as_of)
    if report.is_weekly and report != brief.report:
        brief.save(path)
    folder = publish(workspace, report, brief.documents, trace)
    if report.is_weekly and report == brief.report:
        path.unlink(missing_ok=True)
    return Corrected(report.model_copy(update={"folder": folder}), dropped)


def _uncorrected_path(workspace: Workspace, as_of: date) -> Path:
    return workspace.state / "unedited" / f"{as_of}.json"
