"""Draws paragraphs, native tables and native charts on a slide, in its theme's fonts and colours."""

import io
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, datetime, time
from typing import Any, NamedTuple

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_LEGEND_POSITION, XL_TICK_MARK
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Length, Pt
from xlsxwriter import Workbook

from rivalbrief.report.documents.blocks import Chart, Paragraph, Span
from rivalbrief.report.documents.slide_text import cut_to_height, text_height, text_width

Cells = list[list[Span]]

INSET = 7.2  # points between a box's side and its text, and half as many at its top and bottom
INDENT, PARAGRAPH_GAP, CELL_PADDING = 1.1, 0.55, 0.42  # of the type's size
LONGEST_UNBROKEN = 14  # of the type's size: a longer word may be broken in a narrow column
NO_TABLE_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
SERIES_COLOURS = (MSO_THEME_COLOR.ACCENT_1, MSO_THEME_COLOR.ACCENT_2, MSO_THEME_COLOR.ACCENT_3)
PALE = '<a:lumMod val="25000"/><a:lumOff val="70000"/>'
SHORT_NUMBER = '[>=1000000]{sign}0.0#,,"M";[>=10000]{sign}0,"K";{sign}#,##0'
MOST_STRETCH = 1.45
NO_RULE = '<a:{side} {names} w="0"><a:noFill/></a:{side}>'
RULE = (
    '<a:lnB {names} w="{width}"><a:solidFill><a:schemeClr val="{colour}">{tint}'
    "</a:schemeClr></a:solidFill></a:lnB>"
)


class Box(NamedTuple):
    """A rectangle on a slide, in points."""

    left: float
    top: float
    width: float
    height: float

    @classmethod
    def of(cls, shape: Any) -> "Box":
        """Return the place of a shape."""
        return cls(*(Length(value or 0).pt for value in (shape.left, shape.top, shape.width, shape.height)))

    @property
    def lengths(self) -> tuple[Length, ...]:
        """Its left, top, width and height, as python-pptx takes them."""
        return tuple(map(Pt, self))

    @property
    def bottom(self) -> float:
        """How far down the slide it ends."""
        return self.top + self.height

    @property
    def text_width(self) -> float:
        """The width that its margins leave for text."""
        return max(self.width - 2 * INSET, 2 * INSET)

    @property
    def text_height(self) -> float:
        """The height that its margins leave for text."""
        return self.height - INSET

    def split_down(self, height: float) -> tuple["Box", "Box"]:
        """Cut it into a box of that height, and the one below."""
        return self._replace(height=height), self._replace(top=self.top + height, height=self.height - height)

    def split_across(self, width: float, gap: float) -> tuple["Box", "Box"]:
        """Cut it into a box of that width, and the one to its right."""
        taken = width + gap
        return self._replace(width=width), self._replace(left=self.left + taken, width=self.width - taken)


def write_spans(paragraph: Any, spans: Sequence[Span], size: float | None) -> None:
    """Append styled text to a paragraph. Without a size, it takes its placeholder's."""
    for span in spans:
        if span.text == "\n":
            paragraph.add_line_break()
            if size:  # or the line would be as high as the default type
                paragraph._p[-1].get_or_add_rPr().set("sz", str(round(size * 100)))
            continue
        run = paragraph.add_run()
        run.text = span.text
        run.font.bold, run.font.italic = span.bold or None, span.italic or None
        if size:
            run.font.size = Pt(size)
        if span.link:
            run.hyperlink.address = span.link


