"""An ordinary Word file as a template: its styles, header and text stay, and its headings are filled."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from itertools import takewhile
from pathlib import Path

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from lxml.etree import XMLSyntaxError

from rivalbrief.domain.errors import InputError
from rivalbrief.report.documents.blocks import (
    Block,
    HeadingBlock,
    OutlineEntry,
    SectionNames,
    Sections,
    parse,
)
from rivalbrief.report.documents.word import WordWriter

BODY_TEXT = 9  # the outline level of a paragraph that is no heading


class WordTemplate:
    def __init__(self, path: Path, pictures: Mapping[str, bytes]) -> None:
        try:
            self._document = docx.Document(io.BytesIO(path.read_bytes()))
        except (OSError, OpcError, zipfile.BadZipFile, KeyError, ValueError, XMLSyntaxError):
            raise InputError(
                f"{path} cannot be read as a Word document. In Word, save it as .docx, with no password."
            ) from None
        self._body = self._document.element.body
        self._writer = WordWriter(self._document, pictures)

    def headings(self, names: SectionNames) -> dict[BaseOxmlElement, OutlineEntry]:
        """Those in a heading style. If there are none, the lines that name a section, however styled."""
        levels = self._levels()
        texts = {paragraph: text(paragraph) for paragraph in self._body.iter(qn("w:p")) if text(paragraph)}
        styled = {
            paragraph: OutlineEntry(level, words)
            for paragraph, words in texts.items()
            if (level := outline_level(paragraph, levels.get(paragraph.style))) is not None
        }
        if any(entry.level for entry in styled.values()):
            return styled
        return {paragraph: OutlineEntry(1, words) for paragraph, words in texts.items() if names.find(words)}

    def _levels(self) -> dict[str, int | None]:
        levels: dict[str, int | None] = {}
        styles = self._document.styles.element.style_lst
        for style in styles:
            name = (style.name_val or "").casefold()
            number = name.removeprefix("heading ")
            by_name = 0 if name == "title" else int(number) if number.isdecimal() else None
            levels[style.styleId] = by_name if by_name is not None else outline_level(style, None)
        for style in styles:
            if levels[style.styleId] is None and levels.get(style.basedOn_val):
                levels[style.styleId] = outline_level(style, levels[style.basedOn_val])
        return levels

    def fill(self, sections: Sections, names: SectionNames) -> bool:
        """Puts a section under each heading that names one. False if none does."""
        found = self.headings(names)
        elements, outline = list(found), list(found.values())
        assigned, _ = names.assign(outline)
        if not assigned:
            return False
        ends = {}
        for place in assigned:
            # The team's text under the last heading closes the document. Elsewhere it introduces the section.
            following = elements[place].itersiblings() if place + 1 < len(elements) else ()
            own = takewhile(lambda each: not any(line in found for line in each.iter(qn("w:p"))), following)
            ends[place] = [elements[place], *filter(text, own)][-1]
        for place, title in assigned.items():
            content = sections.under(title, outline[place].level)
            closing = f"\n{sections.closing}" if place == max(assigned) else ""
            for element in reversed(self._writer.write(parse(content + closing))):
                ends[place].addnext(element)
        for element in self._writer.write(parse(sections.opening)):
            elements[min(*assigned, 1)].addprevious(element)
        return True

    def clear(self) -> None:
        """Leaves only the styles, the page, the header and the footer."""
        self._body.clear_content()

    def append(self, blocks: Iterable[Block]) -> None:
        """Markdown's first-level heading is Word's title."""
        self._writer.write(
            replace(block, level=block.level - 1) if isinstance(block, HeadingBlock) else block
            for block in blocks
        )

    def saved(self, title: str, day: date, warning: str) -> bytes:
        """The same content gives the same bytes: nothing is stamped with the time."""
        if warning:
            self._body.insert(0, self._writer.warning(warning))
        properties = self._document.core_properties
        properties.title = title[:255]
        properties.created = properties.modified = datetime.combine(day, time())
        self._document.save(stamped := io.BytesIO())
        with zipfile.ZipFile(stamped) as old, zipfile.ZipFile(file := io.BytesIO(), "w") as new:
            for name in old.namelist():
                new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
        return file.getvalue()


def text(element: BaseOxmlElement) -> str:
    return "".join(part.text or " " for part in element.iter(qn("w:t"), qn("w:tab"))).strip()


def outline_level(element: BaseOxmlElement, inherited: int | None) -> int | None:
    """Of a paragraph or a style, counted from 1."""
    own = element.xpath("w:pPr/w:outlineLvl/@w:val")
    if not own:
        return inherited
    return int(own[0]) + 1 if int(own[0]) < BODY_TEXT else None
