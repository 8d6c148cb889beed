"""A brief is owed to each mailbox until it is delivered, and reaches each of them once."""

import email
import errno
import json
import shutil
import socket
from contextlib import contextmanager
from datetime import date
from email.header import decode_header, make_header

import pytest
from aiosmtpd.controller import Controller
from click.testing import CliRunner

from rivalbrief.cli import main
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.pipeline.corrections.briefs import Brief, publish_corrected
from rivalbrief.report.deliver import brief_receipts, deliver, owe_brief
from rivalbrief.report.messages import ChatLine, Message
from rivalbrief.report.outbox import post
from rivalbrief.report.sending import recipients, recipients_at
from rivalbrief.workspace.folder import Workspace
from tests.report.test_deliver import make_report

FIRST, SECOND = "Competitor brief, 2026-03-16", "Competitor brief, 2026-03-23"


def subject(mail):
    return str(make_header(decode_header(mail["subject"])))


class MailServer:
    """Answers each mailbox with its scripted replies, of which the last repeats."""

    def __init__(self, root):
        self.root, self.replies, self.inboxes, self.mails = root, {}, {}, []

    async def handle_RCPT(self, server, session, envelope, address, options):
        script = self.replies.get(address.partition("@")[0], ["250 OK"])
        reply = script.pop(0) if len(script) > 1 else script[0]
        if reply == "drop":
            server.transport.abort()
        elif reply.startswith("250"):
            envelope.rcpt_tos.append(address)
        return reply

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content))
        for address in envelope.rcpt_tos:
            name = address.partition("@")[0]
            self.inboxes.setdefault(name, []).append(subject(self.mails[-1]).partition(": ")[0])
            if self.replies.get(name) == ["250 then drop"]:
                server.transport.abort()
        return "250 OK"

    def address(self, *names, more=""):
        mailboxes = ",".join(f"{name}@us.example" for name in names)
        return f"mailto://127.0.0.1:{self.port}?from=brief@us.example&to={mailboxes}{more}"

    def workspace(self, *names, more=""):
        settings = (
            f'[delivery]\nurls = ["{self.address(*names, more=more)}"]\n'
            '[limits]\nbackoff_seconds = 0\nattempts = 2\n[output]\nformats = ["md"]\n'
        )
        (self.root / "rivalbrief.toml").write_text(settings)
        return Workspace.open(self.root)


@contextmanager
def mail_server(root):
    server = MailServer(root)
    with socket.create_server(("127.0.0.1", 0)) as free:
        server.port = free.getsockname()[1]
    controller = Controller(server, hostname="127.0.0.1", port=server.port, ready_timeout=30)
    controller.start()
    try:
        yield server
    finally:
        controller.stop()


@pytest.fixture
def mail(tmp_path):
    with mail_server(tmp_path) as server:
        yield server


def publish(workspace, day=16, draft=False):
    report = make_report(day=day).model_copy(update={"draft": draft})
    source = Document(url="https://news.example/a", title="t", text=report.events[0].headline)
    report = Report.model_validate_json(report.model_dump_json().replace('"d"', f'"{source.id}"'))
    return report, publish_corrected(
        workspace, Brief(report=report, documents={source.id: source}), ()
    ).report.folder


def send(workspace, day=16, draft=False):
    return deliver(workspace, *publish(workspace, day, draft))


def states(workspace, day=16):
    receipts = brief_receipts(workspace, date(2026, 3, day))
    return {receipt.recipient.partition("@")[0]: receipt.state for receipt in receipts}


def test_a_dead_mailbox_is_named_and_fails_once_and_the_others_get_one_copy(mail, caplog):
    workspace, mail.replies["gone"] = mail.workspace("ann", "gone", "bob"), ["550 5.1.1 No such user"]
    [problem] = send(workspace)
    assert "gone@us.example: the mail server answered 550 5.1.1 No such user" in problem
    assert send(workspace) == send(workspace, 23) == []
    warnings = [record.getMessage() for record in caplog.records if record.name.startswith("rivalbrief")]
    assert " ".join(warnings).count("gone@us.example") == 2
    assert states(workspace) == {"ann": "sent", "gone": "refused", "bob": "sent"}
    assert send(mail.workspace("bob", "Ann"), 23) == []
    assert mail.inboxes == {"ann": [FIRST, SECOND], "bob": [FIRST, SECOND]}


