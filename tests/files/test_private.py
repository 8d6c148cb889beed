"""What is never read: Slack's private conversations, hidden slides, and what surrounds a forwarded email."""

import io
import json
from datetime import date
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest

from rivalbrief.domain.scope import Window
from rivalbrief.files.documents import read_document
from rivalbrief.files.documents.slack_messages import read_slack
from rivalbrief.store.notes import Notes
from tests.files.documents import deck, email, saved, slack, zipped
from tests.support.news import NORTHWIND, search, workspace

DAY = date(2026, 3, 16)
YEAR = Window(start=date(2026, 1, 1), end=DAY)
PUBLIC, SECRET = "Northwind came up in the Alder deal.", "I have an interview at Northwind."


def listed(**entry):
    return json.dumps([entry]).encode()


STANDARD = {"channels.json": listed(id="C1", name="compete"), "compete/2026-03-04.json": slack(PUBLIC)}
FULL = STANDARD | {
    "dms.json": listed(id="D024BE91L"),
    "groups.json": listed(id="G1", name="falcon"),
    "mpims.json": listed(id="G2", name="mpdm-ann--bob-1"),
    "D024BE91L/2026-03-04.json": slack(SECRET),
    "falcon/2026-03-04.json": slack(SECRET),
    "falcon/attachments/2026-03-04-offer.txt": SECRET.encode(),
    "mpdm-ann--bob-1/2026-03-04.json": slack(SECRET),
    "__uploads/F1/2026-03-04-offer.txt": SECRET.encode(),
}
LAYOUTS = {
    "full": FULL,
    "in a folder": {f"Our export/{name}": content for name, content in FULL.items()},
    "lists deleted": STANDARD | {"falcon/2026-03-04.json": slack(SECRET)},
    "list damaged": STANDARD | {"groups.json": b'[{"id": "G', "falcon/2026-03-04.json": slack(SECRET)},
    "a channel of one name in two teams": {f"teams/sales/{name}": data for name, data in STANDARD.items()}
    | {
        "teams/board/groups.json": listed(id="G1", name="compete"),
        "teams/board/compete/2026-03-04.json": slack(SECRET),
    },
    "flagged": STANDARD
    | {
        "channels.json": b'[{"id": "C1", "name": "compete"}, {"id": "C2", "is_private": true}]',
        "C2/2026-03-04.json": slack(SECRET),
    },
    "loose": STANDARD | {"history.txt": slack(SECRET).decode().encode("utf-16")},
    "transcript": STANDARD | {"dms/2026-03-04.txt": f"[2026-03-04 10:00:00] <ann> {SECRET}".encode()},
}


def put(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)


def read(space, folder):
    """Return the texts about Northwind that a folder gives, and the warnings."""
    if folder == "notes":
        notes = Notes(space, "internal", DAY)
        return [note.text for note in notes.about(NORTHWIND)], notes.warnings
    results, warnings = search(space, "archive", window=YEAR)
    return [document.text for document in results.documents], warnings


@pytest.mark.parametrize("folder", ["notes", "data/news"])
@pytest.mark.parametrize("packed", [False, True])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_public_channels_are_read(tmp_path, layout, packed, folder):
    space, files = workspace(tmp_path), LAYOUTS[layout]
    put(tmp_path / folder, {"slack.zip": zipped(files)} if packed else files)
    texts, warnings = read(space, folder)
    assert texts == [PUBLIC]
    assert len([warning for warning in warnings if "Slack" in warning]) == 1
    assert not any(name in str(warnings) for name in ("falcon", "mpdm", "D024"))


def test_a_channel_is_read_only_while_the_list_calls_it_public(tmp_path):
    space = workspace(tmp_path)
    put(space.news, {"compete/2026-03-04.json": slack(PUBLIC)})
    texts, (warning,) = read(space, "data/news")
    assert not texts and "channels.json" in warning
    put(space.news, {"channels.json": STANDARD["channels.json"]})
    assert read(space, "data/news") == ([PUBLIC], [])
    put(space.news, {"groups.json": listed(id="G1", name="compete")})
    assert read(space, "data/news")[0] == []


