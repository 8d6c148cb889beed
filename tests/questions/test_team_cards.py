"""Battlecards that the team writes, and that runs keep fresh."""

import docx
import lxml.html
import pypdfium2
import pytest

from rivalbrief.report.documents.blocks import parse
from rivalbrief.report.kinds.card_text import as_markdown, card_blocks
from rivalbrief.report.one_page import FITS, Fit, print_fit
from rivalbrief.store.reports import load_report
from tests.questions.test_battlecard import FOLDER, card, read
from tests.support.quillon import AS_OF, pricing_page
from tests.support.team import article

PATH = "notes/battlecards/quillon.md"
TEXT = """# Quillon

## Why we lose
- Their Pro plan is $30 per user, against our $25.
  - Most of all in **small** deals.

## Questions to ask
1. Who answers the phone?
2. Is <script>alert(1)</script> <b>text</b>?

| Feature | Us | Quillon |
|---|---|---|
| Reranking | Yes | No |
"""


def html(team, folder=FOLDER):
    return lxml.html.fromstring((team.root / folder / "brief.html").read_bytes())


def test_the_teams_text_comes_first_with_its_structure_in_every_format(quillon):
    quillon.set(output__formats=["html", "md", "docx", "pdf"])
    quillon.write(PATH, TEXT)
    markdown = card(quillon)
    assert markdown.split("\n## ")[1].startswith("From our team") and markdown.count("Reranking") == 1
    assert "### Why we lose" in markdown and "| Reranking | Yes | No |" in markdown and "<b>" not in markdown
    first = html(quillon).xpath("//main//section")[0]
    assert first.xpath(".//h3/text()") == ["Why we lose", "Questions to ask"]
    assert first.xpath(".//td/text()") == ["Reranking", "Yes", "No"] and not first.xpath(".//script")
    assert first.xpath(".//li")[-1].text_content() == "2. Is <script>alert(1)</script> <b>text</b>?"
    word = docx.Document(quillon.root / FOLDER / "brief.docx")
    styles = {paragraph.text: paragraph.style.name for paragraph in word.paragraphs}
    assert (
        styles["Why we lose"].startswith("Heading")
        and "2.\tIs <script>alert(1)</script> <b>text</b>?" in styles
    )
    assert [cell.text for cell in word.tables[0].rows[1].cells] == ["Reranking", "Yes", "No"]
    [sheet] = pypdfium2.PdfDocument(quillon.root / FOLDER / "brief.pdf")
    assert "1. Who answers the phone?" in sheet.get_textpage().get_text_range()


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        "**They say:** cheap\n**We say:** *slow*, see [a test](https://a.example/x_y)\nand ask",
        '<!--chart {"title": "x"}-->\n\n![logo](../.env) a_b_c 2 * 3 &amp; \\# x',
        "3. three\n\n   goes on\n4. four\n   - under\n     1. deep\n\n> said\n\n```\n## code <b>\n```",
    ],
)
def test_the_markdown_of_a_card_says_what_the_team_wrote(text):
    blocks = card_blocks(text, "Quillon")

    def outline(parsed):
        return [
            (
                block.kind,
                vars(block).get("marker"),
                "".join(span.text for span in vars(block).get("spans", ())).split(),
            )
            for block in parsed
        ]

    assert outline(parse(as_markdown(blocks))) == outline(blocks)


def test_an_ordinary_note_keeps_its_headings_and_table(team):
    team.watch("Nearfield,1")
    team.archive(
        article("Nearfield BYOC is now generally available on AWS and Azure.", "2026-07-30", title="BYOC")
    )
    table = "| Feature | Corvex | Nearfield |\n|---|---|---|\n| Reranking | Yes | No |\n"
    team.write("notes/nearfield.md", f"# Nearfield\n\n## Why we lose\n- Storage.\n\n## Features\n\n{table}")
    team.cli("battlecard", "Nearfield", "--as-of", "2026-08-10")
    page = html(team, "reports/battlecards/nearfield")
    assert page.xpath("//h3/text()") == ["Why we lose", "Features"] and "Reranking" in page.xpath(
        "//td/text()"
    )


