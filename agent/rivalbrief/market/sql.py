"""Checks and runs a model's SQL: one SELECT, read-only and capped, over a copy of what the run may see.

The brief prints a query's result as data, so the checks also keep the model's own words and numbers out.
"""

import json
import math
import re
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from typing import Any

import duckdb

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import UNDATED, QueryResult
from rivalbrief.market.cache import Export
from rivalbrief.market.company_match import Directory
from rivalbrief.market.figures import plain
from rivalbrief.market.ingest.formats import OFFLINE
from rivalbrief.market.ingest.staging import SAME

COLUMNS = "company, ticker, metric, period, period_kind, period_end, value, currency, disputed, source"
TABLE = "figures"
FUNCTIONS = frozenset(files(__package__).joinpath("sql_functions.txt").read_text("utf-8").split())
SOURCES = ("BASE_TABLE", "JOIN", "SUBQUERY", "EMPTY")
QUOTED_OR_COMMENT = re.compile(r"""'[^']*'|"[^"]*"|(--|/\*)""")
LONGEST_QUERY = 4_000
MILLISECONDS = 5_000
MOST_ROWS = 200
LAST_ROW = 10_000
MOST_COLUMNS = 20
LONGEST_CELL = 200

Node = dict[str, Any]
"""A part of DuckDB's syntax tree."""

LONGEST_ALIAS = 30
ALIAS = re.compile(r"(?:[^\W\d]|(?<!\d)(?:\d\d?|(?:19|20)\d\d)(?!\d))+")
SCALES = (1e3, 1e6, 1e9)

CHOOSING_CLASSES = ("COMPARISON", "CONJUNCTION", "BETWEEN", "TYPE")
CHOOSING_TYPES = ("COMPARE_IN", "COMPARE_NOT_IN", "SELECT_NODE", "SET_OPERATION_NODE")
CHOOSING_PARTS = ("when_expr", "filter", "filter_expr", "order_bys", "orders", "partitions")
FRAME_PARTS = ("start_expr", "end_expr")
CHOOSING_ARGUMENTS = {
    **dict.fromkeys(("round", "lag", "lead", "nth_value", "nullif", "left", "right"), (1,)),
    **dict.fromkeys(("quantile", "quantile_cont", "quantile_disc"), (1,)),
    **dict.fromkeys(("substr", "substring", "split_part", "regexp_extract"), (1, 2)),
    **dict.fromkeys(("date_part", "datepart", "date_trunc", "datetrunc", "date_diff", "datediff"), (0,)),
    **dict.fromkeys(("if", "ntile", "count", "count_if", "countif"), (0,)),
}
"""By position, the arguments that pick or round a value and never become part of it."""


