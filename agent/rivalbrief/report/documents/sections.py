"""Splits a report's Markdown into named sections, and puts them under the headings of a team's template."""

import difflib
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rivalbrief.report.documents.blocks import MARKDOWN

NOTHING = "Nothing to report.\n"
OWN_TEXT = "Our own text"  # in headings.toml, the headings that are meant to get no section
NUMBERING = re.compile(r"^\W*(\d+(\.\d+)*[.):]?|[a-z][.)]|[ivx]+[.)])\s+|\(.*?\)")
SUBHEADING = re.compile(r"^###(?= )", re.MULTILINE)


class OutlineEntry(NamedTuple):
    """A heading's level and text."""

    level: int
    text: str


class MarkdownHeading(NamedTuple):
    """A heading in Markdown, and the lines that it takes."""

    entry: OutlineEntry
    first_line: int
    next_line: int


@dataclass(frozen=True)
class Sections:
    """A report's Markdown, split into its opening, its sections by title, and its small print."""

    opening: str
    """The title, in bold, and what stands before the first section."""
    bodies: dict[str, str]
    closing: str
    left_out: Callable[[str], str] = lambda printed: ""
    """Gives the sections that must be printed besides some Markdown, though no heading names them."""

    def ending(self, printed: Iterable[str], level: int) -> str:
        """Return what follows the sections with these titles, with its headings at that level."""
        text = self.left_out("\n".join([self.opening, *(self.bodies.get(title, "") for title in printed)]))
        text = re.sub(r"^##(?= )", "#" * max(level, 1), text, flags=re.MULTILINE)
        return f"{text}\n{self.closing}"

    def under(self, title: str, level: int) -> str:
        """Return a section's text for a heading of that level, with its own headings one level lower."""
        return SUBHEADING.sub("#" * min(max(level, 1) + 1, 6), self.bodies.get(title, NOTHING))


class SectionNames:
    """Matches headings to sections, allowing for numbering, capitals, small typos and synonyms."""

    def __init__(self, titles: Iterable[str], synonyms: Mapping[str, Sequence[str]]) -> None:
        titles = [*titles, OWN_TEXT]
        self._known = {_normalised(name): title for title in titles for name in synonyms.get(title, ())}
        self._known |= {_normalised(title): title for title in titles}
        self._known |= dict.fromkeys(map(_normalised, synonyms.get(OWN_TEXT, ())), OWN_TEXT)

    def find(self, heading: str) -> str | None:
        """Return the title of the section that a heading names, or None."""
        close = difflib.get_close_matches(_normalised(heading), self._known, 1, cutoff=0.9)
        return self._known[close[0]] if close else None

    def assign(self, outline: Sequence[OutlineEntry]) -> tuple[dict[int, str], list[str]]:
        """Return the section for each heading of an outline, by position, and the headings that get none.

        The title, and a heading that groups others, need none. A section is printed only once.
        """
        sections: dict[int, str] = {}
        unused = []
        for place, (level, text) in enumerate(outline):
            has_subheadings = place + 1 < len(outline) and outline[place + 1].level > level
            if (title := self.find(text)) == OWN_TEXT:
                continue
            groups_sections = has_subheadings and self.find(outline[place + 1].text)
            if title and title not in sections.values() and not groups_sections:
                sections[place] = title
            elif level and not has_subheadings:
                unused.append(text)
        return sections, unused


def split(markdown: str, extra: str = "") -> Sections:
    """Split Markdown at its second-level headings. `extra` adds those that only a team's template names."""
    main, rule, closing = markdown.rpartition("\n---\n")
    opening, *rest = re.split(r"^## (.*)\n", f"{main if rule else markdown}\n{extra}", flags=re.MULTILINE)
    bodies = {
        title: f"{body.strip() or NOTHING.strip()}\n"
        for title, body in zip(rest[::2], rest[1::2], strict=True)
    }
    opening = re.sub(r"^# (.*)", r"**\1**", opening.strip(), flags=re.MULTILINE)
    return Sections(f"{opening}\n", bodies, f"---\n{closing}" if rule else "")


def fill_markdown(template: str, sections: Sections, names: SectionNames) -> str | None:
    """Put a section under each heading of a team's template that names one. Returns None if none does."""
    lines, found = template.split("\n"), headings(template)
    assigned, _ = names.assign([heading.entry for heading in found])
    if not assigned:
        return None
    for place, title in reversed(assigned.items()):
        # The team's text under the last heading closes the document. Elsewhere it introduces the section.
        end = found[place + 1].first_line if place + 1 < len(found) else found[place].next_line
        lines.insert(end, f"\n{sections.under(title, found[place].entry.level)}")
    lines.insert(found[min(*assigned, 1)].first_line, f"\n{sections.opening}")
    ending = sections.ending(assigned.values(), min(found[place].entry.level for place in assigned))
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, "", ending])).strip("\n") + "\n"


def headings(markdown: str) -> list[MarkdownHeading]:
    """Return the headings of some Markdown."""
    return [
        MarkdownHeading(OutlineEntry(int(opener.tag[1]), text.content), *opener.map)
        for opener, text in pairwise(MARKDOWN.parse(markdown))
        if opener.type == "heading_open" and opener.map
    ]


def _normalised(heading: str) -> str:
    words = re.findall(r"\w+", NUMBERING.sub("", heading.casefold()).replace("&", " and "))
    return " ".join(word.removesuffix("s") for word in words if word not in ("the", "this", "week", "s"))
