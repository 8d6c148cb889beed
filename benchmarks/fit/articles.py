"""Fits the linear models of an article: its relevance, its type and weight, and whether it is a namesake's.

    python -m benchmarks.fit.articles ARTICLES [--validate] [--cache FILE]

ARTICLES is a folder that holds the labelled articles, as JSON lines and feeds.
"""

import argparse
import shelve
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.svm import LinearSVC

from benchmarks.fit.data import CASES, Pair, named_pairs
from benchmarks.fit.training import STEP, Mask, Table, save
from rivalbrief.classify.encoder import TYPES
from rivalbrief.classify.event_type import TROUBLE_TYPES
from rivalbrief.classify.features import (
    PROBE,
    WEIGHTS,
    article_features,
    is_own,
    mentions_in,
    path_of,
    stored_vectors,
)
from rivalbrief.classify.relevance import REASONS, namesake_features
from rivalbrief.models import Vectors
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.linear import Linear
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

# What a row counts for. Invented rows are few for the ground that they cover.
SHARES = {
    "b2b": 1.0,
    "posts": 1.0,
    "newsrooms": 1.0,
    "journalism": 1.0,
    "journalism_others": 1.0,
    "press_releases": 1.0,
    "invented": 2.0,
    "invented_b2b": 1.5,
    "invented_journalism": 0.7,
    "titles": 0.4,
}
RELATIONS = ("namesake", "mention", "minor", "event")  # each passes one more question than the last
NAMESAKE_COST = 3  # another company's news in the brief is worse than a doubtful article set aside
SHARPNESS = 4  # turns margins into about the logarithms of probabilities
WEIGHT_SPREAD = 1.3  # ridge regression draws weights towards the mean
SMALLEST_OF_TYPE = 20 * STEP  # the type model is the largest, and held-out types are as good when pruned so


def fit_relevance(
    pairs: Sequence[Pair], table: Table, chosen: Mask, questions: Sequence[str] = tuple(REASONS)
) -> Linear:
    """Fit one logistic regression for each of the relevance questions, on the chosen rows."""
    passed = np.array([RELATIONS.index(pair.label["relation"]) for pair in pairs])
    own = np.array([is_own(pair.competitor, pair.document) for pair in pairs])
    fitted = []
    for number, question in enumerate(questions):
        rows = chosen & (passed >= number) & (~own | (question == "development"))
        estimator = LogisticRegression(C=2, solver="liblinear", dual=True, tol=0.01, random_state=0)
        shares = _shares(pairs) * np.where(passed == 0, NAMESAKE_COST, 1)
        fitted.append(estimator.fit(table.matrix[rows], passed[rows] > number, shares[rows]))
    return table.model(questions, fitted)


def fit_type(events: Sequence[Pair], table: Table, chosen: Mask) -> Linear:
    """Fit the event type, the weight and whether the event is a trouble, on the chosen rows."""
    types = np.array([pair.label["type"] for pair in events])
    weights = np.array([pair.label.get("weight", 0) for pair in events])
    weighed, shares = chosen & (weights > 0), _shares(events)
    typing = LinearSVC(C=0.15, dual=True, tol=0.05, random_state=0)
    typing.fit(table.matrix[chosen], types[chosen], (shares * _flattening(types))[chosen])
    typing.coef_, typing.intercept_ = SHARPNESS * typing.coef_, SHARPNESS * typing.intercept_
    spread = 2 + WEIGHT_SPREAD * (weights[weighed] - 2)
    weighing = Ridge(alpha=5, tol=0.01).fit(table.matrix[weighed], spread, shares[weighed])
    disputed = chosen & np.isin(types, TROUBLE_TYPES)
    troubles = np.array([event.label.get("trouble", True) for event in events])
    blaming = LogisticRegression(C=2, solver="liblinear", class_weight="balanced", random_state=0)
    blaming.fit(table.matrix[disputed], troubles[disputed], shares[disputed])
    return table.model([*typing.classes_, "weight", "trouble"], [typing, weighing, blaming], SMALLEST_OF_TYPE)


def embedded(texts: Sequence[str], cache: Path | None) -> Vectors:
    """Embed texts with the default model, keeping the vectors in a cache file if one is given."""
    embedder = load_embedder(Workspace(Path(), Settings()))
    assert embedder
    if cache is None:
        return embedder.embed(texts)
    with shelve.open(cache) as known:
        known.update((text, embedder.embed([text])[0]) for text in texts if text not in known)
        return np.array([known[text] for text in texts])


