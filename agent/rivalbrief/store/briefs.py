"""Keeps the workspace's own record of each weekly brief, of which the published folder is only a view.

`.rivalbrief/briefs/<date>/` holds the report before any corrections, the sources that it cites and its trace,
in the formats of a published folder. A file named `draft` lies there until the brief is sent, and
`outgoing/` holds what readers are sent for as long as any may be owed it. `added/` holds the moves that the
team added by address, and `unpublished/` a file for each correction that the output folder does not show yet.
`tips.json` holds the brief's tips, which change while it is a draft.
"""

import json
import shutil
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from typing import Any

from filelock import FileLock
from pydantic import TypeAdapter

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Report, Tip
from rivalbrief.domain.state import Step
from rivalbrief.domain.unwatched import MarketStory, Suggestion
from rivalbrief.files.reading import write_atomically
from rivalbrief.store.records import Record, load_record, read_record
from rivalbrief.store.reports import (
    REPORT,
    TRACE,
    load_documents,
    load_report,
    read_json,
    trace_jsonl,
    write_document,
    write_report,
)
from rivalbrief.workspace.folder import Workspace

DRAFT, OUTGOING, ADDED, UNPUBLISHED = "draft", "outgoing", "added", "unpublished"
TIPS = "tips.json"
ATTACHED = ("brief.docx", "brief.pdf")


class AddedMove(Record):
    """A move that was read from an article which the team named."""

    event: Event


class BriefTips(Record):
    """The tips from the field that one brief holds."""

    tips: tuple[Tip, ...] = ()


class Unpublished(Record):
    """What a recorded correction concerns, for as long as the output folder does not show it."""

    moves: list[str]
    """The ids of the moves that it changed."""
    urls: list[str]
    """The addresses of their articles."""
    reconsidered: list[str]
    """The ids of the moves whose drop it took back, or put back in force."""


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

    def load(self, as_of: date) -> Report:
        """Return a recorded report. Raises `InputError` if it is damaged or newer."""
        with self._remedy(as_of):
            report = load_report(self.folder(as_of))
        is_draft = (self.folder(as_of) / DRAFT).exists()
        return report.model_copy(update={"draft": is_draft, "tips": self.tips(as_of)})

    def tips(self, as_of: date) -> tuple[Tip, ...]:
        """Return the tips of a brief, dropped ones too."""
        return load_record(self.folder(as_of) / TIPS, BriefTips, "its tips are then taken for new").tips

    def tips_when_written(self, as_of: date) -> tuple[Tip, ...]:
        """Return the tips that a brief had when it was last run, without those that it took in since."""
        with self._remedy(as_of):
            return load_report(self.folder(as_of)).tips

    def keep_tips(self, as_of: date, tips: tuple[Tip, ...]) -> None:
        """Record the tips of a brief."""
        if tips != self.tips(as_of):
            BriefTips(tips=tips).save(self.folder(as_of) / TIPS)

    def documents(self, as_of: date) -> dict[str, Document]:
        """Return a recorded report's sources. Raises `InputError` if they are damaged or newer."""
        with self._remedy(as_of):
            return load_documents(self.folder(as_of))

    def keep_added(self, as_of: date, event: Event, article: Document) -> None:
        """Keep a move that the team added, with its article, beside a brief's record."""
        write_document(self.folder(as_of), article.id, article)
        AddedMove(event=event).save(self.folder(as_of) / ADDED / f"{event.id}.json")

    def added(self, as_of: date) -> list[Event]:
        """Return the moves that were ever added to a brief by address."""
        paths = sorted((self.folder(as_of) / ADDED).glob("[!.]*.json"))
        moves = (read_record(path, AddedMove, "then add the article again") for path in paths)
        return [move.event for move in moves if move]

    def mark_unpublished(self, as_of: date, change: Unpublished) -> None:
        """Note that a correction of a brief is yet to be published."""
        change.save(self.folder(as_of) / UNPUBLISHED / f"{uuid.uuid4().hex}.json")

    def unpublished(self, as_of: date) -> dict[Path, Unpublished]:
        """Return a brief's unpublished changes, each by the file to delete once it is published."""
        paths = (self.folder(as_of) / UNPUBLISHED).glob("[!.]*.json")
        changes = {path: read_record(path, Unpublished, "then run that date again") for path in paths}
        return {path: change for path, change in changes.items() if change}

    def unpublished_dates(self) -> list[date]:
        """Return the dates of the briefs that have unpublished changes, oldest first."""
        paths = self.root.glob(f"????-??-??/{UNPUBLISHED}/[!.]*.json")
        return sorted(filter(self.has, {date.fromisoformat(path.parents[1].name) for path in paths}))

    def suggestions(self, since: date, before: date) -> Iterator[tuple[date, Suggestion]]:
        """Yield the suggestions of the briefs between two days, each after its brief's date, newest first."""
        for as_of, stored in self._stored_between(since, before):
            yield from ((as_of, Suggestion.model_validate(row)) for row in stored.get("suggestions", ()))

    def market_stories(self, since: date, before: date) -> Iterator[MarketStory]:
        """Yield the market stories of the briefs between two days, newest first."""
        for _, stored in self._stored_between(since, before):
            yield from map(MarketStory.model_validate, stored.get("market_stories", ()))

    def _stored_between(self, since: date, before: date) -> Iterator[tuple[date, dict[str, Any]]]:
        """Yield recorded reports as JSON, which is quicker than loading them.

        A damaged one is passed over. The commands that need it whole say what is wrong.
        """
        for as_of in reversed(self.dates()):
            if since <= as_of < before:
                with suppress(InputError):
                    yield as_of, read_json(self.folder(as_of) / REPORT)

    def save(self, report: Report, documents: Mapping[str, Document], trace: Sequence[Step]) -> None:
        """Record a brief. The report is written last, so a reader or a crash never finds half of one."""
        folder = self.folder(report.as_of)
        with self.locked():
            write_atomically(folder / TRACE, trace_jsonl(trace))
            self.keep_tips(report.as_of, report.tips)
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

    @contextmanager
    def _remedy(self, as_of: date) -> Iterator[None]:
        """Add to the message of a damaged record how to go on without it."""
        try:
            yield
        except InputError as error:
            folder = self.folder(as_of)
            raise InputError(f"{error} First move {folder} away, if you have no backup of it.") from None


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
