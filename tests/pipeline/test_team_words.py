"""The team's intro, comments and tips: in every format of one brief, and nowhere else."""

import sqlite3
from contextlib import closing

import docx
import pytest

from rivalbrief.report import selection
from rivalbrief.report.messages import ChatLine, brief_message, chat_body
from rivalbrief.workspace.folder import Workspace
from tests.pipeline.test_edits import edit, events
from tests.pipeline.test_edits_hold import draft
from tests.privacy.planted import text_of
from tests.support.team import DEAL, FUNDING, HIRE, LAUNCH, WEEK_1, WEEK_2, article

WORDS = ["Introone", "Introtwo", "Toptake", "Lowtake", "Tipone", "Tiptwo", "Sendername"]
MARKUP = "<script>x</script> *{{ 7*7 }}* [a](http://evil.example)"


@pytest.fixture
def ids(team):
    """The moves of a draft with an intro, a tip, and comments on a top move and on a minor one."""
    team.write("notes/tips/a.txt", f"From: Sendername\n\nTipone {MARKUP}\n\n## Tiptwo")
    ids = draft(team, *map(article, (FUNDING, LAUNCH, DEAL, HIRE)))
    edit(team, "retype", ids[LAUNCH], "other")
    edit(team, "note", ids[FUNDING], f"Toptake {MARKUP}")
    edit(team, "note", ids[LAUNCH], "Lowtake")
    saved = edit(team, "intro", f"Introone {MARKUP}\n\n# Introtwo")
    assert ids[LAUNCH] not in saved["top"]
    return ids


def formats(team, report):
    """Return the text of the brief in each format."""
    folder = team.root / "reports" / WEEK_1
    message = brief_message(Workspace.open(team.root), report, folder)
    texts = {
        name: text_of((folder / name).read_bytes())
        for name in ("brief.html", "brief.md", "brief.docx", "brief.pdf")
    }
    return texts | {"email": message.html, "chat": chat_body(message.lines, "", "markdown", 4000)}


def assert_each_is_printed_once(team):
    for name, text in formats(team, team.run()).items():
        assert {word: text.count(word) for word in WORDS} == dict.fromkeys(WORDS, 1), name
        assert "unconfirmed" in text.casefold() and "From the field" in text, name
        assert "<script>x" not in text or name == "brief.pdf", name
        assert 'href="http://evil' not in text and "[a](http" not in team.read("brief.md").replace("\\]", "")


def test_they_outlive_a_rerun_and_any_word_limit_and_stay_out_of_next_week(team, ids, monkeypatch):
    monkeypatch.setattr(selection, "WORDS", 10)
    assert_each_is_printed_once(team)
    assert "Toptake" in team.read("dossiers/northwind.html") and "Toptake" in team.read("events.csv")
    assert "Toptake" in team.cli("run", "Northwind", "--as-of", WEEK_1).stdout

    assert team.cli("send").exit_code == 0
    team.archive(article(HIRE, "2026-03-10"), name="later.jsonl")
    later = [team.run(WEEK_2), team.run(audience="external")]
    with closing(sqlite3.connect(team.root / ".rivalbrief/state.sqlite")) as state:
        remembered = "".join(state.iterdump()) + team.written("notes/northwind")
    remembered += "".join(report.model_dump_json() for report in later) + team.written("reports/external")
    assert [word for word in WORDS if word in remembered] == []


def test_an_outline_or_word_template_that_does_not_name_them_prints_them(team, ids):
    team.write("templates/brief.md", "# Ours\n\n## Funding\n\n## Gaps and limits\n")
    template = docx.Document()
    template.add_heading("Top moves")
    template.save(team.root / "templates/brief.docx")
    assert_each_is_printed_once(team)
    team.write("templates/brief.md", "# Ours\n\n## Field intelligence\n\n## Top moves\n\n## Our take\n")
    assert team.run() and team.read("brief.md").count("Tipone") == team.read("brief.md").count("Lowtake") == 1


def test_jinja_templates_that_know_nothing_of_them_print_them(team, ids):
    team.write("templates/brief.html.j2", "<html><body><h1>{{ about.span }}</h1></body></html>")
    team.write("templates/brief.md.j2", "# Ours\n\n## Moves\n\n{{ about.moves }}\n\n---\n\nSmall print\n")
    assert_each_is_printed_once(team)
    markdown = team.read("brief.md")
    assert markdown.index("Introtwo") < markdown.index("## Moves") < markdown.index("Tipone")
    assert markdown.endswith("---\n\nSmall print\n")


def test_an_empty_text_removes_them_a_long_one_is_refused_and_a_merge_keeps_both_comments(team, ids):
    for words, limit in ((["note", ids[DEAL], "x" * 601], "600"), (["intro", "x" * 2001], "2,000")):
        refused = team.cli("edit", WEEK_1, *words)
        assert refused.exit_code == 2 and limit in refused.stderr
    merged = events(edit(team, "merge", ids[FUNDING], ids[LAUNCH]))
    assert merged[ids[FUNDING]]["comment"] == f"Toptake {MARKUP} Lowtake"
    edit(team, "note", ids[FUNDING], "")
    assert edit(team, "intro", "")["intro"] == ""
    assert not any(word in team.written("reports") for word in WORDS[:4])


def test_long_tips_are_cut_in_the_brief_and_whole_in_the_full_list(team):
    team.write("notes/tips/long.txt", "word " * 700 + "Lastword")
    team.write("notes/tips/short.txt", "A short one.")
    draft(team, article(FUNDING))
    assert "A short one." in team.read() and "The whole tip" in team.read() and "Lastword" not in team.read()
    assert "Lastword" in team.read("events.html")


def test_a_chat_message_that_is_too_long_keeps_its_commented_moves():
    lines = [ChatLine("Week"), ChatLine("- " + "x" * 50), ChatLine("- Move", comment="Ours")]
    assert chat_body(lines, "", "text", 40) == "Week\n- Move — Our take: Ours"
