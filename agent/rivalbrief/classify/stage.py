"""Predicts from its wording how far an event has come: rumoured, denied, announced or completed.

The model, fitted by `benchmarks.fit.sentences`, has a fifth label, `pending`, for what is agreed or planned
and plainly not yet done. A brief shows that as `announced`.
"""

import re
from itertools import pairwise

from rivalbrief.classify.features import Features, load, wording_features
from rivalbrief.domain.news import Stage
from rivalbrief.models.linear import softmax

SURE = 0.5  # the probability that a label needs; wording that gives none as much is `announced`


def stage_of(*statements: str) -> Stage:
    """Predict an event's stage from its headline and quote. A denial or a hedge in either wins."""
    stages = {_predicted_stage(statement) for statement in statements}
    for stage in ("denied", "rumoured"):
        if stage in stages:
            return stage
    return "completed" if "completed" in stages and "pending" not in stages else "announced"


def checked_stage(claimed: Stage, wording: str) -> Stage:
    """Return an analyst's stage, corrected where a paragraph of the source's wording says otherwise."""
    stages = {_predicted_stage(paragraph) for paragraph in wording.split("\n\n")}
    for stage in ("denied", "rumoured"):
        if stage in stages:
            return stage
    overstated = claimed in ("completed", "denied") and "pending" in stages and "completed" not in stages
    return "announced" if overstated else claimed


def is_pending(*statements: str) -> bool:
    """Return whether a headline and quote tell of something that is agreed or planned, and not yet done."""
    return any(_predicted_stage(statement) == "pending" for statement in statements)


def stage_features(statement: str) -> Features:
    """Compute the stage model's features: a statement's stems, and its words and their pairs as written.

    Stems alone would make one word of "reportedly" and "reported", and one of "acquire" and "acquired".
    """
    words = re.findall(r"[^\W\d_]+|[:,]", statement.casefold())
    written = (*words, *map(" ".join, pairwise([*words, "$"])))
    return wording_features(statement) | {f"written:{term}": 1.0 for term in written}


def _predicted_stage(statement: str) -> str:
    probabilities = softmax(load("stage").scores(stage_features(statement)))
    return next((label for label, probability in probabilities.items() if probability > SURE), "announced")
