"""A table cell as a number: "$1,234", "(56)", "1.2B", "12,5 Mio. €"."""

import math
import re
from decimal import Decimal
from typing import Literal, NamedTuple

from rivalbrief.market.ingest.units import Unit, read_unit
from rivalbrief.text.cells import BLANKS, fold

DecimalMark = Literal[".", ","]

LONGEST = 60
AMOUNT = re.compile(
    r"(?P<before>[^\d.,]*?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)(?:e(?P<power>[+-]?\d\d?))?(?P<after>\D*)"
)
DIGITS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\2\d{3})*)(?:,(\d+))?"),
}


class Amount(NamedTuple):
    value: float
    """With the cell's own scale applied: 1200000000 for "1.2B"."""
    unit: Unit


class AmbiguousAmount(ValueError):
    """The text is one number with a decimal point and another with a decimal comma."""


def parse_amount(text: str, decimal: DecimalMark | None = None) -> Amount | None:
    """The amount, or None for a cell such as "n/a". A range or an approximation is a ValueError."""
    if fold(text) in BLANKS:
        return None
    readings = amount_readings(text)
    if not readings:
        raise ValueError(f'"{text[:LONGEST]}" is not a number')
    if decimal is None and len(set(readings.values())) > 1:
        one, other = (f"{amount.value:.15g}" for amount in readings.values())
        raise AmbiguousAmount(f'"{text}" could be {one} or {other}')
    if decimal and decimal not in readings:
        raise ValueError(f'"{text}" does not have "{decimal}" as its decimal mark, as the other numbers do')
    return readings[decimal or min(readings)]


def amount_readings(text: str) -> dict[DecimalMark, Amount]:
    """What the text means under each decimal mark that it allows."""
    match = (
        AMOUNT.fullmatch(fold(text).lstrip("'=").strip('"').replace("rs.", "rs"))
        if len(text) <= LONGEST
        else None
    )
    if not match:
        return {}
    before, after = match["before"].strip(), match["after"].strip()
    signs = re.sub(r"[^-+()]", "", before) + "#" + re.sub(r"[^-+()]", "", after)
    words = re.sub(r"[-+()]", " ", f"{before} {after}")
    unit = read_unit(words, in_cell=True) if words.strip() else Unit()
    if unit is None or signs not in ("#", "+#", "-#", "#-", "(#)"):
        return {}
    if before.strip("-+( ") and (read_unit(re.sub(r"[-+(]", " ", before)) or Unit(1)).power is not None:
        return {}  # "B2" and "M3" are names, not billions and millions
    power = int(match["power"] or 0) + (unit.power or 0)
    readings = {}
    for mark, pattern in DIGITS.items():
        if digits := pattern.fullmatch(match["digits"]):
            number = Decimal(re.sub(r"\D", "", digits[1]) + "." + (digits[3] or "0")).scaleb(power)
            value = float(number if signs in ("#", "+#") else -number)
            if math.isfinite(value):
                readings[mark] = Amount(value, unit)
    return readings


def scale(value: float, power: int) -> float:
    """The value times a power of ten, without the noise of binary fractions."""
    return float(Decimal(repr(value)).scaleb(power))