def test_hidden_slides_and_shapes_are_left_out():
    import pptx

    slides = pptx.Presentation(
        io.BytesIO(deck(("Bid", SECRET, SECRET), ("A", SECRET, ""), ("B", PUBLIC, "")))
    )
    slides.slides[0].element.set("show", "0")
    slides.slides[1].shapes[1].element.xpath("*/p:cNvPr")[0].set("hidden", "1")
    contents = read_document(saved(slides), "a.pptx", pytest.fail)
    assert [(part.place, part.text) for part in contents.sections] == [("slide 2", ""), ("slide 3", PUBLIC)]
    assert contents.title == "A"


TITLE, COMMENT = "Northwind raises $40 million", "Keep this quiet: we can undercut Northwind at $24."
STORY = "Northwind has raised $40 million.\n\nSign in: https://depot.example/login?token=a8f3c9d2e1b74455"
SENDER = "Depot Journal <news@depot.example>"
GMAIL = (
    f"---------- Forwarded message ---------\nFrom: {SENDER}\nDate: Tue, Jan 6, 2026 at 8:00 AM\n"
    f"Subject: {TITLE}\nTo: <priya@us.example>\n\n{STORY}"
)
APPLE = f"From: {SENDER}\nSubject: {TITLE}\nDate: 6 January 2026 at 08:00:00 GMT\n\n{STORY}"
FORWARDS = {
    "gmail": f"{COMMENT}\n\n{GMAIL}\n\n-- \nPriya, who says: {COMMENT}",
    "twice": f"See.\n\nFrom: Priya\nSent: 2 March 2026 09:00\nSubject: FW: look\n\n{COMMENT}\n\n{GMAIL}",
    "apple": "Begin forwarded message:\n\n> " + APPLE.replace("\n", "\n> ") + f"\n\n{COMMENT}",
    "outlook": f"<p>{COMMENT}</p><div><b>From:</b> Depot Journal<br><b>Sent:</b> Tuesday, January 6, 2026 "
    f"8:00 AM<br><b>To:</b> Priya<br><b>Subject:</b> {TITLE}</div><p>{STORY.replace('Sign', '<p>Sign')}</p>",
    "german": f"{COMMENT}\n\nVon: {SENDER}\nGesendet: Di., 6. Jan. 2026 um 08:00 Uhr\nAn: Priya\n\n{STORY}",
    "swedish": f"{COMMENT}\n\nFrån: {SENDER}\nSkickat: 2026-01-06 08:00\nÄmne: {TITLE}\n\n{STORY}",
    "reply": f"{COMMENT}\n\nOn Tue, 6 Jan 2026 at 08:00, {SENDER}\nwrote:\n> " + STORY.replace("\n", "\n> "),
}


def as_attachment():
    original = EmailMessage()
    original["Subject"], original["Date"] = TITLE, "Tue, 06 Jan 2026 08:00:00 +0000"
    original.set_content(STORY)
    message = message_from_bytes(email("Northwind, look", COMMENT), policy=policy.default)
    message.add_attachment(original)
    return bytes(message)


@pytest.mark.parametrize("style", [*FORWARDS, "attached"])
def test_a_forwarded_newsletter_is_news_alone_and_on_its_own_day(tmp_path, style):
    space = workspace(tmp_path)
    content = email(f"Fwd: {TITLE}", FORWARDS[style]) if style in FORWARDS else as_attachment()
    put(space.news, {"fwd.eml": content})
    results, warnings = search(space, "archive", window=YEAR)
    (found,) = results.documents
    assert (found.title, found.published, warnings) == (TITLE, date(2026, 1, 6), [])
    assert found.text == "Northwind has raised $40 million.\n\nSign in: depot.example"


@pytest.mark.parametrize(("folder", "has_comment"), [("notes", True), ("notes/public", False)])
def test_the_comment_on_a_forward_is_a_note_of_the_team_and_never_public(tmp_path, folder, has_comment):
    space = workspace(tmp_path)
    put(tmp_path / folder, {"fwd.eml": email(f"Fwd: {TITLE}", FORWARDS["gmail"])})
    text = " ".join(read(space, "notes")[0])
    assert "has raised" in text and "token" not in text and ("$24" in text) == has_comment


def test_labelled_lines_in_a_newsletter_are_no_forward():
    text = "Northwind opens a depot.\n\nDate: March 4, 2026 10:00\n\nContact: Jo <jo@depot.example>"
    (section,) = read_document(email(TITLE, text), "a.eml", pytest.fail).sections
    assert section.text == text


