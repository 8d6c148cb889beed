"""Reads the sums of money on a page ("$1,200", "49,- €", "SEK 299"), and the terms on which they are paid.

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

PERIODS = _meanings("periods")
ADVERBS = cast(dict[str, Billing], _meanings("adverbs"))
BILLED, PEOPLE = listed("billed"), listed("people")
UNIT_ENDS = listed("unit_ends") | BILLED | ADVERBS.keys()
PERIOD_OF = {"monthly": "month", "annually": "year"}
LONGEST_LINE = 200  # characters; an amount in a longer line is not a plan's price

_AFTER_A = any_of(["month", "year", "week", "day", "hour", *PEOPLE])
_PER = rf"(?:/|\b{any_of(listed('per'))}\b|\ban?\b(?= {_AFTER_A}\b))"
PER = re.compile(_PER, re.IGNORECASE)
# As in "pro Nutzer und Monat".
AND_PERIOD = re.compile(rf" (?:and|und|et|y) (?={any_of(PERIODS)}\b)", re.IGNORECASE)
FROM = re.compile(rf"\b{any_of(listed('from'))}:? ?$", re.IGNORECASE)
ONCE = re.compile(rf"\b{any_of(listed('once'))}\b", re.IGNORECASE)
TAX = re.compile(
    r"(?:\+|\b(?:plus|ex|excl|incl|inc|zzgl|inkl)\b\.?) ?(?:vat|gst|tax|mwst)\w*\.?|\b(?:ht|ttc)\b", re.I
)
END_OF_TERMS = re.compile(
    r"(?<=\w{3})(?<!excl|incl|zzgl|inkl)\. |;| or (?!annual|year|month)|\bsave\b", re.IGNORECASE
)
INVITATION = re.compile(VOCABULARY["invitation"], re.IGNORECASE)
FOOTNOTE = re.compile(r"(?<=[a-z]{2})[\d¹²³⁴⁵⁶⁷⁸⁹]\b")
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


def read_terms(text: str) -> Terms:
    """Read the period, unit and billing from a text's first sentence, up to any alternative or saving."""
    text = FOOTNOTE.sub("", TAX.sub("", END_OF_TERMS.split(f"{text} ")[0]))
    period = ""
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
    period = period or ("once" if ONCE.search(text) else "")
    words = words_in(text)
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    kind: Billing = kinds.pop() if len(kinds) == 1 and not INVITATION.search(text) else ""
    if kind and not period and BILLED.isdisjoint(words):
        return Terms(PERIOD_OF[kind], " per ".join(units))
    return Terms(period, " per ".join(units), kind)


def opens_terms(text: str) -> bool:
    """Return whether a text starts with the terms of a price, such as "per month" or "Billed annually"."""
    text = TAX.sub("", text).lstrip(MARKS + "+")
    bare_word = len(words_in(text)) == 1 and text.casefold() not in ADVERBS and not text.startswith("/")
    if text.startswith(("Pro", "Al ", "Par ", "Every ", "Each ")) and not read_terms(text).period:
        return False  # a plan's name or a sentence, in English
    if bare_word and not ONCE.match(text):
        return False
    return bool(OPENS_TERMS.match(text)) and any(read_terms(text))


def says(text: str, phrases: Iterable[str]) -> bool:
    """Return whether a text contains any of the lower-case phrases as whole words."""
    words = f" {' '.join(words_in(text))} "
    return any(f" {phrase} " in words for phrase in phrases)


@lru_cache(maxsize=16_384)
def words_in_name(name: str) -> list[str]:
    """Split an HTML class or id, such as "price--compareAt", into lower-case words."""
    return words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
