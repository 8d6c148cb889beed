"""Judges whether two reports are of the same story, and whether the later one brings a new turn in it.

Both are logistic regressions, fitted by `benchmarks.fit.same_story`.
"""

import math
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rivalbrief.classify.comparison import KNOWN_BY_PARTY, compare, fitted_weights, rarity
from rivalbrief.classify.features import Features
from rivalbrief.classify.statements import NewsStatement
from rivalbrief.models import Embedder, Vectors
from rivalbrief.models.linear import chance

SETTLED = 21  # days, after which a story is seldom repeated and a similar report is more often a second event
ACROSS_LANGUAGES = ("bias", "shared names", "shared sum", "shared number", "same type")
TURN_FEATURES = (
    "bias", "happens", "still ahead", "happens again", "moves on", "opposite", "copy", "shared sum",
    "other key amounts", "other edition", "other month", "other day", "other product", "two strangers alike",
    "one form, filled twice",
)  # fmt: skip
FULL_NAME = 2  # words in the name of a person
HASHED = 1024  # columns of the word vectors by which neighbours are found
BLOCK = 256  # rows compared at once, which bounds the memory
# Rewordings, by which any embedding model's cosines are put on one scale.
PROBES = (
    ("Acme opens a second bakery", "Acme adds another bread shop"),
    ("A court fines Acme over late flights", "Acme must pay a penalty for flight delays"),
    ("Acme publishes a faster sorting algorithm", "Researchers at Acme speed up sorting"),
    ("Acme reports a quarterly loss", "Acme lost money last quarter"),
)
INCIDENT_KINDS = (
    "An outage: the service is down or disrupted",
    "A data breach: hackers attacked it or stole data",
    "A recall, fire or accident",
)

Pair = tuple[NewsStatement, NewsStatement]


class Scale(NamedTuple):
    """The range of an embedding model's cosines."""

    floor: float
    """The usual cosine of unrelated news."""
    span: float
    """How much higher it is for a rewording."""


class SameStory:
    """Compares statements by meaning or, with no embedder, by words alone. Caches vectors and verdicts."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self._vectors: dict[str, Vectors] = {}
        self._scale: Scale | None = None
        self._known: dict[Pair, float] = {}

    def same(self, one: NewsStatement, other: NewsStatement) -> float:
        """Return the probability that two statements are of one story, though perhaps different turns."""
        pair = in_order(one, other)
        if pair not in self._known:
            weights = fitted_weights()["same by meaning" if self._embedder else "same by words"]
            features = self.features(*pair)
            self._known[pair] = 0.0 if _cannot_be_one(*pair, features) else chance(weights, features)
        return self._known[pair]

    def nearest(
        self, statements: Sequence[NewsStatement], among: Sequence[NewsStatement], most: int
    ) -> list[list[int]]:
        """Return, for each statement, the indexes of the `most` similar statements in `among`."""
        return nearest_rows(self._summary_vectors(statements), self._summary_vectors(among), most)

    def headline_vectors(self, statements: Sequence[NewsStatement]) -> Vectors:
        """Return a unit vector for each headline, made half of its words and half of its meaning."""
        return self._joined(
            [statement.key_words for statement in statements],
            [statement.headline for statement in statements],
        )

    def features(self, earlier: NewsStatement, later: NewsStatement) -> Features:
        """Compute the features of a pair of statements, and a copy of each scaled by the time between."""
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
        """Return two texts' similarity: about 0 for unrelated news and 1 for a rewording, in any model."""
        assert self._embedder
        floor, span = self._scale = self._scale or cosine_scale(self._embedder)
        self._embed((one, other))
        return (float(self._vectors[one] @ self._vectors[other]) - floor) / span

    def incident_kind(self, statement: NewsStatement) -> str:
        """Return the nearest of `INCIDENT_KINDS`, or "" for other news and where there is no embedder."""
        if statement.type != "incident" or not self._embedder:
            return ""
        return max(INCIDENT_KINDS, key=lambda kind: self.cosine(kind, statement.summary))

    def _summary_vectors(self, statements: Sequence[NewsStatement]) -> Vectors:
        self._embed(statement.headline for statement in statements)  # together: a server is asked in batches
        return self._joined(
            [statement.words for statement in statements], [statement.summary for statement in statements]
        )

    def _joined(self, words: Sequence[frozenset[str]], texts: Sequence[str]) -> Vectors:
        if not self._embedder or not texts:
            return word_vectors(words)
        self._embed(texts)
        joined: Vectors = np.hstack([word_vectors(words), [self._vectors[text] for text in texts]])
        return joined / math.sqrt(2)

    def _embed(self, texts: Iterable[str]) -> None:
        if self._embedder and (missing := [text for text in texts if text not in self._vectors]):
            self._vectors.update(zip(missing, self._embedder.embed(missing), strict=True))


def _cannot_be_one(one: NewsStatement, other: NewsStatement, features: Features) -> bool:
    """Return whether two statements are of two editions, people or deals, however alike they read."""
    if "other edition" in features and "shared sum" not in features:  # Q2 is not Q3
        return True
    if "one site" not in features or one.type != other.type or one.type not in KNOWN_BY_PARTY:
        return False
    shared = one.key_names & other.key_names
    if "two own posts" in features and one.key_names and other.key_names and not shared:
        return True  # a company names the other party in its title
    strangers = min(len(one.key_names - other.context), len(other.key_names - one.context))
    return one.type == "leadership" and strangers >= FULL_NAME > len(shared)


def new_turn(earlier: NewsStatement, later: NewsStatement) -> float:
    """Return the probability that a story's later statement reports a new action, not the earlier again."""
    return chance(fitted_weights()["turn"], turn_features(earlier, later))


def turn_features(earlier: NewsStatement, later: NewsStatement) -> Features:
    """Compute the turn model's features. Time is left out, since a late repeat is still a repeat."""
    found = compare(earlier, later)
    return {name: float(found[name]) for name in TURN_FEATURES}


def in_order(one: NewsStatement, other: NewsStatement) -> Pair:
    """Order two statements by date, breaking ties so that the order of the arguments does not matter."""
    if (one.day, one.url, one.summary) <= (other.day, other.url, other.summary):
        return one, other
    return other, one


def cosine_scale(embedder: Embedder) -> Scale:
    """Measure an embedder's usual cosines for unrelated news and for rewordings, on `PROBES`."""
    first, second = zip(*PROBES, strict=True)
    cosines = embedder.embed(first) @ embedder.embed(second).T
    floor = float(cosines.sum() - cosines.trace()) / (cosines.size - len(PROBES))
    return Scale(floor, max(float(cosines.trace()) / len(PROBES) - floor, 1e-6))


def word_vectors(texts: Sequence[Iterable[str]]) -> Vectors:
    """Return a unit vector for each set of words, in which rare words count more."""
    vectors = np.zeros((len(texts), HASHED), dtype=np.float32)
    for row, words in enumerate(texts):
        for word in sorted(words):
            code = zlib.crc32(word.encode("utf-8", "replace"))
            vectors[row, code % HASHED] += rarity(word) * (1 if code >> 31 else -1)
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return vectors


def nearest_rows(rows: Vectors, among: Vectors, most: int) -> list[list[int]]:
    """Return, for each row, the indexes of the `most` rows of `among` with the largest dot products."""
    if len(among) <= most:
        return [list(range(len(among))) for _ in rows]
    blocks = (rows[start : start + BLOCK] @ among.T for start in range(0, len(rows), BLOCK))
    return [places for block in blocks for places in np.argpartition(-block, most)[:, :most].tolist()]
