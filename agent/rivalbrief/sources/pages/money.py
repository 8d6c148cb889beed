"""Reads the sums of money on a page ("$1,200", "49,- €", "SEK 299"), and the lines that state a price.

It also loads `vocabulary.toml`, the word lists by which pages are read.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, cast

from rivalbrief.domain.figures import Billing
from rivalbrief.text.quantities import NO_CENTS, SCALES, digit_readings
from rivalbrief.text.words import WORDS, any_of, words_in

VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    """Return the words or phrases of the named list in `vocabulary.toml`."""
    entries = VOCABULARY[name]
    return frozenset(entries.split() if isinstance(entries, str) else entries)


def _meanings(name: str) -> dict[str, str]:
    """Map every word of a table in `vocabulary.toml` to the key that it stands under."""
    return {word: meaning for meaning, words in VOCABULARY[name].items() for word in words.split()}


CODES: list[str] = WORDS["currency_codes"].split()
SHARED_SIGNS: dict[str, list[str]] = WORDS["shared_signs"]
CURRENCIES: dict[str, str] = {
    sign.casefold(): code
    for sign, code in ({code: code for code in CODES} | WORDS["currency_signs"] | VOCABULARY["signs"]).items()
}

_SIGN = rf"(?:(?i:{any_of(WORDS['currency_signs'])})|{any_of({*CODES, *VOCABULARY['signs']} - {'R'})})"
_NUMBER = r"(?:\d{1,3}(?: \d{3}\b)+(?:[.,]\d\d?\b)?|\d{1,12}(?:[,.'’]\d{1,12}){0,4})"
_SCALE = rf"(?:{NO_CENTS}|[kKMB]\b)?"
SIGN, CODE = re.compile(_SIGN), re.compile(any_of(CODES))
MONEY = re.compile(
    rf"(?:(?<![A-Za-z])(?:{any_of(CODES)} ?)?(?:{_SIGN}\.?|R(?= ?\d\d))|(?:[A-Z]{{1,2}})?[$€£]) ?"
    rf"{_NUMBER}{_SCALE}(?: ?{any_of(CODES)}\b)?"
    rf"|(?<![\d.,]){_NUMBER}{_SCALE} ?(?:{_SIGN}|¢|cents)"
    rf"(?![A-Za-z]|\d| \d+(?![\d ]*[^\W\d]))(?: {any_of(CODES)}\b)?"
)

PERIODS, ADVERBS = _meanings("periods"), _meanings("adverbs")
NOT_A_PRICE, BILLED, PEOPLE = listed("not_a_price"), listed("billed"), listed("people")
UNIT_ENDS = listed("unit_ends") | BILLED | ADVERBS.keys()
PERIOD_OF = {"monthly": "month", "annually": "year"}
LONGEST_LINE = 160
LONGEST_NAME = 60

_AFTER_A = any_of(["month", "year", "week", "day", "hour", *PEOPLE])
_PER = rf"(?:/|\b{any_of(listed('per'))}\b|\ban?\b(?= {_AFTER_A}\b))"
PER = re.compile(_PER, re.IGNORECASE)
# As in "pro Nutzer und Monat".
AND_PERIOD = re.compile(rf" (?:and|und|et|y) (?={any_of(PERIODS)}\b)", re.IGNORECASE)
FROM = re.compile(rf"\b{any_of(listed('from'))}:? ?$", re.IGNORECASE)
EMPHASIS = re.compile(rf"\b{any_of(listed('emphasis'))}\b:? ?$", re.IGNORECASE)
ONCE = re.compile(rf"\b{any_of(listed('once'))}\b", re.IGNORECASE)
TAX = re.compile(
    r"(?:\+|\b(?:plus|ex|excl|incl|inc|zzgl|inkl)\b\.?) ?(?:vat|gst|tax|mwst)\w*\.?|\b(?:ht|ttc)\b", re.I
)
ALLOWANCE = re.compile(r"for (?:up to )?\d+ (?!day|week|month|year)")
MARKS = " *†‡¹²³⁴⁵⁶⁷⁸⁹(),.;:|·•–—-"
OPENS_TERMS = re.compile(
    rf"(?:{any_of(CODES)} ?)?(?:{_PER}|(?:(?:if|when|bei) )?{any_of({*ADVERBS, *BILLED} - {'plan'})}\b"
    rf"|{ONCE.pattern}|{any_of(PEOPLE)} ?/)",
    re.IGNORECASE,
)


class Money(NamedTuple):
    """An amount and its currency."""

    amount: float
    currency: str
    """A code, or a sign that several currencies share."""


class Terms(NamedTuple):
    """What a price pays for: the period, the unit (such as a user) and how it is billed."""

    period: str = ""
    unit: str = ""
    billing: Billing = ""

    def over(self, other: "Terms") -> "Terms":
        """Return these terms, with their empty fields filled from the other terms."""
        return Terms(self.period or other.period, self.unit or other.unit, self.billing or other.billing)


class PriceLine(NamedTuple):
    """A line that states a price: the plan's name, the amount and its terms."""

    name: str
    """The words before the price in "Pro: $20". Empty if it stands alone."""
    written: str
    """The first amount, as it is written."""
    starting: bool
    """Whether it is a lowest price, as in "from $20" or "$20+"."""
    terms: Terms


