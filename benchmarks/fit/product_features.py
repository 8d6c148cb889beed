"""Fits the three models of a feature comparison, on the invented `cases/features.toml`.

python -m benchmarks.fit.product_features
"""

import random
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from string import ascii_lowercase
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.fit.training import STEP, Table, save
from rivalbrief.classify.features import Features, path_of
from rivalbrief.classify.product_features import (
    FILLER,
    FeatureMatcher,
    kind_features,
    stance_features,
    words_of,
)
from rivalbrief.models import Embedder
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.linear import Linear, hashed
from rivalbrief.text.sentences import Span
from rivalbrief.text.words import STOPWORDS
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

CASES = Path(__file__).parent.parent / "cases" / "features.toml"
Cases = Mapping[str, Any]
Groups = Sequence[Sequence[str]]


def fit_kinds(cases: Cases, groups: Groups, others: Sequence[str]) -> Linear:
    """Fit a sparse model for each common feature, in which every word of its wordings keeps a weight."""
    fillers = cases["fillers"].split()
    labelled = [(wording, group[0]) for group in groups for wording in group]
    labelled += [(line, "") for line in others] + [(word, FILLER) for word in fillers]
    single = {word.written.casefold() for line, _ in labelled for word in words_of(line)}
    known = {
        form
        for line, _ in labelled
        for form in (line.casefold(), line.casefold() + "s", line.casefold().removesuffix("s"))
    }
    labelled += [(word, "") for word in sorted(single - known)]
    table = Table([kind_features(words_of(line)) for line, _ in labelled] * 2)
    names, labels = [*(group[0] for group in groups), FILLER], np.array([label for _, label in labelled] * 2)
    options = {"C": 30, "l1_ratio": 1, "solver": "liblinear", "intercept_scaling": 5, "random_state": 0}
    fitted = [LogisticRegression(**options).fit(table.matrix, labels == name) for name in names]
    model = table.model(names, fitted, smallest=-1)
    weights = np.round(model.weights * 2) / 2
    for line, label in labelled:
        if label:
            stems = [word.stem for word in words_of(line) if word.written.casefold() not in STOPWORDS]
            rows, column = np.searchsorted(model.hashes, hashed(stems)), names.index(label)
            weights[rows, column] = np.maximum(weights[rows, column], STEP)
    used = abs(weights).max(axis=1) > 0
    return replace(model, hashes=model.hashes[used], weights=weights[used])


def pairs(
    cases: Cases, groups: Groups, others: Sequence[str], chance: random.Random
) -> Iterator[tuple[str, str, bool]]:
    """Yield features, each with a plan's line and whether that line has it."""
    for group in groups:
        rest = [*others, *(wording for other in groups if other is not group for wording in other)]

        def listed(wording: str) -> str:
            return filled(chance.choice(cases["listings"]), wording, "billing alerts", cases, chance)[0]

        for feature in group:
            stems = {word.stem for word in words_of(feature)}
            close = [line for line in rest if stems & {word.stem for word in words_of(line)}]
            yield feature, listed(feature), True
            for wording in chance.sample(group, 2):
                yield feature, listed(wording), True
            for line in [*chance.sample(close, min(5, len(close))), chance.choice(rest)]:
                yield feature, listed(line), False
            if chance.random() < 0.3:
                yield feature, f"{feature} {chance.choice(cases['heads'].split())}", False
            if (narrowing := chance.choice(cases["narrowing"].split())) not in " ".join(group):
                yield f"{narrowing} {feature}", listed(chance.choice(group)), False
                if len(words := feature.split()) == 2:
                    yield feature, f"{words[0]} and {narrowing} {words[1]}", True


