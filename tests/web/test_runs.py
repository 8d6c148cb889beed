"""Runs that the web app starts, its scheduler, and the message that a draft is waiting."""

import time
from datetime import date, timedelta

import pytest
from filelock import FileLock

from rivalbrief.schedule.foreground import RECORD_FILE
from tests.support.servers import Response, Server
from tests.support.team import FUNDING, WEEK_1, article


def wait_for(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.2)


def finished(client):
    wait_for(lambda: 'id="going"' not in client.get("/runs").text)
    return client.get("/runs").text


@pytest.fixture
def news(team):
    team.archive(article(FUNDING, str(date.today() - timedelta(2))))


def test_a_run_waits_for_a_weekly_run_and_refuses_a_second(client, team, news):
    with FileLock(team.root / ".rivalbrief" / "weekly.lock"):
        client.post("/runs/dossier", data={"subject": "Northwind"})
        wait_for(lambda: "Waiting for another run" in client.get("/runs").text)
        second = client.post("/runs/draft")
        assert second.status_code == 400 and "still going" in second.text
        assert not (team.root / "reports").exists()
    assert "The dossier is ready, with 1 move." in finished(client)
    assert "$50" in client.get(client.get("/runs").text.split('primary" href="')[1].split('"')[0]).text


def test_a_run_can_be_stopped_and_a_failed_one_says_why(client):
    client.post("/runs/recap")
    client.post("/stop-run")
    assert "The run was stopped" in finished(client)
    client.post("/runs/battlecards")
    assert "No rival is in tier 1" in finished(client)


def test_a_dossier_that_no_source_covers_is_not_called_ready(client, team):
    team.write("competitors.csv", "name,feeds\nNorthwind,https://northwind.example/feed\n")
    client.post("/runs/dossier", data={"subject": "Orvane"})
    assert "Nothing could be checked of Orvane" in finished(client)


def test_a_sent_brief_does_not_become_a_draft_again(client, team, news):
    team.run(None)
    client.post("/runs/draft")
    assert "has been sent already" in finished(client)
    assert not list(team.root.glob(".rivalbrief/briefs/*/draft"))


@pytest.fixture
def chat(team):
    with Server(lambda _: Response("ok")) as server:
        base = server.url.replace("http", "json")
        team.env(RIVALBRIEF_DELIVERY_URLS=f"{base}/readers", RIVALBRIEF_ALERT_URLS=f"{base}/reviewer")
        yield server


def test_the_apps_scheduler_makes_up_a_run_and_tells_the_reviewer(app, client, team, news, chat):
    team.set(delivery__hold=True)
    team.write(f".rivalbrief/{RECORD_FILE}", '{"format": 1, "until": "2026-01-01T00:00:00Z"}')
    assert "only what you ask for" in client.get("/runs").text
    app.app.state.scheduler.start(app.url)
    wait_for(lambda: chat.requests)
    [told] = chat.requests
    assert told.path == "/reviewer" and f"{app.url}/review/{date.today()}" in told.json["message"]
    assert "token" not in told.json["message"]
    assert "waits for your review" in client.get("/runs").text


def test_a_draft_is_announced_once_and_never_to_readers(team, chat):
    team.archive(article(FUNDING))
    team.set(delivery__hold=True, web__url="https://briefs.example/")
    team.run()
    team.run()
    [told] = chat.requests
    assert f"https://briefs.example/review/{WEEK_1}" in told.json["message"]
    team.env(RIVALBRIEF_ALERT_URLS="")
    team.run("2026-03-16")
    assert len(chat.requests) == 1
