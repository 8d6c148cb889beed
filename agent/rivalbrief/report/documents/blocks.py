"""A document as a flat list of blocks, read from Markdown. Each writer takes these."""

import difflib
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import pairwise
from typing import Literal, NamedTuple
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from rivalbrief.text.markup import printable, without_markup

MARKDOWN = MarkdownIt("commonmark").enable("table")
CHART = re.compile(r"^<!--chart (.*)-->\n*", re.MULTILINE)
CHART_ALONE = re.compile(r"^## .*\n+<!--chart .*-->\n+(?=## |---\n)", re.MULTILINE)
NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")

Style = Literal["body", "quote", "bullet", "code", "note"]


@dataclass(frozen=True)
class Span:
    text: str
    bold: bool = False
    italic: bool = False
    link: str = ""


@dataclass(frozen=True)
class HeadingBlock:
    level: int
    spans: list[Span]
    kind: str = field(default="heading", init=False)


@dataclass(frozen=True)
class Paragraph:
    spans: list[Span]
    style: Style = "body"
    depth: int = 0
    """How many lists it lies in."""
    kind: str = field(default="paragraph", init=False)


@dataclass(frozen=True)
class TableBlock:
    rows: list[list[list[Span]]]
    """The header first."""
    kind: str = field(default="table", init=False)


@dataclass(frozen=True)
class Picture:
    path: str
    """As the team's Markdown template names it."""
    kind: str = field(default="picture", init=False)


@dataclass(frozen=True)
class ChartBar:
    label: str
    text: str
    size: float
    """Its share of the chart's span, negative below zero. 0 draws nothing."""


@dataclass(frozen=True)
class Chart:
    title: str
    bars: list[ChartBar]
    upright: bool = True
    """Columns over time, rather than a row for each name."""
    kind: str = field(default="chart", init=False)


Block = HeadingBlock | Paragraph | TableBlock | Picture | Chart


def chart_comment(chart: Chart) -> str:
    """A chart as a line of Markdown. Other people's text is escaped there, so it cannot forge one."""
    return f"<!--chart {json.dumps(asdict(chart)).replace('>', chr(92) + 'u003e')}-->"


def without_charts(markdown: str) -> str:
    """And without a section that held nothing else."""
    return CHART.sub("", CHART_ALONE.sub("", markdown))


def parse(markdown: str) -> list[Block]:
    """What follows a closing rule is small print."""
    nodes = SyntaxTreeNode(MARKDOWN.parse(NOT_IN_XML.sub("", markdown))).children
    ending = 2 if [node.type for node in nodes[-2:]] == ["hr", "paragraph"] else 0
    return [
        block
        for place, node in enumerate(nodes)
        for block in blocks(node, "note" if place >= len(nodes) - ending else "body", 0)
    ]


def blocks(node: SyntaxTreeNode, style: Style, depth: int) -> Iterator[Block]:
    if node.type == "heading":
        yield HeadingBlock(int(node.tag[1]), list(spans(node)))
    elif node.type == "paragraph":
        yield from (Picture(unquote(str(each.attrs["src"]))) for each in node.walk() if each.type == "image")
        if text := list(spans(node)):
            yield Paragraph(text, style, depth)
    elif node.type == "table":
        rows = (row for part in node.children for row in part.children)
        yield TableBlock([[list(spans(cell)) for cell in row.children] for row in rows])
    elif node.type in ("fence", "code_block"):
        yield from (Paragraph([Span(printable(line))], "code") for line in node.content.splitlines())
    elif node.type == "html_block":
        yield from raw_html(node.content)
    else:
        if node.type == "list_item":
            style, depth = "bullet", depth + 1
        for child in node.children:
            yield from blocks(child, "quote" if node.type == "blockquote" else style, depth)


def raw_html(html: str) -> Iterator[Block]:
    if found := CHART.match(html):
        chart = json.loads(found[1])
        bars = [ChartBar(clean(bar["label"]), clean(bar["text"]), bar["size"]) for bar in chart["bars"]]
        yield Chart(clean(chart["title"]), bars, chart["upright"])
    elif not html.startswith("<!--") and (text := " ".join(without_markup(html).split())):
        yield Paragraph([Span(clean(text))])


def spans(node: SyntaxTreeNode, look: Span = Span("")) -> Iterator[Span]:
    """A link to a neighbouring file becomes plain text, since a document is forwarded alone."""
    for child in node.children:
        if child.type in ("text", "code_inline") and child.content:
            yield replace(look, text=clean(child.content))
        elif child.type in ("softbreak", "hardbreak"):
            yield replace(look, text=" ")
        elif child.type == "link":
            address = str(child.attrs["href"])
            works_alone = address.startswith(("http://", "https://", "mailto:"))
            yield from spans(child, replace(look, link=address) if works_alone else look)
        elif child.type != "image":
            bold, italic = look.bold or child.type == "strong", look.italic or child.type == "em"
            yield from spans(child, replace(look, bold=bold, italic=italic))


def clean(text: str) -> str:
    return NOT_IN_XML.sub("", printable(text))


# A report's Markdown as named sections, to be laid out under the headings of a team's own template.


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
