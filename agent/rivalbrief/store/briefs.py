"""Keeps the workspace's own record of each weekly brief, of which the published folder is only a view.

`.rivalbrief/briefs/<date>/` holds the report before any corrections, the sources that it cites and its trace,
in the formats of a published folder. A file named `draft` lies there until the brief is sent, and
`outgoing/` holds what readers are sent for as long as any may be owed it.
"""

import json
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from filelock import FileLock
from pydantic import TypeAdapter

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Step
from rivalbrief.files.reading import write_atomically
from rivalbrief.store.reports import REPORT, TRACE, load_documents, load_report, trace_jsonl, write_report
from rivalbrief.workspace.folder import Workspace

DRAFT, OUTGOING = "draft", "outgoing"
ATTACHED = ("brief.docx", "brief.pdf")


class BriefRecords:
    """The records of a workspace's weekly briefs, by date."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.state / "briefs"

    def folder(self, as_of: date) -> Path:
        """Return the folder of one brief's record."""
        return self.root / str(as_of)

    def dates(self) -> list[date]:
        """Return the dates of the recorded briefs, oldest first."""
        return list(dated_folders(self.root))

    def has(self, as_of: date) -> bool:
        """Return whether the brief of a date is recorded."""
        return (self.folder(as_of) / REPORT).is_file()

    def drafts(self) -> set[date]:
        """Return the dates of the briefs that are held until `rivalbrief send`."""
        return set(dated_folders(self.root, DRAFT))

    def hold(self, as_of: date) -> None:
        """Mark the brief of a date as a draft."""
        write_atomically(self.folder(as_of) / DRAFT, "This brief is held until `rivalbrief send`.\n")

    def release(self, as_of: date) -> None:
        """Take the draft mark off the brief of a date."""
        (self.folder(as_of) / DRAFT).unlink(missing_ok=True)

    def load(self, as_of: date) -> tuple[Report, dict[str, Document]]:
        """Return a recorded report and its sources. Raises `InputError` if they are damaged or newer."""
        folder = self.folder(as_of)
        try:
            report, documents = load_report(folder), load_documents(folder)
        except InputError as error:
            raise InputError(f"{error} First move {folder} away, if you have no backup of it.") from None
        return report.model_copy(update={"draft": (folder / DRAFT).exists()}), documents

    def save(self, report: Report, documents: Mapping[str, Document], trace: Sequence[Step]) -> None:
        """Record a brief. The report is written last, so a reader or a crash never finds half of one."""
        folder = self.folder(report.as_of)
        with self.locked():
            write_atomically(folder / TRACE, trace_jsonl(trace))
            write_report(folder, report, documents)

    def outgoing(self, as_of: date) -> Path:
        """Return the folder with a brief's corrected report and attachments, out of readers' reach."""
        return self.folder(as_of) / OUTGOING

    def keep_outgoing(self, as_of: date, rendered: Path) -> None:
        """Keep the report and attachments of a freshly rendered folder, for deliveries."""
        outgoing = self.outgoing(as_of)
        outgoing.mkdir(parents=True, exist_ok=True)
        for name in (*ATTACHED, REPORT):
            if (rendered / name).is_file():
                shutil.copyfile(rendered / name, outgoing / f".{name}")
                (outgoing / f".{name}").replace(outgoing / name)
            else:
                (outgoing / name).unlink(missing_ok=True)

    def clear_outgoing(self, before: date, owed: Collection[date]) -> None:
        """Delete what was kept for delivering the earlier briefs that nobody is owed."""
        for as_of in dated_folders(self.root, OUTGOING):
            if as_of < before and as_of not in owed:
                shutil.rmtree(self.outgoing(as_of))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock on writing records. The thread that holds it may take it again."""
        self.root.mkdir(parents=True, exist_ok=True)
        with FileLock(self.root / ".lock", is_singleton=True):
            yield


def load_trace(folder: Path) -> list[Step]:
    """Return the steps in the trace of a brief's folder, or none if the file is missing."""
    path, step = folder / TRACE, TypeAdapter[Step](Step)
    try:
        lines = path.read_bytes().splitlines() if path.exists() else []
        return [step.validate_python(json.loads(line)) for line in lines]
    except ValueError:
        raise InputError(f"{path} is damaged. Restore it, or delete it to go on without the trace.") from None


def dated_folders(parent: Path, holding: str = REPORT) -> dict[date, Path]:
    """Return the folders in `parent` that are named after a date and hold a file, by date, oldest first."""
    folders = {}
    for path in sorted(parent.glob(f"????-??-??/{holding}")):
        try:
            folders[date.fromisoformat(path.parent.name)] = path.parent
        except ValueError:
            continue  # somebody else's folder
    return folders
