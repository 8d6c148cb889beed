"""Whether two reports tell the same story, and whether the later one tells a new turn in it.

Both are logistic regressions, fitted by `benchmarks.fit.same_story`.
"""

import json
import math
import zlib
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from rivalbrief.classify.statements import TOKEN, Statement, unmatched
from rivalbrief.models.protocols import Embedder, Vectors
from rivalbrief.text.words import base_form

WEIGHTS = Path(__file__).with_name("weights") / "same_story.json"
SETTLED = 21  # days, after which a story is seldom retold and a like report is more often a second event
ACROSS_LANGUAGES = ("bias", "shared names", "shared sum", "shared number", "same type")
NO_STEP = ("ahead", "news", "again", "up", "down")  # the deeds that do not move a story on
OF_A_TURN = (
    *(
        "bias",
        "happens",
        "still ahead",
        "happens again",
        "moves on",
        "opposite",
        "copy",
        "shared sum",
        "other key amounts",
    ),
    *(
        "other edition",
        "other month",
        "other day",
        "other product",
        "two strangers alike",
        "one form, filled twice",
    ),
)
HASHED = 1024  # columns of the word vectors by which neighbours are found
BLOCK = 256  # rows compared at once, which bounds the memory
# Rewordings, by which any embedding model's cosines are put on one scale.
PROBES = (
    ("Acme opens a second bakery", "Acme adds another bread shop"),
    ("A court fines Acme over late flights", "Acme must pay a penalty for flight delays"),
    ("Acme publishes a faster sorting algorithm", "Researchers at Acme speed up sorting"),
    ("Acme reports a quarterly loss", "Acme lost money last quarter"),
)

Pair = tuple[Statement, Statement]
Features = dict[str, float]


class Scale(NamedTuple):
    floor: float
    """The usual cosine of unrelated news."""
    span: float
    """How much higher it is for a rewording."""


