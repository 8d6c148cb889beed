"""Estimates how likely an article is to report a development of a company.

Three questions are asked in turn, and the probabilities multiplied: does the name mean this company, is the
article about it, and does it report a development? Linear models answer all three. The first also reads the
embedding. For the last two, their log-odds are blended with the encoder's.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rivalbrief.classify.encoder import EncoderScores, blended, encoder_scores
from rivalbrief.classify.event_type import type_and_weight
from rivalbrief.classify.features import (
    ArticleFeatures,
    Features,
    article_features,
    if_fitted_with,
    later_sentences,
    load,
    sentence_features,
    statement_features,
    stored_vectors,
)
from rivalbrief.domain.news import Assessment, Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder, Vectors
from rivalbrief.models.linear import sigmoid, softmax
from rivalbrief.text.names import masked
from rivalbrief.text.sentences import opening_sentences

REASONS = {
    "company": "Probably about something else called {name}.",
    "subject": "Seems to mention {name} only in passing.",
    "development": "Reads as comment, advice, promotion or routine, rather than a new move.",
}
OTHERS_TROUBLE = "Reads as research or advice on an incident that is not {name}'s own."
OWN_TROUBLE = 0.5  # the probability from which an incident in a company's post is taken to be its own
SURE_OF_NEWS = 0.8  # the probability of a development that a report about the company needs for a type
ROUTINE = 0.55  # the probability below which a changelog's entry is a minor move
WANTED_WEIGHT = 2.0  # from which a report has a type all the same
SURE_OF_TYPE = 0.9  # the probability of one type from which it has too: comment seldom fits one so well
HOPELESS = 0.12  # by its words alone; such a report is not worth embedding or encoding
LATER_NEWS = 0.4  # what a sentence needs with no headline to back it
WORTH_READING = 0.25  # the most that a less likely sentence gives its article, for a chat model to read


class Role(NamedTuple):
    """The probabilities that a sentence states the news, gives a detail of it, or is background."""

    news: float
    detail: float
    background: float


class Relevance(Assessment):
    """An article's assessment by the relevance model."""

    about: float = 1.0
    """The probability that it is about the company, whether or not it reports a development."""
    development: float = 1.0
    """The probability that it reports a development, if it is about the company."""
    type_probability: float = 0.0
    """The probability of its type, if it reports a development."""
    own: bool = False
    """Whether the company published it."""
    watched: bool = False
    """Whether it is an entry of a watched changelog, which is read however routine it seems."""

    @property
    def may_be_minor(self) -> bool:
        """Whether it is too likely to be promotion or routine to be given a type.

        The company's own posts are not doubted here, since they have to pass a higher bar. Nor is an article
        whose `probability` was settled by a chat model. A changelog's entry passed no bar.
        """
        if self.watched:
            return self.probability < ROUTINE
        doubtful = max(self.probability, self.development) < SURE_OF_NEWS
        stands_out = self.weight >= WANTED_WEIGHT or self.type_probability >= SURE_OF_TYPE
        return doubtful and not stands_out and not self.own


class RelevanceModel:
    """Scores articles for relevance. Safe to call from many threads.

    Without the embedding model that it was fitted with, it tells a namesake by the words alone.
    """

    def __init__(
        self, embedder: Embedder | None, encode: Callable[[str, bool], EncoderScores] = encoder_scores
    ) -> None:
        self._embedder, self._encode = embedder, encode

    def assess(self, competitor: Competitor, documents: Sequence[Document]) -> list[Relevance]:
        """Assess a competitor's articles by their words, and those that may be news by the larger models."""
        articles = [article_features(competitor, document) for document in documents]
        assessments = [_assessed(competitor, article) for article in articles]
        hopeful = [
            number
            for number, by_words in enumerate(assessments)
            if by_words.own or by_words.probability > HOPELESS
        ]
        encoded = {number: self._encode(articles[number].summary, articles[number].own) for number in hopeful}
        for number in hopeful:
            assessments[number] = _assessed(competitor, articles[number], encoded[number])
        reports = {
            number: articles[number]
            for number in hopeful
            if not articles[number].own and assessments[number].probability > HOPELESS
        }
        for number, odds in self._company_odds(competitor, reports).items():
            assessments[number] = _assessed(competitor, articles[number], encoded[number], odds)
        return [
            _final_assessment(competitor, document, assessment)
            for document, assessment in zip(documents, assessments, strict=True)
        ]

    def _company_odds(self, competitor: Competitor, articles: dict[int, ArticleFeatures]) -> dict[int, float]:
        """Return the log-odds that each article's name means the company, if the fitted embedder is here."""
        embedder = if_fitted_with(self._embedder) if articles else None
        if embedder is None:
            return {}
        vectors = embedder.embed([article.summary for article in articles.values()])
        trade = embedder.embed([competitor.description])[0] if competitor.description else None
        model = load("namesake", with_embedding=True)
        return {
            number: model.scores(namesake_features(article, vector, trade), vector)["company"]
            for (number, article), vector in zip(articles.items(), vectors, strict=True)
        }


