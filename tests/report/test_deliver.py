import contextlib
import email
import email.policy
import json
import logging
import re
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from aiosmtpd.controller import Controller

import rivalbrief
from rivalbrief.domain.news import Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Report, Sentence
from rivalbrief.domain.scope import Window, digest
from rivalbrief.report.deliver import alert, deliver
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, published, report, revenue, rival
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
    workspace = open_workspace(
        f"{hook.address}/first", f"{hook.address}/second", more="timeout_seconds = 600"
    )
    script = (
        "import sys; from rivalbrief.domain.report import Report\n"
        "from rivalbrief.report.deliver import deliver; from rivalbrief.workspace.folder import Workspace\n"
        "workspace = Workspace.open(sys.argv[1])\n"
        "deliver(workspace, Report.model_validate_json(sys.argv[2]), workspace.output)"
    )
    answer, arrived, killed = hook.respond, threading.Event(), threading.Event()
    hook.respond = lambda request: (arrived.set(), killed.wait(), Response())[-1]
    run = subprocess.Popen([sys.executable, "-c", script, workspace.root, make_report().model_dump_json()])
    while not arrived.wait(0.1):
        assert run.poll() is None
    run.kill()
    assert run.wait() < 0
    killed.set()
    hook.respond = answer
    [problem] = send(workspace)
    assert "may not have arrived" in problem
    assert [request.path.split("/")[-1] for request in hook.requests] == ["first", "second"]


def test_each_channel_of_an_address_gets_one_copy(open_workspace, hook):
    address, down, had = f"{hook.url.replace('http', 'mmost')}/{'a' * 32}?channel=", {"sales"}, []

    def respond(request):
        if request.json["channel"] in down:
            return Response(status=500)
        had.append(request.json["channel"])
        return Response("ok")

    hook.respond = respond
    [problem] = send(open_workspace(f"{address}board,sales"))
    assert "channel 2" in problem and had == ["board"]
    down.clear()
    assert send(open_workspace(f"{address}board,sales,support")) == []
    assert had == ["board", "sales", "support"]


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
    ("content", "message"), [('{"format": 3}', "newer"), ("[]", "damaged"), ("", "damaged")]
)
def test_an_unreadable_record_stops_delivery_but_not_alerts(open_workspace, hook, content, message):
    workspace = open_workspace(hook.address)
    workspace.state.mkdir()
    (record := workspace.state / "deliveries.json").write_text(content)
    [problem] = send(workspace)
    assert message in problem and record.read_text() == content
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
    assert "everyone" in sent and re.search("7\uff0a7" if service == "slack" else r"7\\*\*7", sent)
    assert not re.search(r"<!channel|<@U1|@everyone|<https://evil|\]\(javascript", sent)
    assert "https://news.example/a" in sent
    if service == "slack":
        assert "<https://news.example/a|news.example>" in sent
    if service in ("html", "slack"):
        assert "&lt;script&gt;" in sent


def messages(hook):
    return [(request.json["title"], request.json["message"]) for request in hook.requests]


def test_news_that_a_second_run_finds_is_sent_as_an_update_once(open_workspace, hook):
    workspace = open_workspace(hook.address)
    first, later = event("Acme", "Acme ships Anvil 2", score=2), event("Acme", "Acme cuts prices")
    led_by_another = first.model_copy(update={"id": "other"})
    for events in ([first], [first], [first, later], [led_by_another, later], [later]):
        assert send(workspace, report(rival("Acme", *events))) == []
    (_, brief), (title, update) = messages(hook)
    assert "Anvil 2" in brief and title.endswith("updated")
    assert "cuts prices" in update and "Anvil 2" not in update


def test_a_brief_with_gaps_is_sent_again_when_they_are_fixed_and_not_for_a_dropped_move(open_workspace, hook):
    workspace = open_workspace(hook.address, alert_urls=[f"{hook.address}/ops"])
    moves, broken = [event("Acme", "One"), event("Acme", "Two")], rival("Brill", status="failed")
    for kept, brill in ((moves, broken), (moves[:1], broken), (moves[:1], rival("Brill"))):
        assert send(workspace, report(rival("Acme", *kept), brill)) == []
    assert [request.path.endswith("ops") for request in hook.requests] == [False, True, False]


