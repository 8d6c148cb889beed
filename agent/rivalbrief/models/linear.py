"""Scores hashed or named features with a fitted linear model. `benchmarks/fit` writes the models."""

import json
import math
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from rivalbrief.domain.loading import loaded_once
from rivalbrief.models import Vectors

Label = TypeVar("Label")
LOWEST_LOG_ODDS = -700.0  # a little lower, and the exponential overflows


@dataclass(frozen=True)
class Linear:
    """A linear model over hashed features and, optionally, an embedding."""

    labels: NDArray[np.str_]
    hashes: NDArray[np.uint32]
    """The hashes of the features that have weights, sorted."""
    weights: Vectors
    """A row for each feature, and a column for each label."""
    dense: Vectors
    """A row for each dimension of the embedding. Empty in a model of words alone."""
    bias: Vectors

    def scores(self, features: Mapping[str, float], vector: Vectors | None = None) -> dict[str, float]:
        """Return each label's score for these features. A feature without weights counts for nothing."""
        hashes, values = hashed(features), np.fromiter(features.values(), np.float32)
        rows = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        scores = self.bias + (values * (self.hashes[rows] == hashes)) @ self.weights[rows]
        if vector is not None:
            scores = scores + vector @ self.dense
        return dict(zip(self.labels.tolist(), scores.tolist(), strict=True))


@loaded_once
def read_model(path: Path) -> Linear:
    """Load a fitted model from its file."""
    with np.load(path) as saved:
        return Linear(**saved)


@loaded_once
def read_weights(path: Path) -> dict[str, Any]:
    """Load the weights of a small model, which are kept as JSON under their features' names."""
    return dict(json.loads(path.read_text("utf-8")))


def chance(weights: Mapping[str, float], features: Mapping[str, float]) -> float:
    """Return the probability that a logistic regression with these named weights gives these features."""
    log_odds = sum(weights.get(name, 0.0) * value for name, value in features.items())
    return sigmoid(max(LOWEST_LOG_ODDS, log_odds))


def hashed(features: Iterable[str]) -> NDArray[np.uint32]:
    """Hash feature names to the numbers under which their weights are stored."""
    return np.fromiter((zlib.crc32(name.encode("utf-8", "replace")) for name in features), np.uint32)


def sigmoid(log_odds: float) -> float:
    """Turn log-odds into a probability."""
    return 1 / (1 + math.exp(-log_odds))


def softmax(scores: Mapping[Label, float]) -> dict[Label, float]:
    """Turn the labels' scores into probabilities that sum to 1."""
    powers = np.exp(np.array(list(scores.values())) - max(scores.values()))
    return dict(zip(scores, (powers / powers.sum()).tolist(), strict=True))