def write_snapshot(
    database: duckdb.DuckDBPyConnection,
    exports: Sequence[Export],
    ranks: Sequence[int],
    directory: Directory,
    before: date,
    path: Path,
) -> None:
    """Write the database that SQL may read, with only the facts known before `before`.

    Later facts are absent, not just hidden. Each figure has one row, so a repeat is never summed twice.
    """
    catalogs = [(at, export.catalog) for at, export in enumerate(exports)]
    names = {
        "companies": [
            (
                entry.export,
                entry.number,
                directory.name_of(entry) or entry.name or entry.symbol,
                entry.symbol or None,
            )
            for entry in directory.entries
        ],
        "metrics": [(at, *numbered) for at, catalog in catalogs for numbered in enumerate(catalog.metrics)],
        "currencies": [
            (at, *numbered) for at, catalog in catalogs for numbered in enumerate(catalog.currencies)
        ],
        "readings": [
            (at, number, reading.where, ranks[at])
            for at, catalog in catalogs
            for number, reading in enumerate(catalog.readings)
        ],
        "periods": [
            (at, number, period.label, period.kind, period.known_end) if period else (at, number, UNDATED)
            for at, catalog in catalogs
            for number, period in enumerate(catalog.periods)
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


def open_sealed(path: Path) -> duckdb.DuckDBPyConnection:
    """Open a database on a connection that can change nothing, reach no other file, nor be reconfigured."""
    caps = {
        "threads": "1",
        "memory_limit": "512MB",
        "temp_directory": "",
        "max_execution_time": str(MILLISECONDS),
    }
    connection = duckdb.connect(path, read_only=True, config={**OFFLINE, **caps})
    connection.execute("SET enable_external_access = false; SET lock_configuration = true")
    return connection


def check_query(sql: str, parser: duckdb.DuckDBPyConnection) -> None:
    """Raise `InputError` unless the query is one SELECT that reads the figures with allowed functions.

    It must also be short, and hold no comment and no literal that could pass for a figure.
    """
    if len(sql) > LONGEST_QUERY or "\x00" in sql:
        raise _refused(f"it must be plain text of at most {LONGEST_QUERY:,} characters")
    try:
        encodable = sql.encode(errors="replace").decode()
        [(serialised,)] = parser.execute("SELECT json_serialize_sql(?)", [encodable]).fetchall()
        tree = json.loads(serialised)
        parts = list(_nodes(tree))
    except (duckdb.Error, RecursionError) as error:
        raise _refused("it is nested too deeply") from error
    if tree["error"] and tree.get("error_type") == "parser":
        raise _refused(_first_line(tree["error_message"]))
    if tree["error"] or len(tree["statements"]) != 1:
        raise _refused("write exactly one SELECT")
    own = {entry["key"].casefold() for node in parts for entry in node.get("cte_map", {}).get("map", ())}
    for node in parts:
        if objection := _objection(node, own):
            raise _refused(objection)
    if TABLE in own or not any(node.get("table_name", "").casefold() == TABLE for node in parts):
        raise _refused(f"it must read the table {TABLE}")
    if any(QUOTED_OR_COMMENT.findall(sql)):
        raise _refused("leave out the comments")
    for node in parts:
        if invention := next(_inventions(node), None):
            raise _refused(invention)


def run_query(sql: str, connection: duckdb.DuckDBPyConnection, offset: int, size: int) -> QueryResult:
    """Run a checked query and return one page of its rows. Raises `InputError` if it fails or is too big."""
    size = max(1, min(size, MOST_ROWS))
    if not 0 <= offset < LAST_ROW:
        raise _refused(f"only the first {LAST_ROW:,} rows can be paged: filter or aggregate")
    try:
        with connection.cursor() as cursor:
            columns = tuple(str(column[0])[:LONGEST_CELL] for column in cursor.execute(sql).description)
            if len(columns) > MOST_COLUMNS:
                raise _refused(f"it gives more than {MOST_COLUMNS} columns")
            rows = cursor.fetchmany(offset + size + 1)[offset:]
    except duckdb.InterruptException as error:
        raise _refused(
            f"it ran for more than {MILLISECONDS / 1000:g} seconds: filter before joining"
        ) from error
    except (duckdb.Error, OverflowError) as error:
        raise InputError(f"The query failed: {_first_line(str(error))}") from error
    return QueryResult(
        sql=sql,
        columns=columns,
        rows=tuple(tuple(map(_cell, row)) for row in rows[:size]),
        offset=offset,
        next_offset=offset + size if len(rows) > size else None,
    )


def _objection(node: Node, own_tables: set[str]) -> str | None:
    """Return why a node is not allowed, if it recurses, reads another table or calls another function."""
    kind = node.get("type")
    if isinstance(kind, str) and kind.endswith("_NODE") and kind not in ("SELECT_NODE", "SET_OPERATION_NODE"):
        return "write exactly one SELECT, without recursion"
    if "sample" in node and "alias" in node and kind not in SOURCES:
        return f"only the table {TABLE} can be read"
    if kind == "BASE_TABLE":
        is_plain = not (node["catalog_name"] or node["schema_name"])
        if not is_plain or node["table_name"].casefold() not in {TABLE, *own_tables}:
            return f"only the table {TABLE} can be read"
    name = node.get("function_name", "").casefold()
    if any(map(str.isalpha, name)) and name not in FUNCTIONS:
        return f"the function {name} is not offered"
    return None


def _nodes(tree: object) -> Iterator[Node]:
    """Yield every node of a syntax tree."""
    if isinstance(tree, dict):
        yield tree
        for branch in tree.values():
            yield from _nodes(branch)
    elif isinstance(tree, list):
        for branch in tree:
            yield from _nodes(branch)


def _inventions(node: Node) -> Iterator[str]:
    """Yield an objection for each way that a node could put into the result what is not in the table."""
    renamed = [rename["value"] for rename in node.get("rename_list", ())]
    for alias in (node.get("alias"), *node.get("aliases", ()), *node.get("column_name_alias", ()), *renamed):
        if alias and (len(alias) > LONGEST_ALIAS or not ALIAS.fullmatch(alias)):
            yield f"an alias is one word of at most {LONGEST_ALIAS} characters with no figure, like q2_growth"
    if node.get("type_name", "").upper() in ("STRUCT", "UNION", "ENUM"):
        yield "cast only to a number, a date or text"
    for column in node.get("select_list", ()):
        yield from _invented_values(list(_value_parts(column)))


def _invented_values(parts: list[Node]) -> Iterator[str]:
    """Yield an objection for each constant or joined text among the parts of a result column.

    A column may hold 0 and 1, 100 beside a ratio, and a thousand, million or billion as a divisor.
    """
    divisors = [part["arguments"][1]["expression"] for part in parts if part.get("function_name") == "/"]
    has_ratio = any(divisor["class"] != "CONSTANT" for divisor in divisors)
    for part in parts:
        if part.get("function_name") in ("||", "concat"):
            yield "text cannot be joined: select each part as a column"
        if part.get("class") != "CONSTANT" or part["literal"]["kind"] in ("NULL_LITERAL", "BOOLEAN"):
            continue
        number = _number(part["literal"])
        if not (number in (0, 1) or (number == 100 and has_ratio) or (number in SCALES and part in divisors)):
            yield (
                "results must come from the table, so a column can hold no text or number of yours, "
                "except as in 100 * (a / b - 1) or value / 1e6. Conditions may hold any"
            )


def _value_parts(tree: object) -> Iterator[Node]:
    """Yield the parts of an expression that its value is made of. A subquery is checked separately."""
    if isinstance(tree, list):
        for branch in tree:
            yield from _value_parts(branch)
    elif isinstance(tree, dict) and not _only_chooses(tree):
        yield tree
        choosing = CHOOSING_ARGUMENTS.get(tree.get("function_name", "").casefold(), ())
        for name, branch in tree.items():
            if name == "arguments":
                yield from _value_parts(
                    [argument for at, argument in enumerate(branch) if at not in choosing]
                )
            elif name not in (*CHOOSING_PARTS, *FRAME_PARTS):
                yield from _value_parts(branch)


def _only_chooses(node: Node) -> bool:
    return node.get("class") in CHOOSING_CLASSES or node.get("type") in CHOOSING_TYPES


def _number(literal: Node) -> float | None:
    return float(literal["text"]) if literal["kind"] in ("INTEGER", "NUMERIC") else None


def _cell(value: object) -> str | int | float | None:
    if isinstance(value, float | Decimal):
        return plain(float(value)) if math.isfinite(value) else None
    if isinstance(value, bool):
        return str(value).lower()
    return value if value is None or isinstance(value, int) else " ".join(str(value)[:LONGEST_CELL].split())


def _first_line(message: str) -> str:
    return " ".join(message.partition("\n\n")[0].split())[:300]


def _refused(reason: str) -> InputError:
    return InputError(f"The query is refused: {reason}.")
