"""Publishing: whole or not at all, for every reader, with nothing lost."""

import json
import multiprocessing
import os
import signal
import sys
import threading
from datetime import date
from pathlib import Path

import pytest

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.state import Context, Retrieval, Week
from rivalbrief.report import publish as publishing
from rivalbrief.report.publish import check_output
from rivalbrief.store.reports import load_report
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, files, page, published, report, rival, visible

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and POSIX modes")


def brief(headline="Acme ships Anvil 2", **fields):
    return report(rival("Acme", event("Acme", headline)), **fields)


def start(work):
    process = multiprocessing.get_context("fork").Process(target=work)
    process.start()
    return process


def test_the_record_and_the_trace_are_published_and_the_same_report_gives_the_same_bytes(tmp_path):
    one = brief()
    search = Retrieval(competitor="Acme", author="standing", source="archive", query="Acme news", status="ok")
    trace = [search, Context(competitor="Acme", files=("notes/a.md",))]
    folder = published(tmp_path, one, trace)
    assert load_report(folder) == one
    steps = [json.loads(line) for line in (folder / "trace.jsonl").read_text().splitlines()]
    assert [(step["format"], step["kind"]) for step in steps] == [(1, "retrieval"), (1, "context")]
    before = files(tmp_path)
    published(tmp_path, one, trace)
    assert files(tmp_path) == before


def test_the_index_lists_every_brief_newest_first_even_with_a_damaged_cover(tmp_path):
    (published(tmp_path, brief(as_of=date(2026, 3, 9))) / "cover.json").write_text("{")
    published(tmp_path, brief(kind="on-demand"))
    published(tmp_path, brief())
    index = tmp_path / "reports/index.html"
    folders = [link.removesuffix("/brief.html") for link in page(index).xpath("//h3/a/@href")]
    assert folders == ["2026-03-16", "2026-03-09", "on-demand/acme/2026-03-16"]
    assert "Acme ships Anvil 2" in visible(index) and "Its summary could not be read" in visible(index)


def test_an_external_brief_shows_no_trace_of_the_internal_ones(tmp_path):
    old = event("Acme", "Acme raises $5M", day=date(2026, 3, 3), brief=date(2026, 3, 9))
    internal = published(tmp_path, report(rival("Acme", old), as_of=date(2026, 3, 9)))
    before = files(internal)
    acme = rival("Acme", event("Acme", "A launch"), history=(old,))
    for kind in ("weekly", "on-demand"):
        published(tmp_path, report(acme, audience="external", kind=kind))
    external = tmp_path / "reports/external"
    for path in external.rglob("*.html"):
        for link in page(path).xpath("//a/@href[not(starts-with(., 'http'))]"):
            assert (path.parent / link).resolve().is_relative_to(external)
            assert "2026-03-09" not in link
    assert files(internal) == before


def test_a_rerun_drops_its_own_old_files_and_keeps_a_readers(tmp_path):
    folder = published(tmp_path, brief())
    (folder / "comments.txt").write_text("Ask sales about this.")
    published(tmp_path, report(rival("Acme")))
    assert (folder / "comments.txt").read_text() == "Ask sales about this."
    assert not (folder / "sources").exists() and not (folder / "evidence").exists()


def test_a_newer_versions_report_is_left_untouched(tmp_path):
    folder = published(tmp_path, brief())
    (folder / "report.json").write_text('{"format": 2}')
    before = files(folder)
    with pytest.raises(InputError, match="newer rivalbrief"):
        published(tmp_path, brief())
    assert files(folder) == before


def test_an_output_folder_that_cannot_be_written_is_explained(tmp_path):
    (tmp_path / "reports").write_text("a file")
    for attempt in (lambda: check_output(Workspace.open(tmp_path)), lambda: published(tmp_path, brief())):
        with pytest.raises(RivalbriefError, match=r"Cannot write to the output folder .*reports.*\[output\]"):
            attempt()


