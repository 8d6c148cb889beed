"""Rewrites how prices are typeset, so that a page's text gives the amounts that a visitor sees."""

import re
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from rivalbrief.sources.pages.labels import BADGES, BLOCK_TAGS, PRICING
from rivalbrief.sources.pages.lines import BILLING
from rivalbrief.sources.pages.money import (
    ADVERBS,
    MONEY,
    NOT_A_PRICE,
    PERIODS,
    SIGN,
    VOCABULARY,
    is_lead,
    opens_terms,
    read_money,
    read_price_line,
    words_in_name,
)
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import words_in

FORMER = re.compile(rf"\b(?:{VOCABULARY['former'].replace(chr(10), '')})\b")
STRUCK_CLASS = re.compile(r"\.([\w-]{1,80})\s*\{[^{}]{0,400}line-through")
CENTS_CLASSES = {"cents", "cent", "decimal", "decimals", "fraction"}
FOOTNOTE = re.compile(r"[\[(]?\d(?:, ?\d)*[\])]?|\[\d\d\]")

OPPOSITE = {"monthly": "annually", "annually": "monthly"}
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
HIDDEN_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "sr-only", "visually-hidden"}
NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
CONTROLS = "//body//*[self::a or self::button or self::label or @role='tab' or @role='radio']"
SELECTED_CLASSES = {"active", "selected", "current"}
SHORT = 160  # characters; a longer element is more than a price


def settle_prices(tree: Any) -> None:
    """Rewrite a page's tree in place so that each price reads rightly as plain text.

    This drops crossed-out prices and footnote marks, joins raised cents, and separates the monthly and annual
    prices of a billing switch.
    """
    struck = set(STRUCK_CLASS.findall(" ".join(tree.xpath("//style/text()"))))
    for element in tree.xpath("//body//*[@class or @style]"):
        if _is_former_price(element, struck):
            element.drop_tree()
    _split_switches(tree)
    for element in tree.xpath("//body//*[not(self::script or self::style)][string-length(.) < 12]"):
        if element.getparent() is not None:
            _settle_small_print(element)
    for table in tree.xpath("//table[.//tr]"):
        _settle_header(table)
    short = tree.xpath(f"//body//*[string-length(normalize-space()) < {SHORT}]")
    priced = {element for element in short if MONEY.search(one_line(element.text_content()))}
    prices = [element for element in short if element in priced and priced.isdisjoint(element)]
    _mark_billing(tree, prices)
    for price in prices:
        _separate_from_neighbours(price)


def _class_words(element: Any) -> list[str]:
    """Return an element's classes as words, without conditional ones such as "hover:line-through"."""
    names = [name for name in element.get("class", "").split() if ":" not in name]
    return [" ".join(words_in_name(name)) for name in names]


def _is_former_price(element: Any, struck: set[str]) -> bool:
    """Return whether an element is a former price, struck out by its style or named so by its class."""
    marked = (
        "line-through" in element.get("style", "")
        or not struck.isdisjoint(element.get("class", "").split())
        or any(map(FORMER.search, _class_words(element)))
    )
    if not marked:
        return False
    text = one_line(element.text_content())
    return len(text) < 40 and bool(re.search(r"\d", text)) and len(MONEY.findall(text)) < 2


def _settle_small_print(element: Any) -> None:
    """Join an element of digits to the amount before it as cents, or drop it or set it apart."""
    text = element.text_content().strip()
    if not text[:1].isdigit() and not FOOTNOTE.fullmatch(text):
        return
    before, after = _text_before(element)[-40:], (element.tail or "").lstrip()
    amount = next((match[0] for match in MONEY.finditer(before) if match.end() == len(before)), "")
    sign_follows = before[-1:].isdigit() and SIGN.match(after or text[2:].strip() or _next_text(element))
    if not (amount or sign_follows):
        return
    raised = element.tag == "sup" or any(CENTS_CLASSES & {*name.split()} for name in _class_words(element))
    noted = element.tag == "a" or element.xpath(".//a") or re.search("note|ref", element.get("class", ""))
    whole = before[-1].isdigit() and not re.search(r"[.,]\d\d?$", before)
    is_inline = raised or element.tag not in BLOCK_TAGS
    is_small = raised or noted or element.tag in ("small", "sub")
    if re.fullmatch(r"\d\d", text) and not noted and whole and is_inline:
        _replace_by_text(element, f".{text}")
    elif is_small and (FOOTNOTE.fullmatch(text) or text.isdigit()):
        element.drop_tree()
    else:
        element.text = f" {element.text or ''}"  # so that the line is not read as a price


