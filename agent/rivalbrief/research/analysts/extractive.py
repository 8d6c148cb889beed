"""The analyst for users with no chat model: it picks, types and weighs the source's own sentences."""

import re
from functools import lru_cache
from typing import NamedTuple

from rivalbrief.classify.encoder import encoder_scores
from rivalbrief.classify.event_type import settled_type, type_and_weight, type_probabilities
from rivalbrief.classify.features import (
    article_features,
    is_headed_by,
    is_own,
    later_sentences,
)
from rivalbrief.classify.relevance import LATER_NEWS, Role, assess_sentence, role_of
from rivalbrief.classify.stage import stage_of
from rivalbrief.domain.news import Document, EventType, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.names import COMPANY, masked
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import after_title, headline_of, is_broken, opening_sentences, story_end
from rivalbrief.text.words import content_words, is_title_case
from rivalbrief.verify.evidence import Subject, is_verbatim
from rivalbrief.verify.injection import find_instructions

CUT_SHORT = ("…", "...", "[…]", "[...]")
FULL_STOP = re.compile(r"[.!。][\"”’)]?$")
CANDIDATES = 14  # sentences from the top of the article
LONGEST_QUOTE = 900  # characters
FEWEST_WORDS = 3  # a shorter text tells nothing on its own
WEAKEST_QUOTE = 0.9  # below this merit, the headline itself says more than any sentence
MOST_BACKGROUND = 0.25  # the probability of being background that a detail may have
SURE_BACKGROUND = 0.7  # from which a sentence is not quoted under a title that tells the news
MOST_DETAILS = 3
SURE_DEVELOPMENT = 0.75  # what an opening sentence of less merit needs, to be quoted under the title
SHORTEST_OPENING = 6  # words
# The probability of reporting a development of the move's type: under which a title is vague, and from
# which its quote is plain enough to take its place.
VAGUE, PLAIN = 0.3, 0.55
LEAST_NEWS = 0.4  # such a quote's probability of stating the news
LONGEST_HEADLINE = 240  # characters

DETAIL_WEIGHT = 1.0


class _Sentence(NamedTuple):
    """A sentence that may be quoted, with how likely it is to be news or background."""

    text: str
    statement: str
    """With the company's name masked."""
    role: Role


def extract_findings(competitor: Competitor, document: Document) -> list[Finding]:
    """Return findings for the article's lead development, its details, and a round-up's later news.

    It does not judge whether the article is relevant: the search has done that.
    """
    later = _later_news(competitor, document)
    lead = _lead(competitor, document)
    if lead is None or (later and not is_headed_by(competitor, document) and lead.quote not in later):
        return list(later.values())
    facts = [
        lead.model_copy(update={"headline": quote, "quote": quote, "weight": DETAIL_WEIGHT})
        for quote in _details(competitor, document, lead.quote)
    ]
    return [lead, *facts, *(finding for finding in later.values() if finding.type != lead.type)]


def _lead(competitor: Competitor, document: Document) -> Finding | None:
    title = headline_of(document.title)
    title = title if _is_quotable(title) else ""
    quote = _lead_quote(competitor, document, title)
    if not quote:
        return None
    article = article_features(competitor, document)
    typed = type_and_weight(article, encoder_scores(article.summary, article.own))
    kind = settled_type(typed, masked(quote, competitor)) if article.own else typed.type
    if quote == title:
        quote = _opening_news(competitor, document, title, kind) or title
    headline = _headline_for(title, quote, is_headed_by(competitor, document))
    if headline == title and _is_plainer(competitor, quote, title, kind):
        headline = quote.removesuffix(".")
    return _finding(document, kind, typed.weight, headline, quote)


def _is_quotable(text: str) -> bool:
    return 0 < len(text) <= LONGEST_QUOTE and not find_instructions(text)


def _lead_quote(competitor: Competitor, document: Document, title: str) -> str:
    """Return the opening sentence that best states the title's news about the company, or else the title."""
    headed, own = is_headed_by(competitor, document), is_own(competitor, document)
    topic = _topic(competitor, title)
    says_enough = headed and not _is_label(title)
    best, highest = title if headed else "", WEAKEST_QUOTE if says_enough else -1.0
    for place, (text, statement, role) in enumerate(_sentences(competitor, document)):
        named = COMPANY in statement
        is_poor = role.background >= SURE_BACKGROUND or _is_unfinished(text, document)
        if not (named or headed) or (says_enough and is_poor) or len(text.split()) < FEWEST_WORDS:
            continue
        overlap = len(topic & content_words(statement)) / max(len(topic), 3)
        merit = role.news + overlap + 0.3 * (named or own) - 0.5 * (not FULL_STOP.search(text)) - 0.04 * place
        if merit > highest:
            best, highest = text, merit
    return best