@posix_only
@pytest.mark.parametrize(("mode", "granted"), [(0o755, 0o044), (0o750, 0o040), (0o700, 0)])
def test_files_are_as_readable_as_the_shared_folder_whatever_the_umask(tmp_path, mode, granted):
    output = tmp_path / "reports"
    output.mkdir()
    output.chmod(mode)
    umask = os.umask(0o077)
    try:
        published(tmp_path, brief())
        published(tmp_path, brief(kind="on-demand", audience="external"))
    finally:
        os.umask(umask)
    for path in output.rglob("[!.]*"):
        assert path.stat().st_mode & 0o077 == (mode & 0o077 if path.is_dir() else granted), path


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that can swap folders")
def test_a_reader_never_finds_the_brief_missing_or_cut_short(tmp_path):
    folder, done, seen = published(tmp_path, brief()), threading.Event(), set()

    def read():
        while not done.is_set():
            try:
                seen.add((folder / "brief.html").read_text("utf-8").rstrip()[-7:])
            except OSError as error:
                seen.add(repr(error))

    reader = threading.Thread(target=read)
    reader.start()
    try:
        for _ in range(2):
            published(tmp_path, brief())
    finally:
        done.set()
        reader.join()
    assert seen == {"</html>"}


@posix_only
@pytest.mark.parametrize(
    ("method", "calls", "can_swap", "survivor"),
    [("write_bytes", 3, True, "Old"), ("rename", 1, False, "Old"), ("rename", 2, False, "New")],
    ids=["while writing", "with the old one set aside", "before the old one is removed"],
)
def test_a_kill_loses_nothing(tmp_path, method, calls, can_swap, survivor):
    folder = published(tmp_path, brief("Old"))

    def publish_until_killed():
        original, made = getattr(Path, method), []

        def then_die(*arguments):
            made.append(original(*arguments))
            if len(made) == calls:
                os.kill(os.getpid(), signal.SIGKILL)

        setattr(Path, method, then_die)
        if not can_swap:
            publishing._exchange = lambda one, other: False
        published(tmp_path, brief("New"))

    process = start(publish_until_killed)
    process.join()
    assert process.exitcode == -signal.SIGKILL
    published(tmp_path, brief(as_of=date(2026, 3, 23)))
    assert load_report(folder).events[0].headline == survivor
    assert {path.name for path in folder.parent.iterdir()} - {".lock"} == {
        "2026-03-16",
        "2026-03-23",
        "index.html",
    }


@posix_only
def test_processes_that_publish_at_once_all_reach_the_index(tmp_path):
    briefs = [brief(), brief("Again"), brief(kind="on-demand")]
    processes = [start(lambda one=one: published(tmp_path, one)) for one in briefs]
    for process in processes:
        process.join()
        assert process.exitcode == 0
    assert len(page(tmp_path / "reports/index.html").xpath("//h3/a")) == 2
    folder = tmp_path / "reports/2026-03-16"
    assert load_report(folder).events[0].headline in visible(folder / "brief.html")


def test_the_full_history_lies_beside_the_index_and_is_rewritten_only_with_news(tmp_path):
    (tmp_path / "competitors.csv").write_text("name,aliases\nAcme,Old Acme\n")
    long_ago = date(2024, 1, 8)
    old = event("Old Acme", "Acme is founded", day=date(2024, 1, 2), brief=long_ago)
    week = Week(start=long_ago, resume=long_ago, events=(old,))
    State(Workspace.open(tmp_path)).remember(long_ago, {"old-acme": week})
    whole = tmp_path / "reports/companies/acme.html"

    folder = published(tmp_path, report(rival("Acme", event("Acme", "A launch"), history_more=1)))
    assert "founded" not in visible(folder / "dossiers/acme.html")
    assert "../../companies/acme.html" in page(folder / "dossiers/acme.html").xpath("//a/@href")
    assert visible(whole).index("A launch") < visible(whole).index("Acme is founded")

    before = whole.read_bytes()
    published(tmp_path, report(rival("Acme", history_more=1), as_of=date(2026, 3, 23)))
    assert whole.read_bytes() == before
    published(tmp_path, report(rival("Acme", status="news", history_more=1)))
    assert "A launch" not in visible(whole)
