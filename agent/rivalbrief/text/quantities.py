"""Reads digits and separators, and finds the amounts, percentages, periods and dates in prose.

Quantities are normalised, so that two wordings of one compare equal.
"""

import re
import tomllib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple

from rivalbrief.text.dates import MONTH_NAMES
from rivalbrief.text.words import any_of, scale_words


def _either(forms: Iterable[str]) -> str:
    """Build a pattern for any of the phrases, with a space or a hyphen between their words."""
    return any_of(forms).replace(r"\ ", r"[\s-]")


DecimalMark = Literal[".", ","]

WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
CARDINALS: dict[str, int] = WORDS["cardinals"]
ORDINALS: dict[str, int] = WORDS["ordinals"]
SCALES = scale_words("prose")
UNITS: dict[str, str] = {form: unit for unit, forms in WORDS["units"].items() for form in forms}
SIGNS: dict[str, str] = WORDS["signs"]

_MONTH = "|".join(f"{name}|{name.upper()}|{name[:3]}\\b\\.?" for name in MONTH_NAMES) + r"|Sept\b\.?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![.,]\d|\s?%)"
_NTH = r"first|second|third|fourth|1st|2nd|3rd|4th"
_CODES = "|".join(unit for unit in WORDS["units"] if unit.isalpha() and unit.isupper())
# Where a number ends in prose. `digit_readings` says what it is worth.
_DIGITS = r"""
      (?<!\.)[1-9]\d{0,2}(?:\.\d{3}){2,6}(?!\.?\d)(?:,\d\d?(?!\d))?    # 2.500.000
    | (?<!\.)[1-9]\d{0,2}(?:\.\d{3}|(?:[\u202f\u00a0]\d{3}){1,6}),\d\d?(?!\d)    # 1.299,50
    | (?<!\.)[1-9]\d{0,2}(?P<separator>[,'’\u202f\u00a0])\d{3}
      (?:(?P=separator)\d{3}){0,5}(?!\d)(?:\.\d{1,9})?    # 2,500,000.50 and 1'299
    | (?<!\.)[1-9]\d?(?:,\d\d){1,4},\d{3}(?!\d)(?:\.\d{1,9})?    # 1,23,456
    | 0,\d{1,9}
    | \d{1,18}(?:\.\d{1,9}|,\d\d?(?!\d))?
    | \.\d{1,9}
"""
_SPELLED = rf"(?:{_either(CARDINALS)})(?:[ -](?:one|two|three|four|five|six|seven|eight|nine))?\b"
_LONG_SCALE = _either([scale for scale in SCALES if len(scale) > 1])

