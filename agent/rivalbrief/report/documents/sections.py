"""A report's Markdown as named sections, to be laid out under the headings of a team's own template."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from rivalbrief.report.documents.blocks import MARKDOWN

NOTHING = "Nothing to report.\n"
OWN_TEXT = "Our own text"  # in headings.toml, the headings that are meant to get no section
NUMBERING = re.compile(r"^\W*(\d+(\.\d+)*[.):]?|[a-z][.)]|[ivx]+[.)])\s+|\(.*?\)")
SUBHEADING = re.compile(r"^###(?= )", re.MULTILINE)


class OutlineEntry(NamedTuple):
    level: int
    text: str


class MarkdownHeading(NamedTuple):
    entry: OutlineEntry
    first_line: int
    next_line: int


class SectionNames:
    """Which section a heading names, allowing for numbering, capitals, a slip of the pen and synonyms."""

    def __init__(self, titles: Iterable[str], synonyms: Mapping[str, Sequence[str]]) -> None:
        titles = [*titles, OWN_TEXT]
        self._known = {plain(name): title for title in titles for name in synonyms.get(title, ())}
        self._known |= {plain(title): title for title in titles}

    def find(self, heading: str) -> str | None:
        close = difflib.get_close_matches(plain(heading), self._known, 1, cutoff=0.9)
        return self._known[close[0]] if close else None

    def assign(self, outline: Sequence[OutlineEntry]) -> tuple[dict[int, str], list[str]]:
        """The section for each heading, by position, and the headings that get none.

        The title, and a heading that groups others, need none. A section is printed only once.
        """
        sections: dict[int, str] = {}
        unused = []
        for place, (level, text) in enumerate(outline):
            groups = place + 1 < len(outline) and outline[place + 1].level > level
            if (title := self.find(text)) == OWN_TEXT:
                continue
            if (
                title
                and title not in sections.values()
                and not (groups and self.find(outline[place + 1].text))
            ):
                sections[place] = title
            elif level and not groups:
                unused.append(text)
        return sections, unused


def plain(heading: str) -> str:
    words = re.findall(r"\w+", NUMBERING.sub("", heading.casefold()).replace("&", " and "))
    return " ".join(word.removesuffix("s") for word in words if word not in ("the", "this", "week", "s"))


@dataclass(frozen=True)
class Sections:
    opening: str
    """The title, in bold, and what stands before the first section."""
    bodies: dict[str, str]
    closing: str

    def under(self, title: str, level: int) -> str:
        """A section, with its own headings one level below the heading that it is put under."""
        return SUBHEADING.sub("#" * min(max(level, 1) + 1, 6), self.bodies.get(title, NOTHING))


def headings(markdown: str) -> list[MarkdownHeading]:
    return [
        MarkdownHeading(OutlineEntry(int(opener.tag[1]), text.content), *opener.map)
        for opener, text in pairwise(MARKDOWN.parse(markdown))
        if opener.type == "heading_open" and opener.map
    ]


def split(markdown: str, extra: str = "") -> Sections:
    """At each second-level heading. `extra` holds sections that only a team's template asks for."""
    main, rule, closing = markdown.rpartition("\n---\n")
    opening, *rest = re.split(r"^## (.*)\n", f"{main if rule else markdown}\n{extra}", flags=re.MULTILINE)
    bodies = {
        title: f"{body.strip() or NOTHING.strip()}\n"
        for title, body in zip(rest[::2], rest[1::2], strict=True)
    }
    opening = re.sub(r"^# (.*)", r"**\1**", opening.strip(), flags=re.MULTILINE)
    return Sections(f"{opening}\n", bodies, f"---\n{closing}" if rule else "")


def fill_markdown(template: str, sections: Sections, names: SectionNames) -> str | None:
    """The team's text with a section under each heading that names one. None if no heading does."""
    lines, found = template.split("\n"), headings(template)
    assigned, _ = names.assign([each.entry for each in found])
    if not assigned:
        return None
    for place, title in reversed(assigned.items()):
        # The team's text under the last heading closes the document. Elsewhere it introduces the section.
        end = found[place + 1].first_line if place + 1 < len(found) else found[place].next_line
        lines.insert(end, f"\n{sections.under(title, found[place].entry.level)}")
    lines.insert(found[min(*assigned, 1)].first_line, f"\n{sections.opening}")
    return re.sub(r"\n{3,}", "\n\n", "\n".join([*lines, "", sections.closing])).strip("\n") + "\n"
