"""Reduces a report to what distinguishes one story from another: its words, names, amounts and dates."""

import datetime as dt
import re
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from rivalbrief.classify.features import SUMMARY_WORDS, is_own, summary_of
from rivalbrief.domain.news import Document, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.hosts import host_of
from rivalbrief.text.markup import UNSPACED
from rivalbrief.text.names import COMPANY, LEGAL, masked
from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.text.sentences import headline_of
from rivalbrief.text.words import base_form, content_words, is_ordinary, is_title_case, word_list

CONTEXT = 700  # characters of an article's opening
ROUNDING = Decimal("0.03")  # "$90 million" agrees with "$89.4 million"

TOKEN = re.compile(r"[^\W\d_]+")
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
CAPITALISED = re.compile(r"\b(?=[a-z]?[A-ZÀ-Þ])\w{2,}")
WITHIN_SENTENCE = re.compile(r"[^\s.!?:“\"‘']\s*$")
BRANDED = re.compile(r"\b([A-Z]\w+) (?=([A-Z\d]\w*))")
NUMBERED = re.compile(
    r"\b([A-Z][A-Za-z]*)[ ‑-]?v?(\d{1,4}(?:\.\d+)*)\b(?![,.]\d|\s?%)|\b((?i:series)) ([A-H])\b"
)


class StatedAmount(NamedTuple):
    """A sum of money, a percentage or a plain number that a report states."""

    unit: str
    """A currency, `%`, or nothing for a plain number."""
    value: Decimal

    @property
    def is_money(self) -> bool:
        """Whether its unit is a currency."""
        return self.unit not in ("", "%")

    def agrees(self, other: "StatedAmount") -> bool:
        """Return whether two amounts are the same apart from rounding."""
        slack = ROUNDING * max(abs(self.value), abs(other.value))
        return self.unit == other.unit and abs(self.value - other.value) <= slack


@dataclass(frozen=True, eq=False)
class NewsStatement:
    """A report's headline and opening, parsed for comparison, with the company's name masked."""

    headline: str
    summary: str
    """The headline and the first words after it."""
    day: dt.date
    type: EventType
    url: str
    site: str
    own: bool
    """Whether it is from the company's own site or feed."""
    tokens: frozenset[str]
    """Every word of the headline, as written."""
    form: frozenset[str]
    """The tokens that are not names: what two headlines written to one pattern have in common."""
    key_words: frozenset[str]
    """The headline's content words. The other `key_` fields are the headline's too."""
    words: frozenset[str]
    context: frozenset[str]
    """Every content word, also past the summary."""
    key_phrases: frozenset[tuple[str, str]]
    phrases: frozenset[tuple[str, str]]
    """The pairs of neighbouring words in the summary, such as ("phase", "two")."""
    key_names: frozenset[str]
    names: frozenset[str]
    key_amounts: frozenset[StatedAmount]
    amounts: frozenset[StatedAmount]
    dates: frozenset[int]
    """Month * 100 + day, with day 0 for a month alone."""
    editions: frozenset[tuple[str, str]]
    """Numbered things in the headline, such as ("lumen", "2.5") and ("Q", "3")."""
    brands: frozenset[tuple[str, str]]
    """Each name in the headline with the capitalised word or number after it, as in ("lumen", "voice")."""
    english: bool


def statement_of(
    competitor: Competitor,
    headline: str,
    quote: str,
    day: dt.date,
    kind: EventType,
    url: str,
    own: bool = False,
) -> NewsStatement:
    """Build a statement from a finding's headline and quote."""
    headline, quote = masked(headline_of(headline), competitor), masked(quote[:CONTEXT], competitor)
    lead = " ".join(quote.removeprefix(headline).lstrip(". ").split()[:SUMMARY_WORDS])
    return _statement(headline, lead, quote, day, kind, url, own)


def article_statement(competitor: Competitor, document: Document, kind: EventType) -> NewsStatement:
    """Build a statement from an article's title and opening, reusing the summary that relevance embedded."""
    headline = masked(headline_of(document.title), competitor)
    lead = summary_of(competitor, document).removeprefix(headline).removeprefix(". ")
    day, own = document.published or dt.date.min, is_own(competitor, document)
    return _statement(headline, lead, document.text[:CONTEXT], day, kind, document.url, own)


def amounts_in(text: str) -> frozenset[StatedAmount]:
    """Find the sums of money, percentages and plain numbers in a text."""
    return _amounts(find_quantities(text))


def dates_in(text: str) -> frozenset[int]:
    """Find the dates in a text, each as month * 100 + day, with day 0 for a month alone."""
    return _dates(find_quantities(text))


