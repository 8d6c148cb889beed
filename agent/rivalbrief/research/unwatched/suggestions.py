"""Weighs the reasons for each unwatched name, and lists the likeliest rivals.

Each reason has a strength from 0 to 1. A name's score is the chance that any of them holds, reduced by the
doubt that the name is a company's.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from rivalbrief.classify.company_names import company_probability, is_site_of, key_of
from rivalbrief.classify.features import is_own
from rivalbrief.domain.figures import WinLoss
from rivalbrief.domain.scope import digest
from rivalbrief.domain.unwatched import Reason, Suggestion
from rivalbrief.research.unwatched.candidates import Appearance, Candidate, gather_candidates, is_same_company
from rivalbrief.research.unwatched.market import Market, MarketArticle, known_spans
from rivalbrief.text.hosts import registered_domain

LOST_DEAL, OTHER_DEAL = 0.6, 0.3
NOTE, BESIDE_US, BESIDE_RIVAL = 0.55, 0.85, 0.65
ANY_TRADE = 0.3  # the share of that last strength which is left in an article that does not fit our market
NEWS = (0.6, 0.25, 0.1)  # of the best-fitting articles, in order
MOST_OF_A_KIND = 2
AS_RIVAL = 0.5  # the probability from which a sentence counts as naming a rival
LEAST_FIT = 0.15
# The probabilities of being a company from which a name is listed, and from which its score is not reduced.
MAY_BE_COMPANY, SURELY_COMPANY = 0.35, 0.7
# How much likelier a name is to be a company's, once a reason of each kind calls it a rival.
AS_STATED = {"deals": 3.0, "notes": 2.5, "beside": 1.5}
# A site is its namesake's blog if this share of its articles lead with that name, or if less than the second
# share lead with another company's.
OWN_SITE, OTHERS_NEWS = 0.12, 0.25
MOST_SAMPLED = 30  # of a site's articles


class Weighed(NamedTuple):
    """A reason and its strength."""

    strength: float
    reason: Reason


def find_suggestions(market: Market, articles: Sequence[MarketArticle], least: float) -> list[Suggestion]:
    """Return the unwatched companies that score at least `least`, the likeliest rival first.

    Raises `ServiceError` if an embeddings server fails.
    """
    candidates = gather_candidates(market, articles)
    posts, publishers = _sites(candidates, articles)
    all_posts = {article for own in posts.values() for article in own}
    news_suffices = _any_holds(strength * market.best_fit for strength in NEWS) >= least
    found = []
    for candidate in candidates:
        stated = [*_deal_reasons(candidate), *_note_reasons(candidate), *_comparisons(market, candidate)]
        own = posts.get(candidate.name, [])
        led = [article for article in _articles_led_by(candidate) if article not in all_posts]
        if not (stated or (news_suffices and (led or own) and candidate.name not in publishers)):
            continue
        likelier = max((AS_STATED[reason.kind] for _, reason in stated), default=1)
        is_company = candidate.company_probability(market.services.embedder) * likelier
        if is_company < MAY_BE_COMPANY:
            continue
        weighed = [*stated, *_news_reasons(market, candidate, [*led, *own], stated)]
        score = _any_holds(strength for strength, _ in weighed) * min(1.0, is_company / SURELY_COMPANY)
        if score >= least:
            found.append(
                Suggestion(
                    id=digest("suggestion", market.services.before, key_of(candidate.name)),
                    name=candidate.name,
                    score=round(score, 3),
                    reasons=tuple(reason for _, reason in weighed),
                    lost=sum(deal.outcome == "lost" for deal in candidate.deals),
                )
            )
    return _each_company_once(sorted(found, key=lambda suggestion: (-suggestion.score, suggestion.name)))


def _any_holds(strengths: Iterator[float]) -> float:
    return 1 - math.prod(1 - strength for strength in strengths)


def _deal_reasons(candidate: Candidate) -> Iterator[Weighed]:
    """Yield the totals of our deals against a name. No deal's name, account or amount is given."""
    record = WinLoss(deals=tuple(candidate.deals))
    if not record.total:
        return
    counts = {"lost": record.lost, "won": record.won, "open": record.open}
    text = "Our deals against it: " + ", ".join(f"{number} {end}" for end, number in counts.items() if number)
    if record.loss_reasons:
        text += f". Commonest reason for a loss: {record.loss_reasons[0][0].rstrip('.')}"
    strength = 1 - (1 - LOST_DEAL) ** record.lost * (1 - OTHER_DEAL) ** (record.won + record.open)
    yield Weighed(strength, Reason(kind="deals", text=f"{text}.", paths=tuple(record.paths)))


def _note_reasons(candidate: Candidate) -> Iterator[Weighed]:
    """Yield a reason if our notes speak of a name as a rival. They are cited, and not quoted."""
    notes = [seen for seen in candidate.appearances if not seen.article and seen.part.rival >= AS_RIVAL]
    if notes := sorted(notes, key=lambda seen: -seen.part.rival)[:MOST_OF_A_KIND]:
        paths = tuple(dict.fromkeys(seen.address for seen in notes))
        reason = Reason(kind="notes", text="Our notes speak of it as a rival.", paths=paths)
        yield Weighed(_any_holds(NOTE * seen.part.rival for seen in notes), reason)