def test_a_full_disk_at_delivery_is_a_failure_and_the_next_run_sends_the_brief(mail, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    workspace = mail.workspace("ann")
    report, folder = publish(workspace)
    owe_brief(workspace, report)
    with monkeypatch.context() as patch:
        patch.setattr("rivalbrief.report.outbox.Ledger.save", full)
        [problem] = deliver(workspace, report, folder)
    assert "No space left" in problem and mail.inboxes == {}
    assert send(workspace, 23) == []
    assert mail.inboxes == {"ann": [FIRST, SECOND]}


def test_a_brief_that_every_mailbox_refuses_stays_owed(mail):
    workspace, mail.replies["ann"] = mail.workspace("ann"), ["550 Relaying denied"]
    assert len(send(workspace)) == len(send(workspace)) == 1
    mail.replies.clear()
    assert send(workspace, 23) == [] and mail.inboxes == {"ann": [FIRST, SECOND]}


@pytest.mark.parametrize("reply", ["451 Greylisted", "421 Busy", "drop"])
def test_a_passing_refusal_is_tried_again_at_once(mail, reply):
    mail.replies["bob"] = [reply, "250 OK"]
    assert send(mail.workspace("ann", "bob", more="&cc=cy@us.example&bcc=di@us.example")) == []
    assert mail.inboxes == {name: [FIRST] for name in ("ann", "bob", "cy", "di")}


@pytest.mark.parametrize(("reply", "cause"), [("451 Greylisted", "451 Greylisted"), ("drop", "connection")])
def test_next_weeks_run_sends_what_is_owed_even_if_it_writes_a_draft(mail, reply, cause):
    workspace, mail.replies["bob"] = mail.workspace("ann", "bob"), [reply]
    [problem] = send(workspace)
    assert "bob@us.example" in problem and cause in problem
    assert states(workspace) == {"ann": "sent", "bob": "owed"}
    mail.replies.clear()
    assert send(mail.workspace("ann", "bob", "new"), 23, draft=True) == []
    assert mail.inboxes == {"ann": [FIRST], "bob": [FIRST]}
    assert states(workspace, 23) == {"ann": "owed", "bob": "owed"}


def test_a_message_that_the_server_may_have_taken_is_not_repeated(mail):
    workspace, mail.replies["ann"] = mail.workspace("ann"), ["250 then drop"]
    [problem] = send(workspace)
    mail.replies.clear()
    assert "may not have arrived" in problem
    assert send(workspace, 23) == [] and mail.inboxes == {"ann": [FIRST, SECOND]}


def test_a_run_that_ends_before_delivery_leaves_the_brief_owed_and_a_corrected_address_inherits_it(mail):
    workspace = mail.workspace("ann", "bbo")
    owe_brief(workspace, publish(workspace)[0])
    assert send(mail.workspace("ann", "bob"), 23) == send(mail.workspace("ann", "bob", "cy"), 23) == []
    assert mail.inboxes == {"ann": [FIRST, SECOND], "bob": [FIRST, SECOND], "cy": [SECOND]}


@pytest.mark.parametrize("is_deleted", [False, True])
def test_an_owed_brief_is_sent_from_the_record_whatever_became_of_its_folder(mail, is_deleted):
    settings = mail.workspace("ann").root / "rivalbrief.toml"
    settings.write_text(settings.read_text().replace('["md"]', '["docx"]'))
    workspace = Workspace.open(mail.root)
    report, folder = publish(workspace)
    owe_brief(workspace, report)
    for name in ("brief.docx", "report.json"):
        (folder / name).write_text("A reader's change")
    if is_deleted:
        shutil.rmtree(folder)
    assert send(workspace, 23) == [] and mail.inboxes == {"ann": [FIRST, SECOND]}
    [document] = [part for part in mail.mails[0].walk() if part.get_filename() == "brief.docx"]
    assert document.get_payload(decode=True).startswith(b"PK") and (folder / "brief.html").is_file()
    assert [path.parent.name for path in workspace.state.glob("briefs/*/outgoing")] == ["2026-03-23"]


def test_an_owed_brief_that_cannot_be_read_is_named_and_holds_up_no_other(mail):
    workspace = mail.workspace("ann")
    owe_brief(workspace, publish(workspace)[0])
    (workspace.state / "briefs/2026-03-16/outgoing/report.json").write_text("{")
    [problem] = send(workspace, 23)
    assert "2026-03-16 is still owed to ann@us.example" in problem and mail.inboxes == {"ann": [SECOND]}


def test_format_1_counts_for_every_mailbox_of_an_address(mail):
    workspace, address = mail.workspace("ann", "bob"), digest(mail.address("ann", "bob"))
    workspace.state.mkdir()
    stored = {
        "deliveries.json": {"messages": {"brief 2026-03-16": {address: "sent"}}},
        "sent-news.json": {"briefs": {"2026-03-16": {address: ["e"]}}},
    }
    for name, content in stored.items():
        (workspace.state / name).write_text(json.dumps({"format": 1} | content))
    assert states(workspace) == {"ann": "sent", "bob": "sent"}
    assert send(workspace) == [] and not mail.inboxes
    assert not (workspace.state / "sent-news.json").exists()
    report, folder = publish(workspace)
    [rival] = report.competitors
    more = make_report("Northwind cuts prices").events[0].model_copy(update={"id": "f"})
    rival = rival.model_copy(update={"events": (*rival.events, more)})
    assert deliver(workspace, report.model_copy(update={"competitors": (rival,)}), folder) == []
    assert mail.inboxes == {"ann": [f"{FIRST}, updated"], "bob": [f"{FIRST}, updated"]}
    assert subject(mail.mails[-1]) == f"{FIRST}, updated: Northwind cuts prices"


def test_the_subject_is_the_top_move_as_corrected_and_stays_one_plain_header(mail):
    workspace = mail.workspace("ann")
    report, folder = publish(workspace)
    reworded = {"headline": "Café & <b> =?utf-8?q?x?=\r\nBcc: eve@us.example", "stage": "rumoured"}
    assert deliver(workspace, report.with_events(lambda move: move.model_copy(update=reworded)), folder) == []
    [sent] = mail.mails
    assert subject(sent) == f"{FIRST}: Northwind: Rumoured: Café & <b> = ?utf-8?q?x?= Bcc: eve@us.example"
    assert sent["bcc"] is None and list(mail.inboxes) == ["ann"]


def test_any_message_is_kept_until_it_is_delivered(mail):
    workspace, mail.replies["bob"] = mail.workspace("ann", "bob"), ["451 Later"]
    message = Message("Acme cut its price", [ChatLine("Pro is $19", [("acme", "https://a.example")])], "info")
    assert len(post(workspace, "alert acme", message, recipients(workspace))) == 1
    mail.replies.clear()
    assert send(workspace, draft=True) == post(workspace, "alert acme", message, recipients(workspace)) == []
    assert mail.inboxes == {"ann": [message.title], "bob": [message.title]}
    assert "Pro is $19" not in (workspace.state / "deliveries.json").read_text()


@pytest.mark.parametrize(
    "service", ["sendgrid://key:us@us.example", "mailgun://us@us.example/key", "brevo://key:us@us.example"]
)
def test_the_mailboxes_of_a_mail_service_are_recipients_too(service):
    found = recipients_at(f"{service}/ann@us.example/bob@us.example?cc=cy@us.example", "Address 1")
    assert [recipient.label for recipient in found] == ["ann@us.example", "bob@us.example", "cy@us.example"]


def test_a_run_whose_brief_is_not_delivered_exits_1_and_the_next_one_sends_it(mail):
    root, mail.replies["ann"] = mail.workspace("ann").root, ["421 Service not available"]
    (root / "competitors.csv").write_text("name\nNorthwind\n")
    (root / "data/news").mkdir(parents=True)
    for day, title in (("11", "Northwind raises $50 million"), ("18", "Northwind to cut 300 jobs")):
        article = {"url": f"https://news.example/{day}", "title": title, "text": f"{title}."}
        (root / f"data/news/{day}.jsonl").write_text(json.dumps(article | {"published": f"2026-03-{day}"}))
    failed = CliRunner().invoke(main, ["run", "-w", str(root), "--as-of", "2026-03-16"])
    assert failed.exit_code == 1 and "421 Service not available" in failed.stderr
    assert "brief.html" in failed.stdout
    mail.replies.clear()
    assert CliRunner().invoke(main, ["run", "-w", str(root), "--as-of", "2026-03-23"]).exit_code == 0
    assert mail.inboxes == {"ann": [FIRST, SECOND]}
