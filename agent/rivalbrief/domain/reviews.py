"""What a recap and a battlecard hold besides their competitors' events, figures, prices and notes."""

from typing import Literal

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.deals import WinLoss
from rivalbrief.domain.news import Evidence
from rivalbrief.domain.prices import PriceChange


class Arc(Frozen):
    """One story from its first turn to its last, under every rival that it concerns."""

    lead: str
    """The id of the event that heads it."""
    events: tuple[str, ...]
    """The ids of all its turns, oldest first."""


class Direction(Frozen):
    """A model's reading of where a rival is heading. Interpretation, and labelled as such."""

    competitor: str
    text: str
    events: tuple[str, ...]
    """The ids of the events that it rests on."""


class Recap(Frozen):
    period: str
    """The name of its folder: "2026-Q2", "2026-05" or "2026-04-10_2026-05-20"."""
    arcs: tuple[Arc, ...] = ()
    """The weightiest first."""
    directions: tuple[Direction, ...] = ()
    price_changes: tuple[PriceChange, ...] = ()


class Tactic(Frozen):
    """A model's advice for a sales call. Interpretation, and labelled as such."""

    kind: Literal["win", "objection", "question"]
    text: str
    response: str = ""
    """What to say to an objection."""
    grounds: tuple[str, ...]
    """The sources of the facts that it rests on, as the card names them."""


class Battlecard(Frozen):
    self_description: Evidence | None = None
    deals: WinLoss = WinLoss()
    price_changes: tuple[PriceChange, ...] = ()
    tactics: tuple[Tactic, ...] = ()
