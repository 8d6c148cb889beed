"""Publishes a report: writes it whole in a hidden staging folder, then moves that into place in one step."""

import ctypes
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
from functools import partial
from itertools import chain
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from filelock import FileLock

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import REPORT_FORMAT, CompetitorReport, Report
from rivalbrief.domain.state import Step
from rivalbrief.files.reading import write_if_changed
from rivalbrief.report.documents.layout import DRAFT_MARK
from rivalbrief.report.gaps import for_readers, trace_for_readers
from rivalbrief.report.index import index_files, read_index
from rivalbrief.report.kinds import kind_of
from rivalbrief.report.kinds.kind import Context
from rivalbrief.report.output_folder import (
    Links,
    audience_folder,
    battlecard_page,
    history_page,
    published_address,
)
from rivalbrief.report.pages import history_context, outdated_histories, pages, signpost_context
from rivalbrief.report.readers_files import copy_into, free_name, keep_readers_files
from rivalbrief.report.reuse import Stamps, stage_file
from rivalbrief.report.spreadsheets import CSV_NAME, cells_csv, events_csv
from rivalbrief.report.templates import Templates
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.records import stored_slugs
from rivalbrief.store.reports import (
    CHECKSUMS,
    EVIDENCE,
    REPORT,
    TRACE,
    cited,
    document_json,
    load_documents,
    load_report,
    trace_jsonl,
    update_page_checksums,
    write_record,
)
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)

STAGING, LOCK, SIGNPOST = ".draft", ".lock", ".signpost"
RECORD = (REPORT, EVIDENCE, CHECKSUMS, TRACE)
BODY = re.compile(r"<body\b[^>]*>|\Z", re.IGNORECASE)
DRAFT_BANNER = (
    '<p role="note" style="margin: 0 0 0.6rem; padding: 0.2rem 0.7rem; background: #9d2f1d; '
    f'color: #fff; font: bold 0.8125rem/1.5 sans-serif">{DRAFT_MARK}</p>'
)


AT_FDCWD = -100
EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
SET_ASIDE = ".replaced"


def publish(
    workspace: Workspace,
    report: Report,
    documents: Mapping[str, Document],
    trace: Sequence[Step],
    with_index: bool = True,
) -> Path:
    """Write a report's folder, the history pages and the index, and return the report's folder.

    Whoever publishes many reports in a row leaves the index out, and calls `publish_index` at the end.
    """
    folder, root = report_folder(workspace, report), workspace.output / audience_folder(report.audience)
    templates = Templates(workspace)
    with _write_errors_explained(workspace.output), _locked_staging(root, folder) as staging:
        _refuse_newer(folder)
        links = _links(workspace, report, root, documents)
        stamps = Stamps(workspace, folder)
        _write_histories(workspace, templates, links, stamps, rerun=folder.exists())
        for name, content in chain(
            _rendered_files(folder, workspace, templates, links, documents, stamps),
            (
                (f"{EVIDENCE}/{name}.json", _encoded(document_json(documents[name])))
                for name in links.documents
            ),
            [(TRACE, _encoded(trace_jsonl(trace_for_readers(trace, report.audience))))],
        ):
            stage_file(staging / name, content, folder / name)
        write_record(staging, for_readers(report), documents)
        records = BriefRecords(workspace)
        has_readers = workspace.settings.delivery.urls or workspace.settings.subscriptions
        may_be_sent = has_readers or records.outgoing(report.as_of).exists()
        if report.is_weekly and not report.draft and may_be_sent:
            records.keep_outgoing(report.as_of, staging)
        former_cards = _former_cards(workspace, report, folder)
        for former in former_cards:
            keep_readers_files(former, staging, [former / CHECKSUMS])
        if (folder / SIGNPOST).is_file():
            for name in ("brief.html", SIGNPOST):
                (folder / name).unlink(missing_ok=True)
        _put_in_place(staging, folder, workspace.output, _own_checksums(workspace, report))
        for former in former_cards:
            shutil.rmtree(former)
            if any(root.glob(f"*/dossiers/{former.name}.html")):
                _write_signpost(former, templates, report.competitors[0].name, moved_to=folder)
        if with_index:
            _write_index(root, templates, report.company)
    stamps.save()
    return folder


