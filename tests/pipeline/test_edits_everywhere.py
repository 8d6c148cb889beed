"""A correction holds at once in answers, later drafts, recaps, cards and prices, and after a rename."""

import json
from datetime import date

import pytest

import rivalbrief
from rivalbrief.mcp_server.tools import WorkspaceTools
from rivalbrief.store.reports import load_report
from rivalbrief.workspace.folder import Workspace
from tests.pipeline.test_edits import OURS, edit
from tests.pipeline.test_edits_hold import draft
from tests.support.team import DEAL, FUNDING, LAUNCH, WEEK_1, WEEK_2, article, of, quotes

CLOSED = "Contoso has completed its acquisition of Tailspin for $200 million in cash."
PRICING = """<html><body><h1>Pricing</h1>
<div><h2>Starter</h2><p>$9 / month</p><p>For small teams that are getting started with tracking.</p></div>
<div><h2>Pro</h2><p>${} / month</p><p>For growing fleets that need dispatch, alerts and reports.</p></div>
</body></html>"""


def tools(team):
    return WorkspaceTools(Workspace.open(team.root), "internal", date.fromisoformat(WEEK_2))


def closing():
    return article(CLOSED, "2026-03-11", title="Contoso completes Tailspin acquisition")


def test_answers_leave_out_a_dropped_move_and_its_retellings_but_not_a_new_turn(team):
    def answer():
        found = rivalbrief.ask(team.root, "Is Contoso acquiring Tailspin?", as_of=WEEK_2)
        return {passage.quote: passage.draft for passage in found.passages}

    ids = draft(team, article(DEAL), article(FUNDING))
    assert answer()[DEAL] is True
    edit(team, "drop", ids[DEAL])
    retold = "Contoso is to buy Tailspin for $200 million, the companies said."
    team.archive(article(retold, "2026-03-05", title="Contoso will buy Tailspin for $200M"), name="b.jsonl")
    assert not answer()
    team.archive(closing(), name="c.jsonl")
    assert answer()[CLOSED] is False


def test_a_later_draft_stops_citing_a_dropped_move_and_cites_it_again_once_restored(team):
    ids = draft(team, article(DEAL), closing())
    assert team.run(WEEK_2, draft=True).events[0].previous

    def later_draft():
        return team.written(f"reports/{WEEK_2}")

    edit(team, "drop", ids[DEAL])
    assert "to acquire Tailspin" not in later_draft()
    assert [event.previous for event in tools(team).events().items] == [None]
    edit(team, "restore", ids[DEAL])
    assert "to acquire Tailspin" in later_draft()
    edit(team, "reword", ids[DEAL], OURS)
    assert OURS in later_draft()
    edit(team, "drop", ids[DEAL])
    assert team.cli("send", WEEK_2).exit_code == 0
    assert "to acquire Tailspin" not in later_draft() and OURS not in later_draft()
    assert team.cli("verify", f"reports/{WEEK_2}").exit_code == 0


def test_published_reports_mark_a_draft_and_follow_its_corrections(team):
    for day, price in (("2026-03-01", 27), ("2026-03-05", 19)):
        team.write(f"data/pages/northwind/pricing-{day}.html", PRICING.format(price))
    ids = draft(team, article(FUNDING), article(LAUNCH))
    [price_cut] = [event_id for quote, event_id in ids.items() if "$19" in quote]
    commands = (["recap"], ["battlecard", "Northwind"])
    for command in commands:
        assert team.cli(*command, "--since", "2026-03-02", "--as-of", WEEK_1).exit_code == 0
    team.run(audience="external")
    folders = ["recaps/2026-03-02_2026-03-08", "battlecards/northwind"]
    assert all("nsent draft" in team.read("brief.md", folder) for folder in folders)
    assert all(event.draft for event in tools(team).events().items)
    assert any(price.earlier for price in tools(team).prices().items)

    edit(team, "drop", price_cut)
    edit(team, "drop", ids[LAUNCH])
    edit(team, "reword", ids[FUNDING], OURS)
    assert team.cli("send").exit_code == 0

    def check(folder):
        text = team.read("brief.html", folder)
        assert "$27" not in text and "Breeze" not in text and "nsent draft" not in text, folder
        assert (OURS in text) == (not folder.startswith("external")), folder
        assert team.cli("verify", f"reports/{folder}").exit_code == 0

    for folder in (*folders, WEEK_1, f"external/{WEEK_1}"):
        check(folder)
    assert "$27" not in team.read("prices.html") and OURS not in team.written("reports/external")
    assert not any(event.draft for event in tools(team).events().items)
    assert [(price.amount, price.earlier) for price in tools(team).prices().items] == [(9, ()), (19, ())]
    for command, folder in zip(commands, folders, strict=True):
        assert team.cli(*command, "--since", "2026-03-02", "--as-of", WEEK_1).exit_code == 0
        check(folder)
        saved = json.loads(team.read("report.json", folder))
        assert saved[command[0]]["price_changes"] == []


