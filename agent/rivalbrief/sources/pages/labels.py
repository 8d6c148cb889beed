"""Works out what each line of a page stands under. A price under the wrong plan would be a false fact."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.terms import EMPHASIS, FROM, opens_terms, read_price_line
from rivalbrief.sources.pages.vocabulary import listed, words_in
from rivalbrief.text.cells import fold

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
FREE, UNPRICED, BADGES, PRICING = listed("free"), listed("unpriced"), listed("badges"), listed("pricing")
LONGEST_LABEL = 60
CARD_LINES = 12  # what stands in the place of a price comes within this many lines of its plan's name
FARTHEST_NAME = 200  # lines
DEEPEST = 4  # names in one plan's label


class Block(NamedTuple):
    text: str
    element: Any

    @property
    def holders(self) -> list[Any]:
        """The elements that hold it, innermost first."""
        return [self.element, *self.element.iterancestors()]

    @property
    def level(self) -> int:
        """Of a heading, from 1. Else 0."""
        return HEADINGS.index(self.element.tag) + 1 if self.element.tag in HEADINGS else 0

    @property
    def style(self) -> tuple[str, str, int]:
        """Equal for blocks that are set alike."""
        return self.element.tag, self.element.get("class", ""), len(self.holders)


class Outline:
    """The names on a page, and the part of it that each covers."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self.spans: dict[Any, range] = {}
        """The lines within each element."""
        for position, block in enumerate(blocks):
            for holder in block.holders:
                self.spans[holder] = range(self.spans.get(holder, [position])[0], position + 1)
        self._prices = [position for position, block in enumerate(blocks) if _is_price(block.text)]
        self._scopes: dict[int, Any] = {}
        self._paths = {position: list(self._names_of(position)) for position in self._prices}

    def labels(self) -> list[str]:
        """For each line, the latest name or heading whose part of the page it lies in, or nothing."""
        scopes = self._heading_scopes() | self._scopes
        names: dict[Any, str] = {}
        found = []
        for position, block in enumerate(self._blocks):
            if position in scopes:
                names[scopes[position]] = block.text
            name = next((names[holder] for holder in block.holders if holder in names), "")
            found.append("" if position in scopes else name)
        return found

    def plans(self) -> dict[int, str]:
        """The plan of each line that is a price, or that stands in the place of one."""
        paths = {at: self._path(at) for at in self._prices}
        namesakes: dict[str, list[int]] = defaultdict(list)
        for at, path in paths.items():
            namesakes[path[0].text if path else ""].append(at)
        depths = {at: self._depth(at, paths, namesakes[path[0].text]) for at, path in paths.items() if path}
        styles = {paths[at][depth].style for at, depth in depths.items() if depth or not self._own(at)}
        plans = {}
        for at, depth in depths.items():  # a name further out that is set like a plan's is one too
            path = paths[at]
            depth = max(
                [depth, *(i for i, name in enumerate(path) if name.style in styles - {path[0].style})]
            )
            plans[at] = ", ".join(name.text for name in path[depth::-1])
        if len(self._prices) == 1 and not plans:
            plans[self._prices[0]] = "Listed price"
        return plans | dict(self._unpriced(styles))

    def _own(self, position: int) -> str:
        line = read_price_line(self._blocks[position].text)
        return line.name if line else ""

    def _path(self, price: int) -> list[Block]:
        own = [self._blocks[price]._replace(text=name)] if (name := self._own(price)) else []
        return [*own, *(self._blocks[name] for name in self._paths[price])][:DEEPEST]

    def _depth(self, at: int, paths: dict[int, list[Block]], namesakes: list[int]) -> int:
        """How many names further out it takes to tell a price from others of its name, as "Input" needs."""
        if len({self._blocks[each].text for each in namesakes}) == 1 and len(namesakes) < 3:
            return 0
        depth = 0
        for outer, name in enumerate(paths[at][1:], 1):
            if not all(any(other.text == name.text for other in paths[each]) for each in namesakes):
                depth = outer
                if self._is_unique(name.text):
                    break
        return depth

    def _is_unique(self, name: str) -> bool:
        return sum(self._blocks[position].text == name for position in self._scopes) == 1

    def _names_of(self, price: int) -> Iterator[int]:
        """Outwards from a price, the name that each element around it gives to it."""
        end, named, child = price, bool(self._own(price)), None
        for holder in self._blocks[price].holders:
            span = self.spans[holder]
            shared = self._prices_in(span) > 1
            if shared and not named and child is not None and (name := self._heading_after(price, child)):
                self._scopes[name], named = child, True
                yield name
            lead = range(max(span.start, end - FARTHEST_NAME), end)
            own = [at for at in lead if self._is_own(at, holder, child)]
            if (name := self._name_among(own, span, end, named)) is not None:
                self._scopes[name], named = holder, True
                yield name
            end, child = span.start, holder

    def _heading_after(self, price: int, card: Any) -> int | None:
        below = range(price + 1, min(self.spans[card].stop, price + 4))
        alone = self._prices_in(self.spans[card]) == 1 and self.spans[card].start >= price - 1
        opens = len(card.getparent().xpath("h2 | h3 | h4 | h5")) == 0
        headings = (at for at in below if self._blocks[at].level and _is_name(self._blocks[at]))
        return next(headings, None) if alone and opens else None

    def _prices_in(self, span: range) -> int:
        return bisect_left(self._prices, span.stop) - bisect_left(self._prices, span.start)

    def _is_own(self, position: int, holder: Any, card: Any) -> bool:
        """Whether a line is a name that belongs to the holder itself, and not to another card in it."""
        block = self._blocks[position]
        if not _is_name(block):
            return False
        holders = block.holders
        if holders[0] is holder:
            return True
        part = holders[holders.index(holder) - 1]
        twin = card is not None and (part.tag, part.get("class")) == (card.tag, card.get("class"))
        return not self._prices_in(self.spans[part]) and not (twin and len(self.spans[part]) > 2)

    def _name_among(self, names: list[int], span: range, end: int, named: bool) -> int | None:
        """A card's chief heading or first name. In a flat list, the last heading or the name just before."""
        headings = [at for at in names if self._blocks[at].level]
        if self._prices_in(span) == 1 and headings:
            top = min(self._blocks[at].level for at in headings)
            return [at for at in headings if self._blocks[at].level == top][-1]
        if headings:
            last = headings[-1]
            subtitle = last - 1 in headings and 2 < self._blocks[last - 1].level < self._blocks[last].level
            return last - 1 if subtitle else last
        opening = [
            at for at in names[:1] if at <= span.start + 2 and not self._prices_in(range(span.start, at))
        ]
        before = [at for at in names[-1:] if at == end - 1 and not named]
        first = not self._prices_in(range(span.start, end))
        return next(iter(opening + before if first else before + opening), None)

    def _unpriced(self, styles: set[Any]) -> Iterator[tuple[int, str]]:
        """Plans that are set like the others, but say "Custom" or "Free" where those have an amount."""
        taken = {name for path in self._paths.values() for name in path}
        for at, block in enumerate(self._blocks):
            if stand_in(block.text) not in FREE | UNPRICED or at in taken:
                continue
            for name in range(at, max(at - CARD_LINES, -1), -1):
                above = self._blocks[name]
                if name in taken or name in self._paths:
                    break
                may_name = name < at or stand_in(block.text) in FREE
                if may_name and _is_name(above) and self._is_set_like_a_plan(name, styles):
                    taken.add(name)
                    self._scopes[name] = _shared(above, block)
                    yield at, above.text
                    break

    def _is_set_like_a_plan(self, position: int, styles: set[Any]) -> bool:
        block = self._blocks[position]
        opens = self.spans[block.holders[1]].start == position
        if not self._prices:
            return block.level > 1 and opens
        return block.style in styles and bool(block.level or opens)

    def _heading_scopes(self) -> dict[int, Any]:
        """A heading covers the smallest element that also holds the next line."""
        return {
            position: _shared(block, self._blocks[position + 1])
            for position, block in enumerate(self._blocks[:-1])
            if block.level and len(block.text) <= LONGEST_LABEL and not MONEY.search(block.text)
        }


