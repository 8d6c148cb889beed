"""Fits how likely a passage is to answer a question, and prints cross-validated figures.

python -m benchmarks.questions.fit JOURNALISM_TRAIN

Each row of training.jsonl is a question, a fortnight, and the labelled stories that answer it, if any.
"""

import gzip
import json
import sys
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from rivalbrief.classify.relevance import RelevanceModel
from rivalbrief.domain.news import Document
from rivalbrief.models import Embedder
from rivalbrief.models.cross_encoder import load_reranker
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.questions import matching
from rivalbrief.questions.candidates import Candidate, Text, article_candidates, likely_articles
from rivalbrief.questions.matching import Features, chance
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.workspace.folder import Workspace

FOLDS = 5
CAUTION = 0.8  # taken off the bias: something unrelated is worse than no answer


class Example(NamedTuple):
    number: int
    question: ParsedQuestion
    answerable: bool
    candidate: Candidate
    features: Features
    answers: bool


def examples(folder: Path, embedder: Embedder | None) -> Iterator[Example]:
    watchlist = {each.name: each for each in Workspace.open(folder).watchlist().competitors}
    with gzip.open(folder / "news.jsonl.gz", "rt", encoding="utf-8") as lines:
        documents = {each.url: each for each in map(Document.model_validate_json, lines)}
    labels = list(map(json.loads, (folder / "labels.jsonl").read_text("utf-8").splitlines()))
    assess = RelevanceModel(embedder).assess
    rows = map(json.loads, Path(__file__).with_name("training.jsonl").read_text("utf-8").splitlines())
    for number, row in enumerate(rows):
        since = date.fromisoformat(row["fortnight"])
        end = since + timedelta(13)
        question = parse_question(
            row["question"], [*watchlist.values()], embedder, today=end, last_day=end, since=since
        )
        labelled = {
            Text(watchlist[each["competitor"]], documents[each["url"]]): each
            for each in labels
            if str(since) <= each["published"] <= str(end)
            and watchlist[each["competitor"]] in (question.named or watchlist.values())
        }
        for text in likely_articles(question, list(labelled), embedder):
            label = labelled[text]
            if row["stories"] and label["relation"] == "minor":
                continue  # an opinion or a preview has no story, and may well answer
            answers = f"{label['competitor']}: {label['story']}" in row["stories"]
            [relevance] = assess(text.competitor, [text.document])
            for candidate in article_candidates(question, text):
                found = matching.features(question, candidate, relevance, embedder, sure=1.0)
                yield Example(number, question, bool(row["stories"]), candidate, found, answers)


def with_reranker(rows: Sequence[Example], weights: Features) -> Iterator[Example]:
    for number in sorted({each.number for each in rows}):
        own = [each for each in rows if each.number == number]
        for at in matching.worth_reranking(own[0].question, [chance(weights, each.features) for each in own]):
            row = own[at]
            yield row._replace(
                features=matching.reranked(row.question, row.candidate, row.features, load_reranker())
            )


def fit(rows: Sequence[Example]) -> Features:
    """A question with many candidates counts for less than their number."""
    columns, sizes = DictVectorizer(sparse=False), np.bincount([each.number for each in rows])
    model = LogisticRegression(fit_intercept=False, max_iter=2_000).fit(
        columns.fit_transform([each.features | {"bias": 10.0} for each in rows]),  # so it is hardly penalised
        [each.answers for each in rows],
        sample_weight=[(20 / sizes[each.number]) ** 0.5 for each in rows],
    )
    weights = dict(zip(columns.feature_names_, model.coef_[0].tolist(), strict=True))
    weights["bias"] = 10 * weights["bias"] - CAUTION
    return {name: round(weight, 3) for name, weight in weights.items()}


def cross_validated(rows: Sequence[Example]) -> str:
    folds = [fit([each for each in rows if each.number % FOLDS != fold]) for fold in range(FOLDS)]
    shown = [each for each in rows if chance(folds[each.number % FOLDS], each.features) > 0.5]
    answerable, others = ({each.number for each in rows if each.answerable is kind} for kind in (True, False))
    answered = {each.number for each in shown if each.answers}
    silent = others - {each.number for each in shown}
    right = sum(each.answers for each in shown) / len(shown)
    return (
        f"answered {len(answered)} of {len(answerable)}, silent on {len(silent)} of {len(others)} "
        f"with no answer; {right:.0%} of the passages shown are of a right story"
    )


def main(folder: Path) -> None:
    sets = {
        "keywords": list(examples(folder, None)),
        "embedding": list(examples(folder, load_embedder(Workspace.open(folder)))),
    }
    sets["reranker"] = list(with_reranker(sets["embedding"], fit(sets["embedding"])))
    for name, rows in sets.items():
        print(f"{name}: {cross_validated(rows)}")
    weights = {name: fit(rows) for name, rows in sets.items()}
    matching.WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
