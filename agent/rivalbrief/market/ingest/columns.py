"""Finds the role of each column: by its heading, checked against its cells, or by its cells alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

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
from rivalbrief.text.amounts import amount_readings, read_unit, split_unit
from rivalbrief.text.dates import MONTHS, is_date, spreadsheet_date
from rivalbrief.text.periods import parse_period
from rivalbrief.text.words import BLANKS, fold

TIME_ROLES = ("year", "quarter", "month", "period", "start", "end", "frequency")
TICKER = re.compile(r"(?:[A-Z][A-Za-z]*: ?)?[A-Z\d]{1,6}(?:[-./][A-Z]{1,3})?(?: [A-Z]{2}(?: Equity)?)?")
FEW_LABELS = 8  # the most distinct cells in a column that marks rows as estimates, plans or part years
PART_OF_YEAR = re.compile(r"(?:f?q|h|qtr|quarter|t)? ?0?(?P<number>\d\d?)(?:\.0|[qh])?")


@dataclass(frozen=True)
class Column:
    """A column's position, its heading and a sample of its cells."""

    at: int
    heading: str
    cells: Sequence[str]
    """Its distinct cells that are not blank, from the first rows."""
    chosen: bool = False
    """Whether the heading comes from the settings."""

    def mostly(self, test: Callable[[str], object], share: float = 0.5) -> bool:
        """Return whether at least `share` of the sampled cells pass a test."""
        cells = self.cells[:200]
        return bool(cells) and sum(bool(test(cell)) for cell in cells) >= share * len(cells)

    @cached_property
    def is_numeric(self) -> bool:
        """Whether most of its cells are amounts."""
        return self.mostly(amount_readings)

    @property
    def flags_scenario(self) -> bool:
        """Whether it is a column of yes and no, under a heading such as "is_estimate"."""
        answers = WORDS["yes"] | WORDS["no"]
        return is_scenario(self.heading) and self.mostly(lambda cell: key(cell) in answers, 1)

    @property
    def holds_figures(self) -> bool:
        """Whether its numbers measure something, as opposed to identifiers, ranks and years."""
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
    """Build a table's columns under the names that the settings give them, leaving out ignored ones."""
    columns = []
    for at, heading in enumerate(headings):
        cells = [cell for cell in dict.fromkeys(row[at] for row in rows) if fold(cell) not in BLANKS]
        name = renames.get(key(heading))
        if name != "ignore":
            columns.append(Column(at, name or " ".join(heading.split()), cells, name is not None))
    return columns


def find_roles(columns: Sequence[Column]) -> dict[str, Column]:
    """Map each role, such as "company" or "year", to the best-named column whose cells suit it."""
    roles: dict[str, Column] = {}
    for role, headings in ROLES.items():
        named = [
            column
            for column in columns
            if _role_key(column, role) in headings and column not in roles.values()
        ]
        named.sort(key=lambda column: (not column.chosen, headings.index(_role_key(column, role))))
        if found := next((column for column in named if _suits(column, role)), None):
            roles[role] = found
    if not {"period", "quarter", "month", "end"} & roles.keys():
        free = (column for column in columns if column not in roles.values() and not column.is_numeric)
        if labelled := next((column for column in free if column.mostly(_is_quarter, 0.9)), None):
            roles["period"] = labelled
    for column in columns:
        lists_scenarios = len(column.cells) <= 6 and sum(map(is_scenario, column.cells)) > 1
        if (lists_scenarios or column.flags_scenario) and column not in roles.values():
            roles.setdefault("scenario", column)
    return roles


def is_period(text: str) -> bool:
    """Return whether a text is a period, such as "2024 Q2", or a date."""
    try:
        parse_period(text)
    except ValueError:
        return is_date(text)
    return True


def _is_day(text: str) -> bool:
    return is_date(text) or spreadsheet_date(text) is not None


def site_in(cell: str) -> str:
    """Return the host of a cell that holds only a site's address, such as "acme.example", or else ""."""
    found = re.fullmatch(r"(?:https?://)?(?:www\.)?((?:[a-z\d-]+\.)+[a-z]{2,})/?", cell.strip().lower())
    return found[1] if found else ""


def names_metrics(column: Column) -> bool:
    """Return whether a column of labels lists metrics, as a financial statement does, and not companies."""
    known = any(is_known_metric(split_unit(cell)[0]) for cell in column.cells[:500])
    return known and column.mostly(sounds_like_metric, 0.3)


