"""Fits linear models over hashed features, and cross-validates them."""

import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from rivalbrief.models import Vectors
from rivalbrief.models.linear import Linear, hashed

FOLDS = 4
EMBEDDING_SCALE = 1.2  # beside groups of words that each have length 1
STEP = 1 / 32  # weights are rounded to this, so that most are zero and the files small
SMALLEST_WEIGHT = 6 * STEP  # a feature with no larger weight is dropped, which keeps all weights under 15 MB

Mask = NDArray[np.bool_]
Fit = Callable[["Table", Mask], Linear]
"""Fits a model on the chosen rows of a table."""


class Table:
    """Examples as a sparse matrix. A feature needs two examples, and a rare word counts for more."""

    def __init__(self, features: Sequence[Mapping[str, float]], vectors: Vectors | None = None) -> None:
        self.features, self.vectors = features, vectors
        hashes, columns, counts = np.unique(
            np.concatenate([hashed(row) for row in features]), return_inverse=True, return_counts=True
        )
        values = np.concatenate([list(row.values()) for row in features])
        rows = np.repeat(np.arange(len(features)), [len(row) for row in features])
        matrix = sparse.csr_matrix((values, (rows, columns)))[:, counts > 1]
        self._hashes = hashes[counts > 1]
        rarity = np.clip(np.log(len(features) / counts[counts > 1]) / 4, 0.6, 2)
        dense = np.zeros((len(features), 0)) if vectors is None else vectors
        self._scales = np.concatenate([rarity, np.full(dense.shape[1], EMBEDDING_SCALE)])
        self.matrix = (sparse.hstack([matrix, dense]) @ sparse.diags(self._scales)).tocsr()

    def model(
        self, labels: Sequence[str], fitted: Sequence[Any], smallest: float = SMALLEST_WEIGHT
    ) -> Linear:
        """Combine fitted scikit-learn estimators into one model, as its columns."""
        weights = (np.vstack([estimator.coef_ for estimator in fitted]) * self._scales).T
        words, dense = np.round(weights[: len(self._hashes)] / STEP) * STEP, weights[len(self._hashes) :]
        used = abs(words).max(axis=1) > smallest
        bias = np.hstack([estimator.intercept_ for estimator in fitted]).astype(np.float32)
        return Linear(
            np.array(labels),
            self._hashes[used],
            words[used].astype(np.float16),
            dense.astype(np.float16),
            bias,
        )

    def held_out(self, fit: Fit, groups: Sequence[str]) -> list[dict[str, float]]:
        """Score each row with a model that saw no row of its group."""
        scores: dict[int, dict[str, float]] = {}
        for tested in _folds(groups):
            model = fit(self, ~tested)
            for row in np.flatnonzero(tested).tolist():
                scores[row] = model.scores(
                    self.features[row], None if self.vectors is None else self.vectors[row]
                )
        return [scores[row] for row in range(len(groups))]


def save(model: Linear, path: Path) -> None:
    """Write a model in the form that `rivalbrief.models.linear.read_model` reads."""
    np.savez_compressed(path, **asdict(model))


def _folds(groups: Sequence[str]) -> Iterator[Mask]:
    folds = np.array([zlib.crc32(group.encode()) % FOLDS for group in groups])
    return (folds == fold for fold in range(FOLDS))
