"""A recap's slides are native and editable, fit their boxes, and take the team's template."""

import io
import zipfile
from datetime import date

import pptx
import pytest
from pptx.util import Pt

from rivalbrief.domain.errors import InputError
from rivalbrief.report.documents.blocks import Chart, ChartBar, Span, chart_comment
from rivalbrief.report.documents.slide_shapes import Box
from rivalbrief.report.documents.slide_template import SlideTemplate
from rivalbrief.report.documents.slide_text import text_height
from rivalbrief.workspace import bundled
from tests.files.documents import deck, saved
from tests.privacy.planted import unzipped_text

DAY = date(2026, 7, 1)
CHART = chart_comment(Chart("Moves", [ChartBar("=1+1", "3", 1, 3), ChartBar("Acme", "2", 0.6, 2)], sign="$"))
WORDS = [f"word{number}" for number in range(900)]
ROWS = "".join(f"| Rival {number} | {'Long words about a move. ' * 12} |\n" for number in range(12))
MARKDOWN = (
    f"# Recap\n\nWaypost\n\n## Text\n\n{' '.join(WORDS)}\n\n- {'价格' * 400}\n\n"
    f"## {'A long title ' * 12}\n\nA lead.\n\n| Who | What |\n|---|---|\n{ROWS}\n{CHART}\n\n"
    "---\n\nFrom [wire](https://wire.example/a)\n"
)


def teams_template(tmp_path, keep=lambda layout: True):
    presentation = pptx.Presentation(io.BytesIO(deck(("Last year", "Zanzibar", "Zanzibar"))))
    for number, layout in enumerate(list(presentation.slide_layouts)):
        if not keep(layout):
            for shape in list(layout.placeholders):
                shape.element.getparent().remove(shape.element)
        layout.name = f"Folie {number}"
    (path := tmp_path / "recap.pptx").write_bytes(saved(presentation))
    return path


@pytest.fixture(params=["bundled", "4:3", "titles only"])
def written(request, tmp_path):
    path = {
        "bundled": lambda: bundled("templates") / "recap.pptx",
        "4:3": lambda: teams_template(tmp_path),
        "titles only": lambda: teams_template(tmp_path, lambda layout: layout.name == "Title Only"),
    }[request.param]()
    content = SlideTemplate(path).filled(MARKDOWN, "Recap", DAY)
    assert content == SlideTemplate(path).filled(MARKDOWN, "Recap", DAY)
    return content


def test_nothing_is_lost_and_nothing_leaves_its_box_or_the_slide(written):
    presentation = pptx.Presentation(io.BytesIO(written))
    shapes = [shape for slide in presentation.slides for shape in slide.shapes]
    assert all(slide.shapes.title.text for slide in presentation.slides)
    for shape in shapes:
        assert shape.top + shape.height <= presentation.slide_height
        assert shape.left + shape.width <= presentation.slide_width
        paragraphs = shape.text_frame.paragraphs if shape.has_text_frame else ()
        sized = [one for one in paragraphs if one.runs and one.runs[0].font.size]
        assert all(one.runs[0].font.size >= Pt(10) for one in sized)
        box = Box.of(shape)
        assert (
            sum(text_height([Span(one.text)], one.runs[0].font.size.pt, box.text_width) for one in sized)
            <= box.height
        )
    text = " ".join(shape.text_frame.text for shape in shapes if shape.has_text_frame)
    assert [word for word in text.split() if word.startswith("word")] == WORDS and text.count("价") == 400
    rows = [row.cells[0].text for shape in shapes if shape.has_table for row in list(shape.table.rows)[1:]]
    assert rows == [f"Rival {number}" for number in range(12)]


def test_a_chart_is_native_with_its_labels_as_text_and_no_old_slide_remains(written):
    slides = pptx.Presentation(io.BytesIO(written)).slides
    [chart] = [shape.chart for slide in slides for shape in slide.shapes if shape.has_chart]
    assert (list(chart.plots[0].categories), chart.series[0].values) == (["=1+1", "Acme"], (3, 2))
    workbook = unzipped_text(chart.part.chart_workbook.xlsx_part.blob)
    assert "<t>=1+1</t>" in workbook and "<f>" not in workbook
    assert "https://wire.example/a" in unzipped_text(written) and "Zanzibar" not in unzipped_text(written)
    names = zipfile.ZipFile(io.BytesIO(written)).namelist()
    assert len(names) == len(set(names))


def test_a_template_with_no_title_anywhere_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"recap\.pptx has no layout with a title"):
        SlideTemplate(teams_template(tmp_path, lambda layout: False))


@pytest.mark.parametrize(
    "content", [b"", b"not a deck", (bundled("templates") / "brief.docx").read_bytes()], ids=len
)
def test_a_damaged_template_stops_a_recap_and_only_warns_a_brief(team, content):
    team.watch("Quillon,1")
    team.archive()
    (team.root / "templates").mkdir(exist_ok=True)
    (team.root / "templates/recap.pptx").write_bytes(content)
    result = team.cli("recap", "2026-Q2", "--as-of", "2026-07-01")
    assert result.exit_code == 2 and "recap.pptx cannot be read as a presentation" in result.output
    assert not (team.root / "reports/recaps").exists()
    assert any("recap.pptx cannot be read" in warning for warning in team.run().warnings)
