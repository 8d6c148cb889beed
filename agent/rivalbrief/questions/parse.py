"""Reads a question: which companies, which days, what kind of thing, and what about it."""

import re
import tomllib
from calendar import month_abbr, month_name, monthrange
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models import Embedder
from rivalbrief.text.dates import parse_date
from rivalbrief.text.names import COMPANY, name_pattern, spellings
from rivalbrief.text.periods import LENGTHS, Kind, Period, calendar_period, named_period, parse_period
from rivalbrief.text.words import stems

# The days that a question is about: "in 2026", "since March", "last quarter", "over the past six weeks".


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


EARLIEST = date(1900, 1, 1)
REPORTING = timedelta(100)  # a period's results are published within this long of its end
PRONOUN = re.compile(r"\b(?:they|it)\b")
WORDS = 0.4  # how much shared words count beside meaning
SURE = 0.4
SHARPNESS = 12  # of the softmax over the kinds' similarities


@dataclass(frozen=True)
class ParsedQuestion:
    text: str
    named: tuple[Competitor, ...]
    """The companies that it names. With none, it is about the whole watchlist."""
    window: Window
    period: Period | None
    """The month, quarter or year that it names, for figures."""
    wording: str
    """The text without its period."""
    topic: str
    """The wording with each company called Acme."""
    kinds: Mapping[str, float]
    """How likely it is to ask for each kind of thing in `examples.toml`."""
    specifics: tuple[str, ...]
    """Its words that say more than the kind does, as written."""

    @property
    def kind(self) -> str:
        return max(self.kinds, key=self.kinds.__getitem__)

    @property
    def type(self) -> str:
        return self.kind.partition(".")[0]

    @property
    def synonyms(self) -> frozenset[str]:
        """The stems that only its kind's examples hold, such as "layoff" and "downsiz" for "job cuts"."""
        others = (
            vocabulary(kind)
            for kind in examples()
            if not kind.startswith(f"{self.kind}.") and kind != self.kind
        )
        return vocabulary(self.kind).difference(*others) if self.kinds[self.kind] > SURE else frozenset()

    @property
    def dated(self) -> bool:
        return self.window.start > EARLIEST


def parse_question(
    text: str,
    watchlist: Sequence[Competitor],
    embedder: Embedder | None,
    *,
    today: date,
    last_day: date,
    since: date | None = None,
    about: Sequence[Competitor] = (),
) -> ParsedQuestion:
    """`last_day` is the last that is visible. `since` and `about` override the question's own."""
    text = " ".join(text.split())
    days = find_days(text, today) or Days(EARLIEST, last_day)
    wording = text
    for words in days.words:
        wording = wording.replace(words, " ", 1)
    wording = re.sub(r"\s+(?=[\s?.,]|$)", "", wording).strip(" ,")
    named, topic = named_companies(wording, about or watchlist)
    if len(about) == 1 and not named:  # "Did they change their prices?"
        wording, topic = (
            PRONOUN.sub(about[0].name.replace("\\", ""), wording, 1),
            PRONOUN.sub(COMPANY, topic, 1),
        )
    kinds = _kinds(topic, embedder)
    kind = max(kinds, key=kinds.__getitem__)
    end = days.end + REPORTING if kind == "results" and days.period else days.end
    window = Window(start=since or max(days.start, EARLIEST), end=min(end, last_day))
    return ParsedQuestion(
        text, tuple(about) or named, window, days.period, wording, topic, kinds, _specifics(topic, kind)
    )


def named_companies(text: str, watchlist: Sequence[Competitor]) -> tuple[tuple[Competitor, ...], str]:
    """The companies that a short text names, and the text with each called Acme. A name that is also a word,
    such as Target, needs its capital. Of two names in one place, the longer counts."""
    lower = text.casefold()
    found: list[tuple[int, int, Competitor]] = []
    for competitor in watchlist:
        for spelling in spellings(competitor):
            if spelling.standalone or not spelling.common:
                matches = name_pattern(spelling.text).finditer(text)
                single = spelling.common and " " not in spelling.text
                found += [(*at.span(), competitor) for at in matches if not (single and at[0].islower())]
        if len(ticker := competitor.ticker) > 2 and ticker.casefold() in lower:
            found += [(*at.span(), competitor) for at in re.finditer(rf"\b{re.escape(ticker)}\b", text)]
    named, masked, done = [], "", 0
    for start, end, competitor in sorted(found, key=lambda each: (each[0], -each[1])):
        if start >= done:
            named.append(competitor)
            masked, done = masked + text[done:start] + COMPANY, end
    return tuple(dict.fromkeys(named)), masked + text[done:]


def _kinds(topic: str, embedder: Embedder | None) -> dict[str, float]:
    """By the nearest example of each kind: in meaning, or without an embedding model in words."""
    asked = set(stems(topic)) - framing()
    nearest = {}
    for kind, questions in examples().items():
        nearest[kind] = WORDS * len(asked & vocabulary(kind)) / max(1, len(asked))
        if embedder:
            nearest[kind] += float((embedder.embed(questions) @ embedder.embed([topic])[0]).max())
    if asked:
        nearest["anything"] = 0.0
    else:  # with no word of its own it asks for just anything, or how the company did
        nearest = {kind: nearest[kind] for kind in ("anything", "results")}
    odds = np.exp(SHARPNESS * np.array(list(nearest.values())))
    return dict(zip(nearest, map(float, odds / odds.sum()), strict=True))


def _specifics(topic: str, kind: str) -> tuple[str, ...]:
    general = vocabulary(kind) | framing()
    words = re.findall(r"[^\W_]+(?:[-.&][^\W_]+)*", re.sub(r"['’]\w{1,2}\b", "", topic))
    return tuple(dict.fromkeys(word for word in words if set(stems(word)) - general))


def framing() -> frozenset[str]:
    """The stems with which any question may be put, such as those of "competitors" and "happened"."""
    return vocabulary("anything")


@cache
def examples() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))


@cache
def vocabulary(kind: str) -> frozenset[str]:
    return frozenset(stems(" ".join(examples()[kind])))
