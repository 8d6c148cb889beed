"""Numbers about competitors: prices, open roles, our deals against them, and figures from market exports."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

from pydantic import Field, model_validator

from rivalbrief.domain.money import Money
from rivalbrief.domain.scope import Frozen

Billing = Literal["", "monthly", "annually"]
Outcome = Literal["won", "lost", "open", "unknown"]
UNREAD = "not read: see the page"
"""The `written` of an offer whose price could not be read with confidence."""
UNDATED = "undated"
"""The `period` of a figure whose export gives none."""
FEWEST_FOR_A_RATE, TOO_FEW = 5, "too few for a win rate"
QUARTERS_TOLD, REASONS_TOLD = 4, 8


class Offer(Frozen):
    """One plan's price, as a pricing page gives it."""

    plan: str
    """The plan's name."""
    amount: float | None
    """The price as a number. Null for a plan that names none, such as "Contact sales"."""
    currency: str = ""
    """An ISO code, or the page's own sign where that stands for several, as "kr" does."""
    period: str = ""
    """What the amount pays for: "month", "year", "hour" and so on, or "once"."""
    unit: str = ""
    """What else it is charged by, such as "user" or "1M tokens"."""
    billing: Billing = ""
    """How often it is billed. Empty if the page does not say."""
    written: str = ""
    """The amount as the page has it: "$29", "from 49 €" or "Contact sales"."""

    @property
    def key(self) -> tuple[str, str, str, str]:
        """The plan, period, unit and billing, which identify the offer when its amount changes."""
        return self.plan.casefold(), self.period, self.unit.casefold(), self.billing

    @property
    def starting(self) -> bool:
        """Whether the amount is the least that the plan costs, as with "from $20" or a minimum spend."""
        return self.written.startswith("from ")

    @property
    def terms(self) -> str:
        """The unit, period and billing in words, such as "per user per month, billed annually"."""
        rates = [basis if basis == "once" else f"per {basis}" for basis in (self.unit, self.period) if basis]
        billing = f"billed {self.billing}" if self.billing else ""
        return ", ".join(filter(None, [" ".join(rates), billing]))

    @property
    def label(self) -> str:
        """The amount and its terms in words."""
        joint = " " if self.unit or self.period else ", "
        return joint.join(filter(None, [self.written, self.terms]))


class PlanFeatures(Frozen):
    """What a pricing page says that one plan has and lacks."""

    plan: str
    """The plan's name."""
    included: tuple[str, ...] = ()
    """The lines of its card and of its column in a comparison, such as "SSO" or "Storage: 10 GB"."""
    excluded: tuple[str, ...] = ()
    """The features that the page marks as not included."""
    builds_on: str = ""
    """The plan whose features it also has, as in "Everything in Team, plus"."""


class EarlierPrice(Offer):
    """A price that a plan had before its current one."""

    until: date
    """The day on which the next price was first seen."""


class Price(Offer):
    """A plan's current price, with its history."""

    competitor: str
    """The competitor's name."""
    seen: date
    """The last day on which the page showed it."""
    url: str
    """The pricing page."""
    since: date | None = None
    """The first day on which the page showed it."""
    earlier: tuple[EarlierPrice, ...] = ()
    """The plan's earlier prices, newest first."""


class PriceChange(Frozen):
    """A price that changed, appeared or disappeared between two snapshots of a page."""

    competitor: str
    """The competitor's name."""
    plan: str
    """The plan's name."""
    day: date
    """The day on which the change was first seen."""
    before: Offer | None
    """The old price. Null for one that appeared."""
    after: Offer | None
    """The new price. Null for one that disappeared."""
    url: str
    """The pricing page."""


class OpenRoles(Frozen):
    """The number of roles on a competitor's job board on one day."""

    seen: date
    """The day on which the board was read."""
    count: int
    """How many roles were open."""


