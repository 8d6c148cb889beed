"""Joins a header of several rows into one heading for each column."""

import re
from collections.abc import Iterator

from rivalbrief.market.ingest.amounts import amount_readings
from rivalbrief.market.ingest.columns import is_period
from rivalbrief.market.ingest.units import read_unit
from rivalbrief.market.ingest.vocabulary import ROLE_HEADINGS, ROLES, has_word, is_forecast, is_scenario, key
from rivalbrief.text.dates import is_date, spreadsheet_date
from rivalbrief.text.tables import Row, Table

BARE_PART = re.compile(
    r"[QH][1-4]|[1-4][QH]|FY|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sept?|Oct|Nov|Dec", re.IGNORECASE
)


def whole_headings(table: Table, below: Row | None, year: str) -> list[str]:
    """Each heading with the group above it, such as a year over its quarters, and the unit below it."""
    headings = []
    forecasts = {at for row in (*table.titles[-1:], below) if row for at in _forecasts(row)}
    for at, (group, cell) in enumerate(zip(_groups(table), table.header.cells, strict=True)):
        is_part = BARE_PART.fullmatch(cell) and (group or cell != "FY")
        if cell and (is_part or key(cell) not in ROLE_HEADINGS):
            cell = f"{group or (year if is_part else '')} {spreadsheet_date(cell) or cell}".strip()
            if below and (unit := below.cells[at].strip("()[]")) and read_unit(unit):
                cell += f" ({unit})"
            if at in forecasts and is_period(table.header.cells[at]) and not has_word(cell, "forecasts"):
                cell += " Estimate"
        headings.append(cell)
    return headings


def is_subheader(row: Row) -> bool:
    """Whether the first row under the headings belongs to them: it gives units, scenarios or last days."""
    label, *cells = row.cells
    cells = [cell for cell in cells if cell]
    gives_ends = key(label) in ROLES["end"] and all(map(is_date, cells))
    return bool(cells) and (gives_ends or all(map(is_scenario, cells)) or _is_unit_row(row))


def _forecasts(row: Row) -> Iterator[int]:
    """The columns that a row beside the headings marks as forecasts. A mark spans the blanks after it."""
    mark = ""
    for at, cell in enumerate(row.cells[1:], 1):
        if is_forecast(mark := cell or mark):
            yield at


def _is_unit_row(row: Row) -> bool:
    """Whether a row gives its columns' units, such as "$M", and no figure or period."""
    others = [cell for cell in row.cells if not read_unit(cell) or re.search("[1-9]", cell)]
    has_data = any(is_period(cell) or amount_readings(cell) for cell in others)
    is_unnamed = key(row.cells[0]) in ("", "unit", "currency") or row.cells[0].startswith(("(", "["))
    return is_unnamed and not has_data and len(others) < len(row.cells)


def _groups(table: Table) -> list[str]:
    own = table.header.cells
    above = table.titles[-1].cells if table.titles else []
    filled = [cell for cell in own if cell]
    needs_more = len(set(filled)) < len(filled) or any(BARE_PART.fullmatch(cell) for cell in own)
    spans = any(is_period(cell) or has_word(cell, "money") for cell in above[1:])
    gives_length = any(re.search(r"(?i)\bend(?:ed|ing)\b", cell) for cell in above[1:])
    groups = [""] * len(own)
    if any(above[1:]) and (needs_more or gives_length or (spans and not above[0])):
        for at in range(1, len(own)):
            groups[at] = (above[at] if at < len(above) else "") or groups[at - 1]
    return groups
