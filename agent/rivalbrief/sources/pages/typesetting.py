"""Rewrites how prices are set, so that a page's text gives the amounts that a visitor sees."""

import re
from copy import deepcopy
from typing import Any

from rivalbrief.sources.pages.labels import BADGES, BLOCK_TAGS, PRICING
from rivalbrief.sources.pages.lines import SHORT, mark_billing, split_switches
from rivalbrief.sources.pages.money import (
    MONEY,
    NOT_A_PRICE,
    SIGN,
    VOCABULARY,
    is_lead,
    opens_terms,
    read_price_line,
    words_in,
    words_in_name,
)
from rivalbrief.text.markup import one_line

FORMER = re.compile(rf"\b(?:{VOCABULARY['former'].replace(chr(10), '')})\b")
STRUCK_CLASS = re.compile(r"\.([\w-]{1,80})\s*\{[^{}]{0,400}line-through")
CENTS_CLASSES = {"cents", "cent", "decimal", "decimals", "fraction"}
FOOTNOTE = re.compile(r"[\[(]?\d(?:, ?\d)*[\])]?|\[\d\d\]")


def settle_prices(tree: Any) -> None:
    struck = set(STRUCK_CLASS.findall(" ".join(tree.xpath("//style/text()"))))
    for element in tree.xpath("//body//*[@class or @style]"):
        if _is_former(element, struck):
            element.drop_tree()
    split_switches(tree)
    for element in tree.xpath("//body//*[not(self::script or self::style)][string-length(.) < 12]"):
        if element.getparent() is not None:
            _settle_small_print(element)
    for table in tree.xpath("//table[.//tr]"):
        _settle_header(table)
    short = tree.xpath(f"//body//*[string-length(normalize-space()) < {SHORT}]")
    priced = {each for each in short if MONEY.search(one_line(each.text_content()))}
    prices = [each for each in short if each in priced and priced.isdisjoint(each)]
    mark_billing(tree, prices)
    for price in prices:
        _part_from_other_words(price)


def _class_words(element: Any) -> list[str]:
    """Without classes such as "hover:line-through", which hold only at times."""
    names = [name for name in element.get("class", "").split() if ":" not in name]
    return [" ".join(words_in_name(name)) for name in names]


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


def _part_from_other_words(price: Any) -> None:
    """A card made of inline elements has its name, price and button on one line, unless they are parted."""
    parent = price.getparent()
    if price.tag in BLOCK_TAGS or (parent.text or "").strip() or parent.tag == "tr":
        return
    for other in parent:
        text = one_line(other.text_content())
        own_words = text[:1].isupper() and NOT_A_PRICE.isdisjoint({*words_in(text)} - {"free", "max"})
        belongs = MONEY.search(text) or SIGN.match(text) or opens_terms(text) or read_price_line(f"$1 {text}")
        if (own_words or "%" in text) and not (belongs or is_lead(text) or (other.tail or "").strip()):
            other.tag = other.tag if other.tag in BLOCK_TAGS else "button" if other.tag == "a" else "div"