class SameStory:
    """Compares statements by meaning or, with no embedder, by words alone. Keeps its vectors and verdicts."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        self._known: dict[Pair, float] = {}

    def same(self, one: Statement, other: Statement) -> float:
        """The probability that both tell one story, though perhaps different turns of it."""
        pair = in_order(one, other)
        if pair not in self._known:
            weights = fitted_weights()["same by meaning" if self._embedder else "same by words"]
            features = self.features(*pair)
            is_numbered_apart = "other edition" in features and "shared sum" not in features  # Q2 is not Q3
            self._known[pair] = 0.0 if is_numbered_apart else _probability(weights, features)
        return self._known[pair]

    def nearest(
        self, statements: Sequence[Statement], among: Sequence[Statement], most: int
    ) -> list[list[int]]:
        """For each statement, the places of the few in `among` that are worth comparing with it."""
        return nearest_rows(self._rough(statements), self._rough(among), most)

    def headline_vectors(self, statements: Sequence[Statement]) -> Vectors:
        """Unit vectors of the headlines alone, half their words and half their meaning."""
        return self._joined([each.key_words for each in statements], [each.headline for each in statements])

    def features(self, earlier: Statement, later: Statement) -> Features:
        """What two statements share and dispute, and all of it again for how far apart they are."""
        found = compare(earlier, later)
        if self._embedder:
            found["headline meaning"] = self.cosine(earlier.headline, later.headline)
            found["summary meaning"] = self.cosine(earlier.summary, later.summary)
        if earlier.english != later.english:
            found |= {f"translated: {name}": found[name] for name in ACROSS_LANGUAGES}
        features = {name: float(value) for name, value in found.items() if value}
        apart = min(1.0, math.log1p(abs((later.day - earlier.day).days)) / math.log1p(SETTLED)) ** 2
        return features | {f"apart: {name}": value * apart for name, value in features.items() if apart}

    def cosine(self, one: str, other: str) -> float:
        """About 0 for unrelated news and 1 for a rewording, whichever model embeds them."""
        assert self._embedder
        floor, span = cosine_scale(self._embedder)
        self._embed((one, other))
        return (float(self._vectors[one] @ self._vectors[other]) - floor) / span

    def _rough(self, statements: Sequence[Statement]) -> Vectors:
        self._embed(each.headline for each in statements)  # at once, since a server is asked in batches
        return self._joined([each.words for each in statements], [each.summary for each in statements])

    def _joined(self, words: Sequence[frozenset[str]], texts: Sequence[str]) -> Vectors:
        if not self._embedder or not texts:
            return word_vectors(words)
        self._embed(texts)
        return np.hstack([word_vectors(words), [self._vectors[text] for text in texts]]) / math.sqrt(2)

    def _embed(self, texts: Iterable[str]) -> None:
        if self._embedder and (missing := [text for text in texts if text not in self._vectors]):
            self._vectors.update(zip(missing, self._embedder.embed(missing), strict=True))


def new_turn(earlier: Statement, later: Statement) -> float:
    """Within one story, the probability that the later tells a new deed rather than the earlier again."""
    return _probability(fitted_weights()["turn"], turn_features(earlier, later))


def turn_features(earlier: Statement, later: Statement) -> Features:
    """Time plays no part: it is no deed."""
    found = compare(earlier, later)
    return {name: float(found[name]) for name in OF_A_TURN}


def compare(earlier: Statement, later: Statement) -> Features:
    parts = _wording, _deeds, _particulars, _circumstances
    return {"bias": 1.0} | {name: value for part in parts for name, value in part(earlier, later).items()}


@lru_cache(20_000)
def deeds(headline: str) -> Features:
    """The probability of each step that a headline may tell: "ahead", plain "news", "approved" and so on."""
    terms = deed_terms(headline)
    odds = {
        deed: math.exp(sum(weights.get(term, 0.0) for term in terms))
        for deed, weights in fitted_weights()["deeds"].items()
    }
    return {deed: each / sum(odds.values()) for deed, each in odds.items()}


def deed_terms(headline: str) -> list[str]:
    """Its words, their base forms and their pairs."""
    words = TOKEN.findall(headline.casefold())
    bases = list(map(base_form, words))
    return sorted({"", *words, *(f"~{each}" for each in bases), *map(" ".join, pairwise(bases))})


def in_order(one: Statement, other: Statement) -> Pair:
    """The earlier first, and always the same way round."""
    return (
        (one, other)
        if (one.day, one.url, one.summary) <= (other.day, other.url, other.summary)
        else (other, one)
    )


@lru_cache(4)
def cosine_scale(embedder: Embedder) -> Scale:
    first, second = zip(*PROBES, strict=True)
    cosines = embedder.embed(first) @ embedder.embed(second).T
    floor = float(cosines.sum() - cosines.trace()) / (cosines.size - len(PROBES))
    return Scale(floor, max(float(cosines.trace()) / len(PROBES) - floor, 1e-6))


def word_vectors(texts: Sequence[Iterable[str]]) -> Vectors:
    """A unit vector for each set of words, in which rare words count more."""
    vectors = np.zeros((len(texts), HASHED), dtype=np.float32)
    for row, words in enumerate(texts):
        for word in sorted(words):
            code = zlib.crc32(word.encode("utf-8", "replace"))
            vectors[row, code % HASHED] += rarity(word) * (1 if code >> 31 else -1)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


def nearest_rows(rows: Vectors, among: Vectors, most: int) -> list[list[int]]:
    """For each row, the places in `among` of the `most` largest dot products."""
    if len(among) <= most:
        return [list(range(len(among))) for _ in rows]
    blocks = (rows[start : start + BLOCK] @ among.T for start in range(0, len(rows), BLOCK))
    return [places for block in blocks for places in np.argpartition(-block, most)[:, :most].tolist()]


def rarity(word: str) -> float:
    """From near 0 for the commonest words of news to 1 for names."""
    return float(fitted_weights()["rarity"].get(word, 1.0))


def _wording(one: Statement, other: Statement) -> Features:
    headlines, summaries = _overlap(one.key_words, other.key_words), _overlap(one.words, other.words)
    missing = one.key_words - other.context, other.key_words - one.context
    covered = [
        1 - _mass(left) / max(_mass(each.key_words), 1e-9)
        for left, each in zip(missing, (one, other), strict=True)
    ]
    rarest = min(max(map(rarity, each), default=0.0) for each in missing)
    return {
        "headline words": headlines,
        "summary words": summaries,
        "some words": min(summaries, 0.2) * 5,
        "copy": max(0.0, summaries - 0.8) * 5,
        "less covered": min(covered),
        "more covered": max(covered),
        "both differ": rarest,
        "one word swapped": rarest * _jaccard(one.tokens, other.tokens),
        "one form, filled twice": rarest
        * (len(one.tokens ^ other.tokens) == 2 and not one.key_names & other.key_names),
    }


def _deeds(earlier: Statement, later: Statement) -> Features:
    before, after = deeds(earlier.headline), deeds(later.headline)
    moved = {deed: max(0.0, after[deed] - before[deed]) for deed in after}
    return {
        "happens": max(0.0, before["ahead"] - after["ahead"]),
        "still ahead": moved["ahead"],
        "happens again": moved["again"],
        "moves on": max(value for deed, value in moved.items() if deed not in NO_STEP),
        "opposite": before["up"] * after["down"] + before["down"] * after["up"],
    }


def _particulars(earlier: Statement, later: Statement) -> Features:
    shared = (earlier.names & later.context) | (later.names & earlier.context)
    strangers = earlier.key_names - later.context, later.key_names - earlier.context
    left = unmatched(earlier.amounts, later.amounts), unmatched(later.amounts, earlier.amounts)
    agreed = later.amounts.difference(left[1])
    disputed = {each.unit for each in left[0]} & {each.unit for each in left[1]}
    editions = [
        {name for name, _ in a.editions - b.editions} for a, b in ((earlier, later), (later, earlier))
    ]
    products = [
        {name for name, word in a.brands - b.brands if word not in b.context}
        for a, b in ((earlier, later), (later, earlier))
    ]
    form = _jaccard(earlier.form, later.form) ** 2
    months = [{day // 100 for day in each.dates} for each in (earlier, later)]
    days = [{day for day in each.dates if day % 100} for each in (earlier, later)]
    return {
        "shared names": math.log1p(len(shared)),
        "shared key name": bool(shared & earlier.key_names & later.key_names),
        "only shared names": bool(shared & (earlier.key_names | later.key_names)) and not any(strangers),
        "earlier stranger": bool(strangers[0]),
        "later stranger": bool(strangers[1]),
        "two strangers": all(strangers),
        "two strangers alike": all(strangers) * form,
        "other edition alike": bool(editions[0] & editions[1]) * form,
        "other product alike": bool(products[0] & products[1]) * form,
        "other amounts alike": (bool(disputed) and not agreed) * form,
        "shared sum": any(each.unit for each in agreed),
        "shared number": any(not each.unit for each in agreed),
        "other amounts": bool(disputed) and not agreed,
        "other amounts, no name": bool(disputed) and not agreed and not shared,
        "other key amounts": bool(disputed & {each.unit for each in later.key_amounts.intersection(left[1])}),
        "other product": bool(products[0] & products[1]),
        "shared edition": bool(earlier.editions & later.editions),
        "other edition": bool(editions[0] & editions[1]),
        "other month": all(months) and not months[0] & months[1],
        "other day": all(days) and not days[0] & days[1],
    }


def _circumstances(one: Statement, other: Statement) -> Features:
    same_site = bool(one.site) and one.site == other.site and one.url != other.url
    found: Features = {
        "same day": one.day == other.day,
        "two own posts": same_site and (one.own or other.own),
        "bare headline": one.summary == one.headline or other.summary == other.headline,
        "same type": one.type == other.type,
        "one is minor": (one.type == "other") != (other.type == "other"),
    }
    return found | ({f"both {one.type}": 1.0} if one.type == other.type else {})


def _probability(weights: Features, features: Features) -> float:
    total = sum(weights.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-max(-30.0, total)))


@lru_cache(20_000)
def _mass(words: frozenset[str]) -> float:
    return math.fsum(rarity(word) ** 2 for word in words)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = one & other
    return _mass(shared) / math.sqrt(_mass(one) * _mass(other)) if shared else 0.0


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))


@cache
def fitted_weights() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
