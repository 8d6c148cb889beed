"""Reads a question: the companies and days that it is about, and the kind of thing that it asks for."""

import re
import tomllib
from calendar import monthrange
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models import Embedder
from rivalbrief.text.dates import MONTH_NAMES, parse_date
from rivalbrief.text.names import COMPANY, find_typed_names, named_companies
from rivalbrief.text.periods import LENGTHS, Kind, Period, calendar_period, named_period, parse_period
from rivalbrief.text.words import is_ordinary, stems, words_in

DAY = timedelta(1)
RECENT = timedelta(90)
COUNTS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
DAYS = {"day": 1, "week": 7, "fortnight": 14}
UNITS: dict[str, Kind] = {"month": "month", "quarter": "quarter", "year": "year"}

MONTH = rf"(?:{'|'.join([*MONTH_NAMES, 'Sept', *(name[:3] for name in MONTH_NAMES)])})\b"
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

EARLIEST = date(1900, 1, 1)
REPORTING = timedelta(100)  # a period's results are published within this long of its end
PRONOUN = re.compile(r"\b(?:they|it)\b")
SHARED_WORDS_WEIGHT = 0.4  # how much shared words count beside meaning
SURE = 0.4  # the probability above which a kind is trusted to supply synonyms
SHARPNESS = 12  # of the softmax over the kinds' similarities


class Days(NamedTuple):
    """A range of days, and the question's words for it. `date.min` and `date.max` stand for an open end."""

    start: date
    end: date
    words: tuple[str, ...] = ()
    period: Period | None = None
    """Set where the days are one whole month, quarter, half or year, as figures are."""


@dataclass(frozen=True)
class ParsedQuestion:
    """A question, with the companies, days and kind of thing that it asks about."""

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
        """Return the likeliest kind of thing that the question asks for."""
        return max(self.kinds, key=self.kinds.__getitem__)

    @property
    def type(self) -> str:
        """Return the kind without its subtype, which is the part after the dot."""
        return self.kind.partition(".")[0]

    @property
    def synonyms(self) -> frozenset[str]:
        """Return the stems that only this kind's examples hold, such as "layoff" for job cuts."""
        if self.kinds[self.kind] <= SURE:
            return frozenset()
        others = [kind for kind in examples() if kind != self.kind and not kind.startswith(f"{self.kind}.")]
        return vocabulary(self.kind).difference(*map(vocabulary, others))

    @property
    def names(self) -> tuple[str, ...]:
        """Return the specifics that look like names: with a capital within the question, or no known word."""
        return tuple(
            word
            for word in self.specifics
            if (word != word.lower() and not self.topic.startswith(word))
            or not (word.isdecimal() or all(map(is_ordinary, words_in(word))))
        )

    @property
    def dated(self) -> bool:
        """Return whether the question's window has a first day."""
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
    """Read a question's companies, window and kind.

    The window ends by `last_day`. `since` and `about` override the question's own first day and companies.
    """
    text = " ".join(text.split())
    days, wording = _split_days(text, about or watchlist, today)
    days = days or Days(EARLIEST, last_day)
    named, topic = named_companies(wording, about or watchlist)
    if len(about) == 1 and not named:  # "Did they change their prices?"
        wording = PRONOUN.sub(about[0].name.replace("\\", ""), wording, 1)
        topic = PRONOUN.sub(COMPANY, topic, 1)
    kinds = _kinds(topic, embedder)
    kind = max(kinds, key=kinds.__getitem__)
    end = days.end + REPORTING if kind == "results" and days.period else days.end
    window = Window(start=since or max(days.start, EARLIEST), end=min(end, last_day))
    return ParsedQuestion(
        text, tuple(about) or named, window, days.period, wording, topic, kinds, _specifics(topic, kind)
    )


def find_days(question: str, today: date) -> Days | None:
    """Find the days that a question is about: "in 2026", "since March", "over the past six weeks".

    A period that has not begun, as in "plans for 2030", is a topic and not a limit.
    """
    return next((days for days in _candidates(question, today) if days.start <= min(days.end, today)), None)


def framing() -> frozenset[str]:
    """Return the stems that any question may use, such as those of "competitors" and "happened"."""
    return vocabulary("anything")


@cache
def examples() -> dict[str, list[str]]:
    """Return the example questions of every kind, from `examples.toml`."""
    return tomllib.loads(Path(__file__).with_name("examples.toml").read_text("utf-8"))


@cache
def vocabulary(kind: str) -> frozenset[str]:
    """Return the stems of one kind's example questions."""
    return frozenset(stems(" ".join(examples()[kind])))