def publish_index(workspace: Workspace, report: Report) -> None:
    """Write the index of the part of the output folder that holds a report."""
    root = workspace.output / audience_folder(report.audience)
    with _write_errors_explained(workspace.output), FileLock(root / LOCK, mode=0o666):
        _write_index(root, Templates(workspace), report.company)


def render_again(workspace: Workspace, folder: Path) -> Path:
    """Render a published report's pages again from its record, which stays as it is. Returns its folder."""
    folder = folder.resolve()
    report = load_report(folder)
    parts = _relative_folder(report).parts
    has_its_usual_path = folder.parts[-len(parts) :] == parts
    in_output_folder = has_its_usual_path and (folder.parents[len(parts) - 1] / "index.html").is_file()
    root = folder.parents[len(parts) - 1] if in_output_folder else folder.parent
    is_ours = folder == report_folder(workspace, report).resolve()
    templates = Templates(workspace)
    for warning in templates.check():
        log.warning("%s", warning)
    with _write_errors_explained(root), _locked_staging(root, folder) as staging:
        report, documents = load_report(folder), load_documents(folder)  # again, now that no one else writes
        if missing := sorted(cited(report) - documents.keys()):
            path = folder / EVIDENCE / f"{missing[0]}.json"
            raise InputError(
                f"{path} is missing, and the brief cites it. Restore it, or run that date again."
            )
        links, stamps = _links(workspace, report, root, documents), Stamps(workspace, folder, afresh=True)
        for name, content in _rendered_files(folder, workspace, templates, links, documents, stamps):
            stage_file(staging / name, content, folder / name)
        for name in RECORD:
            if (folder / name).exists():
                copy_into(folder / name, staging / name)
        if (staging / CHECKSUMS).exists():
            update_page_checksums(staging)
        _put_in_place(staging, folder, root, _own_checksums(workspace, report) if is_ours else None)
        if in_output_folder:
            _write_index(root, templates, report.company)
    return folder


def report_folder(workspace: Workspace, report: Report) -> Path:
    """Return the folder in which a report is published."""
    return workspace.output / audience_folder(report.audience) / _relative_folder(report)


def folder_address(workspace: Workspace, report: Report) -> str:
    """Return the web address of a report's folder, or "" if `output.url` is not set."""
    folder = audience_folder(report.audience) / _relative_folder(report)
    return published_address(workspace, f"{folder}/")


def check_output(workspace: Workspace) -> None:
    """Raise `RivalbriefError` unless the output folder can be written to."""
    with _write_errors_explained(workspace.output):
        workspace.output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=workspace.output, prefix=".") as probe:
            probe.write(b"rivalbrief")


def _relative_folder(report: Report) -> PurePosixPath:
    """Return a report's path within its audience's part of the output folder."""
    return kind_of(report).folder(report)


def _links(workspace: Workspace, report: Report, root: Path, documents: Mapping[str, Document]) -> Links:
    stored, formats = cited(report) & documents.keys(), workspace.settings.output.written
    return Links(for_readers(report), root, stored, len(_relative_folder(report).parts), formats)


