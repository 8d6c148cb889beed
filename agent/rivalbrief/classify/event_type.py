"""What kind of development a report tells, how much it matters, and how far it has come."""

from typing import NamedTuple, cast

from rivalbrief.classify.features import ArticleFeatures, load, softmax, statement_features, wording_features
from rivalbrief.domain.news import EventType, Stage
from rivalbrief.models import Vectors

WILD = 0.01  # a type less probable than this has no support in the text
SURE = 0.5  # what the wording needs to overrule an analyst's stage


class Typed(NamedTuple):
    probabilities: dict[str, float]
    """Of each event type."""
    weight: float

    @property
    def type(self) -> EventType:
        return cast(EventType, max(self.probabilities, key=self.probabilities.__getitem__))


def type_and_weight(article: ArticleFeatures, vector: Vectors | None = None) -> Typed:
    """Supposing that the article reports a development. `vector` is the embedding of its summary."""
    scores = load("event_type", vector is not None).scores(article.words | article.naming, vector)
    weight = scores.pop("weight")
    return Typed(softmax(scores), round(min(3.0, max(1.0, weight)), 2))


def type_probabilities(statement: str) -> dict[str, float]:
    """For a masked headline or sentence."""
    return type_and_weight(statement_features(statement)).probabilities


def checked_type(claimed: EventType, *statements: str) -> EventType:
    """An analyst's type, or `other` if none of the masked statements gives any sign of it."""
    readings = [statement_features(each) for each in statements]
    signs = (each.foreign or type_and_weight(each).probabilities[claimed] > WILD for each in readings)
    return claimed if any(signs) else "other"


def stage_of(*statements: str) -> Stage:
    """The stage that a headline and a quote tell. A denial or a hedge in either wins."""
    told = {_wording(each) for each in statements}
    for stage in ("denied", "rumoured"):
        if stage in told:
            return stage
    return "completed" if "completed" in told and "pending" not in told else "announced"


def checked_stage(claimed: Stage, wording: str) -> Stage:
    """An analyst's stage, unless the source's words say otherwise. Paragraphs are read apart."""
    told = {_wording(each) for each in wording.split("\n\n")}
    for stage in ("denied", "rumoured"):
        if stage in told:
            return stage
    overstated = claimed in ("completed", "denied") and "pending" in told and "completed" not in told
    return "announced" if overstated else claimed


def _wording(statement: str) -> str:
    """A stage, or `pending` for what is agreed or planned and plainly not yet done."""
    probabilities = softmax(load("stage").scores(wording_features(statement)))
    return next((label for label, each in probabilities.items() if each > SURE), "announced")
