"""Reads what each plan has and lacks, from its card and from its column in a comparison."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from rivalbrief.domain.figures import PlanFeatures
from rivalbrief.sources.pages.lines import Outline, lacks_corner
from rivalbrief.sources.pages.money import MONEY, VOCABULARY, opens_terms, says, words_in_name
from rivalbrief.text.words import fold, words_in

BUILDS_ON, INCLUDED, EXCLUDED = (
    re.compile(VOCABULARY[name], re.I) for name in ("builds_on", "included", "excluded")
)
LABELS = "(. | .//*)/@*[contains(' class alt aria-label title ', concat(' ', name(), ' '))] | .//title/text()"
PICTURES = ".//img/@src | .//use/@*[contains(name(), 'href')]"
ROWS_BELOW = "self::tr/following::tr[position() < 4]"
ICON = "[.//svg or .//img]"
MARKS = " ✓✔✅☑●✗✘✕✖❌×•▸←→\ufe0f"
Feature = tuple[str, str, bool]
"""A plan, a feature's words, and whether the plan has it."""


def read_features(
    outline: Outline, cards: Mapping[int, tuple[str, Any]], prices: set[int]
) -> list[PlanFeatures]:
    """Return the features of each plan that lists any.

    `cards` gives each plan and its card by the position of its name, and `prices` the positions of prices.
    """
    plans = list(dict.fromkeys(plan for plan, _ in cards.values()))
    found: dict[str, dict[str, bool]] = defaultdict(dict)
    bases: dict[str, str] = {}
    unpriced = dict(_unpriced_cards(outline, plans, cards))
    for name, (plan, _) in [*cards.items(), *unpriced.items()]:
        if found[plan]:
            continue  # a later card is a copy, or the head of a comparison
        items = {}
        for at in _below_name(outline, name, cards if name in cards else {**cards, **unpriced}):
            text = outline.blocks[at].text.strip(MARKS)
            named = [other for other in plans if other != plan and says(text, [" ".join(words_in(other))])]
            if named and BUILDS_ON.match(text):
                bases.setdefault(plan, max(named, key=len))
            elif at not in prices and (item := _list_item(outline, at, name)) is not None:
                items[at] = item
        for at in [at for at, item in items.items() if item.tag == "li"] or items:
            text = outline.blocks[at].text
            is_crossed = _is_marked(EXCLUDED, items[at], text[0].strip("-–—"))
            found[plan].setdefault(text.strip(MARKS), not is_crossed)
    for plan, feature, has in _compared_features(outline, list(_compared_rows(outline, plans, prices))):
        found[plan].setdefault(feature, has)
    return [
        PlanFeatures(
            plan=plan,
            included=tuple(feature for feature, has in found[plan].items() if feature and has),
            excluded=tuple(feature for feature, has in found[plan].items() if feature and not has),
            builds_on=bases.get(plan, ""),
        )
        for plan in plans
        if found[plan] or plan in bases
    ]


def _unpriced_cards(
    outline: Outline, plans: list[str], cards: Mapping[int, tuple[str, Any]]
) -> Iterator[tuple[int, tuple[str, Any]]]:
    """Yield the cards that list a plan's features away from its price, under its name or "Its name/2X"."""
    known = {fold(plan): plan for plan in plans}
    for at, block in enumerate(outline.blocks):
        if block.level and at not in cards and (plan := known.get(fold(block.text.partition("/")[0]))):
            opened = (holder for holder in outline.holders[at] if outline.spans[holder].start == at)
            if (card := next((holder for holder in opened if holder.xpath(".//li")), None)) is not None:
                yield at, (plan, card)


def _below_name(outline: Outline, name: int, cards: Mapping[int, tuple[str, Any]]) -> Iterator[int]:
    """Yield the positions of the blocks after a plan's name that are its own.

    Where plans share one element, a plan ends at the next heading, or with the row of names that it is in.
    """
    card = cards[name][1] if outline.cells[name] is None else outline.cells[name]
    shared = [other for other in cards if other != name and other in outline.spans[card]]
    ends = [outline.spans[outline.common_holder(name, other)].stop for other in shared]
    level = outline.blocks[name].level or 6
    for at in range(name + 1, min(ends, default=outline.spans[card].stop)):
        if at in cards or (ends and 0 < outline.blocks[at].level <= level):
            return
        yield at


