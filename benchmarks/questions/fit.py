"""Fits how likely a passage is to answer a question, and prints cross-validated figures.

python -m benchmarks.questions.fit JOURNALISM_TRAIN

Each row of training.jsonl is a question, a fortnight, and the labelled stories that answer it, if any.
"""

import gzip
import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from rivalbrief.classify.relevance import RelevanceModel
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Window
from rivalbrief.models import Embedder
from rivalbrief.models.cross_encoder import load_reranker
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.linear import chance
from rivalbrief.questions import matching
from rivalbrief.questions.matching import Features
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.search import query_of
from rivalbrief.search.passages import Candidate, PassageSearch, RivalText
from rivalbrief.search.ranking import Ranker
from rivalbrief.verify.injection import find_instructions
from rivalbrief.workspace.folder import Workspace

FOLDS = 5
CAUTION = 0.8  # taken off the bias: something unrelated is worse than no answer


class Example(NamedTuple):
    """One candidate passage for one numbered question, and whether it is of a story that answers it."""

    number: int
    question: ParsedQuestion
    answerable: bool
    candidate: Candidate
    features: Features
    answers: bool


def examples(folder: Path, embedder: Embedder | None, ranker: Ranker) -> Iterator[Example]:
    """Yield the candidates that the passage search finds for every training question, labelled."""
    watchlist = {rival.name: rival for rival in Workspace.open(folder).watchlist().competitors}
    with gzip.open(folder / "news.jsonl.gz", "rt", encoding="utf-8") as lines:
        documents = {document.url: document for document in map(Document.model_validate_json, lines)}
    labels = list(map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines()))
    assess = RelevanceModel(embedder).assess
    # The labels' dates choose the articles. One that was updated later carries a later date of its own.
    any_day = Window(start=date.min, end=date.max)
    search = PassageSearch(ranker, embedder, any_day, find_instructions)
    rows = map(json.loads, Path(__file__).with_name("training.jsonl").read_text("utf-8").splitlines())
    for number, row in enumerate(rows):
        since = date.fromisoformat(row["fortnight"])
        end = since + timedelta(13)
        question = parse_question(
            row["question"], [*watchlist.values()], embedder, today=end, last_day=end, since=since
        )
        labelled = {
            RivalText(watchlist[label["competitor"]], documents[label["url"]]): label
            for label in labels
            if str(since) <= label["published"] <= str(end)
            and watchlist[label["competitor"]] in (question.named or watchlist.values())
        }
        query = query_of(question)
        for text in search.likely_articles(query, list(labelled)):
            label = labelled[text]
            if row["stories"] and label["relation"] == "minor":
                continue  # an opinion or a preview has no story, and may well answer
            answers = f"{label['competitor']}: {label['story']}" in row["stories"]
            [relevance] = assess(text.competitor, [text.document])
            for candidate in search.by_keywords(query, text):
                found = matching.features(question, candidate, relevance, embedder, sure=1.0)
                yield Example(number, question, bool(row["stories"]), candidate, found, answers)


def with_reranker(rows: Sequence[Example], weights: Features) -> Iterator[Example]:
    """Yield the examples that would go to the reranker, with its score among their features."""
    for number in sorted({row.number for row in rows}):
        own = [row for row in rows if row.number == number]
        for index in matching.worth_reranking(
            own[0].question, [chance(weights, row.features) for row in own]
        ):
            row = own[index]
            yield row._replace(
                features=matching.reranked(
                    row.question, row.candidate, row.features, load_reranker().log_odds
                )
            )


def fit(rows: Sequence[Example]) -> Features:
    """Fit a logistic regression and return its weights. A question's many candidates each count less."""
    columns, sizes = DictVectorizer(sparse=False), np.bincount([row.number for row in rows])
    model = LogisticRegression(fit_intercept=False, max_iter=2_000).fit(
        columns.fit_transform([row.features | {"bias": 10.0} for row in rows]),  # so it is hardly penalised
        [row.answers for row in rows],
        sample_weight=[(20 / sizes[row.number]) ** 0.5 for row in rows],
    )
    weights = dict(zip(columns.feature_names_, model.coef_[0].tolist(), strict=True))
    weights["bias"] = 10 * weights["bias"] - CAUTION
    return {name: round(weight, 3) for name, weight in weights.items()}


def cross_validated(rows: Sequence[Example]) -> str:
    """Describe how many questions are answered rightly by weights that were fitted on the other folds."""
    folds = [fit([row for row in rows if row.number % FOLDS != fold]) for fold in range(FOLDS)]
    shown = [row for row in rows if chance(folds[row.number % FOLDS], row.features) > 0.5]
    answerable, others = ({row.number for row in rows if row.answerable is kind} for kind in (True, False))
    answered = {row.number for row in shown if row.answers}
    silent = others - {row.number for row in shown}
    right = sum(row.answers for row in shown) / len(shown)
    return (
        f"answered {len(answered)} of {len(answerable)}, silent on {len(silent)} of {len(others)} "
        f"with no answer; {right:.0%} of the passages shown are of a right story"
    )


def main(folder: Path) -> None:
    """Fit the three models, print their cross-validated figures, and write `weights.json`."""
    embedder = load_embedder(Workspace.open(folder))
    with TemporaryDirectory() as scratch, closing(Ranker(Workspace.open(scratch), embedder)) as ranker:
        sets = {
            "keywords": list(examples(folder, None, ranker)),
            "embedding": list(examples(folder, embedder, ranker)),
        }
    sets["reranker"] = list(with_reranker(sets["embedding"], fit(sets["embedding"])))
    for name, rows in sets.items():
        print(f"{name}: {cross_validated(rows)}")
    weights = {name: fit(rows) for name, rows in sets.items()}
    matching.WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