def stand_in(text: str) -> str:
    """A line as the lists of words in the place of a price have it."""
    return fold(text).strip(" .!*→›>")


def _is_price(text: str) -> bool:
    """Also true of a short line of amounts that cannot be read, since its plan should be known."""
    return len(text) < 200 and bool(
        (len(text) < 25 and MONEY.match(text) and len(MONEY.findall(text)) > 1) or read_price_line(text)
    )


def _is_name(block: Block) -> bool:
    text, tag = block.text, block.element.tag
    if (
        len(text) > 40
        or len(text.split()) > 5
        or text[-1] in ".:!?"
        or tag in ("li", "button", "tr", "h1", "label")
    ):
        return False
    if MONEY.search(text) or "%" in text or not re.search(r"[^\W\d]", text) or opens_terms(text):
        return False
    is_link = not block.level and block.element.xpath("a | ancestor::a[count(*) < 2] | ancestor::button")
    is_lead = FROM.fullmatch(text) or EMPHASIS.fullmatch(text)
    is_stand_in = stand_in(text) in BADGES | UNPRICED - {"custom"}
    return not (is_link or is_lead or is_stand_in or PRICING.intersection(words_in(text)))


def _shared(first: Block, second: Block) -> Any:
    others = set(second.holders)
    return next(holder for holder in first.holders if holder in others)
