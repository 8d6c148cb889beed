"""Publishes a report: written in full out of sight, then put in place in one step."""

import csv
import ctypes
import io
import json
import logging
import os
import re
import shutil
import stat
import sys
import tempfile
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from filelock import FileLock

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import REPORT_FORMAT, Report
from rivalbrief.domain.state import Step
from rivalbrief.files.reading import write_atomically
from rivalbrief.report.documents.layout import DRAFT_MARK
from rivalbrief.report.formatting import spreadsheet_text, web_address
from rivalbrief.report.gaps import for_readers, trace_for_readers
from rivalbrief.report.index import COMPANIES, COVER, context, index_files, outdated, read_index
from rivalbrief.report.kinds import kind_of
from rivalbrief.report.output_folder import Links, history_page, shelf
from rivalbrief.report.pages import pages
from rivalbrief.report.templates import Templates
from rivalbrief.store.reports import (
    CHECKSUMS,
    EVIDENCE,
    REPORT,
    cited,
    load_documents,
    load_report,
    seal_pages,
    write_record,
)
from rivalbrief.workspace.folder import Workspace

# Puts a finished folder in the place of another, so that readers see the old one or the new.


AT_FDCWD = -100
EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
SET_ASIDE = ".replaced"


def replace_folder(draft: Path, folder: Path) -> None:
    """Moves `draft` to `folder`. The caller holds the lock on both."""
    if not folder.exists():
        draft.rename(folder)
    elif exchange(draft, folder):
        shutil.rmtree(draft, ignore_errors=True)  # if a reader holds a file open, the next run clears it
    else:
        old = folder.with_name(f".{folder.name}{SET_ASIDE}")
        folder.rename(old)
        try:
            draft.rename(folder)
        finally:
            recover(folder.parent)


def recover(parent: Path) -> None:
    """Ends a replacement that was cut short: a folder set aside goes back, unless its successor stands."""
    for old in parent.glob(f".*{SET_ASIDE}"):
        folder = old.with_name(old.name[1:].removesuffix(SET_ASIDE))
        if folder.exists():
            shutil.rmtree(old, ignore_errors=True)
        else:
            old.rename(folder)


def exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step. False where that cannot be done, as on Windows and network drives."""
    if sys.platform == "win32":
        return False
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(AT_FDCWD, first, AT_FDCWD, second, EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, EXCHANGE) == 0


# The files for other programs: events.csv and trace.jsonl.


TRACE_FORMAT = 1
BYTE_ORDER_MARK = "\ufeff"  # without it, Excel misreads everything but ASCII
COLUMNS = (
    "rank", "competitor", "tier", "date", "type", "stage", "novelty", "late", "headline", "quote",
    "title", "url", "other_urls", "previous_date", "previous_headline", "so_what", "action", "id",
    "top", "story", "facts", "priorities", "edits", "draft",
)  # fmt: skip


def events_csv(report: Report) -> str:
    tiers = {competitor.name: competitor.tier for competitor in report.competitors}
    file = io.StringIO()
    writer = csv.writer(file)
    writer.writerow(COLUMNS)
    for rank, event in enumerate(report.events, 1):
        first = event.evidence[0]
        others = dict.fromkeys(each.url for each in event.quotes if each.url != first.url)
        previous, analysis = event.previous, event.analysis
        row = (
            *(rank, event.competitor, tiers[event.competitor], event.date),
            *(event.type, event.stage, event.novelty, "yes" if event.late else "", event.headline),
            *(first.quote, first.title, first.url, " ".join(others)),
            *((previous.date, previous.headline) if previous else ("", "")),
            *((analysis.so_what, analysis.action) if analysis else ("", "")),
            event.id,
            report.top.index(event.id) + 1 if event.id in report.top else "",
            event.story,
            " | ".join(fact.headline for fact in event.facts),
            *("; ".join(event.priorities), "; ".join(event.edits), "yes" if report.draft else ""),
        )
        writer.writerow(spreadsheet_text(str(cell)) for cell in row)
    return BYTE_ORDER_MARK + file.getvalue()


def trace_jsonl(trace: Sequence[Step]) -> str:
    """One step a line. Each carries the format, so that any line can be read alone."""
    return "".join(json.dumps({"format": TRACE_FORMAT, **step.model_dump()}) + "\n" for step in trace)


log = logging.getLogger(__name__)

DRAFT, LOCK, TRACE = ".draft", ".lock", "trace.jsonl"
RECORD = (REPORT, EVIDENCE, CHECKSUMS, TRACE)
RENDERED = (
    "brief.html", "brief.md", "brief.docx", "brief.pdf", "events.html", "events.csv", "coverage.html",
    "prices.html", "dossiers", "sources", COVER, COMPANIES,
)  # fmt: skip
BODY = re.compile(r"<body\b[^>]*>|\Z", re.IGNORECASE)
DRAFT_BANNER = (
    '<p role="note" style="margin: 0 0 0.6rem; padding: 0.2rem 0.7rem; background: #9d2f1d; '
    f'color: #fff; font: bold 0.8125rem/1.5 sans-serif">{DRAFT_MARK}</p>'
)


def place(report: Report) -> PurePosixPath:
    """A report's folder on its shelf."""
    return kind_of(report).folder(report)


