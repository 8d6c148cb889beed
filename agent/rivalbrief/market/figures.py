"""From a company's facts to figures: one for each metric, period and currency, with changes and disputes."""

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
from rivalbrief.text.periods import LENGTHS, Period, calendar_period

# A company's figures as text for the agent. Every character is paid for, so it is terse.


MOST_ROWS = 200
MOST_METRICS = 12


def page_text(figures: Sequence[Figure], offset: int, size: int) -> str:
    """The place in the whole, a header and the rows. One file is named once; empty columns are dropped."""
    shown = figures[offset : offset + min(size, MOST_ROWS)]
    if not shown:
        return f"No rows at offset {offset}: there are {len(figures)}."
    end = offset + len(shown)
    place = f"Rows {offset + 1}-{end} of {len(figures)}, " + (
        f"next offset {end}" if end < len(figures) else "end"
    )
    files = {figure.source.rpartition(", ")[0] for figure in shown}
    rows = [_cells(figure, len(files) == 1) for figure in shown]
    columns = [name for name in rows[0] if any(row[name] for row in rows)]
    lines = [f"{place}. {files.pop()}" if len(files) == 1 else place, "|".join(columns)]
    lines += ["|".join(row[name].replace("|", "/") for name in columns) for row in rows]
    seen = {figure.metric for figure in shown}
    others = [figure.metric for figure in figures[end:] if figure.metric not in seen]
    if offset == 0 and others:
        lines.append(f"Also: {metric_list(others)}")
    return "\n".join(" ".join(line.split()) for line in lines)


def metric_list(metrics: Sequence[str]) -> str:
    names = list(dict.fromkeys(metrics))
    more = f" +{len(names) - MOST_METRICS}" if len(names) > MOST_METRICS else ""
    return "; ".join(names[:MOST_METRICS]) + more


def _cells(figure: Figure, one_file: bool) -> dict[str, str]:
    changes = {change.basis: f"{change.percent:+.1f}%" for change in figure.changes}
    return {
        "metric": figure.metric,
        "period": figure.period_name,
        "value": str(figure.value),
        "currency": figure.currency or "",
        "qoq": changes.get("qoq", ""),
        "yoy": changes.get("yoy", ""),
        "row": figure.source.rpartition(" ")[2] if one_file else figure.source,
        "note": " ".join(["old"] * figure.stale + ["disputed"] * bool(figure.conflicts)),
    }


K = TypeVar("K")

DAYS_A_MONTH = 30.44
TRAILING = re.compile(r"\b(?:ttm|ltm)\b", re.IGNORECASE)
MOST_CONFLICTS = 5


class DataPoint(NamedTuple):
    """The fact that stands for a period, and those that disagree with it."""

    fact: Observation
    rivals: list[Observation]

    @property
    def end(self) -> date:
        return self.fact.period.end if self.fact.period else date.min


def by_metric(facts: Sequence[Observation]) -> dict[str, list[Observation]]:
    """Facts under one name across files. Two columns of one table are never the same metric."""
    best: dict[tuple[str, str], str] = {}
    columns = dict.fromkeys((fact.table, fact.metric) for fact in facts)
    for table, metric in sorted(columns, key=lambda column: family(column[1])[1]):
        best.setdefault((table, family(metric)[0]), key(metric))
    names = {
        (table, metric): family(metric)[0]
        if best[table, family(metric)[0]] == key(metric)
        else f"={key(metric)}"
        for table, metric in columns
    }
    return _grouped(facts, lambda fact: names[fact.table, fact.metric])


def find_metric(metrics: dict[str, list[Observation]], wanted: str) -> str | None:
    """The metric with exactly this name, or another name for the same thing, or its twelve-month sum."""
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
    if chosen:
        return list(dict.fromkeys(filter(None, (find_metric(metrics, name) for name in chosen))))
    return [name for name in HEADLINES if name in metrics][:3] or list(metrics)[:2]


def points(facts: Sequence[Observation]) -> list[DataPoint]:
    """One metric's points, newest first. Of facts that disagree, the first stands: none is ever averaged."""
    periods: dict[Hashable, Hashable] = {}

    def identity(fact: Observation) -> Hashable:
        """One file's "2024 Q2", ending on 30 March, is another's quarter to 31 March."""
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
    """One period's points. A value with no currency is held against the first that has one."""
    stated = next((fact.currency for fact in facts if fact.currency), None)
    for first, *others in _grouped(facts, lambda fact: fact.currency or stated).values():
        yield DataPoint(
            first, [each for each in others if not math.isclose(each.value, first.value, rel_tol=SAME)]
        )


def is_old(period: Period | None, saved: date, before: date, grace: int) -> bool:
    """Whether the next figure is overdue. An undated one is at least as old as its file."""
    end, months = (period.end, LENGTHS[period.kind]) if period else (saved, 0)
    return (before - end).days > months * DAYS_A_MONTH + grace


def figure(point: DataPoint, series: Sequence[DataPoint], stale: bool) -> Figure:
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
            f"{each.source} gives {plain(each.value):,}" for each in point.rivals[:MOST_CONFLICTS]
        ),
    )


def plain(value: float) -> int | float:
    return int(value) if value.is_integer() and abs(value) < 2**63 else value


def _change(point: DataPoint, series: Sequence[DataPoint], basis: Literal["qoq", "yoy"]) -> Change | None:
    """Only between undisputed periods of one kind and currency, and never a percentage of a percentage."""
    fact, months = point.fact, 3 if basis == "qoq" else 12
    if (
        not fact.period
        or point.rivals
        or is_ratio(fact.metric)
        or (basis == "qoq" and fact.period.kind != "quarter")
    ):
        return None
    earlier = [
        each
        for each in series
        if each.fact.period
        and each.fact.currency == fact.currency
        and _apart(fact.period, each.fact.period, months)
    ]
    base = min(
        earlier, key=lambda each: abs((point.end - each.end).days - months * DAYS_A_MONTH), default=None
    )
    if base is None or base.fact.period is None or base.rivals or not base.fact.value:
        return None
    percent = round((fact.value - base.fact.value) / abs(base.fact.value) * 100, 2)
    return Change(basis=basis, period=base.fact.period.label, value=base.fact.value, percent=percent)


def _apart(later: Period, earlier: Period, months: int) -> bool:
    """By their names where both have one, and by their last days too, which a new fiscal year would shift."""
    miss = abs((later.end - earlier.end).days - months * DAYS_A_MONTH)
    if later.kind != earlier.kind or miss > 45:
        return False
    if later.year and earlier.year:
        named = (later.year - earlier.year) * 12 + (later.part - earlier.part) * LENGTHS[later.kind]
        return named == months and (later.fiscal == earlier.fiscal or later.dated == earlier.dated is True)
    slack = {"day": 1, "month": 7}.get(later.kind, 22)
    return miss <= slack and bool(later.known_end and earlier.known_end)


def _grouped(facts: Iterable[Observation], name: Callable[[Observation], K]) -> dict[K, list[Observation]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[name(fact)].append(fact)
    return dict(groups)
