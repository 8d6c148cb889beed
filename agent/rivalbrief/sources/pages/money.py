"""Sums of money as pages write them: "$1,200", "49,- €", "SEK 299", "490 Kč"."""

import re
from decimal import Decimal
from typing import NamedTuple

from rivalbrief.sources.pages.vocabulary import VOCABULARY, any_of
from rivalbrief.text.cells import WORDS

CODES: list[str] = WORDS["currency_codes"].split()
SHARED_SIGNS: dict[str, list[str]] = WORDS["shared_signs"]
CURRENCIES: dict[str, str] = {
    sign.casefold(): code
    for sign, code in ({code: code for code in CODES} | WORDS["currency_signs"] | VOCABULARY["signs"]).items()
}
POWERS = {"": 0, "k": 3, "m": 6, "b": 9}

_SIGN = rf"(?:(?i:{any_of(WORDS['currency_signs'])})|{any_of({*CODES, *VOCABULARY['signs']} - {'R'})})"
_NUMBER = r"(?:\d{1,3}(?: \d{3}\b)+(?:[.,]\d\d?\b)?|\d{1,12}(?:[,.'’]\d{1,12}){0,4})"
_SCALE = r"(?:[.,][-–—]{1,2}(?!\d)|:-|[kKMB]\b)?"
SIGN, CODE = re.compile(_SIGN), re.compile(any_of(CODES))
MONEY = re.compile(
    rf"(?:(?<![A-Za-z])(?:{any_of(CODES)} ?)?(?:{_SIGN}\.?|R(?= ?\d\d))|(?:[A-Z]{{1,2}})?[$€£]) ?"
    rf"{_NUMBER}{_SCALE}(?: ?{any_of(CODES)}\b)?"
    rf"|(?<![\d.,]){_NUMBER}{_SCALE} ?(?:{_SIGN}|¢|cents)"
    rf"(?![A-Za-z]|\d| \d+(?![\d ]*[^\W\d]))(?: {any_of(CODES)}\b)?"
)
GROUPED = re.compile(r"(\d+|[1-9]\d{0,2}([,.'’ ])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")


class Money(NamedTuple):
    amount: float
    currency: str
    """A code, or a sign that several currencies share."""


def read_money(written: str) -> Money | None:
    """From a match of MONEY. A mark before three digits parts thousands, unless the sum starts with 0."""
    parts = re.fullmatch(rf"(\D*)({_NUMBER})({_SCALE})(\D*)", written)
    if not parts:
        return None
    before, digits, scale, after = parts.groups()
    number = re.fullmatch(r"([1-9]\d{0,2}([,.'’ ])\d{3})()", digits) or GROUPED.fullmatch(digits)
    if not number:
        return None
    whole = re.sub(r"\D", "", number[1])
    amount = Decimal(f"{whole}.{number[3] or 0}").scaleb(POWERS.get(scale.lower(), 0))
    if after.strip() in ("¢", "cents"):
        return Money(float(amount / 100), "$")
    signs = f"{before} {after}"
    code = CODE.search(signs)
    currency = code[0] if code else CURRENCIES.get(signs.strip(" .").casefold())
    return Money(float(amount), currency) if currency else None


def sums_in(text: str) -> list[Money]:
    """By value, with a lone $ as US dollars, so that one sum written in two ways is equal."""
    sums = filter(None, map(read_money, MONEY.findall(text)))
    return [Money(amount, "USD" if currency == "$" else currency) for amount, currency in sums]