def _rendered_files(
    folder: Path,
    workspace: Workspace,
    templates: Templates,
    links: Links,
    documents: Mapping[str, Document],
    stamps: Stamps,
) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of each page and document. Those in `folder` serve if up to date."""
    report = links.report

    def render(template: str, context: Mapping[str, object]) -> bytes:
        html = templates.render(template, context)
        # A draft is marked here, so that no team's template can lose the mark.
        return _encoded(BODY.sub(rf"\g<0>{DRAFT_BANNER}", html, 1) if report.draft else html)

    yield from index_files(report).items()
    if report.comparison:
        yield CSV_NAME, _encoded(cells_csv(report.cells))
    else:
        yield "events.csv", _encoded(events_csv(report))
    for page in pages(links, documents, folder_address(workspace, report)):
        if page.path == "brief.md":
            yield from _documents(folder, templates, links, page.context, stamps)
        elif "/" in page.path:
            yield page.path, stamps.page(folder / page.path, page.context, partial(render, page.template))
        else:  # a page on the whole report, which nearly any correction changes
            yield page.path, render(page.template, page.context)


def _documents(
    folder: Path, templates: Templates, links: Links, context: Context, stamps: Stamps
) -> Iterator[tuple[str, bytes]]:
    """Yield a report's Markdown, and its Word, PDF and PowerPoint files, made anew if their text changed."""
    manuscript, wanted = templates.manuscript(links.report, context), set(links.formats)
    text = repr((manuscript.markdown, manuscript.extra, manuscript.slides, manuscript.day, manuscript.draft))
    for ending in sorted(wanted - {"md"}):
        if content := stamps.unchanged(folder / f"brief.{ending}", text):
            wanted.remove(ending)
            yield f"brief.{ending}", content
    for name, content in templates.layout(kind_of(links.report)).files(manuscript, wanted):
        stamps.note(folder / name, text, content)
        yield name, content


def _write_histories(
    workspace: Workspace, templates: Templates, links: Links, stamps: Stamps, rerun: bool
) -> None:
    def render(context: Mapping[str, object]) -> bytes:
        return _encoded(templates.render("history.html", context))

    for competitor, events in outdated_histories(workspace, links, rerun):
        path = links.root / history_page(competitor.slug)
        write_if_changed(path, stamps.page(path, history_context(links, competitor, events), render).decode())
        _share([path.parent, path], links.root)


def _write_index(root: Path, templates: Templates, company: str) -> None:
    write_if_changed(root / "index.html", templates.render("index.html", read_index(root, company)))
    _share([root / "index.html"], root)


@contextmanager
def _locked_staging(root: Path, folder: Path) -> Iterator[Path]:
    """Lock the output folder, clean up after any killed run, and yield an empty staging folder."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / LOCK, mode=0o666):  # the next writer may be another user
        for parent in {root, folder.parent}:
            _recover(parent)
        for leftover in root.glob(f"{STAGING}-*"):
            shutil.rmtree(leftover, ignore_errors=True)
        staging = root / f"{STAGING}-{uuid.uuid4().hex[:8]}"
        staging.mkdir()
        try:
            yield staging
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def _put_in_place(staging: Path, folder: Path, shared: Path, own_checksums: Path | None) -> None:
    """Replace a report's folder by the staging folder, keeping what readers added to it or changed."""
    if folder.is_dir():
        keep_readers_files(folder, staging, filter(None, [folder / CHECKSUMS, own_checksums]))
    elif folder.exists():
        folder.rename(folder.with_name(free_name(folder)))
    folder.parent.mkdir(parents=True, exist_ok=True)
    between = [parent for parent in folder.parents if shared in parent.parents]
    _share([*between, staging, *staging.rglob("*")], shared)
    _replace_folder(staging, folder)
    if own_checksums and (folder / CHECKSUMS).is_file():
        copy_into(folder / CHECKSUMS, own_checksums)


def _former_cards(workspace: Workspace, report: Report, folder: Path) -> list[Path]:
    """Return the folders that hold a battlecard's rival under its old names, which this card replaces."""
    rival = workspace.watchlist().find(report.competitors[0].name) if report.battlecard else None
    if not rival or rival.slug != folder.name:
        return []
    slugs = stored_slugs(workspace, rival, lambda slug: (folder.with_name(slug) / REPORT).is_file())
    return [folder.with_name(slug) for slug in slugs if slug != rival.slug]


