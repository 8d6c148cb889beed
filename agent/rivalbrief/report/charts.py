"""Groups figures into series, picks those that moved, and lays out the charts.

A chart's geometry is in percent of its box. The templates draw it as SVG.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, dropwhile, pairwise, zip_longest

from rivalbrief.domain.figures import UNDATED, Figure, Offer, Price
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.formatting import amount, clip, day, exact, percent
from rivalbrief.report.views import Activity, Bar, Trend
from rivalbrief.text.periods import DAYS_A_MONTH, LENGTHS, parse_period

REVENUE = re.compile(r"(total |net |operating )*(revenues?|sales|turnover)|arr", re.IGNORECASE)
DIGITS = re.compile(r"\d+")
MOST_PERIODS, MOST_WEEKS, MOST_RIVALS = 8, 8, 8
MOST_PRICES = 4  # as many as fit a phone, with their dates
HAIRLINE = 1.5  # the least height of a bar, so that a value near zero still leaves a mark


def series(competitor: CompetitorReport) -> list[list[Figure]]:
    """Group a competitor's figures into series, each newest first, with revenue ahead of other metrics.

    The figures of one series share their metric, currency and kind of period.
    """
    groups: dict[tuple[str, str | None, str | None, str], list[Figure]] = defaultdict(list)
    for figure in competitor.figures:
        period_form = DIGITS.sub("", figure.period)
        groups[figure.metric, figure.currency, figure.period_kind, period_form].append(figure)
    return sorted(groups.values(), key=lambda figures: not is_revenue(figures[0]))


def open_roles(competitor: CompetitorReport) -> list[Figure]:
    """Return the counts of a competitor's open roles as a series of figures, newest first."""
    return [
        Figure(
            metric="Open roles", period=day(roles.seen, year=True), value=roles.count, source="its job board"
        )
        for roles in reversed(competitor.open_roles)
    ]


def is_revenue(figure: Figure) -> bool:
    """Return whether a figure's metric is revenue, by any of its usual names."""
    return bool(REVENUE.fullmatch(figure.metric))


def is_stale(figures: Sequence[Figure]) -> bool:
    """Return whether a series is too old to be called current."""
    return any(figure.stale for figure in figures)


def describe_change(figure: Figure) -> str:
    """Describe how a figure changed, as "+4.2% on 2025 Q3" or "restated from $5M".

    A restatement comes first. Then the change year on year is preferred, since quarters have seasons.
    """
    if figure.restated_from is not None:
        before = amount(figure.restated_from, figure.currency)
        rounds_alike = before == amount(figure.value, figure.currency)
        verb = "changed" if figure.period == UNDATED else "restated"  # an undated figure was not wrong before
        return f"{verb} from {exact(figure.restated_from) if rounds_alike else before}"
    change = min(figure.changes, key=lambda change: change.basis != "yoy", default=None)
    if change is None:
        return ""
    if min(change.value, figure.value) < 0:  # a percentage of a loss misleads
        return f"from {amount(change.value, figure.currency)} in {change.period}"
    return f"{percent(change.percent)} on {change.period}"


def figures_that_moved(competitor: CompetitorReport) -> list[tuple[Figure, list[Figure]]]:
    """Return the figures of one competitor that a brief should show, each with its series.

    They are the restated ones, the newest of a series if it is new, and those that the agent chose.
    Only the agent's choice can be stale, and it comes with an empty series.
    """
    current = [figures for figures in series(competitor) if not is_stale(figures)]
    moved = [(figure, figures) for figures in current for figure in figures if figure.novelty == "restated"]
    moved += [(figures[0], figures) for figures in current if figures[0].novelty == "new"]
    shown = {(figure.metric, figure.period_name) for figure, _ in moved}
    chosen = [figure for figure in competitor.highlights if (figure.metric, figure.period_name) not in shown]
    return moved + [(figure, []) for figure in chosen]


def numbers_that_moved(report: Report) -> list[tuple[CompetitorReport, Figure, list[Figure]]]:
    """Return every competitor's figures that moved, the most important first.

    Restatements lead. Then each competitor's first figure comes before anyone's second, by tier and then by
    the score of its best move.
    """

    def importance(rival: CompetitorReport) -> tuple[int, float]:
        return rival.tier, -max((event.score for event in rival.events), default=0)

    rows = [
        [(rival, figure, figures) for figure, figures in figures_that_moved(rival)]
        for rival in sorted(report.competitors, key=importance)
    ]
    in_turn = [row for row in chain.from_iterable(zip_longest(*rows)) if row]
    return sorted(in_turn, key=lambda row: row[1].novelty != "restated")