def tables(pairs: Sequence[Pair]) -> tuple[Table, Table]:
    """Build two training tables: every pair for relevance, and the events among them for type and weight.

    The second leaves out how the company is named, which made held-out types worse in every set of cases.
    """
    articles = [article_features(pair.competitor, pair.document) for pair in pairs]
    events = [row for row, pair in enumerate(pairs) if pair.label["relation"] == "event"]
    relevance = Table([article.words | article.naming for article in articles])
    return relevance, Table([articles[row].words for row in events])


def namesake_table(pairs: Sequence[Pair], cache: Path | None) -> Table:
    """Build the training table that also holds each pair's embedding."""
    articles = [article_features(pair.competitor, pair.document) for pair in pairs]
    vectors = embedded([article.summary for article in articles], cache)
    trades = embedded([pair.competitor.description for pair in pairs], cache)
    features = [
        namesake_features(article, vector, trade if pair.competitor.description else None)
        for pair, article, vector, trade in zip(pairs, articles, vectors, trades, strict=True)
    ]
    return Table(features, vectors)


def validate(pairs: Sequence[Pair], events: Sequence[Pair], relevance: Table, typing: Table) -> None:
    """Print cross-validated figures for each set of cases."""
    answers = relevance.held_out(partial(fit_relevance, pairs), [pair.group for pair in pairs])
    typed = typing.held_out(partial(fit_type, events), [pair.group for pair in events])
    for cases in SHARES:
        truth, likely = zip(
            *(
                (pair.label["relation"] == "event", probability_of(pair, scores))
                for pair, scores in zip(pairs, answers, strict=True)
                if pair.document.source == cases
            ),
            strict=True,
        )
        own = [(x.label, dict(y)) for x, y in zip(events, typed, strict=True) if x.document.source == cases]
        off = [abs(scores.pop("weight") - label.get("weight", np.nan)) for label, scores in own]
        right = [max(TYPES, key=scores.__getitem__) == label["type"] for label, scores in own]
        print(
            f"  {cases:15} {len(truth):5} rows, AUC {roc_auc_score(truth, likely):.3f}, "
            f"typed {np.mean(right):.3f}, weight off by {np.nanmean(off):.2f}"
        )


def with_titles(named: list[Pair]) -> list[Pair]:
    """Add each report from the press again as its title alone, which is all that many feeds give."""
    real = (pair for pair in named if pair.document.source in ("journalism", "press_releases"))
    titles = [
        pair._replace(document=pair.document.model_copy(update={"text": "", "source": "titles"}))
        for pair in real
    ]
    return named + [pair for pair in titles if mentions_in(pair.competitor, pair.document)]


def main() -> None:
    """Fit and save the models or, with --validate, only print their figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--validate", action="store_true", help="cross-validate by company, and save nothing")
    parser.add_argument("--cache", type=Path, metavar="FILE", help="keep the embeddings here")
    options = parser.parse_args()
    pairs = with_titles(named_pairs(options.articles))
    events = [pair for pair in pairs if pair.label["relation"] == "event"]
    relevance, typing = tables(pairs)
    if options.validate:
        validate(pairs, events, relevance, typing)
        return
    topics = embedded((CASES / "topics.txt").read_text("utf-8").splitlines(), options.cache)
    np.savez(WEIGHTS / "vectors.npz", probe=embedded([PROBE], None), topics=topics.astype(np.float16))
    stored_vectors.cache_clear()
    every = np.ones(len(pairs), bool)
    save(fit_relevance(pairs, relevance, every), path_of("relevance"))
    save(fit_type(events, typing, np.ones(len(events), bool)), path_of("event_type"))
    namesake = fit_relevance(pairs, namesake_table(pairs, options.cache), every, ["company"])
    save(namesake, path_of("namesake", with_embedding=True))


def probability_of(pair: Pair, scores: dict[str, float]) -> float:
    """Turn the relevance model's scores into the probability of a development."""
    asked = ["development"] if is_own(pair.competitor, pair.document) else REASONS
    return float(np.prod([1 / (1 + np.exp(-scores[question])) for question in asked]))


def _shares(pairs: Sequence[Pair]) -> Vectors:
    return np.array([SHARES[pair.document.source] for pair in pairs])


def _flattening(types: NDArray[np.str_]) -> Vectors:
    """Return row weights that even out the types: launches are a third of these events, but not of all."""
    _, rows, counts = np.unique(types, return_inverse=True, return_counts=True)
    return np.array(np.sqrt(counts.mean() / counts)[rows], dtype=np.float32)


if __name__ == "__main__":
    main()
