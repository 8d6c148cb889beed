"""Gathers one export's facts in DuckDB, as numbers, and saves them as Parquet."""

from datetime import date
from pathlib import Path

import duckdb
import numpy as np

from rivalbrief.parsing.periods import Period
from rivalbrief.sources.market.catalog import Catalog, Company, Numbering, Reading

IDS = ("line", "company", "period", "published", "metric", "currency")
BATCH = 100_000
SAME = 1e-9
"""Values that differ by a smaller share than this differ only in how a program printed them."""


class Staging:
    def __init__(self, database: duckdb.DuckDBPyConnection) -> None:
        self.readings: list[Reading] = []
        self.companies: Numbering[Company] = Numbering()
        self.metrics: Numbering[str] = Numbering()
        self.periods: Numbering[Period | None] = Numbering()
        self.currencies: Numbering[str | None] = Numbering()
        self._database = database
        self._ids: list[int] = []
        self._values: list[float] = []
        columns = ", ".join(f"{name} INTEGER" for name in IDS)
        database.execute(f"CREATE OR REPLACE TABLE staged (reading INTEGER, {columns}, value DOUBLE)")

    def add(self, ids: tuple[int, ...], value: float) -> None:
        """A fact of the table that is being read, with its ids in the order of IDS."""
        self._ids += ids
        self._values.append(value)
        if len(self._values) >= BATCH:
            self._flush()

    def discard_table(self) -> None:
        self._flush()
        self._database.execute("DELETE FROM staged WHERE reading = ?", [len(self.readings)])

    def survey_table(self) -> tuple[int, int, int, list[int]]:
        """The table's facts, how many repeat another, how many figures have rival values, and the rows of one."""
        self._flush()
        found = self._database.execute(
            f"""
            SELECT coalesce(sum(copies), 0), coalesce(sum(copies - 1) FILTER (NOT rivals), 0),
                   count(*) FILTER (rivals), min([first, last]) FILTER (rivals)
            FROM (SELECT count(*) AS copies, max(value) - min(value) > {SAME} * abs(max(value)) AS rivals,
                         min(line) AS first, max(line) AS last
                  FROM staged WHERE reading = ? GROUP BY company, period, metric, currency)
            """,
            [len(self.readings)],
        ).fetchall()[0]
        return found[0], found[1], found[2], found[3] or []

    def save(self, path: Path) -> Catalog:
        """Write the facts, each with the first day on which it could be known, and give their catalog."""
        ends = np.array([(period.end if period else date.min).toordinal() for period in self.periods] or [0])
        self._database.register("ends", {"period": np.arange(len(ends)), "ending": ends})
        self._database.sql("""
            SELECT staged.*, (CASE WHEN published > 0 THEN published ELSE ending END)::INTEGER AS known
            FROM staged JOIN ends USING (period) ORDER BY company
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
            ids = np.array(self._ids, np.int32).reshape(-1, len(IDS)).T.copy()
            self._database.register(
                "batch", dict(zip(IDS, ids, strict=True)) | {"value": np.array(self._values)}
            )
            self._database.execute("INSERT INTO staged SELECT ?, * FROM batch", [len(self.readings)])
            self._ids, self._values = [], []
