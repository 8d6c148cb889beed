"""Reads the numbers in a table's cells ("$1,234", "(56)", "12,5 Mio. €") and their units ("$M", "TEUR")."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from rivalbrief.text.quantities import NO_CENTS, DecimalMark, digit_readings
from rivalbrief.text.words import BLANKS, WORDS, fold, scale_words

CURRENCIES = {code.lower(): code for code in WORDS["currency_codes"].split()} | WORDS["currency_signs"]
SHARED_SIGNS: dict[str, list[str]] = WORDS["shared_signs"]
SCALES = scale_words("tables")
PERCENT = ("%", "percent", "pct")
FILLERS = ("in", "of", "en", "de", "di", "us")

COMMON_CURRENCIES = "usd|eur|gbp|chf|sek|nok|dkk|pln|jpy|cad|aud|kr"
# A scale and a currency in one word, such as "MSEK" or "USDbn".
GLUED = re.compile(rf"\b([kmb]|mm|bn)({COMMON_CURRENCIES})\b|\b({COMMON_CURRENCIES})([kmb]|mm|mn|bn|000)\b")
GERMAN_THOUSANDS = re.compile(rf"\bt(?=(?:{COMMON_CURRENCIES})\b|€)")
TOKEN = re.compile(r"\b(?:us|ca?|au?|nz|hk|s|nt|r|mx)\$|\$us\b|百万|[千万亿億]|[^\W_]+|[^\s\w.,'’:()\[\]]")
CAMEL_UNIT = re.compile(r"(?<=[a-z])(?=(?:In)?(?:USD|EUR|GBP|Thousands?|Millions?|Billions?)(?![a-z]))")
UNIT_FILLERS = frozenset(WORDS["unit_fillers"].split())
MULTIPLE = re.compile(r"(?<![\d.,])1(0{1,2}|(?:,?000)+)(?![\d.,]|['’]?s\b)")
BRACKETS = re.compile(r"[(\[（]([^()\[\]（）]*)[)\]）]")

LONGEST_AMOUNT = 60
AMOUNT = re.compile(
    rf"(?P<before>[^\d.,]*?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?(?:{NO_CENTS})?)"
    r"(?:e(?P<power>[+-]?\d\d?))?(?P<after>\D*)"
)


class Unit(NamedTuple):
    """The scale and currency of a number, and whether it is a percentage."""

    power: int | None = None
    """The power of ten: 6 for millions. None where no scale is stated."""
    currency: str | None = None
    """A code such as EUR, or a sign such as $ that several currencies share."""
    percent: bool = False

    def over(self, other: "Unit") -> "Unit":
        """Return this unit, with what it leaves unstated taken from another."""
        power = other.power if self.power is None else self.power
        return Unit(power, settle_currency(self.currency, other.currency), self.percent or other.percent)


class Amount(NamedTuple):
    """A cell's number, and the unit that the cell itself states."""

    value: float
    """With the cell's own scale applied: 1200000000 for "1.2B"."""
    unit: Unit


class AmbiguousAmount(ValueError):
    """Raised for a text that is one number with a decimal point and another with a decimal comma."""


def parse_amount(text: str, decimal: DecimalMark | None = None) -> Amount | None:
    """Read a cell as an amount, or return None for a blank such as "n/a".

    Raise ValueError for anything else, including a range or an approximation.
    """
    if fold(text) in BLANKS:
        return None
    readings = amount_readings(text)
    if not readings:
        raise ValueError(f'"{text[:LONGEST_AMOUNT]}" is not a number')
    if decimal is None and len(set(readings.values())) > 1:
        one, other = (f"{amount.value:.15g}" for amount in readings.values())
        raise AmbiguousAmount(f'"{text}" could be {one} or {other}')
    if decimal and decimal not in readings:
        raise ValueError(f'"{text}" does not have "{decimal}" as its decimal mark, as the other numbers do')
    return readings[decimal or min(readings)]


def amount_readings(text: str) -> dict[DecimalMark, Amount]:
    """Return the amount that a cell means under every decimal mark that fits it."""
    if len(text) > LONGEST_AMOUNT:
        return {}
    match = AMOUNT.fullmatch(fold(text).lstrip("'=").strip('"').replace("rs.", "rs"))
    if not match:
        return {}
    before, after = match["before"].strip(), match["after"].strip()
    signs = re.sub(r"[^-+()]", "", before) + "#" + re.sub(r"[^-+()]", "", after)
    words = re.sub(r"[-+()]", " ", f"{before} {after}")
    unit = read_unit(words, in_cell=True) if words.strip() else Unit()
    if unit is None or signs not in ("#", "+#", "-#", "#-", "(#)"):
        return {}
    if before.strip("-+( "):
        prefix = read_unit(re.sub(r"[-+(]", " ", before))
        if prefix is None or prefix.power is not None:
            return {}  # "B2" and "M3" are names, not billions and millions
    power = int(match["power"] or 0) + (unit.power or 0)
    readings = {}
    for mark, digits in digit_readings(match["digits"]).items():
        number = digits.scaleb(power)
        value = float(number if signs in ("#", "+#") else -number)
        if math.isfinite(value):
            readings[mark] = Amount(value, unit)
    return readings


