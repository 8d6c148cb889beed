"""Fits the models that read one sentence: its stage, and its role in an article.

    python -m benchmarks.fit.sentences ARTICLES [--validate]

ARTICLES is a folder that holds the labelled articles, as JSON lines.
"""

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from benchmarks.fit.data import Pair, labelled
from benchmarks.fit.training import Mask, Table, save
from rivalbrief.classify.features import Features, path_of, sentence_features
from rivalbrief.classify.stage import stage_features
from rivalbrief.models.linear import Linear
from rivalbrief.text.names import masked


def fit_stage(pairs: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    """Fit a sparse stage model, so that it learns the few phrases that mark a stage and not the actions."""
    labels = np.array([pair.label["label"] for pair in pairs])[chosen]
    stages = sorted(set(labels))
    options = {"C": 4, "l1_ratio": 1, "solver": "liblinear", "class_weight": "balanced", "random_state": 0}
    fitted = [LogisticRegression(**options).fit(table.matrix[chosen], labels == stage) for stage in stages]
    return table.model(stages, fitted)


def fit_role(pairs: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    """Fit the model of a sentence's role: news, detail or background.

    The classes are not balanced: the analyst sets bars on the probabilities, so they must be calibrated.
    """
    labels = np.array([pair.label["label"] for pair in pairs])
    estimator = LogisticRegression(C=4, max_iter=500)
    estimator.fit(table.matrix[chosen], labels[chosen])
    return table.model(estimator.classes_, [estimator], smallest=0)  # small enough to keep whole


def wording_of(pair: Pair) -> Features:
    """Compute the stage model's features for a labelled sentence."""
    return stage_features(_sentence(pair))


def role_features(pair: Pair) -> Features:
    """Compute the role model's features for a labelled sentence."""
    return sentence_features(masked(_sentence(pair), pair.competitor))


def _sentence(pair: Pair) -> str:
    return pair.label.get("text") or pair.document.content[pair.label["start"] : pair.label["end"]]


def main() -> None:
    """Fit and save the models or, with --validate, only print their figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--validate", action="store_true", help="cross-validate by company, and save nothing")
    options = parser.parse_args()
    for name, cases, features, fit in (
        ("stage", "stages", wording_of, fit_stage),
        ("sentence_role", "sentences", role_features, fit_role),
    ):
        pairs = labelled(options.articles, cases)
        table = Table([features(pair) for pair in pairs])
        if options.validate:
            scores = table.held_out(partial(fit, pairs), [pair.group for pair in pairs])
            guesses = [max(row, key=row.__getitem__) for row in scores]
            print(classification_report([pair.label["label"] for pair in pairs], guesses))
        else:
            save(fit(pairs, table, np.ones(len(pairs), bool)), path_of(name))


if __name__ == "__main__":
    main()
