"""Words the query that leaves the machine, so that it holds nothing that only the team's material says."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from itertools import pairwise
from typing import NamedTuple, NewType

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.retry import Once
from rivalbrief.search.scope import Scope
from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.text.words import LETTERS_AND_DIGITS, STOPWORDS, WORDLISTS, base_form, is_ordinary

WebQuery = NewType("WebQuery", str)
"""A query that may be sent to any source, and written in the trace."""

LONGEST_QUERY = 380  # Tavily refuses 400 characters
BUSINESS_WORDS = WORDLISTS / "business.txt"  # written by scripts/export_business_words.py
_BEFORE_CODE_NAME = ("project", "operation", "codename", "initiative")
_SENTENCE_BREAK = re.compile(r"[.!?\n]")


class _Term(NamedTuple):
    """A word in its dictionary form, or a number's value and unit, with its place in a text."""

    value: str | Decimal
    unit: str
    start: int
    end: int
    capitalised: bool = False


@dataclass
class _Vocabulary:
    """The words, numbers and names of some texts."""

    values: set[str | Decimal] = field(default_factory=set)
    amounts: set[tuple[str | Decimal, str]] = field(default_factory=set)
    """Every value with its unit, and without."""
    names: set[str | Decimal] = field(default_factory=set)
    """The words that are capitalised within a sentence, and never written in lower case."""
    name_pairs: set[frozenset[str | Decimal]] = field(default_factory=set)
    """The words that stand side by side as a name, such as "Alder Plumbing" or "project falcon"."""


class QueryGate:
    """Lets out the rivals' names, ordinary words, and the names and numbers that public sources gave."""

    def __init__(self, competitors: Sequence[Competitor], team_texts: Callable[[], Iterable[str]]) -> None:
        """`team_texts` loads all the team's own material. It is called when a query first needs it."""
        self._competitors = competitors
        self._team_texts = team_texts
        self._vocabularies = Once[_Vocabulary]()

    def outgoing(self, scope: Scope, query: str, found: Iterable[Document], typed: bool) -> WebQuery:
        """Return what may be sent of a query, given the documents `found` on its competitor so far.

        A query with a name or number of the team's gives way to a general one, since its other words could
        betray the subject. A name or number that nobody gave is left out, unless a person `typed` it.
        """
        rivals = self._vocabularies.get("rivals", lambda: _vocabulary(_names_of(self._competitors)))
        team = self._vocabularies.get("team", lambda: _vocabulary(self._team_texts()))
        years = range(scope.reach.start.year - 1, scope.reach.end.year + 2)
        terms = [
            term
            for term in _terms(query)
            if term.value not in rivals.values and not (term.value in years and not term.unit)
        ]
        private = [term for term in terms if _is_teams(term, team, typed)]
        unknown = [] if typed else [term for term in terms if not _is_ordinary(term)]
        values = {term.value for term in terms}
        pairs = {pair for pair in team.name_pairs if pair <= values}
        if private or unknown or pairs:
            texts = [*scope.cited, *(document.content for document in found if document.is_public)]
            public = _vocabulary(texts)
            if pairs - public.name_pairs or _not_in(public, private):
                return web_query(scope.competitor, "news")
            query = _without(query, _not_in(public, unknown))
        return web_query(scope.competitor, query)


def web_query(competitor: Competitor, words: str) -> WebQuery:
    """Return words that are known to be public as a query: on one line, and with the competitor's name."""
    if competitor.name.casefold() not in words.casefold():
        words = f"{competitor.name} {words}"
    return WebQuery(" ".join(words.split())[:LONGEST_QUERY])


def _names_of(competitors: Sequence[Competitor]) -> Iterator[str]:
    for competitor in competitors:
        yield from (competitor.name, *competitor.aliases, competitor.domain, competitor.ticker)


def _terms(text: str) -> list[_Term]:
    """Return a text's numbers and words in order, without those that name nothing, such as "the" and "Q2"."""
    terms, characters = [], list(text)
    for quantity in find_quantities(text):
        if _is_specific(quantity, text):
            terms.append(_Term(quantity.value, quantity.unit, quantity.start, quantity.end))
        characters[quantity.start : quantity.end] = " " * (quantity.end - quantity.start)
    for word in LETTERS_AND_DIGITS.finditer("".join(characters)):
        if word[0].casefold() not in STOPWORDS:
            terms.append(_Term(base_form(word[0]), "", *word.span(), capitalised=not word[0].islower()))
    return sorted(terms, key=lambda term: term.start)


def _is_specific(quantity: Quantity, text: str) -> bool:
    """Return whether a quantity is a figure or a day, and not a word like "first", "March" or "two"."""
    if quantity.kind in ("ordinal", "period") or quantity.unit == "many":
        return False
    if quantity.kind == "date":
        return quantity.value % 100 != 0
    return not (text[quantity.start : quantity.end].isalpha() and quantity.value < 10)


def _vocabulary(texts: Iterable[str]) -> _Vocabulary:
    """Collect the words, numbers and names of the texts."""
    vocabulary, in_lower_case = _Vocabulary(), set()
    for text in texts:
        terms = _terms(text)
        for term in terms:
            vocabulary.values.add(term.value)
            vocabulary.amounts |= {(term.value, term.unit), (term.value, "")}
            if not term.capitalised:
                in_lower_case.add(term.value)
            elif not _opens_sentence(text, term.start):
                vocabulary.names.add(term.value)
        for first, second in pairwise(terms):
            is_name = (first.capitalised and second.capitalised) or first.value in _BEFORE_CODE_NAME
            if is_name and text[first.end : second.start] in (" ", "-"):
                vocabulary.name_pairs.add(frozenset((first.value, second.value)))
    vocabulary.names -= in_lower_case
    return vocabulary


def _opens_sentence(text: str, start: int) -> bool:
    """Return whether the word at `start` is the first of the text, or of a line or a sentence."""
    before = start
    while before and not text[before - 1].isalnum():
        before -= 1
    return not before or bool(_SENTENCE_BREAK.search(text, before, start))


def _is_ordinary(term: _Term) -> bool:
    return isinstance(term.value, str) and is_ordinary(term.value)


@cache
def _business_words() -> frozenset[str]:
    return frozenset(BUSINESS_WORDS.read_text("utf-8").split())


def _is_teams(term: _Term, team: _Vocabulary, typed: bool) -> bool:
    """Return whether the team's material holds a query's term, as a number or a name.

    Any word may be a code name, except one that is common in business news. Even that is a name if the team
    or the query capitalises it, other than to open a typed question.
    """
    is_capitalised = term.capitalised and not (typed and term.start == 0)
    return term.value in team.values and (
        is_capitalised or term.value in team.names or term.value not in _business_words()
    )


def _not_in(vocabulary: _Vocabulary, terms: Sequence[_Term]) -> list[_Term]:
    return [term for term in terms if (term.value, term.unit) not in vocabulary.amounts]


def _without(query: str, terms: Sequence[_Term]) -> str:
    """Return the query without the terms, and without the signs and word parts that are attached to them."""
    return " ".join(
        word[0]
        for word in re.finditer(r"\S+", query)
        if not any(term.start < word.end() and word.start() < term.end for term in terms)
    )