def write_paragraphs(shape: Any, paragraphs: Sequence[Paragraph], size: float) -> None:
    """Fill a shape with paragraphs. Spacing and indents are set here, since their room was measured."""
    frame = shape.text_frame
    frame.word_wrap, frame.auto_size = True, MSO_AUTO_SIZE.NONE
    frame.vertical_anchor = MSO_ANCHOR.BOTTOM if paragraphs[0].style == "note" else MSO_ANCHOR.TOP
    for number, block in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.line_spacing, paragraph.space_after = 1.0, Pt(0)
        paragraph.space_before = Pt(PARAGRAPH_GAP * size if number else 0)
        properties, is_item = paragraph._p.get_or_add_pPr(), block.style == "bullet"
        properties.set("marL", str(Pt(INDENT * size * block.depth)))
        properties.set("indent", str(Pt(-INDENT * size if is_item else 0)))
        bullets = ['buFont typeface="Arial"', 'buChar char="•"'] if is_item else ["buNone"]
        properties.extend(parse_xml(f"<a:{bullet} {nsdecls('a')}/>") for bullet in bullets)
        write_spans(paragraph, block.spans, size)


def column_widths(rows: Sequence[Cells], size: float, width: float) -> list[float]:
    """Share a table's width out. Short columns get what they need, and the long ones wrap in the rest."""
    least, most = [], []
    for column in zip(*rows, strict=True):
        lines = [line for cell in column for line in "".join(span.text for span in cell).split("\n")]
        word = max((text_width(word, size, True) for line in lines for word in line.split()), default=size)
        least.append(min(word, LONGEST_UNBROKEN * size) + 2 * INSET + 1)
        most.append(max(text_width(line, size, True) for line in lines) + 2 * INSET + 1)
    if sum(most) <= width or sum(least) >= width:
        wanted = most if sum(most) <= width else least
        return [one * width / sum(wanted) for one in wanted]
    # The square root keeps one very long cell from squeezing the other columns to a word each.
    claims = [max(high - low, 0) ** 0.5 for low, high in zip(least, most, strict=True)]
    spare = width - sum(least)
    shares = [low + spare * claim / sum(claims) for low, claim in zip(least, claims, strict=True)]
    widths = list(map(min, shares, most))
    widths[most.index(max(most))] += width - sum(widths)
    return widths


def row_height(row: Cells, size: float, widths: Sequence[float]) -> float:
    """Return the height of a table's row."""
    heights = (text_height(cell, size, _inner(width)) for cell, width in zip(row, widths, strict=True))
    return max(heights) + 2 * CELL_PADDING * size


def fitted_row(row: Cells, size: float, widths: Sequence[float], height: float) -> Cells:
    """Return a row with any cell cut short that is higher than a whole slide's table."""
    room = height - 2 * CELL_PADDING * size
    return [cut_to_height(cell, size, _inner(width), room) for cell, width in zip(row, widths, strict=True)]


def draw_table(slide: Any, rows: Sequence[Cells], box: Box, size: float, widths: Sequence[float]) -> None:
    """Draw a table with a rule under each row. The first row is its header."""
    frame = slide.shapes.add_table(len(rows), len(widths), *box.lengths)
    table = frame.table
    table.horz_banding = False
    frame.element.xpath(".//a:tableStyleId")[0].text = NO_TABLE_STYLE
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Pt(width)
    heights = _spread([row_height(cells, size, widths) for cells in rows], box.height)
    for number, (row, cells) in enumerate(zip(table.rows, rows, strict=True)):
        row.height = Pt(heights[number])
        for cell, spans in zip(row.cells, cells, strict=True):
            cell.margin_top = cell.margin_bottom = Pt(CELL_PADDING * size)
            cell.vertical_anchor = MSO_ANCHOR.MIDDLE
            paragraph = cell.text_frame.paragraphs[0]
            styled = spans if number else [replace(span, bold=True) for span in spans]
            write_spans(paragraph, styled or [Span(" ")], size)
            for run in paragraph.runs:
                run.font.color.theme_color = MSO_THEME_COLOR.TEXT_1
            _rule_under(cell, is_header=not number)


