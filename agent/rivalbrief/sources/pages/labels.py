"""Works out the heading that each line of a page stands under, and the plan that each price is for.

A price under the wrong plan would be a false fact.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rivalbrief.sources.pages.money import (
    MONEY,
    is_lead,
    listed,
    opens_terms,
    read_price_line,
    says,
    split_unpriced_line,
    words_in_name,
)
from rivalbrief.text.markup import BLOCKS
from rivalbrief.text.words import any_of, fold

HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
BLOCK_TAGS = {*BLOCKS.split("|"), *HEADINGS, "caption", "details", "summary", "button", "label", "form"}
NAME_CLASSES, BADGE_CLASSES = {"name", "title", "header", "heading"}, {"badge", "ribbon", "pill"}
FREE, UNPRICED, BADGES, PRICING = listed("free"), listed("unpriced"), listed("badges"), listed("pricing")
TIER = re.compile(r"up to|\d+ ", re.IGNORECASE)  # as in "Up to 10 users: $25", which needs its plan
TAGLINE = re.compile(rf"{any_of(listed('tagline'))} ", re.IGNORECASE)
LONGEST_LABEL = 60
CARD_LINES = 12  # a word such as "Custom" comes within this many lines of its plan's name
FARTHEST_NAME = 100  # how many names before a price are searched for its plan's
DEEPEST = 4  # names in one plan's label


class Block(NamedTuple):
    """One line of a page's text, with the element that it came from."""

    text: str
    element: Any

    @property
    def holders(self) -> list[Any]:
        """Return the block's element and its ancestors, innermost first."""
        return [self.element, *self.element.iterancestors()]

    @property
    def level(self) -> int:
        """Return the block's heading level, from 1 to 6, or 0 if it is not a heading."""
        return HEADINGS.index(self.element.tag) + 1 if self.element.tag in HEADINGS else 0

    @property
    def classes(self) -> set[str]:
        """Return the words in the class names of the block's element."""
        return set(words_in_name(self.element.get("class", "")))

    @property
    def style(self) -> tuple[str, str, int]:
        """Return the block's tag, class and depth, which are equal for blocks that are styled alike."""
        return self.element.tag, self.element.get("class", ""), len(self.holders)


