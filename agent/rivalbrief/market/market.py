"""Serves a workspace's market exports to one audience, as figures, pages of text and SQL results."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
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
    """The loaded market exports. Safe to share between threads.

    In every method, `before` is the first day whose figures are hidden.
    """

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
        """The names of the exports that gave figures."""
        return [
            export.name for export in self._exports if any(table.figures for table in export.catalog.readings)
        ]

    @property
    def readings(self) -> list[TableSummary]:
        """How each table of each export was read."""
        return [reading for export in self._exports for reading in export.catalog.readings]

    @property
    def schema(self) -> str:
        """The SQL table's columns, described for a model."""
        return f"{TABLE}({COLUMNS}); base units; period like '2024 Q2'; never add across currencies"

    def figures(
        self,
        competitor: Competitor,
        *,
        metric: str | None = None,
        period: str | None = None,
        before: date | None = None,
    ) -> list[Figure]:
        """Return a competitor's figures, newest first, optionally of one metric and period.

        A year means that year's own figure or, where there is none, its parts.
        """
        metrics = self._metrics(competitor, before)
        names = list(metrics) if metric is None else filter(None, [series.find_metric(metrics, metric)])
        found: list[tuple[DataPoint, Figure]] = []
        for name in names:
            points = series.points(metrics[name])
            chosen = points if period is None else _in_period(points, period)
            found += zip(chosen, self._figures(chosen, points, before), strict=True)
        return [figure for _, figure in sorted(found, key=lambda pair: pair[0].end, reverse=True)]

    def key_figures(self, competitor: Competitor, before: date) -> list[Figure]:
        """Return the latest periods of the headline metrics, each in one currency and one kind of period."""
        self._shown.add(competitor)
        metrics = self._metrics(competitor, before)
        found: list[tuple[DataPoint, Figure]] = []
        for name in series.headline_metrics(metrics, self._settings.key_metrics):
            points = series.points(metrics[name])
            chosen = _current_series(points)[:KEY_PERIODS]
            found += zip(chosen, self._figures(chosen, points, before), strict=True)
        return [figure for _, figure in sorted(found, key=lambda pair: pair[0].end, reverse=True)]

    def page(
        self,
        competitor: Competitor,
        *,
        before: date,
        offset: int,
        size: int,
        metric: str | None = None,
        number: Callable[[Figure], int | None] | None = None,
    ) -> str:
        """Format a page of a competitor's figures for the agent: headline metrics first, newest first."""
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
        figures.sort(key=lambda figure: figure.metric not in leading)
        return page_text(figures, max(offset, 0), max(size, 1), number)

    def query(self, sql: str, *, before: date, offset: int, size: int) -> QueryResult:
        """Run a SELECT and return a page of its rows. An `InputError` says why it was refused or failed."""
        with self._database.cursor() as cursor:
            check_query(sql, cursor)
            with self._sealing:
                if before not in self._sealed:
                    path = Path(self._closing.enter_context(TemporaryDirectory()), "market.duckdb")
                    write_snapshot(cursor, self._exports, self._ranks, self.directory, before, path)
                    self._sealed[before] = self._closing.enter_context(open_sealed(path))
        return run_query(sql, self._sealed[before], offset, size)

    def remarks(self, competitor: Competitor) -> list[str]:
        """Return notes for the reader on how this competitor was, or was not, found in the exports."""
        return self.directory.match(competitor).remarks

    def warnings(self, before: date) -> list[str]:
        """Return warnings of unread files and rows, old exports, hidden periods and uncertain matches."""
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
                age = f"it was saved on {export.saved}"
                if newest:
                    age = f"its newest figures are for {_period_name(newest)}"
                warnings.append(f"The market export {export.name} is old: {age}. Replace it with a new one.")
        return [*warnings, *self._hidden_fiscal_periods(before), *self._match_warnings()]

    def _match_warnings(self) -> list[str]:
        """Return the first few remarks on the competitors whose key figures were asked for."""
        remarks = sorted(
            f"{rival.name}: {remark}" for rival in self._shown.copy() for remark in self.remarks(rival)
        )
        if len(remarks) <= MOST_REMARKS:
            return remarks
        more = f"{len(remarks) - MOST_REMARKS} more warnings about matches: see `rivalbrief market NAME`."
        return [*remarks[:MOST_REMARKS], more]

    def _hidden_fiscal_periods(self, before: date) -> Iterator[str]:
        """Yield a warning for each export whose undated fiscal periods are hidden, though they may be over.

        A fiscal period with no date counts as the calendar's, though it may have ended a year sooner.
        """
        for at, export in enumerate(self._exports):
            undated = {
                number: period
                for number, period in enumerate(export.catalog.periods)
                if period and not period.known_end and 0 <= (period.end - before).days < 365
            }
            if not undated:
                continue
            with self._database.cursor() as cursor:
                hidden = cursor.execute(
                    "SELECT DISTINCT period FROM facts WHERE export = ? AND published = 0 AND period IN ?",
                    [at, list(undated)],
                ).fetchall()
            periods = sorted(
                (undated[number] for (number,) in hidden), key=lambda period: (period.end, period.label)
            )
            if labels := list(dict.fromkeys(period.label for period in periods)):
                span = labels[0] if len(labels) == 1 else f"{labels[0]} to {labels[-1]}"
                yield (
                    f"The market export {export.name} gives no dates for its fiscal periods, so a run as of "
                    f"{before} leaves out {span}, which may be over. "
                    'Add a column "Period end" or "Publish date".'
                )

    def _metrics(self, competitor: Competitor, before: date | None) -> dict[str, list[Observation]]:
        """Load a competitor's facts by metric. The last published comes first, then the newest export's."""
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


def _current_series(points: Sequence[DataPoint]) -> list[DataPoint]:
    """Keep the points in the currency and kind of period of the newest. Of several, the longest wins."""

    def series_of(point: DataPoint) -> tuple[str | None, str | None]:
        return point.fact.currency, point.fact.period.kind if point.fact.period else None

    lengths = Counter(map(series_of, points))
    newest = (series_of(point) for point in points if point.end == points[0].end)
    current = max(newest, key=lengths.__getitem__)
    return [point for point in points if series_of(point) == current]


def _in_period(points: Sequence[DataPoint], text: str) -> list[DataPoint]:
    if text.strip().casefold() in ("latest", "last", "newest"):
        return [point for point in points if point.end == points[0].end]
    try:
        wanted = parse_period(text)
    except ValueError as error:
        raise InputError(f"{error}.") from error
    within = [point for point in points if point.fact.period and wanted.covers(point.fact.period)]
    same_kind = [point for point in within if point.fact.period and point.fact.period.kind == wanted.kind]
    return same_kind or within


def _ranks(exports: Sequence[Export]) -> list[int]:
    """Rank the exports for when they disagree: the one with the latest period wins, then the last by name."""

    def reach(at: int) -> tuple[date, str]:
        ends = (period.end for period in exports[at].catalog.periods if period)
        return max(ends, default=date.min), exports[at].name

    order = sorted(range(len(exports)), key=reach, reverse=True)
    return [order.index(at) for at in range(len(exports))]


def _period_name(period: Period) -> str:
    return f"the period to {period.end}" if period.dated else period.label
