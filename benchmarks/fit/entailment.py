"""Fits the model that says whether a source bears a claim out, and scores it leaving one set out at a time.

    python -m benchmarks.fit.entailment FILE... [--scores CACHE] [--validate]

Each file holds JSON lines of `claim`, `source` and `supported`. The headlines of `cases/entailment.jsonl` are
always fitted on. The NLI model takes about 0.2 CPU seconds a claim, so keep its scores in a CACHE file.
"""

import argparse
import json
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from rivalbrief.classify.entailment import WEIGHTS, Logits, decide, features
from rivalbrief.files.reading import read_text
from rivalbrief.models.cross_encoder import load_entailment
from rivalbrief.verify import rules
from rivalbrief.verify.claims import compare
from rivalbrief.verify.premise import Premise

HEADLINES = Path(__file__).parents[1] / "cases" / "entailment.jsonl"


class Row(NamedTuple):
    """One labelled claim, with its features and the name of its set."""

    set: str
    supported: bool
    features: dict[str, float]
    """Empty for a claim that breaks a rule."""


def rows_of(path: Path, logits: Logits) -> list[Row]:
    """Load a file of labelled claims, and compute each claim's features."""
    rows, premise = [], cache(Premise)
    for line in filter(str.strip, read_text(path).split("\n")):
        case = json.loads(line)
        source = premise(case["source"], (case["company"],) if "company" in case else ())
        broken = rules.objection(case["claim"], source)
        values = {} if broken else features(compare(case["claim"], source), logits)
        rows.append(Row(path.name.partition(".")[0], bool(case["supported"]), values))
    return rows


def cached_logits(path: Path | None) -> Logits:
    """Return the NLI model as a function that keeps its scores in a file, if one is given."""
    lines = path.read_text("utf-8").splitlines() if path and path.exists() else []
    known = {(premise, claim): scores for premise, claim, scores in map(json.loads, lines)}

    def logits(premise: str, claim: str) -> NDArray[np.float32]:
        if (premise, claim) not in known:
            known[premise, claim] = load_entailment().logits(premise, claim).tolist()
            if path:
                with path.open("a", encoding="utf-8") as file:
                    file.write(json.dumps([premise, claim, known[premise, claim]]) + "\n")
        return np.array(known[premise, claim], np.float32)

    return logits


def fit(rows: Sequence[Row]) -> dict[str, Any]:
    """Fit the regression, weighting every set alike, and a set's true claims as much as its false ones."""
    sizes = Counter((row.set, row.supported) for row in rows)
    passing = [row for row in rows if row.features]
    weights = [len(rows) / len(sizes) / sizes[row.set, row.supported] for row in passing]
    matrix = [list(row.features.values()) for row in passing]
    estimator = LogisticRegression().fit(matrix, [row.supported for row in passing], weights)
    return {
        "bias": round(float(estimator.intercept_[0]), 4),
        "weights": dict(zip(passing[0].features, estimator.coef_[0].round(4).tolist(), strict=True)),
    }


def score(rows: Sequence[Row], fitted: dict[str, Any]) -> dict[str, object]:
    """Measure how many supported and unsupported claims pass, alone and before a judge."""
    found = np.array([decide(row.features, fitted) if row.features else "contradicted" for row in rows])
    true = np.array([row.supported for row in rows])
    figures: dict[str, object] = {"claims": len(rows)}
    for mode, passes in (("alone", found == "likely"), ("before_a_judge", found != "contradicted")):
        supported, unsupported = float(passes[true].mean()), float(passes[~true].mean())
        figures[mode] = {
            "balanced_accuracy": round((supported + 1 - unsupported) / 2, 3),
            "supported_passed": round(supported, 3),
            "unsupported_passed": round(unsupported, 3),
        }
    return figures


def main(arguments: Sequence[str] | None = None) -> None:
    """Print the held-out figures and, without --validate, write the weights."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--scores", type=Path, metavar="CACHE", help="where to keep the NLI model's scores")
    parser.add_argument("--validate", action="store_true", help="report, but leave the shipped weights alone")
    options = parser.parse_args(arguments)
    logits = cached_logits(options.scores)
    headlines = rows_of(HEADLINES, logits)
    rows = [*headlines, *(row for path in options.files for row in rows_of(path, logits))]
    for name in dict.fromkeys(row.set for row in rows[len(headlines) :]):
        others = fit([row for row in rows if row.set != name])
        print(json.dumps({"held_out": name, **score([row for row in rows if row.set == name], others)}))
    print(json.dumps({"fitted_on": HEADLINES.name, **score(headlines, fit(rows))}))
    if not options.validate:
        WEIGHTS.write_text(json.dumps(fit(rows), indent=1) + "\n", "utf-8")


if __name__ == "__main__":
    main()
