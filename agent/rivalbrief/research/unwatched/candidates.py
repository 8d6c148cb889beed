"""Gathers every unwatched name in our deals, notes and stored articles, with the places where it stands."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property
from itertools import groupby

from rivalbrief.classify.company_names import (
    Part,
    Sighting,
    company_probability,
    deal_sighting,
    is_site_of,
    key_of,
    part_of,
    sightings_in,
)
from rivalbrief.domain.figures import Deal
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.research.unwatched.market import Market, MarketArticle, known_spans
from rivalbrief.text.hosts import registered_domain
from rivalbrief.text.names import telltales, words
from rivalbrief.text.sentences import Span, opening_sentences, sentence_spans
from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.evidence import REFERS_BACK

DEALS_COUNT_FOR = timedelta(365)
MOST_NOTE_SENTENCES = 3_000  # of the newest notes


@dataclass(frozen=True)
class Appearance:
    """An unwatched name in one sentence of an article or a note."""

    sighting: Sighting
    beside: dict[Span, Competitor]
    """Where the sentence names us or a watched rival."""
    address: str
    """The article's address, or the note's path."""
    article: MarketArticle | None = None
    stands_for: str = ""
    """The name, where the sentence has only words such as "It" or "The company" for it."""

    @cached_property
    def part(self) -> Part:
        """The part that the sentence gives to the name."""
        return part_of(self.sighting, list(self.beside))


@dataclass
class Candidate:
    """One unwatched name, with all that bears on it."""

    name: str
    deals: list[Deal] = field(default_factory=list)
    appearances: list[Appearance] = field(default_factory=list)

    def company_probability(self, embedder: Embedder | None) -> float:
        """Return the probability that it is a trading company, by the texts that have just this name."""
        key = key_of(self.name)
        exact = (seen for seen in self.appearances if key_of(seen.sighting.name) == key)
        texts = [
            ([seen.sighting for seen in group], address)
            for address, group in groupby(exact, key=lambda seen: seen.address)
        ]
        readings = [texts, [([deal_sighting(self.name)], "")] if self.deals else []]
        return max(company_probability(self.name, texts, embedder) for texts in readings if texts)

    @property
    def site(self) -> str:
        """The domain of a site that is named after it and has an article that names it, if there is one."""
        addresses = dict.fromkeys(seen.address for seen in self.appearances if seen.article)
        return next((registered_domain(url) for url in addresses if is_site_of(self.name, url)), "")


def gather_candidates(market: Market, articles: Sequence[MarketArticle]) -> list[Candidate]:
    """Return a candidate for each name that is not ours, a watched rival's, a customer's or dismissed."""
    services = market.services
    candidates: dict[str, Candidate] = {}
    for seen in (*_in_articles(articles), *_in_notes(market)):
        name = seen.stands_for or seen.sighting.name
        candidates.setdefault(key_of(name), Candidate(name)).appearances.append(seen)
    since = services.before - DEALS_COUNT_FOR
    for name, deals in services.notes.unwatched_deals().items():
        if recent := [deal for deal in deals if (deal.closed or date.max) >= since]:
            candidates.setdefault(key_of(name), Candidate(name)).deals = recent
    _join_longer_names(candidates)
    _join_short_forms(candidates)
    customers = set(map(key_of, services.notes.customers()))
    ruled_out = _ruled_out(market)
    return [
        candidate
        for key, candidate in candidates.items()
        if key
        and not any(is_same_company(key, other) for other in ruled_out[key.partition(" ")[0]])
        and (candidate.deals or key not in customers)
    ]


def is_same_company(key: str, other_key: str) -> bool:
    """Return whether two names' keys are equal, or one only adds words to the other."""
    return f"{key} ".startswith(f"{other_key} ") or f"{other_key} ".startswith(f"{key} ")


