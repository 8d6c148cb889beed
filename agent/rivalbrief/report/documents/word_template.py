"""Uses an ordinary Word file as a template: its styles, header and text stay, and its headings are filled."""

import io
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime, time
from itertools import takewhile
from pathlib import Path
from typing import Any

import docx
from docx.opc.exceptions import OpcError
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from lxml.etree import XMLSyntaxError

from rivalbrief.domain.errors import InputError
from rivalbrief.report.documents.blocks import Block, HeadingBlock, parse
from rivalbrief.report.documents.sections import OutlineEntry, SectionNames, Sections
from rivalbrief.report.documents.word import WordWriter

BODY_TEXT = 9  # the outline level of a paragraph that is no heading


class WordTemplate:
    """A Word document that a report is written into."""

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
        """Return the paragraphs in a heading style or, if there are none, those that name a section."""
        levels = self._levels()
        texts = {paragraph: _text(paragraph) for paragraph in self._body.iter(qn("w:p")) if _text(paragraph)}
        styled = {}
        for paragraph, words in texts.items():
            level = _outline_level(paragraph, levels.get(paragraph.style))
            if level is not None:
                styled[paragraph] = OutlineEntry(level, words)
        if any(entry.level for entry in styled.values()):
            return styled
        return {paragraph: OutlineEntry(1, words) for paragraph, words in texts.items() if names.find(words)}

    def _levels(self) -> dict[str, int | None]:
        """Return each style's heading level, by id: 0 for the title, and None for body text."""
        levels: dict[str, int | None] = {}
        styles = self._document.styles.element.style_lst
        for style in styles:
            name = (style.name_val or "").casefold()
            number = name.removeprefix("heading ")
            if name == "title":
                levels[style.styleId] = 0
            else:
                levels[style.styleId] = int(number) if number.isdecimal() else _outline_level(style, None)
        for style in styles:
            if levels[style.styleId] is None and levels.get(style.basedOn_val):
                levels[style.styleId] = _outline_level(style, levels[style.basedOn_val])
        return levels

    def fill(self, sections: Sections, names: SectionNames) -> bool:
        """Put a section under each heading that names one. Returns False if none does."""
        found = self.headings(names)
        elements, outline = list(found), list(found.values())
        assigned, _ = names.assign(outline)
        if not assigned:
            return False

        def has_no_heading(element: BaseOxmlElement) -> bool:
            return not any(paragraph in found for paragraph in element.iter(qn("w:p")))

        ending = sections.ending(assigned.values(), min(outline[place].level for place in assigned))
        ends = {}
        for place in assigned:
            # The team's text under the last heading closes the document. Elsewhere it introduces the section.
            following = elements[place].itersiblings() if place + 1 < len(elements) else ()
            teams_text = takewhile(has_no_heading, following)
            ends[place] = [elements[place], *filter(_text, teams_text)][-1]
        for place, title in assigned.items():
            content = sections.under(title, outline[place].level)
            closing = f"\n{ending}" if place == max(assigned) else ""
            for element in reversed(self._writer.write(parse(content + closing))):
                ends[place].addnext(element)
        for element in self._writer.write(parse(sections.opening)):
            elements[min(*assigned, 1)].addprevious(element)
        return True

    def clear(self) -> None:
        """Remove the body, leaving the styles, the page layout, the header and the footer."""
        self._body.clear_content()

    def append(self, blocks: Iterable[Block]) -> None:
        """Append blocks with each heading one level higher, so that Markdown's top level is Word's title."""
        self._writer.write(
            replace(block, level=block.level - 1) if isinstance(block, HeadingBlock) else block
            for block in blocks
        )

    def saved(self, title: str, day: date, warning: str) -> bytes:
        """Return the document's bytes, with its title and date set and any `warning` at the top."""
        if warning:
            self._body.insert(0, self._writer.warning(warning))
        return office_file(self._document, title, day)


def office_file(document: Any, title: str, day: date) -> bytes:
    """Return the bytes of a Word or PowerPoint document, with its title and date set.

    The same content gives the same bytes: nothing is stamped with the time.
    """
    properties = document.core_properties
    properties.title = title[:255]
    properties.created = properties.modified = datetime.combine(day, time())
    stamped, file = io.BytesIO(), io.BytesIO()
    document.save(stamped)
    with zipfile.ZipFile(stamped) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(zipfile.ZipInfo(name), old.read(name), zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _text(element: BaseOxmlElement) -> str:
    return "".join(part.text or " " for part in element.iter(qn("w:t"), qn("w:tab"))).strip()


def _outline_level(element: BaseOxmlElement, inherited: int | None) -> int | None:
    """Return the outline level of a paragraph or a style, counted from 1, or None for body text."""
    own = element.xpath("w:pPr/w:outlineLvl/@w:val")
    if not own:
        return inherited
    return int(own[0]) + 1 if int(own[0]) < BODY_TEXT else None
