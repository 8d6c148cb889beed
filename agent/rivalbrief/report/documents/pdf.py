"""Sets blocks as a PDF with Typst. They are passed as JSON, so no text is ever read as markup."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.report.documents.blocks import Block
from rivalbrief.text.decoding import read_text

log = logging.getLogger(__name__)


def pdf(
    layout: Path, blocks: Sequence[Block], pictures: Mapping[str, bytes], title: str, day: date, warning: str
) -> bytes:
    import typst

    content = {
        "blocks": [asdict(block) for block in blocks],
        "pictures": {path: list(picture) for path, picture in pictures.items()},
        "title": title,
        "date": [day.year, day.month, day.day],
        "warning": warning,
    }
    source, inputs = read_text(layout).encode(), {"document": json.dumps(content)}
    try:
        try:
            return bytes(typst.compile(source, sys_inputs=inputs, pdf_standards=["a-2b"]))
        except typst.TypstError as refusal:  # only the archival standard notices a missing glyph
            lenient = bytes(typst.compile(source, sys_inputs=inputs))
            log.warning(
                "brief.pdf may show boxes for some letters: %s. Install a font that has them.", refusal
            )
            return lenient
    except typst.TypstError as error:
        raise InputError(f"{layout}: {error}. Fix it, or remove the file to use the bundled one.") from None
