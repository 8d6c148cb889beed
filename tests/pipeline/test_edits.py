"""Drafting, correcting and sending a brief."""

import json
import shutil
import socket
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_1, WEEK_2, article, of, quotes

OURS = "Northwind has the money for Europe"


@pytest.fixture
def inbox(team):
    """The messages that a real SMTP server has received."""
    messages = []

    class Handler:
        async def handle_DATA(self, server, session, envelope):
            messages.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    server = Controller(Handler(), hostname="127.0.0.1", port=port)
    server.start()
    team.env(RIVALBRIEF_DELIVERY_URLS=f"mailto://127.0.0.1:{port}?from=brief@us.example&to=ceo@us.example")
    yield messages
    server.stop()


@pytest.fixture
def ids(team):
    """The moves of a draft, by their quotes."""
    team.archive(*map(article, (FUNDING, LAUNCH, DEAL, HIRE)))
    return {event.evidence[0].quote: event.id for event in team.run(draft=True).events}


def edit(team, *words):
    finished = team.cli("edit", WEEK_1, *words)
    assert finished.exit_code == 0, finished.output
    assert team.cli("verify", f"reports/{WEEK_1}").exit_code == 0
    return json.loads(team.read("report.json"))


def events(saved):
    return {event["id"]: event for rival in saved["competitors"] for event in rival["events"]}


def test_draft_drop_reword_rerun_send_and_the_next_week(team, inbox, ids):
    assert "draft" in team.read().casefold()
    edit(team, "drop", ids[DEAL])
    edit(team, "reword", ids[FUNDING][:6], OURS)
    again = team.run()
    assert again.draft and not inbox
    assert quotes(again) == {FUNDING, LAUNCH, HIRE} and ids[DEAL] not in again.top
    assert [(event.headline, event.edits) for event in again.events if event.edited] == [
        (OURS, ("reworded",))
    ]
    dropped = of(again, "Contoso")
    assert (dropped.status, dropped.set_aside[0].reason) == ("news", "Dropped by the editor.")
    assert "Tailspin" not in team.read() + team.written("notes") and OURS in team.written("notes")

    assert [team.cli("send").exit_code, team.cli("send", WEEK_1).exit_code] == [0, 0]
    [message] = inbox
    body = message.get_body().get_content()
    assert OURS in body and "Tailspin" not in body and "draft" not in (body + team.read()).casefold()
    assert team.cli("verify", f"reports/{WEEK_1}").exit_code == 0

    team.archive(article(DEAL, "2026-03-10", url="https://reprints.example/deal"), name="reprint.jsonl")
    later = team.run(WEEK_2)
    assert not later.events and not of(later, "Contoso").history
    assert OURS in [event.headline for event in of(later).history]


def test_hold_makes_every_weekly_brief_a_draft_and_a_forgotten_one_is_named(team, inbox):
    team.archive(article(FUNDING), article(DEAL, "2026-03-10"))
    team.set(delivery__hold=True)
    assert team.run().draft
    assert any(f"rivalbrief send {WEEK_1}" in warning for warning in team.run(WEEK_2).warnings)
    assert not inbox and not team.run(WEEK_2, "Northwind").draft


def test_the_listing_names_every_move_and_its_edits(team, ids):
    edit(team, "drop", ids[HIRE])
    lines = team.cli("edit", WEEK_1).stdout.splitlines()
    assert sorted(line.split()[0] for line in lines) == sorted(ids.values())
    assert lines[0].endswith("[top 1]") and lines[-1].endswith("[dropped]")


def test_restore_undoes_everything(team, ids):
    before = json.loads(team.read("report.json"))
    for words in (["pin"], ["retype", "other"], ["drop"]):
        edit(team, words[0], ids[FUNDING], *words[1:])
    assert edit(team, "restore", ids[FUNDING]) == before
    assert not (team.root / "labels.jsonl").read_text()


def test_pin_leads_and_pin_and_retype_leave_labelled_rows(team, ids):
    assert edit(team, "pin", ids[HIRE])["top"][0] == ids[HIRE]
    saved = edit(team, "retype", ids[LAUNCH], "other")
    assert events(saved)[ids[LAUNCH]]["type"] == "other" and ids[LAUNCH] not in saved["top"]
    assert saved["summary"][0]["events"] == [ids[HIRE]]
    pinned, row = map(json.loads, (team.root / "labels.jsonl").read_text().splitlines())
    assert (pinned["competitor"], pinned["relation"], pinned["weight"]) == ("Fabrikam", "event", 3)
    assert (row["competitor"], row["title"], row["type"]) == ("Northwind", article(LAUNCH)["title"], "other")


