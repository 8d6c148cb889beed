"""Recording an edit apart from publishing it; undoing, ordering, and two people at once."""

import json
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial

import pytest

from rivalbrief.domain.errors import EditConflict, InputError
from rivalbrief.pipeline import run_battlecards, run_corrections
from rivalbrief.pipeline.request import weekly_lock
from rivalbrief.pipeline.run_corrections import (
    corrected_brief,
    publish_corrections,
    record_correction,
    unpublished_dates,
)
from rivalbrief.report.templates import Templates
from rivalbrief.workspace.folder import Workspace
from tests.pipeline.test_edits import OURS, edit, events
from tests.pipeline.test_edits_hold import draft
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_1, WEEK_2, article, quotes

DAY = date.fromisoformat(WEEK_1)


@pytest.fixture
def ids(team):
    return draft(team, *map(article, (FUNDING, LAUNCH, DEAL, HIRE)))


@pytest.fixture
def workspace(team, ids):
    return Workspace.open(team.root)


@pytest.fixture
def record(workspace):
    return lambda action, *words, **options: record_correction(workspace, DAY, action, words, **options)


def move(recorded, event_id):
    return next((event for event in recorded.corrected.report.events if event.id == event_id), None)


def test_edits_made_at_once_wait_for_no_publication_and_are_all_published_later(team, ids, workspace, record):
    edits = [partial(record, "note", move_id, f"About {move_id}") for move_id in ids.values()]
    with weekly_lock(workspace), ThreadPoolExecutor(4) as pool:
        assert all(made.result(30).keys for made in [pool.submit(made) for made in edits])
    assert unpublished_dates(workspace) == [DAY] and "About" not in team.read("report.json")
    assert publish_corrections(workspace) == [] and not unpublished_dates(workspace)
    saved = events(json.loads(team.read("report.json")))
    assert [event["comment"] for event in saved.values()] == [f"About {move_id}" for move_id in saved]


@pytest.mark.parametrize(
    "command", [["send"], ["run", "--as-of", WEEK_2], ["edit", WEEK_1, "intro", "Hello"]]
)
def test_the_next_command_finishes_an_edit_that_was_killed(
    team, ids, workspace, record, monkeypatch, command
):
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(run_corrections, "store_corrected_events", lambda *_: 1 / 0)
        record("drop", ids[DEAL])
    assert "Tailspin" not in team.cli("ask", "What did Contoso acquire?", "--as-of", WEEK_1).stdout
    team.archive(article(LAUNCH, "2026-03-10"), name="later.jsonl")
    with Server(lambda request: Response()) as hook:
        team.set(delivery__urls=[hook.url.replace("http", "json")])
        assert team.cli(*command).exit_code == 0
    assert "Tailspin" not in team.read() + str(hook.requests) and not unpublished_dates(workspace)


def test_undo_takes_back_one_edit_and_can_itself_be_undone(team, ids, record):
    record("reword", ids[DEAL], OURS)
    record("note", ids[DEAL], "Call Dana.")
    dropped = record("drop", ids[DEAL], ids[HIRE])
    assert quotes(dropped.corrected.report) == {FUNDING, LAUNCH} and len(dropped.keys) == 2
    undone = record("undo", *dropped.keys)
    assert (move(undone, ids[DEAL]).headline, move(undone, ids[DEAL]).comment) == (OURS, "Call Dana.")
    assert record("undo", *dropped.keys).keys == ()
    assert quotes(record("undo", *undone.keys).corrected.report) == {FUNDING, LAUNCH}
    assert ids[HIRE] in events(edit(team, "undo")) and ids[DEAL] in events(edit(team, "undo"))
    assert events(edit(team, "undo"))[ids[DEAL]]["comment"] == ""
    assert not (team.root / "labels.jsonl").exists() or not (team.root / "labels.jsonl").read_text()


def test_a_drop_of_several_moves_is_all_or_nothing(team, ids, record):
    with pytest.raises(InputError, match="no move"):
        record("drop", ids[DEAL], "ffffffff")
    assert not (team.root / "edits.toml").exists()


