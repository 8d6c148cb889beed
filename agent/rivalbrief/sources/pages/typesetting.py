"""Rewrites how prices are set, so that a page's text gives the amounts that a visitor sees."""

import re
from copy import deepcopy
from typing import Any

from rivalbrief.sources.pages.labels import BADGES, HEADINGS, PRICING
from rivalbrief.sources.pages.money import MONEY, SIGN
from rivalbrief.sources.pages.terms import ADVERBS
from rivalbrief.sources.pages.vocabulary import VOCABULARY, words_in
from rivalbrief.text.markup import BLOCKS, one_line

BILLING = "data-rivalbrief-billing"
"""The attribute that says which position of a monthly or annual switch shows an element."""
BLOCK_TAGS = {*BLOCKS.split("|"), *HEADINGS, "caption", "details", "summary", "button", "label", "form"}
FORMER = re.compile(rf"\b(?:{VOCABULARY['former'].replace(chr(10), '')})\b")
STRUCK_CLASS = re.compile(r"\.([\w-]{1,80})\s*\{[^{}]{0,400}line-through")
HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden")
HIDDEN_CLASSES = {"hidden", "hide", "d-none", "is-hidden", "sr-only", "visually-hidden"}
CENTS_CLASSES = {"cents", "cent", "decimal", "decimals", "fraction"}
FOOTNOTE = re.compile(r"[\[(]?\d(?:, ?\d)*[\])]?|\[\d\d\]")
SHORT = 160  # characters; a longer element is more than a price


def settle_prices(tree: Any) -> None:
    struck = set(STRUCK_CLASS.findall(" ".join(tree.xpath("//style/text()"))))
    for element in tree.xpath("//body//*[@class or @style]"):
        if _is_former(element, struck):
            element.drop_tree()
    for element in tree.xpath("//body//*[not(self::script or self::style)][string-length(.) < 12]"):
        if element.getparent() is not None:
            _settle_small_print(element)
    for table in tree.xpath("//table[.//tr]"):
        _settle_header(table)
    prices = [
        each
        for each in tree.xpath(f"//body//*[string-length(normalize-space()) < {SHORT}]")
        if _is_price(each)
    ]
    words = {ADVERBS[word] for word in words_in(tree.text_content()) if word in ADVERBS}
    switched = _mark_billing(prices) or len(words) == 2
    for element in prices:
        _part_from_neighbours(element, switched)


def _class_words(element: Any) -> list[str]:
    """Without classes such as "hover:line-through", which hold only at times."""
    names = [name for name in element.get("class", "").split() if ":" not in name]
    return [" ".join(words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) for name in names]


def _is_former(element: Any, struck: set[str]) -> bool:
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
    """Digits in an element of their own after an amount are its cents, or else no part of it."""
    text = element.text_content().strip()
    if not text[:1].isdigit() and not FOOTNOTE.fullmatch(text):
        return
    before, after = _text_before(element)[-40:], (element.tail or "").lstrip()
    amount = next((each[0] for each in MONEY.finditer(before) if each.end() == len(before)), "")
    if not (
        amount or (before[-1:].isdigit() and SIGN.match(after or text[2:].strip() or _next_text(element)))
    ):
        return
    raised = element.tag == "sup" or any(CENTS_CLASSES & {*name.split()} for name in _class_words(element))
    noted = element.tag == "a" or element.xpath(".//a") or re.search("note|ref", element.get("class", ""))
    whole = before[-1].isdigit() and not re.search(r"[.,]\d\d?$", before)
    if re.fullmatch(r"\d\d", text) and not noted and whole and (raised or element.tag not in BLOCK_TAGS):
        _join(element, f".{text}")
    elif (raised or noted or element.tag in ("small", "sub")) and (
        FOOTNOTE.fullmatch(text) or text.isdigit()
    ):
        element.drop_tree()
    else:
        element.text = f" {element.text or ''}"  # so that the line is not read as a price


def _join(element: Any, text: str) -> None:
    """Puts text directly after what precedes the element, in the element's place."""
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
    """Within its parent."""
    siblings = list(element.itersiblings(preceding=True))[:4][::-1]
    text = "".join(each.text_content().strip() + (each.tail or "").strip() for each in siblings)
    return one_line((element.getparent().text or "").strip() + text)


def _next_text(element: Any) -> str:
    following = element.getnext()
    return str(following.text_content().strip()) if following is not None else ""


def _settle_header(table: Any) -> None:
    """A first row of names is the header. One whose cells each hold a name and a price becomes cards."""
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


def _is_price(element: Any) -> bool:
    """Whether it is the smallest element that holds a whole amount."""
    return bool(MONEY.search(one_line(element.text_content()))) and not any(
        MONEY.search(one_line(child.text_content())) for child in element
    )


def _mark_billing(prices: list[Any]) -> bool:
    """Classes and attributes count only where they name both positions of a switch."""
    hints = {price: next(filter(None, map(_hint, [price, *price.iterancestors()])), "") for price in prices}
    switched = {"monthly", "annually"} <= set(hints.values())
    for price, hint in hints.items() if switched else ():
        price.set(BILLING, hint)
    return switched


def _hint(element: Any) -> str:
    attributes = " ".join(
        f"{name} {value}" for name, value in element.items() if name not in ("href", "style")
    )
    words = words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", attributes[:500]))
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    if "per" not in words:
        kinds |= {kind for word, kind in (("month", "monthly"), ("year", "annually")) if word in words}
    return kinds.pop() if len(kinds) == 1 else ""


def _is_hidden(element: Any) -> bool:
    classes = element.get("class", "").split()
    at_some_width = any(re.search(r"[:-](?:block|flex|inline|grid)", name) for name in classes)
    return (
        element.get("hidden") is not None
        or bool(HIDDEN_STYLE.search(element.get("style", "")))
        or (not HIDDEN_CLASSES.isdisjoint(classes) and not at_some_width)
    )


def _part_from_neighbours(price: Any, switched: bool) -> None:
    """Each position of a switch gets its own line. With no switch, a hidden amount beside another goes."""
    for element in [price, *price.iterancestors()][:3]:
        parent = element.getparent()
        others = [] if parent is None else [each for each in parent if each is not element]
        rivals = [each for each in others if MONEY.search(each.text_content())]
        if not rivals and not (parent is not None and MONEY.search(parent.text or "")):
            continue
        if _is_hidden(element) and not switched and not (rivals and all(map(_is_hidden, rivals))):
            if len(element.text_content().strip()) < 40:
                element.drop_tree()
        elif element.tag not in BLOCK_TAGS | {"td", "th"} and (
            price.get(BILLING) or any(map(_is_hidden, [element, *rivals]))
        ):
            element.tag = "div"
        return
