"""How likely an article is to report a development of a company.

Three questions are asked in turn, and the probabilities multiplied: does the name mean this company, is the
article about it, and does it tell a development?
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rivalbrief.classify.event_type import type_and_weight
from rivalbrief.classify.features import (
    ArticleFeatures,
    Features,
    article_features,
    if_fitted_with,
    later_sentences,
    load,
    sentence_features,
    softmax,
    statement_features,
    stored_vectors,
)
from rivalbrief.domain.news import Assessment, Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder, Vectors
from rivalbrief.text.hosts import host_of
from rivalbrief.text.names import masked
from rivalbrief.text.sentences import opening_sentences

# What a sentence does in an article: tells the news, gives a detail such as its price, or is background.


class Role(NamedTuple):
    """The probability of each."""

    news: float
    detail: float
    background: float


def role_of(sentence: str) -> Role:
    """For a masked sentence."""
    return Role(**softmax(load("sentence_role").scores(sentence_features(sentence))))


REASONS = {
    "company": "Probably about something else called {name}.",
    "subject": "Seems to mention {name} only in passing.",
    "development": "Reads as comment, advice, promotion or routine, rather than a new move.",
}
HOPELESS = 0.12  # by its words alone; such an article is not worth embedding
LATER_NEWS = 0.4  # what a sentence needs with no headline to back it
WORTH_A_LOOK = 0.25  # the most that a less likely sentence gives its article, for a chat model to read
CLOSE = (0.55, 0.65, 0.75)  # cosines at which other sites' articles are counted
NEARBY_DAYS = 2
MOST_SITES = 4


class Relevance(Assessment):
    about: float = 1.0
    """The probability that it is about the company, whether or not it tells a development."""


class RelevanceModel:
    """Safe to call from many threads. With another embedding model or none, it goes by the words alone."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    def assess(self, competitor: Competitor, documents: Sequence[Document]) -> list[Relevance]:
        """Together, since a story that other sites tell too is more likely to be news."""
        articles = [article_features(competitor, each) for each in documents]
        assessments = [_assessed(competitor, each) for each in articles]
        hopeful = [number for number, each in enumerate(assessments) if each.probability > HOPELESS]
        if hopeful and (embedder := if_fitted_with(self._embedder)):
            vectors = embedder.embed([articles[number].summary for number in hopeful])
            trade = embedder.embed([competitor.description])[0] if competitor.description else None
            outlets = coverage([documents[number] for number in hopeful], vectors)
            for number, vector, covered in zip(hopeful, vectors, outlets, strict=True):
                signals = covered | fit_to_trade(articles[number], vector, trade)
                assessments[number] = _assessed(competitor, articles[number], vector, signals)
        return [_settled(competitor, *each) for each in zip(documents, assessments, strict=True)]


def assess_sentence(competitor: Competitor, sentence: str) -> Relevance:
    """A sentence from deep in an article, taken as a report of its own. Most are background."""
    statement = masked(sentence, competitor)
    alone = _assessed(competitor, statement_features(statement))
    return alone.model_copy(
        update={"probability": round(alone.probability * role_of(statement).news ** 2, 3)}
    )


def coverage(documents: Sequence[Document], vectors: Vectors) -> list[Features]:
    """For each of one company's articles, how many other sites had a close one at about that time."""
    days = np.array([each.published.toordinal() if each.published else 0 for each in documents])
    sites = np.array([host_of(each.url) for each in documents])
    counts = []
    for vector, day, site in zip(vectors, days, sites, strict=True):
        cosines = vectors @ vector * (abs(days - day) <= NEARBY_DAYS) * (sites != site)
        counts.append(site_features([len(set(sites[cosines > least])) for least in CLOSE]))
    return counts


def site_features(counts: Sequence[int]) -> Features:
    """`counts` has a number of sites for each of `CLOSE`."""
    return {f"sites {x}": math.log1p(min(MOST_SITES, n)) / 2 for x, n in zip(CLOSE, counts, strict=True)}


def fit_to_trade(article: ArticleFeatures, vector: Vectors, description: Vectors | None) -> Features:
    """How close the article is to the company's description, and how much closer to some other topic."""
    if description is None or article.own:
        return {}
    near = float(vector @ description)
    astray = float((stored_vectors("topics") @ vector).max()) - near
    values = {
        "described": 0.3,
        "near": 3 * near,
        "astray": 3 * astray,
        "far astray": 6 * max(0, astray - 0.1),
    }
    return {f"{name} {article.common}": value for name, value in values.items()}


def _assessed(
    competitor: Competitor,
    article: ArticleFeatures,
    vector: Vectors | None = None,
    signals: Features | None = None,
) -> Relevance:
    features = article.words | article.naming | (signals or {})
    scores = load("relevance", vector is not None).scores(features, vector)
    asked = ["development"] if article.own else list(REASONS)
    answers = {question: 1 / (1 + math.exp(-scores[question])) for question in asked}
    typed = type_and_weight(article, vector)
    return Relevance(
        probability=round(math.prod(answers.values()), 3),
        about=answers.get("company", 1) * answers.get("subject", 1),
        type=typed.type,
        weight=typed.weight,
        reason=REASONS[min(answers, key=answers.__getitem__)].format(name=competitor.name.rstrip(".")),
    )


def _settled(competitor: Competitor, document: Document, whole: Relevance) -> Relevance:
    """What code found on a watched page is certain, and a round-up is as likely as its best sentence."""
    if document.change:
        return Relevance(probability=1, type=document.change.type, weight=whole.weight)
    later = (_vouching(competitor, document, each) for each in later_sentences(competitor, document))
    return max([whole, *later], key=lambda each: each.probability)


def _vouching(competitor: Competitor, document: Document, sentence: str) -> Relevance:
    """A sentence counts in full only where the analyst would quote it: as the opening, or as later news."""
    alone = assess_sentence(competitor, sentence)
    opens = any(sentence in document.text[start:end] for start, end in opening_sentences(document.text)[:1])
    if opens or alone.probability >= LATER_NEWS:
        return alone
    return alone.model_copy(update={"probability": min(alone.probability, WORTH_A_LOOK)})
