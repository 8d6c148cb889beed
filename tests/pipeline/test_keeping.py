"""Nothing that a brief reported is lost: not to a rerun, a missing state, or another workspace."""

import shutil
import signal
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from datetime import date, timedelta

import pytest

from rivalbrief import InputError
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_1, WEEK_2, WEEK_3, Team, article, of, quotes


@pytest.mark.parametrize("change", ["left the archive", "since"])
def test_a_rerun_keeps_told_events_with_their_evidence_and_notes(team, change):
    team.archive(article(FUNDING), article(DEAL, "2026-03-07"))
    first = team.run()
    if change == "left the archive":
        team.archive(article(DEAL, "2026-03-07"))
    team.archive(article(HIRE, "2026-03-07"), name="more.jsonl")
    again = team.run(since="2026-03-06" if change == "since" else None)
    assert quotes(again) == {FUNDING, DEAL, HIRE} and of(again).status == "news"
    assert of(again).events == of(first).events
    assert "$50" in team.written("notes/northwind") and team.cli("verify", f"reports/{WEEK_1}").exit_code == 0
    assert len(of(team.run(WEEK_2)).history) == 1


def test_a_story_keeps_its_id_when_a_rerun_finds_another_outlet(team):
    team.archive(article(FUNDING, "2026-03-05"))
    [first] = team.run().events
    team.archive(article(FUNDING, "2026-03-04", url="https://early.example/b"), name="more.jsonl")
    [again] = team.run().events
    assert again.id == first.id


def test_a_story_is_told_once_when_another_outlet_takes_its_articles_place(team):
    team.archive(article(FUNDING))
    [first] = team.run().events
    team.archive(article(FUNDING, url="https://other.example/b"))
    assert [event.id for event in team.run().events] == [first.id]


def test_a_rerun_keeps_a_quote_whose_article_gave_way_to_another(team):
    second, third = (article(FUNDING, url=f"https://{name}.example/b") for name in ("second", "third"))
    team.archive(article(FUNDING), second)
    [first] = team.run().events
    team.archive(second, third)
    [again] = (report := team.run()).events
    assert (again.id, again.quotes, len(first.quotes)) == (first.id, first.quotes, 2)
    assert [item.url for item in of(report).set_aside] == [third["url"]]
    assert team.cli("verify", f"reports/{WEEK_1}").exit_code == 0


def test_a_rerun_after_every_article_has_gone_keeps_the_news(team):
    team.archive(article(FUNDING), article(DEAL))
    first = team.run()
    team.archive(article(HIRE, "2026-03-10"))
    assert team.run().events == first.events and team.cli("verify", f"reports/{WEEK_1}").exit_code == 0
    assert quotes(team.run(WEEK_2)) == {HIRE}


def test_a_late_article_is_in_the_history_once_though_two_briefs_tell_it(team):
    team.archive(article(DEAL), article(HIRE, "2026-03-10"))
    team.run()
    team.archive(article(FUNDING), name="late.jsonl")
    assert FUNDING in quotes(team.run(WEEK_2)) & quotes(team.run())
    assert len(of(team.run(WEEK_3)).history) == 1


@pytest.mark.parametrize("harm", ["missing", "empty"])
def test_a_lost_state_is_rebuilt_from_the_briefs(team, harm):
    team.archive(article(FUNDING), article(DEAL, "2026-03-10"))
    team.run()
    path = team.root / ".rivalbrief/state.sqlite"
    path.unlink() if harm == "missing" else path.write_bytes(b"")
    report = team.run(WEEK_3)
    assert (quotes(report), len(of(report).history)) == ({DEAL}, 1)
    assert any("rebuilt from the briefs" in warning for warning in report.warnings)


def test_a_lost_state_and_record_beside_a_damaged_brief_is_refused(team):
    team.archive(article(FUNDING))
    team.run()
    shutil.rmtree(team.root / ".rivalbrief")
    team.write(f"reports/{WEEK_1}/report.json", "{")
    with pytest.raises(InputError, match="cannot be rebuilt"):
        team.run(WEEK_2)


def test_the_state_has_a_row_for_each_event(team):
    team.archive(article(FUNDING), article(LAUNCH), article(DEAL))
    team.run()
    with closing(sqlite3.connect(team.root / ".rivalbrief/state.sqlite")) as database:
        rows = database.execute("SELECT competitor, type FROM events ORDER BY 1, 2").fetchall()
    assert rows == [("contoso", "acquisition"), ("northwind", "funding"), ("northwind", "product")]


def test_a_weekly_brief_carries_recent_history_and_a_dossier_all(team):
    monday = date(2026, 1, 5)
    towns = ["Leeds", "Porto", "Osaka", "Denver", "Nairobi", "Lima", "Perth"]
    for month, town in enumerate(towns):
        day = monday + timedelta(35 * month)
        lead = f"Northwind has raised ${10 + 17 * month} million for its {town} unit from {town} Capital."
        title = f"Northwind raises ${10 + 17 * month} million for {town} unit"
        team.archive(article(lead, str(day - timedelta(2)), title=title), name=f"{town}.jsonl")
        report = team.run(str(day))
    assert (len(of(report).history), of(report).history_more) == (5, 1)
    assert len(of(team.run("2026-12-01", "Northwind")).history) == len(towns)


@pytest.fixture
def sharing(tmp_path):
    """A workspace that has published to a shared folder."""
    team = Team(tmp_path / "ours")
    team.set(output__folder=str(tmp_path / "shared"))
    team.archive(article(FUNDING))
    team.run()
    return team


@pytest.mark.parametrize("other", ["new", "copied", "unmarked"])
def test_a_second_workspace_may_not_use_the_output_folder(sharing, tmp_path, other):
    if other == "copied":
        shutil.copytree(sharing.root, tmp_path / "theirs")
    if other == "unmarked":
        (tmp_path / "shared/.owner.json").unlink()
    theirs, brief = Team(tmp_path / "theirs"), tmp_path / "shared" / WEEK_1 / "report.json"
    theirs.set(output__folder=str(tmp_path / "shared"))
    theirs.watch("Contoso,1")
    theirs.archive(article(DEAL))
    before = brief.read_bytes()
    refused = theirs.cli("run", "--as-of", WEEK_1)
    assert refused.exit_code == 2 and "[output]" in refused.stderr and brief.read_bytes() == before
    assert not sharing.run(WEEK_2).events


def test_a_moved_workspace_is_still_the_owner(sharing, tmp_path):
    sharing.root = sharing.root.rename(tmp_path / "moved")
    assert len(of(sharing.run(WEEK_2)).history) == 1


def test_a_copy_with_its_own_briefs_owns_them(tmp_path):
    team = Team(tmp_path / "ours")
    team.archive(article(FUNDING))
    team.run()
    team.root = shutil.copytree(team.root, tmp_path / "copy")
    assert len(of(team.run(WEEK_2)).history) == 1


def test_ctrl_c_says_so_and_does_not_wait_for_a_request(team, web):
    asked, released = threading.Event(), threading.Event()
    web.answer = lambda query: asked.set() or (released.wait(120) and [])
    team.set(limits__timeout_seconds=120)
    command = [sys.executable, "-m", "rivalbrief", "run", "-w", str(team.root), "--as-of", WEEK_1]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert asked.wait(90)
            process.send_signal(signal.SIGINT)
            said = process.communicate(timeout=30)[1]
        finally:
            released.set()
    assert process.returncode == 1 and "Stopping" in said and "Traceback" not in said
    assert not (team.root / "reports" / WEEK_1).exists()
