"""A document as a flat list of blocks, read from Markdown. Each writer takes these."""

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