def _replace_by_text(element: Any, text: str) -> None:
    """Remove an element, and put `text` directly after the text that preceded it."""
    previous, parent = element.getprevious(), element.getparent()
    if previous is None or (previous.tail or "").strip():
        holder, slot = (parent, "text") if previous is None else (previous, "tail")
    else:
        holder, slot = previous, "tail"
        while not (holder.tail or "").strip() and slot == "tail":
            holder, slot = (holder[-1], "tail") if len(holder) else (holder, "text")
    setattr(holder, slot, (getattr(holder, slot) or "").rstrip() + text)
    element.drop_tree()


def _text_before(element: Any) -> str:
    """Return the text just before an element, within its parent."""
    siblings = list(element.itersiblings(preceding=True))[:4][::-1]
    text = "".join(sibling.text_content().strip() + (sibling.tail or "").strip() for sibling in siblings)
    return one_line((element.getparent().text or "").strip() + text)


def _next_text(element: Any) -> str:
    following = element.getnext()
    return str(following.text_content().strip()) if following is not None else ""


def _settle_header(table: Any) -> None:
    """Mark a table's first row as its header if it holds names, or make cards of it if it has prices too."""
    row = next(table.iter("tr"))
    cells = [one_line(" ".join(cell.itertext())) for cell in row]
    starts = [found.start() for cell in cells if (found := MONEY.search(cell))]
    if not starts and cells and cells[0].casefold() in {"", *BADGES, *PRICING}:
        for cell in row:
            cell.tag = "th"
    elif len(starts) > 1 and min(starts) > 1:
        table.addprevious(cards := row.makeelement("div"))
        for cell, text in zip(row, cells, strict=True):
            cards.append(card := deepcopy(cell))
            card.tag = "div"
            cell.clear()
            cell.text = MONEY.split(text)[0]


def _separate_from_neighbours(price: Any) -> None:
    """Put a price's inline neighbours, such as the plan's name and button, on lines of their own."""
    parent = price.getparent()
    if price.tag in BLOCK_TAGS or (parent.text or "").strip() or parent.tag == "tr":
        return
    for other in parent:
        text = one_line(other.text_content())
        own_words = text[:1].isupper() and NOT_A_PRICE.isdisjoint({*words_in(text)} - {"free", "max"})
        belongs = MONEY.search(text) or SIGN.match(text) or opens_terms(text) or read_price_line(f"$1 {text}")
        stays = belongs or is_lead(text) or (other.tail or "").strip()
        if (own_words or "%" in text) and not stays and other.tag not in BLOCK_TAGS:
            other.tag = "button" if other.tag == "a" else "div"


# A billing switch has two positions, monthly and annual. Both prices are in the markup, and one is hidden.


def _split_switches(tree: Any) -> None:
    """Give each position of a billing switch its own line, with the currency sign and terms.

    On a page with no switch, a hidden amount beside a visible one is dropped.
    """
    for element in tree.xpath("//body//*[not(*)][count(@*[starts-with(name(), 'data-')]) > 1]"):
        _write_out_positions(element)
    has_switch = {ADVERBS.get(word) for word in words_in(tree.text_content())} >= OPPOSITE.keys()
    for parent in tree.xpath("//body//*[count(*) > 1][not(self::tr)]"):
        amounts = [child for child in parent if _is_amount(child)]
        if len(amounts) < 2 or not MONEY.search(one_line(parent.text_content())):
            continue
        hinted = {_billing_hint(amount) for amount in amounts} >= OPPOSITE.keys()
        hidden = list(filter(_is_hidden, amounts))
        if not (hinted or has_switch):
            if len(hidden) < len(amounts):
                for amount in hidden:
                    amount.drop_tree()
        elif (hinted or hidden) and not any(amount.tag in BLOCK_TAGS for amount in amounts):
            _split_positions(parent, [amount for amount in amounts if _billing_hint(amount) or not hinted])


