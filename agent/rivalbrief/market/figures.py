"""Turns a company's facts into figures, one per metric, period and currency, and into text for the agent."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from datetime import date
from typing import Literal, NamedTuple, TypeVar

from rivalbrief.domain.figures import UNDATED, Change, Figure
from rivalbrief.market.catalog import Observation
from rivalbrief.market.ingest.staging import SAME
from rivalbrief.market.ingest.vocabulary import HEADLINES, family, is_ratio, key
from rivalbrief.text.periods import DAYS_A_MONTH, LENGTHS, Period, calendar_period

MOST_ROWS = 200
MOST_METRICS = 12
K = TypeVar("K")

TRAILING = re.compile(r"\b(?:ttm|ltm)\b", re.IGNORECASE)
MOST_CONFLICTS = 5


class DataPoint(NamedTuple):
    """The fact that stands for a period, and those that disagree with it."""

    fact: Observation
    conflicts: list[Observation]

    @property
    def end(self) -> date:
        """The last day of its period. An undated point sorts as the oldest."""
        return self.fact.period.end if self.fact.period else date.min


def by_metric(facts: Sequence[Observation]) -> dict[str, list[Observation]]:
    """Group facts by metric across files, whatever each calls it. Two columns of one table stay apart."""
    best: dict[tuple[str, str], str] = {}
    columns = dict.fromkeys((fact.table, fact.metric) for fact in facts)
    for table, metric in sorted(columns, key=lambda column: family(column[1])[1]):
        best.setdefault((table, family(metric)[0]), key(metric))
    names = {}
    for table, metric in columns:
        usual_name = family(metric)[0]
        names[table, metric] = usual_name if best[table, usual_name] == key(metric) else f"={key(metric)}"
    return _grouped(facts, lambda fact: names[fact.table, fact.metric])


def find_metric(metrics: dict[str, list[Observation]], wanted: str) -> str | None:
    """Find the metric with this name, or another name for the same thing, or else its twelve-month sum."""
    exact = (
        name for name, facts in metrics.items() if key(facts[0].metric).removesuffix(" %") == key(wanted)
    )
    usual, rank = family(wanted)
    if usual in metrics and (usual == key(wanted) or rank == 0):
        return usual
    trailing = (
        name for name, facts in metrics.items() if family(TRAILING.sub("", facts[0].metric))[0] == usual
    )
    return next(exact, usual if usual in metrics else next(trailing, None))


def headline_metrics(metrics: dict[str, list[Observation]], chosen: Sequence[str]) -> list[str]:
    """Return the metrics to lead with: those chosen in the settings, or else the usual ones."""
    if chosen:
        return list(dict.fromkeys(filter(None, (find_metric(metrics, name) for name in chosen))))
    return [name for name in HEADLINES if name in metrics][:3] or list(metrics)[:2]


def points(facts: Sequence[Observation]) -> list[DataPoint]:
    """Build one metric's data points, newest first. Of facts that disagree the first stands, unaveraged."""
    periods: dict[Hashable, Hashable] = {}

    def identity(fact: Observation) -> Hashable:
        """Identify a fact's period: one file's "2024 Q2", to 30 March, is another's quarter to 31 March."""
        if (period := fact.period) is None:
            return None
        names: list[Hashable] = [(period.kind, period.label.removeprefix("FY"))]
        if period.dated and period.kind != "day":
            names.append((period.kind, calendar_period("month", period.end).end))
        found = next((periods[name] for name in names if name in periods), names[0])
        for name in names:
            periods.setdefault(name, found)
        return found

    found = [point for same in _grouped(facts, identity).values() for point in _by_currency(same)]
    return sorted(found, key=lambda point: point.end, reverse=True)


def _by_currency(facts: Sequence[Observation]) -> Iterator[DataPoint]:
    """Yield one period's points, one per currency. A value without one is compared with the first stated."""
    stated = next((fact.currency for fact in facts if fact.currency), None)
    for first, *others in _grouped(facts, lambda fact: fact.currency or stated).values():
        conflicts = [fact for fact in others if not math.isclose(fact.value, first.value, rel_tol=SAME)]
        yield DataPoint(first, conflicts)


def is_old(period: Period | None, saved: date, before: date, grace: int) -> bool:
    """Return whether the figure after this period is overdue. An undated one is as old as its file."""
    end, months = (period.end, LENGTHS[period.kind]) if period else (saved, 0)
    return (before - end).days > months * DAYS_A_MONTH + grace


