"""Uses an ordinary PowerPoint file as a template: its theme and layouts stay, and its slides are replaced."""

import io
import re
import zipfile
import zlib
from datetime import date
from pathlib import Path
from typing import Any

import pptx
from lxml.etree import XMLSyntaxError
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.exc import PythonPptxError
from pptx.opc.constants import RELATIONSHIP_TYPE

from rivalbrief.domain.errors import InputError
from rivalbrief.report.documents.blocks import parse
from rivalbrief.report.documents.slides import SlideWriter, text_placeholders, title_placeholder
from rivalbrief.report.documents.word_template import office_file

SLIDE_START = re.compile(r"^(?=##? )", re.MULTILINE)
# These parts show, name or point to the template's own slides.
OF_OLD_SLIDES = (
    RELATIONSHIP_TYPE.SLIDE,
    RELATIONSHIP_TYPE.THUMBNAIL,
    RELATIONSHIP_TYPE.EXTENDED_PROPERTIES,
    RELATIONSHIP_TYPE.VIEW_PROPS,
)
UNREADABLE = (
    OSError, PythonPptxError, zipfile.BadZipFile, zlib.error, XMLSyntaxError,
    KeyError, ValueError, AttributeError,
)  # fmt: skip


class SlideTemplate:
    """A presentation that a report is written into. Layouts are chosen by their placeholders, not by name."""

    def __init__(self, path: Path) -> None:
        remedy = "or remove the file to use the bundled one."
        try:
            self._deck: Any = pptx.Presentation(io.BytesIO(path.read_bytes()))
            layouts = [layout for master in self._deck.slide_masters for layout in master.slide_layouts]
            titled = [layout for layout in layouts if title_placeholder(layout) is not None]
        except UNREADABLE:
            raise InputError(
                f"{path} cannot be read as a presentation. In PowerPoint, save it as .pptx with no password, "
                f"{remedy}"
            ) from None
        if not titled:
            raise InputError(f"{path} has no layout with a title. Add one under View, Slide Master, {remedy}")
        self._content = max(titled, key=self._fitness_for_content)
        self._cover = next(filter(_is_cover, titled), self._content)

    def filled(self, markdown: str, title: str, day: date) -> bytes:
        """Return the file with a title slide for each `#` heading of Markdown, and slides for each `##`."""
        self._remove_slides()
        writer = SlideWriter(self._deck, self._cover, self._content, day)
        for section in SLIDE_START.split(markdown):
            writer.write(parse(section))
        return office_file(self._deck, title, day)

    def _fitness_for_content(self, layout: Any) -> tuple[bool, bool, int]:
        """Return a layout's sort key. The best has its title at the top, and one large box for content."""
        boxes, page = text_placeholders(layout), self._deck.slide_width * self._deck.slide_height
        share = boxes[0].width * boxes[0].height / page if boxes else 0
        is_headed = not _is_cover(layout) and title_placeholder(layout).top < self._deck.slide_height / 4
        return is_headed, share > 0.4, -len(layout.placeholders) if share <= 0.4 else -len(boxes)

    def _remove_slides(self) -> None:
        element = self._deck.element
        for old in element.xpath("p:sldIdLst/* | p:custShowLst | p:extLst/*[*[local-name()='sectionLst']]"):
            old.getparent().remove(old)
        for relationships in (self._deck.part.rels, self._deck.part.package._rels):
            for key in [key for key, link in relationships.items() if link.reltype in OF_OLD_SLIDES]:
                relationships.pop(key)


def _is_cover(layout: Any) -> bool:
    kinds = {shape.placeholder_format.type for shape in layout.placeholders}
    return layout.element.get("type") == "title" or PP_PLACEHOLDER.CENTER_TITLE in kinds