class Outline:
    """The headings and plan names of a page, and the lines that each one covers.

    Lines are referred to by their positions in the list of blocks.
    """

    def __init__(self, blocks: Sequence[Block]) -> None:
        self._blocks = blocks
        self.spans: dict[Any, range] = {}
        """The lines within each element."""
        for position, block in enumerate(blocks):
            for holder in block.holders:
                self.spans[holder] = range(self.spans.get(holder, [position])[0], position + 1)
        self._prices = [position for position, block in enumerate(blocks) if _is_price(block.text)]
        self._names = [at for at, block in enumerate(blocks) if self._prices and _is_name(block)]
        self._uses = Counter(block.style for block in blocks)
        self._scopes: dict[int, Any] = {}
        self._paths = {position: list(self._names_of(position)) for position in self._prices}

    def labels(self) -> list[str]:
        """Return, for each line, the nearest plan name or heading that covers it, or ""."""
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
        """Map the position of each price, or of a word in its place such as "Custom", to its plan's name."""
        paths = {at: self._path(at) for at in self._prices}
        depths = self._depths({at: [name.text for name in path] for at, path in paths.items() if path})
        styles = {
            paths[at][depth].style for at, depth in depths.items() if depth or not self._inline_name(at)
        }
        plans = {}
        for at, depth in depths.items():  # an outer name that is styled like a plan's is part of the plan
            path = paths[at]
            outer = [index for index, name in enumerate(path) if name.style in styles - {path[0].style}]
            depth = max([depth, *outer])
            plans[at] = ", ".join(name.text for name in path[depth::-1])
        if len(self._prices) == 1 and not plans:
            plans[self._prices[0]] = "Listed price"
        return plans | dict(self._unpriced(styles)) | dict(self._unpriced_rows(plans))

    def _inline_name(self, position: int) -> str:
        """Return the name within a price's own line, as in "Pro: $20", or ""."""
        line = read_price_line(self._blocks[position].text)
        return line.name if line else ""

    def _path(self, price: int) -> list[Block]:
        """Return the names that a price stands under, nearest first."""
        own = [self._blocks[price]._replace(text=name)] if (name := self._inline_name(price)) else []
        return [*own, *(self._blocks[name] for name in self._paths[price])][:DEEPEST]

    def _depths(self, paths: dict[int, list[str]]) -> dict[int, int]:
        """Return, for each price, how many outer names tell it from others of its name, such as "Input"."""
        together = Counter((path[0], name) for path in paths.values() for name in set(path))
        readings = Counter(
            name for name, _ in {(path[0], self._blocks[at].text) for at, path in paths.items()}
        )
        uses = Counter(self._blocks[position].text for position in self._scopes)
        depths = {}
        for at, (nearest, *above) in paths.items():
            namesakes = together[nearest, nearest]
            distinguishing = [
                depth for depth, name in enumerate(above, 1) if together[nearest, name] < namesakes
            ]
            unique = [depth for depth in distinguishing if uses[above[depth - 1]] == 1]
            if namesakes < 3 and readings[nearest] == 1:  # alone, or shown twice
                depths[at] = int(bool(above and TIER.match(nearest)))
            else:
                depths[at] = min(unique, default=max(distinguishing, default=0))
        return depths

    def _names_of(self, price: int) -> Iterator[int]:
        """Yield the position of the name that each element around a price gives it, innermost first."""
        end, named, child = price, bool(self._inline_name(price)), None
        for holder in self._blocks[price].holders:
            span = self.spans[holder]
            shared = self._prices_in(span) > 1
            if shared and not named and child is not None and (name := self._heading_after(price, child)):
                self._scopes[name], named = child, True
                yield name
            last = bisect_left(self._names, end)
            lead = self._names[max(bisect_left(self._names, span.start), last - FARTHEST_NAME) : last]
            own = [at for at in lead if self._belongs_to(at, holder, child)]
            name = self._name_among(own, span, end, named)
            if name is not None and not self._is_superseded(name, end):
                self._scopes[name], named = holder, True
                yield name
            end, child = span.start, holder

    def _is_superseded(self, name: int, end: int) -> bool:
        """Return whether a heading of at least the name's level stands between the name and `end`."""
        level = self._blocks[name].level
        between = self._blocks[name + 1 : end]
        return any(
            0 < block.level <= level and not _is_price(block.text) and not opens_terms(block.text)
            for block in between
        )

    def _heading_after(self, price: int, card: Any) -> int | None:
        """Return the position of a plan's name in a card that shows the price first, if this is one."""
        below = range(price + 1, min(self.spans[card].stop, price + 4))
        alone = self._prices_in(self.spans[card]) == 1 and self.spans[card].start >= price - 1
        found = next((at for at in below if self._blocks[at].level and _is_name(self._blocks[at])), None)
        return found if found and alone and not card.xpath("../h2 | ../h3 | ../h4 | ../h5") else None

    def _prices_in(self, span: range) -> int:
        return bisect_left(self._prices, span.stop) - bisect_left(self._prices, span.start)

    def _belongs_to(self, position: int, holder: Any, card: Any) -> bool:
        """Return whether a name belongs to the holder itself, and not to another card within it."""
        holders = self._blocks[position].holders
        if holders[0] is holder:
            return True
        part = holders[holders.index(holder) - 1]
        twin = card is not None and (part.tag, part.get("class")) == (card.tag, card.get("class"))
        return not self._prices_in(self.spans[part]) and not (twin and len(self.spans[part]) > 2)

    def _name_among(self, names: list[int], span: range, end: int, named: bool) -> int | None:
        """Choose which of an element's names is the name of the price at `end`.

        In a card it is the chief heading or first name. In a flat list it is the last heading or the name
        just before the price.
        """
        names = [at for at in names if not TAGLINE.match(self._blocks[at].text)] or names
        headings = [at for at in names if self._blocks[at].level]
        if self._prices_in(span) == 1 and headings:
            top = min(self._blocks[at].level for at in headings)
            return [at for at in headings if self._blocks[at].level == top][-1]
        if headings:
            last = headings[-1]
            subtitle = last - 1 in headings and 2 < self._blocks[last - 1].level < self._blocks[last].level
            return last - 1 if subtitle else last
        names = [at for at in names if self._blocks[at].classes & NAME_CLASSES] or names
        uses = [self._uses[self._blocks[at].style] for at in names[:2]]
        if len(uses) == 2 and uses[0] == 1 < uses[1]:  # a badge that only one card has
            names = names[1:]
        opening = [
            at for at in names[:1] if at <= span.start + 2 and not self._prices_in(range(span.start, at))
        ]
        before = [at for at in names[-1:] if at == end - 1 and not named]
        first = not self._prices_in(range(span.start, end))
        return next(iter(opening + before if first else before + opening), None)

    def _unpriced(self, styles: set[Any]) -> Iterator[tuple[int, str]]:
        """Yield the position and plan of each card that says "Custom" or "Free" in place of an amount."""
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
                    self._scopes[name] = _common_holder(above, block)
                    yield at, above.text
                    break

    def _unpriced_rows(self, plans: dict[int, str]) -> Iterator[tuple[int, str]]:
        """Yield the position and plan of each table row or list item that has such a word for its price."""
        lists = {
            self._blocks[at].holders[1]
            for at in plans
            if self._inline_name(at) and ", " not in self._inline_name(at)
        }
        for at, block in enumerate(self._blocks):
            if block.element.tag in ("tr", "li") and block.holders[1] in lists:
                name, value = split_unpriced_line(block.text)
                if name and ", " not in name and stand_in(value) in FREE | UNPRICED:
                    yield at, name

    def _is_set_like_a_plan(self, position: int, styles: set[Any]) -> bool:
        block = self._blocks[position]
        opens = self.spans[block.holders[1]].start == position
        if not self._prices:
            return block.level > 1 and opens
        return block.style in styles and bool(block.level or opens)

    def _heading_scopes(self) -> dict[int, Any]:
        """Map each heading's position to the element that it covers: the smallest with the next line too."""
        return {
            position: _common_holder(block, self._blocks[position + 1])
            for position, block in enumerate(self._blocks[:-1])
            if block.level and len(block.text) <= LONGEST_LABEL and not MONEY.search(block.text)
        }


