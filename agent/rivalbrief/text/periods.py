"""Reads reporting periods as people write them: "Q2 2024", "2Q24", "FY2023", "Nov-21", "2024-06-30"."""

import re
from calendar import monthrange
from datetime import date, timedelta
from typing import Literal, NamedTuple

from rivalbrief.text.dates import MONTHS, AmbiguousDate, DateOrder, full_year, is_date, parse_date
from rivalbrief.text.words import fold

Kind = Literal["year", "half", "quarter", "month", "day"]

LENGTHS: dict[Kind, int] = {"year": 12, "half": 6, "quarter": 3, "month": 1, "day": 0}
"""In months. A "day" is a figure at a date, or one whose span nothing states."""

DAYS_A_MONTH = 30.44
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "一": 1, "二": 2, "三": 3, "四": 4}
SPELLINGS = [
    (r"\b(?:fiscal|financial)(?: year)?|\bgj(?=\b|\d)", "fy"),
    (r"\b(?:calendar|full)(?: year)?\b|\bcy|\b(?:year|annual|of|the)\b|(?<=\d)a$|\bactuals?\b", " "),
    (r"\bfq", "fy q"),
    (r"\b([1-4])(?:st|nd|rd|th|\.)? ?(?:quarter|qtr|quartal)\b|(?:quarter|qtr|quartal) ?([1-4])\b", r"q\1\2"),
    (r"\b([12])(?:st|nd|\.)? ?(?:half|halbjahr)\b|half ?([12])\b", r"h\1\2"),
    (r"第?([1-4])季度?", r"q\1"),
    (r"(?<=\d{4})年(\d\d?)月", r"-\1"),
    (r"年|_|,", " "),
]
GAP = r"[-/.: ']*"
YEAR = r"(?:(?:\d{4}|\d\d)[-/](?=\d\d))?(?P<year>(?:19|20)\d\d|\d\d)"
LONG_YEAR = r"(?P<year>(?:19|20)\d\d)"
PART = r"(?P<letter>[qh]) ?0?(?P<index>[1-4])"
PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{PART}{GAP}{YEAR}",
        rf"'?{YEAR}{GAP}{PART}",
        rf"(?P<index>[1-4])(?P<letter>[qh]){GAP}{YEAR}",
        rf"{LONG_YEAR}{GAP}(?P<index>[1-4])(?P<letter>[qh])",
        rf"{LONG_YEAR}(?:[-/. ]| ?m)(?P<month>0?[1-9]|1[012])",
        rf"{LONG_YEAR}(?P<month>0[1-9]|1[012])",
        rf"(?P<month>0?[1-9]|1[012])[-/.]{LONG_YEAR}",
        rf"(?P<month>[^\W\d]+)(?:{GAP}(?=\d{{4}})| ?[-'])(?P<year>(?:19|20)\d\d|\d\d)",
        rf"{LONG_YEAR}{GAP}(?P<month>[^\W\d]+)",
        rf"{LONG_YEAR}(?:\.0)?",
    )
]
SPLIT_YEAR = re.compile(r"'?(?:(\d{4}|\d\d)[-/])?(\d{4}|\d\d)")
ENDED_KINDS: dict[str, Kind] = {
    "(?:fiscal )?quarter|(?:three|3) months|13 weeks": "quarter",
    "half(?:.year)?|(?:six|6) months": "half",
    "(?:fiscal )?year|fy|(?:twelve|12) months|5[23] weeks": "year",
    "month": "month",
    "period": "day",
}
ENDED = r"(?: (?:end(?:ed|ing)?|to)(?: on)?|(?<=months))"
EMPTIED_BRACKETS = re.compile(r"\([ _]*\)|\[[ _]*\]|(?<=[(\[])[ _]|[ _](?=[)\]])")
SLACK = timedelta(7)
"""A year of whole weeks may end a few days into the next month."""


class Period(NamedTuple):
    """A year, half, quarter, month or day that a figure is reported for."""

    kind: Kind
    end: date
    year: int | None = None
    """The year in its name. None for a period that is known only by its last day."""
    part: int = 1
    """Which quarter, half or month of that year."""
    fiscal: bool = False
    dated: bool = False
    """Whether `end` was stated. Otherwise it is that of the calendar period of the same name."""

    @property
    def label(self) -> str:
        """Return the period's printed name, such as "2024 Q2" or "FY2024", or else its last day."""
        if self.year is None:
            return self.end.isoformat()
        if self.kind == "year":
            return f"FY{self.year}" if self.fiscal else str(self.year)
        if self.kind == "month":
            return f"{self.year}-{self.part:02}"
        return f"{self.year} {self.kind[0].upper()}{self.part}"

    @property
    def known_end(self) -> date | None:
        """Return the last day, or None for a fiscal period whose end was not stated."""
        return self.end if self.dated or not self.fiscal else None

    def covers(self, other: "Period") -> bool:
        """Return whether a request for this period includes the other: itself, or a part of this year."""
        if self.year is None:
            return other.known_end == self.end
        if other.year is not None and self.kind in (other.kind, "year"):
            return other.year == self.year and (self.kind == "year" or other.part == self.part)
        if self.kind == "month":
            return other.known_end is not None and calendar_period("month", other.end).label == self.label
        if other.year is not None or (self.fiscal and other.kind != "year"):
            return False
        fits = self.kind == "year" or other.kind in (self.kind, "day")
        if not fits:
            return False
        containing = calendar_period(self.kind, other.end, is_end=other.kind != "day")
        return containing.label == self.label.removeprefix("FY")


