"""Judges whether a source supports a claim, by a logistic regression over an NLI model's probabilities.

The small NLI model answers "neutral" to most true claims that join facts from a long text, so its own verdict
will not do. `benchmarks.fit.entailment` fits the weights.
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rivalbrief.models.linear import read_weights

WEIGHTS = Path(__file__).with_name("weights") / "entailment.json"
SCALES = {"m": "million", "mn": "million", "b": "billion", "bn": "billion"}
SHORT_SCALE = re.compile(r"([$€£]\d[\d.,]*)(mn?|bn?)\b", re.IGNORECASE | re.ASCII)

Logits = Callable[[str, str], NDArray[np.float32]]
"""An NLI model's logits of contradiction, entailment and neither, for a premise and a hypothesis."""
Support = Literal["likely", "doubtful", "contradicted"]


class Comparison(NamedTuple):
    """One sentence of a claim, paired with the sentences of the source that cover its words."""

    sentence: str
    premise: str
    short_source: bool
    """Whether the source is a sentence or two, so that what the premise lacks is not elsewhere in it."""


def support(claim: Sequence[Comparison], logits: Logits) -> Support:
    """Judge a claim as likely, doubtful or contradicted by its source.

    A doubtful claim is left for a chat model to settle. A contradicted one is dropped without asking.
    """
    return decide(features(claim, logits), read_weights(WEIGHTS))


def decide(values: dict[str, float], fitted: dict[str, Any]) -> Support:
    """Turn a claim's feature values into a verdict, using the given fitted weights."""
    if values["contradiction"] > 0.5:
        return "contradicted"
    log_odds = fitted["bias"] + sum(weight * values[name] for name, weight in fitted["weights"].items())
    return "likely" if log_odds >= 0 else "doubtful"


def features(claim: Sequence[Comparison], logits: Logits) -> dict[str, float]:
    """Compute a claim's features from the NLI model, taking each from the sentence that scores worst."""
    scores = np.array([logits(_spelled_out(pair.premise), _spelled_out(pair.sentence)) for pair in claim])
    contradiction, entailment, neutral = (scores - np.logaddexp.reduce(scores, axis=1, keepdims=True)).T
    return {
        "contradiction": float(np.exp(contradiction.max())),
        "neutral": float(np.exp(neutral.max())),
        "surprise, of a short source": -float(entailment.min()) if claim[0].short_source else 0.0,
    }


def _spelled_out(text: str) -> str:
    """Rewrite "$50M" as "$50 million", since the NLI model does not know that they are the same."""
    return SHORT_SCALE.sub(lambda found: f"{found[1]} {SCALES[found[2].lower()]}", text)
