"""Gathers one export's facts in DuckDB, as numbers, and saves them as Parquet."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np

from rivalbrief.market.catalog import Catalog, Company, Numbering, TableSummary
from rivalbrief.text.periods import Period

BATCH = 100_000
SAME = 1e-9
"""Values that differ by a smaller share than this differ only in how a program printed them."""


class Meaning(NamedTuple):
    """What a number is, as positions in the catalog. A period or company of -1 is that of its row."""

    metric: int
    currency: int
    period: int
    company: int


class Staging:
    """Collects one export's facts, table by table. The current table is the next of `readings`."""

    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.readings: list[TableSummary] = []
        self.companies: Numbering[Company] = Numbering()
        self.metrics: Numbering[str] = Numbering()
        self.periods: Numbering[Period | None] = Numbering()
        self.currencies: Numbering[str | None] = Numbering()
        self.meanings: Numbering[Meaning] = Numbering()
        self._database = database
        self._rows: list[tuple[int, ...]] = []
        self._meanings: list[int] = []
        self._values: list[float] = []
        self._grouped, self._last_company = True, 0
        """Whether each company's facts have come together so far."""
        database.execute("""CREATE OR REPLACE TABLE staged (
            reading INTEGER, line INTEGER, company INTEGER, period INTEGER, published INTEGER,
            metric INTEGER, currency INTEGER, value DOUBLE
        )""")

    def add(self, row: tuple[int, int, int, int], meanings: list[int], values: list[float]) -> None:
        """Add the numbers of one row, which is given as its line, company, period and day of publication."""
        self._rows.append((*row, len(values)))
        self._meanings += meanings
        self._values += values
        if len(self._values) >= BATCH:
            self._flush()

    def discard_table(self) -> None:
        """Delete the current table's facts."""
        self._flush()
        self._database.execute("DELETE FROM staged WHERE reading = ?", [len(self.readings)])

    def survey_table(self) -> tuple[int, int, int, list[int]]:
        """Count the current table's facts, repeats and disputed figures, with the first dispute's rows."""
        self._flush()
        found = self._database.execute(
            f"""
            WITH own AS NOT MATERIALIZED (FROM staged WHERE reading = ?),
            crowded AS (  -- more facts than metrics: only here can one repeat, and most tables have none
                SELECT company, period FROM own GROUP BY ALL
                HAVING count(*) > bit_count(bit_or(1::UBIGINT << (metric % 63)::UBIGINT))
            )
            SELECT (SELECT count(*) FROM own), coalesce(sum(copies - 1) FILTER (NOT disputed), 0),
                   count(*) FILTER (disputed), min([first, last]) FILTER (disputed)
            FROM (SELECT count(*) AS copies, max(value) - min(value) > {SAME} * abs(max(value)) AS disputed,
                         min(line) AS first, max(line) AS last
                  FROM own SEMI JOIN crowded USING (company, period)
                  GROUP BY company, period, metric, currency)
            """,
            [len(self.readings)],
        ).fetchall()[0]
        return found[0], found[1], found[2], found[3] or []

    def periods_of_table(self) -> dict[int, list[int]]:
        """Return the numbers of the current table's periods, by company."""
        self._flush()
        query = "SELECT company, list(DISTINCT period) FROM staged WHERE reading = ? GROUP BY 1 ORDER BY 1"
        return dict(self._database.execute(query, [len(self.readings)]).fetchall())

    def move_periods(self, moves: list[tuple[int, int, int]]) -> None:
        """Give some of the table's facts another period. Each move is a company, a period and the new one."""
        company, period, other = np.array(moves).T.copy()
        self._database.register("moves", {"company": company, "period": period, "other": other})
        self._database.execute(
            """UPDATE staged SET period = other FROM moves
            WHERE reading = ? AND (staged.company, staged.period) = (moves.company, moves.period)""",
            [len(self.readings)],
        )

    def largest_of_table(self) -> dict[str, float]:
        """Return the largest absolute value of each metric in the current table."""
        query = "SELECT metric, max(abs(value)) FROM staged WHERE reading = ? GROUP BY 1 ORDER BY 1"
        names = list(self.metrics)
        return {
            names[metric]: top
            for metric, top in self._database.execute(query, [len(self.readings)]).fetchall()
        }

    def save(self, path: Path) -> Catalog:
        """Write the facts as Parquet, each with the first day it could be known, and return their catalog."""
        ends = np.array([(period.end if period else date.min).toordinal() for period in self.periods] or [0])
        self._database.register("ends", {"period": np.arange(len(ends)), "ending": ends})
        order = "" if self._grouped else "ORDER BY company"  # so that finding one reads little else
        self._database.sql(f"""
            SELECT staged.*, (CASE WHEN published > 0 THEN published ELSE ending END)::INTEGER AS known
            FROM staged JOIN ends USING (period) {order}
        """).write_parquet(str(path))
        self._database.execute("DROP TABLE staged")
        return Catalog(
            readings=self.readings,
            companies=list(self.companies),
            metrics=list(self.metrics),
            periods=list(self.periods),
            currencies=list(self.currencies),
        )

    def _flush(self) -> None:
        if self._values:
            rows = np.array(self._rows)
            line, company, period, published = np.repeat(rows[:, :4], rows[:, 4], axis=0).T.copy()
            metric, currency, own_period, own_company = np.array(list(self.meanings))[self._meanings].T.copy()
            batch = {
                "line": line,
                "company": np.where(own_company < 0, company, own_company),
                "period": np.where(own_period < 0, period, own_period),
                "published": published,
                "metric": metric,
                "currency": currency,
                "value": np.array(self._values),
            }
            self._grouped &= bool(np.all(np.diff(batch["company"], prepend=self._last_company) >= 0))
            self._last_company = int(batch["company"][-1])
            self._database.register("batch", batch)
            self._database.execute("INSERT INTO staged SELECT ?, * FROM batch", [len(self.readings)])
        self._rows, self._meanings, self._values = [], [], []
