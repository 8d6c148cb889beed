"""Linear models over hashed features, as `benchmarks/fit` writes them to `weights/`."""

import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from rivalbrief.models.protocols import Embedder, Vectors

WEIGHTS = Path(__file__).with_name("weights")
PROBE = "Acme agrees to buy a smaller rival."
SAME_MODEL = 0.97  # the cosine of two vectors of the probe, allowing for quantisation


@dataclass(frozen=True)
class Linear:
    labels: NDArray[np.str_]
    hashes: NDArray[np.uint32]
    """Of the features that have weights, in order."""
    weights: Vectors
    """A row for each feature, and a column for each label."""
    dense: Vectors
    """A row for each dimension of the embedding. Empty in a model of words alone."""
    bias: Vectors

    def scores(self, features: Mapping[str, float], vector: Vectors | None = None) -> dict[str, float]:
        hashes, values = hashed(features), np.fromiter(features.values(), np.float32)
        rows = np.minimum(np.searchsorted(self.hashes, hashes), len(self.hashes) - 1)
        scores = self.bias + (values * (self.hashes[rows] == hashes)) @ self.weights[rows]
        if vector is not None:
            scores = scores + vector @ self.dense
        return dict(zip(self.labels.tolist(), scores.tolist(), strict=True))


@cache
def load(name: str, with_embedding: bool = False) -> Linear:
    with np.load(path_of(name, with_embedding)) as saved:
        return Linear(**saved)


def path_of(name: str, with_embedding: bool = False) -> Path:
    return WEIGHTS / f"{name}{'_embedding' * with_embedding}.npz"


def hashed(features: Iterable[str]) -> NDArray[np.uint32]:
    return np.fromiter((zlib.crc32(each.encode("utf-8", "replace")) for each in features), np.uint32)


def softmax(scores: Mapping[str, float]) -> dict[str, float]:
    powers = np.exp(np.array(list(scores.values())) - max(scores.values()))
    return dict(zip(scores, (powers / powers.sum()).tolist(), strict=True))


@cache
def stored_vectors(name: str) -> Vectors:
    with np.load(WEIGHTS / "vectors.npz") as saved:
        return np.array(saved[name], dtype=np.float32)


@lru_cache(4)
def if_fitted_with(embedder: Embedder | None) -> Embedder | None:
    """The embedder, if it is the model that the weights were fitted with, under whatever name or server."""
    if embedder is None:
        return None
    [vector], [expected] = embedder.embed([PROBE]), stored_vectors("probe")
    return embedder if vector.shape == expected.shape and vector @ expected > SAME_MODEL else None