def test_a_first_weekly_card_has_six_months_of_moves_at_no_cost(quillon, model):
    quillon.run(AS_OF)
    page = read(quillon)
    assert (
        "Stenwick" in page
        and len(load_report(quillon.root / FOLDER).events) == 3
        and "Moves of 15 February" in page
    )
    assert not any("Stenwick" in call.question for call in model.of("analyst"))


def test_a_card_on_any_tier_is_kept_fresh_and_asks_the_agent_nothing(quillon):
    (quillon.root / "notes/battlecards").mkdir()
    (quillon.root / "notes/battlecards/Tarnwell.md").write_text("Does Tarnwell answer your calls?", "utf-16")
    report = quillon.run(AS_OF)
    assert "answer your calls" in read(quillon, "reports/battlecards/tarnwell")
    assert not any(rival.answers for rival in report.competitors)


def test_the_card_and_the_terminal_are_told_of_a_contradiction_in_a_draft_too(quillon, caplog):
    quillon.write(PATH, TEXT)
    quillon.write("notes/battlecards/quilon.md", "A slip of the pen.")
    quillon.run(AS_OF, draft=True)
    fact = "now says $40 per user per month for Pro"
    assert fact in caplog.text and "quilon.md is on no card" in caplog.text
    assert fact in quillon.cli("battlecard", "Quillon", "--as-of", AS_OF).output
    assert read(quillon).count("Out of date") == 1 and fact in html(quillon).text_content()


def test_our_prices_stand_beside_theirs(quillon):
    quillon.write("data/pages/us/pricing-2026-08-01.html", pricing_page("$25"))
    card(quillon)
    theirs, ours = html(quillon).xpath("//div[@class='pair']/div")
    assert "$40" in theirs.text_content() and "$25" in ours.text_content()


def test_the_text_survives_a_rename_and_stays_internal(quillon):
    quillon.write(PATH, TEXT)
    quillon.write("competitors.csv", "name,aliases,tier\nQuill Cloud,Quillon,1\n")
    assert "Reranking" in card(quillon, folder="reports/battlecards/quill-cloud")
    card(quillon, "--audience", "external", folder="reports/external/battlecards/quill-cloud")
    assert "Reranking" not in quillon.written("reports/external")


def test_a_text_that_is_too_long_is_refused_by_name(quillon):
    quillon.write(PATH, "word " * 7_000)
    result = quillon.cli("battlecard", "Quillon", "--as-of", AS_OF)
    assert result.exit_code == 2 and PATH in result.stderr and "30,000 characters" in result.stderr


def test_bullets_and_rows_pasted_from_other_programs_are_a_list_and_a_table():
    pasted = "•\tCheap\n•\tSlow\n\n\tUs\tThem\nSSO\tYes\tNo"
    typed = "- Cheap\n- Slow\n\n| | Us | Them |\n|---|---|---|\n| SSO | Yes | No |"
    assert card_blocks(pasted, "Quillon") == card_blocks(typed, "Quillon")


def test_a_full_card_loses_our_parts_before_it_shrinks_below_eight_points():
    def fit(team_lines):
        ours = "<p class='cut-1'>A figure</p>" * 20 + "<p class='cut-2'>Advice</p>" * 20
        return print_fit("<p>The team says so.</p>" * team_lines + ours)

    assert [fit(lines) for lines in (10, 55, 75, 95, 200)] == [*FITS, Fit(scale=1, cuts=0)]


def test_ticks_and_crosses_can_be_told_apart_in_the_pdf(quillon):
    quillon.write(PATH, "Ours ✅ theirs ❌")
    card(quillon)
    page = pypdfium2.PdfDocument(quillon.root / FOLDER / "brief.pdf")[0]
    assert "Ours ✓ theirs ✗" in page.get_textpage().get_text_range()
