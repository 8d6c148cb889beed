"""Our own deals against a rival, as a CRM exports them."""

from collections import Counter
from datetime import date
from typing import Literal

from rivalbrief.domain.base import Frozen


class Deal(Frozen):
    name: str
    outcome: Literal["won", "lost", "open"]
    rivals: tuple[str, ...]
    """As the export writes them."""
    closed: date | None = None
    amount: str = ""
    """As the export writes it."""
    reason: str = ""
    path: str
    place: str
    """Such as "row 2"."""


class WinLoss(Frozen):
    """Our record against one rival."""

    deals: tuple[Deal, ...] = ()
    """Newest first."""

    @property
    def won(self) -> int:
        return sum(deal.outcome == "won" for deal in self.deals)

    @property
    def lost(self) -> int:
        return sum(deal.outcome == "lost" for deal in self.deals)

    @property
    def win_rate(self) -> float | None:
        """Of the closed deals, from 0 to 1."""
        return self.won / (self.won + self.lost) if self.won or self.lost else None

    @property
    def loss_reasons(self) -> list[tuple[str, int]]:
        """Each with its number of deals, the commonest first."""
        reasons = [deal.reason for deal in self.deals if deal.outcome == "lost" and deal.reason]
        spelling = {reason.casefold(): reason for reason in reversed(reasons)}
        return Counter(spelling[reason.casefold()] for reason in reasons).most_common()

    @property
    def last_closed(self) -> date | None:
        closed = (deal.closed for deal in self.deals if deal.closed and deal.outcome != "open")
        return max(closed, default=None)

    @property
    def paths(self) -> list[str]:
        return sorted({deal.path for deal in self.deals})

    def summary(self, rival: str) -> str:
        still_open = len(self.deals) - self.won - self.lost
        text = f"Deals against {rival}: won {self.won}, lost {self.lost}"
        text += f", {still_open} open" if still_open else ""
        text += "." if self.win_rate is None else f" (win rate {self.win_rate:.0%})."
        reasons = ", ".join(f"{reason} ({count})" for reason, count in self.loss_reasons[:8])
        return f"{text} Loss reasons: {reasons}." if reasons else text
