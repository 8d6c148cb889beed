"""Writes blocks into a Word document, in that document's own styles wherever it has them."""

import io
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import groupby

from docx.document import Document
from docx.enum.table import WD_CELL_VERTICAL_ALIGNMENT
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Cm, Emu, Pt, RGBColor
from docx.table import Table as WordTable
from docx.table import _Cell
from docx.text.paragraph import Paragraph as WordParagraph
from docx.text.run import Run
from PIL import Image

from rivalbrief.report.documents.blocks import (
    BULLET,
    Block,
    Chart,
    ChartBar,
    HeadingBlock,
    Paragraph,
    Picture,
    Span,
    TableBlock,
)

ACCENT, FAINT, SOFT, ALARM, RULE = "17497C", "B6C2CF", "5A5E66", "9D2F1D", "E0DDD5"
CHART_HEIGHT, CHART_WIDTH, COLUMN_WIDTH, WIDEST_PICTURE = Cm(2.4), Cm(8), Cm(1.9), Cm(6)


class WordWriter:
    """Appends blocks to one Word document."""

    def __init__(self, document: Document, pictures: Mapping[str, bytes]) -> None:
        self._document, self._pictures = document, pictures
        # python-docx searches every style each time that one is named, and raises if it is missing.
        self._styles = {(style.name or "").casefold(): style.style_id for style in document.styles}

    def write(self, blocks: Iterable[Block]) -> list[BaseOxmlElement]:
        """Append blocks to the document, and return the elements that they became, so these can be moved."""
        body = self._document.element.body
        before = set(body)
        for block in blocks:
            match block:
                case HeadingBlock():
                    self._heading(block)
                case Paragraph():
                    self._paragraph(block)
                case TableBlock():
                    self._table(block)
                case Chart():
                    self._chart(block)
                case Picture() if block.path in self._pictures:
                    self._picture(self._pictures[block.path])
        return [element for element in body if element not in before]

    def warning(self, text: str) -> BaseOxmlElement:
        """Append a paragraph in bold red, and return its element."""
        paragraph = self._document.add_paragraph()
        run = paragraph.add_run(text)
        run.bold, run.font.color.rgb = True, RGBColor.from_string(ALARM)
        return paragraph._p

    def _styled(self, name: str) -> tuple[WordParagraph, bool]:
        """Append a paragraph in the named style, and return it with whether the document has that style."""
        paragraph = self._document.add_paragraph()
        paragraph._p.style = self._styles.get(name)
        return paragraph, name in self._styles

    def _heading(self, heading: HeadingBlock) -> None:
        paragraph, styled = self._styled(f"heading {heading.level}" if heading.level else "title")
        runs = self._runs(paragraph, heading.spans)
        if not styled:
            paragraph.paragraph_format.keep_with_next = True
            paragraph.paragraph_format.space_before = Pt(10)
            for run in runs:
                run.bold = True

    def _paragraph(self, block: Paragraph) -> None:
        bullet = "list bullet 2" if block.depth > 1 else "list bullet"
        styles = {"bullet": bullet if block.marker == BULLET else "normal", "quote": "quote"}
        paragraph, styled = self._styled(styles.get(block.style, "normal"))
        layout = paragraph.paragraph_format
        if block.style == "bullet" and not (styled and block.marker == BULLET):
            layout.left_indent, layout.first_line_indent = Cm(0.6 * block.depth), Cm(-0.6)
            paragraph.add_run(f"{block.marker}\t")
        elif block.style == "quote" and not styled:
            layout.left_indent = Cm(0.6)
        for run in self._runs(paragraph, block.spans):
            if block.style == "note":
                layout.space_before = Pt(18)
                _small(run)
            elif block.style == "code":
                run.font.name = "Consolas"

    def _runs(self, paragraph: WordParagraph, spans: list[Span]) -> list[Run]:
        runs = []
        for address, linked in groupby(spans, lambda span: span.link):
            holder = paragraph._p
            if address:
                target = paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
                holder = OxmlElement("w:hyperlink", {qn("r:id"): target})
                paragraph._p.append(holder)
            for span in linked:
                run = paragraph.add_run(span.text)
                runs.append(run)
                run.bold, run.italic = span.bold or None, span.italic or None
                holder.append(run._r)
                if address and "hyperlink" in self._styles:
                    run._r.style = self._styles["hyperlink"]
                elif address:
                    run.underline, run.font.color.rgb = True, RGBColor.from_string(ACCENT)
        return runs

    def _picture(self, content: bytes) -> None:
        shape = self._document.add_picture(io.BytesIO(content))
        if shape.width > WIDEST_PICTURE:
            shape.width, shape.height = WIDEST_PICTURE, Emu(shape.height * WIDEST_PICTURE // shape.width)

    def _table(self, block: TableBlock) -> None:
        table = self._document.add_table(len(block.rows), len(block.rows[0]))
        table.rows[0]._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))
        for number, (row, cells) in enumerate(zip(table.rows, block.rows, strict=True)):
            for cell, spans in zip(row.cells, cells, strict=True):
                _underline(cell)
                for run in self._runs(_tight(cell, Pt(2)), spans):
                    run.bold = run.bold or number == 0
        self._document.add_paragraph()

    def _chart(self, chart: Chart) -> None:
        """Draw a chart as a table of bars, so that its labels are real text in the document's typeface."""
        caption = self._document.add_paragraph()
        caption.paragraph_format.keep_with_next, caption.paragraph_format.space_before = True, Pt(8)
        _small(caption.add_run(chart.title)).bold = True
        table = self._columns(chart.bars) if chart.upright else self._rows(chart.bars)
        for row in list(table.rows)[:-1]:
            for cell in row.cells:
                cell.paragraphs[0].paragraph_format.keep_with_next = True
        self._document.add_paragraph().paragraph_format.space_after = Pt(0)

    def _grid(self, rows: int, widths: list[Cm]) -> WordTable:
        table: WordTable = self._document.add_table(rows, len(widths))
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = width
            for cell in column.cells:
                cell.width = width
        return table

    def _columns(self, bars: list[ChartBar]) -> WordTable:
        has_negative = any(bar.size < 0 for bar in bars)
        table = self._grid(3 if has_negative else 2, [COLUMN_WIDTH] * len(bars))
        for column, bar in zip(table.columns, bars, strict=True):
            cells = column.cells
            above, *_, label = paragraphs = [_tight(cell) for cell in cells]
            for paragraph in paragraphs:
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            _underline(cells[0])
            cells[0].vertical_alignment = WD_CELL_VERTICAL_ALIGNMENT.BOTTOM
            _small(above.add_run(f"{bar.text}\n" if bar.size > 0 else bar.text))
            colour = ACCENT if bar is bars[-1] else FAINT
            holder = paragraphs[1] if bar.size < 0 else above
            _draw_bar(holder, bar, colour, Cm(1.2), CHART_HEIGHT * abs(bar.size))
            label.paragraph_format.space_before = Pt(2)
            _small(label.add_run(bar.label))
        return table

    def _rows(self, bars: list[ChartBar]) -> WordTable:
        table = self._grid(len(bars), [Cm(4.5), Cm(10)])
        for row, bar in zip(table.rows, bars, strict=True):
            label, line = (_tight(cell, Pt(1)) for cell in row.cells)
            label.add_run(bar.label)
            _draw_bar(line, bar, ACCENT, CHART_WIDTH * bar.size, Pt(8))
            _small(line.add_run(f" {bar.text}"))
        return table