def read_money(written: str) -> Money | None:
    """Read a match of `MONEY` as an amount and a currency, or return None if either is unclear.

    Where the digits have two readings, as in "1.299", the mark separates thousands.
    """
    parts = re.fullmatch(rf"(\D*)({_NUMBER})({_SCALE})(\D*)", written)
    if not parts:
        return None
    before, digits, scale, after = parts.groups()
    readings = digit_readings(digits)
    if not readings:
        return None
    amount = max(readings.values()).scaleb(SCALES.get(scale.lower(), 0))
    if after.strip() in ("¢", "cents"):
        return Money(float(amount / 100), "$")
    signs = f"{before} {after}"
    code = CODE.search(signs)
    currency = code[0] if code else CURRENCIES.get(signs.strip(" .").casefold())
    return Money(float(amount), currency) if currency else None


def sums_in(text: str) -> list[Money]:
    """Return the sums of money in a text, with a lone $ as US dollars so that two wordings compare equal."""
    sums = filter(None, map(read_money, MONEY.findall(text)))
    return [Money(amount, "USD" if currency == "$" else currency) for amount, currency in sums]


@lru_cache(maxsize=16_384)
def read_price_line(text: str) -> PriceLine | None:
    """Read a line or a table's row as a price with its terms.

    Return None for a sentence that only mentions a sum, and for two amounts that nothing tells apart.
    """
    cells = text.split(" | ")
    priced = [cell for cell in cells if MONEY.search(cell)]
    if len(priced) != 1 or len(priced[0]) > LONGEST_LINE:
        return None
    if priced[0] != cells[0]:
        return read_price_line(f"{cells[0]}: {priced[0]}")
    first, *more = MONEY.finditer(priced[0])
    lead, rest = priced[0][: first.start()], MONEY.split(priced[0])[1]
    starting = bool(FROM.search(lead)) or (rest.startswith("+") and not TAX.match(rest))
    named = _plan_name(EMPHASIS.sub("", FROM.sub("", lead)).strip())
    rest = TAX.sub("", rest).lstrip(MARKS + "+")
    goes_on_as_prose = bool(rest) and not (opens_terms(rest) or ALLOWANCE.match(rest))
    if named is None or goes_on_as_prose or (more and not rest) or _denies_price(rest):
        return None
    name, terms_in_name = named
    terms = read_terms(rest).over(terms_in_name)
    if not name and terms.unit.partition(" ")[0].casefold() in listed("surcharge"):
        return None
    return PriceLine(name, first[0], starting, terms)


def split_unpriced_line(text: str) -> tuple[str, str]:
    """Split a line without an amount, such as "Scale: Contact us", into the plan's name and the value.

    The name is empty if the line has none.
    """
    name, *rest = re.split(r": | [|–—] ", text)
    named = _plan_name(f"{name}:") if rest else None
    return (named[0], rest[-1]) if named else ("", text)


