"""Runs a model's SQL: one SELECT over a copy that holds only what the run may see, read-only and capped."""

import json
import math
import re
from decimal import Decimal
from importlib.resources import files
from pathlib import Path

import duckdb

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.market import QueryResult
from rivalbrief.market.figures import plain
from rivalbrief.market.ingest.formats import OFFLINE
from rivalbrief.market.sql_literals import Node, inventions, nodes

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


def open_sealed(path: Path) -> duckdb.DuckDBPyConnection:
    """A connection that can change nothing, reach no other file, and cannot be told otherwise."""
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
    """Refuse, by its syntax tree, all but one SELECT that reads the figures with everyday functions."""
    if len(sql) > LONGEST_QUERY or "\x00" in sql:
        raise _refused(f"it must be plain text of at most {LONGEST_QUERY:,} characters")
    try:
        tree = json.loads(
            parser.execute(
                "SELECT json_serialize_sql(?)", [sql.encode(errors="replace").decode()]
            ).fetchall()[0][0]
        )
        parts = list(nodes(tree))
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
    if invention := next((each for node in parts for each in inventions(node)), None):
        raise _refused(invention)


def run_query(sql: str, connection: duckdb.DuckDBPyConnection, offset: int, size: int) -> QueryResult:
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
