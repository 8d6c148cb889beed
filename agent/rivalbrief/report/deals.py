"""Builds the views of our wins and losses. They hold totals only: no deal's name, and no customer."""

import datetime as dt
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rivalbrief.domain.figures import FEWEST_FOR_A_RATE, QUARTERS_TOLD, Tally, WinLoss, quarter_name
from rivalbrief.domain.money import Money, amount
from rivalbrief.domain.report import Report
from rivalbrief.report.formatting import NAME_WORDS, clip, count, day

MOST_REASONS, REASON_WORDS = 5, 12
MOST_CHARTS, MOST_UNKNOWN = 3, 0.25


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
    """Such as "$303K and €20K (1 with no amount)". Empty if none was won, or none has an amount."""
    lost_value: str
    open_value: str
    losses: list[LossReason]
    """The `reasons`, with what each cost."""
    quarters: list[DealRow]
    """The last four quarters in which a deal closed, oldest first."""
    caveats: list[str]
    """Sentences on what the figures lack: enough deals for a rate, amounts, a currency or close dates."""


@dataclass(frozen=True)
class DealChart:
    """A chart of the deals won and lost in each quarter, in one currency or else by their number."""

    title: str
    currency: str
    quarters: list[str]
    won: list[tuple[float, str]]
    """Each quarter's value, as a number and as it is written."""
    lost: list[tuple[float, str]]


@dataclass(frozen=True)
class DealResults:
    """Our wins and losses in a recap's period, and in the quarters up to its end."""

    total: Scoreboard | None
    """The period's deals against all rivals, if any closed."""
    rivals: list[DealRow]
    """The one that cost us most first. The name of one that is not on the watchlist says so."""
    quarters: list[DealRow]
    history: list[tuple[str, list[DealRow]]]
    """Each rival's name, with its rows for those quarters."""
    charts: list[DealChart]
    """One for each currency."""
    chart_note: str
    """Says which deals the charts leave out."""
    caveats: list[str]


def results(report: Report) -> DealResults | None:
    """Build the view of a recap's deals, or return None if it has none."""
    if not (review := report.recap and report.recap.deals):
        return None
    watched, end = {rival.name for rival in report.competitors}, report.window.end
    tallies = review.quarters.values()
    has_amounts = any(tally.won_value.sums or tally.lost_value.sums for tally in tallies)
    labels = {name: name for name in review.quarters}
    if quarter_name(end) == quarter_name(end + dt.timedelta(1)):
        labels[quarter_name(end)] += f" to {day(end)}"

    def named(rival: str) -> str:
        return clip(rival, NAME_WORDS) + ("" if rival in watched else " (not watched)")

    def rows(quarters: Mapping[str, Tally]) -> list[DealRow]:
        return [deal_row(labels[name], tally, has_amounts) for name, tally in quarters.items()]

    caveats = _caveats(review.total.model_copy(update={"undated": review.undated}))
    if review.total.win_rate is not None and any(one.win_rate is None for one in review.by_rival.values()):
        caveats.append(f"A win rate takes {FEWEST_FOR_A_RATE} deals.")
    if sum(record.total for record in review.by_rival.values()) > review.total.total:
        caveats.append("A deal against several rivals counts for each, and once in the total.")
    charts, chart_note = _charts(list(labels.values()), list(tallies))
    return DealResults(
        total=scoreboard(review.total),
        rivals=[deal_row(named(name), record, has_amounts) for name, record in review.by_rival.items()],
        quarters=rows(review.quarters),
        history=[(named(name), rows(quarters)) for name, quarters in review.quarters_by_rival.items()],
        charts=charts,
        chart_note=chart_note,
        caveats=caveats,
    )


def _charts(quarters: list[str], tallies: Sequence[Tally]) -> tuple[list[DealChart], str]:
    """Chart the money in each currency, and say what that leaves out.

    Where sums would mislead, since many deals have no amount or currencies abound, the deals are counted.
    """
    values = [value for tally in tallies for value in (tally.won_value, tally.lost_value)]
    numbers = [number for tally in tallies for number in (tally.won, tally.lost)]
    currencies = sorted({currency for value in values for currency in value.sums}, reverse=True)
    unknown = sum(value.without_amount for value in values)
    if not 0 < len(currencies) <= MOST_CHARTS or unknown > MOST_UNKNOWN * sum(numbers):
        counts = [(float(number), f"{number:,}") for number in numbers]
        return [DealChart("Number of deals, by quarter", "", quarters, counts[::2], counts[1::2])], ""
    charts = []
    for currency in currencies:
        bars = [(total, amount(total, currency)) for total in (one.sums.get(currency, 0) for one in values)]
        unit = f" in {currency or 'no stated currency'}" if len(currencies) > 1 else ""
        charts.append(
            DealChart(f"Value of deals{unit}, by quarter", currency, quarters, bars[::2], bars[1::2])
        )
    return charts, f"Not charted: {count(unknown, 'deal')} with no amount." if unknown else ""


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
