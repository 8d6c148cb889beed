"""A PDF, page by page."""

import re
import threading
from contextlib import closing
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.text.dates import date_in_name, is_date
from rivalbrief.text.decoding import Warn
from rivalbrief.text.documents.section import Contents, DocumentSection
from rivalbrief.text.markup import paragraphs

TITLE = 70  # characters; a longer first line may be the start of a paragraph
MOST_PAGES = 2_000
PDFIUM = threading.Lock()  # the library is not thread-safe, even for different documents


def read_pdf(data: bytes, where: str, warn: Warn) -> Contents:
    import pypdfium2

    try:
        with PDFIUM, closing(pypdfium2.PdfDocument(data)) as pdf:
            if len(pdf) > MOST_PAGES:
                raise InputError(f"{where} has more than the limit of {MOST_PAGES:,} pages. Split it.")
            pages = [page.get_textpage().get_text_range() for page in pdf]
            blank = [at + 1 for at, text in enumerate(pages) if not text.strip() and _has_picture(pdf[at])]
            properties = pdf.get_metadata_dict()
    except pypdfium2.PdfiumError as error:
        if "password" in str(error).lower():
            raise InputError(f"{where} is locked with a password. Save it without one.") from None
        raise InputError(f"{where} is damaged, or is no PDF. Copy or save it again.") from None
    if blank and any(map(str.strip, pages)):
        listed = ", ".join(map(str, blank[:10])) + "…" * (len(blank) > 10)
        warn(f"{where} has no text on page {listed}. If that is a scan, run text recognition (OCR) on it.")
    sections = [
        DocumentSection(_paragraphs(text), f"page {number}", f"page={number}")
        for number, text in enumerate(pages, 1)
    ]
    stamp = properties["ModDate"] or properties["CreationDate"]
    return Contents(sections, saved=date_in_name(stamp.removeprefix("D:")[:8]))


def _has_picture(page: Any) -> bool:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return next(page.get_objects([FPDF_PAGEOBJ_IMAGE]), None) is not None


def _paragraphs(page: str) -> str:
    """A PDF has only lines. A date, and a first line that the next does not go on from, stand alone."""
    lines = re.sub("[\x02\ufffe]", "", page).strip().splitlines()  # PDFium's marks for a broken word
    lines = [f"\n{line}\n" if is_date(line.removeprefix("Date:").strip()) else line for line in lines]
    if len(lines) > 1 and len(lines[0]) < TITLE and not lines[1][:1].islower():
        lines[0] += "\n"
    return paragraphs("\n".join(lines))
