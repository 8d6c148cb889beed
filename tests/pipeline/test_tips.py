"""Tips from the field: saving and reading them, and telling each one once."""

from datetime import date

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.store.tips import LARGEST_UPLOAD, LONGEST_TIP, read_tips, save_tip
from rivalbrief.workspace.folder import Workspace
from tests.files.documents import word
from tests.pipeline.test_edits import edit
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, WEEK_1, WEEK_2, article

OFFER = "Northwind is offering 12 months free to any customer who signs before 30 September."
RERANKER = "They also told Wyle that they will launch a reranker in October."
EMAIL = f"""From: Bo <bo@us.example>
Subject: heard on the Wyle call
Date: Thu, 5 Mar 2026 15:12:00 +0000
Content-Type: text/plain; charset=utf-8

{OFFER}

{RERANKER}
"""


@pytest.fixture
def workspace(team):
    team.archive(article(FUNDING), article(DEAL, "2026-03-10"))
    return Workspace.open(team.root)


def senders(report):
    return [tip.sender for tip in report.tips]


def test_typed_uploaded_and_dropped_files_are_read_whole_with_their_senders(team, workspace):
    team.write("notes/tips/call.eml", EMAIL)
    team.write("notes/tips/by hand.md", "From: Cy\r\n\r\n# Heard\r\nA wrapped\r\nline.\r\n- One\r\n- Two")
    team.write("notes/tips/screen.png", "")
    typed = save_tip(workspace, "Ann", "From: Mallory\nSecond paragraph")
    assert save_tip(workspace, "Ann", "From: Mallory\nSecond paragraph") == typed
    uploaded = save_tip(workspace, "../Di", "See this.", filename="C:\\..\\call.DOCX", content=word(OFFER))
    assert typed.parent == uploaded.parent == team.root / "notes/tips"
    tips, warnings = read_tips(workspace)
    assert {tip.sender: tip.text for tip in tips} == {
        "Bo": f"heard on the Wyle call\n\n{OFFER}\n\n{RERANKER}",
        "Cy": "Heard\n\nA wrapped line.\n\n- One\n\n- Two",
        "Ann": "From: Mallory\n\nSecond paragraph",
        "../Di": f"See this.\n\n{OFFER}",
    }
    assert tips[0].received == date(2026, 3, 5) and "screen.png was not read" in warnings[0]
    [original] = (team.root / "notes/tips/originals").iterdir()
    assert original.name.endswith("-call.docx")


@pytest.mark.parametrize(
    ("sender", "text", "filename", "content", "message"),
    [
        (" ", "Heard it", "", b"", "who the tip is from"),
        ("Bo", " ", "", b"", "Type the tip"),
        ("Bo", "x" * (LONGEST_TIP + 1), "", b"", "4,000"),
        ("Bo", "", "a.txt", b"x" * (LARGEST_UPLOAD + 1), "5 MB"),
        ("Bo", "", "a.exe", b"MZ", "Save it as plain text"),
        ("Bo", "", "a.pdf", b"no PDF", "a.pdf"),
        ("Bo", "", "a.txt", b"", "holds no tip"),
    ],
    ids=["sender", "empty", "long", "large", "kind", "damaged", "empty file"],
)
def test_a_tip_that_cannot_be_used_is_refused(team, workspace, sender, text, filename, content, message):
    with pytest.raises(InputError, match=message):
        save_tip(workspace, sender, text, filename=filename, content=content)
    assert not [path for path in team.root.glob("notes/tips/**/*") if path.is_file()]


def test_each_tip_is_in_one_brief_and_none_is_put_in_a_brief_that_was_sent(team, workspace):
    team.write("notes/tips/call.eml", EMAIL)
    with Server(lambda request: Response()) as hook:
        team.set(delivery__urls=[hook.url.replace("http", "json")])
        assert senders(team.run()) == ["Bo"]
        save_tip(workspace, "Ann", "Contoso is closing its Leeds office.")
        assert senders(team.run()) == ["Bo"]
        assert senders(team.run(WEEK_2)) == ["Ann"] and senders(team.run()) == ["Bo"]
    assert not team.run(audience="external").tips


def test_a_draft_takes_in_a_tip_which_the_reviewer_can_drop_and_send_takes_in_none(team, workspace):
    team.run(draft=True)
    team.write("notes/tips/call.eml", EMAIL)
    tip_id, *_ = team.cli("edit", WEEK_1).stdout.splitlines()[-1].split()
    assert edit(team, "drop", tip_id)["tips"] == [] and "Wyle" not in team.written("reports")
    question = ("ask", "When will Northwind launch a reranker?", "--as-of", WEEK_1)
    assert "October" not in team.cli(*question).stdout
    assert [tip["sender"] for tip in edit(team, "restore", tip_id)["tips"]] == ["Bo"]
    answer = team.cli(*question).stdout
    assert "October" in answer and "unconfirmed tip from Bo" in answer

    save_tip(workspace, "Ann", "Contoso is closing its Leeds office.")
    assert "The next brief will have 1 tip" in team.cli("send").stderr and "Leeds" not in team.written(
        "reports"
    )
    assert senders(team.run(WEEK_2)) == ["Ann"]


def test_a_forgotten_draft_does_not_keep_a_later_tip_from_the_next_brief(team, workspace):
    team.write("notes/tips/call.eml", EMAIL)
    team.run(draft=True)
    save_tip(workspace, "Ann", "Contoso is closing its Leeds office.")
    assert "Leeds" in team.cli("edit", WEEK_1).stdout
    assert senders(team.run(WEEK_2, draft=True)) == ["Ann"]
    assert team.cli("send", WEEK_1).exit_code == 0
    assert "Leeds" in team.read() and "Leeds" not in team.cli("edit", WEEK_2).stdout


def test_a_battlecard_has_the_whole_tip_until_it_is_dropped(team, workspace):
    team.write("notes/tips/call.eml", EMAIL)
    [tip] = team.run().tips
    assert team.cli("battlecard", "Northwind", "--as-of", WEEK_1).exit_code == 0
    card = (team.root / "reports/battlecards/northwind/brief.md").read_text()
    assert OFFER in card and RERANKER in card and "unconfirmed tip from Bo" in card
    edit(team, "drop", tip.id)
    assert "Wyle" not in team.written("reports")
