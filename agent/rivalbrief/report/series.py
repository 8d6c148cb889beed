"""Figures as series, and which of them a brief should show."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain, zip_longest

from rivalbrief.domain.market import UNDATED, Figure
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.formatting import amount, day, exact, percent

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