def _list_item(outline: Outline, position: int, name: int) -> Any:
    """Return the item that a block opens in a list below a plan's name: an <li>, or one of several alike."""
    block = outline.blocks[position]
    if opens_terms(block.text) or MONEY.fullmatch(block.text) or block.text.endswith(":") or block.level:
        return None
    items = [holder for holder in outline.holders[position] if outline.spans[holder].start > name]
    listed = [item for item in items if item.tag == "li"][-1:]
    links = [run.element.xpath("ancestor-or-self::*[self::a or self::button]") for run in block.runs]
    if all(links) and (not listed or re.search("btn|button|cta", links[0][-1].get("class", ""))):
        return None
    alike = [
        item
        for item in items
        if (len(outline.spans[item]) <= 2 and len(outline.row_of(item)) > 2 - ("class" in item.attrib))
        or (len(outline.spans[item]) == 1 and item.xpath(f"self::*{ICON}/../*{ICON}[3]"))
    ][-1:]
    return next((item for item in listed or alike if outline.spans[item].start == position), None)


def _compared_rows(
    outline: Outline, plans: list[str], prices: set[int]
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each feature with each plan's cell, in the tables and grids whose columns are headed by plans."""
    known = {fold(plan): plan for plan in plans}
    columns: dict[int, str] = {}
    width, within = 0, range(0)

    def opening(cell: Any) -> str:
        return outline.blocks[outline.spans[cell].start].text if cell in outline.spans else ""

    for row, span in sorted(outline.spans.items(), key=lambda entry: entry[1].start):
        cells = [cell for cell in row if cell in outline.spans or cell.get("aria-hidden") != "true"]
        named = {
            at: known[head] for at, cell in enumerate(cells[:12]) if (head := fold(opening(cell))) in known
        }
        if 0 in named and any(lacks_corner(row, below) for below in row.xpath(ROWS_BELOW)):
            cells, named = [None, *cells], {at + 1: plan for at, plan in named.items()}
        if len(set(named.values())) > 1 and 0 not in named and len(span) < 8 * len(cells) < 96:
            table = outline.spans.get(next(row.iterancestors("table"), None), span)
            end = table.stop if table.stop > span.stop else len(outline.blocks)
            columns, width, within = named, len(cells), range(span.stop, end)
        elif span.start in within and len(cells) % width == 0 and prices.isdisjoint(span):
            if row.tag != "tr" and not _is_grid(outline, cells, width):
                continue
            within = range(span.stop, within.stop)
            for start in range(0, len(cells), width):
                if feature := opening(cells[start]):
                    yield feature, {plan: cells[start + column] for column, plan in columns.items()}


def _is_grid(outline: Outline, cells: list[Any], width: int) -> bool:
    """Return whether elements are rows of a name and like cells, and do not just happen to be as many."""
    if not cells or any(len(outline.spans.get(cell, ())) > 4 for cell in cells[1:width]):
        return False
    kinds = [(cell.tag, cell.get("class", "").split()[:2]) for cell in cells]
    rows = outline.row_of(cells[0].getparent())
    is_repeated = len(rows) > 1 if len(cells) == width else kinds[0] == kinds[width] != kinds[1]
    return is_repeated and all(kind[0] == kinds[1][0] for kind in kinds[1:width])


def _compared_features(outline: Outline, rows: list[tuple[str, dict[str, Any]]]) -> Iterator[Feature]:
    """Yield what the cells of a comparison say.

    An icon with no label is a tick if it is the last plan's usual one. Beside a tick, an empty cell is a
    cross. Any other icon says nothing.
    """
    icons = [[_icon(cell) for cell in cells.values() if not outline.text_of(cell)] for _, cells in rows]
    last = Counter(row[-1] for row, (_, cells) in zip(icons, rows, strict=True) if len(row) == len(cells))
    tick = next((icon for icon, count in last.most_common(1) if count > 1), "")
    for feature, cells in rows:
        marks = {}
        for plan, cell in cells.items():
            text = outline.text_of(cell)
            if words_in(text) and (
                len(text.split()) > 2 or not (INCLUDED.match(text) or EXCLUDED.match(text))
            ):
                yield plan, f"{feature}: {text}", True
            elif _is_marked(EXCLUDED, cell, text):
                marks[plan] = False
            elif _is_marked(INCLUDED, cell, text) or (tick and _icon(cell) == tick):
                marks[plan] = True
        for plan, cell in cells.items():
            is_empty = not (outline.text_of(cell) or len(cell)) and any(marks.values())
            if plan in marks or is_empty:
                yield plan, feature, marks.get(plan, False)


def _icon(cell: Any) -> str:
    """Return what tells the pictures in a cell from others, or "" if it has none."""
    return " ".join(cell.xpath(f"{PICTURES} | .//svg//@d | .//svg//@points"))


def _is_marked(pattern: re.Pattern[str], element: Any, text: str) -> bool:
    """Return whether a text, or a class, label or file name within an element, matches a mark's pattern."""
    labels = [re.sub(r"\S*:\S*", "", label) for label in element.xpath(LABELS)]
    labels += [address.rpartition("/")[2] for address in element.xpath(PICTURES) if "data:" not in address]
    return any(map(pattern.search, [text, *(" ".join(words_in_name(label)) for label in labels)]))
