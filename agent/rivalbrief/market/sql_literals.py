"""Keeps a model's own words and numbers out of a query's result, which the brief prints as data."""

import re
from collections.abc import Iterator
from typing import Any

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


def nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(branch)


def inventions(node: Node) -> Iterator[str]:
    """Each way in which this node could put something into the result that is not in the table."""
    renamed = [each["value"] for each in node.get("rename_list", ())]
    for alias in (node.get("alias"), *node.get("aliases", ()), *node.get("column_name_alias", ()), *renamed):
        if alias and (len(alias) > LONGEST_ALIAS or not ALIAS.fullmatch(alias)):
            yield f"an alias is one word of at most {LONGEST_ALIAS} characters with no figure, like q2_growth"
    if node.get("type_name", "").upper() in ("STRUCT", "UNION", "ENUM"):
        yield "cast only to a number, a date or text"
    for column in node.get("select_list", ()):
        yield from _inventions_in(list(_shown(column)))


def _inventions_in(parts: list[Node]) -> Iterator[str]:
    """A column may hold 0 and 1, 100 beside a ratio, and a thousand, million or billion as a divisor."""
    divisors = [part["arguments"][1]["expression"] for part in parts if part.get("function_name") == "/"]
    has_ratio = any(each["class"] != "CONSTANT" for each in divisors)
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


def _shown(tree: object) -> Iterator[Node]:
    """The parts of an expression that its value is made of. A subquery's columns have their own turn."""
    if isinstance(tree, list):
        for branch in tree:
            yield from _shown(branch)
    elif isinstance(tree, dict) and not _only_chooses(tree):
        yield tree
        choosing = CHOOSING_ARGUMENTS.get(tree.get("function_name", "").casefold(), ())
        for name, branch in tree.items():
            if name == "arguments":
                yield from _shown([each for at, each in enumerate(branch) if at not in choosing])
            elif name not in (*CHOOSING_PARTS, *FRAME_PARTS):
                yield from _shown(branch)


def _only_chooses(node: Node) -> bool:
    return node.get("class") in CHOOSING_CLASSES or node.get("type") in CHOOSING_TYPES


def _number(literal: Node) -> float | None:
    return float(literal["text"]) if literal["kind"] in ("INTEGER", "NUMERIC") else None