@lru_cache(maxsize=4096)
def read_unit(text: str, in_cell: bool = False) -> Unit | None:
    """Read a text that is a unit and nothing else, such as "EUR bn". Return None for any other text.

    A lone "t" means trillions only `in_cell`, next to a number.
    """
    tokens = [token for token in _tokens(text) if token not in FILLERS]
    powers = [SCALES[token] for token in tokens if token in SCALES]
    currencies = {CURRENCIES[token] for token in tokens if token in CURRENCIES}
    if not tokens or not all(map(_is_unit_word, tokens)) or len(powers) > 1:
        return None
    if "t" in tokens and not (in_cell or currencies):  # tonnes, thousands or trillions
        return None
    currency = None
    for stated in sorted(currencies, key=lambda name: name not in SHARED_SIGNS):
        if currency and stated not in SHARED_SIGNS.get(currency, ()):
            return None
        currency = stated
    return Unit(powers[0] if powers else None, currency, any(token in PERCENT for token in tokens))


def cell_unit(cell: str, is_noun: Callable[[str], bool]) -> Unit | None:
    """Read a cell of a unit column: "USD 10k", "100 million yen", "1000", "thousand users".

    Return None if the cell has only unknown words, and raise ValueError if just a part of it is understood.
    `is_noun` says whether a word is a thing that may be counted.
    """
    if cell == "1":
        return Unit(0)
    if whole := read_unit(cell):
        return whole
    text, *per = re.split(r"/|\bper\b", cell, maxsplit=1, flags=re.IGNORECASE)
    multiple = MULTIPLE.search(text)
    tokens = _tokens(MULTIPLE.sub(" ", text, count=1))
    known = [token for token in tokens if _is_unit_word(token) and token not in (*FILLERS, "units", "t")]
    others = [token for token in tokens if not _is_unit_word(token) or token == "t"]
    unknown = [word for word in others if word not in UNIT_FILLERS and not is_noun(word)]
    divided = any(token in SCALES and token not in ("units", "t") for token in _tokens("".join(per)))
    if not (known or multiple or divided or any(map(str.isdecimal, unknown))):
        return None if unknown else Unit()
    unit = read_unit(" ".join(known)) if known else Unit()
    if unit is None or divided or (unknown and not unit.percent):
        raise ValueError(f'the unit "{cell[:60]}" is only partly understood')
    if multiple:
        return unit._replace(power=(unit.power or 0) + multiple[1].count("0"))
    return unit


def split_unit(heading: str) -> tuple[str, Unit]:
    """Split a heading into its name and its unit. Words that are not understood stay in the name."""
    unit = Unit()

    def consume(brackets: re.Match[str]) -> str:
        nonlocal unit
        parts = [part for part in re.split(r"[,;](?!000)", brackets[1]) if not re.match(r"\s*except\b", part)]
        for part in parts:
            unit = unit.over(read_unit(part) or Unit())
        rest = ",".join(part for part in parts if not read_unit(part)).strip()
        return f"({rest})" if rest else " "

    words = CAMEL_UNIT.sub(" ", BRACKETS.sub(consume, heading)).replace("_", " ").split()
    for start in range(len(words)):
        tail = " ".join(words[start:])
        is_letter = (
            len(tail) == 1 and tail.isalpha() and not re.search(r"(?<!series)(?<!class)_\w$", heading, re.I)
        )
        is_round = start and words[start - 1].casefold() in ("series", "class") and len(words[start]) == 1
        found = read_unit(tail)
        if found and found.power != 0 and not (is_letter or is_round or tail.endswith(")")):
            return " ".join(words[:start]).strip(" ,-:"), unit.over(found)
    return " ".join(words).strip(" ,-:"), unit


def stated_unit(sentence: str) -> Unit:
    """Return the unit that a title or a footnote sets for its table.

    An amount, as in "Firms worth over $1 billion", sets no scale.
    """
    tokens = _tokens(re.split(r"\bexcept\b", sentence, flags=re.IGNORECASE)[0])
    unit, previous = Unit(), ""
    for is_unit, group in groupby(tokens, _is_unit_word):
        run = list(group)
        found = read_unit(" ".join(run)) if is_unit else None
        is_amount = bool(re.fullmatch(r"\d{1,3}", previous)) or any(token.startswith("1") for token in run)
        is_plural = run[-1] in SCALES and run[-1].endswith("s")
        if found and ("in" in run or is_plural or (found.currency and not is_amount)):
            is_word = found.currency and found.currency.lower() in run and found.currency not in sentence
            # "try" and "pen" are more often words than currencies.
            everyday = is_word and not re.fullmatch(COMMON_CURRENCIES, str(found.currency).lower())
            unit = unit.over(Unit(found.power or None, None if everyday else found.currency))
        previous = run[-1]
    return unit


def settle_currency(near: str | None, far: str | None) -> str | None:
    """Return the currency stated nearest to a number, made exact by one further off: $ under CAD is CAD."""
    return far if near is None or far in SHARED_SIGNS.get(near, ()) else near


def scale(value: float, power: int) -> float:
    """Multiply a value by a power of ten, without the noise of binary fractions."""
    return float(Decimal(repr(value)).scaleb(power))


def scale_name(power: int) -> str:
    """Return the name of a power of ten, such as "millions" for 6."""
    return {0: "units", 3: "thousands", 6: "millions", 9: "billions"}.get(power, f"units of 1e{power}")


def _tokens(text: str) -> list[str]:
    text = (
        text.casefold()
        .replace("_", " ")
        .replace("u.s.", "us")
        .replace("1,000", "1000")
        .replace("x1000", "1000")
    )
    text = GLUED.sub(lambda glued: " ".join(filter(None, glued.groups())), GERMAN_THOUSANDS.sub("k ", text))
    text = text.replace("us dollar", "usd dollar")
    return TOKEN.findall(re.sub(r"(?<=000)['’]s", "s", text))


def _is_unit_word(token: str) -> bool:
    return token in SCALES or token in CURRENCIES or token in PERCENT or token in FILLERS