def trend(newest_first: Sequence[Figure]) -> Trend | None:
    """Lay out a series as a bar chart, or return None if it has fewer than two figures.

    A missing period keeps its place, as a bar with no period and no height.
    """
    slots: list[Figure | None] = list(newest_first[:1])
    for newer, older in pairwise(newest_first[:MOST_PERIODS]):
        slots += [None] * _periods_between(older, newer)
        slots.append(older)
    slots = list(dropwhile(lambda slot: slot is None, reversed(slots[:MOST_PERIODS])))
    values = [figure.value for figure in slots if figure]
    if len(values) < 2:
        return None
    high = max(0, *values)
    scale = 100 / (high - min(0, *values) or 1)
    zero = high * scale if any(values) else 100

    def bar(figure: Figure | None) -> Bar:
        if not figure:
            return Bar("", "", round(zero, 1), 0)
        height = max(abs(figure.value) * scale, HAIRLINE)
        top = zero if figure.value < 0 else zero - height
        written = amount(figure.value, figure.currency)
        return Bar(figure.period, written, round(top, 1), round(height, 1), figure.value)

    return Trend([bar(figure) for figure in slots], round(zero, 1))


def price_trend(price: Price) -> Trend | None:
    """Lay out a plan's last prices as a bar chart, or return None if it has had only one.

    The chart goes back only to a price in another currency, for another period or unit, or with no amount.
    """
    steps: list[tuple[Offer, str]] = [(price, f"since {day(price.since or price.seen, year=True)}")]
    steps += [(earlier, f"to {day(earlier.until, year=True)}") for earlier in price.earlier]
    bars = []
    for offer, days in steps[:MOST_PRICES]:
        is_unlike = (
            offer.amount and price.amount and (offer.currency, offer.terms) != (price.currency, price.terms)
        )
        if is_unlike or offer.amount is None:
            break
        bars.append((days, offer.written, offer.amount))
    if len(bars) < 2:
        return None
    scale = 100 / (max(value for _, _, value in bars) or 1)
    heights = [round(max(value * scale, HAIRLINE), 1) for _, _, value in bars]
    laid_out = [
        Bar(days, written, 100 - height, height)
        for (days, written, _), height in zip(bars, heights, strict=True)
    ]
    return Trend(laid_out[::-1], 100)


def activity(
    events_by_rival: Iterable[tuple[CompetitorReport, Iterable[Event]]],
    first_days: Sequence[date],
    most_rivals: int,
) -> Activity | None:
    """Count the busiest rivals' moves in the periods that begin on `first_days`, leaving out minor moves.

    An earlier move counts in the first period. Returns None if there is no move to count.
    """
    tallies = []
    for rival, events in events_by_rival:
        counts = [0] * len(first_days)
        for event in events:
            if not event.is_minor:
                counts[max(0, bisect_right(first_days, event.date) - 1)] += 1
        if any(counts):
            tallies.append((rival, counts))
    if not tallies:
        return None
    busiest = sorted(tallies, key=lambda tally: (-sum(tally[1]), tally[0].tier))[:most_rivals]
    return Activity(
        weeks=list(first_days),
        rows=[(clip(rival.name, 3), counts, rival.complete) for rival, counts in busiest],
        peak=max(max(counts) for _, counts in busiest),
        rivals=[rival.name for rival, _ in busiest],
    )


def recent_activity(competitors: Sequence[CompetitorReport], end: date) -> Activity | None:
    """Chart the moves of the eight weeks up to `end`, starting with the first week that has any.

    No week begins before a first brief's window: a move of such days, or one found late, counts in the first
    week. Returns None for fewer than two moves.
    """
    weeks = [end - timedelta(7 * age + 6) for age in reversed(range(MOST_WEEKS))]
    recent = [
        (rival, [event for event in all_events(rival) if weeks[0] <= event.date <= end])
        for rival in competitors
    ]
    if not any(rival.history for rival in competitors):
        start = min((rival.window.start for rival in competitors), default=end)
        weeks = [week for week in weeks if week >= start] or [start]
    chart = activity(recent, weeks, MOST_RIVALS)
    if not chart or sum(sum(counts) for _, counts, _ in chart.rows) < 2:
        return None
    first = next(week for week in range(len(weeks)) if any(counts[week] for _, counts, _ in chart.rows))
    rows = [(name, counts[first:], complete) for name, counts, complete in chart.rows]
    return replace(chart, weeks=weeks[first:], rows=rows)


def all_events(competitor: CompetitorReport) -> list[Event]:
    """Return a competitor's events from earlier briefs and from this one, each once."""
    return list({event.id: event for event in (*competitor.history, *competitor.events)}.values())


def _periods_between(older: Figure, newer: Figure) -> int:
    """Count the periods that are missing between two figures of a series."""
    try:
        first, last = parse_period(older.period), parse_period(newer.period)
    except ValueError:
        return 0
    months = LENGTHS.get(newer.period_kind or last.kind)
    return round((last.end - first.end).days / DAYS_A_MONTH / months) - 1 if months else 0
