import json
import logging
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from rivalbrief.domain.news import Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Window
from rivalbrief.report.deliver import alert, deliver
from rivalbrief.workspace.folder import Workspace
from tests.support.servers import Response, Server

HEADLINE = "Northwind raises $50 million"
HOSTILE = (
    "<script>x</script> {{ 7*7 }} [a](javascript:x) <!channel> <@U1> @everyone <https://evil.example|here>"
)
SECRET = "s3cr3t-path"


def make_report(headline=HEADLINE, problem=None, day=16):
    window, when = Window(start=date(2026, 3, 9), end=date(2026, 3, 15)), date(2026, 3, 10)
    source = Evidence(
        document="d", url="https://news.example/a", title="t", published=when, quote=headline, start=0, end=1
    )
    event = Event(
        id="e",
        competitor="Northwind",
        type="funding",
        stage="announced",
        date=when,
        headline=headline,
        evidence=(source,),
        score=1,
    )
    competitors = [CompetitorReport(name="Northwind", status="news", window=window, events=(event,))]
    if problem:
        competitors.append(CompetitorReport(name="Acme", status="failed", window=window, problems=(problem,)))
    return Report(as_of=date(2026, 3, day), window=window, analyst="local", competitors=tuple(competitors))


@pytest.fixture
def hook():
    with Server(lambda request: Response("ok")) as server:
        server.address = f"{server.url.replace('http', 'json')}/{SECRET}"
        yield server


@pytest.fixture
def open_workspace(tmp_path):
    def opened(*urls, alert_urls=(), more=""):
        delivery = f"urls = {json.dumps(urls)}\nalert_urls = {json.dumps(alert_urls)}"
        settings = f"[delivery]\n{delivery}\n[limits]\nbackoff_seconds = 0\nattempts = 2\n{more}"
        (tmp_path / "rivalbrief.toml").write_text(settings)
        return Workspace.open(tmp_path)

    return opened


def send(workspace, report=None):
    report = report or make_report()
    return deliver(workspace, report, workspace.output / str(report.as_of))


def test_the_top_moves_and_the_place_of_the_brief_are_sent(open_workspace, hook):
    workspace = open_workspace(hook.address)
    assert send(workspace) == []
    [request] = hook.requests
    assert request.json["title"] == "Competitor brief, 2026-03-16"
    assert "raises $50 million" in request.json["message"]
    assert request.json["message"].endswith(str(workspace.root / "reports/2026-03-16/brief.html"))


def test_the_link_uses_the_address_of_the_output_folder(open_workspace, hook):
    send(open_workspace(hook.address, more='[output]\nurl = "https://wiki.example/@team/briefs/"'))
    assert (
        hook.requests[0].json["message"].endswith("https://wiki.example/@team/briefs/2026-03-16/brief.html")
    )


def test_without_addresses_nothing_is_stored(open_workspace):
    workspace = open_workspace()
    assert send(workspace) == alert(workspace, "failed") == []
    assert not workspace.state.exists()


def test_each_address_gets_each_brief_once(open_workspace, hook):
    with ThreadPoolExecutor() as pool:
        assert not any(pool.map(send, [open_workspace(hook.address)] * 3))
    workspace = open_workspace(f"{hook.address}/new", hook.address, hook.address)
    send(workspace)
    assert [request.path for request in hook.requests] == [f"/{SECRET}", f"/{SECRET}/new"]
    send(workspace, make_report(day=23))
    assert len(hook.requests) == 4
    assert SECRET not in (workspace.state / "deliveries.json").read_text()


def test_a_failing_address_costs_only_itself_and_is_tried_on_the_next_run(open_workspace, hook):
    with Server(lambda request: Response(f"no such hook: {SECRET}", 500)) as broken:
        workspace = open_workspace(f"{broken.url.replace('http', 'json')}/{SECRET}", hook.address)
        [problem] = send(workspace)
        assert "Address 1 of delivery.urls (from rivalbrief.toml): HTTP 500" in problem
        assert SECRET not in problem and "127.0.0.1" not in problem
        assert (len(broken.requests), len(hook.requests)) == (2, 1)
        broken.respond = hook.respond
        assert send(workspace) == []
        assert (len(broken.requests), len(hook.requests)) == (3, 1)


