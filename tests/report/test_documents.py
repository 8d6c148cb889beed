"""Word and PDF, and a team's ordinary Word or Markdown file as their template."""

import io
import shutil
import tomllib
from pathlib import Path

import docx
import pypdfium2
import pytest
from docx.oxml.ns import qn
from PIL import Image

from rivalbrief.domain.errors import InputError
from rivalbrief.report.templates import Templates
from rivalbrief.text.markup import one_line
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace
from tests.report.reports import both, event, published, report, revenue, rival, visible
from tests.report.test_escaping import TITLE, everywhere

LAUNCH = event("Acme", "AT&T cuts <5% of #staff for $5 @home", score=2)
CUT = event("Brill", "Brill cuts prices", type="pricing", score=1)
BRIEF = report(rival("Acme", LAUNCH, figures=revenue(3e6, -2e6, 1e6, novelty="new")), rival("Brill", CUT))
HEADINGS = ("1. Executive summary", "Pricing & Packaging", "Funding", "Team lunch", "TOP MOVES THIS WEEK:")


def word_text(folder):
    body = docx.Document(folder / "brief.docx").element.body
    return "\n".join(
        "".join(text.text or "" for text in line.iter(qn("w:t"))) for line in body.iter(qn("w:p"))
    )


def pdf_text(folder):
    pages = pypdfium2.PdfDocument(folder / "brief.pdf")
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pages).split())


def in_order(text, *parts):
    for part in parts:
        assert part in text
        text = text.split(part, 1)[1]


def logo():
    Image.new("RGB", (120, 40), "teal").save(file := io.BytesIO(), "PNG")
    return file


def warnings(root):
    return Templates(Workspace.open(root)).check()


@pytest.fixture
def own(tmp_path):
    (tmp_path / "templates").mkdir()
    return tmp_path / "templates"


@pytest.mark.parametrize("kind", ["weekly", "on-demand"])
def test_word_and_pdf_stand_alone_with_source_links_and_charts(tmp_path, kind):
    folder = published(tmp_path, BRIEF.model_copy(update={"kind": kind}), formats=())
    for text in (word_text(folder), pdf_text(folder)):
        in_order(text, "9–15 March 2026", LAUNCH.headline, "Acme: Revenue", "2025 Q2", "not that it is true")
    word = docx.Document(folder / "brief.docx")
    links = {relation.target_ref for relation in word.part.rels.values() if relation.is_external}
    assert LAUNCH.evidence[0].url in links and all(link.startswith("https://") for link in links)
    assert len(word.inline_shapes) >= 3
    assert LAUNCH.evidence[0].url.encode() in (folder / "brief.pdf").read_bytes()
    assert "chart" not in both(folder)[1]


def test_other_peoples_text_stays_text(tmp_path):
    folder = published(tmp_path, everywhere(TITLE + "\uffff"), formats=())
    assert one_line(TITLE) in word_text(folder)
    assert "<script>a()</script> {{ 7*7 }}" in pdf_text(folder)
    assert not any(
        relation.is_external for relation in docx.Document(folder / "brief.docx").part.rels.values()
    )


def test_a_letter_that_no_font_has_is_reported(tmp_path, caplog):
    published(tmp_path, report(rival("Acme", event("Acme", "Acme ships \U00016ac0"))), formats=("pdf",))
    assert "may show boxes" in caplog.text


def test_only_the_formats_that_are_named_are_written(tmp_path):
    published(tmp_path, BRIEF, formats=("md", "pdf"))
    folder = published(tmp_path, BRIEF, formats=("docx",))
    assert {path.suffix for path in folder.glob("brief.*")} == {".html", ".docx"}
    assert "Also as Word and a spreadsheet" in visible(folder / "brief.html")
    (tmp_path / "rivalbrief.toml").write_text('[output]\nformats = ["Word", "xlsx"]')
    with pytest.raises(InputError, match='"xlsx" is not a format'):
        Workspace.open(tmp_path)


def test_a_draft_is_marked_in_every_format_whatever_the_template(tmp_path, own):
    (own / "brief.html.j2").write_text("<html><body class='ours'>{{ about.span }}</body></html>")
    for draft in (True, False):
        folder = published(tmp_path, BRIEF.model_copy(update={"draft": draft}), formats=())
        pages = [visible(path) for path in (folder / "dossiers/acme.html", folder.parent / "index.html")]
        for text in (*both(folder), *pages, word_text(folder), pdf_text(folder)):
            assert ("Draft" in text) == draft


