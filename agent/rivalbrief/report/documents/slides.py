"""Lays blocks out on slides, in the presentation's own layouts. Lengths are in points.

Text goes into the layout's placeholders, and tables and charts go below it. What does not fit in small type
continues on another slide.
"""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date
from typing import Any, cast

from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Pt

from rivalbrief.report.documents.blocks import Block, Chart, HeadingBlock, Paragraph, Span, TableBlock
from rivalbrief.report.documents.slide_shapes import (
    INDENT,
    PARAGRAPH_GAP,
    Box,
    Cells,
    column_widths,
    draw_chart,
    draw_table,
    fitted_row,
    row_height,
    write_paragraphs,
    write_spans,
)
from rivalbrief.report.documents.slide_text import cut_to_height, split_at_height, text_height

USUAL_HEIGHT = 540  # of a slide. The sizes of type are for that, and are scaled to any other.
TEXT_SIZES, LEAD_SIZE, TABLE_SIZES, NOTE_SIZE = (20, 18, 16, 14), 15, (15, 14, 13, 12), 10
SMALLEST_TITLE, USUAL_TITLE = 10, 32
GAP, MARGIN = 12, 0.06
CHART_SHARE = 0.42  # of the width, beside a table
TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
TEXTS = (PP_PLACEHOLDER.BODY, PP_PLACEHOLDER.OBJECT, PP_PLACEHOLDER.SUBTITLE)
FOOTERS = (PP_PLACEHOLDER.FOOTER, PP_PLACEHOLDER.SLIDE_NUMBER)


def title_placeholder(page: Any) -> Any:
    """Return the title of a slide or a layout, or None."""
    return next(iter(_placeholders(page, TITLES)), None)


def text_placeholders(page: Any) -> list[Any]:
    """Return the placeholders of a slide or a layout that take running text, the largest first."""
    return sorted(_placeholders(page, TEXTS), key=lambda shape: -shape.width * shape.height)


