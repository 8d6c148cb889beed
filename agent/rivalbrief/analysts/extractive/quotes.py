"""Picks the sentence that says what happened, and a headline for it. Both are the source's own words."""

import re
from collections.abc import Sequence

from rivalbrief.analysts.extractive.kinds import MONEY
from rivalbrief.domain.news import Document
from rivalbrief.search.identity.mentions import Mention
from rivalbrief.search.identity.roles import APPOSITION
from rivalbrief.search.identity.subject import is_snippet
from rivalbrief.text.articles import opening_sentences, story_end, without_tickers
from rivalbrief.text.words import any_of, base_forms, content_words, holds, is_title_case, word_list
from rivalbrief.verify.injection import find_instructions

ITSELF = re.compile(
    rf"\b[Tt]he (?:[Cc]ompany|firm|startup)\b|^The (?:[\w-]+ ){{0,2}}{any_of('company_nouns')} [a-z]"
)
SPEAKER = re.compile(r"[”\"],? (?:said|says|commented)|\b(?:CEO|Chairman|President) (?:[A-Z]\w+ ){2}said")
CUT_SHORT = ("…", "...", "[…]", "[...]")
CANDIDATES = 14  # sentences from the top of the article
LONGEST_QUOTE = 900  # characters
LONGEST_HEADLINE = 180
WEAKEST_QUOTE = 0.3  # below this, the headline itself says more than any sentence


def is_quotable(text: str) -> bool:
    return 0 < len(text) <= LONGEST_QUOTE and not find_instructions(text)


def best_quote(document: Document, title: str, mentions: Sequence[Mention], own: bool) -> str:
    """The opening sentence that best tells the title's news about the company, or else the title."""
    offset, end_of_story = len(document.title) + 2, story_end(document.text)
    roles = {each.sentence: each.role for each in reversed(mentions)}
    names = {word for each in mentions for word in base_forms(each.written)}
    topic = content_words(without_tickers(title)) - names
    in_title = own or any(each.place == "title" for each in mentions)
    says_enough = in_title and len(title.split()) > 2
    best, highest = title if in_title else "", WEAKEST_QUOTE if says_enough else -1.0
    for index, (start, end) in enumerate(opening_sentences(document.text)[:CANDIDATES]):
        sentence, role = document.text[start:end], roles.get((start + offset, end + offset))
        unnamed = own or (in_title and ITSELF.search(sentence))
        if start >= end_of_story or not (role or unnamed) or (role == "passing" and not in_title):
            continue
        merit = (
            _merit(sentence, title, topic)
            + (0.7 if role == "actor" else 0.3 if role or own else -0.5)
            - 0.08 * index
        )
        if says_enough and (
            sentence.endswith(CUT_SHORT) or (is_snippet(document) and not _retells(sentence, title))
        ):
            continue
        if merit > highest and is_quotable(sentence):
            best, highest = sentence, merit
    return best


def headline_for(title: str, quote: str, about_company: bool) -> str:
    """The title if it tells the quote's news, or else the quote up to a fitting pause."""
    if title and (about_company or len(content_words(title) & content_words(quote)) >= 2):
        return title
    if len(quote) <= LONGEST_HEADLINE or holds(quote, "rumoured"):
        return quote.removesuffix(".")
    apposition = APPOSITION.search(quote)
    pauses = re.finditer(r", (?=which|\w+ing\b|with |as |a |an )|; | [–—] ", quote)
    cuts = [
        each.start() for each in pauses if each.start() > max(60, apposition.end() + 20 if apposition else 0)
    ]
    return quote[: cuts[0]] if cuts else quote.removesuffix(".")


def _retells(sentence: str, title: str) -> bool:
    """A teaser often adds colour and leaves the news to the headline."""
    words, told = content_words(sentence), content_words(title)
    verbs = (
        word_list("announcing") | word_list("deal_words") - word_list("offices") | (word_list("verbs") & told)
    )
    return bool(verbs & {*base_forms(sentence)} or MONEY.search(sentence)) or len(words & told) >= 3


def _merit(sentence: str, title: str, topic: set[str]) -> float:
    words = base_forms(APPOSITION.sub("", sentence, count=1))
    merit = 2.0 * len(topic & {*words}) / max(len(topic), 3)
    merit += 0.6 * bool(word_list("announcing") & {*words})
    merit += 0.5 * bool(MONEY.search(sentence) and MONEY.search(title)) + 0.1 * bool(MONEY.search(sentence))
    repeats = bool(title) and title[:60] in sentence and not sentence.startswith(title[:60])
    merit -= 2.5 * (
        repeats or (is_title_case(sentence) and not sentence.endswith("."))
    )  # a footer, a heading
    merit -= 0.6 * (not re.search(r"[.!。][\"”’)]?$", sentence) or sentence.endswith(CUT_SHORT))
    merit -= 0.6 * bool(SPEAKER.search(sentence))
    merit -= 0.8 * (sentence[0] in '“"') + 0.8 * ("http" in sentence) + 1.0 * (len(words) < 5)
    return merit
