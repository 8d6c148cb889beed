"""Parses Markdown into a flat list of blocks, which the Word, PDF, slide and email writers all take."""

import json
import re
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Literal
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from rivalbrief.text.markup import printable, without_markup

MARKDOWN = MarkdownIt("commonmark").enable("table")
TYPED = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
CHART = re.compile(r"^<!--chart (.*)-->\n*", re.MULTILINE)
CHART_ALONE = re.compile(r"^## .*\n+<!--chart .*-->\n+(?=## |---\n)", re.MULTILINE)
NOT_IN_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")
BULLET = "•"

Style = Literal["body", "quote", "bullet", "code", "note"]


@dataclass(frozen=True)
class Span:
    """A stretch of text in one style."""

    text: str
    bold: bool = False
    italic: bool = False
    link: str = ""


@dataclass(frozen=True)
class HeadingBlock:
    """A heading."""

    level: int
    spans: list[Span]
    kind: str = field(default="heading", init=False)


@dataclass(frozen=True)
class Paragraph:
    """A paragraph, a list item, a quote or a line of code."""

    spans: list[Span]
    style: Style = "body"
    depth: int = 0
    """How many lists it lies in."""
    marker: str = BULLET
    """What stands before a list item: a bullet, a number such as "2.", or nothing if it continues one."""
    kind: str = field(default="paragraph", init=False)


@dataclass(frozen=True)
class TableBlock:
    """A table, as rows of cells."""

    rows: list[list[list[Span]]]
    """The header row first."""
    kind: str = field(default="table", init=False)


@dataclass(frozen=True)
class Picture:
    """A picture from the team's Markdown template, such as a logo."""

    path: str
    """As the team's Markdown template names it."""
    kind: str = field(default="picture", init=False)


@dataclass(frozen=True)
class ChartBar:
    """One bar of a chart."""

    label: str
    text: str
    size: float
    """Its share of the chart's span, negative below zero. 0 draws nothing."""
    value: float | None = None
    """The number that `text` stands for, which a slide's chart holds as its data."""
    series: str = ""
    """On a slide, bars with one label stand side by side, a colour for each series."""


@dataclass(frozen=True)
class Chart:
    """A bar chart."""

    title: str
    bars: list[ChartBar]
    upright: bool = True
    """Columns over time, rather than a row for each name."""
    sign: str = ""
    """What a slide writes before each value, such as "$"."""
    kind: str = field(default="chart", init=False)


Block = HeadingBlock | Paragraph | TableBlock | Picture | Chart


def chart_comment(chart: Chart) -> str:
    """Write a chart as a Markdown comment. Other people's text is escaped, so it cannot forge one."""
    data = json.dumps(asdict(chart)).replace(">", r"\u003e")
    return f"<!--chart {data}-->"


def without_charts(markdown: str) -> str:
    """Remove the charts from Markdown, and any section that held nothing but a chart."""
    return CHART.sub("", CHART_ALONE.sub("", markdown))


def parse(markdown: str) -> list[Block]:
    """Parse Markdown into blocks. A last paragraph after a rule becomes small print."""
    nodes = SyntaxTreeNode(MARKDOWN.parse(NOT_IN_XML.sub("", markdown))).children
    has_small_print = [node.type for node in nodes[-2:]] == ["hr", "paragraph"]
    parsed: list[Block] = []
    for node in nodes:
        parsed += _blocks(node, "note" if has_small_print and node is nodes[-1] else "body", 0)
    return parsed


def parse_typed(markdown: str) -> list[Block]:
    """Parse what a person typed into blocks. HTML stays text, and a line break stays unless it is a wrap."""
    root = SyntaxTreeNode(TYPED.parse(NOT_IN_XML.sub("", markdown)))
    for node in root.walk():
        if node.type in ("softbreak", "hardbreak") and node.token:
            after = node.next_sibling
            is_wrap = node.type == "softbreak" and after and after.content[:1].islower()
            node.token.type, node.token.content = "text", " " if is_wrap else "\n"
    return list(_blocks(root, "body", 0))


def _blocks(node: SyntaxTreeNode, style: Style, depth: int) -> Iterator[Block]:
    if node.type == "heading":
        yield HeadingBlock(int(node.tag[1]), list(_spans(node)))
    elif node.type == "paragraph":
        images = [child for child in node.walk() if child.type == "image"]
        yield from (Picture(unquote(str(image.attrs["src"]))) for image in images)
        if text := list(_spans(node)):
            yield Paragraph(text, style, depth)
    elif node.type == "table":
        rows = (row for part in node.children for row in part.children)
        yield TableBlock([[list(_spans(cell)) for cell in row.children] for row in rows])
    elif node.type in ("fence", "code_block"):
        yield from (Paragraph([Span(printable(line))], "code") for line in node.content.splitlines())
    elif node.type == "html_block":
        yield from _raw_html(node.content)
    elif node.type in ("bullet_list", "ordered_list"):
        for number, item in enumerate(node.children, int(node.attrs.get("start", 1))):
            marker = f"{number}." if node.type == "ordered_list" else BULLET
            for block in _blocks(item, "bullet", depth + 1):
                if isinstance(block, Paragraph) and block.depth == depth + 1:
                    block, marker = replace(block, marker=marker), ""
                yield block
    else:
        for child in node.children:
            yield from _blocks(child, "quote" if node.type == "blockquote" else style, depth)


def _raw_html(html: str) -> Iterator[Block]:
    """Yield the chart in a chart's comment, nothing for another comment, and the text of any other HTML."""
    if found := CHART.match(html):
        chart = json.loads(found[1])
        bars = [
            ChartBar(**bar | {"label": _clean(bar["label"]), "text": _clean(bar["text"])})
            for bar in chart["bars"]
        ]
        yield Chart(_clean(chart["title"]), bars, chart["upright"], chart["sign"])
    elif not html.startswith("<!--") and (text := " ".join(without_markup(html).split())):
        yield Paragraph([Span(_clean(text))])


def _spans(node: SyntaxTreeNode, inherited: Span = Span("")) -> Iterator[Span]:
    """Yield a node's styled text. A link to a file becomes plain text, since a document travels alone."""
    for child in node.children:
        if child.type in ("text", "code_inline") and child.content:
            yield replace(inherited, text=_clean(child.content))
        elif child.type in ("softbreak", "hardbreak"):
            yield replace(inherited, text=" ")
        elif child.type == "html_inline" and child.content == "<br>":
            yield replace(inherited, text="\n")
        elif child.type == "link":
            address = str(child.attrs["href"])
            works_alone = address.startswith(("http://", "https://", "mailto:"))
            yield from _spans(child, replace(inherited, link=address) if works_alone else inherited)
        elif child.type != "image":
            bold, italic = inherited.bold or child.type == "strong", inherited.italic or child.type == "em"
            yield from _spans(child, replace(inherited, bold=bold, italic=italic))


def _clean(text: str) -> str:
    return NOT_IN_XML.sub("", printable(text))