def read_terms(text: str) -> Terms:
    """Read the period, unit and billing from a text's first sentence, up to any alternative or saving."""
    text = re.split(r"(?<=\w{3})\. |;| or (?!(?i:annual|year|month))|(?i:\bsave\b)", f"{text} ")[0]
    period = "once" if ONCE.search(text) else ""
    lead, *parts = PER.split(AND_PERIOD.sub(" / ", text))
    units = [word for word in words_in(lead)[:1] if word in PEOPLE]
    for part in parts:
        words = re.findall(r"\d[\d,.]*\w*|[^\W\d][\w-]*|[,(]", part)
        if words and words[0].casefold() in PERIODS and not (words[0] == "M" and words[1:]):
            period = period or PERIODS[words[0].casefold()]
            continue
        end = next((i for i, word in enumerate(words) if word.casefold() in UNIT_ENDS or word in ",("), None)
        if unit := " ".join(words[:end][:4]):
            units.append(unit.casefold() if unit.istitle() else unit)
    words = words_in(text)
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    kind = kinds.pop() if len(kinds) == 1 else ""
    if kind and not period and BILLED.isdisjoint(words):
        return Terms(PERIOD_OF[kind], " per ".join(units))
    return Terms(period, " per ".join(units), cast(Billing, kind))


def opens_terms(text: str) -> bool:
    """Return whether a text starts with the terms of a price, such as "per month" or "Billed annually"."""
    text = text.lstrip(MARKS)
    bare_word = len(words_in(text)) == 1 and text.casefold() not in ADVERBS and not text.startswith("/")
    if text.startswith(("Pro", "Al ", "Par ")) and not read_terms(text).period:  # a plan's name, in English
        return False
    if bare_word and not ONCE.match(text):
        return False
    return bool(OPENS_TERMS.match(text)) and any(read_terms(text))


def is_lead(text: str) -> bool:
    """Return whether a text is just a word that stands before an amount, such as "from" or "only"."""
    return bool(FROM.fullmatch(text) or EMPHASIS.fullmatch(text))


def says(text: str, phrases: Iterable[str]) -> bool:
    """Return whether a text contains any of the lower-case phrases as whole words."""
    words = f" {' '.join(words_in(text))} "
    return any(f" {phrase} " in words for phrase in phrases)


def words_in_name(name: str) -> list[str]:
    """Split an HTML class or id, such as "price--compareAt", into lower-case words."""
    return words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def _denies_price(rest: str) -> bool:
    """Return whether the words after an amount show it to be a saving, a limit or the like."""
    remark = {*words_in(rest)} - {*words_in(read_terms(rest).unit)}
    denials = (remark & NOT_A_PRICE) - {"including", "includes", "minimum", "min"}
    saves_a_percentage = denials == {"save"} and "%" in rest
    return bool(denials) and not saves_a_percentage


def _plan_name(lead: str) -> tuple[str, Terms] | None:
    """Read the words before an amount as a plan's name and terms, as in "Pro, Price per month:".

    Return None if they are no name.
    """
    name = lead.rstrip(MARKS.replace(")", ""))
    set_off = lead.endswith((":", "–", "—", "-"))
    capitalised = all(word[0].isupper() or word[0].isdigit() or word == "plan" for word in name.split())
    if not (set_off or capitalised):
        return None
    if len(name) > LONGEST_NAME or ({*words_in(name)} - {"free", "max"}) & NOT_A_PRICE:
        return None
    parts, terms = [], Terms()
    for part in filter(None, name.split(", ")):
        bare = re.sub(r"(?i)\b(?:price|cost|fee|rate|preis|prix)s?\b", "", part).strip()
        if not bare.strip(MARKS) or opens_terms(bare):
            found = read_terms(bare)
            adverb = ADVERBS.get(bare.casefold())  # a column "Annual" may hold the price of a month or a year
            terms = terms.over(Terms(billing="annually") if adverb == "annually" else found)
        else:
            parts.append(part)
    return ", ".join(parts), terms