def _comparisons(market: Market, candidate: Candidate) -> list[Weighed]:
    """Return the strongest sentences that set a name beside us or a watched rival, one to an article.

    A rival may have rivals in other trades than ours, so the article's fit to our market counts too.
    """
    by_address: dict[str, Weighed] = {}
    for seen in candidate.appearances:
        if not (seen.article and seen.beside and seen.part.rival >= AS_RIVAL and seen.article.is_safe):
            continue
        if market.us in seen.beside.values():
            strength, whom = BESIDE_US, "us"
        else:
            strength = BESIDE_RIVAL * (ANY_TRADE + (1 - ANY_TRADE) * market.fit(seen.article))
            whom = " and ".join(list(dict.fromkeys(rival.name for rival in seen.beside.values()))[:2])
        evidence = seen.article.evidence(seen.sighting.sentence)
        weighed = Weighed(
            strength * seen.part.rival, Reason(kind="beside", text=f"Named beside {whom}:", evidence=evidence)
        )
        by_address[seen.address] = max(weighed, by_address.get(seen.address, weighed), key=_strength)
    return _strongest_distinct(list(by_address.values()))[:MOST_OF_A_KIND]


def _articles_led_by(candidate: Candidate) -> list[MarketArticle]:
    """Return the articles whose headline or first sentence has a name early, before any watched name."""
    articles = []
    for seen in candidate.appearances:
        article, sentence, start = seen.article, seen.sighting.sentence, seen.sighting.start
        if article and sentence in article.lead and not any(first < start for first, _ in seen.beside):
            earlier = sum(other.sentence == sentence and other.start < start for other in article.sightings)
            if earlier <= 1 and not any(is_own(rival, article.document) for rival in article.known):
                articles.append(article)
    return list(dict.fromkeys(articles))


def _news_reasons(
    market: Market, candidate: Candidate, articles: Sequence[MarketArticle], stated: Sequence[Weighed]
) -> Iterator[Weighed]:
    """Yield the headlines of a name's articles that best fit our market.

    They count less as far as its sentences make it an investor, a customer or a product.
    """
    trades = 1.0 if stated else _not_a_bystander(candidate.appearances)
    fitting = [
        Weighed(fit, Reason(kind="news", text="In our market:", evidence=article.evidence(article.lead[0])))
        for article in articles
        if (fit := market.fit(article) * trades) >= LEAST_FIT and article.lead[0] and article.is_safe
    ]
    quoted = {reason.evidence.quote for _, reason in stated if reason.evidence}
    for most, (fit, reason) in zip(NEWS, _strongest_distinct(fitting), strict=False):
        if reason.evidence and reason.evidence.quote not in quoted:
            yield Weighed(most * fit, reason)


def _not_a_bystander(appearances: Sequence[Appearance]) -> float:
    """Return the probability that a name is no investor, customer or product, by its clearest sentences."""
    parts = (seen.part for seen in appearances[:12])
    doubts = sorted((part.investor + part.customer + part.product for part in parts), reverse=True)
    return 1 - fmean(doubts[: 1 + len(doubts) // 2])


def _sites(
    candidates: Sequence[Candidate], articles: Sequence[MarketArticle]
) -> tuple[dict[str, list[MarketArticle]], set[str]]:
    """Return the posts on each candidate's own site by its name, and the names of the publishers.

    A company's posts lead with its name or, like its guides, with none. A publisher's lead with others'.
    """
    by_site = defaultdict(list)
    for article in articles:
        by_site[registered_domain(article.document.url)].append(article)
    posts, publishers = {}, set()
    for candidate in candidates:
        if site := candidate.site:
            leading = {
                seen.article
                for seen in candidate.appearances
                if seen.article and seen.sighting.sentence in seen.article.lead
            }
            on_site = by_site[site]
            sample = on_site[:MOST_SAMPLED]
            leads_with_itself = len(leading.intersection(on_site)) >= OWN_SITE * len(on_site)
            if leads_with_itself or sum(map(_leads_with_another, sample)) < OTHERS_NEWS * len(sample):
                posts[candidate.name] = on_site
            else:
                publishers.add(candidate.name)
    return posts, publishers


def _leads_with_another(article: MarketArticle) -> bool:
    """Return whether an article's headline or first sentence names a company besides its site's own."""
    url = article.document.url
    return any(known_spans(sentence, article.known) for sentence in article.lead) or any(
        company_probability(sighting.name, [([sighting], url)], None) >= MAY_BE_COMPANY
        for sighting in article.sightings
        if sighting.sentence in article.lead and not is_site_of(sighting.name, url)
    )


def _strength(weighed: Weighed) -> float:
    return weighed.strength


def _strongest_distinct(reasons: Sequence[Weighed]) -> list[Weighed]:
    """Sort reasons by strength, and keep one of those that quote the same words, as syndicated copies do."""
    by_quote: dict[str, Weighed] = {}
    for weighed in sorted(reasons, key=_strength, reverse=True):
        assert weighed.reason.evidence
        by_quote.setdefault(weighed.reason.evidence.quote, weighed)
    return list(by_quote.values())


def _each_company_once(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    kept: list[Suggestion] = []
    for suggestion in suggestions:
        if not any(is_same_company(key_of(suggestion.name), key_of(other.name)) for other in kept):
            kept.append(suggestion)
    return kept
