"""The analyst for users with no chat model: it picks, types and weighs the source's own sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rivalbrief.classify.event_type import stage_of, type_and_weight
from rivalbrief.classify.features import (
    article_features,
    if_fitted_with,
    is_headed_by,
    is_own,
    later_sentences,
)
from rivalbrief.classify.relevance import LATER_NEWS, Role, assess_sentence, role_of
from rivalbrief.domain.news import Document, EventType, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.text.names import COMPANY, masked
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import headline_of, opening_sentences, story_end
from rivalbrief.text.words import content_words, is_title_case
from rivalbrief.verify.evidence import Subject, is_verbatim
from rivalbrief.verify.injection import find_instructions

# Picks the sentences that say what happened, and a headline. All are the source's own words.


CUT_SHORT = ("…", "...", "[…]", "[...]")
FULL_STOP = re.compile(r"[.!。][\"”’)]?$")
CANDIDATES = 14  # sentences from the top of the article
LONGEST_QUOTE = 900  # characters
FEWEST_WORDS = 3  # a shorter text tells nothing on its own
WEAKEST_QUOTE = 0.9  # below this merit, the headline itself says more than any sentence
MOST_BACKGROUND = 0.35  # the probability of being background that a detail may have
MOST_DETAILS = 3


class CandidateSentence(NamedTuple):
    text: str
    statement: str
    """With the company's name masked."""
    role: Role


def is_quotable(text: str) -> bool:
    return 0 < len(text) <= LONGEST_QUOTE and not find_instructions(text)


def lead_quote(competitor: Competitor, document: Document, title: str) -> str:
    """The opening sentence that best tells the title's news about the company, or else the title."""
    headed, own = is_headed_by(competitor, document), is_own(competitor, document)
    topic = content_words(masked(title, competitor)) - {COMPANY.casefold()}
    says_enough = headed and not _is_label(title)
    best, highest = title if headed else "", WEAKEST_QUOTE if says_enough else -1.0
    for place, (text, statement, role) in enumerate(_sentences(competitor, document)):
        named = COMPANY in statement
        unfinished = text.endswith(CUT_SHORT) or (is_title_case(text) and not FULL_STOP.search(text))
        if not (named or headed) or (says_enough and unfinished) or len(text.split()) < FEWEST_WORDS:
            continue
        retold = len(topic & content_words(statement)) / max(len(topic), 3)
        merit = role.news + retold + 0.3 * (named or own) - 0.5 * (not FULL_STOP.search(text)) - 0.04 * place
        if merit > highest:
            best, highest = text, merit
    return best


def details(competitor: Competitor, document: Document, lead: str) -> list[str]:
    """Sentences that add a figure or a date to the lead, such as a price, terms or guidance."""
    told, found = {each[:3] for each in find_quantities(f"{document.title}\n{lead}")}, []
    sentences = [each for each in _sentences(competitor, document) if each.role.background < MOST_BACKGROUND]
    for text, _, _ in sorted(sentences, key=lambda each: each.role.background):
        figures = {each[:3] for each in find_quantities(text)}
        if figures - told and FULL_STOP.search(text) and not text.endswith(CUT_SHORT):
            told |= figures
            found.append(text)
    return sorted(found[:MOST_DETAILS], key=document.text.index)


def headline_for(title: str, quote: str, about_company: bool) -> str:
    """The title if it tells the quote's news, or else the quote."""
    shared = len(content_words(title) & content_words(quote))
    retells = shared >= 2 or (about_company and (shared or not _is_label(title)))
    return title if retells else quote.removesuffix(".")


def _is_label(title: str) -> bool:
    """As "v2.0.0" and "8-K - Current report" are."""
    return title.isascii() and len(re.findall(r"[A-Za-z]{2,}|[$]\d", title)) < FEWEST_WORDS


def _sentences(competitor: Competitor, document: Document) -> Iterator[CandidateSentence]:
    """Those of the opening that may be quoted for this company."""
    subject, body, last = Subject(competitor), len(document.title) + 2, story_end(document.text)
    for start, end in opening_sentences(document.text)[:CANDIDATES]:
        text = document.text[start:end]
        if start < last and is_quotable(text) and subject.is_about(document, (body + start, body + end)):
            statement = masked(text, competitor)
            yield CandidateSentence(text, statement, role_of(statement))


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
