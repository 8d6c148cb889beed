"""Columns that say that some rows are not results: estimates, plans and part years."""

import re
from collections.abc import Sequence

from rivalbrief.market.ingest.columns import TIME_ROLES, Column
from rivalbrief.market.ingest.vocabulary import PHRASES, ROLES, WORDS, has_word, is_forecast, key

FEW_LABELS = 8


def find_marks(roles: dict[str, Column], columns: Sequence[Column]) -> dict[str, Column]:
    """The scenario and the basis, among the columns of few labels that have no other role."""
    few = [each for each in columns if 0 < len(each.cells) <= FEW_LABELS and not each.is_numeric]
    times = {heading for role in TIME_ROLES if role != "frequency" for heading in ROLES[role]}
    free = [each for each in few if each not in roles.values() and not each.holds_figures]
    free = [each for each in free if key(each.heading) not in times]
    marks = {}
    if "scenario" not in roles and (scenario := next(filter(_marks_scenarios, free), None)):
        marks["scenario"] = scenario
        free.remove(scenario)
    free += [each for each in few if each is roles.get("frequency")]
    if basis := next((each for each in free if any(map(_is_other_span, each.cells))), None):
        marks["basis"] = basis
    return marks


def is_status(column: Column) -> bool:
    """Whether its marks are so plain that it cannot be the column of companies or of metrics."""
    cells = column.cells
    marked = (_is_estimate(cell) or _is_plan(cell) or _is_other_span(cell) for cell in cells)
    is_headed = has_word(column.heading, "statuses")
    return len(cells) <= FEW_LABELS and (any(map(_is_result, cells)) or (is_headed and any(marked)))


def scenario_of(cell: str, column: Column) -> str:
    """What a row's cell adds to the names of its metrics. Nothing, if it marks a result."""
    if column.flags_scenario:
        return "Estimate" if (key(cell) in WORDS["yes"]) == is_forecast(column.heading) else ""
    if _is_result(cell):
        return ""
    all_are_scenarios = key(column.heading) in ROLES["scenario"] or _has_actuals(column)
    return cell if all_are_scenarios or _is_estimate(cell) or _is_plan(cell) else basis_of(cell)


def basis_of(cell: str) -> str:
    return cell if _is_other_span(cell) else ""


def _marks_scenarios(column: Column) -> bool:
    """One cell is enough, except that "Budget" beside "Premium", or "Target" beside "Walmart", is none."""
    cells = column.cells
    if _has_actuals(column) or any(map(_is_estimate, cells)) or all(map(_is_result, cells)):
        return True
    is_status = has_word(column.heading, "statuses") or any(map(_is_result, cells))
    return (any if is_status else all)(map(_is_plan, cells))


def _has_actuals(column: Column) -> bool:
    return any(key(cell) in WORDS["actuals"] for cell in column.cells)


def _is_result(cell: str) -> bool:
    return key(cell) in PHRASES["results"]


def _is_estimate(cell: str) -> bool:
    return len(cell) < 30 and has_word(cell, "forecasts") and not _is_plan(cell)


def _is_plan(cell: str) -> bool:
    return re.sub(r"\S*\d\S*", "", key(cell)).strip() in PHRASES["plans"]


def _is_other_span(cell: str) -> bool:
    return len(cell) < 30 and any(f" {span} " in f" {key(cell)} " for span in PHRASES["other_spans"])