def role_of(sentence: str) -> Role:
    """Predict whether a masked sentence states the news, gives a detail such as a price, or is background."""
    return Role(**softmax(load("sentence_role").scores(sentence_features(sentence))))


def assess_sentence(competitor: Competitor, sentence: str) -> Relevance:
    """Assess a sentence from deep in an article as a report of its own, discounted if it is background."""
    statement = masked(sentence, competitor)
    alone = _assessed(competitor, statement_features(statement))
    return alone.model_copy(
        update={"probability": round(alone.probability * role_of(statement).news ** 3, 3)}
    )


def namesake_features(article: ArticleFeatures, vector: Vectors, description: Vectors | None) -> Features:
    """Add to an article's features how close it is to the company's description, and to unrelated topics."""
    features = article.words | article.naming
    if description is None:
        return features
    near = float(vector @ description)
    astray = float((stored_vectors("topics") @ vector).max()) - near
    values = {
        "described": 0.3,
        "near": 3 * near,
        "astray": 3 * astray,
        "far astray": 6 * max(0, astray - 0.1),
    }
    return features | {f"{name} {article.common}": value for name, value in values.items()}


def _assessed(
    competitor: Competitor,
    article: ArticleFeatures,
    encoded: EncoderScores | None = None,
    company_odds: float | None = None,
) -> Relevance:
    """Assess one article by its words, and by whichever of the larger models' scores are given."""
    scores = load("relevance").scores(article.words | article.naming)
    if company_odds is not None:
        scores["company"] = company_odds
    if encoded:
        scores["subject"] = blended(scores["subject"], encoded.subject)
        scores["development"] = blended(scores["development"], encoded.development)
    asked = ["development"] if article.own else list(REASONS)
    answers = {question: sigmoid(scores[question]) for question in asked}
    typed = type_and_weight(article, encoded)
    probability, reason = math.prod(answers.values()), REASONS[min(answers, key=answers.__getitem__)]
    if encoded and article.own and typed.type == "incident" and sigmoid(encoded.trouble) < OWN_TROUBLE:
        probability, reason = min(probability, sigmoid(encoded.trouble)), OTHERS_TROUBLE
    return Relevance(
        probability=round(probability, 3),
        development=answers["development"],
        own=article.own,
        about=answers.get("company", 1) * answers.get("subject", 1),
        type=typed.type,
        type_probability=typed.probabilities[typed.type],
        weight=typed.weight,
        reason=reason.format(name=competitor.name.rstrip(".")),
    )


def _final_assessment(competitor: Competitor, document: Document, whole: Relevance) -> Relevance:
    """Return the best of an article's assessment and its later sentences'. A page change is certain."""
    if document.change:
        return Relevance(probability=1, type=document.change.type, weight=whole.weight)
    sentences = later_sentences(competitor, document)
    later = (_sentence_assessment(competitor, document, sentence) for sentence in sentences)
    best = max([whole, *later], key=lambda assessment: assessment.probability)
    return best.model_copy(update={"own": whole.own, "watched": document.source == "pages"})


def _sentence_assessment(competitor: Competitor, document: Document, sentence: str) -> Relevance:
    """Assess a sentence for its article. It counts in full only if the analyst would quote it."""
    alone = assess_sentence(competitor, sentence)
    opens = any(sentence in document.text[start:end] for start, end in opening_sentences(document.text)[:1])
    if opens or alone.probability >= LATER_NEWS:
        return alone
    return alone.model_copy(update={"probability": min(alone.probability, WORTH_READING)})
