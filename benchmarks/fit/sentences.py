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
from rivalbrief.classify.features import Features, Linear, path_of, sentence_features, wording_features
from rivalbrief.text.names import masked


def fit_stage(pairs: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    """Sparse, so that it learns the few phrases that tell a stage and not the deeds around them."""
    labels = np.array([each.label["label"] for each in pairs])[chosen]
    stages = sorted(set(labels))
    options = {"C": 4, "l1_ratio": 1, "solver": "liblinear", "class_weight": "balanced", "random_state": 0}
    fitted = [LogisticRegression(**options).fit(table.matrix[chosen], labels == each) for each in stages]
    return table.model(stages, fitted)


def fit_role(pairs: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    labels = np.array([each.label["label"] for each in pairs])
    estimator = LogisticRegression(C=8, class_weight="balanced", max_iter=500)
    estimator.fit(table.matrix[chosen], labels[chosen])
    return table.model(estimator.classes_, [estimator])


def stage_features(pair: Pair) -> Features:
    return wording_features(_sentence(pair))


def role_features(pair: Pair) -> Features:
    return sentence_features(masked(_sentence(pair), pair.competitor))


def _sentence(pair: Pair) -> str:
    return pair.label.get("text") or pair.document.content[pair.label["start"] : pair.label["end"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--validate", action="store_true", help="cross-validate by company, and save nothing")
    options = parser.parse_args()
    for name, cases, features, fit in (
        ("stage", "stages", stage_features, fit_stage),
        ("sentence_role", "sentences", role_features, fit_role),
    ):
        pairs = labelled(options.articles, cases)
        table = Table([features(each) for each in pairs])
        if options.validate:
            scores = table.held_out(partial(fit, pairs), [each.group for each in pairs])
            guesses = [max(each, key=each.__getitem__) for each in scores]
            print(classification_report([each.label["label"] for each in pairs], guesses))
        else:
            save(fit(pairs, table, np.ones(len(pairs), bool)), path_of(name))


if __name__ == "__main__":
    main()
