"""Other people's text stays text in HTML, Markdown, CSV, notes and the terminal."""

import csv

import lxml.html
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from rivalbrief.domain.figures import QueryResult
from rivalbrief.domain.news import Analysis, Withheld
from rivalbrief.domain.report import Answer, Note
from rivalbrief.report.formatting import markdown_text, web_address
from rivalbrief.report.notes import write_notes
from rivalbrief.report.plain import summary
from rivalbrief.report.spreadsheets import spreadsheet_text
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import event, page, published, report, revenue, rival, visible

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
TITLE = (
    '=HYPERLINK("x") <script>a()</script> {{ 7*7 }} [x](javascript:a()) "><img src=x> \x1b[2J\x07\u202e|\n# b'
)


def everywhere(text, **fields):
    reading = Analysis(so_what=text, action=text)
    move = event(text, text, quote=f"So: {text}", url="javascript:a()", analysis=reading, stage="rumoured")
    competitor = rival(
        text,
        move,
        status="partial",
        tier=1,
        description=text,
        problems=(text,),
        remarks=(text,),
        figures=revenue(2e6, 1e6, novelty="new", source=text, conflicts=(text,)),
        queries=(QueryResult(sql=text, columns=(text,), rows=((text,),)),),
        notes=(Note(path=text, text=text),),
    )
    withheld = (Withheld(competitor=text, what="finding", reason=text, url="javascript:a()"),)
    return report(competitor, company=text, analyst=text, warnings=(text,), withheld=withheld, **fields)


@pytest.mark.parametrize(
    "fields",
    [{}, {"kind": "on-demand", "answer": Answer(question=TITLE, searched=(TITLE,))}],
    ids=["weekly", "asked"],
)
def test_a_title_full_of_markup_stays_text(tmp_path, fields):
    brief = everywhere(TITLE, **fields)
    folder = published(tmp_path, brief)
    write_notes(Workspace.open(tmp_path), brief)

    trees = [page(path) for path in tmp_path.rglob("*.html")]
    trees += [
        lxml.html.fromstring(MARKDOWN.render(path.read_text("utf-8"))) for path in tmp_path.rglob("*.md")
    ]
    for tree in trees:
        assert not tree.xpath("//img | //script[contains(., 'a()')] | //a[contains(@href, 'javascript:')]")
        assert not tree.xpath("//h1[. = 'b']")
    pasted = lxml.html.fromstring(MARKDOWN.render((folder / "brief.md").read_text("utf-8"))).text_content()
    assert one_line(TITLE) in pasted
    assert one_line(TITLE) in visible(folder / "brief.html")

    with (folder / "events.csv").open(encoding="utf-8-sig", newline="") as file:
        assert next(csv.DictReader(file))["title"] == f"'{one_line(TITLE)}"
    written = [
        path.read_text("utf-8") for path in tmp_path.rglob("*") if path.suffix in (".html", ".md", ".csv")
    ]
    for text in (summary(brief), *written):
        assert not set(text) & set("\x1b\x07\u202e")
    assert "{{ 7*7 }}" in summary(brief)


@given(st.text(" ab1.#*_-+=`~[]()<>!&;|\\{}:\n", min_size=1).filter(str.strip))
def test_markdown_renders_the_very_characters(text):
    for frame, tag in (("{}", "p"), ("- {}", "li"), ("### {}", "h3"), ("| h |\n|---|\n| {} |", "td")):
        [element] = lxml.html.fromstring(MARKDOWN.render(frame.format(markdown_text(text)))).xpath(f"//{tag}")
        assert (element.text, len(element)) == (one_line(text), 0)


@pytest.mark.parametrize("cell", ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " \r=1", "\x00=1"])
def test_no_cell_is_a_formula(cell):
    assert spreadsheet_text(cell).startswith("'")


@pytest.mark.parametrize(
    "url", ["javascript:a()", "data:text/html,x", "file:///a", "//a.example", "http://", "http://["]
)
def test_only_web_addresses_are_links(url):
    assert web_address(url) == ""


def test_an_address_cannot_leave_its_link():
    assert web_address('https://a.example/x y)"<?q=1&r=%20') == "https://a.example/x%20y%29%22%3C?q=1&r=%20"