QUANTITY = re.compile(
    rf"""(?<!\w)(?:
      (?P<iso>\d{{4}})-(?P<iso_month>0\d|1[0-2])-(?P<iso_day>[0-3]\d)\b
    | (?P<day_first>{_DAY})\s(?:of\s)?(?-i:(?P<month_last>{_MONTH}))(?!\w)
    | (?-i:(?P<month>{_MONTH}))(?!\w)(?:\s(?P<day>{_DAY}))?
    | (?P<period>Q[1-4]|[1-4]Q|H[12]|[12]H)(?:(?:FY|['’])?(?P<period_year>\d{{4}}|\d\d))?\b
    | (?P<nth>{_NTH})[\s-](?:fiscal[\s-])?(?P<part>quarter|half)\b
    | (?:FY|fiscal\s(?:year\s)?|['’])\s?['’]?(?P<year>\d{{4}}|\d\d)\b
    | (?P<ordinal>{_either(ORDINALS)}|\d{{1,4}}(?:st|nd|rd|th))\b
    | (?P<many>hundred|thousand|million|billion|trillion)s\b
    | (?P<minus>(?<![^\s(])(?<![\d%]\s)[-−])?
      (?:(?P<sign>{_either(SIGNS)}|(?-i:{_CODES}))\s?\$?(?P<inner_minus>[-−])?)?
      (?:(?P<digits>{_DIGITS})|(?P<spelled>{_SPELLED})|(?P<article>(?:half\s)?a)(?=\s(?:{_LONG_SCALE})\b))
      (?P<scale>(?:[\s-]?(?:{_LONG_SCALE})\b){{1,2}}|[kmbt]\b|\s(?-i:[MB])\b(?![&.-]\w))?
      (?:[\s-]?(?P<unit>{_either(UNITS)})(?![a-z]))?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
NO_CENTS = r"[.,][-–—]{1,2}(?!\d)|:-"
"""The dash that marks a whole sum, as in "49,-" and "299:-"."""
SEPARATORS = str.maketrans("’\u202f\u00a0", "'  ")
# The groups are the whole part, its separator of thousands, and the fraction.
NOTATIONS: dict[DecimalMark, re.Pattern[str]] = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([,' ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.' ])\d{3}(?:\2\d{3})*)(?:,(\d+))?"),
}
RANGE = re.compile(r"\s?(?:[-–—]|to|and)\s?")


class Quantity(NamedTuple):
    """One number of a text, with its unit. `$50M` and `50 million dollars` differ only in their span."""

    kind: Literal["number", "money", "percent", "ordinal", "period", "date"]
    value: Decimal
    """In base units. A date is month * 100 + day, with day 0 for a month alone."""
    unit: str
    """A currency code, `%`, `Q` for a quarter, `H` for a half year, `many` for "millions", or nothing."""
    start: int
    end: int

    def includes(self, other: "Quantity") -> bool:
        """Return whether the other quantity says the same as this one, or less.

        "September 9" includes "September", and "$5M" includes "5 million".
        """
        if self.kind == other.kind == "date":
            return other.value in (self.value, self.value // 100 * 100)
        if "date" in (self.kind, other.kind):
            return other.kind in ("number", "ordinal") and other.value == self.value % 100 != 0
        same_unit = self.unit == other.unit or (self.kind == "money" and not other.unit)
        return same_unit and self.value == other.value


def find_quantities(text: str) -> list[Quantity]:
    """Find every quantity of a text, in order. In "$5 to 6 million" both ends get the scale and currency."""
    found: list[Quantity] = []
    previous: re.Match[str] | None = None
    for match in QUANTITY.finditer(text):
        if not (match["digits"] or match["spelled"] or match["article"]):
            found += _without_amount(match)
            previous = None
            continue
        amount = _amount(match, _scale(match), _unit(match))
        if previous and RANGE.fullmatch(text, previous.end(), match.start()):
            found[-1], amount = _range(previous, match)
        found.append(amount)
        previous = match
    return found


def digit_readings(digits: str) -> dict[DecimalMark, Decimal]:
    """Return the value of digits and separators under every decimal mark that fits them.

    "2.500.000" has one reading, "1.299" has two, and "1,2,3" has none. The caller chooses between two.
    """
    digits, is_whole = re.subn(rf"(?:{NO_CENTS})$", "", digits.translate(SEPARATORS))
    readings = {}
    for mark, notation in NOTATIONS.items():
        parts = notation.fullmatch(digits)
        if parts and not (is_whole and parts[3]):
            whole = re.sub(r"\D", "", parts[1])
            readings[mark] = Decimal(f"{whole}.{parts[3] or ''}")
    return readings


def _without_amount(match: re.Match[str]) -> Iterator[Quantity]:
    """Yield the date, period, ordinal or vague number of a match, and then its year, if it has one."""
    span = match.span()
    if match["iso"]:
        yield Quantity("date", Decimal(match["iso_month"] + match["iso_day"]), "", *span)
    elif month := match["month"] or match["month_last"]:
        day = _integer_in(match["day"] or match["day_first"] or "0")
        number = [name[:3] for name in MONTH_NAMES].index(month[:3].title()) + 1
        yield Quantity("date", Decimal(number * 100 + day), "", *span)
    elif period := match["period"]:
        number, letter = int(min(period)), max(period).upper()
        yield Quantity("period", Decimal(number), letter, *span)
    elif nth := match["nth"]:
        yield Quantity("period", _ordinal(nth), match["part"][0].upper(), *span)
    elif match["ordinal"]:
        yield Quantity("ordinal", _ordinal(match["ordinal"]), "", *span)
    elif match["many"]:
        yield Quantity("number", Decimal(10) ** SCALES[_plain(match["many"])], "many", *span)
    if year := match["iso"] or match["period_year"] or match["year"]:
        century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900
        yield Quantity("number", Decimal(century + int(year)), "", *span)


def _integer_in(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _ordinal(text: str) -> Decimal:
    return Decimal(ORDINALS.get(_plain(text)) or _integer_in(text))


def _plain(words: str) -> str:
    """Return words as the word lists spell them. A match without case may hold a dotless i and the like."""
    return re.sub(r"[\s-]", " ", words.replace("İ", "i").replace("ı", "i").casefold())


def _scale(match: re.Match[str]) -> int:
    """Return the power of ten that a match's words of scale add up to."""
    return sum(SCALES[word] for word in re.findall(_either(SCALES), _plain(match["scale"] or "")))


def _unit(match: re.Match[str]) -> str:
    """Return a match's unit or currency. One after the number wins over a sign: "$5 million CAD"."""
    sign = _plain(match["sign"] or "")
    return UNITS.get(_plain(match["unit"] or "")) or SIGNS.get(sign) or sign.upper()


def _amount(match: re.Match[str], scale: int, unit: str) -> Quantity:
    if digits := match["digits"]:
        readings = digit_readings(digits)
        value = readings["."] if "." in readings else readings[","]  # English: "$1.250 billion", "1,250 jobs"
    elif match["spelled"]:
        value = Decimal(sum(CARDINALS[word] for word in _plain(match["spelled"]).split()))
    else:
        value = Decimal(1 if len(match["article"]) == 1 else "0.5")
    if unit in ("cents", "basis points"):
        scale, unit = scale - 2, "USD" if unit == "cents" else "%"
    value *= Decimal(10) ** scale
    if match["minus"] or match["inner_minus"]:
        value *= -1
    return Quantity("percent" if unit == "%" else "money" if unit else "number", value, unit, *match.span())


def _range(low: re.Match[str], high: re.Match[str]) -> tuple[Quantity, Quantity]:
    """Return both ends of a range, giving either the scale and unit that only the other states."""
    first, second = _amount(low, _scale(low), _unit(low)), _amount(high, _scale(high), _unit(high))
    is_year = not first.unit and re.fullmatch(r"(19|20)\d\d", low[0])
    if is_year and re.fullmatch(r"[-–]\d\d", high.string[low.end() : high.end()]):  # 2025-26
        return first, second._replace(value=first.value // 100 * 100 + second.value)
    if is_year or low["unit"]:
        return first, second
    shared = _amount(low, _scale(low) or _scale(high), _unit(low) or _unit(high))
    if shared.value > second.value * 10:  # "from $900,000 to $1.2 million" is two whole amounts
        shared = first
    return shared, _amount(high, _scale(high), _unit(high) or _unit(low))
