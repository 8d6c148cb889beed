"""An event's weight in the brief, from tier, materiality and novelty. Never from how often it was told."""

import math
import re

from rivalbrief.domain.news import Event, EventType, Novelty, Stage
from rivalbrief.parsing.words import holds
from rivalbrief.stories.accounts import amounts_in

TIERS = {1: 2.0, 2: 1.4, 3: 1.0}
TYPES: dict[EventType, float] = {
    "acquisition": 8, "pricing": 9, "funding": 7, "incident": 7, "workforce": 7, "product": 6, "results": 6,
    "legal": 5.5, "leadership": 4, "customer": 5, "partnership": 5, "expansion": 4.5, "other": 0.2,
}  # fmt: skip
STAGES: dict[Stage, float] = {"announced": 1.0, "completed": 1.0, "rumoured": 0.75, "denied": 0.6}
NOVELTIES: dict[Novelty, float] = {"new": 1.0, "correction": 1.0, "update": 0.8}
NEW_CHIEF = re.compile(r"(?i)\b(?:ceo|chief executive)\b")


def weight(event: Event, tier: int) -> float:
    """At least 1 for any typed event and less for `other`, which therefore never leads."""
    materiality = TYPES[event.type] * (1 + 0.2 * _size(event))
    if event.type == "leadership" and NEW_CHIEF.search(event.headline):
        materiality *= 1.8
    if event.type == "other":
        materiality = TYPES["other"] * (2 if holds(event.headline, "corporate_moves") else 1)
    return round(TIERS.get(tier, 1.0) * materiality * STAGES[event.stage] * NOVELTIES[event.novelty], 3)


def _size(event: Event) -> float:
    """Powers of ten above or below twenty million. 0 where no sum of money is named."""
    amounts = amounts_in(event.headline) or amounts_in(event.evidence[0].quote)
    largest = max((abs(value) for unit, value in amounts if unit != "%"), default=0)
    if not largest or event.type in ("pricing", "product"):
        return 0.0
    return min(3.0, max(-1.5, math.log10(largest) - 7.3))
