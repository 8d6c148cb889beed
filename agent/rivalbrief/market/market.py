"""The exports of a workspace, as one audience may see them."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import duckdb

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure, QueryResult
from rivalbrief.domain.scope import Competitor
from rivalbrief.market import figures as series
from rivalbrief.market.cache import Export
from rivalbrief.market.catalog import Observation, TableSummary
from rivalbrief.market.company_match import Directory
from rivalbrief.market.figures import DataPoint, metric_list, page_text
from rivalbrief.market.sql import COLUMNS, TABLE, check_query, open_sealed, run_query, write_snapshot
from rivalbrief.text.periods import Period, parse_period
from rivalbrief.workspace.settings.sources import MarketSettings

KEY_PERIODS = 8
MOST_REMARKS = 5


class Market:
    """Safe to share between threads. `before` is always the first day that is invisible."""

    def __init__(
        self,
        exports: Sequence[Export],
        database: duckdb.DuckDBPyConnection,
        settings: MarketSettings,
        closing: ExitStack,
        notices: Sequence[str] = (),
    ) -> None:
        self._exports, self._database, self._settings = exports, database, settings
        self._closing, self._notices = closing, notices
        self._ranks = _ranks(exports)
        self._sealed: dict[date, duckdb.DuckDBPyConnection] = {}
        self._sealing = Lock()
        self._shown: set[Competitor] = set()
        self.directory = Directory([export.catalog.companies for export in exports])

    @property
    def files(self) -> list[str]:
        """The exports that gave figures."""
        return [each.name for each in self._exports if any(table.figures for table in each.catalog.readings)]

    @property
    def readings(self) -> list[TableSummary]:
        return [reading for export in self._exports for reading in export.catalog.readings]

    @property
    def schema(self) -> str:
        return f"{TABLE}({COLUMNS}); base units; period like '2024 Q2'; never add across currencies"

    def figures(
        self,
        competitor: Competitor,
        *,
        metric: str | None = None,
        period: str | None = None,
        before: date | None = None,
    ) -> list[Figure]:
        """Newest first. A year means that year's own figure or, where there is none, its parts."""
        metrics = self._metrics(competitor, before)
        names = list(metrics) if metric is None else filter(None, [series.find_metric(metrics, metric)])
        found: list[tuple[DataPoint, Figure]] = []
        for name in names:
            points = series.points(metrics[name])
            chosen = points if period is None else _in_period(points, period)
            found += zip(chosen, self._figures(chosen, points, before), strict=True)
        return [figure for _, figure in sorted(found, key=lambda pair: pair[0].end, reverse=True)]

    def key_figures(self, competitor: Competitor, before: date) -> list[Figure]:
        """The last periods of the headline metrics, each in one currency and one kind of period."""
        self._shown.add(competitor)
        metrics = self._metrics(competitor, before)
        found: list[tuple[DataPoint, Figure]] = []
        for name in series.headline_metrics(metrics, self._settings.key_metrics):
            points = series.points(metrics[name])
            runs = [(each.fact.currency, each.fact.period and each.fact.period.kind) for each in points]
            newest = max(
                (run for run, each in zip(runs, points, strict=True) if each.end == points[0].end),
                key=runs.count,
            )
            chosen = [each for run, each in zip(runs, points, strict=True) if run == newest][:KEY_PERIODS]
            found += zip(chosen, self._figures(chosen, points, before), strict=True)
        return [figure for _, figure in sorted(found, key=lambda pair: pair[0].end, reverse=True)]

    def page(
        self, competitor: Competitor, *, before: date, offset: int, size: int, metric: str | None = None
    ) -> str:
        """A few rows for the agent: the headline metrics, newest first, and then the others."""
        metrics = self._metrics(competitor, before)
        if not metrics:
            return f"No figures for {competitor.name}."
        if metric and not series.find_metric(metrics, metric):
            return (
                f"No such metric. There are: {metric_list([facts[0].metric for facts in metrics.values()])}"
            )
        leading = {
            fact.metric
            for name in series.headline_metrics(metrics, self._settings.key_metrics)
            for fact in metrics[name]
        }
        figures = self.figures(competitor, metric=metric or None, before=before)
        return page_text(
            sorted(figures, key=lambda figure: figure.metric not in leading), max(offset, 0), max(size, 1)
        )

    def query(self, sql: str, *, before: date, offset: int, size: int) -> QueryResult:
        """One page of the answer to a SELECT. An InputError says why it was refused or failed."""
        with self._database.cursor() as cursor:
            check_query(sql, cursor)
            with self._sealing:
                if before not in self._sealed:
                    path = Path(self._closing.enter_context(TemporaryDirectory()), "market.duckdb")
                    write_snapshot(cursor, self._exports, self._ranks, self.directory, before, path)
                    self._sealed[before] = self._closing.enter_context(open_sealed(path))
        return run_query(sql, self._sealed[before], offset, size)

    def remarks(self, competitor: Competitor) -> list[str]:
        """What a reader should know about how this competitor was, or was not, found in the exports."""
        return self.directory.match(competitor).remarks

    def warnings(self, before: date) -> list[str]:
        """Files and rows that could not be read, and exports whose newest figures are old."""
        warnings = [*self._notices, *(problem for reading in self.readings for problem in reading.problems)]
        with self._database.cursor() as cursor:
            visible = cursor.execute(
                "SELECT export, list(DISTINCT period) FROM facts WHERE known < ? GROUP BY 1 ORDER BY 1",
                [before.toordinal()],
            ).fetchall()
        for at, numbers in visible:
            export = self._exports[at]
            periods = [export.catalog.periods[number] for number in numbers]
            dated = [period for period in periods if period]
            grace = self._settings.stale_after_days
            if all(series.is_old(period, export.saved, before, grace) for period in dated or periods):
                newest = max(dated, key=lambda period: (period.end, period.label), default=None)
                age = (
                    f"its newest figures are for {_spelt(newest)}"
                    if newest
                    else f"it was saved on {export.saved}"
                )
                warnings.append(f"The market export {export.name} is old: {age}. Replace it with a new one.")
        return [*warnings, *self._hidden_fiscal_periods(before), *self._doubtful_matches()]

    def _doubtful_matches(self) -> list[str]:
        """Of the competitors whose key figures were asked for."""
        found = sorted(
            f"{each.name}: {remark}" for each in self._shown.copy() for remark in self.remarks(each)
        )
        more = f"{len(found) - MOST_REMARKS} more doubts about matches: see `rivalbrief market NAME`."
        return found[:MOST_REMARKS] + [more] * (len(found) > MOST_REMARKS)

    def _hidden_fiscal_periods(self, before: date) -> Iterator[str]:
        """A fiscal period with no date counts as the calendar's, though it may have ended a year sooner."""
        for at, export in enumerate(self._exports):
            doubtful = {
                number: period
                for number, period in enumerate(export.catalog.periods)
                if period and not period.known_end and 0 <= (period.end - before).days < 365
            }
            if not doubtful:
                continue
            with self._database.cursor() as cursor:
                hidden = cursor.execute(
                    "SELECT DISTINCT period FROM facts WHERE export = ? AND published = 0 AND period IN ?",
                    [at, list(doubtful)],
                ).fetchall()
            periods = sorted(
                (doubtful[number] for (number,) in hidden), key=lambda each: (each.end, each.label)
            )
            if labels := list(dict.fromkeys(period.label for period in periods)):
                span = labels[0] if len(labels) == 1 else f"{labels[0]} to {labels[-1]}"
                yield (
                    f"The market export {export.name} gives no dates for its fiscal periods, so a run as of "
                    f"{before} leaves out {span}, which may be over. "
                    'Add a column "Period end" or "Publish date".'
                )

    def _metrics(self, competitor: Competitor, before: date | None) -> dict[str, list[Observation]]:
        """The competitor's facts by metric. The last published comes first, then the newest export's."""
        rows = []
        for entry in self.directory.match(competitor).entries:
            with self._database.cursor() as cursor:
                rows += cursor.execute(
                    "SELECT export, published, reading, line, metric, period, value, currency FROM facts "
                    "WHERE export = ? AND company = ? AND known < ?",
                    [entry.export, entry.number, (before or date.max).toordinal()],
                ).fetchall()
        facts = []
        for at, _, reading, line, metric, period, value, currency in sorted(
            rows, key=lambda row: (-row[1], self._ranks[row[0]], *row[2:7])
        ):
            export, catalog = self._exports[at], self._exports[at].catalog
            named = catalog.metrics[metric], catalog.periods[period], value, catalog.currencies[currency]
            facts.append(Observation(catalog.readings[reading].where, line, *named, export.saved))
        return series.by_metric(facts)

    def _figures(
        self, chosen: Sequence[DataPoint], points: Sequence[DataPoint], before: date | None
    ) -> list[Figure]:
        newest = (point.fact for point in points if point.end == points[0].end)
        today, grace = before or date.today(), self._settings.stale_after_days
        stale = all(series.is_old(fact.period, fact.saved, today, grace) for fact in newest)
        return [series.figure(point, points, stale) for point in chosen]


def _in_period(points: Sequence[DataPoint], text: str) -> list[DataPoint]:
    if text.strip().casefold() in ("latest", "last", "newest"):
        return [point for point in points if point.end == points[0].end]
    try:
        wanted = parse_period(text)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    within = [point for point in points if point.fact.period and wanted.covers(point.fact.period)]
    return [
        point for point in within if point.fact.period and point.fact.period.kind == wanted.kind
    ] or within


def _ranks(exports: Sequence[Export]) -> list[int]:
    """Each export's place where they disagree: the one that reaches furthest, then the last by name."""

    def reach(at: int) -> tuple[date, str]:
        ends = (period.end for period in exports[at].catalog.periods if period)
        return max(ends, default=date.min), exports[at].name

    order = sorted(range(len(exports)), key=reach, reverse=True)
    return [order.index(at) for at in range(len(exports))]


def _spelt(period: Period) -> str:
    return f"the period to {period.end}" if period.dated else period.label