def figure(point: DataPoint, series: Sequence[DataPoint], stale: bool) -> Figure:
    """Build the figure for a data point, with its changes from earlier points of the series."""
    fact, period = point.fact, point.fact.period
    return Figure(
        metric=series[0].fact.metric,
        period=period.label if period else UNDATED,
        value=plain(fact.value),
        currency=fact.currency,
        source=fact.source,
        period_end=period.known_end if period else None,
        period_kind=period.kind if period else None,
        stale=stale,
        changes=tuple(filter(None, (_change(point, series, "qoq"), _change(point, series, "yoy")))),
        conflicts=tuple(
            f"{other.source} gives {plain(other.value):,}" for other in point.conflicts[:MOST_CONFLICTS]
        ),
    )


def plain(value: float) -> int | float:
    """Return a whole number as an int, so that it prints without ".0"."""
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def _change(point: DataPoint, series: Sequence[DataPoint], basis: Literal["qoq", "yoy"]) -> Change | None:
    """Compute a point's change on the quarter or the year before, if there is one to compute.

    Only undisputed periods of one kind and currency are compared, and never ratios.
    """
    fact = point.fact
    if not fact.period or point.conflicts or is_ratio(fact.metric):
        return None
    if basis == "qoq" and fact.period.kind != "quarter":
        return None
    months = 3 if basis == "qoq" else 12
    earlier = [
        other
        for other in series
        if other.fact.period
        and other.fact.currency == fact.currency
        and _apart(fact.period, other.fact.period, months)
    ]
    base = min(
        earlier, key=lambda other: abs((point.end - other.end).days - months * DAYS_A_MONTH), default=None
    )
    if base is None or base.fact.period is None or base.conflicts or not base.fact.value:
        return None
    percent = round((fact.value - base.fact.value) / abs(base.fact.value) * 100, 2)
    return Change(basis=basis, period=base.fact.period.label, value=base.fact.value, percent=percent)


def _apart(later: Period, earlier: Period, months: int) -> bool:
    """Return whether two periods are `months` apart, by their last days and by their names if they have any.

    Both are checked because a change of fiscal year shifts the days under the names.
    """
    miss = abs((later.end - earlier.end).days - months * DAYS_A_MONTH)
    if later.kind != earlier.kind or miss > 45:
        return False
    if later.year and earlier.year:
        named = (later.year - earlier.year) * 12 + (later.part - earlier.part) * LENGTHS[later.kind]
        same_calendar = later.fiscal == earlier.fiscal or (later.dated and earlier.dated)
        return named == months and same_calendar
    slack = {"day": 1, "month": 7}.get(later.kind, 22)
    return miss <= slack and bool(later.known_end and earlier.known_end)


def page_text(
    figures: Sequence[Figure], offset: int, size: int, number: Callable[[Figure], int | None] | None = None
) -> str:
    """Format one page of figures as terse rows for the agent, under a line that says where the page is.

    Every character is paid for, so a single source file is named once and empty columns are dropped.
    `number` gives the number by which a row may be cited.
    """
    shown = figures[offset : offset + min(size, MOST_ROWS)]
    if not shown:
        return f"No rows at offset {offset}: there are {len(figures)}."
    end = offset + len(shown)
    following = f"next offset {end}" if end < len(figures) else "end"
    place = f"Rows {offset + 1}-{end} of {len(figures)}, {following}"
    files = {figure.source.rpartition(", ")[0] for figure in shown}
    rows = [_cells(figure, len(files) == 1) for figure in shown]
    if number:
        rows = [{"cite as": str(number(figure) or "")} | row for figure, row in zip(shown, rows, strict=True)]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [f"{place}. {files.pop()}" if len(files) == 1 else place, "|".join(columns)]
    lines += ["|".join(row[name].replace("|", "/") for name in columns) for row in rows]
    seen = {figure.metric for figure in shown}
    others = [figure.metric for figure in figures[end:] if figure.metric not in seen]
    if offset == 0 and others:
        lines.append(f"Also: {metric_list(others)}")
    return "\n".join(" ".join(line.split()) for line in lines)


def metric_list(metrics: Sequence[str]) -> str:
    """Join the first few distinct metric names, and count the rest."""
    names = list(dict.fromkeys(metrics))
    more = f" +{len(names) - MOST_METRICS}" if len(names) > MOST_METRICS else ""
    return "; ".join(names[:MOST_METRICS]) + more


def _cells(figure: Figure, one_file: bool) -> dict[str, str]:
    changes = {change.basis: f"{change.percent:+.1f}%" for change in figure.changes}
    notes = []
    if figure.stale:
        notes.append("old")
    if figure.conflicts:
        notes.append("disputed")
    return {
        "metric": figure.metric,
        "period": figure.period_name,
        "value": str(figure.value),
        "currency": figure.currency or "",
        "qoq": changes.get("qoq", ""),
        "yoy": changes.get("yoy", ""),
        "row": figure.source.rpartition(" ")[2] if one_file else figure.source,
        "note": " ".join(notes),
    }


def _grouped(facts: Iterable[Observation], name: Callable[[Observation], K]) -> dict[K, list[Observation]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[name(fact)].append(fact)
    return dict(groups)
