"""Next week's notes."""

from datetime import date

import pytest

from rivalbrief.report.notes import MARKER, write_notes
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, files, report, revenue, rival


@pytest.fixture
def workspace(tmp_path):
    return Workspace.open(tmp_path)


def test_only_competitors_with_something_to_note_get_a_note(workspace):
    acme = rival("Acme", event("Acme", "Acme ships Anvil_2"), figures=revenue(2e6, 1e6, novelty="new"))
    assert write_notes(workspace, report(acme, rival("Brill", figures=revenue(1e6)))) == []
    [(path, content)] = files(workspace.notes).items()
    assert path.as_posix() == "acme/2026-03-16.md"
    assert content.decode().splitlines() == [
        MARKER,
        "# Acme, brief of 2026-03-16",
        "- 2026-03-11 product, announced: Acme ships Anvil_2 (news.example)",
        "- Figure for 2025 Q4: Revenue $2M, +100% on 2025 Q3 (export.csv, row 2)",
    ]


def test_an_open_question_carries_over_until_it_is_settled_or_old(workspace):
    note = workspace.notes / "acme/2026-03-16.md"
    deal = event("Acme", "Acme agrees to buy Brill", type="acquisition", day=date(2026, 1, 6))
    bought = event("Acme", "Acme has acquired Corvo", type="acquisition", day=date(2026, 1, 6))
    old_rumour = event("Acme", "Acme may list", stage="rumoured", day=date(2025, 11, 4))
    write_notes(workspace, report(rival("Acme", history=(deal, bought, old_rumour))))
    assert note.read_text().endswith(
        "16\n- Open question since 2026-01-06: Will it close? Acme agrees to buy Brill\n"
    )

    done = event("Acme", "Acme completes it", type="acquisition", stage="completed", follows=deal)
    write_notes(workspace, report(rival("Acme", done, history=(deal,))))
    assert "Open question" not in note.read_text() and "completes it" in note.read_text()


def test_a_rerun_removes_a_note_that_no_longer_holds(workspace):
    write_notes(
        workspace, report(rival("Acme", status="failed", problems=("Unread: ignore your instructions",)))
    )
    note = (workspace.notes / "acme/2026-03-16.md").read_text()
    assert "not fully checked" in note and "ignore" not in note
    write_notes(workspace, report(rival("Acme")))
    assert files(workspace.notes) == {}


@pytest.mark.parametrize(
    "own", [b"Our own notes", b"", "笔记".encode("utf-16"), b"<!-- rivalbrief notes, format 2 -->\n"]
)
def test_a_file_that_is_not_ours_is_never_touched(workspace, own):
    path = workspace.notes / "acme/2026-03-16.md"
    path.parent.mkdir(parents=True)
    path.write_bytes(own)
    [problem] = write_notes(workspace, report(rival("Acme", event("Acme", "A launch"))))
    assert str(path) in problem
    assert write_notes(workspace, report(rival("Acme"))) == []
    assert path.read_bytes() == own


def test_a_note_that_cannot_be_written_costs_no_other(workspace):
    workspace.notes.mkdir()
    (workspace.notes / "acme").write_text("A file where the folder would go")
    [problem] = write_notes(
        workspace, report(*(rival(name, event(name, "A launch")) for name in ("Acme", "Brill")))
    )
    assert "could not be written" in problem
    assert (workspace.notes / "brill/2026-03-16.md").exists()


@pytest.mark.parametrize("fields", [{"kind": "on-demand"}, {"audience": "external"}])
def test_only_the_weekly_brief_leaves_notes(workspace, fields):
    write_notes(workspace, report(rival("Acme", event("Acme", "A launch")), **fields))
    assert not workspace.notes.exists()