def test_what_an_earlier_release_delivered_counts_and_later_news_still_goes_out(open_workspace, hook):
    workspace, first = open_workspace(hook.address), event("Acme", "Acme ships Anvil 2")
    workspace.state.mkdir()
    record = {"format": 1, "messages": {"brief 2026-03-16": {digest(hook.address): "sent"}}}
    (workspace.state / "deliveries.json").write_text(json.dumps(record))
    assert send(workspace, report(rival("Acme", first))) == [] and not hook.requests
    send(workspace, report(rival("Acme", first, event("Acme", "Acme cuts prices"))))
    assert "cuts prices" in messages(hook)[0][1]


def test_readers_get_the_summary_and_operators_the_warnings(open_workspace, hook):
    move = event("Acme", "Acme ships Anvil 2")
    reading = Sentence(text="Anvils are getting lighter.", events=(move.id,), interpretation=True)
    brief = report(rival("Acme", move), top=(move.id,), summary=(reading,), warnings=("The export is old.",))
    for _ in range(2):
        send(open_workspace(hook.address, alert_urls=[f"{hook.address}/ops"]), brief)
    (_, readers), (_, operators) = messages(hook)
    assert "A model’s reading: Anvils are getting lighter." in readers and move.evidence[0].url in readers
    assert "The export is old." in operators and "export" not in readers


@pytest.fixture
def mailbox():
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = Controller(inbox := Inbox(), hostname="127.0.0.1", port=port, ready_timeout=30)
    server.start()
    inbox.address = f"mailto://127.0.0.1:{port}?from=briefs@mail.example&to=team@mail.example"
    yield inbox
    server.stop()


def test_mail_is_the_brief_itself_with_the_documents_attached(open_workspace, mailbox):
    workspace, move = open_workspace(mailbox.address), event("Acme", f"Acme ships {HOSTILE}")
    brief = report(rival("Acme", move, figures=revenue(3e6, 2e6, novelty="new")))
    folder = published(workspace.root, brief, formats=("docx",))
    assert deliver(workspace, brief, folder) == deliver(workspace, brief, folder) == []
    [mail] = mailbox
    html = mail.get_body(("html",)).get_content()
    assert "Top moves" in html and "$3M" in html and "&lt;script&gt;" in html
    assert set(re.findall(r'href="(.*?)"', html)) == {move.evidence[0].url}
    assert str(workspace.root) not in html
    attached = {part.get_filename(): part.get_content() for part in mail.iter_attachments()}
    assert attached == {"brief.docx": (folder / "brief.docx").read_bytes()}


@pytest.mark.parametrize("scheme", ["json://127.0.0.1:{}/hook", "mailto://127.0.0.1:{}?from=a@mail.example"])
def test_a_reply_that_drips_holds_up_neither_the_run_nor_its_exit(open_workspace, scheme):
    def drip():
        with listener.accept()[0] as connection, contextlib.suppress(OSError):
            while True:
                connection.send(b"2")
                time.sleep(0.1)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=drip, daemon=True).start()
        workspace = open_workspace(scheme.format(listener.getsockname()[1]), more="timeout_seconds = 1")
        script = (
            "import sys; from rivalbrief.report.deliver import alert\n"
            "from rivalbrief.workspace.folder import Workspace\n"
            "print(alert(Workspace.open(sys.argv[1]), 'failed'))"
        )
        command = [sys.executable, "-c", script, workspace.root]
        assert "not delivered" in subprocess.run(command, capture_output=True, text=True, timeout=40).stdout


def test_a_whole_second_run_on_one_day_sends_only_what_it_found(open_workspace, hook):
    root = open_workspace(hook.address, more='[output]\nformats = ["md"]').root
    (root / "competitors.csv").write_text("name\nNorthwind\n")
    (root / "data/news").mkdir(parents=True)
    stories = {
        "Northwind raises $50 million": "Northwind has raised $50 million in a Series B round.",
        "Northwind to cut 300 jobs": "Northwind will lay off 300 employees in April, the company said.",
    }
    for number, (title, text) in enumerate(stories.items()):
        article = {"url": f"https://news.example/{number}", "title": title, "text": text}
        (root / f"data/news/{number}.jsonl").write_text(json.dumps(article | {"published": "2026-03-11"}))
        rivalbrief.run(root, as_of="2026-03-16")
    rivalbrief.run(root, as_of="2026-03-16")
    (_, brief), (_, update) = messages(hook)
    assert "$50 million" in brief and "300 jobs" in update and "$50 million" not in update