def stand_in(text: str) -> str:
    """Normalise a line for lookup in the word lists, such as those of words that stand in for a price."""
    return fold(text).strip(" .!*→›>")


def _is_price(text: str) -> bool:
    """Return whether a line is a price.

    A short line of amounts that cannot be read counts too, since its plan should be known.
    """
    only_amounts = len(text) < 25 and MONEY.match(text) and len(MONEY.findall(text)) > 1
    return len(text) < 200 and bool(only_amounts or read_price_line(text))


def _is_name(block: Block) -> bool:
    """Return whether a block could be a plan's name: short, and not a button, badge or part of a price."""
    text, tag = block.text, block.element.tag
    if len(text) > 40 or len(text.split()) > 5 or text[-1] in ".:!?" or not re.search(r"[^\W\d]", text):
        return False
    if tag in ("button", "tr", "h1", "label") or (tag == "li" and block.classes.isdisjoint(NAME_CLASSES)):
        return False
    is_control = block.element.xpath("a | ancestor::a[count(*) < 2] | ancestor::button")
    if not block.level and (is_control or not block.classes.isdisjoint(BADGE_CLASSES)):
        return False
    about_price = MONEY.search(text) or "%" in text or opens_terms(text) or is_lead(text)
    return not (about_price or stand_in(text) in BADGES | UNPRICED - {"custom"} or says(text, PRICING))


def _common_holder(first: Block, second: Block) -> Any:
    """Return the smallest element that holds both blocks."""
    others = set(second.holders)
    return next(holder for holder in first.holders if holder in others)
