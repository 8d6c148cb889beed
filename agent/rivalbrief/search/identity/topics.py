"""Whether a passage fits a company's description better than it fits some other line of life."""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

from rivalbrief.models.protocols import Embedder

KINDRED = 0.4  # a topic this far from the average towards the description's closest is the company's own


class Misfit(NamedTuple):
    """How much closer a passage is to a foreign topic, in standard deviations, which suits any model."""

    topic: str
    commercial: bool
    over_description: float
    over_business: float
    """Against what any company does, since a lawsuit or a new chief fits no description."""


def misfit(embedder: Embedder, description: str, passage: str) -> Misfit:
    business, trades = _topics()["business"], _topics()["trades"]
    topics = trades + _topics()["life"]
    text, company, *_ = embedder.embed([passage, description])
    vectors = embedder.embed(topics)
    kinship, closeness = vectors @ company, vectors @ text
    own = kinship >= kinship.mean() + KINDRED * (kinship.max() - kinship.mean()) - 1e-6
    fit = max(float(text @ company), float(closeness[own].max()))
    foreign = int((closeness - 2 * own).argmax())
    best, spread = float(closeness[foreign]), float(closeness.std()) or 1.0
    general = float((embedder.embed(business) @ text).max())
    return Misfit(topics[foreign], foreign < len(trades), (best - fit) / spread, (best - general) / spread)


@cache
def _topics() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_name("topics.toml").read_text("utf-8"))
