"""Predicts an event's type, its weight (how much it matters) and its stage (how far it has come)."""

from typing import NamedTuple, cast

from rivalbrief.classify.features import ArticleFeatures, load, softmax, statement_features, wording_features
from rivalbrief.domain.news import EventType, Stage
from rivalbrief.models import Vectors

LEAST_SUPPORT = 0.01  # a type less probable than this has no support in the text
SURE = 0.5  # the probability that the wording needs to overrule an analyst's stage


class TypeAndWeight(NamedTuple):
    """The probability of each event type, and a weight from 1 (minor) to 3 (major)."""

    probabilities: dict[str, float]
    weight: float

    @property
    def type(self) -> EventType:
        """The most probable event type."""
        return cast(EventType, max(self.probabilities, key=self.probabilities.__getitem__))


def type_and_weight(article: ArticleFeatures, vector: Vectors | None = None) -> TypeAndWeight:
    """Predict the type and weight of an article's event, assuming that it reports one.

    `vector` is the embedding of its summary.
    """
    scores = load("event_type", vector is not None).scores(article.words | article.naming, vector)
    weight = scores.pop("weight")
    return TypeAndWeight(softmax(scores), round(min(3.0, max(1.0, weight)), 2))


def type_probabilities(statement: str) -> dict[str, float]:
    """Return the probability of each event type for a headline or sentence with the company masked."""
    return type_and_weight(statement_features(statement)).probabilities


def checked_type(claimed: EventType, *statements: str) -> EventType:
    """Return an analyst's event type, or `other` if none of the masked statements supports it.

    The model cannot judge another language, or a type that it was not fitted on, so it accepts those.
    """
    for statement in statements:
        features = statement_features(statement)
        if features.foreign:
            return claimed
        probabilities = type_and_weight(features).probabilities
        if claimed not in probabilities or probabilities[claimed] > LEAST_SUPPORT:
            return claimed
    return "other"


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


def _predicted_stage(statement: str) -> str:
    """Return a statement's stage, or `pending` for what is agreed or planned and plainly not yet done."""
    probabilities = softmax(load("stage").scores(wording_features(statement)))
    return next((label for label, probability in probabilities.items() if probability > SURE), "announced")
