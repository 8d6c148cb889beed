"""Predicts an event's type and its weight, which is how much it matters."""

from typing import NamedTuple, cast

from rivalbrief.classify.encoder import EncoderScores, blended
from rivalbrief.classify.features import ArticleFeatures, load, statement_features
from rivalbrief.domain.news import EventType
from rivalbrief.models.linear import softmax

TROUBLE_TYPES = ("incident", "legal", "workforce")
CLEAR_TYPE = 0.6
LEAST_SUPPORT = 0.01  # a type less probable than this has no support in the text


class TypeAndWeight(NamedTuple):
    """The probability of each event type, and a weight from 1 (minor) to 3 (major)."""

    probabilities: dict[str, float]
    weight: float

    @property
    def type(self) -> EventType:
        """The most probable event type."""
        return cast(EventType, max(self.probabilities, key=self.probabilities.__getitem__))


def type_and_weight(article: ArticleFeatures, encoded: EncoderScores | None = None) -> TypeAndWeight:
    """Predict the type and weight of an article's event, assuming that it reports one.

    The encoder's scores, if given, are blended with those of the article's words.
    """
    scores = load("event_type").scores(article.words)
    weight = scores.pop("weight")
    del scores["trouble"]
    if encoded:
        weight = blended(weight, encoded.weight)
        scores = {name: blended(score, encoded.types[name]) for name, score in scores.items()}
    return TypeAndWeight(softmax(scores), round(min(3.0, max(1.0, weight)), 2))


def type_probabilities(statement: str) -> dict[str, float]:
    """Return the probability of each event type for a headline or sentence with the company masked."""
    return type_and_weight(statement_features(statement)).probabilities


def settled_type(typed: TypeAndWeight, quote: str) -> EventType:
    """Return the type of a company's own post. If a vague title leaves doubt, the masked quote has a say."""
    if typed.probabilities[typed.type] >= CLEAR_TYPE:
        return typed.type
    quoted = type_probabilities(quote)
    return cast(EventType, max(quoted, key=lambda name: quoted[name] * typed.probabilities[name]))


def is_trouble(kind: EventType, statement: str) -> bool:
    """Return whether an event is a setback for the company, given its type and its masked headline.

    An incident always is. A legal or workforce move may be a gain, such as a certification or new jobs.
    """
    if kind not in TROUBLE_TYPES:
        return False
    features = statement_features(statement)
    if kind == "incident" or features.foreign:
        return True
    return load("event_type").scores(features.words)["trouble"] > 0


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