@pytest.mark.parametrize(("folder", "is_read"), [("notes", True), ("notes/public", False)])
def test_a_forward_with_no_quoted_header_is_never_public(tmp_path, folder, is_read):
    space = workspace(tmp_path)
    put(tmp_path / folder, {"fwd.eml": email(f"Fwd: {TITLE}", f"{COMMENT}\n\n{STORY}")})
    texts, warnings = read(space, "notes")
    assert ("$24" in " ".join(texts)) == is_read
    assert any("Save the original email" in warning for warning in warnings) != is_read


def test_a_comment_in_a_public_markdown_note_is_left_out(tmp_path):
    space = workspace(tmp_path)
    put(tmp_path / "notes/public", {"northwind.md": f"{PUBLIC} <!-- {COMMENT}\n\n{SECRET} -->".encode()})
    assert read(space, "notes")[0] == [PUBLIC]


def posted(**message):
    return STANDARD | {
        "compete/2026-03-04.json": json.dumps([{"ts": "1772618400.0", "text": ""} | message]).encode()
    }


def forward(text, **origin):
    return {"is_share": True, "text": text, "fallback": text} | origin


def rich(text):
    paragraph = {"type": "rich_text_section", "elements": [{"type": "text", "text": text}]}
    return [{"type": "rich_text", "elements": [paragraph]}]


@pytest.mark.parametrize("folder", ["notes", "data/news"])
@pytest.mark.parametrize(
    "message",
    [
        {"attachments": [forward(PUBLIC, channel_id="C1", from_url="https://us.example/archives/C1/p17")]},
        {
            "attachments": [
                forward("", message_blocks=[{"channel": "C1", "message": {"blocks": rich(PUBLIC)}}])
            ]
        },
        {"attachments": [{"color": "good", "fields": [{"value": PUBLIC}]}]},
        {"blocks": [{"type": "section", "text": {"type": "mrkdwn", "text": PUBLIC}}, {"type": "divider"}]},
        {"text": PUBLIC, "blocks": rich(PUBLIC)},
        {
            "text": PUBLIC,
            "attachments": [{"from_url": "https://wire.example/2019", "title": "Northwind opens"}],
        },
        {"attachments": [forward(PUBLIC, attachments=[forward(SECRET, channel_id="D024BE91L")])]},
    ],
    ids=["forward", "forward's blocks", "app's fields", "app's blocks", "styled", "preview", "nested"],
)
def test_forwards_and_apps_messages_are_read_once(tmp_path, folder, message):
    put(tmp_path / folder, {"slack.zip": zipped(posted(**message))})
    assert read(workspace(tmp_path), folder) == ([PUBLIC], [])


@pytest.mark.parametrize("folder", ["notes", "data/news"])
@pytest.mark.parametrize(
    "origin",
    [
        {"channel_id": "D024BE91L"},
        {"channel_id": "C9", "channel_name": "compete"},
        {"channel_name": "falcon"},
        {"is_share": False, "from_url": "https://us.example/archives/G1/p1772618400"},
        {"message_blocks": [{"channel": "G1", "message": {"blocks": rich(SECRET)}}]},
        {"private_channel_prompt": True},
    ],
)
def test_a_forward_from_a_private_conversation_stays_private(tmp_path, folder, origin):
    put(tmp_path / folder, posted(text=PUBLIC, attachments=[forward(SECRET, **origin)]))
    texts, (warning,) = read(workspace(tmp_path), folder)
    assert texts == [PUBLIC] and "forwarded" in warning and "falcon" not in warning


def test_a_forward_of_an_old_message_is_not_news(tmp_path):
    space = workspace(tmp_path)
    put(space.news, posted(text="fyi", attachments=[forward(PUBLIC, channel_id="C1", ts="1767607200.0")]))
    (document,) = search(space, "archive", window=YEAR)[0].documents
    assert (document.text, document.published) == (PUBLIC, date(2026, 1, 5))


def test_an_apps_preview_and_a_private_channels_name_are_not_read():
    preview = {"app_unfurl_url": "https://docs.example/1", "text": "The board's paper of 2019"}
    message = {"ts": "1772700000.1", "text": "See <#G7|buy-orvane> and <#C1|news>", "attachments": [preview]}
    (section,) = read_slack(json.dumps([message]), "notes/slack/news/a.json", {"C1"}, pytest.fail)
    assert section.text == "See #channel and #news"
