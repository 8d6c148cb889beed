"""Finds the role of each column: by its heading, checked against its cells, or by its cells alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rivalbrief.market.ingest.amounts import amount_readings, read_unit, split_unit
from rivalbrief.market.ingest.vocabulary import (
    KINDS,
    PHRASES,
    ROLES,
    WORDS,
    has_word,
    is_forecast,
    is_known_metric,
    is_scenario,
    key,
    sounds_like_metric,
)
from rivalbrief.text.dates import MONTHS, is_date, spreadsheet_date
from rivalbrief.text.periods import parse_period
from rivalbrief.text.words import BLANKS, fold

TIME_ROLES = ("year", "quarter", "month", "period", "start", "end", "frequency")
TICKER = re.compile(r"(?:[A-Z][A-Za-z]*: ?)?[A-Z\d]{1,6}(?:[-./][A-Z]{1,3})?(?: [A-Z]{2}(?: Equity)?)?")
PART_OF_YEAR = re.compile(r"(?:f?q|h|qtr|quarter|t)? ?0?(?P<number>\d\d?)(?:\.0|[qh])?")


@dataclass(frozen=True)
class Column:
    at: int
    heading: str
    cells: Sequence[str]
    """Its distinct cells that are not blank, from the first rows."""
    chosen: bool = False
    """Whether the heading comes from the settings."""

    def mostly(self, test: Callable[[str], object], share: float = 0.5) -> bool:
        cells = self.cells[:200]
        return bool(cells) and sum(bool(test(cell)) for cell in cells) >= share * len(cells)

    @cached_property
    def is_numeric(self) -> bool:
        return self.mostly(amount_readings)

    @property
    def flags_scenario(self) -> bool:
        """Whether it is a column of yes and no, under a heading such as "is_estimate"."""
        answers = WORDS["yes"] | WORDS["no"]
        return is_scenario(self.heading) and self.mostly(lambda cell: key(cell) in answers, 1)

    @property
    def holds_figures(self) -> bool:
        """Numbers that measure something, as opposed to identifiers, ranks and years."""
        if self.chosen or (self.at and is_known_metric(split_unit(self.heading)[0])):
            return True
        is_label = has_word(self.heading, "identifiers") or key(self.heading).endswith("id")
        if is_label or has_word(self.heading, "calendar"):
            measures = sounds_like_metric(self.heading) and not has_word(self.heading, "identifiers")
            return self.is_numeric and (
                measures or is_period(self.heading) or key(self.heading).endswith("paid")
            )
        return bool(key(self.heading)) and (self.is_numeric or not self.cells)


def read_columns(
    headings: Sequence[str], rows: Sequence[Sequence[str]], renames: dict[str, str]
) -> list[Column]:
    """The columns under their new names, without those that the settings say to ignore."""
    columns = []
    for at, heading in enumerate(headings):
        cells = [cell for cell in dict.fromkeys(row[at] for row in rows) if fold(cell) not in BLANKS]
        name = renames.get(key(heading))
        if name != "ignore":
            columns.append(Column(at, name or " ".join(heading.split()), cells, name is not None))
    return columns


def find_roles(columns: Sequence[Column]) -> dict[str, Column]:
    """For each role, the column with its most exact heading whose cells suit it."""
    roles: dict[str, Column] = {}
    for role, headings in ROLES.items():
        named = [each for each in columns if _role_key(each, role) in headings and each not in roles.values()]
        named.sort(key=lambda each: (not each.chosen, headings.index(_role_key(each, role))))
        if found := next((each for each in named if _suits(each, role)), None):
            roles[role] = found
    if not {"period", "quarter", "month", "end"} & roles.keys():
        free = (each for each in columns if each not in roles.values() and not each.is_numeric)
        if labelled := next((each for each in free if each.mostly(_is_quarter, 0.9)), None):
            roles["period"] = labelled
    for column in columns:
        lists_scenarios = len(column.cells) <= 6 and sum(map(is_scenario, column.cells)) > 1
        if (lists_scenarios or column.flags_scenario) and column not in roles.values():
            roles.setdefault("scenario", column)
    return roles


def is_period(text: str) -> bool:
    try:
        parse_period(text)
    except ValueError:
        return is_date(text)
    return True


def is_day(text: str) -> bool:
    return is_date(text) or spreadsheet_date(text) is not None


def site_in(cell: str) -> str:
    """The host of a cell such as "acme.example" or "https://www.acme.example/", if that is all it holds."""
    found = re.fullmatch(r"(?:https?://)?(?:www\.)?((?:[a-z\d-]+\.)+[a-z]{2,})/?", cell.strip().lower())
    return found[1] if found else ""


def names_metrics(column: Column) -> bool:
    """Whether a column of labels lists metrics, as a financial statement does, rather than companies."""
    known = any(is_known_metric(split_unit(cell)[0]) for cell in column.cells[:500])
    return known and column.mostly(sounds_like_metric, 0.3)


def _role_key(column: Column, role: str) -> str:
    """A value column keeps its unit in its heading, and a date column may show its format there."""
    if role == "value":
        return key(split_unit(column.heading)[0])
    return key(re.sub(r"\((?:[-/. ymd]+|utc)\)", "", column.heading, flags=re.IGNORECASE))


def _is_quarter(text: str) -> bool:
    return bool(re.search("[qh]", text, re.IGNORECASE)) and is_period(text) and not is_date(text)


def _is_time(text: str) -> bool:
    folded = fold(text)
    is_part = PART_OF_YEAR.fullmatch(folded) or folded in MONTHS or key(text) in KINDS
    return bool(is_part) or is_period(text) or is_day(text) or is_period(f"{text} 2024")


def _may_be_unit(cell: str) -> bool:
    """As "1000" and "100 million yen" may, but not a number of units sold."""
    amounts = amount_readings(cell).values()
    is_round = re.fullmatch(r"1[0,]*\D*", cell)
    return bool(is_round or read_unit(cell)) or all(each.unit.currency for each in amounts)


def _suits(column: Column, role: str) -> bool:
    if role in ("company", "metric"):
        return bool(column.cells) and (column.chosen or not column.is_numeric)
    if role == "ticker":
        return bool(column.cells) and (key(column.heading) != "stock" or not column.is_numeric)
    if role == "year":
        return column.mostly(lambda cell: is_period(cell) or re.fullmatch(r"'?\d\d|\d,\d{3}", cell))
    if role in ("start", "published"):
        return column.mostly(is_day)
    if role in TIME_ROLES:
        return column.mostly(_is_time)
    if role == "unit":
        return not column.is_numeric or column.mostly(_may_be_unit, 1)
    return role == "value" or not column.is_numeric


# Columns that say that some rows are not results: estimates, plans and part years.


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
