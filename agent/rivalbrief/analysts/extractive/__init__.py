"""The analyst for users with no chat model: it picks, types and weighs the source's own sentences."""

from rivalbrief.analysts.extractive.quotes import details, headline_for, is_quotable, lead_quote
from rivalbrief.classify.event_type import stage_of, type_and_weight
from rivalbrief.classify.features import article_features, is_headed_by, later_sentences
from rivalbrief.classify.linear import if_fitted_with
from rivalbrief.classify.relevance import LATER_NEWS, assess_sentence
from rivalbrief.domain.news import Document, EventType, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.text.articles import headline_of
from rivalbrief.verify.verbatim import is_verbatim

DETAIL_WEIGHT = 1.0


class ExtractiveAnalyst:
    """Safe to call from many threads. Whether an article is worth reading is for the search to say."""

    def __init__(self, embedder: Embedder | None) -> None:
        self._embedder = embedder

    def read(self, competitor: Competitor, document: Document) -> list[Finding]:
        """The development that the article leads with, its details, and any that a round-up tells later."""
        later = _later_news(competitor, document)
        lead = self._lead(competitor, document)
        if lead is None or (later and not is_headed_by(competitor, document) and lead.quote not in later):
            return list(later.values())
        facts = [
            lead.model_copy(update={"headline": quote, "quote": quote, "weight": DETAIL_WEIGHT})
            for quote in details(competitor, document, lead.quote)
        ]
        return [lead, *facts, *(each for each in later.values() if each.type != lead.type)]

    def _lead(self, competitor: Competitor, document: Document) -> Finding | None:
        title = headline_of(document.title)
        title = title if is_quotable(title) else ""
        quote = lead_quote(competitor, document, title)
        if not quote:
            return None
        article, embedder = article_features(competitor, document), if_fitted_with(self._embedder)
        typed = type_and_weight(article, embedder.embed([article.summary])[0] if embedder else None)
        headline = headline_for(title, quote, is_headed_by(competitor, document))
        return _finding(document, typed.type, typed.weight, headline, quote)


def _later_news(competitor: Competitor, document: Document) -> dict[str, Finding]:
    """By quote, the likeliest sentence of each type."""
    sentences = filter(is_quotable, later_sentences(competitor, document))
    assessed = sorted(
        ((assess_sentence(competitor, x), x) for x in sentences), key=lambda x: x[0].probability
    )
    best = {found.type: (found.weight, quote) for found, quote in assessed if found.probability >= LATER_NEWS}
    return {
        quote: _finding(document, kind, weight, headline_for("", quote, False), quote)
        for kind, (weight, quote) in best.items()
    }


def _finding(document: Document, kind: EventType, weight: float, headline: str, quote: str) -> Finding:
    stage = stage_of(headline, quote)
    if headline not in quote and not is_verbatim(headline, document.title):
        headline = document.title  # so that it needs no model to check it; `stories` cleans it
    return Finding(
        document=document.id, type=kind, stage=stage, headline=headline, quote=quote, weight=weight
    )
