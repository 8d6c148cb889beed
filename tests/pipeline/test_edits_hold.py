"""An edit holds wherever and whenever its move turns up again."""

import json
import sqlite3
import tarfile
from contextlib import closing
from pathlib import Path

import rivalbrief
from tests.pipeline.test_edits import OURS, edit
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_1, WEEK_2, article, of, quotes


def draft(team, *articles):
    """The ids of its moves, by their quotes."""
    team.archive(*articles)
    return {event.evidence[0].quote: event.id for event in team.run(draft=True).events}


def test_a_models_sentence_gives_way_to_the_headlines_that_remain(team, model):
    def editor(call):
        both = {
            "text": "Northwind raised money and launched Breeze.",
            "moves": [call.move("$50"), call.move("Breeze")],
        }
        deal = {"text": "Contoso is buying Tailspin.", "moves": [call.move("Tailspin")]}
        return {"top": [call.move("Tailspin"), *call.moves], "summary": [both, deal]}

    model.scripts["editor"] = editor
    team.set(research__order="fixed")
    ids = draft(team, *map(article, (FUNDING, LAUNCH, DEAL)))
    edit(team, "drop", ids[LAUNCH])
    saved = edit(team, "reword", ids[FUNDING], OURS)
    assert [sentence["text"] for sentence in saved["summary"]] == [OURS, "Contoso is buying Tailspin."]
    assert saved["top"] == [ids[DEAL], ids[FUNDING]]
    assert [sentence.text for sentence in team.run().summary] == [
        sentence["text"] for sentence in saved["summary"]
    ]


def test_a_deal_is_dropped_from_both_rivals_dossiers(team):
    team.watch("Contoso,2", "Tailspin,2")
    team.archive(article(DEAL))
    one, other = team.run(draft=True).events
    edit(team, "drop", one.id)
    assert not team.run(competitor=other.competitor).events and not team.run(audience="external").events
    edit(team, "restore", one.id)
    assert len(team.run().events) == 2


def test_a_drop_reaches_history_recaps_battlecards_and_answers(team):
    team.watch("Northwind,1")
    ids = draft(team, article(FUNDING), article(LAUNCH))
    edit(team, "drop", ids[LAUNCH])
    edit(team, "reword", ids[FUNDING], OURS)
    assert team.cli("send").exit_code == 0
    team.archive(article(HIRE, "2026-03-10"), name="later.jsonl")
    team.run(WEEK_2)
    assert team.cli("recap", "--since", "2026-03-01", "--as-of", WEEK_2).exit_code == 0
    assert team.cli("battlecard", "Northwind", "--as-of", WEEK_2).exit_code == 0
    for folder in ("recaps", "battlecards", WEEK_2):
        [path] = (team.root / "reports" / folder).rglob("report.json")
        [rival] = json.loads(path.read_text("utf-8"))["competitors"]
        assert [event["headline"] for event in rival["events"] + rival["history"]] == [OURS], folder
    answer = rivalbrief.ask(team.root, "What is new at Northwind?", as_of=WEEK_2)
    assert [passage.quote for passage in answer.passages] == [FUNDING]


def test_a_follow_up_does_not_lead_back_to_a_dropped_move(team):
    closed = "Contoso has completed its acquisition of Tailspin for $200 million in cash."
    ids = draft(
        team, article(DEAL), article(closed, "2026-03-11", title="Contoso completes Tailspin acquisition")
    )
    assert team.run(WEEK_2).events[0].previous
    edit(team, "drop", ids[DEAL])
    [reported] = of(team.run("2026-03-23"), "Contoso").history
    [again] = team.run(WEEK_2).events
    assert (reported.previous, again.previous, again.novelty) == (None, None, "new")


def test_a_merged_move_is_not_taken_for_a_dropped_one(team):
    ids = draft(team, article(FUNDING), article(LAUNCH))
    edit(team, "merge", ids[FUNDING], ids[LAUNCH])
    team.archive(article(LAUNCH, "2026-03-10", url="https://reprints.example/1"), name="later.jsonl")
    later = team.run(WEEK_2)
    assert not later.events and "dropped" not in of(later).set_aside[0].reason
    assert len(edit(team, "restore", ids[FUNDING])["competitors"][0]["events"]) == 2