def draw_chart(slide: Any, chart: Chart, box: Box, size: float, day: date) -> None:
    """Draw a bar chart whose data can be edited in PowerPoint."""
    labels = list(dict.fromkeys(bar.label for bar in chart.bars))
    series: dict[str, dict[str, float | None]] = {
        bar.series or chart.title: dict.fromkeys(labels) for bar in chart.bars
    }
    for bar in chart.bars:
        series[bar.series or chart.title][bar.label] = bar.value
    data: Any = CategoryChartData()  # type: ignore[no-untyped-call]
    data.categories = labels
    for name, values in series.items():
        data.add_series(name, values.values())
    kind = XL_CHART_TYPE.COLUMN_CLUSTERED if chart.upright else XL_CHART_TYPE.BAR_CLUSTERED
    frame = slide.shapes.add_chart(kind, *box.lengths, data)
    frame.element.xpath(".//p:cNvPr")[0].set("descr", chart.title)
    drawn = frame.chart
    drawn.part.chart_workbook.update_from_xlsx_blob(_workbook(labels, series, day))
    _style_chart(drawn, chart, size)
    for number, plotted in enumerate(drawn.series):
        plotted.invert_if_negative = False
        plotted.format.fill.solid()
        plotted.format.fill.fore_color.theme_color = SERIES_COLOURS[number % len(SERIES_COLOURS)]
        # Labels are formatted values and no fixed text, so they follow when somebody edits the data.
        plotted.data_labels.show_value, plotted.data_labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
        labels_font = plotted.data_labels.font
        labels_font.size, labels_font.color.theme_color = Pt(round(size * 0.9)), MSO_THEME_COLOR.TEXT_1
        plotted.data_labels.number_format = SHORT_NUMBER.format(sign=f'"{chart.sign}"' if chart.sign else "")


def _style_chart(drawn: Any, chart: Chart, size: float) -> None:
    drawn.font.size, drawn.font.color.theme_color = Pt(size), MSO_THEME_COLOR.TEXT_1
    title = drawn.chart_title.text_frame.paragraphs[0]
    write_spans(title, [Span(chart.title, bold=True)], size)
    title.runs[0].font.color.theme_color = MSO_THEME_COLOR.TEXT_1
    drawn.has_legend = len(drawn.series) > 1
    if drawn.has_legend:
        drawn.legend.position, drawn.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
    drawn.value_axis.visible = drawn.value_axis.has_major_gridlines = False
    if all(bar.size >= 0 for bar in chart.bars):
        drawn.value_axis.minimum_scale = 0
    drawn.category_axis.major_tick_mark = XL_TICK_MARK.NONE
    drawn.category_axis.reverse_order = not chart.upright
    drawn.plots[0].gap_width, drawn.plots[0].vary_by_categories = 45, False


def _workbook(labels: Sequence[str], series: dict[str, dict[str, float | None]], day: date) -> bytes:
    """Return a chart's data as a workbook. python-pptx's own takes "=..." for a formula, and has the time."""
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as workbook:
        workbook.set_properties({"created": datetime.combine(day, time())})
        sheet = workbook.add_worksheet()
        for row, label in enumerate(labels, 1):
            sheet.write_string(row, 0, label)
        for column, (name, values) in enumerate(series.items(), 1):
            sheet.write_string(0, column, name)
            sheet.write_column(1, column, list(values.values()))
    return file.getvalue()


def _spread(heights: Sequence[float], room: float) -> list[float]:
    """Share spare room out among a table's rows below the header, making them as alike as it allows."""
    header, *body = heights
    level = max([min(body, default=0) * MOST_STRETCH, *body])
    while level > 0 and header + sum(max(height, level) for height in body) > room:
        level -= 1
    return [header, *(max(height, level) for height in body)]


def _rule_under(cell: Any, is_header: bool) -> None:
    names = nsdecls("a")
    width, colour, tint = (Pt(1.5), "accent1", "") if is_header else (Pt(0.5), "tx1", PALE)
    rules = [NO_RULE.format(side=side, names=names) for side in ("lnL", "lnR")]
    rules.append(RULE.format(names=names, width=width, colour=colour, tint=tint))
    cell._tc.get_or_add_tcPr().extend(map(parse_xml, rules))


def _inner(width: float) -> float:
    return max(width - 2 * INSET, 1)