def named_period(kind: Kind, year: int, part: int = 1, fiscal: bool = False) -> Period:
    """Build a year, or its numbered half, quarter or month, ending where the calendar's does."""
    month = LENGTHS[kind] * part
    return Period(kind, date(year, month, monthrange(year, month)[1]), year, part, fiscal)


def calendar_period(kind: Kind, day: date, is_end: bool = True) -> Period:
    """Return the calendar period in which a day falls.

    With `is_end`, the day is the last of a fiscal period, and the result is where that period mostly lay.
    """
    if is_end:
        day -= SLACK
    return named_period(kind, day.year, (day.month - 1) // LENGTHS[kind] + 1)


def parse_period(text: str, order: DateOrder | None = None) -> Period:
    """Read a whole text as a period. Raise ValueError, with the remedy, if it names none."""
    folded = fold(text)
    if len(folded) <= 80:
        if period := _by_name(folded):
            return period
        kind: Kind = "day"
        for words, ended_kind in ENDED_KINDS.items():
            if ending := re.match(rf"(?:for )?(?:the )?(?:{words}){ENDED}:? ", folded):
                kind, folded = ended_kind, folded[ending.end() :]
        folded = re.sub(r"^as (?:of|at) ", "", folded)
        if is_date(folded) and (end := parse_date(folded, order)):
            return Period(kind, end, dated=True)
    raise ValueError(f'"{text[:80]}" is not a period: write one like 2024 Q2, FY2024, 2024-06 or 2024-06-30')


def split_period(heading: str, order: DateOrder | None = None) -> tuple[str, Period | None]:
    """Split a heading such as "Revenue Q2 2024" into its other words and its period, if it has one."""
    if not re.search(r"\d\d", heading):
        return heading, None
    words = re.findall(r"[^\s_()\[\]]+|[()\[\]]", re.sub(r"(?<=[a-z]{4})(?=20\d\d\b)", " ", heading[:200]))
    for size in range(min(len(words), 8), 0, -1):
        for start in range(len(words) - size + 1):
            run = words[start : start + size]
            if not all(re.search(r"\w", word) for word in (run[0], run[-1])):
                continue  # a date would swallow the bracket or the currency sign beside it
            try:
                period = parse_period(" ".join(run).strip(",:"), order)
            except AmbiguousDate:
                raise
            except ValueError:
                continue
            rest = ("_" if "_" in heading else " ").join(words[:start] + words[start + size :])
            return EMPTIED_BRACKETS.sub("", rest).strip(" _,-–—:"), period
    return heading, None


def _by_name(text: str) -> Period | None:
    """Read a period that is given by its name, such as "q2 2024", rather than by its last day."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return None
    text = re.sub("|".join(ORDINALS), lambda word: str(ORDINALS[word[0]]), text)
    for pattern, plain in SPELLINGS:
        text = re.sub(pattern, plain, text)
    fiscal = "fy" in text
    text = " ".join(text.replace("fy", " ").split()).strip("- ")
    if years := SPLIT_YEAR.fullmatch(text):
        first, last = years[1] and full_year(years[1]), full_year(years[2])
        spans_two = first == last - 1 and (fiscal or (len(years[1]) == 4 and last % 100 > 12))
        if 1900 <= last < 2100 and (spans_two or (fiscal and not first)):
            return named_period("year", last, fiscal=True)
    match = next(filter(None, (pattern.fullmatch(text) for pattern in PATTERNS)), None)
    if match is None:
        return None
    parts, year = match.groupdict(), full_year(match["year"])
    if month := parts.get("month"):
        number = int(month) if month.isdecimal() else MONTHS.get(month)
        return named_period("month", year, number, fiscal) if number else None
    if letter := parts.get("letter"):
        kind: Kind = "quarter" if letter == "q" else "half"
        fiscal = fiscal or bool(re.search(r"\d\d[-/]\d\d", text))
        index = int(parts["index"])
        if kind == "half" and index > 2:
            return None
        return named_period(kind, year, index, fiscal)
    return named_period("year", year, fiscal=fiscal)