def report_folder(workspace: Workspace, report: Report) -> Path:
    return workspace.output / shelf(report.audience) / place(report)


def check_output(workspace: Workspace) -> None:
    """Raises RivalbriefError unless a brief could be published now."""
    with explained(workspace.output):
        workspace.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=workspace.output, prefix=".") as probe:
            probe.write(b"rivalbrief")


def publish(
    workspace: Workspace, report: Report, documents: Mapping[str, Document], trace: Sequence[Step]
) -> Path:
    """Writes the report's folder and the index, and returns the folder."""
    folder, root = report_folder(workspace, report), workspace.output / shelf(report.audience)
    templates = Templates(workspace)
    with explained(workspace.output), turn(root, folder) as draft:
        refuse_newer(folder)
        write_histories(
            workspace, templates, links(workspace, report, root, documents), rerun=folder.exists()
        )
        write_pages(draft, workspace, templates, links(workspace, report, root, documents), documents)
        write(draft / TRACE, encoded(trace_jsonl(trace_for_readers(trace, report.audience))))
        write_record(draft, for_readers(report), documents)
        put_in_place(draft, folder, workspace.output)
        write_index(root, templates, report.company)
    return folder


def render_again(workspace: Workspace, folder: Path) -> Path:
    """Renders a published report's pages afresh from its record, which stays as it is."""
    folder = folder.resolve()
    report = load_report(folder)
    parts = place(report).parts
    shelved = (
        folder.parts[-len(parts) :] == parts and (folder.parents[len(parts) - 1] / "index.html").is_file()
    )
    root = folder.parents[len(parts) - 1] if shelved else folder.parent
    templates = Templates(workspace)
    for warning in templates.check():
        log.warning("%s", warning)
    with explained(root), turn(root, folder) as draft:
        report, documents = load_report(folder), load_documents(folder)  # as they are by now
        if missing := sorted(cited(report) - documents.keys()):
            path = folder / EVIDENCE / f"{missing[0]}.json"
            raise InputError(
                f"{path} is missing, and the brief cites it. Restore it, or run that date again."
            )
        write_pages(draft, workspace, templates, links(workspace, report, root, documents), documents)
        copy([folder / name for name in RECORD if (folder / name).exists()], draft)
        if (draft / CHECKSUMS).exists():
            seal_pages(draft)
        put_in_place(draft, folder, root)
        if shelved:
            write_index(root, templates, report.company)
    return folder


def links(workspace: Workspace, report: Report, root: Path, documents: Mapping[str, Document]) -> Links:
    stored, formats = cited(report) & documents.keys(), workspace.settings.output.written
    return Links(for_readers(report), root, stored, len(place(report).parts), formats)