def _opening_news(competitor: Competitor, document: Document, title: str, kind: EventType) -> str:
    """Return the first sentence if it reports a development and belongs under the title.

    It belongs if the title is vague. Under any other it must not be background, and must be on the title's
    topic or plainly tell such a move. A status page opens with its latest note, such as "This incident has
    been resolved", which tells nothing.
    """
    if not (sentences := _sentences(competitor, document)):
        return ""
    first, _, role = sentences[0]
    if len(first.split()) < SHORTEST_OPENING or not FULL_STOP.search(first) or first.endswith(CUT_SHORT):
        return ""
    on_topic = _topic(competitor, title) & _topic(competitor, first)
    is_plain = kind != "incident" and _plainness(competitor, first, kind) >= PLAIN
    is_background = role.background >= SURE_BACKGROUND
    fits = ((on_topic or is_plain) and not is_background) or _plainness(competitor, title, kind) < VAGUE
    return first if fits and assess_sentence(competitor, first).development >= SURE_DEVELOPMENT else ""


def _is_plainer(competitor: Competitor, quote: str, title: str, kind: EventType) -> bool:
    """Return whether a quote says what happened, where a title such as "Our next chapter" does not."""
    if len(quote) > LONGEST_HEADLINE or role_of(masked(quote, competitor)).news < LEAST_NEWS:
        return False
    return _plainness(competitor, title, kind) < VAGUE and _plainness(competitor, quote, kind) >= PLAIN


def _plainness(competitor: Competitor, text: str, kind: EventType) -> float:
    """Return the probability that a title or sentence, on its own, reports a development of this type."""
    return assess_sentence(competitor, text).development * type_probabilities(masked(text, competitor))[kind]


def _topic(competitor: Competitor, text: str) -> set[str]:
    return content_words(masked(text, competitor)) - {COMPANY.casefold()}


def _is_unfinished(sentence: str, document: Document) -> bool:
    """Return whether a sentence is cut short or is a heading. Only a whole paragraph needs no full stop."""
    if sentence.endswith(CUT_SHORT):
        return True
    return not FULL_STOP.search(sentence) and (is_title_case(sentence) or f". {sentence}" in document.text)


def _details(competitor: Competitor, document: Document, lead: str) -> list[str]:
    """Return the sentences that add a figure or a date to the lead, such as a price, terms or guidance."""
    stated = {quantity[:3] for quantity in find_quantities(f"{document.title}\n{lead}")}
    details = []
    for text, _, role in sorted(
        _sentences(competitor, document), key=lambda sentence: sentence.role.background
    ):
        if role.background >= MOST_BACKGROUND:
            break
        figures = {quantity[:3] for quantity in find_quantities(text)}
        if figures - stated and FULL_STOP.search(text) and not text.endswith(CUT_SHORT):
            stated |= figures
            details.append(text)
    return sorted(details[:MOST_DETAILS], key=document.text.index)


def _headline_for(title: str, quote: str, about_company: bool) -> str:
    """Return the title if it states the quote's news, or else the quote.

    A title that does not name the company may be another's news, so the quote must also hold its subject.
    """
    quoted = content_words(quote)
    shared = len(content_words(title) & quoted)
    if about_company:
        same_news = shared > 0 or not _is_label(title)
    else:
        subject = next(filter(None, map(content_words, title.split())), frozenset[str]())
        same_news = shared >= 2 and subject <= quoted
    return title if same_news else quote.removesuffix(".")


def _is_label(title: str) -> bool:
    """Return whether a title is a mere label, such as "v2.0.0" or "8-K - Current report"."""
    return title.isascii() and len(re.findall(r"[A-Za-z]{2,}|[$]\d", title)) < FEWEST_WORDS


@lru_cache(64)
def _sentences(competitor: Competitor, document: Document) -> tuple[_Sentence, ...]:
    """Return the article's opening sentences that may be quoted about this company."""
    subject, body, last = Subject(competitor), len(document.title) + 2, story_end(document.text)
    first = after_title(document.text, document.title, document.url)
    sentences = []
    for opening, end in opening_sentences(document.text)[:CANDIDATES]:
        start = max(opening, first)
        text = document.text[start:end]
        if start < last and _is_quotable(text) and subject.is_about(document, (body + start, body + end)):
            statement = masked(text, competitor)
            if not is_broken(statement):
                sentences.append(_Sentence(text, statement, role_of(statement)))
    return tuple(sentences)


def _later_news(competitor: Competitor, document: Document) -> dict[str, Finding]:
    """Return a finding for the likeliest later sentence of each event type, by its quote."""
    quotable = filter(_is_quotable, later_sentences(competitor, document))
    sentences = [sentence for sentence in quotable if not is_broken(masked(sentence, competitor))]
    assessed = [(assess_sentence(competitor, sentence), sentence) for sentence in sentences]
    best = {}
    for assessment, quote in sorted(assessed, key=lambda pair: pair[0].probability):
        if assessment.probability >= LATER_NEWS:
            best[assessment.type] = assessment.weight, quote
    return {
        quote: _finding(document, kind, weight, _headline_for("", quote, False), quote)
        for kind, (weight, quote) in best.items()
    }


def _finding(document: Document, kind: EventType, weight: float, headline: str, quote: str) -> Finding:
    stage = stage_of(headline, quote)
    if headline not in quote and not is_verbatim(headline, document.title):
        headline = document.title  # so that it needs no model to check it; `stories` cleans it
    return Finding(
        document=document.id, type=kind, stage=stage, headline=headline, quote=quote, weight=weight
    )