def _mark_billing(tree: Any, prices: list[Any]) -> None:
    """Mark each price as monthly or annual, in its `BILLING` attribute.

    Classes, attributes or tabs decide if they name both positions. Otherwise the selected position does.
    """
    controls = {control: kind for control in tree.xpath(CONTROLS) if (kind := _position_named_by(control))}
    if not OPPOSITE.keys() <= set(controls.values()):
        controls = {}
    panes = {pane: kind for control, kind in controls.items() for pane in _panes(tree, control)}

    def position(price: Any) -> str:
        found = (panes.get(holder) or _billing_hint(holder) for holder in (price, *price.iterancestors()))
        return next(filter(None, found), "")

    hints = {price: position(price) for price in prices}
    if not OPPOSITE.keys() <= set(hints.values()):
        selected = {kind for control, kind in controls.items() if _is_selected(control)}
        hints = dict.fromkeys(filter(_is_by_month, prices), selected.pop()) if len(selected) == 1 else {}
    for price, hint in hints.items():
        price.set(BILLING, hint)


def _write_out_positions(element: Any) -> None:
    """Make two elements of <b data-monthly="15" data-annual="12">15</b>, which a script would rewrite."""
    values: dict[str, str] = {}
    for key, value in element.items():
        if len(value) < 20 and (number := NUMBER.search(value)):
            values |= {ADVERBS[word]: number[0] for word in words_in_name(key) if word in ADVERBS}
    shown = NUMBER.search(element.text or "")
    if values.keys() != OPPOSITE.keys() or not shown or shown[0] not in values.values():
        return
    monthly, annual = (read_money(f"${values[kind]}") for kind in OPPOSITE)
    if not (monthly and annual) or annual > monthly:  # the script would change the period beside it too
        return
    for kind in OPPOSITE:
        element.addprevious(position := element.makeelement(element.tag, {BILLING: kind}))
        position.text = element.text.replace(shown[0], values[kind], 1)
    element.drop_tree()


def _position_named_by(control: Any) -> str:
    """Return "monthly" or "annually" if a button or tab is labelled as just one of them, or else ""."""
    text = one_line(" ".join(control.itertext()))
    kinds = {ADVERBS[word] for word in words_in(text) if word in ADVERBS}
    return kinds.pop() if len(kinds) == 1 and len(text) < 40 else ""


def _panes(tree: Any, tab: Any) -> Iterator[Any]:
    """Yield the elements that a tab shows, as ARIA, Bootstrap and Webflow link the two."""
    for key in ("aria-controls", "href", "data-target", "data-bs-target"):
        if target := tab.get(key):
            yield from tree.xpath("//*[@id=$id]", id=target.removeprefix("#"))
    for key, own in (("aria-labelledby", "id"), ("data-w-tab", "data-w-tab")):
        if name := tab.get(own):
            yield from tree.xpath(f"//*[@{key}=$name]", name=name)


def _is_selected(control: Any) -> bool:
    stated = any(control.get(f"aria-{state}") == "true" for state in ("selected", "pressed", "checked"))
    classes = [name.rpartition("-")[2] for name in control.get("class", "").split()]
    return stated or not SELECTED_CLASSES.isdisjoint(classes)


def _is_by_month(price: Any) -> bool:
    """Return whether a price is per month. Prices by use, or paid once, do not depend on the switch."""
    near = [price, price.getnext()] if price.getnext() is not None else [price]
    text = " ".join([*(part for element in near for part in element.itertext()), price.tail or ""])
    return any(PERIODS.get(word) == "month" for word in words_in(text))


def _split_positions(parent: Any, positions: list[Any]) -> None:
    """Rewrite an element that holds several positions' amounts as one line for each position."""
    if any(child.tag in BLOCK_TAGS for child in parent):
        for position in positions:
            position.tag = "div"
        return
    lines = []
    for kind in dict.fromkeys((_billing_hint(position), _is_hidden(position)) for position in positions):
        line = deepcopy(parent)
        for child, copy in zip(parent, list(line), strict=True):
            other = (_billing_hint(child), _is_hidden(child)) != kind
            if other and (child in positions or _billing_hint(child) == OPPOSITE.get(kind[0])):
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


def _billing_hint(element: Any) -> str:
    """Return the position that an element's attributes name, as class="annual" or x-show="!yearly" do."""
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
