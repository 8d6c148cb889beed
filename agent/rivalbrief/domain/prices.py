"""Plans and prices, as read from a pricing page."""

from datetime import date

from rivalbrief.domain.base import Frozen


class Price(Frozen):
    """One price of one plan."""

    competitor: str
    plan: str
    amount: float | None
    """None for a plan that names no price."""
    currency: str = ""
    period: str = ""
    unit: str = ""
    seen: date
    url: str
