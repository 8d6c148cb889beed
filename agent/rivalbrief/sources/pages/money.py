"""Sums of money as pages write them: "$1,200", "49,- €", "SEK 299", "490 Kč"."""

import re
import tomllib
from collections.abc import Iterable
from decimal import Decimal
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple, cast

from rivalbrief.domain.figures import Billing
from rivalbrief.text.words import WORDS

# The word lists of `vocabulary.toml`.


VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    entries = VOCABULARY[name]
    return frozenset(entries.split() if isinstance(entries, str) else entries)


def meanings(name: str) -> dict[str, str]:
    """Each word of a table, with the key that it stands under."""
    return {word: meaning for meaning, words in VOCABULARY[name].items() for word in words.split()}


def any_of(phrases: Iterable[str]) -> str:
    """A pattern that tries the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(phrases, key=lambda each: (-len(each), each))))})"


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def words_in_name(name: str) -> list[str]:
    """Of a class such as "price--compareAt"."""
    return words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def says(text: str, phrases: Iterable[str]) -> bool:
    words = f" {' '.join(words_in(text))} "
    return any(f" {phrase} " in words for phrase in phrases)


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


# Reads one line as a price: an amount with what it pays for, and nothing that says otherwise.


PERIODS, ADVERBS = meanings("periods"), meanings("adverbs")
NOT_A_PRICE, BILLED, PEOPLE = listed("not_a_price"), listed("billed"), listed("people")
UNIT_ENDS = listed("unit_ends") | BILLED | ADVERBS.keys()
PERIOD_OF = {"monthly": "month", "annually": "year"}
LONGEST_LINE = 160
LONGEST_NAME = 60

_AFTER_A = any_of(["month", "year", "week", "day", "hour", *PEOPLE])
_PER = rf"(?:/|\b{any_of(listed('per'))}\b|\ban?\b(?= {_AFTER_A}\b))"
PER = re.compile(_PER, re.IGNORECASE)
AND_PERIOD = re.compile(
    rf" (?:and|und|et|y) (?={any_of(PERIODS)}\b)", re.IGNORECASE
)  # "pro Nutzer und Monat"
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


class Terms(NamedTuple):
    period: str = ""
    unit: str = ""
    billing: Billing = ""

    def over(self, other: "Terms") -> "Terms":
        """These terms, with what they leave unsaid taken from the other."""
        return Terms(self.period or other.period, self.unit or other.unit, self.billing or other.billing)


class PriceLine(NamedTuple):
    name: str
    """The words before the price in "Pro: $20". Empty if it stands alone."""
    written: str
    """The first amount."""
    starting: bool
    terms: Terms


@lru_cache(maxsize=16_384)
def read_price_line(text: str) -> PriceLine | None:
    """None for a sentence that only mentions a sum, and for two amounts that nothing tells apart."""
    cells = text.split(" | ")
    priced = [cell for cell in cells if MONEY.search(cell)]
    if len(priced) != 1 or len(priced[0]) > LONGEST_LINE:
        return None
    if priced[0] != cells[0]:
        return read_price_line(f"{cells[0]}: {priced[0]}")
    first, *more = MONEY.finditer(priced[0])
    lead, rest = priced[0][: first.start()], MONEY.split(priced[0])[1]
    starting = bool(FROM.search(lead)) or (rest.startswith("+") and not TAX.match(rest))
    named = _name(EMPHASIS.sub("", FROM.sub("", lead)).strip())
    rest = TAX.sub("", rest).lstrip(MARKS + "+")
    if named is None or (rest and not (opens_terms(rest) or ALLOWANCE.match(rest))) or (more and not rest):
        return None
    remark = (
        {*words_in(rest)} - {*words_in(read_terms(rest).unit)} - {"including", "includes", "minimum", "min"}
    )
    if remark & NOT_A_PRICE and not (remark & NOT_A_PRICE <= {"save"} and "%" in rest):
        return None
    terms = read_terms(rest).over(named[1])
    if not named[0] and terms.unit.partition(" ")[0].casefold() in listed("surcharge"):
        return None
    return PriceLine(named[0], first[0], starting, terms)


def read_stand_in(text: str) -> tuple[str, str]:
    """The name and the value of a line such as "Scale: Contact us" or "Scale | Custom"."""
    name, *rest = re.split(r": | [|–—] ", text)
    named = _name(f"{name}:") if rest else None
    return (named[0], rest[-1]) if named else ("", text)


def is_lead(text: str) -> bool:
    """Whether it is a word such as "from" or "only", which stands before an amount."""
    return bool(FROM.fullmatch(text) or EMPHASIS.fullmatch(text))


def opens_terms(text: str) -> bool:
    """Whether a text goes on from an amount, as "per month" and "Billed annually" do."""
    text = text.lstrip(MARKS)
    bare_word = len(words_in(text)) == 1 and text.casefold() not in ADVERBS and not text.startswith("/")
    if text.startswith(("Pro", "Al ", "Par ")) and not read_terms(text).period:  # a plan's name, in English
        return False
    return (
        bool(OPENS_TERMS.match(text)) and any(read_terms(text)) and not (bare_word and not ONCE.match(text))
    )


def read_terms(text: str) -> Terms:
    """From the first sentence, up to any alternative or offer of a saving."""
    text = re.split(r"(?<=\w{3})\. |;| or (?!(?i:annual|year|month))|(?i:\bsave\b)", f"{text} ")[0]
    period, units = "once" if ONCE.search(text) else "", []
    lead, *parts = PER.split(AND_PERIOD.sub(" / ", text))
    units += [word for word in words_in(lead)[:1] if word in PEOPLE]
    for part in parts:
        words = re.findall(r"\d[\d,.]*\w*|[^\W\d][\w-]*|[,(]", part)
        if words and words[0].casefold() in PERIODS and not (words[0] == "M" and words[1:]):
            period = period or PERIODS[words[0].casefold()]
            continue
        end = next((i for i, word in enumerate(words) if word.casefold() in UNIT_ENDS or word in ",("), None)
        units += [unit.casefold() if unit.istitle() else unit] if (unit := " ".join(words[:end][:4])) else []
    words = words_in(text)
    kinds = {ADVERBS[word] for word in words if word in ADVERBS}
    kind = kinds.pop() if len(kinds) == 1 else ""
    if kind and not period and BILLED.isdisjoint(words):
        return Terms(PERIOD_OF[kind], " per ".join(units))
    return Terms(period, " per ".join(units), cast(Billing, kind))


def _name(lead: str) -> tuple[str, Terms] | None:
    """A name, and the terms that stand in it, as in a table's "Pro, Price per month:"."""
    name = lead.rstrip(MARKS.replace(")", ""))
    set_off = lead.endswith((":", "–", "—", "-"))
    if not set_off and not all(
        word[0].isupper() or word[0].isdigit() or word == "plan" for word in name.split()
    ):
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
