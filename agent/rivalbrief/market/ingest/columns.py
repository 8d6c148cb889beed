"""Finds the role of each column: by its heading, checked against its cells, or by its cells alone."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from rivalbrief.market.ingest.amounts import amount_readings
from rivalbrief.market.ingest.units import read_unit, split_unit
from rivalbrief.market.ingest.vocabulary import (
    KINDS,
    ROLES,
    WORDS,
    has_word,
    is_known_metric,
    is_scenario,
    key,
    sounds_like_metric,
)
from rivalbrief.text.cells import BLANKS, fold
from rivalbrief.text.dates import MONTHS, is_date, spreadsheet_date
from rivalbrief.text.periods import parse_period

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