def test_an_added_article_can_be_undone(team):
    team.write("competitors.csv", "name,exclude\nNorthwind,market stalls\nContoso,")
    draft(team, article(FUNDING), article(LAUNCH))
    before = json.loads(team.read("report.json"))
    assert len(events(edit(team, "add", "Northwind", article(LAUNCH)["url"]))) == 2
    assert edit(team, "undo") == before


def test_the_top_moves_are_reordered_and_unpinned(team, ids, workspace, record):
    top = corrected_brief(workspace, DAY).report.top
    assert record("pin", top[-1]).corrected.report.top[0] == top[-1]
    assert record("unpin", top[-1]).corrected.report.top == top
    assert edit(team, "order", *top[::-1])["top"] == list(top[::-1])
    assert team.run().top == top[::-1] and not (team.root / "labels.jsonl").exists()
    assert record("pin", top[0]).corrected.report.top == (top[0], *top[:0:-1])


def test_a_text_that_somebody_else_changed_is_not_overwritten(ids, record):
    record("intro", "One\r\n\r\nTwo", seen="")
    with pytest.raises(EditConflict) as conflict:
        record("intro", "Mine", seen="")
    assert conflict.value.current == "One\n\nTwo"
    assert record("intro", "Mine", seen="One\r\n\r\nTwo").corrected.report.intro == "Mine"
    record("note", ids[DEAL], "Theirs", seen="")
    assert record("note", ids[DEAL], "Theirs", seen="").keys == ()
    with pytest.raises(EditConflict):
        record("note", ids[DEAL], "Mine", seen="")


def published_files(team):
    paths = [path for folder in ("reports", "notes") for path in (team.root / folder).rglob("[!.]*")]
    return {path: (path.stat().st_mtime_ns, path.read_bytes()) for path in paths if path.is_file()}


def test_an_edit_renders_and_writes_only_what_it_changes(team, ids, monkeypatch):
    before, rendered, render = published_files(team), [], Templates.render
    monkeypatch.setattr(Templates, "render", lambda *given: rendered.append(given[1]) or render(*given))
    edit(team, "drop", ids[HIRE])
    after = published_files(team)
    assert rendered.count("dossier.html") == 1 and "source.html" not in rendered
    assert all(after[path] == before[path] for path in after if after[path][1] == before[path][1])
    assert team.cli("render", f"reports/{WEEK_1}").exit_code == 0  # which renders every page afresh
    assert [path for path, (_, content) in published_files(team).items() if content != after[path][1]] == []


def test_no_page_is_used_again_that_a_reader_a_template_or_a_count_has_changed(team, ids):
    dossier = team.root / f"reports/{WEEK_1}/dossiers/contoso.html"
    dossier.write_text("Mine")
    edit(team, "pin", ids[HIRE])
    assert "Tailspin" in dossier.read_text()
    assert dossier.with_name("contoso (reader's copy).html").read_text() == "Mine"
    team.write("templates/dossier.html.j2", "<body>{{ about.moves }} moves</body>")
    edit(team, "unpin", ids[HIRE])
    assert "4 moves" in dossier.read_text()
    edit(team, "drop", ids[HIRE])
    assert "3 moves" in dossier.read_text()
    assert team.cli("send").exit_code == 0 and dossier.read_text() == "<body>3 moves</body>"


def test_an_edit_refreshes_only_the_battlecards_that_it_concerns(team, monkeypatch):
    team.write("competitors.csv", "name,tier\nNorthwind,1\nContoso,1")
    ids = draft(team, article(FUNDING), article(DEAL))
    assert team.cli("send").exit_code == 0
    refreshed, publish = [], run_battlecards.publish

    def noting_the_card(workspace, card, *rest, **options):
        refreshed.append(card)
        return publish(workspace, card, *rest, **options)

    monkeypatch.setattr(run_battlecards, "publish", noting_the_card)
    edit(team, "note", ids[FUNDING], "Ours")
    edit(team, "drop", ids[DEAL])
    assert [card.competitors[0].name for card in refreshed] == ["Contoso"]
    assert "Tailspin" not in team.written("reports/battlecards")
