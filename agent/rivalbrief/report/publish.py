"""Publishes a report to the output folder."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from filelock import FileLock

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.domain.trace import Step
from rivalbrief.report.summary import summary
from rivalbrief.report.swap import replace_folder
from rivalbrief.report.templates import Templates
from rivalbrief.verify.record import write_record
from rivalbrief.workspace.folder import Workspace


def report_folder(workspace: Workspace, report: Report) -> Path:
    root = workspace.output / "external" if report.audience == "external" else workspace.output
    if report.kind == "on-demand":
        root = root / "on-demand" / report.competitors[0].slug
    return root / str(report.as_of)


def check_output(workspace: Workspace) -> None:
    try:
        workspace.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise RivalbriefError(f"Cannot write to {workspace.output}: {error}") from error


def publish(
    workspace: Workspace, report: Report, documents: Mapping[str, Document], trace: Sequence[Step]
) -> Path:
    folder, draft = report_folder(workspace, report), workspace.output / ".draft"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(workspace.output / ".lock"):
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        write_record(draft, report, documents)
        (draft / "brief.md").write_text(summary(report))
        (draft / "brief.html").write_text(Templates(workspace).render("brief.html", summary=summary(report)))
        (draft / "trace.jsonl").write_text("".join(step.model_dump_json() + "\n" for step in trace))
        replace_folder(draft, folder)
    return folder
