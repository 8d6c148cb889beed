"""Turns a page's blocks into the lines that are stored and compared, each under its heading or plan."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import groupby, islice, takewhile
from typing import Any, NamedTuple

from rivalbrief.domain.figures import Billing
from rivalbrief.sources.pages.blocks import Block
from rivalbrief.sources.pages.money import MONEY, read_terms

LONGEST_LABEL = 60
CARD_BLOCKS = range(3, 150)


class Line(NamedTuple):
    """One line of a page's text, with the heading and the plan that it belongs to."""

    text: str
    label: str = ""
    """The plan's name or heading that the line stands under."""
    plan: str = ""
    """The plan whose price this line is, if any."""
    billing: Billing = ""
    """The position of a monthly or annual switch that shows it."""


class Outline:
    """A page's blocks, and where they stand in its elements and tables. Blocks are known by position."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = blocks
        self.holders = [block.holders for block in blocks]
        self.spans: dict[Any, range] = {}
        """The blocks within each element."""
        for position, holders in enumerate(self.holders):
            for holder in holders:
                self.spans[holder] = range(self.spans.get(holder, [position])[0], position + 1)
        self.cells = [
            next((holder for holder in holders[:-1] if holder.tag in ("td", "th")), None)
            for holders in self.holders
        ]
        """The table cell that each block is in, if any."""
        self.looks = [
            tuple((held.tag, held.get("class")) for held in holders[:2]) for holders in self.holders
        ]
        """The tags and classes of each block's element and its parent."""
        self.like_cards = cache(self._find_like_cards)

    def card_of(self, position: int) -> Any:
        """Return the smallest element around a block that stands beside a like one, or None."""
        return next(filter(self.like_cards, self.holders[position][:-2]), None)

    def _find_like_cards(self, card: Any) -> list[Any]:
        """Return the siblings next to an element that are made of much the same parts."""

        def parts(element: Any) -> set[object]:
            span = self.spans[element]
            return {(self.holders[at][1].tag, _kind(self.holders[at][0])) for at in span[: CARD_BLOCKS.stop]}

        if len(self.spans[card]) not in CARD_BLOCKS or card.tag in ("tr", "ul"):
            return []
        own, beside = (
            parts(card),
            [*islice(card.itersiblings(preceding=True), 2), *islice(card.itersiblings(), 2)],
        )
        return [
            other
            for other in beside
            if len(self.spans.get(other, ())) in CARD_BLOCKS
            and 2 * len(own & parts(other)) > max(len(own), len(parts(other)))
        ]

    def common_holder(self, first: int, second: int) -> Any:
        """Return the smallest element that holds both blocks."""
        return next(holder for holder in self.holders[first] if second in self.spans[holder])

    def text_of(self, element: Any) -> str:
        """Return the text of the blocks within an element."""
        return " ".join(self.blocks[at].text for at in self.spans.get(element, ()))

    def heads_of(self, position: int) -> tuple[Any, Any]:
        """Return the cells that head a block's column and its row. Either is None if there is none."""
        if (cell := self.cells[position]) is None:
            return None, None
        row = cell.getparent()
        top = next(next(row.iterancestors("table"), row).iter("tr"), row)
        heads = [None, *top] if lacks_corner(top, row) else top
        column = heads[row.index(cell)] if top is not row and len(heads) == len(row) else None
        return column, (row[0] if row[0] is not cell else None)

    def other_heads(self, position: int, name: int) -> list[str]:
        """Return the texts that head a block's column and row, but for the one that holds its plan's name."""
        return [
            self.text_of(head) for head in self.heads_of(position) if name not in self.spans.get(head, ())
        ]

    def row_of(self, cell: Any) -> list[Any]:
        """Return the unbroken run of like siblings that an element is in, of those that have text."""
        row = [cell]
        for preceding in (True, False):
            others = (
                other for other in islice(cell.itersiblings(preceding=preceding), 8) if other in self.spans
            )
            alike = list(takewhile(lambda other: _kind(other) == _kind(cell), others))
            row = alike[::-1] + row if preceding else row + alike
        return row

    def labels(self, plans: Mapping[int, tuple[str, Any]]) -> list[str]:
        """Return the nearest plan or heading that covers each block, or "".

        `plans` gives, by the position of its name, each plan and the element that holds its card.
        """
        scopes = {
            at: (block.text, self.common_holder(at, at + 1))
            for at, block in enumerate(self.blocks[:-1])
            if block.level and len(block.text) <= LONGEST_LABEL and not MONEY.search(block.text)
        } | dict(plans)
        names: dict[Any, str] = {}
        found = []
        for at, holders in enumerate(self.holders):
            if at in scopes:
                name, scope = scopes[at]
                names[scope] = name
            found.append("" if at in scopes else next((names[held] for held in holders if held in names), ""))
        return found

    def lines(self) -> Iterator[tuple[Block, range]]:
        """Yield each line, and the blocks that it is made of: one, or those in a table's row."""
        rows = [None if cell is None else cell.getparent() for cell in self.cells]
        for row, group in groupby(range(len(rows)), rows.__getitem__):
            positions = list(group)
            is_cards = row is not None and all(len(self.spans.get(cell, ())) > 1 for cell in row[1:])
            if row is None or len(positions) < len(self.spans[row]) or (is_cards and self._is_priced(row)):
                yield from ((self.blocks[at], range(at, at + 1)) for at in positions)
            else:
                yield from ((Block(text, row), span) for text, span in self._row_lines(row))

    def _is_priced(self, row: Any) -> bool:
        return sum(bool(MONEY.search(self.text_of(cell))) for cell in row) > 1

    def _row_lines(self, row: Any) -> Iterator[tuple[str, range]]:
        """Yield a row as "Storage, Pro: $2" for each column of a header, or else as "Storage | $1 | $2"."""
        cells = list(map(self.text_of, row))
        top = next(next(row.iterancestors("table"), row).iter("tr"), row)
        header = list(map(self.text_of, top)) if top is not row and top.xpath("th[2] | parent::thead") else []
        narrow = len(cells) < 3 and not (header and any(read_terms(header[-1])))
        if len(header) != len(cells) or narrow or MONEY.search(cells[0]):
            yield " | ".join(filter(None, cells)), self.spans[row]
            return
        for column, cell, text in zip(header[1:], row[1:], cells[1:], strict=True):
            names = cells[0], MONEY.split(column)[0].strip(" :–—-(")
            name = ", ".join(part for part in names if part.casefold() not in ("", "price"))
            if text:
                yield f"{name}: {text}", self.spans[cell]


def lacks_corner(top: Any, row: Any) -> bool:
    """Return whether a table's top row has no cell above the rows' names, and so is one cell short."""
    return len(row) == len(top) + 1 > 2 and not top.xpath("*[@colspan > 1]")


def _kind(element: Any) -> tuple[str, ...]:
    return element.tag, *element.get("class", "").split()[:1]
