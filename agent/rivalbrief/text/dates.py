"""Reads dates as people and programs write them. An ambiguous date is never guessed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from typing import Literal

from rivalbrief.domain.errors import InputError
from rivalbrief.text.words import BLANKS, WORDS, fold

DateOrder = Literal["day-first", "month-first", "year-first"]

MONTH_NAMES: list[str] = [names.split()[0].title() for names in WORDS["months"]]
MONTHS = {name: number for number, names in enumerate(WORDS["months"], 1) for name in names.split()}
FILLERS = frozenset(WORDS["date_fillers"].split())

LONGEST_DATE = 80
TIME = re.compile(
    r"(?:(?<=\d)t|\b)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\b\.?)?"
    r"(?:\s*(?:z|utc?|gmt|[a-z]{1,3}t)\b)?(?:\s*[+-]\d\d?:?(?:\d\d)?\b)?(?:\s*\([a-z ]+\))?"
    r"|(?<=\d{8})t\d{4,6}z?|\b\d\d? ?[ap]\.?m\b\.?(?: [a-z]{1,3}t\b)?"
)
YEAR_FIRST = re.compile(r"(\d{4}) ?[-/.年년 ] ?(\d\d?) ?[-/.月월 ] ?(\d\d?) ?[日일.]?|(\d{4})(\d\d)(\d\d)")
NUMERIC = re.compile(r"(\d\d?) ?([-/. ]) ?(\d\d?) ?\2 ?(\d{4}|\d\d)")
DOTTED = re.compile(r"\s*\d\d? ?\. ?\d\d? ?\.")
SPREADSHEET_EPOCH = date(1899, 12, 30)


class AmbiguousDate(ValueError):
    """Raised for a text that is a date in more than one order of day, month and year."""

    def __init__(self, text: str, one: date, other: date) -> None:
        self.ambiguity = f'"{text.strip()}" could be {one} or {other}'
        super().__init__(f"{self.ambiguity}: write dates like {one}")


def check_year(flag: str, day: date | None) -> None:
    """Raise `InputError` if the date that was given for an option lies in a year that cannot be meant."""
    if day and not 1900 < day.year < 9000:
        raise InputError(f"{flag} {day} cannot be meant. Check the year.")


def parse_date(text: str, order: DateOrder | None = None) -> date | None:
    """Read a text as the calendar day that it states, whatever its time zone.

    Return None if the text is empty or says "n/a". Raise ValueError if it is no date, is ambiguous, or does
    not fit `order`.
    """
    if fold(text) in BLANKS:
        return None
    readings = _readings(text)
    if order in readings:
        return readings[order]
    if order is None and "day-first" in readings and DOTTED.match(text):  # dots are the European way
        return readings["day-first"]
    days = sorted(set(readings.values()))
    if len(days) > 1:
        raise AmbiguousDate(text, days[0], days[1])
    if not days:
        raise ValueError(f'"{text.strip()[:LONGEST_DATE]}" is not a date: write it like 2026-03-16')
    if order and None not in readings:
        raise ValueError(f'"{text.strip()}" is not {order}, as the other dates are')
    return days[0]


def is_date(text: str) -> bool:
    """Return whether the text is a date in some order of day, month and year."""
    return bool(_readings(text))


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """Return the order of day, month and year that fits all the dates, or None unless exactly one does."""
    possible: set[DateOrder] = {"day-first", "month-first", "year-first"}
    for text in set(texts):
        readings = _readings(text)
        if readings and None not in readings:
            possible &= readings.keys()
    return possible.pop() if len(possible) == 1 else None


def spreadsheet_date(text: str) -> date | None:
    """Return the day that a spreadsheet's serial number, such as 45382, stands for, or None."""
    serial = re.fullmatch(r"([2-6]\d{4})(?:\.\d+)?", text, re.ASCII)
    return SPREADSHEET_EPOCH + timedelta(int(serial[1])) if serial else None


def date_in_name(path: str) -> date | None:
    """Return the date in a file's name, such as `2025-09-16-launch.md`, or None."""
    found = re.search(r"(?<!\d)(20\d\d)([-_.]?)(\d\d)\2(\d\d)(?!\d)", path.rpartition("/")[2])
    return _readings(f"{found[1]}-{found[3]}-{found[4]}").get(None) if found else None


def full_year(digits: str) -> int:
    """Return the year for two or four digits. Two digits stand for 1969 to 2068."""
    year = int(digits)
    return year if len(digits) > 2 else year + (1900 if year >= 69 else 2000)


@lru_cache(maxsize=10_000)
def _readings(text: str) -> dict[DateOrder | None, date]:
    """Return every day that the text can mean, keyed by its date order, or by None if it needs no order."""
    if len(text) > LONGEST_DATE:
        return {}
    text = TIME.sub(" ", fold(text)).strip(" ,|-")
    if stamp := re.fullmatch(r"([12]\d{9})(?:\d{3}|\.\d+)?", text):
        return {None: datetime.fromtimestamp(int(stamp[1]), UTC).date()}
    readings = {}
    for order, (year, month, day) in _candidates(text).items():
        with suppress(ValueError):
            found = date(full_year(year), int(month), int(day))
            if 1800 <= found.year <= 2200:
                readings[order] = found
    # A reading that lies years ahead counts only if there is no other.
    near = {order: day for order, day in readings.items() if day.year <= date.today().year + 1}
    return near or readings


def _candidates(text: str) -> dict[DateOrder | None, tuple[str, str, str]]:
    """Split a text into year, month and day, in every order that its shape allows."""
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = filter(None, match.groups())
        return {None: (year, month, day)}
    if match := NUMERIC.fullmatch(text):
        first, _, second, last = match.groups()
        found: dict[DateOrder | None, tuple[str, str, str]] = {
            "day-first": (last, second, first),
            "month-first": (last, first, second),
        }
        if len(first) == len(second) == len(last):
            found["year-first"] = first, second, last
        return found
    return _with_month_name(text)


def _with_month_name(text: str) -> dict[DateOrder | None, tuple[str, str, str]]:
    """Split a date such as "16 March 2026" into year, month and day."""
    words = [word for word in re.findall(r"\d+|[^\W\d_]+", text) if word not in FILLERS]
    months = [str(MONTHS[word]) for word in words if word in MONTHS]
    numbers = [word for word in words if word.isdecimal()]
    if len(words) != 3 or len(months) != 1 or len(numbers) != 2:
        return {}
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return {None: (year, months[0], day)} if len(year) in (2, 4) and len(day) <= 2 else {}
