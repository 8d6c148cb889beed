"""Reads a question: which companies, which days, what kind of thing, and what about it."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from pathlib import Path

import numpy as np

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models.protocols import Embedder
from rivalbrief.research.question.period import Days, find_days
from rivalbrief.search.keywords import stems
from rivalbrief.text.mentions import COMPANY, name_pattern
from rivalbrief.text.names import spellings
from rivalbrief.text.periods import Period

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
