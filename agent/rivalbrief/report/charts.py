"""The geometry of the charts, in percent of their box. Templates draw it as SVG."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import chain, dropwhile, pairwise, zip_longest

from rivalbrief.domain.figures import UNDATED, Figure
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.formatting import amount, clip, day, exact, percent
from rivalbrief.text.periods import LENGTHS, parse_period

# Figures as series, and which of them a brief should show.


REVENUE = re.compile(r"(total |net |operating )*(revenues?|sales|turnover)|arr", re.IGNORECASE)
DIGITS = re.compile(r"\d+")


def series(competitor: CompetitorReport) -> list[list[Figure]]:
    """Comparable figures, each run newest first, revenue ahead. Currencies and period kinds stay apart."""
    runs: dict[tuple[str, str | None, str | None, str], list[Figure]] = defaultdict(list)
    for figure in competitor.figures:
        runs[figure.metric, figure.currency, figure.period_kind, DIGITS.sub("", figure.period)].append(figure)
    return sorted(runs.values(), key=lambda run: not is_revenue(run[0]))


def open_roles(competitor: CompetitorReport) -> list[Figure]:
    """The counts of its job board as a series, newest first."""
    return [
        Figure(
            metric="Open roles", period=day(each.seen, year=True), value=each.count, source="its job board"
        )
        for each in reversed(competitor.open_roles)
    ]


def is_revenue(figure: Figure) -> bool:
    return bool(REVENUE.fullmatch(figure.metric))


def is_stale(run: Sequence[Figure]) -> bool:
    return any(figure.stale for figure in run)


def describe_change(figure: Figure) -> str:
    """A restatement; else the change year on year where there is one, since quarters have seasons."""
    if figure.restated_from is not None:
        before = amount(figure.restated_from, figure.currency)
        rounds_alike = before == amount(figure.value, figure.currency)
        verb = "changed" if figure.period == UNDATED else "restated"  # a snapshot moves on; it was not wrong
        return f"{verb} from {exact(figure.restated_from) if rounds_alike else before}"
    change = min(figure.changes, key=lambda each: each.basis != "yoy", default=None)
    if change is None:
        return ""
    if min(change.value, figure.value) < 0:  # a percentage of a loss misleads
        return f"from {amount(change.value, figure.currency)} in {change.period}"
    return f"{percent(change.percent)} on {change.period}"


def moved(competitor: CompetitorReport) -> list[tuple[Figure, list[Figure]]]:
    """Restated figures, the newest of each series if it is new, and what the agent chose to show.

    Each comes with its series. Only the agent's choice can be stale.
    """
    runs = [run for run in series(competitor) if not is_stale(run)]
    restated = [(figure, run) for run in runs for figure in run if figure.novelty == "restated"]
    found = restated + [(run[0], run) for run in runs if run[0].novelty == "new"]
    shown = {(figure.metric, figure.period_name) for figure, _ in found}
    return found + [
        (each, []) for each in competitor.highlights if (each.metric, each.period_name) not in shown
    ]


def numbers_that_moved(report: Report) -> list[tuple[CompetitorReport, Figure, list[Figure]]]:
    """Each competitor's first figure before anyone's second; by tier, then by the weight of its news."""

    def weight(competitor: CompetitorReport) -> tuple[int, float]:
        return competitor.tier, -max((event.score for event in competitor.events), default=0)

    rows = [[(each, *figure) for figure in moved(each)] for each in sorted(report.competitors, key=weight)]
    in_turn = [row for row in chain.from_iterable(zip_longest(*rows)) if row]
    return sorted(in_turn, key=lambda row: row[1].novelty != "restated")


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
