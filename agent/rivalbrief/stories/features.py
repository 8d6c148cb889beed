"""What one event says, reduced to what tells one story from another."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.scope import Competitor
from rivalbrief.search.identity.mentions import COMPANY, gist
from rivalbrief.text.articles import OPENING, headline_of, without_tickers
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.names import LEGAL, spellings
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.words import (
    any_of,
    base_form,
    content_words,
    holds,
    is_ordinary,
    is_title_case,
    word_list,
)

TERM = re.compile(r"[^\W_]+(?:(?:-|\.(?=\d))[^\W_]+)*")
VERSION = re.compile(
    r"\b([A-Za-z][\w-]*)[ ‑-]v?(\d{1,2}(?:\.\d+)*)\b(?![,.]\d|\s?(?:%|[mb]illion|[mb]ln|pct|percent))"
)
PAIR = re.compile(r"\b([A-Z]\w+) (?=([A-Z]\w+))")
DERIVED = re.compile(r"(?i)(?:tion|ory|ment|ized|ing|ical|ance|ence|ive|able|ly|holder)s?$")
CAPITALISED = re.compile(r"(?<![\w-])(?=[a-z]?[A-ZÀ-Þ])\w{3,}(?:-\w+)*|\b[A-Z]{1,2}-\w+")
WITHIN_SENTENCE = re.compile(r"[^\s.!?:“\"]\s*$")
NO_NAMES = word_list("calendar") | word_list("offices") | word_list("corporate") | {*LEGAL.split("|")}
HEADCOUNT = re.compile(rf"(?<![\d$€£.,])(\d{{1,3}}(?:,\d{{3}})+|\d+)\s+(?:[a-z]+\s+)?{any_of('counted')}")
SUPERSEDED = re.compile(rf"{any_of('superseded')}\s+(?:the\s+)?[A-Z]{{0,2}}[$€£¥]?\d[\d.,]*")
TURNS = ("called_off", "refused", "cleared", "delayed", "resolved")  # word lists
ROUNDING = Decimal("0.03")  # "$90 million" retells "$89.4 million"

Amount = tuple[str, Decimal]
"""A currency, `%` or `people`, and a value."""


@dataclass(frozen=True)
class EventFeatures:
    event: Event
    gist: str
    """Headline and quote, without the company's name and self-description."""
    words: frozenset[str]
    names: frozenset[str]
    """The people, places, products and other companies in the headline and quote."""
    key_names: frozenset[str]
    """Those of the headline."""
    context: frozenset[str]
    """Every word of the sources' openings."""
    amounts: frozenset[Amount]
    editions: frozenset[tuple[str, str]]
    """Numbered things in the headline, such as ("lumen", "2.5") and ("Q", "3")."""
    pairs: frozenset[tuple[str, str]]
    """Capitalised words that follow each other in the headline, such as ("lumen", "voice")."""
    turns: frozenset[str]
    """Which of `TURNS` the headline tells."""
    own: bool
    """From the company's own site."""


def features_of(competitor: Competitor, event: Event, documents: Mapping[str, Document]) -> EventFeatures:
    """A remembered event has no documents any more, so its quotes and titles stand in for them."""
    sources = [documents[each.document] for each in event.evidence if each.document in documents]
    headline, quotes = (
        gist(headline_of(event.headline), competitor),
        [gist(each.quote, competitor) for each in event.evidence],
    )
    company = {base_form(word) for each in spellings(competitor) for word in TERM.findall(each.text)} | {
        COMPANY.casefold()
    }
    opening = "\n".join(each.text[:OPENING] for each in sources)
    prose = [text for text in (headline, *quotes, *opening.split("\n")) if text]
    lower_case = {base_form(word) for text in prose for word in TERM.findall(text) if word.islower()}
    proper = set().union(*map(_proper, prose)) - lower_case - company
    told = without_tickers(" ".join([event.headline, *(each.quote for each in event.evidence)]))
    context = " ".join([told, opening, *(each.title for each in event.evidence)])
    return EventFeatures(
        event=event,
        gist=quotes[0] if headline in quotes[0] else f"{headline}. {quotes[0]}",
        words=frozenset(content_words(f"{headline} {quotes[0]}") - company),
        names=_terms(" ".join([headline, *quotes])) & proper,
        key_names=_terms(headline) & proper,
        context=_terms(context) | content_words(context),
        amounts=amounts_in(told),
        editions=_editions(headline),
        pairs=frozenset((base_form(first), base_form(second)) for first, second in PAIR.findall(headline)),
        turns=frozenset(name for name in TURNS if holds(_main_clause(headline), name)),
        own=any(_is_own(competitor, each) for each in sources),
    )


def amounts_in(text: str) -> frozenset[Amount]:
    """The figures that a text asserts: of "$54 million, not $45 million", only the first."""
    text = SUPERSEDED.sub("", text)
    sums = {(each.unit, each.value) for each in find_quantities(text) if each.kind in ("money", "percent")}
    return frozenset(sums | {("people", Decimal(each.replace(",", ""))) for each in HEADCOUNT.findall(text)})


def agree(one: Amount, other: Amount) -> bool:
    return one[0] == other[0] and abs(one[1] - other[1]) <= ROUNDING * max(abs(one[1]), abs(other[1]))


def revises(features: EventFeatures) -> bool:
    """Whether the report says that a figure has changed or was wrong."""
    wording = " ".join([features.event.headline, *(each.quote for each in features.event.evidence)])
    return holds(wording, "revisions") or holds(wording, "corrections")


def _main_clause(headline: str) -> str:
    """Without what only describes: "launches a filter that blocks spam"."""
    return re.split(r"(?i)\s(?:that|which|after|to (?!block|scrap|cancel|abandon))", headline)[0]


def _terms(text: str) -> frozenset[str]:
    return frozenset(map(base_form, TERM.findall(text)))


def _proper(text: str) -> set[str]:
    """Words with a capital that are in no dictionary or, where capitals mean something, open no sentence."""
    capitals_count = not is_title_case(text)
    names = set()
    for word in CAPITALISED.finditer(text):
        within = capitals_count and WITHIN_SENTENCE.search(text, max(0, word.start() - 3), word.start())
        if within or not (is_ordinary(word[0]) or DERIVED.search(word[0])):
            names.add(base_form(word[0]))
    return names - NO_NAMES


def _editions(headline: str) -> frozenset[tuple[str, str]]:
    numbered = {(name.casefold(), number) for name, number in VERSION.findall(headline) if name[0].isupper()}
    periods = {(each.unit, str(each.value)) for each in find_quantities(headline) if each.kind == "period"}
    rounds = {("series", letter.casefold()) for letter in re.findall(r"(?i)\bseries ([a-h])\b", headline)}
    plain = word_list("verbs") | word_list("prepositions") | word_list("calendar")
    return frozenset({each for each in numbered if base_form(each[0]) not in plain} | periods | rounds)


def _is_own(competitor: Competitor, document: Document) -> bool:
    domain = competitor.domain.casefold()
    return document.owner == competitor.name or bool(domain and is_within(host_of(document.url), domain))
