"""Fits `rivalbrief.classify.same_story`, and prints its cross-validated figures.

    python -m benchmarks.fit.same_story FOLDER

FOLDER holds the training articles that the files of `REAL_CASES` in `benchmarks/cases/` label. The invented
reports of `same_story.jsonl` add what those lack: status feeds, other languages, later turns and second
events. All are model-labelled.
"""

import json
import math
import random
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple, get_args

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from benchmarks.fit.data import CASES, labelled
from rivalbrief.classify.comparison import WEIGHTS, action_terms, compare, fitted_weights
from rivalbrief.classify.features import Features
from rivalbrief.classify.same_story import SameStory, nearest_rows, turn_features, word_vectors
from rivalbrief.classify.statements import NewsStatement, article_statement
from rivalbrief.domain.news import Document, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.text.words import is_ordinary
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.schema import Settings

ACME = Competitor(name="Acme", domain="own.example")
REAL_CASES = ("journalism", "same_story_b2b", "press_releases")
MISTYPED = 0.25  # at run time a type is a guess, so some are swapped here
INVENTED = {"same": 1.5, "turn": 1.0}  # an invented pair's weight in each fit
REAL = {"same": 1.0, "turn": 0.15}  # their labels do not distinguish a turn from a repeat
DISPUTES = ("two strangers", "other edition", "other product")
PADDED = 4  # copies of each headline
ACTION_STRENGTH = 20.0  # the inverse of the penalty; one word should be enough to identify an action


class Labelled(NamedTuple):
    """One labelled article, whole and as a bare headline."""

    whole: NewsStatement
    bare: NewsStatement
    story: str
    turn: int = 1


class LabelledPair(NamedTuple):
    """Two statements, labelled with whether they are one story and whether the later is a new turn."""

    earlier: NewsStatement
    later: NewsStatement
    same: bool
    turn: bool
    group: str
    """A company or a case, which cross-validation keeps on one side."""
    invented: bool
    weight: float = 1.0


def report_of(
    competitor: Competitor, document: Document, kind: EventType, story: str, turn: int = 1
) -> Labelled:
    """Build an article's labelled statements, whole and as a bare headline."""
    bare = document.model_copy(update={"text": ""})
    whole, headline = (article_statement(competitor, version, kind) for version in (document, bare))
    return Labelled(whole, headline, story, turn)


def real_reports(folder: Path) -> dict[str, list[Labelled]]:
    """Load the labelled articles, releases and company posts that report a development, by company."""
    reports = defaultdict(list)
    for competitor, document, label in (pair for cases in REAL_CASES for pair in labelled(folder, cases)):
        if label.get("story"):
            reports[competitor.name].append(report_of(competitor, document, label["type"], label["story"]))
    return reports


def invented() -> dict[str, list[Labelled]]:
    """Load the invented reports, by case."""
    reports = defaultdict(list)
    for number, row in enumerate(
        map(json.loads, (CASES / "same_story.jsonl").read_text("utf-8").splitlines())
    ):
        site = f"outlet{number}" if row["site"] == "outlet" else row["site"]
        day = date(2025, 1, 6) + timedelta(row["day"])
        document = Document(
            url=f"https://{site}.example/{number}", title=row["title"], text=row["text"], published=day
        )
        reports[row["case"]].append(report_of(ACME, document, row["type"], row["story"], row["turn"]))
    return reports


def real_examples(company: str, reports: Sequence[Labelled], chance: random.Random) -> Iterator[LabelledPair]:
    """Yield every pair within a fortnight, and each article with the most similar of other fortnights."""
    reports = sorted(reports, key=lambda report: report.whole.day)
    vectors = word_vectors([report.whole.words for report in reports])
    nearest = nearest_rows(vectors, vectors, 6)
    sizes = Counter(report.story for report in reports)
    for (first, one), (second, other) in combinations(enumerate(reports), 2):
        close = other.whole.day - one.whole.day < timedelta(14)
        if close or first in nearest[second]:
            same = one.story == other.story
            # A story with many articles is still one story, and a saga may run on into another fortnight.
            weight = min(1.0, 4 / sizes[one.story]) * 1.5 if same else 1.0 if close else 0.3
            yield LabelledPair(
                _varied(one, chance), _varied(other, chance), same, False, company, False, weight
            )


def invented_examples(
    case: str, reports: Sequence[Labelled], chance: random.Random
) -> Iterator[LabelledPair]:
    """Yield every pair of a case as written, again with other gaps, types and lengths, and then reprints."""
    for one, other in combinations(sorted(reports, key=lambda report: (report.whole.day, report.turn)), 2):
        same = one.story == other.story
        turn = not same or other.turn > one.turn
        yield LabelledPair(one.whole, other.whole, same, turn, case, True)
        earlier, later = _varied(one, chance), _varied(other, chance)
        if same:
            later = replace(later, day=earlier.day + timedelta(chance.randrange(40 if turn else 11)))
        elif any(map(compare(one.whole, other.whole).get, DISPUTES)):  # two stories even within one week
            later = replace(later, day=earlier.day + timedelta(chance.choice((0, 0, 1, 3))))
        yield LabelledPair(earlier, later, same, turn, case, True)
    for report in reports:
        if report.whole.site.startswith("outlet"):
            day = report.whole.day + timedelta(chance.randrange(90))
            copy = replace(report.whole, day=day, site="copy.example", url="https://copy.example/")
            yield LabelledPair(report.whole, copy, True, False, case, True, 0.3)


def _varied(report: Labelled, chance: random.Random) -> NewsStatement:
    statement = report.bare if chance.random() < 0.25 else report.whole
    return (
        replace(statement, type=chance.choice(get_args(EventType)))
        if chance.random() < MISTYPED
        else statement
    )