def test_a_drop_holds_when_its_article_is_revised(team):
    ids = draft(team, article(FUNDING), article(LAUNCH), article(DEAL))
    edit(team, "drop", ids[LAUNCH])
    revised = article(LAUNCH.replace("market stalls", "small shops"), title="Northwind launches Breeze")
    team.archive(article(FUNDING), revised, article(DEAL))
    for report in (team.run(), team.run(audience="external")):
        assert quotes(report) == {FUNDING, DEAL}


def test_a_reprint_of_a_dropped_move_stays_out_after_the_state_is_rebuilt(team):
    edit(team, "drop", draft(team, article(DEAL))[DEAL])
    (team.root / ".rivalbrief/state.sqlite").unlink()
    team.archive(article(DEAL, "2026-03-10", url="https://reprints.example/deal"), name="later.jsonl")
    assert not team.run(WEEK_2).events


def test_a_damaged_file_does_not_let_an_edited_draft_go_out(team):
    edit(team, "drop", draft(team, article(FUNDING), article(DEAL))[DEAL])
    team.write(f"reports/{WEEK_1}/report.json", "{")
    assert team.run().draft
    copy = team.write(f".rivalbrief/briefs/{WEEK_1}/report.json", "{")
    refused = team.cli("run", "--as-of", WEEK_1)
    assert refused.exit_code == 2 and copy.name in refused.stderr and copy.read_text() == "{"


def test_an_added_article_outranks_exclude_but_not_the_audience(team):
    team.write("competitors.csv", "name,exclude\nNorthwind,market stalls\nContoso,")
    team.archive(article(LAUNCH), name="tips.jsonl")
    draft(team, article(DEAL))
    [rival, _] = edit(team, "add", "Northwind", article(LAUNCH)["url"])["competitors"]
    assert (rival["status"], rival["set_aside"]) == ("news", [])
    assert quotes(team.run()) == quotes(team.run(audience="external")) == {LAUNCH, DEAL}
    (team.root / "data/news/internal").mkdir()
    (team.root / "data/news/tips.jsonl").rename(team.root / "data/news/internal/tips.jsonl")
    assert quotes(team.run(audience="external")) == {DEAL}
    assert "Breeze" not in team.written("reports/external")


def test_send_is_retried_only_where_it_failed(team):
    down = [True]
    with Server(lambda request: Response("", 500 if down and "flaky" in request.path else 200)) as hook:
        address = hook.url.replace("http", "json")
        team.set(delivery__urls=[f"{address}/sound", f"{address}/flaky"])
        draft(team, article(FUNDING))
        failed = team.cli("send")
        assert failed.exit_code == 1 and "Address 2" in failed.stderr
        down.clear()
        before = len(hook.requests)
        assert [team.cli("send").exit_code, team.cli("send").exit_code] == [0, 0]
        team.run()
    assert [request.path for request in hook.requests[before:]] == ["/flaky"]


def test_a_brief_of_the_first_release_is_edited_and_its_state_upgraded_whole(team, tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "released/workspace-18a6ce9.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    team.root = tmp_path / "workspace"
    path = team.root / ".rivalbrief/state.sqlite"
    before = path.read_bytes()
    with closing(sqlite3.connect(path)) as database:
        weeks = [json.loads(week) for [week] in database.execute("SELECT week FROM weeks")]
    first, second = (line.split()[0] for line in team.cli("edit", WEEK_1).stdout.splitlines()[:2])
    assert team.cli("ask", "Who raised money?", "--as-of", WEEK_2).exit_code in (0, 3)
    assert path.read_bytes() == before

    edit(team, "drop", first)
    saved = edit(team, "reword", second, OURS)
    assert saved["summary"][0]["text"] == OURS and OURS in team.read()
    with closing(sqlite3.connect(path)) as database:
        events = dict(database.execute("SELECT id, dropped FROM events"))
        read = sorted(
            json.loads(documents) for [documents] in database.execute("SELECT documents FROM coverage")
        )
    assert events == {event["id"]: event["id"] == first for week in weeks for event in week["events"]}
    assert read == sorted(week["documents"] for week in weeks)
