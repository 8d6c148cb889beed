"""A whole Monday in Chromium, from a scripted model's draft to the email that a mail server receives."""

import re
from contextlib import contextmanager
from email.header import decode_header, make_header

import pytest
from playwright.sync_api import expect

from rivalbrief.domain.scope import digest
from rivalbrief.pipeline import run_corrections
from rivalbrief.pipeline.corrections import briefs
from rivalbrief.workspace.folder import Workspace
from tests.privacy.planted import unzipped_text
from tests.report.test_owed import mail  # noqa: F401
from tests.support import model as scripted
from tests.support.servers import Response
from tests.support.team import DEAL, FUNDING, LAUNCH, WEEK_1, WEEK_2, article
from tests.support.webapp import DESKTOP, PHONE, signed_in_client, signed_in_page

SEND = f"/review/{WEEK_1}/send"
INTRO, COMMENT = "Two rivals spent money this week.", "Tailspin is our reseller in Spain."
TIP = "Northwind is offering a year free."
READING = "Contoso gains reach with Tailspin."
HEADLINE = "Northwind takes $50M to enter our market"


@pytest.fixture
def post_office(team, mail):  # noqa: F811
    team.set(delivery__urls=[mail.address("ceo", "sales")], delivery__alert_urls=[mail.address("ops")])
    return mail


def write(scope, opener, text):
    scope.get_by_text(opener, exact=True).click()
    scope.locator("details[open] textarea").fill(text)
    scope.get_by_role("button", name="Save").click()
    expect(scope.locator("details[open]")).to_have_count(0)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_a_monday_with_a_model_and_a_failed_rival(team, model, web, post_office, serve, browser, viewport):
    def assert_fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= viewport["width"]

    team.set(company__name="Waypost", company__profile="We sell card readers to market stalls.")
    team.archive(*map(article, (FUNDING, LAUNCH, DEAL)))
    model.scripts["editor"] = lambda call: (
        scripted.editor(call)
        | {"readings": [{"move": call.move("Tailspin"), "so_what": READING, "action": "Brief sales."}]}
    )
    answer = web.respond
    web.respond = lambda request: Response({}, 500) if b"Fabrikam" in request.body else answer(request)
    drafted = team.run(draft=True)
    assert model.calls and not drafted.complete and not post_office.mails

    with signed_in_page(browser, serve(team.root), viewport=viewport) as page:
        expect(page.locator("#gaps")).to_contain_text("Not fully checked: Fabrikam")
        expect(page.locator("li.move .reading").first).to_contain_text(READING)
        assert not re.search(r"\b[0-9a-f]{8,}\b|rivalbrief (edit|send)", page.locator("main").inner_text())
        assert_fits()
        deal, funding, launch = (
            page.locator("li.move", has_text=text) for text in ("Tailspin", "$50", "Breeze")
        )
        with page.expect_popup() as source:
            deal.locator("p.cite a").click()
        expect(source.value.locator("mark")).to_contain_text(DEAL)

        launch.get_by_role("button", name="Drop").click()
        expect(page.locator("#dropped")).to_contain_text("Breeze")
        write(funding, "Reword", HEADLINE)
        write(deal, "Comment", COMMENT)
        write(page.locator("#opening"), "Write an introduction", INTRO)
        page.get_by_role("link", name="Preview and send").first.click()
        expect(page.locator(".receipts li")).to_have_text(["ceo@us.example", "sales@us.example"])
        preview = page.frame_locator("iframe").locator("body")
        expect(preview).to_contain_text(COMMENT)
        previewed, subject = preview.inner_text(), page.locator(".envelope dd").first.inner_text()
        assert_fits()
        assert not post_office.mails
        page.get_by_role("button", name="Send to 2 recipients").click()
        expect(page.get_by_role("status")).to_contain_text("Sent to 2 recipients.", timeout=90_000)
        expect(page.locator(".receipts li", has_text="✓ Sent")).to_have_count(2)
        expect(page.locator("h1")).to_contain_text("Final")
        page.get_by_role("button", name="Send any new moves").click()
        expect(page.get_by_role("status")).to_contain_text("Everybody is up to date.")

    [received] = [message for message in post_office.mails if "ceo@" in message["to"]]
    assert " ".join(str(make_header(decode_header(received["subject"]))).split()) == subject
    [html] = [part for part in received.walk() if part.get_content_type() == "text/html"]
    for text in (previewed, html.get_payload(decode=True).decode(), team.read()):
        assert INTRO in text and COMMENT in text and "to enter our market" in text and "Fabrikam" in text
        assert "Breeze" not in text and "draft" not in text.lower()
    assert "brief.docx" in [part.get_filename() for part in received.walk()]