def _draw_bar(paragraph: WordParagraph, bar: ChartBar, colour: str, width: float, height: float) -> None:
    if bar.size:
        shape = paragraph.add_run().add_picture(
            io.BytesIO(_swatch(colour)), Emu(int(width)), Emu(int(height))
        )
        shape._inline.docPr.set("descr", f"{bar.label}: {bar.text}")


@cache
def _swatch(colour: str) -> bytes:
    """Return a PNG of one colour, which is stretched to make a bar."""
    file = io.BytesIO()
    Image.new("RGB", (16, 16), f"#{colour}").save(file, "PNG")
    return file.getvalue()


def _small(run: Run) -> Run:
    """Make a run small and grey, and return it."""
    run.font.size, run.font.color.rgb = Pt(8), RGBColor.from_string(SOFT)
    return run


def _tight(cell: _Cell, space: Pt = Pt(0)) -> WordParagraph:  # noqa: B008
    """Return a cell's paragraph, set to single spacing with `space` above and below."""
    paragraph: WordParagraph = cell.paragraphs[0]
    layout = paragraph.paragraph_format
    layout.space_before, layout.space_after, layout.line_spacing = space, space, 1
    return paragraph


def _underline(cell: _Cell) -> None:
    borders = OxmlElement("w:tcBorders")
    borders.append(OxmlElement("w:bottom", {qn("w:val"): "single", qn("w:sz"): "4", qn("w:color"): RULE}))
    cell._tc.get_or_add_tcPr().append(borders)
