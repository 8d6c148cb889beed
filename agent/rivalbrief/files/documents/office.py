"""Reads PDF files by page, Word documents by heading, and PowerPoint decks by slide."""

import io
import re
import threading
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import date
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents.section import Contents, DocumentSection, under_headings
from rivalbrief.files.reading import MEGABYTE, Warn, check_size, open_zip
from rivalbrief.files.tables import OLD_OFFICE
from rivalbrief.text.dates import date_in_name, is_date
from rivalbrief.text.markup import one_line, paragraphs

_LONGEST_TITLE = 70  # characters; a longer first line may be the start of a paragraph
_MAX_PAGES = 2_000
_PDFIUM_LOCK = threading.Lock()  # the library is not thread-safe, even for different documents

_LARGEST_XML = 100 * MEGABYTE  # of XML, which takes many times that in memory
_MAX_MARKUP = 3_000_000  # tags and attributes, each of which takes some 150 bytes once parsed
_MAX_PARAGRAPHS = 100_000
_PARAGRAPH_TAG = re.compile(rb"<(?:\w+:)?(?:p|tr)[ />]")
_VISIBLE = "not(ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name()='Fallback'])"
_WORD_NAMESPACES = {"w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main"}


def read_pdf(data: bytes, where: str, warn: Warn) -> Contents:
    """Read a PDF into a section for each page, and warn of pages that look like scans."""
    import pypdfium2

    try:
        with _PDFIUM_LOCK, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > _MAX_PAGES:
                raise InputError(f"{where} has more than the limit of {_MAX_PAGES:,} pages. Split it.")
            pages = [page.get_textpage().get_text_range() for page in pdf]
            scanned = [at + 1 for at, text in enumerate(pages) if not text.strip() and _has_picture(pdf[at])]
            properties = pdf.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{where} is locked with a password. Save it without one.") from None
        raise InputError(f"{where} is damaged, or is no PDF. Copy or save it again.") from None
    if scanned and any(map(str.strip, pages)):
        listed = ", ".join(map(str, scanned[:10]))
        if len(scanned) > 10:
            listed += "…"
        warn(f"{where} has no text on page {listed}. If that is a scan, run text recognition (OCR) on it.")
    sections = [
        DocumentSection(_pdf_paragraphs(text), f"page {number}", f"page={number}")
        for number, text in enumerate(pages, 1)
    ]
    stamp = properties["ModDate"] or properties["CreationDate"]
    return Contents(sections, saved=date_in_name(stamp.removeprefix("D:")[:8]))


def read_word(data: bytes, where: str) -> Contents:
    """Read a Word document into a section for each heading.

    Tables, text boxes and tracked insertions are included. Tracked deletions, hidden text and comments
    are not.
    """
    import docx

    with _opening(data, where, "Word"):
        document = docx.Document(io.BytesIO(data))
        styles = {style.style_id: (style.name or "").lower() for style in document.styles}
        saved = _day_saved(document)
        title, parts = _word_parts(document.element.body, styles)
    return Contents(list(under_headings(parts)), title, saved)


def read_slides(data: bytes, where: str) -> Contents:
    """Read a PowerPoint deck into a section for each slide, with groups, tables and the speaker's notes.

    Hidden slides and hidden shapes are left out.
    """
    import pptx

    with _opening(data, where, "PowerPoint"):
        deck = pptx.Presentation(io.BytesIO(data))
        sections = [
            _slide_section(slide, number)
            for number, slide in enumerate(deck.slides, 1)
            if slide.element.get("show") not in ("0", "false")
        ]
        return Contents(sections, sections[0].title if sections else "", _day_saved(deck))


def _has_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return next(page.get_objects([FPDF_PAGEOBJ_IMAGE]), None) is not None


def _pdf_paragraphs(page: str) -> str:
    """Join the lines of a PDF page into paragraphs. A date, and a first line like a title, stand alone."""
    lines = re.sub("[\x02\ufffe]", "", page).strip().splitlines()  # PDFium's marks for a broken word
    lines = [f"\n{line}\n" if is_date(line.removeprefix("Date:").strip()) else line for line in lines]
    if len(lines) > 1 and len(lines[0]) < _LONGEST_TITLE and not lines[1][:1].islower():
        lines[0] += "\n"
    return paragraphs("\n".join(lines))