def unmatched(amounts: frozenset[StatedAmount], known: frozenset[StatedAmount]) -> list[StatedAmount]:
    """Return the amounts that agree with none of the known ones."""
    return [amount for amount in amounts if not any(map(amount.agrees, known))]


def _statement(
    headline: str, lead: str, text: str, day: dt.date, kind: EventType, url: str, own: bool
) -> NewsStatement:
    summary = f"{headline}. {lead}" if lead else headline
    key_words, words = _words(headline), _words(summary)
    lower_case = {base_form(word) for word in TOKEN.findall(f"{headline} {text}") if word.islower()}
    names = (_proper(headline) | _proper(lead)) - lower_case
    tokens = frozenset(TOKEN.findall(headline.casefold()))
    in_headline, in_lead = find_quantities(headline), find_quantities(lead)
    common = [word for word in TOKEN.findall(summary) if not word[0].isupper()]
    return NewsStatement(
        headline=headline,
        summary=summary,
        day=day,
        type=kind,
        url=url,
        site=host_of(url),
        own=own,
        tokens=tokens,
        form=frozenset(word for word in tokens if base_form(word) not in names),
        key_words=key_words,
        words=words,
        context=words | _words(text),
        key_phrases=_phrases(headline),
        phrases=_phrases(summary),
        key_names=key_words & names,
        names=words & names,
        key_amounts=_amounts(in_headline),
        amounts=_amounts([*in_headline, *in_lead]),
        dates=_dates([*in_headline, *in_lead]),
        editions=_editions(headline, in_headline),
        brands=frozenset(
            (base_form(name), base_form(word))
            for name, word in BRANDED.findall(headline)
            if base_form(name) in names
        ),
        english=2 * sum(map(is_ordinary, common)) >= len(common) and not UNSPACED_RUN.search(summary),
    )


def _words(text: str) -> frozenset[str]:
    """Return a text's content words. In a script without spaces, each pair of characters is a word."""
    pairs = {run[at : at + 2] for run in UNSPACED_RUN.findall(text) for at in range(len(run) - 1)}
    return frozenset((content_words(UNSPACED_RUN.sub(" ", text)) | pairs) - {COMPANY.casefold()})


def _phrases(text: str) -> frozenset[tuple[str, str]]:
    """Return the pairs of neighbouring words that are both content words or both capitalised."""
    return frozenset(
        (base_form(first), base_form(second))
        for first, second in pairwise(re.findall(r"\w+|[.,:;]", text))
        if COMPANY not in (first, second)
        and ((content_words(first) and content_words(second)) or (first.istitle() and second.istitle()))
    )


def _proper(text: str) -> set[str]:
    """Return a text's names: capitalised words that are in no dictionary or, in prose, open no sentence."""
    text, names = UNSPACED_RUN.sub(" ", text), set()
    capitals_count = not is_title_case(text.replace(COMPANY, ""))
    for word in CAPITALISED.finditer(text):
        within = capitals_count and WITHIN_SENTENCE.search(text, max(0, word.start() - 3), word.start())
        if within or not is_ordinary(word[0]):
            names.add(base_form(word[0]))
    return names - word_list("calendar") - set(LEGAL.split("|"))


def _amounts(quantities: list[Quantity]) -> frozenset[StatedAmount]:
    """Return the amounts among quantities, without years and without "one", which seldom counts anything."""
    amounts = set()
    for quantity in quantities:
        is_plain = quantity.kind == "number" and not quantity.unit
        is_count = is_plain and quantity.value != 1 and not _is_year(quantity)
        if is_count or quantity.kind in ("money", "percent"):
            amounts.add(StatedAmount(quantity.unit, quantity.value))
    return frozenset(amounts)


def _dates(quantities: list[Quantity]) -> frozenset[int]:
    return frozenset(int(quantity.value) for quantity in quantities if quantity.kind == "date")


def _is_year(number: Quantity) -> bool:
    return 1990 <= number.value <= 2060 and number.end - number.start != len("2,000")


def _editions(headline: str, quantities: list[Quantity]) -> frozenset[tuple[str, str]]:
    numbered = {
        ((name or series).casefold(), number or letter)
        for name, number, series, letter in NUMBERED.findall(headline)
    }
    editions = {(name, number) for name, number in numbered if name not in word_list("calendar")}
    periods = [quantity for quantity in quantities if quantity.kind == "period"]
    return frozenset(editions | {(period.unit.casefold(), str(period.value)) for period in periods})
