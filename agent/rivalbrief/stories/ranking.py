"""Scores an event from its own fields and its rival's tier, and counts the outlets that reported it."""

import math
from collections.abc import Iterable

from rivalbrief.classify.features import is_own
from rivalbrief.classify.statements import amounts_in
from rivalbrief.domain.news import Document, Event, Novelty, Stage
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.hosts import registered_domain
from rivalbrief.text.names import words
from rivalbrief.text.sentences import headline_of

SAME_OPENING = 20  # words
TIERS = {1: 1.45, 2: 1.2, 3: 1.0}
STAGES: dict[Stage, float] = {"announced": 1.0, "completed": 1.0, "rumoured": 0.75, "denied": 0.6}
NOVELTIES: dict[Novelty, float] = {"new": 1.0, "correction": 1.0, "update": 0.9}
STEP = 3.0  # how many times more an event scores for each point of weight
USUAL_WEIGHT = 2.0  # of an event that was stored without one
SMALL = 1.5  # the weight below which an event is a smaller update
COVERAGE = 0.6  # the power of the number of outlets: three double a score
PRIORITY = 1.8
# At the same estimated weight, these are major stories more often than other types. See docs/benchmarks.md.
UNDERRATED_TYPES = ("acquisition", "pricing", "workforce")
UNDERRATED = 1.2
USUAL_SUM = 7.3  # as a power of ten: twenty million


def score(event: Event, tier: int) -> float:
    """Score an event for ranking. A minor one scores below 1, and any other above 1."""
    value = importance(event.weight or USUAL_WEIGHT, event.outlets)
    value *= TIERS.get(tier, 1.0) * _size(event.headline)
    value *= UNDERRATED if event.type in UNDERRATED_TYPES else 1
    value *= STAGES[event.stage] * NOVELTIES[event.novelty] * (PRIORITY if event.priorities else 1)
    return round(value / (1 + value) if event.is_minor else value, 4)


def is_small(event: Event) -> bool:
    """Return whether an event is a smaller update: minor, or of little weight."""
    return event.is_minor or (event.weight or USUAL_WEIGHT) < SMALL


def importance(weight: float, outlets: int) -> float:
    """Score a story by its weight and its coverage, whoever the rival is.

    The rival's own word adds nothing, since it announces its small moves as readily as its large ones.
    """
    return float(STEP**weight * max(outlets, 1) ** COVERAGE)


def count_outlets(competitor: Competitor, articles: Iterable[Document]) -> int:
    """Count the independent outlets among a story's articles.

    Each site counts once, and so do all copies of one headline or opening. The rival's own do not count.
    """
    sites: set[str] = set()
    wordings: set[tuple[str, ...]] = set()
    for article in sorted(articles, key=lambda article: (not is_own(competitor, article), article.id)):
        opening = words(article.text[: 20 * SAME_OPENING])[:SAME_OPENING]
        wording = {tuple(words(headline_of(article.title))), tuple(opening)} - {()}
        if not wording & wordings and not is_own(competitor, article):
            sites.add(_site(article))
        wordings |= wording
    return len(sites)


def _site(article: Document) -> str:
    """Identify an article's outlet: its site, and any publisher that an aggregator adds to the title."""
    publisher = article.title.partition(headline_of(article.title))[2]
    return (registered_domain(article.url) + publisher) or article.url


def _size(headline: str) -> float:
    """Return a factor that grows with the headline's largest sum. Sums below 100,000 are prices: no bonus."""
    largest = max((abs(amount.value) for amount in amounts_in(headline) if amount.is_money), default=0)
    return 1 + 0.1 * min(3.0, math.log10(largest) - USUAL_SUM) if largest >= 100_000 else 1.0