@contextmanager
def _opening(data: bytes, where: str, program: str) -> Iterator[None]:
    """Check an Office file's format and size, and turn errors in parsing it into InputError."""
    if data.startswith(OLD_OFFICE):
        raise InputError(f"{where} has a password or an old format. Save it from {program} with neither.")
    with open_zip(data, where) as archive:
        size = sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml"))
        check_size(size, f"The text of {where}", _LARGEST_XML)
        _check_markup(archive, where)
        try:
            yield
        except Exception as error:  # the libraries raise errors of many kinds for a missing or broken part
            raise InputError(f"{where} is damaged, or is no {program} file. Save it again.") from error


def _check_markup(archive: zipfile.ZipFile, where: str) -> None:
    """Refuse an Office file whose XML would take too much time or memory to parse, before parsing any."""
    markup = paragraph_count = 0
    for name in archive.namelist():
        if "/media/" in name:
            continue
        with archive.open(name) as part:
            while block := part.read(MEGABYTE):
                markup += block.count(b"<") - block.count(b"</") + block.count(b'="')
                paragraph_count += len(_PARAGRAPH_TAG.findall(block))
                if markup > _MAX_MARKUP or paragraph_count > _MAX_PARAGRAPHS:
                    raise InputError(
                        f"{where} is past the limit of {_MAX_PARAGRAPHS:,} paragraphs or "
                        f"{_MAX_MARKUP:,} pieces of formatting. Split it, or save it as PDF."
                    )


def _day_saved(file: Any) -> date | None:
    stamp = file.core_properties.modified
    return stamp.date() if stamp else None


def _xpath(element: Any, path: str) -> Any:
    import lxml.etree

    return lxml.etree._Element.xpath(element, path, namespaces=_WORD_NAMESPACES)


def _word_parts(body: Any, styles: dict[str, str]) -> tuple[str, list[tuple[int, str, list[str]]]]:
    """Return a Word document's title, and each heading's level, text and paragraphs."""
    with_text = f".//*[(self::w:tr or self::w:p) and .//w:r and not(ancestor::w:tr) and {_VISIBLE}]"
    title, parts = "", [(0, "", list[str]())]
    for block in _xpath(body, with_text):
        if not (text := _word_text(block)):
            continue
        style = styles.get("".join(_xpath(block, "w:pPr/w:pStyle/@w:val")), "")
        if style == "title" and not title:
            title = text
        if level := re.fullmatch(r"heading (\d)", style):
            parts.append((int(level[1]), text, []))
        elif outline := _xpath(block, "w:pPr/w:outlineLvl[@w:val < 9]/@w:val"):
            parts.append((int(outline[0]) + 1, text, []))
        else:
            parts[-1][2].append(text)
    return title, parts


def _word_text(block: Any) -> str:
    """Return the text of a table row or a paragraph. Text boxes are left out: they come as paragraphs."""
    if block.tag.endswith("}tr"):
        cells = (" ".join(map(_word_text, _xpath(cell, ".//w:p"))) for cell in _xpath(block, "w:tc"))
        return " | ".join(filter(None, map(one_line, cells)))
    runs = _xpath(block, f".//w:r[{_VISIBLE} and not(w:rPr/w:vanish[not(@w:val='0' or @w:val='false')])]")
    return one_line("".join(run.text for run in runs if next(run.iterancestors(block.tag)) is block))


def _slide_section(slide: Any, number: int) -> DocumentSection:
    heading = slide.shapes.title
    title = one_line(heading.text) if heading is not None and _is_shown(heading) else ""
    spoken = []
    if slide.has_notes_slide and (notes := slide.notes_slide.notes_text_frame) is not None:
        spoken = [paragraph.text for paragraph in notes.paragraphs]

    def joined(lines: list[str]) -> str:
        return "\n\n".join(line for line in map(one_line, lines) if line and line != title)

    text = joined([*_shape_lines(slide.shapes), *spoken])
    return DocumentSection(text, f"slide {number}", f"slide={number}", title, speakers_notes=joined(spoken))


def _is_shown(shape: Any) -> bool:
    return not shape.element.xpath("*/p:cNvPr[@hidden='1' or @hidden='true']")


def _shape_lines(shapes: Any) -> Iterator[str]:
    for shape in filter(_is_shown, shapes):
        if shape.has_text_frame:
            yield from (paragraph.text for paragraph in shape.text_frame.paragraphs)
        elif getattr(shape, "has_table", False):
            yield from (" | ".join(cell.text for cell in row.cells) for row in shape.table.rows)
        else:
            yield from _shape_lines(getattr(shape, "shapes", ()))