class SlideWriter:
    """Appends slides to one presentation."""

    def __init__(self, deck: Any, cover: Any, content: Any, day: date) -> None:
        self._deck, self._cover, self._content, self._day = deck, cover, content, day
        self._width, self._height = deck.slide_width.pt, deck.slide_height.pt
        self._scale = min(self._height / USUAL_HEIGHT, self._width / USUAL_HEIGHT * 3 / 4)
        self._area = self._content_area()

    def write(self, blocks: Sequence[Block]) -> None:
        """Append the slides of one heading, which is the first of the blocks."""
        if not (blocks and isinstance(heading := blocks[0], HeadingBlock)):
            return
        paragraphs = [block for block in blocks if isinstance(block, Paragraph)]
        text = [paragraph for paragraph in paragraphs if paragraph.style != "note"]
        if heading.level == 1:
            self._title_slide(heading.spans, text)
            return
        note = [span for paragraph in paragraphs if paragraph.style == "note" for span in paragraph.spans]
        size = NOTE_SIZE * self._scale
        note = cut_to_height(note, size, self._area.text_width, self._area.height / 5)
        note_height = text_height(note, size, self._area.text_width) + GAP if note else 0
        area, note_box = self._area.split_down(self._area.height - note_height)
        figures = [block for block in blocks if isinstance(block, TableBlock | Chart)]
        for number, slide in enumerate(self._filled_slides(text, figures, area)):
            self._set_title(slide, [*heading.spans, *([Span(" (continued)")] if number else [])])
            if note:
                shape = slide.shapes.add_textbox(*note_box.lengths)
                shape.name = "Sources"
                write_paragraphs(shape, [Paragraph(note, "note")], size)
            self._finish(slide)

    def _filled_slides(
        self, text: list[Paragraph], figures: list[TableBlock | Chart], area: Box
    ) -> Iterator[Any]:
        """Yield as many slides as the text and the figures need, each with its content and no title yet."""
        lead_size = LEAD_SIZE * self._scale
        lead_height = _height(text, lead_size, area)
        if not figures or lead_height > area.height / 3:
            sizes = [size * self._scale for size in TEXT_SIZES]
            size = next((size for size in sizes if _height(text, size, area) <= area.height), sizes[-1])
            for page in _pages(text, size, area):
                slide = self._deck.slides.add_slide(self._content)
                self._set_text(slide, page, size, area)
                yield slide
            text = []
        whole = list(figures)
        while figures:
            slide, box = self._deck.slides.add_slide(self._content), area
            if text:
                lead, box = area.split_down(lead_height)
                self._set_text(slide, text, lead_size, lead)
            text, figures = [], self._draw(slide, figures, box, continues=figures[0] not in whole)
            yield slide

    def _draw(
        self, slide: Any, figures: list[TableBlock | Chart], box: Box, continues: bool
    ) -> list[TableBlock | Chart]:
        """Draw the first figure, or on a wide slide that and a chart after it. Returns what is left."""
        first, *rest = figures
        size, is_wide = TABLE_SIZES[-1] * self._scale, self._width > 1.5 * self._height
        if isinstance(first, Chart):
            is_pair = is_wide and rest and isinstance(rest[0], Chart)
            boxes = box.split_across(box.width / 2 - GAP, 2 * GAP) if is_pair else (box,)
            for figure, place in zip(figures, boxes, strict=False):
                draw_chart(slide, cast(Chart, figure), place, size, self._day)
            return figures[len(boxes) :]
        if is_wide and rest and isinstance(chart := rest[0], Chart):
            narrow, beside = box.split_across(box.width * (1 - CHART_SHARE), 2 * GAP)
            if _table_height(first.rows, size, narrow.width) <= box.height:
                draw_chart(slide, chart, beside, size, self._day)
                box, rest = narrow, rest[1:]
        left = self._draw_table(slide, first.rows, box, TABLE_SIZES[-1:] if continues else TABLE_SIZES)
        return [TableBlock([first.rows[0], *left]), *rest] if left else rest

    def _draw_table(self, slide: Any, rows: list[Cells], box: Box, choices: Sequence[int]) -> list[Cells]:
        """Draw as many of a table's rows as fit, in the largest type that holds all. Returns the others."""
        sizes = [size * self._scale for size in choices]
        size = next((size for size in sizes if _table_height(rows, size, box.width) <= box.height), sizes[-1])
        widths = column_widths(rows, size, box.width)
        header, *body = rows
        room = box.height - row_height(header, size, widths)
        heights = [row_height(row, size, widths) for row in body]
        count = max(1, sum(sum(heights[:end]) <= room for end in range(1, len(body) + 1)))
        if len(body) - count == 1 and count > 2:  # no row stands alone on the next slide
            count -= 1
        shown = [fitted_row(row, size, widths, room) for row in body[:count]]
        draw_table(slide, [header, *shown], box, size, widths)
        return body[count:]

    def _title_slide(self, title: list[Span], text: list[Paragraph]) -> None:
        slide = self._deck.slides.add_slide(self._cover)
        self._set_title(slide, title)
        spans = [span for paragraph in text for span in (Span("\n"), *paragraph.spans)][1:]
        subtitles = _placeholders(slide, [PP_PLACEHOLDER.SUBTITLE]) or text_placeholders(slide)
        if spans and subtitles:
            _write_fitted(
                subtitles[0], spans, min(TEXT_SIZES[0] * self._scale, _inherited_size(subtitles[0]))
            )
        elif spans:
            above = Box.of(title_placeholder(slide))
            box = Box(above.left, above.bottom, above.width, self._height * (1 - MARGIN) - above.bottom)
            _write_fitted(slide.shapes.add_textbox(*box.lengths), spans, LEAD_SIZE * self._scale)
        self._finish(slide, footers=False)

    def _set_title(self, slide: Any, spans: list[Span]) -> None:
        title = title_placeholder(slide)
        _write_fitted(title, spans, _inherited_size(title), is_title=True)

    def _set_text(self, slide: Any, paragraphs: list[Paragraph], size: float, box: Box) -> None:
        shape = next(iter(text_placeholders(slide)), None)
        if shape is None:
            shape = slide.shapes.add_textbox(*box.lengths)
        elif Box.of(shape) != box:
            shape.left, shape.top, shape.width, shape.height = box.lengths
        write_paragraphs(shape, paragraphs, size)

    def _finish(self, slide: Any, footers: bool = True) -> None:
        """Remove the placeholders that stayed empty, and add the layout's footer and slide number."""
        for shape in list(slide.placeholders):
            if not (shape.has_text_frame and shape.text_frame.text):
                shape.element.getparent().remove(shape.element)
        if not footers:
            return
        for shape in _placeholders(slide.slide_layout, FOOTERS):
            if shape.has_text_frame and shape.text_frame.text:
                copy = deepcopy(shape.element)
                for link in copy.xpath(".//a:hlinkClick"):  # its address is kept with the layout
                    link.getparent().remove(link)
                copy.xpath(".//p:cNvPr")[0].set("id", str(max(one.shape_id for one in slide.shapes) + 1))
                slide.shapes.element.insert_element_before(copy, "p:extLst")

    def _content_area(self) -> Box:
        """Return the content layout's box for text if that is large, or else the room under its title."""
        for shape in text_placeholders(self._content)[:1]:
            if (box := Box.of(shape)).width * box.height > 0.3 * self._width * self._height:
                return box
        top = min(Box.of(title_placeholder(self._content)).bottom + GAP, self._height / 2)
        bottom = self._height * (1 - 1.5 * MARGIN)
        return Box(self._width * MARGIN, top, self._width * (1 - 2 * MARGIN), bottom - top)


