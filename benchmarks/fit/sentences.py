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
from rivalbrief.classify.features import sentence_features
from rivalbrief.classify.linear import Linear, path_of
from rivalbrief.text.mentions import masked

MODELS = {"stage": "stages", "sentence_role": "sentences"}  # and their cases


def fit(pairs: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    labels = np.array([each.label["label"] for each in pairs])
    estimator = LogisticRegression(C=8, class_weight="balanced", max_iter=500)
    estimator.fit(table.matrix[chosen], labels[chosen])
    return table.model(estimator.classes_, [estimator])


def sentence_of(pair: Pair) -> str:
    competitor, document, label = pair
    return masked(label.get("text") or document.content[label["start"] : label["end"]], competitor)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--validate", action="store_true", help="cross-validate by company, and save nothing")
    options = parser.parse_args()
    for name, cases in MODELS.items():
        pairs = labelled(options.articles, cases)
        table = Table([sentence_features(sentence_of(each)) for each in pairs])
        if options.validate:
            scores = table.held_out(partial(fit, pairs), [each.group for each in pairs])
            guesses = [max(each, key=each.__getitem__) for each in scores]
            print(classification_report([each.label["label"] for each in pairs], guesses))
        else:
            save(fit(pairs, table, np.ones(len(pairs), bool)), path_of(name))


if __name__ == "__main__":
    main()
