"""The workspace is the record: nothing that happens to a published folder loses or sends anything."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from rivalbrief.pipeline import run_corrections
from rivalbrief.pipeline.corrections import briefs
from rivalbrief.workspace.folder import Workspace
from tests.pipeline.test_edits import OURS, edit, events
from tests.pipeline.test_edits_hold import draft
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, LAUNCH, WEEK_1, article, quotes

FOLDER = f"reports/{WEEK_1}"


@pytest.fixture
def hook(team):
    with Server(lambda request: Response()) as server:
        team.set(delivery__urls=[server.url.replace("http", "json")])
        yield server


@pytest.fixture
def ids(team):
    return draft(team, article(FUNDING), article(LAUNCH), article(DEAL))


def test_a_draft_with_its_drop_and_added_article_outlives_its_folder(team, hook):
    team.write("competitors.csv", "name,exclude\nNorthwind,market stalls\nContoso,")
    ids = draft(team, article(FUNDING), article(LAUNCH), article(DEAL))
    edit(team, "drop", ids[DEAL])
    edit(team, "add", "Northwind", article(LAUNCH)["url"])
    team.archive(article(FUNDING), article(DEAL, "2026-03-03", url="https://second.example/deal"))
    shutil.rmtree(team.root / "reports")
    again = team.run()
    assert again.draft and quotes(again) == {FUNDING, LAUNCH}
    team.write(f"{FOLDER}/report.json", "")
    assert team.run().draft and not hook.requests

    shutil.rmtree(team.root / "reports")
    assert team.cli("render", FOLDER).exit_code == 0
    assert "draft" in team.read().casefold() and "Breeze" in team.read() and not hook.requests
    shutil.rmtree(team.root / "reports")
    assert team.cli("send").exit_code == 0 and len(hook.requests) == 1
    assert team.cli("verify", FOLDER).exit_code == 0


def test_damaged_records_in_the_shared_folder_block_nothing_and_keep_no_dropped_move(team, ids):
    for name in ("report.json", "checksums.json", "trace.jsonl", "cover.json", "../.owner.json"):
        team.write(f"{FOLDER}/{name}", "{")
    shutil.rmtree(team.root / FOLDER / "evidence")
    assert set(events(edit(team, "drop", ids[DEAL]))) == {ids[FUNDING], ids[LAUNCH]}
    assert DEAL not in team.written() and not list(team.root.rglob("*reader's copy*"))
    assert team.trace("retrieval")


def test_readers_files_changes_and_lines_are_kept(team, hook, ids):
    folder, note = team.root / FOLDER, team.root / f"notes/northwind/{WEEK_1}.md"
    added = ["dossiers/call.txt", "sources/mine.html", "evidence/why.json", "ours/plan.md"]
    for name in added:
        team.write(f"{FOLDER}/{name}", name)
    (folder / "brief.docx").write_bytes(b"saved in Word")
    note.write_text(note.read_text() + "- Ask Dana about Breeze.\n")
    edit(team, "drop", ids[LAUNCH])
    (folder / "brief.docx").write_bytes(b"saved again")
    team.run()
    assert team.cli("send").exit_code == 0 and len(hook.requests) == 1

    assert [team.read(name) for name in added] == added
    copies = {path.name: path.read_bytes() for path in folder.rglob("*reader's copy*")}
    assert copies == {
        "brief (reader's copy).docx": b"saved in Word",
        "brief (reader's copy 2).docx": b"saved again",
    }
    assert [line for line in note.read_text().splitlines() if "Breeze" in line] == [
        "- Ask Dana about Breeze."
    ]
    assert team.cli("verify", FOLDER).exit_code == 0


def test_an_interrupted_edit_can_be_repeated(team, ids, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    def interrupted_and_repeated(*words):
        with monkeypatch.context() as patch:
            patch.setattr(briefs, "publish", interrupt)
            assert team.cli("edit", WEEK_1, *words).exit_code == 1
        return events(edit(team, *words))

    assert ids[DEAL] not in interrupted_and_repeated("drop", ids[DEAL])
    assert ids[DEAL] in interrupted_and_repeated("restore", ids[DEAL])
    assert ids[LAUNCH] not in interrupted_and_repeated("merge", ids[FUNDING], ids[LAUNCH])
    assert (team.root / "edits.toml").read_text().count("[[edit]]") == 3


def test_people_who_correct_at_once_lose_nothing(team, ids):
    changes = [("drop", [ids[DEAL]]), ("drop", [ids[DEAL]]), ("reword", [ids[FUNDING], OURS])]

    def correct(change):
        return run_corrections.correct(Workspace.open(team.root), date.fromisoformat(WEEK_1), *change)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(correct, changes))
    saved = events(json.loads(team.read("report.json")))
    assert ids[DEAL] not in saved and saved[ids[FUNDING]]["headline"] == OURS


def test_a_brief_that_has_no_record_and_a_damaged_folder_is_held(team, hook, ids):
    shutil.rmtree(team.root / ".rivalbrief/briefs")
    team.write(f"{FOLDER}/report.json", team.read("report.json").replace("$50M", "$500M"))
    assert team.cli("send").exit_code == 2
    assert team.run().draft and not hook.requests and "$500M" not in team.read()


@pytest.mark.parametrize(("written", "message"), [('"1"', ""), ("2", "newer"), ('"one"', "format = 1")])
def test_the_format_of_the_log(team, written, message):
    team.archive(article(FUNDING))
    team.write("edits.toml", f"format = {written}\n")
    finished = team.cli("run", "--as-of", WEEK_1)
    assert finished.exit_code == (2 if message else 0) and message in finished.stderr