def mark_missing_cards(workspace: Workspace, rivals: Sequence[CompetitorReport]) -> None:
    """Put a page that says so where a rival's dossier links to a battlecard that was not written."""
    with _write_errors_explained(workspace.output), FileLock(workspace.output / LOCK, mode=0o666):
        for rival in rivals:
            page = workspace.output / battlecard_page(rival.slug)
            if not page.exists():
                _write_signpost(page.parent, Templates(workspace), rival.name)


def _write_signpost(folder: Path, templates: Templates, name: str, moved_to: Path | None = None) -> None:
    """Write a page in place of a battlecard. The index does not list it, and a real card replaces it."""
    address = f"../{quote(moved_to.name)}/brief.html" if moved_to else ""
    page = templates.render("signpost.html", signpost_context(name, address))
    write_if_changed(folder / SIGNPOST, "")
    write_if_changed(folder / "brief.html", page)
    _share([folder.parent, folder, *folder.iterdir()], folder.parents[1])


def _own_checksums(workspace: Workspace, report: Report) -> Path | None:
    """Return where the workspace keeps a copy of a weekly brief's checksums, out of readers' reach."""
    return BriefRecords(workspace).folder(report.as_of) / CHECKSUMS if report.is_weekly else None


def _replace_folder(staging: Path, folder: Path) -> None:
    """Move `staging` to `folder`, so that readers see the old one or the new. The caller holds the lock."""
    if not folder.exists():
        staging.rename(folder)
    elif _exchange(staging, folder):
        shutil.rmtree(staging, ignore_errors=True)  # if a reader holds a file open, the next run clears it
    else:
        old = folder.with_name(f".{folder.name}{SET_ASIDE}")
        folder.rename(old)
        try:
            staging.rename(folder)
        finally:
            _recover(folder.parent)


def _recover(parent: Path) -> None:
    """Finish an interrupted replacement: restore a folder that was set aside, unless its successor exists."""
    for old in parent.glob(f".*{SET_ASIDE}"):
        folder = old.with_name(old.name[1:].removesuffix(SET_ASIDE))
        if folder.exists():
            shutil.rmtree(old, ignore_errors=True)
        else:
            old.rename(folder)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two folders in one step. Returns False where it cannot, as on Windows and network drives."""
    if sys.platform == "win32":
        return False
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(AT_FDCWD, first, AT_FDCWD, second, EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, EXCHANGE) == 0


@contextmanager
def _write_errors_explained(output: Path) -> Iterator[None]:
    """Turn a failure to write into an error that names the output folder and the remedy."""
    try:
        yield
    except OSError as error:
        raise RivalbriefError(
            f"Cannot write to the output folder {output}: {error.strerror or error}. Earlier briefs are "
            "untouched. Make it writable, or set folder under [output] in rivalbrief.toml, and run again."
        ) from error


def _refuse_newer(folder: Path) -> None:
    """Raise `InputError` if a newer version wrote the report in this folder.

    A damaged report may be replaced, since running its date again is the remedy.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        if json.loads((folder / REPORT).read_bytes())["format"] > REPORT_FORMAT:
            raise InputError(f"{folder} was written by a newer rivalbrief and is left as it is. Upgrade.")


def _share(paths: list[Path], shared: Path) -> None:
    """Let whoever may read the `shared` folder read these paths too, whatever the scheduler's umask."""
    granted = shared.stat().st_mode
    for path in paths:
        mode = path.lstat().st_mode
        wanted = granted & (0o075 if stat.S_ISDIR(mode) else 0o044)
        if wanted & ~mode:
            with suppress(PermissionError):  # some network drives set modes themselves
                path.chmod(stat.S_IMODE(mode) | wanted)


def _encoded(text: str) -> bytes:
    return text.encode("utf-8", "replace")