def test_merge_keeps_the_second_move_as_a_fact(team, ids):
    merged = events(edit(team, "merge", ids[FUNDING], ids[LAUNCH]))
    assert ids[LAUNCH] not in merged
    assert [fact["evidence"]["quote"] for fact in merged[ids[FUNDING]]["facts"]] == [LAUNCH]
    assert ids[LAUNCH] not in {event.id for event in team.run().events}


def test_two_rivals_moves_merge_into_one_story_that_is_dropped_as_one(team, ids):
    saved = edit(team, "merge", ids[DEAL], ids[HIRE])
    assert len({ids[DEAL], ids[HIRE]} & set(saved["top"])) == 1
    assert set(events(edit(team, "drop", ids[DEAL]))) == {ids[FUNDING], ids[LAUNCH]}


def test_dossiers_and_external_briefs_follow_the_edits(team, ids):
    edit(team, "drop", ids[LAUNCH])
    edit(team, "reword", ids[FUNDING], OURS)
    assert [event.headline for event in of(team.run(competitor="Northwind")).events] == [OURS]
    external = of(team.run(audience="external"))
    assert [event.headline for event in external.events] == ["Northwind closes $50M Series B"]


def test_an_added_article_is_quoted_checked_and_kept(team, ids):
    lead = "Fabrikam said on Thursday that it will cut 400 jobs at its Leeds plant by the end of June."
    page = f"""<html><head><title>Fabrikam to cut 400 jobs</title>
        <meta property="article:published_time" content="2026-03-05"></head>
        <body><article><p>{lead}</p><p>{"The unions will meet on Friday. " * 9}</p></article></body></html>"""
    team.set(sources__seconds_between_requests=0)
    with Server(lambda request: Response(page)) as site:
        [added] = [
            e for e in events(edit(team, "add", "fabrikam", f"{site.url}/jobs")).values() if e["edited"]
        ]
        assert "already" in team.cli("edit", WEEK_1, "add", "Fabrikam", f"{site.url}/jobs").stderr
    assert (added["edits"], added["evidence"][0]["quote"]) == (["added"], lead) and "quote" in added["checks"]
    assert lead in quotes(team.run()) and lead in quotes(team.run(audience="external"))


def test_bad_edits_are_refused_with_the_remedy(team, ids):
    for words, remedy in [
        (["drop", "ffffffff"], f"rivalbrief edit {WEEK_1}"),
        (["retype", ids[DEAL], "gossip"], "acquisition"),
        (["reword", ids[DEAL], " "], "headline"),
        (["reword", ids[DEAL], "two", "words"], "quotes"),
        (["merge", ids[DEAL], ids[DEAL]], "two ids"),
        (["restore", ids[DEAL]], "no edit"),
        (["add", "Nortwind", "x"], "Did you mean Northwind?"),
        (["add", "Northwind", "javascript:x"], "neither a web address"),
    ]:
        refused = team.cli("edit", WEEK_1, *words)
        assert refused.exit_code == 2 and remedy in refused.stderr, refused.output
    assert WEEK_1 in team.cli("edit", WEEK_2).stderr
    assert not (team.root / "edits.toml").exists()


def test_the_file_keeps_comments_and_any_words_and_a_mistake_in_it_is_named(team, ids):
    words = 'Say "no" \\ <b>{{ 7*7 }}</b> 😀\n[[edit]]'
    team.write("edits.toml", "# Ask legal first.\r\n")
    assert events(edit(team, "reword", ids[DEAL], words))[ids[DEAL]]["headline"] == words.replace("\n", " ")
    text = (team.root / "edits.toml").read_text("utf-8")
    assert text.startswith("# Ask legal first.") and "<b>{{" not in team.read("brief.html")
    team.write("edits.toml", text.replace("text =", "txet ="))
    refused = team.cli("run", "--as-of", WEEK_1)
    assert refused.exit_code == 2 and "edits.toml, edit 1: txet" in refused.stderr


def test_a_report_changed_by_hand_is_not_sent(team, ids):
    team.write(f"reports/{WEEK_1}/report.json", team.read("report.json").replace("$50M", "$500M"))
    assert team.cli("send").exit_code == 0 and "$500M" not in team.written()


def test_a_drop_outlives_the_state(team, ids):
    edit(team, "drop", ids[DEAL])
    shutil.rmtree(team.root / ".rivalbrief")
    assert not team.run(WEEK_2).events