def lookalike_pairs(
    cases: Cases, groups: Groups, others: Sequence[str], chance: random.Random
) -> Iterator[tuple[str, str, bool]]:
    """Yield pairs as `pairs` does, for the features that are not common ones."""
    for siblings in cases["siblings"].splitlines():
        for feature, line in permutations(siblings.split(" | "), 2):
            yield feature, line, False
    for feature in others:
        stems = {word.stem for word in words_of(feature)}
        close = [line for group in groups for line in group if stems & {word.stem for word in words_of(line)}]
        yield (
            feature,
            filled(chance.choice(cases["listings"]), feature, "billing alerts", cases, chance)[0],
            True,
        )
        for line in chance.sample(close, min(4, len(close))):
            if not stems <= {word.stem for word in words_of(line)}:
                yield feature, line, False


def fit_same(examples: Sequence[tuple[str, str, bool]], embedder: Embedder | None) -> Linear:
    """Fit the model of whether a phrase is a feature. Each pair also counts with unknown wordings."""
    rows, labels = [], []
    for feature, line, is_same in examples:
        for knows_wordings in (True, False):
            phrases = FeatureMatcher(feature, embedder, knows_wordings).phrases(line, is_line=True)
            if found := [signals for _, signals in phrases]:
                rows.append(max(found, key=_promise))
                labels.append(is_same)
    table = Table(rows)
    return table.model(["same"], [LogisticRegression(C=10, max_iter=500).fit(table.matrix, labels)], 0)


def fit_stance(cases: Cases, wordings: Sequence[str], chance: random.Random) -> Linear:
    """Fit the model of whether a line or a sentence says yes, no or neither."""
    rows: list[Features] = []
    labels: list[str] = []
    for section in ("lines", "sentences"):
        for label, patterns in cases[section].items():
            listings = cases["listings"] if (section, label) == ("lines", "yes") else []
            for pattern in [*patterns, *listings] * 6:
                feature, other = chance.sample(wordings, 2)
                text, span = filled(pattern, feature, other, cases, chance)
                rows.append(stance_features(text, span, section == "lines"))
                labels.append(label)
    table = Table(rows)
    estimator = LogisticRegression(C=1, max_iter=500).fit(table.matrix, labels)
    return table.model(estimator.classes_, [estimator])


def filled(pattern: str, feature: str, other: str, cases: Cases, chance: random.Random) -> tuple[str, Span]:
    """Fill a pattern's blanks, and return the text with the feature's span."""
    word = "".join(chance.choices(ascii_lowercase, k=7))  # never the same, so that it gets no weight
    blanks = {"F": ["{F}"], "G": [other], "N": [word.title()], "X": [word], **cases["blanks"]}
    before, after = re.sub(r"\{(\w)\}", lambda blank: chance.choice(blanks[blank[1]]), pattern).split("{F}")
    return before + feature + after, (len(before), len(before) + len(feature))


def _promise(signals: Features) -> tuple[float, ...]:
    """Order a line's phrases, so that the one likeliest to be the feature stands for the line."""
    is_clear = not (any(name.startswith("followed by") for name in signals) or signals["not its kind"])
    return signals["whole"], signals.get("cosine", 0), -signals["missing"], is_clear


def main() -> None:
    """Fit and save the models. The second reads the first from its file."""
    cases, chance = tomllib.loads(CASES.read_text("utf-8")), random.Random(0)
    groups = [line.split(" | ") for line in cases["wordings"].splitlines()]
    others = [line for row in cases["lookalikes"].splitlines() for line in row.split(" | ")]
    save(fit_kinds(cases, groups, others), path_of("feature_kind"))
    examples = [*pairs(cases, groups, others, chance), *lookalike_pairs(cases, groups, others, chance)]
    for embedder in (None, load_embedder(Workspace(Path(), Settings()))):
        save(fit_same(examples, embedder), path_of("same_feature", with_embedding=bool(embedder)))
    wordings = [wording for group in groups for wording in group]
    save(fit_stance(cases, wordings, random.Random(0)), path_of("feature_stance"))


if __name__ == "__main__":
    main()
