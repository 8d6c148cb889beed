"""Prices that a monthly or annual switch shows in turn. Both are in the markup, and one is hidden."""

import re
from copy import deepcopy
from typing import Any

from rivalbrief.sources.pages.labels import BLOCK_TAGS
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.terms import ADVERBS
from rivalbrief.sources.pages.vocabulary import words_in, words_in_name
from rivalbrief.text.markup import one_line

BILLING = "data-rivalbrief-billing"
"""The attribute that says which position of the switch shows an element."""
OPPOSITE = {"monthly": "annually", "annually": "monthly"}
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
HIDDEN_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "sr-only", "visually-hidden"}
SHORT = 160  # characters; a longer element is more than a price


def split_switches(tree: Any) -> None:
    """Gives each position a whole line, with its sign and terms. With no switch, a hidden amount goes."""
    has_switch = {ADVERBS.get(word) for word in words_in(tree.text_content())} >= OPPOSITE.keys()
    for parent in tree.xpath("//body//*[count(*) > 1][not(self::tr)]"):
        amounts = [child for child in parent if _is_amount(child)]
        if len(amounts) < 2 or not MONEY.search(one_line(parent.text_content())):
            continue
        hinted = {_hint(each) for each in amounts} >= OPPOSITE.keys()
        hidden = list(filter(_is_hidden, amounts))
        if not (hinted or has_switch):
            for each in hidden if len(hidden) < len(amounts) else ():
                each.drop_tree()
        elif (hinted or hidden) and not any(each.tag in BLOCK_TAGS for each in amounts):
            _split(parent, [each for each in amounts if _hint(each) or not hinted])


def mark_billing(prices: list[Any]) -> None:
    """Classes and attributes count only where they name both positions."""
    hints = {price: next(filter(None, map(_hint, [price, *price.iterancestors()])), "") for price in prices}
    for price, hint in hints.items() if OPPOSITE.keys() <= set(hints.values()) else ():
        price.set(BILLING, hint)


def _split(parent: Any, positions: list[Any]) -> None:
    if any(child.tag in BLOCK_TAGS for child in parent):
        for position in positions:
            position.tag = "div"
        return
    lines = []
    for kind in dict.fromkeys((_hint(each), _is_hidden(each)) for each in positions):
        line = deepcopy(parent)
        for child, copy in zip(parent, list(line), strict=True):
            other = (_hint(child), _is_hidden(child)) != kind
            if other and (child in positions or _hint(child) == OPPOSITE.get(kind[0])):
                copy.drop_tree()
        line.attrib.clear()
        line.tag, line.tail = "div", None
        line.set(BILLING, kind[0])
        lines.append(line)
    parent.text = None
    parent[:] = lines


def _is_amount(element: Any) -> bool:
    text = one_line(element.text_content())
    return len(text) < 60 and bool(MONEY.search(text) or re.fullmatch(r"\d[\d,. ]*", text))


def _hint(element: Any) -> str:
    """The position that its classes or attributes name, as in class="annual" or x-show="!yearly"."""
    attributes = " ".join(f"{key} {value}" for key, value in element.items() if key not in ("href", "style"))
    words = words_in_name(attributes[:500])
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    if "per" not in words:
        kinds |= {kind for word, kind in (("month", "monthly"), ("year", "annually")) if word in words}
    kind = element.get(BILLING) or (kinds.pop() if len(kinds) == 1 else "")
    return OPPOSITE.get(kind, "") if re.search(r"\s!\w", attributes) else kind


def _is_hidden(element: Any) -> bool:
    classes = element.get("class", "").split()
    at_some_width = any(re.search(r"[:-](?:block|flex|inline|grid)", name) for name in classes)
    return (
        element.get("hidden") is not None
        or bool(HIDDEN_STYLE.search(element.get("style", "")))
        or (not HIDDEN_CLASSES.isdisjoint(classes) and not at_some_width)
    )