def _split_days(text: str, companies: Sequence[Competitor], today: date) -> tuple[Days | None, str]:
    """Return the days that a question is about, and the question without its words for them.

    A date word inside a longer name, as in "May Mobility", belongs to the name.
    """
    searched = text
    for mention, _ in find_typed_names(companies, text):
        name = text[mention.start : mention.end]
        if SINGLE.search(name) and not SINGLE.fullmatch(name):
            searched = searched[: mention.start] + "X" * len(name) + searched[mention.end :]
    days = find_days(searched, today)
    if days:
        for words in days.words:
            before, found, after = searched.partition(words)
            text = f"{text[: len(before)]} {text[len(before + found) :]}"
            searched = f"{before} {after}"
    return days, re.sub(r"\s+(?=[\s?.,]|$)", "", text).strip(" ,")


def _kinds(topic: str, embedder: Embedder | None) -> dict[str, float]:
    """Return the probability of every kind of question, from the words shared with the kind's examples.

    With an embedding model, closeness in meaning to the nearest example counts too.
    """
    asked = set(stems(topic)) - framing()
    nearest = {}
    for kind, questions in examples().items():
        nearest[kind] = SHARED_WORDS_WEIGHT * len(asked & vocabulary(kind)) / max(1, len(asked))
        if embedder:
            nearest[kind] += float((embedder.embed(questions) @ embedder.embed([topic])[0]).max())
    if asked:
        nearest["anything"] = 0.0
    else:  # a question with only framing words asks for any news, or for the company's results
        nearest = {kind: nearest[kind] for kind in ("anything", "results")}
    odds = np.exp(SHARPNESS * np.array(list(nearest.values())))
    return dict(zip(nearest, map(float, odds / odds.sum()), strict=True))


def _specifics(topic: str, kind: str) -> tuple[str, ...]:
    """Return the topic's words whose stems are neither in the kind's examples nor framing words."""
    general = vocabulary(kind) | framing()
    words = re.findall(r"[^\W_]+(?:[-.&][^\W_]+)*", re.sub(r"['’]\w{1,2}\b", "", topic))
    return tuple(dict.fromkeys(word for word in words if set(stems(word)) - general))


def _candidates(question: str, today: date) -> Iterator[Days]:
    """Yield every range of days that a question may mean, the most explicit first."""
    found = RANGE.search(question)
    if found and (last := _days_named(found[2], today)):
        first = _days_named(found[1], min(today, last.end))
        if first:
            yield Days(first.start, last.end, (found[0],))
    if found := TRAILING.search(question):
        yield Days(_counted_back(today, (found[1] or "1").lower(), found[2].lower()), date.max, (found[0],))
    yield from _joined([*_single_periods(question, today)])
    if found := LOOSE.search(question):
        yield Days(date(today.year, 1, 1) if found[1] else today - RECENT, date.max, (found[0],))


def _single_periods(question: str, today: date) -> Iterator[Days]:
    """Yield a range for every named period or day, open-ended after a word such as "since" or "before"."""
    for found in SINGLE.finditer(question):
        word, name = (found[1] or "").lower(), found[2]
        # Alone, "may" is a verb and "2024" may be part of a product's name.
        if not word and re.fullmatch(rf"{MONTH}|{YEAR}", name, re.IGNORECASE):
            before = question[: found.start()].split()[-1:]
            follows_a_word = bool(before) and (before[0].islower() or before[0].endswith("'s"))
            if name.isalpha() or not follows_a_word:
                continue
        if days := _days_named(name, today):
            start, end = {
                "since": (days.start, date.max),
                "after": (days.end + DAY, date.max),
                "before": (date.min, days.start - DAY),
                "until": (date.min, days.end),
            }.get(word, (days.start, days.end))
            whole = (start, end) == (days.start, days.end)
            yield Days(start, end, (found[0],), days.period if whole else None)


def _joined(found: list[Days]) -> Iterator[Days]:
    """Yield one range that spans compared periods, as in "in 2024 and 2025", and then every period."""
    closed = [days for days in found if date.min < days.start and days.end < date.max]
    if len(closed) > 1:
        words = tuple(days.words[0] for days in closed)
        yield Days(min(days.start for days in closed), max(days.end for days in closed), words)
    yield from found


def _days_named(name: str, today: date) -> Days | None:
    """Return the days of one expression, such as "last week", "Q2" or "5 March 2026"."""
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
    for dated_name in names:
        days = _parsed(dated_name)
        if days and days.start <= today:
            return days
    return None


def _parsed(name: str) -> Days | None:
    """Return the days of a period or date that includes its year, or None if it is neither."""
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


def _counted_back(today: date, count: str, unit: str) -> date:
    """Return the day that lies a count of units, such as "six" and "week", before today."""
    number = int(count) if count.isdecimal() else 3 if count == "few" else COUNTS.index(count) + 1
    if unit in DAYS:
        return today - timedelta(number * DAYS[unit])
    year, month = divmod(today.year * 12 + today.month - 1 - number * LENGTHS[UNITS[unit]], 12)
    return date(year, month + 1, min(today.day, monthrange(year, month + 1)[1]))