def send(client, preview):
    return client.post(SEND, data={"seen": re.search(r'name="seen" value="(\w+)"', preview.text)[1]})


def test_nothing_is_sent_unseen_and_a_failed_mailbox_is_named_and_tried_again(team, post_office, serve):
    team.archive(article(FUNDING), article(DEAL))
    drafted = team.run(draft=True)
    post_office.replies["sales"] = ["451 Come back later"]
    with signed_in_client(serve(team.root)) as client:
        stale = client.get(SEND)
        client.post(f"/review/{WEEK_1}/moves/{drafted.top[0]}/drop")
        refused = send(client, stale)
        assert "nothing was sent" in refused.text and not post_office.mails

        failed = send(client, refused)
        assert "did not reach everyone" in failed.text and "451 Come back later" in failed.text
        assert "Send to 1 recipient" in failed.text
        del post_office.replies["sales"]
        assert "Sent to 1 recipient." in send(client, failed).text
    assert len(post_office.inboxes["ceo"]) == len(post_office.inboxes["sales"]) == 1


def test_a_brief_that_a_run_rewrites_while_sending_waits_is_not_sent(team, post_office, serve, monkeypatch):
    @contextmanager
    def lock_after_a_rerun(workspace):
        monkeypatch.setattr(run_corrections, "weekly_lock", weekly_lock)
        team.archive(article(DEAL), name="more.jsonl")
        team.run(draft=True)
        with weekly_lock(workspace):
            yield

    team.archive(article(FUNDING))
    team.run(draft=True)
    weekly_lock = run_corrections.weekly_lock
    with signed_in_client(serve(team.root)) as client:
        preview = client.get(SEND)
        monkeypatch.setattr(run_corrections, "weekly_lock", lock_after_a_rerun)
        refused = send(client, preview)
        assert "nothing was sent" in refused.text and not post_office.mails
        assert "Sent to 2 recipients." in send(client, refused).text
        assert "Everybody is up to date." in send(client, refused).text  # a colleague had the page open too


def test_an_edit_made_while_a_send_renders_is_not_sent(team, post_office, serve, monkeypatch):
    def edit_and_publish(*arguments):
        monkeypatch.setattr(briefs, "publish", publish)
        colleague.post(f"/review/{WEEK_1}/intro", data={"text": INTRO, "seen": digest("")}).raise_for_status()
        return publish(*arguments)

    team.archive(article(FUNDING))
    team.run(draft=True)
    server, publish = serve(team.root), briefs.publish
    with signed_in_client(server) as client, signed_in_client(server) as colleague:
        preview = client.get(SEND)
        monkeypatch.setattr(briefs, "publish", edit_and_publish)
        sent = send(client, preview)
    parts = [part.get_payload(decode=True) or b"" for copy in post_office.mails for part in copy.walk()]
    texts = "".join(map(unzipped_text, parts))
    assert "Series B" in texts and "spent money" not in texts
    assert "Sent to 2 recipients." in sent.text and "changed while it was being sent" in sent.text
    run_corrections.publish_corrections(Workspace.open(team.root))
    assert INTRO in team.read()


def test_an_edit_made_just_before_a_send_renders_stops_it(team, post_office, serve, monkeypatch):
    def edit_and_open(workspace, as_of):
        monkeypatch.setattr(run_corrections, "_open_brief", open_brief)
        run_corrections.record_correction(workspace, as_of, "intro", [INTRO])
        return open_brief(workspace, as_of)

    team.archive(article(FUNDING))
    team.run(draft=True)
    open_brief = run_corrections._open_brief
    with signed_in_client(serve(team.root)) as client:
        preview = client.get(SEND)
        monkeypatch.setattr(run_corrections, "_open_brief", edit_and_open)
        refused = send(client, preview)
    assert "nothing was sent" in refused.text and not post_office.mails
    assert "The draft mark comes off" in refused.text


def test_a_tip_that_comes_while_a_send_renders_waits_for_the_next_brief(
    team, post_office, serve, monkeypatch
):
    def tip_and_publish(*arguments):
        monkeypatch.setattr(briefs, "publish", publish)
        team.write("notes/tips/a.txt", TIP)
        client.get(f"/review/{WEEK_1}")  # which takes it into the draft
        return publish(*arguments)

    team.archive(article(FUNDING))
    team.run(draft=True)
    publish = briefs.publish
    with signed_in_client(serve(team.root)) as client:
        preview = client.get(SEND)
        monkeypatch.setattr(briefs, "publish", tip_and_publish)
        assert "1 tip that came too late" in send(client, preview).text
    assert [tip.text for tip in team.run(WEEK_2).tips] == [TIP]