@pytest.mark.parametrize("styled", [True, False], ids=["heading styles", "bold lines and no styles"])
def test_a_word_template_keeps_its_logo_and_text_and_is_filled_under_its_headings(tmp_path, own, styled):
    template = docx.Document()
    template.sections[0].header.paragraphs[0].add_run().add_picture(logo())
    template.add_heading("Rival radar", 0)
    for heading in HEADINGS:
        template.add_paragraph(heading, "Heading 1" if styled else None)
        template.add_paragraph("Ask Dana about these." if "Pricing" in heading else "")
    template.add_paragraph("Confidential.")
    for name in () if styled else ("List Bullet", "Quote", "Heading 2"):
        template.styles[name].delete()
    template.save(own / "brief.docx")
    (own / "~$brief.docx").write_text("Word's lock")

    assert ["“Team lunch”. Name a section" in warning for warning in warnings(tmp_path)] == [True] * styled
    folder = published(tmp_path, BRIEF, formats=("docx",))
    in_order(
        word_text(folder),
        *("Rival radar", "9–15 March 2026", "Executive summary", LAUNCH.headline),
        *("Packaging", "Ask Dana", CUT.headline, "Funding", "Nothing to report"),
        *("TOP MOVES", LAUNCH.headline, "not that it is true", "Confidential."),
    )
    dossier = published(tmp_path, report(rival("Acme", LAUNCH), kind="on-demand"), formats=("docx",))
    assert "Dana" not in word_text(dossier)
    for path in (folder, dossier):
        assert docx.Document(path / "brief.docx").sections[0].header._element.xpath(".//pic:pic")


def test_a_markdown_template_lays_out_markdown_word_and_pdf(tmp_path, own):
    (own / "logo.png").write_bytes(logo().getvalue())
    sections = "\n\n".join(f"## {heading}" for heading in HEADINGS).replace("Team lunch", "Big news")
    text = f"![](logo.png)\n\n# Rival radar\n\nFür uns.\n\n{sections}\nConfidential."
    (own / "brief.md").write_text(text, "utf-16", newline="\r\n")
    assert "“Big news”" in warnings(tmp_path)[0]
    (own / "headings.toml").write_text('[brief]\n"Sources" = ["Big news"]')
    assert warnings(tmp_path) == []

    for _ in range(2):
        folder = published(tmp_path, BRIEF, formats=())
    for text in (both(folder)[1], word_text(folder), pdf_text(folder)):
        in_order(
            text, "Für uns.", "Packaging", CUT.headline, "Big news", CUT.evidence[0].url, "Confidential."
        )
    assert (folder / "logo.png").exists() and len(docx.Document(folder / "brief.docx").inline_shapes) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("brief.docx", "not a zip", "cannot be read as a Word document"),
        ("brief.md", "Just our letterhead.", "no heading that names a section"),
        ("brief.md", "## Top moves\n{{ about.span }}", "name it brief.md.j2"),
        ("brief.md", "![](gone.png)\n## Top moves", "gone.png is left out"),
        ("brief.dotx", "", "is never used"),
        ("Weekly template.docx", "", "is never used"),
    ],
)
def test_a_file_that_cannot_be_used_is_named_and_the_brief_still_comes(tmp_path, own, name, content, message):
    (own / name).write_text(content)
    [warning] = warnings(tmp_path)
    assert warning.startswith(str(Path("templates", name))) and message in warning
    assert LAUNCH.headline in word_text(published(tmp_path, BRIEF, formats=("docx",)))


@pytest.mark.parametrize("kind", ["brief", "dossier"])
def test_every_listed_synonym_names_a_section(tmp_path, own, kind):
    listed = tomllib.loads((bundled("templates") / "headings.toml").read_text("utf-8"))[kind]
    (own / f"{kind}.md").write_text("".join(f"## {names[-1]}\n" for names in listed.values()))
    assert warnings(tmp_path) == []


def test_the_examples_change_nothing_until_edited_and_then_every_heading_is_used(tmp_path, own):
    plain = word_text(published(tmp_path, BRIEF, formats=("docx",)))
    shutil.copytree(bundled("templates"), own, dirs_exist_ok=True)
    assert word_text(published(tmp_path, BRIEF, formats=("docx",))) == plain
    example = docx.Document(own / "brief.docx")
    example.add_heading("Contact")
    example.add_paragraph("Ours.")
    example.save(own / "brief.docx")
    (own / "brief.md").write_text((own / "brief.md").read_text("utf-8") + "Ours.", "utf-8")
    assert warnings(tmp_path) == []
    assert word_text(published(tmp_path, BRIEF, formats=("docx",))).endswith("Ours.")
