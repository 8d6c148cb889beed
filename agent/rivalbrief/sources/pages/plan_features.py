"""Reads what each plan has and lacks, from its card and from its column in a comparison."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from rivalbrief.domain.figures import PlanFeatures
from rivalbrief.sources.pages.lines import Outline
from rivalbrief.sources.pages.money import MONEY, VOCABULARY, opens_terms, says, words_in_name
from rivalbrief.text.words import words_in

BUILDS_ON, INCLUDED, EXCLUDED = (
    re.compile(VOCABULARY[name], re.I) for name in ("builds_on", "included", "excluded")
)
LABELS = (
    "(. | .//*)/@*[name()='class' or name()='alt' or name()='aria-label' or name()='title'] | .//title/text()"
)
MARKS = " ✓✔✅☑●✗✘✕✖❌×•▸\ufe0f"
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
    for at, (plan, card) in cards.items():
        is_flat = any(other != at and other in outline.spans[card] for other in cards)
        for position in range(at + 1, outline.spans[card].stop):
            text = outline.blocks[position].text
            if position in cards or (
                is_flat and 0 < outline.blocks[position].level <= outline.blocks[at].level
            ):
                break
            named = [other for other in plans if other != plan and says(text, [" ".join(words_in(other))])]
            if named and BUILDS_ON.match(text):
                bases.setdefault(plan, max(named, key=len))
            elif position not in prices and (item := _list_item(outline, position, at)) is not None:
                found[plan].setdefault(
                    text.strip(MARKS), not _is_marked(EXCLUDED, item, text[0].strip("-–—"))
                )
    for plan, feature, has in _comparisons(outline, plans, prices):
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


def _list_item(outline: Outline, position: int, name: int) -> Any:
    """Return the item that a block opens in a list below a plan's name, an <li> or one of like elements."""
    text, holders = outline.blocks[position].text, outline.holders[position]
    if opens_terms(text) or MONEY.fullmatch(text) or any(holder.tag in ("a", "button") for holder in holders):
        return None
    items = [holder for holder in holders if outline.spans[holder].start > name]
    listed = [item for item in items if item.tag == "li"][-1:]
    alike = [
        item
        for item in items
        if len(outline.spans[item]) <= 2 and len(outline.row_of(item)) > 2 - ("class" in item.attrib)
    ][-1:]
    return next((item for item in listed or alike if outline.spans[item].start == position), None)


def _comparisons(outline: Outline, plans: list[str], prices: set[int]) -> Iterator[Feature]:
    """Yield the features in each table, or grid of elements, whose columns are headed by plans."""
    columns: dict[int, str] = {}
    width, within = 0, range(0)
    for row, span in sorted(outline.spans.items(), key=lambda entry: entry[1].start):
        if not 2 < len(row) < 12:
            continue
        heads = [
            outline.blocks[outline.spans[cell].start].text if cell in outline.spans else "" for cell in row
        ]
        named = {column: head for column, head in enumerate(heads) if head in plans}
        if len(set(named.values())) > 1 and 0 not in named and len(span) < 8 * len(row):
            table = next(row.iterancestors("table"), None)
            end = (
                outline.spans[table].stop
                if len(outline.spans.get(table, ())) > len(span)
                else len(outline.blocks)
            )
            columns, width, within = named, len(row), range(span.stop, end)
        elif len(row) == width and span.start in within and heads[0] and prices.isdisjoint(span):
            if row.tag != "tr" and (len(outline.row_of(row)) < 2 or len(span) > 2 * width):
                continue  # a few elements that happen to be as many as the columns
            within = range(span.stop, within.stop)
            for column, plan in columns.items():
                yield from _cell_feature(plan, heads[0], row[column], outline.text_of(row[column]))


def _cell_feature(plan: str, feature: str, cell: Any, text: str) -> Iterator[Feature]:
    """Yield what a comparison's cell says. An empty cell, or an icon with no label, says nothing."""
    is_value = len(text.split()) > 2 or not (INCLUDED.match(text) or EXCLUDED.match(text))
    if words_in(text) and is_value:
        yield plan, f"{feature}: {text}", True
    elif _is_marked(EXCLUDED, cell, text):
        yield plan, feature, False
    elif _is_marked(INCLUDED, cell, text):
        yield plan, feature, True


def _is_marked(pattern: re.Pattern[str], element: Any, text: str) -> bool:
    """Return whether a text, or a class or label within an element, matches a mark's pattern."""
    labels = (re.sub(r"\S*:\S*", "", label) for label in element.xpath(LABELS))
    return bool(pattern.search(text)) or any(
        pattern.search(" ".join(words_in_name(label))) for label in labels
    )