class Deal(Frozen):
    """One of our own sales deals, from a row of a CRM export."""

    name: str
    """The name of the deal, or else of its account."""
    id: str = ""
    """The CRM's id for it, if the export has one."""
    account: str = ""
    """The customer."""
    outcome: Outcome
    """How it ended, if it has. One that is `unknown` is in no total."""
    stage: str = ""
    """Its stage, as the export writes it."""
    rivals: tuple[str, ...]
    """The competitors in the deal, as the export writes them."""
    closed: date | None = None
    """The close date."""
    amount: str = ""
    """The deal's value, as the export writes it."""
    value: float | None = None
    """The amount as a number, if it can be read."""
    currency: str = ""
    """An ISO code, or a sign such as "$" that stands for several. Empty if the export does not say."""
    reason: str = ""
    """Why it was won or lost."""
    path: str
    """The export's path in the workspace."""
    place: str
    """Where in the export, such as "row 2"."""


class Tally(Frozen):
    """How many of some deals we won and lost, and what they were worth."""

    won: int = 0
    """The number of deals won."""
    lost: int = 0
    """The number of deals lost."""
    won_value: Money = Money()
    """What the won deals were worth."""
    lost_value: Money = Money()
    """What the lost deals were worth."""

    @classmethod
    def of(cls, deals: Sequence[Deal]) -> "Tally":
        """Count and add up those of the deals that were won or lost."""
        won, lost = ([deal for deal in deals if deal.outcome == outcome] for outcome in ("won", "lost"))
        return Tally(won=len(won), lost=len(lost), won_value=_worth(won), lost_value=_worth(lost))

    @property
    def win_rate(self) -> float | None:
        """The share of closed deals that were won, from 0 to 1. None if too few have closed to tell."""
        return self.won / (self.won + self.lost) if self.won + self.lost >= FEWEST_FOR_A_RATE else None


class WinLoss(Tally):
    """The totals of our deals against one rival, or against all."""

    deals: tuple[Deal, ...] = Field((), exclude=True)
    """The deals, newest first. They name customers, so they are never stored, published or sent."""
    open: int = 0
    """The number of deals still open."""
    open_value: Money = Money()
    """What the open deals are worth."""
    loss_reasons: list[tuple[str, int]] = Field(default_factory=list)
    """The reasons for lost deals, each with its number of deals, the commonest first."""
    lost_by_reason: dict[str, Money] = Field(default_factory=dict)
    """What the deals lost for each of those reasons were worth."""
    quarters: dict[str, Tally] = Field(default_factory=dict)
    """The totals of each calendar quarter in which a deal closed, as "2026 Q1", oldest first."""
    undated: int = 0
    """How many won or lost deals have no close date, and so are in no quarter."""
    last_closed: date | None = None
    """The day on which the latest deal was won or lost."""
    paths: list[str] = Field(default_factory=list)
    """The paths of the exports that the deals came from."""

    @model_validator(mode="before")
    @classmethod
    def _with_totals(cls, fields: Any) -> Any:
        """Work out the totals where deals are given, as they are in a report of an earlier release."""
        if not (isinstance(fields, dict) and isinstance(fields.get("deals"), list | tuple)):
            return fields
        deals = [Deal.model_validate(deal) for deal in fields["deals"]]
        still_open = [deal for deal in deals if deal.outcome == "open"]
        closed = [deal for deal in deals if deal.outcome in ("won", "lost")]
        by_quarter, by_reason = defaultdict(list), defaultdict(list)
        for deal in closed:
            if deal.closed:
                by_quarter[quarter_name(deal.closed)].append(deal)
            if deal.outcome == "lost" and deal.reason:
                by_reason[deal.reason.casefold()].append(deal)
        is_one_currency = len(_worth(closed).sums) == 1
        alike = sorted(
            by_reason.values(),
            key=lambda lost: (len(lost), sum(_worth(lost).sums.values()) if is_one_currency else 0),
            reverse=True,
        )
        return {
            **dict(Tally.of(closed)),
            "deals": deals,
            "open": len(still_open),
            "open_value": _worth(still_open),
            "loss_reasons": [(lost[0].reason, len(lost)) for lost in alike],
            "lost_by_reason": {lost[0].reason: _worth(lost) for lost in alike},
            "quarters": {name: Tally.of(by_quarter[name]) for name in sorted(by_quarter)},
            "undated": sum(not deal.closed for deal in closed),
            "last_closed": max((deal.closed for deal in closed if deal.closed), default=None),
            "paths": sorted({deal.path for deal in deals}),
        }

    @property
    def total(self) -> int:
        """The number of deals: won, lost or open."""
        return self.won + self.lost + self.open

    @property
    def has_amounts(self) -> bool:
        """Whether any of the deals has an amount."""
        return any(value.sums for value in (self.won_value, self.lost_value, self.open_value))

    def summary(self, rival: str) -> str:
        """Return the totals, the win rate, the money, the last quarters and the commonest loss reasons."""
        totals = f"Deals against {rival}: won {self.won}, lost {self.lost}"
        if self.open:
            totals += f", {self.open} open"
        if self.won or self.lost:
            totals += f" ({TOO_FEW})" if self.win_rate is None else f" (win rate {self.win_rate:.0%})"
        values = {"won": self.won_value, "lost": self.lost_value, "open": self.open_value}
        money = "; ".join(f"{outcome} {value.text}" for outcome, value in values.items() if value.text)
        sentences = [totals]
        if money:
            sentences.append(f"By value: {money}" if self.has_amounts else "None has an amount")
        if len(self.quarters) > 1:
            quarters = [
                f"{name} won {self._with_worth(tally.won, tally.won_value)}, "
                f"lost {self._with_worth(tally.lost, tally.lost_value)}"
                for name, tally in list(self.quarters.items())[-QUARTERS_TOLD:]
            ]
            undated = [f"{self.undated} with no close date"] if self.undated else []
            sentences.append(f"By quarter: {'; '.join([*quarters, *undated])}")
        if reasons := self.loss_reasons[:REASONS_TOLD]:
            sentences.append(f"Loss reasons: {', '.join(f'{why} ({count})' for why, count in reasons)}")
        return ". ".join(sentences) + "."

    def _with_worth(self, count: int, value: Money) -> str:
        return f"{count} · {value.text}" if count and self.has_amounts else str(count)


