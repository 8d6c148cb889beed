"""Joins a header of several rows into one heading for each column."""

import re

from rivalbrief.parsing.amounts import amount_readings
from rivalbrief.parsing.dates import is_date, spreadsheet_date
from rivalbrief.parsing.tables import Row, Table
from rivalbrief.parsing.units import read_unit
from rivalbrief.sources.market.columns import is_period
from rivalbrief.sources.market.vocabulary import ROLE_HEADINGS, ROLES, has_word, key

BARE_PART = re.compile(
    r"[QH][1-4]|[1-4][QH]|FY|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sept?|Oct|Nov|Dec", re.IGNORECASE
)


def whole_headings(table: Table, below: Row | None, year: str) -> list[str]:
    """Each heading with the group above it, such as a year over its quarters, and the unit below it."""
    headings = []
    for at, (group, cell) in enumerate(zip(_groups(table), table.header.cells, strict=True)):
        is_part = BARE_PART.fullmatch(cell) and (group or cell != "FY")
        if cell and (is_part or key(cell) not in ROLE_HEADINGS):
            cell = f"{group or (year if is_part else '')} {spreadsheet_date(cell) or cell}".strip()
            if below and (unit := below.cells[at].strip("()[]")) and read_unit(unit):
                cell += f" ({unit})"
        headings.append(cell)
    return headings


def is_subheader(row: Row) -> bool:
    """Whether the first row under the headings belongs to them: it gives their units or their last days."""
    label, *cells = row.cells
    gives_ends = key(label) in ROLES["end"] and any(cells) and all(is_date(cell) for cell in cells if cell)
    return gives_ends or _is_unit_row(row)


def _is_unit_row(row: Row) -> bool:
    """Whether a row gives its columns' units, such as "$M", and no figure or period."""
    others = [cell for cell in row.cells if not read_unit(cell) or re.search("[1-9]", cell)]
    has_data = any(is_period(cell) or amount_readings(cell) for cell in others)
    is_unnamed = key(row.cells[0]) in ("", "unit") or row.cells[0].startswith(("(", "["))
    return is_unnamed and not has_data and len(others) < len(row.cells)


def _groups(table: Table) -> list[str]:
    own = table.header.cells
    above = table.titles[-1].cells if table.titles else []
    filled = [cell for cell in own if cell]
    needs_more = len(set(filled)) < len(filled) or any(BARE_PART.fullmatch(cell) for cell in own)
    spans = any(is_period(cell) or has_word(cell, "money") or "ended" in cell.lower() for cell in above[1:])
    groups = [""] * len(own)
    if any(above[1:]) and (needs_more or (spans and not above[0])):
        for at in range(1, len(own)):
            groups[at] = (above[at] if at < len(above) else "") or groups[at - 1]
    return groups
