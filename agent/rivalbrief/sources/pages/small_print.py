"""Reads what a price pays for, and in which currency, from the words around it on the page."""

import re
from itertools import accumulate
from math import isclose

from rivalbrief.sources.pages.candidates import Text
from rivalbrief.sources.pages.lines import Outline
from rivalbrief.sources.pages.money import (
    ADVERBS,
    CODE,
    CODES,
    FROM,
    MONEY,
    Terms,
    opens_terms,
    read_terms,
    sums_in,
)
from rivalbrief.sources.pages.switch import OPPOSITE, Switch
from rivalbrief.text.words import words_in

PLUS = re.compile(r"(?:\+|\bplus) ?$")
LEAST = re.compile(
    r"^\+(?! ?\w)|^\D*(?<![/ ]per )(?<!/)(?<!/ )\b(?:minimum\b|min\.? (?=\w))\D*$", re.IGNORECASE
)


def terms_of(price: Text, name: Text, outline: Outline, switch: Switch) -> tuple[Terms, bool]:
    """Return a price's terms and whether it is a lowest price, from its line, small print and table heads."""
    block = outline.blocks[price.at]
    end = price.start + len(price.text)
    starts = accumulate((len(run.text) for run in block.runs), initial=0)
    asides = (at for at, (text, _) in zip(starts, block.runs, strict=False) if at >= end and _is_aside(text))
    rest, *further = MONEY.split(block.text[end : next(asides, None)])
    lead = MONEY.split(block.text[: price.start])
    small_print = [] if further else _small_print(price, name, outline, switch)
    terms = read_terms(rest) if opens_terms(rest) else Terms()
    for text in small_print:
        terms = terms.over(read_terms(text))
    heads = outline.other_heads(price.at, name.at)
    for text in [lead[0].replace(name.text, "") if len(lead) == 1 else "", *heads]:
        stated = read_terms(text)
        # A column "Annual" may hold the price of a month or of a year.
        is_annual = (
            any(ADVERBS.get(word) == "annually" for word in words_in(text)) and stated.period != "month"
        )
        terms = terms.over(Terms(billing="annually") if is_annual else stated)
    is_range = bool(further) and rest.strip() in ("-", "–", "—", "to")
    terms = read_terms(further[0]) if is_range else terms
    return terms, is_range or _is_lowest(price, outline) or any(map(LEAST.search, [rest, *small_print]))


def _small_print(price: Text, name: Text, outline: Outline, switch: Switch) -> list[str]:
    """Return the lines just below a price that give its terms, each up to any amount in it."""
    block, view = outline.blocks[price.at], switch.view(price.element)
    small_print = []
    card_end = outline.spans.get(outline.card_of(name.at), range(0)).stop
    last = min(price.at + 4, card_end) if card_end > price.at else price.at + 4
    for below in outline.blocks[price.at + 1 : last]:
        other = switch.view(below.runs[0].element)
        if (
            MONEY.fullmatch(below.text)
            or other.billing == OPPOSITE.get(view.billing)
            or other.hidden > view.hidden
        ):
            continue
        is_control = below.element.tag in ("button", "label")
        is_feature = any(held.tag == "ul" and held not in block.holders for held in below.holders)
        if (
            is_control
            or is_feature
            or not opens_terms(below.text)
            or outline.cells[price.at] is not outline.cells[price.at + 1]
        ):
            break
        if not _introduces_another_price(below.text, price.text):
            small_print.append(MONEY.split(below.text)[0])
    return small_print


def _introduces_another_price(line: str, price: str) -> bool:
    """Return whether a line such as "Billed annually at $120" gives a sum that is not 12 times the price."""
    sums = sums_in(price)[:1] + sums_in(line)[:1]
    is_introduced = len(sums) == 2 and MONEY.split(line)[0].rstrip().endswith((" at", ":"))
    return is_introduced and not isclose(12 * sums[0].amount, sums[1].amount, rel_tol=0.05)


def _is_lowest(price: Text, outline: Outline) -> bool:
    """Return whether a price follows words such as "starts at", or has a charge per seat added to it."""
    texts = [block.text for block in outline.blocks[price.at : price.at + 2]]
    above = outline.blocks[price.at - 1].text if price.at else ""
    lead = texts[0][: price.start] or (above if len(above.split()) <= 3 else "")
    between, *further = MONEY.split(" ".join(texts)[price.start + len(price.text) :])
    is_base = further and PLUS.search(between) and read_terms(further[0]).unit
    return bool(FROM.search(lead) or is_base)


def code_beside(price: Text, outline: Outline) -> str:
    """Return the currency code among a price's terms, as in "$12/month CAD", or else ""."""
    own, *below = (block.text for block in outline.blocks[price.at : price.at + 2])
    terms = " ".join([own[price.start + len(price.text) :], *filter(opens_terms, below)])
    code = CODE.search(MONEY.split(terms)[0])
    return code[0] if code else ""


def _is_aside(text: str) -> bool:
    """Return whether a run of text after an amount starts something else, such as a button or a badge."""
    text = text.strip()
    return text[:1].isupper() and not (text in CODES or opens_terms(text) or any(read_terms(f"/{text}")[::2]))
