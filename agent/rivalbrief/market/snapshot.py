"""Writes the one table that SQL may read. What a run must not see is not hidden in it, but absent."""

import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path

import duckdb

from rivalbrief.domain.market import UNDATED
from rivalbrief.market.cache import Export
from rivalbrief.market.company_match import Directory
from rivalbrief.market.ingest.staging import SAME

COLUMNS = "company, ticker, metric, period, period_kind, period_end, value, currency, disputed, source"


def write_snapshot(
    database: duckdb.DuckDBPyConnection,
    exports: Sequence[Export],
    ranks: Sequence[int],
    directory: Directory,
    before: date,
    path: Path,
) -> None:
    """One row for each figure, so that a repeated row is never summed twice."""
    catalogs = [(at, export.catalog) for at, export in enumerate(exports)]
    names = {
        "companies": [
            (
                each.export,
                each.number,
                directory.name_of(each) or each.name or each.symbol,
                each.symbol or None,
            )
            for each in directory.entries
        ],
        "metrics": [(at, *each) for at, catalog in catalogs for each in enumerate(catalog.metrics)],
        "currencies": [(at, *each) for at, catalog in catalogs for each in enumerate(catalog.currencies)],
        "readings": [
            (at, number, each.where, ranks[at])
            for at, catalog in catalogs
            for number, each in enumerate(catalog.readings)
        ],
        "periods": [
            (at, number, each.label, each.kind, each.known_end) if each else (at, number, UNDATED)
            for at, catalog in catalogs
            for number, each in enumerate(catalog.periods)
        ],
    }
    for table, rows in names.items():
        database.execute(
            f"""CREATE OR REPLACE TEMP TABLE {table} AS
            SELECT r[1]::INTEGER AS export, r[2]::INTEGER AS id, r[3] AS a, r[4] AS b, r[5] AS c
            FROM (SELECT unnest(from_json(?, '[["VARCHAR"]]')) AS r)""",
            [json.dumps(rows, default=str)],
        )
    quoted = str(path).replace("'", "''")
    database.execute(f"ATTACH '{quoted}' AS snapshot")
    try:
        database.execute(
            f"""CREATE TABLE snapshot.figures AS SELECT {COLUMNS} FROM (
                SELECT c.a AS company, c.b AS ticker, m.a AS metric, p.a AS period, p.b AS period_kind,
                       p.c::DATE AS period_end, value, y.a AS currency, r.a || ', row ' || line AS source,
                       max(value) OVER same - min(value) OVER same > {SAME} * abs(value) AS disputed,
                       row_number() OVER same AS place
                FROM facts f
                JOIN companies c ON (c.export, c.id) = (f.export, f.company)
                JOIN metrics m ON (m.export, m.id) = (f.export, f.metric)
                JOIN periods p ON (p.export, p.id) = (f.export, f.period)
                JOIN currencies y ON (y.export, y.id) = (f.export, f.currency)
                JOIN readings r ON (r.export, r.id) = (f.export, f.reading)
                WHERE known < ?
                WINDOW same AS (
                    PARTITION BY coalesce(c.b, c.a), c.a, m.a, p.a, p.b, y.a
                    ORDER BY published DESC, r.b::INTEGER, reading, line
                    ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING
                )
            ) WHERE place = 1 ORDER BY company, metric, period_end DESC, period DESC, currency""",
            [before.toordinal()],
        )
    finally:
        database.execute("DETACH snapshot")
