"""An event's weight in the brief, from tier, materiality and novelty. Never from how often it was told."""

import math

from rivalbrief.domain.news import Event, EventType, Novelty, Stage
from rivalbrief.stories.features import amounts_in
from rivalbrief.text.words import holds

TIERS = {1: 2.0, 2: 1.4, 3: 1.0}
TYPES: dict[EventType, float] = {
    "pricing": 9, "acquisition": 8.5, "funding": 7, "incident": 7, "workforce": 7, "results": 6, "legal": 5.5,
    "customer": 5, "partnership": 5, "expansion": 4.5, "product": 4, "leadership": 3, "other": 0.2,
}  # fmt: skip
STAGES: dict[Stage, float] = {"announced": 1.0, "completed": 1.0, "rumoured": 0.75, "denied": 0.6}
NOVELTIES: dict[Novelty, float] = {"new": 1.0, "correction": 1.0, "update": 0.8}
WORDING: dict[
    EventType, dict[str, float]
] = {  # a word list, and the factor for a headline that holds one of it
    "product": {"launches": 1.5},
    "leadership": {"top_posts": 2.4, "senior_posts": 1.5},
    "other": {"corporate_moves": 2.0},
}
SELDOM_PRICED = ("partnership", "customer", "expansion")  # here a large sum says more than in a funding round


def weight(event: Event, tier: int) -> float:
    """At least 1 for any typed event and less for `other`, which therefore never leads."""
    factors = (factor for name, factor in WORDING.get(event.type, {}).items() if holds(event.headline, name))
    materiality = TYPES[event.type] * max(factors, default=1.0) * _size(event)
    return round(TIERS.get(tier, 1.0) * materiality * STAGES[event.stage] * NOVELTIES[event.novelty], 3)


def _size(event: Event) -> float:
    """A factor that grows with each power of ten. 1 for twenty million, and where no sum is named."""
    amounts, quote = amounts_in(event.headline), event.evidence[0].quote
    if not amounts and not holds(quote, "other_sums"):
        amounts = amounts_in(quote)
    largest = max((abs(value) for unit, value in amounts if unit not in ("%", "people")), default=0)
    if not largest or event.type in ("pricing", "product", "leadership", "other"):
        return 1.0
    powers = min(3.0, max(-1.5, math.log10(largest) - 7.3))
    if powers < 0:
        return 1 + 0.3 * powers
    return 1 + powers * (0.4 if event.type in SELDOM_PRICED else 0.25)