def folder_address(workspace: Workspace, report: Report) -> str:
    """Where readers open the report's folder, if the settings say."""
    base = web_address(workspace.settings.output.url).rstrip("/")
    return base and f"{base}/{quote((shelf(report.audience) / place(report)).as_posix())}/"


def write_pages(
    draft: Path, workspace: Workspace, templates: Templates, links: Links, documents: Mapping[str, Document]
) -> None:
    report = links.report
    files = index_files(report) | {"events.csv": encoded(events_csv(report))}
    for page in pages(links, documents, folder_address(workspace, report)):
        if page.path == "brief.md":
            manuscript = templates.manuscript(report, page.context)
            files.update(templates.layout(kind_of(report)).files(manuscript, links.formats))
        else:
            html = templates.render(page.template, page.context)
            # Marked here, so that no team's template can lose the mark.
            write(
                draft / page.path,
                encoded(BODY.sub(rf"\g<0>{DRAFT_BANNER}", html, 1) if report.draft else html),
            )
    for name, content in files.items():
        write(draft / name, content)


def write_histories(workspace: Workspace, templates: Templates, links: Links, rerun: bool) -> None:
    for competitor, events in outdated(workspace, links, rerun):
        path = links.shelf / history_page(competitor)
        write_atomically(path, templates.render("history.html", context(links, competitor, events)))
        share([path.parent, path], links.shelf)


def write_index(root: Path, templates: Templates, company: str) -> None:
    write_atomically(root / "index.html", templates.render("index.html", read_index(root, company)))
    share([root / "index.html"], root)


def put_in_place(draft: Path, folder: Path, shared: Path) -> None:
    if folder.is_dir():  # what readers left beside the brief stays
        ours = {*RECORD, *RENDERED, *(path.name for path in draft.iterdir())}
        copy([path for path in folder.iterdir() if path.name not in ours], draft)
    folder.parent.mkdir(parents=True, exist_ok=True)
    between = [parent for parent in folder.parents if shared in parent.parents]
    share([*between, draft, *draft.rglob("*")], shared)
    replace_folder(draft, folder)


@contextmanager
def turn(root: Path, folder: Path) -> Iterator[Path]:
    """An empty draft folder, for one writer at a time, with the remains of a killed run put right."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / LOCK, mode=0o666):  # the next writer may be another user
        for parent in {root, folder.parent}:
            recover(parent)
        for leftover in root.glob(f"{DRAFT}-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        draft = root / f"{DRAFT}-{uuid.uuid4().hex[:8]}"
        draft.mkdir()
        try:
            yield draft
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def explained(output: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RivalbriefError(
            f"Cannot write to the output folder {output}: {error.strerror or error}. Earlier briefs are "
            "untouched. Make it writable, or set folder under [output] in rivalbrief.toml, and run again."
        ) from error


def refuse_newer(folder: Path) -> None:
    """A damaged report is replaced, since running its date again is the remedy. A newer version's is not."""
    with suppress(FileNotFoundError, ValueError, KeyError, TypeError):
        if json.loads((folder / REPORT).read_bytes())["format"] > REPORT_FORMAT:
            raise InputError(f"{folder} was written by a newer rivalbrief and is left as it is. Upgrade.")


def share(paths: list[Path], shared: Path) -> None:
    """Whoever may read the shared folder may read these, whatever the scheduler's umask."""
    granted = shared.stat().st_mode
    for path in paths:
        mode = path.lstat().st_mode
        wanted = granted & (0o075 if stat.S_ISDIR(mode) else 0o044)
        if wanted & ~mode:
            with suppress(PermissionError):  # some network drives set modes themselves
                path.chmod(stat.S_IMODE(mode) | wanted)


def copy(paths: list[Path], folder: Path) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.copytree(path, folder / path.name, symlinks=True)
        else:
            shutil.copy2(path, folder / path.name, follow_symlinks=False)


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")
