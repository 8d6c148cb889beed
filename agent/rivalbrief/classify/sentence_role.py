"""What a sentence does in an article: tells the news, gives a detail such as its price, or is background."""

from typing import NamedTuple

from rivalbrief.classify.features import sentence_features
from rivalbrief.classify.linear import load, softmax


class Role(NamedTuple):
    """The probability of each."""

    news: float
    detail: float
    background: float


def role_of(sentence: str) -> Role:
    """For a masked sentence."""
    return Role(**softmax(load("sentence_role").scores(sentence_features(sentence))))