def _role_key(column: Column, role: str) -> str:
    """Return a heading's key for matching a role, without a value's unit or a date's format."""
    if role == "value":
        return key(split_unit(column.heading)[0])
    return key(re.sub(r"\((?:[-/. ymd]+|utc)\)", "", column.heading, flags=re.IGNORECASE))


def _is_quarter(text: str) -> bool:
    return bool(re.search("[qh]", text, re.IGNORECASE)) and is_period(text) and not is_date(text)


def _is_time(text: str) -> bool:
    folded = fold(text)
    is_part = PART_OF_YEAR.fullmatch(folded) or folded in MONTHS or key(text) in KINDS
    return bool(is_part) or is_period(text) or _is_day(text) or is_period(f"{text} 2024")


def _may_be_unit(cell: str) -> bool:
    """Return whether a cell may be a unit, as "1000" and "100 million yen" may, but not a count of sales."""
    amounts = amount_readings(cell).values()
    is_round = re.fullmatch(r"1[0,]*\D*", cell)
    return bool(is_round or read_unit(cell)) or all(amount.unit.currency for amount in amounts)


def _suits(column: Column, role: str) -> bool:
    if role in ("company", "metric"):
        return bool(column.cells) and (column.chosen or not column.is_numeric)
    if role == "ticker":
        return bool(column.cells) and (key(column.heading) != "stock" or not column.is_numeric)
    if role == "year":
        return column.mostly(lambda cell: is_period(cell) or re.fullmatch(r"'?\d\d|\d,\d{3}", cell))
    if role in ("start", "published"):
        return column.mostly(_is_day)
    if role in TIME_ROLES:
        return column.mostly(_is_time)
    if role == "unit":
        return not column.is_numeric or column.mostly(_may_be_unit, 1)
    return role == "value" or not column.is_numeric


def find_marks(roles: dict[str, Column], columns: Sequence[Column]) -> dict[str, Column]:
    """Find the columns that mark some rows as estimates or plans ("scenario") or as part years ("basis")."""
    few = [column for column in columns if 0 < len(column.cells) <= FEW_LABELS and not column.is_numeric]
    times = {heading for role in TIME_ROLES if role != "frequency" for heading in ROLES[role]}
    free = [column for column in few if column not in roles.values() and not column.holds_figures]
    free = [column for column in free if key(column.heading) not in times]
    marks = {}
    if "scenario" not in roles and (scenario := next(filter(_marks_scenarios, free), None)):
        marks["scenario"] = scenario
        free.remove(scenario)
    free += [column for column in few if column is roles.get("frequency")]
    if basis := next((column for column in free if any(map(_is_other_span, column.cells))), None):
        marks["basis"] = basis
    return marks


def is_status(column: Column) -> bool:
    """Return whether a column plainly marks results and estimates, so cannot list companies or metrics."""
    cells = column.cells
    marked = (_is_estimate(cell) or _is_plan(cell) or _is_other_span(cell) for cell in cells)
    is_headed = has_word(column.heading, "statuses")
    return len(cells) <= FEW_LABELS and (any(map(_is_result, cells)) or (is_headed and any(marked)))


def scenario_of(cell: str, column: Column) -> str:
    """Return what a row's scenario cell adds to its metrics' names, such as "Estimate". A result adds ""."""
    if column.flags_scenario:
        return "Estimate" if (key(cell) in WORDS["yes"]) == is_forecast(column.heading) else ""
    if _is_result(cell):
        return ""
    all_are_scenarios = key(column.heading) in ROLES["scenario"] or _has_actuals(column)
    return cell if all_are_scenarios or _is_estimate(cell) or _is_plan(cell) else basis_of(cell)


def basis_of(cell: str) -> str:
    """Return a cell that names an unusual span, such as a year to date, or else ""."""
    return cell if _is_other_span(cell) else ""


def _marks_scenarios(column: Column) -> bool:
    """Return whether a column marks scenarios.

    One cell is enough, except that "Budget" beside "Premium", or "Target" beside "Walmart", is not one.
    """
    cells = column.cells
    if _has_actuals(column) or any(map(_is_estimate, cells)) or all(map(_is_result, cells)):
        return True
    if has_word(column.heading, "statuses") or any(map(_is_result, cells)):
        return any(map(_is_plan, cells))
    return all(map(_is_plan, cells))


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
