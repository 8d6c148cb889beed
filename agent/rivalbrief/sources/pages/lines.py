"""Turns a page into the lines that a visitor reads, without its navigation."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from rivalbrief.domain.figures import Billing
from rivalbrief.sources.pages.labels import BLOCK_TAGS, Block, Outline
from rivalbrief.sources.pages.money import (
    FROM,
    MONEY,
    SIGN,
    listed,
    read_terms,
)
from rivalbrief.text.markup import one_line

__all__ = ["BILLING", "Block", "Line", "labelled_lines", "read_blocks"]

BILLING = "data-rivalbrief-billing"
"""The attribute that says which position of a monthly or annual switch shows an element."""

NOISE_NAMES = listed("furniture")
UNREAD_TAGS = {"head", "script", "style", "noscript", "template", "svg", "iframe", "nav", "select", "dialog"}
FORMER_TAGS = {"s", "del", "strike"}  # a crossed-out price is not the price
FRAME_TAGS = {"header", "footer", "aside"}
FRAME_ROLES = {"navigation", "banner", "contentinfo", "dialog", "alertdialog", "search", "timer"}
CENTS = re.compile(r"[.,]\d\d\b")
PER = re.compile(r"(?:/|per )\s?\w[\w /,]{0,40}\*?", re.IGNORECASE)


class Line(NamedTuple):
    """One line of a page's text, with the heading and the plan that it belongs to."""

    text: str
    label: str = ""
    """The plan's name or heading that the line stands under."""
    plan: str = ""
    """The plan whose price this line is, if any."""
    billing: Billing = ""
    """The position of a monthly or annual switch that shows it."""


def read_blocks(tree: Any) -> list[Block]:
    """Return a page's lines with their elements. Navigation and other noise is removed from the tree."""
    _drop_noise(tree)
    return _with_whole_prices(list(_blocks(tree)))


def labelled_lines(blocks: list[Block], outline: Outline) -> list[Line]:
    """Convert blocks to lines, each with its label and, if it is a price, its plan and billing."""
    plans = outline.plans()
    return [
        Line(block.text, label, plans.get(at, ""), _billing(block) if at in plans else "")
        for at, (block, label) in enumerate(zip(blocks, outline.labels(), strict=True))
    ]


def _billing(block: Block) -> Any:
    marks = block.element.xpath(f"ancestor-or-self::*/@{BILLING} | .//@{BILLING}")
    return str(marks[0]) if len(set(marks)) == 1 else ""


def _drop_noise(tree: Any) -> None:
    """Remove scripts, navigation, banners, footers and crossed-out text from the tree."""
    for element in [element for element in tree.iter() if element.tag in UNREAD_TAGS | FORMER_TAGS]:
        element.drop_tree()
    half = len(tree.text_content()) / 2
    for element in list(tree.iterdescendants()):
        framing = element.tag in FRAME_TAGS and not element.xpath("ancestor::main | ancestor::article")
        names = f"{element.get('class', '')} {element.get('id', '')}".lower()
        named = NOISE_NAMES.intersection(re.split(r"[\s_-]", names))
        if element.get("role") in FRAME_ROLES:
            element.drop_tree()
        elif framing or named:
            # A name is only a hint: cards have headers too, and a wrapper may be called "has-nav".
            text = element.text_content()
            top = framing and element.getparent().tag == "body"
            if len(text) < half and (top or not MONEY.search(text)) and not _heads_a_card(element):
                element.drop_tree()


def _heads_a_card(element: Any) -> bool:
    """Return whether an element is the <header> of a pricing card, rather than of the page."""
    parent = element.getparent()
    card = parent.text_content() if element.tag == "header" and parent.tag != "body" else ""
    return len(card) < 3000 and bool(MONEY.search(card)) and not parent.xpath(".//main | .//h1")


def _blocks(root: Any) -> Iterator[Block]:
    """Yield the lines of text within an element, in reading order."""
    text = ""
    for part in _parts(root):
        if isinstance(part, str):
            text += part
        else:
            if line := one_line(text):
                yield Block(line, root)
            text = ""
            if part.tag == "tr" and not part.xpath(".//table"):
                yield from (Block(line, part) for line in _row_lines(part))
            else:
                yield from _blocks(part)
    if line := one_line(text):
        yield Block(line, root)


def _row_lines(row: Any) -> list[str]:
    """Return a table row as lines: "Storage, Pro: $2" for each column of a header, or "Storage | $1 | $2"."""
    cells = _cells(row)
    table = next(row.iterancestors("table"), row)
    top = next(table.iter("tr"))
    header = _cells(top) if top is not row and top.xpath("th[2] | parent::thead") else []
    narrow = len(cells) < 3 and not (header and any(read_terms(header[-1])))
    if len(header) != len(cells) or narrow or MONEY.search(cells[0]):
        return [" | ".join(filter(None, cells))] if any(cells) else []
    lines = []
    for column, cell in zip(header[1:], cells[1:], strict=True):
        names = cells[0], MONEY.split(column)[0].strip(" :–—-(")
        name = ", ".join(part for part in names if part.casefold() not in ("", "price"))
        if cell:
            lines.append(f"{name}: {cell}")
    return lines


def _cells(row: Any) -> list[str]:
    return [" ".join(block.text for block in _blocks(cell)) for cell in row]


def _parts(element: Any) -> Iterator[Any]:
    """Yield an element's running text as strings, and the block elements that interrupt it."""
    yield element.text or ""
    for child in element:
        if child.tag in BLOCK_TAGS:
            yield child
        else:
            if child.tag == "sup" and re.fullmatch(r"\d\d", child.text or ""):
                yield " "  # raised cents or a footnote: $19 and 99 are not $1999
            yield from _parts(child)
            if not child.tail and _are_apart(child, child.getnext()):
                yield " "
        yield child.tail or ""


def _are_apart(left: Any, right: Any) -> bool:
    """Return whether two neighbouring elements hold words that only a style sheet separates."""
    edges = f"{left.text_content()[-1:]}{right.text_content()[:1]}" if right is not None else ""
    return bool(re.fullmatch(r"\w[\w$€£¥]", edges))


def _with_whole_prices(blocks: list[Block]) -> list[Block]:
    """Join "$", "20" and "/ month", which pages often set as three blocks, into one."""
    joined: list[Block] = []
    for block in blocks:
        last = joined[-1].text if joined else ""
        adds_cents = MONEY.fullmatch(last) and CENTS.match(block.text)
        adds_sign = last.isdigit() and SIGN.fullmatch(block.text)
        if SIGN.fullmatch(last) and block.text[0].isdigit():
            joined[-1] = Block(last + block.text, block.element)
        elif adds_cents or adds_sign:
            joined[-1] = Block(last + block.text, joined[-1].element)
        elif FROM.fullmatch(last) and MONEY.match(block.text):
            joined[-1] = Block(f"{last} {block.text}", block.element)
        elif MONEY.fullmatch(last) and PER.fullmatch(block.text):
            joined[-1] = Block(f"{last} {block.text}", joined[-1].element)
        else:
            joined.append(block)
    return joined