def _ruled_out(market: Market) -> dict[str, list[str]]:
    """Return the keys of the names that are no new rivals, by their first word.

    A name inside a rival's description is taken to be its product, as in "Coding agents (Devra)".
    """
    names = [market.company.name, *market.company.not_rivals]
    for rival in market.services.competitors:
        products = (sighting.name for sighting in sightings_in(rival.description) if sighting.start)
        names += [rival.name, *rival.aliases, rival.ticker, rival.domain, *rival.exclude]
        names += [name for name in products if not name.isupper()]
    keys = defaultdict(list)
    for key in filter(None, map(key_of, names)):
        keys[key.partition(" ")[0]].append(key)
    return keys


def _in_articles(articles: Sequence[MarketArticle]) -> Iterator[Appearance]:
    for article in articles:
        for sentence, sightings in groupby(article.sightings, key=lambda sighting: sighting.sentence):
            beside = known_spans(sentence, article.known)
            for sighting in sightings:
                if not _overlaps(sighting, beside):
                    yield Appearance(sighting, beside, article.document.url, article)
        yield from _referring_back(article)


def _referring_back(article: MarketArticle) -> Iterator[Appearance]:
    """Yield the sentences that carry on about an article's unwatched subject, and name us or a rival.

    The subject opens both the headline and the text. It lasts while each sentence opens with it or with "It".
    """
    subject = next(
        (sighting.name for sighting in article.sightings if sighting.in_title and not sighting.start), ""
    )
    if not (subject and article.known) or any(known_spans(part, article.known) for part in article.lead):
        return
    text = article.document.text
    for place, (start, end) in enumerate(opening_sentences(text)):
        sentence = text[start:end]
        if not (place and (pronoun := REFERS_BACK.match(sentence))):
            if not sentence.startswith(subject):
                return
        elif beside := known_spans(sentence, article.known):
            yield Appearance(
                Sighting(sentence, *pronoun.span()), beside, article.document.url, article, subject
            )


def _in_notes(market: Market) -> Iterator[Appearance]:
    left = MOST_NOTE_SENTENCES
    for note in market.services.notes.newest_first():
        known = [(run, company) for company in market.known_in(note.text) for run in telltales(company)]
        for start, end in sentence_spans(note.text)[:left]:
            left -= 1
            sentence = note.text[start:end].lstrip("-*#> ").replace("**", "")
            if sightings := sightings_in(sentence):
                folded = " ".join(words(sentence))
                beside = known_spans(sentence, [company for run, company in known if run in folded])
                unwatched = (sighting for sighting in sightings if not _overlaps(sighting, beside))
                yield from (Appearance(sighting, beside, note.path) for sighting in unwatched)
        if not left:
            return


def _overlaps(sighting: Sighting, spans: dict[Span, Competitor]) -> bool:
    return any(start < sighting.end and sighting.start < end for start, end in spans)


def _join_longer_names(candidates: dict[str, Candidate]) -> None:
    """Count "Acme Cloud" and "Acme CEO Ann Lee" for Acme, if that is a candidate and no ordinary word."""
    for key in list(candidates):
        first = key.partition(" ")[0]
        if first != key and first in candidates and len(first) > 3 and not is_ordinary(first):
            longer = candidates.pop(key)
            candidates[first].appearances += longer.appearances
            candidates[first].deals += longer.deals


def _join_short_forms(candidates: dict[str, Candidate]) -> None:
    """Count "Eku" for Eku Energy and "GM" for General Motors, if most texts with the one have the other."""
    for key, candidate in list(candidates.items()):
        if len(words := key.split()) < 2:
            continue
        addresses = {seen.address for seen in candidate.appearances}
        for short_key in (words[0], "".join(word[0] for word in words)):
            if not (short := candidates.get(short_key)) or short.deals:
                continue
            short_addresses = {seen.address for seen in short.appearances}
            if 2 * len(short_addresses & addresses) >= len(short_addresses):
                candidate.appearances += candidates.pop(short_key).appearances
