"""The days that a question is about: "in 2026", "since March", "last quarter", "over the past six weeks"."""

import re
from calendar import month_abbr, month_name, monthrange
from collections.abc import Iterator
from datetime import date, timedelta
from typing import NamedTuple

from rivalbrief.text.dates import parse_date
from rivalbrief.text.periods import LENGTHS, Kind, Period, calendar_period, named_period, parse_period

DAY = timedelta(1)
RECENT = timedelta(90)
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
DAYS = {"day": 1, "week": 7, "fortnight": 14}
UNITS: dict[str, Kind] = {"month": "month", "quarter": "quarter", "year": "year"}

MONTH = rf"(?:{'|'.join([*month_name[1:], 'Sept', *month_abbr[1:]])})\b"
YEAR = r"(?:19|20)\d\d"
DAY_OF_MONTH = r"\d\d?(?:st|nd|rd|th)?"
PART = r"(?:q[1-4]|h[12]|(?:first|second|third|fourth) quarter|(?:first|second) half)"
OF_YEAR = rf"(?:,?(?: of)? (?:fy ?)?{YEAR}| (?:of )?(?:this|last) year)"
NAMED = (
    rf"(?:the )?(?:{YEAR}-\d\d(?:-\d\d)?|{YEAR} {PART}|(?:fy ?|fiscal )?{YEAR}"
    rf"|(?:{DAY_OF_MONTH} {MONTH}|{MONTH} {DAY_OF_MONTH}\b|{MONTH}|{PART}){OF_YEAR}?"
    r"|(?:this|last|previous) (?:week|month|quarter|year)|yesterday|today)\b"
)
RANGE = re.compile(rf"\b(?:between|from) ({NAMED}) (?:and|to|until|through) ({NAMED})", re.IGNORECASE)
TRAILING = re.compile(
    rf"\b(?:(?:in|over|during|within|for) )?(?:(?:the )?past|the last|last(?= \w+ \w+s\b)) "
    rf"(?:(\d{{1,3}}|{'|'.join(COUNTS)}|few) )?({'|'.join([*DAYS, *UNITS])})s?\b",
    re.IGNORECASE,
)
SINGLE = re.compile(
    rf"(?:\b(since|after|before|until|in|during|on|for|of|from) )?(?<![\w$€£])({NAMED})", re.IGNORECASE
)
LOOSE = re.compile(r"\b(?:recently|lately|(year to date|ytd))\b", re.IGNORECASE)


class Days(NamedTuple):
    """A run of days, and the question's words for it. `date.min` and `date.max` stand for an open end."""

    start: date
    end: date
    words: tuple[str, ...] = ()
    period: Period | None = None
    """Set where the days are one whole month, quarter, half or year, as figures are."""


def find_days(question: str, today: date) -> Days | None:
    """A period that has not begun, as in "plans for 2030", is a topic and not a limit."""
    return next((each for each in _candidates(question, today) if each.start <= min(each.end, today)), None)


def _candidates(question: str, today: date) -> Iterator[Days]:
    found = RANGE.search(question)
    if found and (last := _named(found[2], today)) and (first := _named(found[1], min(today, last.end))):
        yield Days(first.start, last.end, (found[0],))
    if found := TRAILING.search(question):
        yield Days(_back(today, (found[1] or "1").lower(), found[2].lower()), date.max, (found[0],))
    yield from _joined([*_singles(question, today)])
    if found := LOOSE.search(question):
        yield Days(date(today.year, 1, 1) if found[1] else today - RECENT, date.max, (found[0],))


def _singles(question: str, today: date) -> Iterator[Days]:
    for found in SINGLE.finditer(question):
        word, name = (found[1] or "").lower(), found[2]
        # Alone, "may" is a verb and "2024" may be part of a product's name.
        if not word and re.fullmatch(rf"{MONTH}|{YEAR}", name, re.IGNORECASE):
            before = question[: found.start()].split()[-1:]
            if name.isalpha() or not (before and (before[0].islower() or before[0].endswith("'s"))):
                continue
        if days := _named(name, today):
            start, end = {
                "since": (days.start, date.max),
                "after": (days.end + DAY, date.max),
                "before": (date.min, days.start - DAY),
                "until": (date.min, days.end),
            }.get(word, (days.start, days.end))
            whole = (start, end) == (days.start, days.end)
            yield Days(start, end, (found[0],), days.period if whole else None)


def _joined(found: list[Days]) -> Iterator[Days]:
    """Periods that are compared, as in "in 2024 and 2025", are read as one run of days."""
    closed = [each for each in found if date.min < each.start and each.end < date.max]
    if len(closed) > 1:
        words = tuple(each.words[0] for each in closed)
        yield Days(min(each.start for each in closed), max(each.end for each in closed), words)
    yield from found


def _named(name: str, today: date) -> Days | None:
    name = re.sub(r"^the |(?<=\d)(?:st|nd|rd|th)\b", "", name.lower())
    if name in ("today", "yesterday"):
        return Days(today - DAY, today if name == "today" else today - DAY)
    if name == "this week":
        return Days(today - timedelta(7), today)
    if name in ("last week", "previous week"):
        monday = today - timedelta(today.weekday() + 7)
        return Days(monday, monday + timedelta(6))
    which, _, unit = name.partition(" ")
    if which in ("this", "last", "previous"):
        current = _days_of(calendar_period(UNITS[unit], today, is_end=False))
        if which == "this":
            return current
        return _days_of(calendar_period(UNITS[unit], current.start - DAY, is_end=False))
    name = name.replace("this year", str(today.year)).replace("last year", str(today.year - 1))
    # Without a year, it is the latest that has begun.
    names = [name] if re.search(YEAR, name) else [f"{name} {today.year}", f"{name} {today.year - 1}"]
    return next((days for each in names if (days := _parsed(each)) and days.start <= today), None)


def _parsed(name: str) -> Days | None:
    try:
        period = parse_period(name)
        if period.kind != "day":
            return _days_of(period)
        day = parse_date(name)
    except ValueError:
        return None
    return Days(day, day) if day else None


def _days_of(period: Period) -> Days:
    first = named_period("month", period.end.year, period.end.month - LENGTHS[period.kind] + 1)
    return Days(first.end.replace(day=1), period.end, period=period)


def _back(today: date, count: str, unit: str) -> date:
    number = int(count) if count.isdecimal() else 3 if count == "few" else COUNTS.index(count) + 1
    if unit in DAYS:
        return today - timedelta(number * DAYS[unit])
    year, month = divmod(today.year * 12 + today.month - 1 - number * LENGTHS[UNITS[unit]], 12)
    return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1]))
