"""Amounts, percentages, periods and dates in prose, normalised so that two wordings compare equal."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Literal, NamedTuple

from rivalbrief.text.dates import MONTH_NAMES

WORDS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
CARDINALS: dict[str, int] = WORDS["cardinals"]
ORDINALS: dict[str, int] = WORDS["ordinals"]
SCALES: dict[str, int] = WORDS["scales"]
UNITS: dict[str, str] = {form: unit for unit, forms in WORDS["units"].items() for form in forms}
SIGNS: dict[str, str] = WORDS["signs"]


class Quantity(NamedTuple):
    """One number of a text. `$50M` and `50 million dollars` differ only in `start` and `end`."""

    kind: Literal["number", "money", "percent", "ordinal", "period", "date"]
    value: Decimal
    """In base units. A date is month * 100 + day, with day 0 for a month alone."""
    unit: str
    """A currency code, `%`, `Q` for a quarter, `H` for a half year, `many` for "millions", or nothing."""
    start: int
    end: int

    def includes(self, other: "Quantity") -> bool:
        """Whether the other says the same or less: "September" for a day in it, "5 million" for "$5M"."""
        if self.kind == other.kind == "date":
            return other.value in (self.value, self.value // 100 * 100)
        if "date" in (self.kind, other.kind):
            return other.kind in ("number", "ordinal") and other.value == self.value % 100 != 0
        same_unit = self.unit == other.unit or (self.kind == "money" and not other.unit)
        return same_unit and self.value == other.value


def _either(forms: Iterable[str]) -> str:
    return "|".join(re.escape(form).replace(r"\ ", r"[\s-]") for form in sorted(forms, key=len, reverse=True))


_MONTH = "|".join(f"{name}|{name.upper()}|{name[:3]}\\b\\.?" for name in MONTH_NAMES) + r"|Sept\b\.?"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?:st|nd|rd|th)?\b(?![.,]\d|\s?%)"
_NTH = r"first|second|third|fourth|1st|2nd|3rd|4th"
_CODES = "|".join(unit for unit in WORDS["units"] if unit.isalpha() and unit.isupper())
_DIGITS = (
    r"\d{1,3}(?:[,\u202f\u00a0]\d{3}){1,6}(?!\d)(?:\.\d{1,9})?|\d{1,18}(?:\.\d{1,9}|,\d\d?(?!\d))?|\.\d{1,9}"
)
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
      (?:(?P<digits>(?<!\.){_DIGITS})|(?P<spelled>{_SPELLED})|(?P<article>(?:half\s)?a)(?=\s(?:{_LONG_SCALE})\b))
      (?P<scale>(?:[\s-]?(?:{_LONG_SCALE})\b){{1,2}}|[kmbt]\b|\s(?-i:[MB])\b(?![&.-]\w))?
      (?:[\s-]?(?P<unit>{_either(UNITS)})(?![a-z]))?
    )""",
    re.IGNORECASE | re.VERBOSE,
)
RANGE = re.compile(r"\s?(?:[-–—]|to|and)\s?")


def find_quantities(text: str) -> list[Quantity]:
    """Every quantity of a text, in order. In "$5 to 6 million" both ends get the scale and the currency."""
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


def _without_amount(match: re.Match[str]) -> Iterator[Quantity]:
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
    """As the word lists spell it. Matching without case also lets through such letters as the dotless i."""
    return re.sub(r"[\s-]", " ", words.replace("İ", "i").replace("ı", "i").casefold())


def _scale(match: re.Match[str]) -> int:
    return sum(SCALES[word] for word in re.findall(_either(SCALES), _plain(match["scale"] or "")))


def _unit(match: re.Match[str]) -> str:
    """A unit after the number is the more exact: "$5 million CAD"."""
    sign = _plain(match["sign"] or "")
    return UNITS.get(_plain(match["unit"] or "")) or SIGNS.get(sign) or sign.upper()


def _amount(match: re.Match[str], scale: int, unit: str) -> Quantity:
    if digits := match["digits"]:
        value = Decimal(re.sub(r"[,\s]", "", re.sub(r",(?=\d\d?$)", ".", digits)))
    elif match["spelled"]:
        value = Decimal(sum(CARDINALS[word] for word in _plain(match["spelled"]).split()))
    else:
        value = Decimal(1 if len(match["article"]) == 1 else "0.5")
    if unit in ("cents", "basis points"):
        scale, unit = scale - 2, "USD" if unit == "cents" else "%"
    value *= Decimal(10) ** scale * (-1 if match["minus"] or match["inner_minus"] else 1)
    return Quantity("percent" if unit == "%" else "money" if unit else "number", value, unit, *match.span())


def _range(low: re.Match[str], high: re.Match[str]) -> tuple[Quantity, Quantity]:
    """The two ends of a range, each with what only the other spells out."""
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
