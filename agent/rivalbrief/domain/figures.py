"""Figures read from a market export."""

import re
from collections import Counter
from datetime import date
from typing import Literal

from rivalbrief.domain.scope import Frozen

# Plans and prices, as read from a pricing page.


Billing = Literal["", "monthly", "annually"]
UNREAD = "not read: see the page"
"""Stands as `written` where a plan's price could not be read with confidence."""


class Offer(Frozen):
    """One row of a pricing page's table."""

    plan: str
    amount: float | None
    """None for a plan that names no price, such as "Contact sales"."""
    currency: str = ""
    """An ISO code, or the page's own sign where that stands for several, as "kr" does."""
    period: str = ""
    """What the amount pays for: "month", "year", "hour" and so on, or "once"."""
    unit: str = ""
    """What else it is charged by, such as "user" or "1M tokens"."""
    billing: Billing = ""
    written: str = ""
    """The amount as the page has it: "$29", "from 49 €" or "Contact sales"."""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """What stays the same when its amount changes."""
        return self.plan.casefold(), self.period, self.unit.casefold(), self.billing

    @property
    def terms(self) -> str:
        """Such as "per user per month, billed annually"."""
        per = [each if each == "once" else f"per {each}" for each in (self.unit, self.period) if each]
        return ", ".join(filter(None, [" ".join(per), self.billing and f"billed {self.billing}"]))

    @property
    def label(self) -> str:
        """The whole price in words."""
        joint = " " if self.unit or self.period else ", "
        return joint.join(filter(None, [self.written, self.terms]))


class EarlierPrice(Offer):
    until: date
    """The day on which the next price was first seen."""


class Price(Offer):
    """One price of one plan."""

    competitor: str
    seen: date
    """The last day on which the page showed it."""
    url: str
    since: date | None = None
    """The first day on which the page showed it."""
    earlier: tuple[EarlierPrice, ...] = ()
    """What it was before, newest first."""


class PriceChange(Frozen):
    """A price that changed, came or went between two looks at a page."""

    competitor: str
    plan: str
    day: date
    before: Offer | None
    after: Offer | None
    url: str


# What a competitor's job board shows.


class OpenRoles(Frozen):
    """How many roles were open on one day."""

    seen: date
    count: int


# Our own deals against a rival, as a CRM exports them.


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


UNDATED = "undated"


class Change(Frozen):
    """A figure against a comparable earlier one, computed by code."""

    basis: Literal["qoq", "yoy"]
    period: str
    value: float
    percent: float


class Figure(Frozen):
    """One number of one company, in base units."""

    metric: str
    period: str
    value: int | float
    currency: str | None = None
    source: str
    """File and row, such as "export.csv, row 212"."""
    period_end: date | None = None
    period_kind: Literal["year", "half", "quarter", "month", "day"] | None = None
    """A "day" is a figure at a date, or one whose span nothing states. None if it is undated."""
    stale: bool = False
    """The company's newest figure for this metric is too old to be called current."""
    changes: tuple[Change, ...] = ()
    conflicts: tuple[str, ...] = ()
    """Other rows or files that give another value for the same metric and period."""
    novelty: Literal["new", "restated"] | None = None
    """Set when this brief is the first to show the figure, or when its value has changed."""
    restated_from: int | float | None = None
    derived: bool = False
    """Computed from other figures, as a fourth quarter is from the year less nine months."""
    competitor: str = ""
    """Set where figures of several companies stand together."""

    @property
    def period_name(self) -> str:
        """The period for readers. A year and its last quarter end on one day, so a date gets its kind."""
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", self.period)
        has_span = self.period_kind not in (None, "day")
        return f"{self.period_kind} to {self.period}" if is_date and has_span else self.period


class QueryResult(Frozen):
    """One page of the answer to an SQL query, as recorded by code."""

    sql: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str | int | float | None, ...], ...]
    offset: int = 0
    next_offset: int | None = None
