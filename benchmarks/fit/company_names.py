"""Fits the models that judge an unlisted name: whether it is a company's, and its part in a sentence.

    python -m benchmarks.fit.company_names ARTICLES [--validate]

ARTICLES is a folder that holds the articles of the b2b, posts and journalism cases, as JSON lines.
"""

import argparse
import csv
import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import classification_report

from benchmarks.corpus import NAMES
from benchmarks.fit.data import CASES, WATCHLISTS, all_articles
from benchmarks.fit.training import Mask, Table, save
from rivalbrief.classify.company_names import (
    Sighting,
    article_sightings,
    deal_sighting,
    name_features,
    part_features,
)
from rivalbrief.classify.features import Features, path_of
from rivalbrief.domain.news import Document
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.linear import Linear
from rivalbrief.text.names import COMPANY
from rivalbrief.workspace.folder import Workspace

PARTS = {
    "Rivalco": "rival",
    "Investco": "investor",
    "Buyerco": "customer",
    "Toolname": "product",
    "Thirdco": "other",
}
STAND_IN = re.compile("|".join(PARTS))
TEXTS_PER_NAME = 3
NAME_WEIGHTS, PART_WEIGHTS = 3_500, 1_300  # features kept, for small files
BACKGROUND = 7_000
IN_DEALS = 300  # of the labelled companies, which are also shown as entries of a CRM


class Row(NamedTuple):
    """One example, with the key of the rows that cross-validation keeps together."""

    features: Features
    label: str
    group: str


def name_rows(documents: Sequence[Document]) -> Iterator[Row]:
    """Yield the labelled names as the articles use them, and then invented ones in notes and deals."""
    with (CASES / "company_names.csv").open(encoding="utf-8") as file:
        labels = {row["name"]: row["label"] for row in csv.DictReader(file)}
    for cases in ("b2b", "journalism"):
        with WATCHLISTS[cases].open(encoding="utf-8") as file:
            labels = {row["name"]: "company" for row in csv.DictReader(file)} | labels
    texts = defaultdict(list)
    for document in documents:
        by_name = defaultdict(list)
        for sighting in article_sightings(document):
            by_name[sighting.name].append(sighting)
        for name in sorted(by_name.keys() & labels.keys()):
            texts[name].append((by_name[name], document.url))
    chance = random.Random(0)
    for name, found in texts.items():
        for sightings, url in chance.sample(found, min(len(found), TEXTS_PER_NAME)):
            yield Row(name_features(name, sightings, url), labels[name], name)
    for sighting, part in _invented_sightings():
        if part != "other":
            name = chance.choice(NAMES)
            sentence = sighting.sentence[: sighting.start] + name + sighting.sentence[sighting.end :]
            renamed = Sighting(sentence, sighting.start, sighting.start + len(name))
            label = "company" if part in ("rival", "customer") else "other"
            yield Row(name_features(name, [renamed], ""), label, name)
    companies = chance.sample([name for name in texts if labels[name] == "company"], IN_DEALS)
    for name in companies:
        yield Row(name_features(name, [deal_sighting(name)], ""), "company", name)
    for name in "|".join(_lines("no_company.txt")).split("|") * 2:
        yield Row(name_features(name, [deal_sighting(name)], ""), "other", name)


def part_rows(documents: Sequence[Document]) -> Iterator[Row]:
    """Yield the invented sentences' names, and then pairs of names from real sentences as background.

    The background is not labelled. It counts as `other`, which nearly all of it is.
    """
    for sighting, part in _invented_sightings():
        known = [match.span() for match in re.finditer(COMPANY, sighting.sentence)]
        yield Row(part_features(sighting, known), part, sighting.sentence)
    chance = random.Random(0)
    for document in chance.sample(documents, BACKGROUND):
        if sightings := article_sightings(document):
            sentence = chance.choice(sightings).sentence
            together = [sighting for sighting in sightings if sighting.sentence == sentence]
            sighting, *beside = chance.sample(together, min(2, len(together)))
            known = [(other.start, other.end) for other in beside]
            yield Row(part_features(sighting, known), "background", document.url)


def fit_names(rows: Sequence[Row], table: Table, chosen: Mask) -> Linear:
    """Fit the model of whether a name is a company's."""
    is_company = np.array([row.label == "company" for row in rows])
    estimator = LogisticRegression(C=3, max_iter=500).fit(table.matrix[chosen], is_company[chosen])
    return _smaller(table.model(["company"], [estimator]), NAME_WEIGHTS)


def fit_parts(rows: Sequence[Row], table: Table, chosen: Mask) -> Linear:
    """Fit the model of a name's part. A background row counts for less than a labelled one."""
    labels = np.array([row.label.replace("background", "other") for row in rows])
    weights = np.array([0.2 if row.label == "background" else 1 for row in rows])
    estimator = LogisticRegression(C=6, max_iter=500).fit(
        table.matrix[chosen], labels[chosen], weights[chosen]
    )
    return _smaller(table.model(estimator.classes_, [estimator]), PART_WEIGHTS)


def _smaller(model: Linear, most: int) -> Linear:
    """Return a model with only the features that have its largest weights."""
    kept = np.sort(np.argsort(-abs(model.weights).max(axis=1), kind="stable")[:most])
    return replace(model, hashes=model.hashes[kept], weights=model.weights[kept])


def _invented_sightings() -> Iterator[tuple[Sighting, str]]:
    for sentence in _lines("company_parts.txt"):
        for match in STAND_IN.finditer(sentence):
            yield Sighting(sentence, *match.span(), in_title=not sentence.endswith(".")), PARTS[match[0]]


def _lines(name: str) -> list[str]:
    return [line for line in (CASES / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def _guess(scores: dict[str, float]) -> str:
    if len(scores) == 1:
        return "company" if scores["company"] > 0 else "other"
    return max(scores, key=scores.__getitem__)


def main() -> None:
    """Fit and save the models or, with --validate, only print their figures."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--validate", action="store_true", help="cross-validate by name, and save nothing")
    options = parser.parse_args()
    documents = [article.document("archive") for article in all_articles(options.articles).values()]
    names, parts = list(name_rows(documents)), list(part_rows(documents))
    embedder = load_embedder(Workspace.open(options.articles))
    assert embedder
    for model, rows, fit, vectors in (
        ("company_name", names, fit_names, None),
        ("company_name", names, fit_names, embedder.embed([row.group for row in names])),
        ("company_part", parts, fit_parts, None),
    ):
        table = Table([row.features for row in rows], vectors)
        if options.validate:
            scores = table.held_out(partial(fit, rows), [row.group for row in rows])
            labels = [row.label.replace("background", "other") for row in rows]
            print(model, classification_report(labels, list(map(_guess, scores))), sep="\n")
        else:
            save(fit(rows, table, np.ones(len(rows), bool)), path_of(model, vectors is not None))


if __name__ == "__main__":
    main()
