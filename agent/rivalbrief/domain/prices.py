"""Plans and prices, as read from a pricing page."""

from datetime import date
from typing import Literal

from rivalbrief.domain.base import Frozen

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
