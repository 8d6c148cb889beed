"""Whether a source bears a claim out: a logistic regression over an NLI model's scores and shared words.

The small NLI model alone answers "neutral" to most true claims that join several facts, and its best
threshold differs widely between kinds of text. `benchmarks.fit.entailment` fits the weights and thresholds.
"""

import json
import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import groupby, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights") / "entailment.json"
SCALES = {"m": "million", "mn": "million", "b": "billion", "bn": "billion"}
SHORT_SCALE = re.compile(r"([$€£]\d[\d.,]*)(mn?|bn?)\b", re.IGNORECASE | re.ASCII)

Logits = Callable[[str, str], NDArray[np.float32]]
"""An NLI model's logits of contradiction, entailment and neither, for a premise and a hypothesis."""


class Comparison(NamedTuple):
    """One sentence of a claim, beside the source."""

    sentence: str
    closest: str
    """The source's sentence that is most like it."""
    excerpt: str
    """The few sentences that together cover its words."""
    words: Sequence[str]
    """Its content words, in order."""
    excerpt_words: Sequence[str]
    vocabulary: frozenset[str]
    """All the source's words."""


class Thresholds(NamedTuple):
    likely: float
    """From here a claim passes, where no chat model will judge it."""
    hopeless: float
    """Below this it fails, whatever a chat model says."""


def thresholds() -> Thresholds:
    return Thresholds(**_fitted()["thresholds"])


def probability(claim: Sequence[Comparison], logits: Logits) -> float:
    """That the source bears out every sentence of the claim."""
    weights, values = _fitted()["weights"], features(claim, logits)
    score = _fitted()["bias"] + sum(weight * values[name] for name, weight in weights.items())
    return float(1 / (1 + np.exp(-score)))


def features(claim: Sequence[Comparison], logits: Logits) -> dict[str, float]:
    """Each is that of the sentence for which it is worst."""
    rows = [_sentence_features(each, logits) for each in claim]
    return {name: max(row[name] for row in rows) for name in rows[0]}


def _sentence_features(each: Comparison, logits: Logits) -> dict[str, float]:
    premises = dict.fromkeys((each.excerpt, each.closest))
    scores = np.array([logits(_spelled_out(premise), _spelled_out(each.sentence)) for premise in premises])
    contradicted, entailed, neither = scores.T
    new = [word not in each.vocabulary for word in each.words]
    pairs, stated_pairs = list(pairwise(each.words)), set(pairwise(each.excerpt_words))
    return {
        "not entailed": float(np.min(np.logaddexp(contradicted, neither) - entailed)),
        "contradicted": float((contradicted - np.logaddexp(entailed, neither))[0]),
        "new words": sum(new) / max(1, len(new)),
        "longest new run": max((len(list(run)) for is_new, run in groupby(new) if is_new), default=0),
        "new pairs": sum(pair not in stated_pairs for pair in pairs) / max(1, len(pairs)),
    }


def _spelled_out(text: str) -> str:
    """The NLI model does not know that "$50M" is "$50 million"."""
    return SHORT_SCALE.sub(lambda found: f"{found[1]} {SCALES[found[2].lower()]}", text)


@cache
def _fitted() -> Any:
    return json.loads(WEIGHTS.read_text("utf-8"))