def _placeholders(page: Any, kinds: Sequence[PP_PLACEHOLDER]) -> list[Any]:
    """Return the placeholders of some kinds that have a place and are not written vertically."""
    return [
        shape
        for shape in page.placeholders
        if shape.placeholder_format.type in kinds
        and shape.width
        and shape.height
        and shape.element.ph_orient != "vert"
    ]


def _inherited_size(placeholder: Any) -> float:
    """Return the size of type that a slide's placeholder gets from its layout and its master."""
    layout = placeholder.part.slide_layout
    is_title = placeholder.placeholder_format.type in TITLES
    own = [layout.placeholders.get(idx=placeholder.placeholder_format.idx)]
    parents = _placeholders(layout.slide_master, TITLES if is_title else TEXTS)
    sizes = [size for shape in own + parents for size in shape.element.xpath(".//a:lvl1pPr/a:defRPr/@sz")]
    style = "titleStyle" if is_title else "bodyStyle"
    sizes += layout.slide_master.element.xpath(f"p:txStyles/p:{style}/a:lvl1pPr/a:defRPr/@sz")
    return int(sizes[0]) / 100 if sizes else USUAL_TITLE


def _write_fitted(shape: Any, spans: list[Span], usual: float, is_title: bool = False) -> None:
    """Write a title or a subtitle, in smaller type than usual if its box needs that."""
    box, size = Box.of(shape), usual
    measured = [replace(span, bold=True) for span in spans] if is_title else spans  # as a theme may set it
    while size > SMALLEST_TITLE and text_height(measured, size, box.text_width) > box.text_height:
        size -= 1
    shape.text_frame.word_wrap = True
    paragraph = shape.text_frame.paragraphs[0]
    write_spans(paragraph, cut_to_height(spans, size, box.text_width, box.text_height), None)
    if size != usual or not is_title:
        for run in paragraph.runs:
            run.font.size = Pt(size)


def _paragraph_width(paragraph: Paragraph, size: float, box: Box) -> float:
    return box.text_width - paragraph.depth * INDENT * size


def _height(paragraphs: Sequence[Paragraph], size: float, box: Box) -> float:
    """Return the height of a box that holds these paragraphs."""
    heights = (text_height(one.spans, size, _paragraph_width(one, size, box)) for one in paragraphs)
    return sum(height + PARAGRAPH_GAP * size for height in heights) + box.height - box.text_height


def _pages(paragraphs: Sequence[Paragraph], size: float, box: Box) -> Iterator[list[Paragraph]]:
    """Share paragraphs out among boxes. Only one that fills a box alone is split."""
    page: list[Paragraph] = []
    for paragraph in paragraphs:
        if page and _height([*page, paragraph], size, box) > box.height:
            yield page
            page = []
        while paragraph.spans and _height([paragraph], size, box) > box.height:
            width, height = _paragraph_width(paragraph, size, box), box.text_height - PARAGRAPH_GAP * size
            start, rest = split_at_height(paragraph.spans, size, width, height)
            yield [replace(paragraph, spans=start)]
            paragraph = replace(paragraph, spans=rest)
        page.append(paragraph)
    if page:
        yield page


def _table_height(rows: Sequence[Cells], size: float, width: float) -> float:
    widths = column_widths(rows, size, width)
    return sum(row_height(row, size, widths) for row in rows)
