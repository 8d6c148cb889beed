"""The geometry of the charts, in percent of their box. Templates draw it as SVG."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import dropwhile, pairwise

from rivalbrief.domain.market import Figure
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.report.formatting import amount, clip
from rivalbrief.text.periods import LENGTHS, parse_period

MOST_PERIODS, MOST_WEEKS, MOST_RIVALS = 8, 8, 8
DAYS_A_MONTH = 30.44
HAIRLINE = 1.5  # a value near zero still leaves a mark


@dataclass(frozen=True)
class Bar:
    period: str
    amount: str
    top: float
    height: float


@dataclass(frozen=True)
class Trend:
    """One metric's periods, oldest first, as bars that start from zero."""

    bars: list[Bar]
    zero: float


@dataclass(frozen=True)
class Activity:
    """How many moves were reported for the busiest rivals, week by week."""

    weeks: list[date]
    rows: list[tuple[str, list[int], bool]]
    """A name, its counts, and whether the last week was checked in full."""
    peak: int


def trend(newest_first: Sequence[Figure]) -> Trend | None:
    """A missing period keeps its place, as a bar with no period and no height."""
    slots: list[Figure | None] = list(newest_first[:1])
    for newer, older in pairwise(newest_first[:MOST_PERIODS]):
        slots += [*[None] * periods_between(older, newer), older]
    slots = list(dropwhile(lambda slot: slot is None, reversed(slots[:MOST_PERIODS])))
    values = [figure.value for figure in slots if figure]
    if len(values) < 2:
        return None
    high = max(0, *values)
    scale = 100 / (high - min(0, *values) or 1)
    zero = high * scale if any(values) else 100

    def bar(figure: Figure) -> Bar:
        height = max(abs(figure.value) * scale, HAIRLINE)
        top = zero if figure.value < 0 else zero - height
        return Bar(figure.period, amount(figure.value, figure.currency), round(top, 1), round(height, 1))

    return Trend([bar(each) if each else Bar("", "", round(zero, 1), 0) for each in slots], round(zero, 1))


def periods_between(older: Figure, newer: Figure) -> int:
    try:
        first, last = parse_period(older.period), parse_period(newer.period)
    except ValueError:
        return 0
    months = LENGTHS.get(newer.period_kind or last.kind)
    return round((last.end - first.end).days / DAYS_A_MONTH / months) - 1 if months else 0


def activity(competitors: Sequence[CompetitorReport], end: date) -> Activity | None:
    """Weeks are counted back from `end`, to the first in which anything was reported."""
    tallies = []
    for competitor in competitors:
        events = {event.id: event for event in (*competitor.history, *competitor.events)}.values()
        ages = ((end - event.date).days // 7 for event in events if event.type != "other")
        if tally := Counter(age for age in ages if 0 <= age < MOST_WEEKS):
            tallies.append((competitor, tally))
    if sum(tally.total() for _, tally in tallies) < 2:
        return None
    busiest = sorted(tallies, key=lambda each: (-each[1].total(), each[0].tier))[:MOST_RIVALS]
    weeks_back = range(max(max(tally) for _, tally in busiest), -1, -1)
    return Activity(
        weeks=[end - timedelta(7 * age + 6) for age in weeks_back],
        rows=[
            (clip(each.name, 3), [tally[age] for age in weeks_back], each.complete) for each, tally in busiest
        ],
        peak=max(max(tally.values()) for _, tally in busiest),
    )