def test_errors_name_the_cause_and_no_address(open_workspace, hook, capfd, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [logging.StreamHandler()])
    with Server(None) as gone:
        closed = f"{gone.url.replace('http', 'json')}/{SECRET}"
    hook.respond = lambda request: Response(status=401)
    problems = send(open_workspace(closed, hook.address, f"slak://{SECRET}", f"slack://{SECRET}", SECRET))
    causes = ["connection failed", "HTTP 401", *["not one that Apprise can use"] * 3]
    assert all(cause in problem for cause, problem in zip(causes, problems, strict=True))
    assert SECRET not in str([problems, capfd.readouterr()])


def test_a_message_that_gets_no_answer_is_not_sent_twice(open_workspace, hook):
    released = threading.Event()
    hook.respond = lambda request: released.wait(60) and Response()
    workspace = open_workspace(f"{hook.address}?rto=0.3")
    first, second = send(workspace), send(workspace)
    released.set()
    assert first == second and "may not have arrived" in first[0]
    assert len(hook.requests) <= 1


def test_a_kill_during_delivery_leads_to_no_second_copy(open_workspace, hook):
    workspace = open_workspace(f"{hook.address}/first", f"{hook.address}/second")
    script = (
        "import sys; from rivalbrief.domain.report import Report\n"
        "from rivalbrief.report.deliver import deliver; from rivalbrief.workspace.folder import Workspace\n"
        "workspace = Workspace.open(sys.argv[1])\n"
        "deliver(workspace, Report.model_validate_json(sys.argv[2]), workspace.output)"
    )
    answer, hook.respond = hook.respond, lambda request: run.kill() or Response()
    run = subprocess.Popen([sys.executable, "-c", script, workspace.root, make_report().model_dump_json()])
    assert run.wait(120) < 0
    hook.respond = answer
    [problem] = send(workspace)
    assert "may not have arrived" in problem
    assert [request.path.split("/")[-1] for request in hook.requests] == ["first", "second"]


def test_gaps_go_once_to_the_alert_addresses_without_keys(open_workspace, hook, monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", "tvly-12345678")
    workspace = open_workspace(f"{hook.address}/team", alert_urls=[f"{hook.address}/ops"])
    for _ in range(2):
        assert send(workspace, make_report(problem="tavily: HTTP 401 for tvly-12345678")) == []
    brief, gaps = hook.requests
    assert brief.path.endswith("/team") and gaps.path.endswith("/ops")
    assert "Acme: tavily: HTTP 401" in gaps.json["message"]
    assert b"tvly-12345678" not in brief.body + gaps.body


def test_a_brief_that_was_not_delivered_is_an_alert(open_workspace, hook):
    send(open_workspace("slak://typo", alert_urls=[hook.address]))
    [request] = hook.requests
    assert "Address 1 of delivery.urls" in request.json["message"]


@pytest.mark.parametrize(
    ("content", "told"), [('{"format": 2}', "newer"), ("[]", "damaged"), ("", "damaged")]
)
def test_an_unreadable_record_stops_delivery_but_not_alerts(open_workspace, hook, content, told):
    workspace = open_workspace(hook.address)
    workspace.state.mkdir()
    (record := workspace.state / "deliveries.json").write_text(content)
    [problem] = send(workspace)
    assert told in problem and record.read_text() == content
    assert alert(workspace, "the disk is full") == []
    assert [request.json["type"] for request in hook.requests] == ["failure"]
    assert "the disk is full" in hook.requests[-1].json["message"]


@pytest.mark.parametrize("service", ["json", "markdown", "html", "slack", "mattermost", "discord"])
def test_source_text_stays_text(open_workspace, hook, monkeypatch, service):
    monkeypatch.setattr("apprise.plugins.slack.NotifySlack.webhook_url", hook.url)
    monkeypatch.setattr("apprise.plugins.discord.NotifyDiscord.notify_url", hook.url)
    address = {
        "json": hook.address,
        "markdown": f"{hook.address}?format=markdown",
        "html": f"{hook.address}?format=html",
        "slack": "slack://T1JJ3T3L2/A1BRTD4JD/TIiajkdnlazkcOXrIdevi7FQ",
        "mattermost": f"{hook.url.replace('http', 'mmost')}/3ccdd113474722377935511fc85d3dd4",
        "discord": f"discord://{'1' * 24}/{'t' * 64}",
    }[service]
    assert send(open_workspace(address), make_report(HOSTILE)) == []
    sent = json.dumps(hook.requests[0].json, ensure_ascii=False)
    assert "everyone" in sent and re.search(r"7\\*\*7", sent)
    assert not re.search(r"<!channel|<@U1|@everyone|<https:|\]\(javascript", sent)
    if service in ("html", "slack"):
        assert "&lt;script&gt;" in sent
