"""Builds the views of our wins and losses. They hold totals only: no deal's name, and no customer."""

import datetime as dt
from dataclasses import dataclass

from rivalbrief.domain.figures import FEWEST_FOR_A_RATE, QUARTERS_TOLD, Tally, WinLoss
from rivalbrief.domain.money import Money
from rivalbrief.report.formatting import clip, count

MOST_REASONS, REASON_WORDS = 5, 12


@dataclass(frozen=True)
class DealRow:
    """The won and lost deals of one quarter, or against one rival."""

    name: str
    won: int
    lost: int
    won_value: str
    """Such as "$303K and €20K". Empty if none was won, or no deal at all has an amount."""
    lost_value: str
    rate: str
    """Empty if too few deals closed."""


@dataclass(frozen=True)
class LossReason:
    """One reason for which we lost deals."""

    reason: str
    lost: int
    value: str


@dataclass(frozen=True)
class Scoreboard:
    """Our record of deals against a rival, or against all."""

    won: int
    lost: int
    open: int
    rate: str
    """The share of closed deals that we won, such as "40%". Empty if too few closed."""
    reasons: list[tuple[str, int]]
    """Why we lost, each with its number of deals."""
    last_closed: dt.date | None
    source: str
    won_value: str
    """Such as "$303K and €20K, plus 1 deal with no amount". Empty if none was won, or none has an amount."""
    lost_value: str
    open_value: str
    losses: list[LossReason]
    """The `reasons`, with what each cost."""
    quarters: list[DealRow]
    """The last four quarters in which a deal closed, oldest first."""
    caveats: list[str]
    """Sentences on what the figures lack: enough deals for a rate, amounts, a currency or close dates."""


def scoreboard(record: WinLoss) -> Scoreboard | None:
    """Build the view of a record of deals, or return None if it has none."""
    if not record.total:
        return None
    whole = deal_row("", record, record.has_amounts)
    losses = [
        LossReason(
            clip(reason, REASON_WORDS), lost, _worth(record.lost_by_reason.get(reason), record.has_amounts)
        )
        for reason, lost in record.loss_reasons[:MOST_REASONS]
    ]
    quarters = list(record.quarters.items())[-QUARTERS_TOLD:]
    return Scoreboard(
        won=record.won,
        lost=record.lost,
        open=record.open,
        rate=whole.rate,
        reasons=[(loss.reason, loss.lost) for loss in losses],
        last_closed=record.last_closed,
        source=", ".join(record.paths),
        won_value=whole.won_value,
        lost_value=whole.lost_value,
        open_value=_worth(record.open_value, record.has_amounts),
        losses=losses,
        quarters=[deal_row(name, tally, record.has_amounts) for name, tally in quarters],
        caveats=_caveats(record),
    )


def deal_row(name: str, tally: Tally, has_amounts: bool) -> DealRow:
    """Build a row of a table of deals. `has_amounts` says whether any deal in the whole table has one."""
    won_value, lost_value = _worth(tally.won_value, has_amounts), _worth(tally.lost_value, has_amounts)
    rate = "" if tally.win_rate is None else f"{tally.win_rate:.0%}"
    return DealRow(name, tally.won, tally.lost, won_value, lost_value, rate)


def _worth(value: Money | None, has_amounts: bool) -> str:
    return value.text if value and has_amounts else ""


def _caveats(record: WinLoss) -> list[str]:
    values = record.won_value, record.lost_value, record.open_value
    currencies = {currency for value in values for currency in value.sums}
    too_few = record.win_rate is None and record.won + record.lost > 0
    caveats = {
        f"Too few deals for a win rate, which takes {FEWEST_FOR_A_RATE}.": too_few,
        "No deal has an amount.": not currencies and any(value.without_amount for value in values),
        "The export names no currency.": currencies == {""},
        "Currencies are not converted.": len(currencies) > 1,
        f"In no quarter, for want of a close date: {count(record.undated, 'deal')}.": record.undated > 0,
    }
    return [caveat for caveat, applies in caveats.items() if applies]