def rarities(statements: Sequence[NewsStatement]) -> dict[str, float]:
    """Compute inverse document frequencies, of dictionary words alone: another company has other names."""
    counts = Counter(word for statement in statements for word in statement.words)
    common = sorted(word for word, count in counts.items() if count > 3 and is_ordinary(word))
    return {
        word: round(math.log(len(statements) / counts[word]) / math.log(len(statements) / 2), 2)
        for word in common
    }


def fit_actions(headlines: Sequence[str]) -> dict[str, Features]:
    """Fit the action model on labelled headlines, adding real ones that a first fit takes for plain news."""
    rows = [json.loads(line) for line in (CASES / "same_story_deeds.jsonl").read_text("utf-8").splitlines()]
    columns, chance = DictVectorizer(), random.Random(0)
    # The vocabulary is fitted on our own headlines alone, so only our own words are kept.
    columns.fit(dict.fromkeys(action_terms(row["title"]), 1) for row in rows)

    def terms(titles: Iterable[str]) -> Any:
        return columns.transform(dict.fromkeys(action_terms(title), 1) for title in titles)

    def regression_with(plain: Sequence[str], share: float) -> Any:
        """Fit once. Ours also get the tails of real headlines, so that other words carry no weight."""
        tails = [" ".join(headline.split()[-7:]) for headline in chance.choices(plain, k=PADDED * len(rows))]
        padded = [f"{row['title']} {tail}" for row, tail in zip(rows * PADDED, tails, strict=True)]
        actions = [row["deed"] for row in rows] * (1 + PADDED) + ["news"] * len(plain)
        weights = [1.0] * len(rows) + [1 / PADDED] * len(padded) + [share] * len(plain)
        titles = terms([*(row["title"] for row in rows), *padded, *plain])
        return LogisticRegression(C=ACTION_STRENGTH, fit_intercept=False, max_iter=500).fit(
            titles, actions, weights
        )

    guesses = regression_with(headlines, 0.03).predict(terms(headlines))
    regression = regression_with(
        [x for x, action in zip(headlines, guesses, strict=True) if action == "news"], 0.2
    )
    return {
        action: {
            name: round(x, 2)
            for name, x in zip(columns.feature_names_, weights, strict=True)
            if abs(x) >= 0.1
        }
        for action, weights in zip(regression.classes_, regression.coef_, strict=True)
    }


def fit(
    question: str,
    examples: Sequence[LabelledPair],
    features: Callable[[NewsStatement, NewsStatement], Features],
) -> Features:
    """Fit the regression for "same" or "turn", print its cross-validated figures, and return its weights."""
    columns = DictVectorizer(sparse=False)
    rows = columns.fit_transform(features(example.earlier, example.later) for example in examples)
    truth = np.array([getattr(example, question) for example in examples])
    weights = np.array(
        [example.weight * (INVENTED if example.invented else REAL)[question] for example in examples]
    )

    def regression(chosen: Any) -> Any:
        unfitted = LogisticRegression(fit_intercept=False, solver="liblinear")
        return unfitted.fit(rows[chosen], truth[chosen], weights[chosen])

    held_out = np.zeros(len(examples))
    for train, test in GroupKFold(5).split(rows, groups=[example.group for example in examples]):
        held_out[test] = regression(train).predict_proba(rows[test])[:, 1]
    for name, wanted in (("real", False), ("invented", True)):
        part = np.array([example.invented == wanted for example in examples])
        print(f"  {name}: {_figures(truth[part], held_out[part])}")
    fitted = zip(columns.feature_names_, regression(slice(None)).coef_[0], strict=True)
    return {name: round(x, 2) for name, x in fitted}


def _alike(example: LabelledPair) -> bool:
    earlier, later = example.earlier.key_words, example.later.key_words
    return example.later.day - example.earlier.day > timedelta(5) and 2 * len(earlier & later) >= len(earlier)


def _figures(truth: Any, probabilities: Any) -> str:
    said = probabilities >= 0.5
    if not truth.any():
        return f"{len(truth)} pairs, {said.mean():.2f} taken for turns"
    right = (said & truth).sum()
    area = roc_auc_score(truth, probabilities)
    precision, recall = right / said.sum(), right / truth.sum()
    return f"{len(truth)} pairs, AUC {area:.3f}, precision {precision:.2f}, recall {recall:.2f}"


def main(folder: Path) -> None:
    """Fit the rarities and the action, same-story and turn models, and write their weights."""
    real, cases, chance = real_reports(folder), invented(), random.Random(0)
    articles = [report.whole for group in real.values() for report in group]
    fitted: dict[str, Any] = {
        "rarity": rarities(articles),
        "deeds": fit_actions([x.headline for x in articles]),
    }
    fitted_weights().update(fitted)  # the features below depend on these
    examples: list[LabelledPair] = []
    for company, reports in real.items():
        examples += real_examples(company, reports, chance)
    for case, reports in cases.items():
        examples += invented_examples(case, reports, chance)
    for basis, embedder in (("meaning", load_embedder(Workspace(folder, Settings()))), ("words", None)):
        print(f"same story, by {basis}")
        fitted[f"same by {basis}"] = fit("same", examples, SameStory(embedder).features)
    print("new turn")  # asked only of reports that look alike
    alike = [pair for pair in examples if pair.same or (pair.invented and _alike(pair))]
    fitted["turn"] = fit("turn", alike, turn_features)
    WEIGHTS.write_text(json.dumps(fitted, separators=(",", ":")) + "\n", "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
