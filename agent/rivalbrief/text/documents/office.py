"""A Word document by its headings, and a PowerPoint deck by its slides."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.text.documents.section import Contents, DocumentSection, under_headings
from rivalbrief.text.files import MEGABYTE, check_size, open_zip
from rivalbrief.text.markup import one_line
from rivalbrief.text.workbooks import OLD_OFFICE

LARGEST_TEXT = 100 * MEGABYTE  # of XML, which takes many times that in memory
SEEN = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])"
W = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}


def read_word(data: bytes, where: str) -> Contents:
    """With tables, text boxes and tracked insertions; without tracked deletions, hidden text or comments."""
    import docx

    with _opening(data, where, "Word"):
        document = docx.Document(io.BytesIO(data))
        styles = {style.style_id: (style.name or "").lower() for style in document.styles}
        saved = _saved(document)
    title, parts = "", [(0, "", list[str]())]
    for block in _find(document.element.body, f"(.//w:tr | .//w:p)[not(ancestor::w:tr) and {SEEN}]"):
        if not (text := _word_text(block)):
            continue
        style = styles.get("".join(_find(block, "w:pPr/w:pStyle/@w:val")), "")
        if style == "title" and not title:
            title = text
        if level := re.fullmatch(r"heading (\d)", style):
            parts.append((int(level[1]), text, []))
        elif outline := _find(block, "w:pPr/w:outlineLvl[@w:val < 9]/@w:val"):
            parts.append((int(outline[0]) + 1, text, []))
        else:
            parts[-1][2].append(text)
    return Contents(list(under_headings(parts)), title, saved)


def read_slides(data: bytes, where: str) -> Contents:
    """With groups, tables and the speaker's notes."""
    import pptx

    with _opening(data, where, "PowerPoint"):
        deck = pptx.Presentation(io.BytesIO(data))
        sections = [_slide(slide, number) for number, slide in enumerate(deck.slides, 1)]
        return Contents(sections, sections[0].title if sections else "", _saved(deck))


@contextmanager
def _opening(data: bytes, where: str, program: str) -> Iterator[None]:
    if data.startswith(OLD_OFFICE):
        raise InputError(f"{where} has a password or an old format. Save it from {program} with neither.")
    with open_zip(data, where) as archive:
        size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        check_size(size, f"The text of {where}", LARGEST_TEXT)
        try:
            yield
        except (KeyError, ValueError, SyntaxError, AttributeError) as error:  # a part is missing or broken
            raise InputError(f"{where} is damaged, or is no {program} file. Save it again.") from error


def _saved(file: Any) -> date | None:
    stamp = file.core_properties.modified
    return stamp.date() if stamp else None


def _find(element: Any, path: str) -> Any:
    import lxml.etree

    return lxml.etree._Element.xpath(element, path, namespaces=W)


def _word_text(block: Any) -> str:
    """A table's row, or a paragraph without the text boxes in it, which come as paragraphs of their own."""
    if block.tag.endswith("}tr"):
        cells = (" ".join(map(_word_text, _find(cell, ".//w:p"))) for cell in _find(block, "w:tc"))
        return " | ".join(filter(None, map(one_line, cells)))
    runs = _find(block, f".//w:r[{SEEN} and not(w:rPr/w:vanish[not(@w:val='0' or @w:val='false')])]")
    return one_line("".join(run.text for run in runs if next(run.iterancestors(block.tag)) is block))


def _slide(slide: Any, number: int) -> DocumentSection:
    title = one_line(slide.shapes.title.text) if slide.shapes.title is not None else ""
    lines = list(_shape_lines(slide.shapes))
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        lines += [paragraph.text for paragraph in notes.paragraphs]
    text = "\n\n".join(line for line in map(one_line, lines) if line and line != title)
    return DocumentSection(text, f"slide {number}", f"slide={number}", title)


def _shape_lines(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shape_lines(getattr(shape, "shapes", ()))