def quarter_name(day: date) -> str:
    """Name the calendar quarter of a day, as "2026 Q1"."""
    return f"{day.year} Q{(day.month + 2) // 3}"


def _worth(deals: Sequence[Deal]) -> Money:
    return Money.of((deal.value, deal.currency) for deal in deals)


class Change(Frozen):
    """A figure's change from a comparable earlier one, computed by code."""

    basis: Literal["qoq", "yoy"]
    """Against the previous quarter (`qoq`) or the same period a year earlier (`yoy`)."""
    period: str
    """The earlier figure's period."""
    value: float
    """The earlier figure's value."""
    percent: float
    """The change, in percent."""


class Figure(Frozen):
    """One number about one company, from a market export."""

    metric: str
    """What is measured, such as revenue."""
    period: str
    """The period's label, or "undated"."""
    value: int | float
    """The number in base units, never in thousands or millions."""
    currency: str | None = None
    """The currency, if it is known."""
    source: str
    """The file and row, such as "export.csv, row 212"."""
    period_end: date | None = None
    """The period's last day, if it is known."""
    period_kind: Literal["year", "half", "quarter", "month", "day"] | None = None
    """The period's length. `day` is a figure at a date, or one whose span is not stated. Null if undated."""
    stale: bool = False
    """Whether the company's newest figure for this metric is too old to be called current."""
    changes: tuple[Change, ...] = ()
    """Comparisons with earlier periods."""
    conflicts: tuple[str, ...] = ()
    """Other rows or files that give another value for the same metric and period."""
    novelty: Literal["new", "restated"] | None = None
    """`new` if this brief is the first to show the figure, `restated` if its value has changed."""
    restated_from: int | float | None = None
    """The value that an earlier brief had, if it is restated."""
    derived: bool = False
    """Whether it was computed from other figures, as a fourth quarter is from the year less nine months."""
    competitor: str = ""
    """The competitor's name, where figures of several companies are listed together."""

    @property
    def period_name(self) -> str:
        """The period as readers see it.

        A year and its last quarter end on the same day, so a bare date is given its kind.
        """
        is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", self.period)
        has_span = self.period_kind not in (None, "day")
        return f"{self.period_kind} to {self.period}" if is_date and has_span else self.period


class QueryResult(Frozen):
    """One page of the result of an SQL query, as recorded by code."""

    sql: str
    """The query."""
    columns: tuple[str, ...]
    """The names of the columns."""
    rows: tuple[tuple[str | int | float | None, ...], ...]
    """The rows of this page."""
    offset: int = 0
    """How many rows come before this page."""
    next_offset: int | None = None
    """The offset of the next page. Null on the last page."""