@pytest.mark.parametrize("row", ["Breezeworks,Northwind Fleet;Northwind", "Northwind,"])
def test_a_drop_holds_after_a_rename(team, row):
    team.write("competitors.csv", "name,aliases\nNorthwind Fleet,Northwind")
    ids = draft(team, article(FUNDING), article(LAUNCH))
    edit(team, "drop", ids[LAUNCH])
    team.write("competitors.csv", f"name,aliases\n{row}")
    name = row.split(",")[0]
    assert quotes(team.run(audience="external")) == {FUNDING}
    assert not rivalbrief.ask(team.root, f"Did {name} launch a card reader?", as_of=WEEK_1).passages
    assert quotes(team.run()) == {FUNDING}
    team.archive(article(LAUNCH, "2026-03-10", url="https://reprints.example/1"), name="later.jsonl")
    assert not of(team.run(WEEK_2), name).events


def test_a_published_answer_marks_a_draft_and_loses_a_dropped_move(team):
    ids = draft(team, article(DEAL), article(FUNDING))
    dossier = team.run(competitor="Contoso", question="Is Contoso acquiring Tailspin?").folder
    assert [passage.draft for passage in load_report(dossier).answer.passages] == [True]
    assert all("nsent draft" in (dossier / name).read_text("utf-8") for name in ("brief.html", "brief.md"))
    assert team.cli("send").exit_code == 0
    assert [passage.draft for passage in load_report(dossier).answer.passages] == [False]
    edit(team, "drop", ids[DEAL])
    assert not load_report(dossier).answer.passages
    assert "$200 million" not in (dossier / "brief.html").read_text("utf-8")


def test_a_renamed_rivals_card_replaces_the_old_one_and_keeps_readers_files(team):
    team.archive(article(FUNDING))
    assert team.cli("battlecard", "Northwind", "--as-of", WEEK_1).exit_code == 0
    team.write("reports/battlecards/northwind/objections.txt", "Ask about support.")
    team.write("competitors.csv", "name,aliases\nBreezeworks,Northwind")
    assert team.cli("battlecard", "Breezeworks", "--as-of", WEEK_1).exit_code == 0
    [card] = (team.root / "reports/battlecards").iterdir()
    assert [path.name for path in card.rglob("*copy*")] == []
    assert card.name == "breezeworks" and (card / "objections.txt").read_text() == "Ask about support."
    assert "battlecards/northwind" not in (team.root / "reports/index.html").read_text("utf-8")


def test_a_dossiers_link_to_its_card_survives_a_failed_card_and_a_rename(team, monkeypatch):
    team.archive(article(FUNDING))
    team.watch("Northwind,1")
    with monkeypatch.context() as patch:
        patch.setattr("rivalbrief.pipeline.run_battlecards._card", lambda *_: 1 / 0)
        team.run()
    linked, index = team.root / "reports/battlecards/northwind/brief.html", team.root / "reports/index.html"
    assert "../../battlecards/northwind/brief.html" in team.read("dossiers/northwind.html")
    assert "not been written yet" in linked.read_text("utf-8")

    assert team.cli("battlecard", "Northwind", "--as-of", WEEK_1).exit_code == 0
    assert "$50" in linked.read_text("utf-8") and not list(linked.parent.glob("*copy*"))

    team.write("competitors.csv", "name,aliases\nBreezeworks,Northwind")
    assert team.cli("battlecard", "Breezeworks", "--as-of", WEEK_1).exit_code == 0
    assert 'href="../breezeworks/brief.html"' in linked.read_text("utf-8")
    assert "battlecards/northwind" not in index.read_text("utf-8")
