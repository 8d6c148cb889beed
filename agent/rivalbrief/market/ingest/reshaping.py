"""Makes a hand-kept sheet regular: joins header rows, and fills in missing headings, names and sections."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rivalbrief.files.tables import Row, Table
from rivalbrief.market.ingest.columns import Column, is_period, names_metrics
from rivalbrief.market.ingest.file_hints import is_note
from rivalbrief.market.ingest.vocabulary import (
    ROLE_HEADINGS,
    ROLES,
    has_word,
    is_forecast,
    is_scenario,
    key,
    sounds_like_metric,
)
from rivalbrief.text.amounts import Unit, amount_readings, read_unit, stated_unit
from rivalbrief.text.dates import is_date, spreadsheet_date

BARE_PART = re.compile(
    r"[QH][1-4]|[1-4][QH]|FY|Jan|Feb|Mar|Apr|May|Ju[nl]|Aug|Sept?|Oct|Nov|Dec", re.IGNORECASE
)


class Shape(NamedTuple):
    """A table and its rows after reshaping."""

    table: Table
    rows: list[Row]
    how: str = ""
    """What was filled in, if anything."""


def reshape(table: Table, rows: list[Row]) -> Shape:
    """Rewrite a table so that every row states all that applies to it. `rows` must be all its rows."""
    return _series(table, rows) or _carried_down(table, rows) or _sections(table, rows) or Shape(table, rows)


def whole_headings(table: Table, below: Row | None, year: str) -> list[str]:
    """Join each heading with the group above it, such as a year over its quarters, and the unit below it."""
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
    """Return whether the first row under the headings belongs to them: it gives units, scenarios or dates."""
    label, *cells = row.cells
    cells = [cell for cell in cells if cell]
    gives_ends = key(label) in ROLES["end"] and all(map(is_date, cells))
    return bool(cells) and (gives_ends or all(map(is_scenario, cells)) or _is_unit_row(row))


def _forecasts(row: Row) -> Iterator[int]:
    """Yield the columns that a row beside the headings marks as forecasts. A mark spans following blanks."""
    mark = ""
    for at, cell in enumerate(row.cells[1:], 1):
        if is_forecast(mark := cell or mark):
            yield at


def _is_unit_row(row: Row) -> bool:
    """Return whether a row gives its columns' units, such as "$M", and no figure or period."""
    others = [cell for cell in row.cells if not read_unit(cell) or re.search("[1-9]", cell)]
    has_data = any(is_period(cell) or amount_readings(cell) for cell in others)
    is_unnamed = key(row.cells[0]) in ("", "unit", "currency") or row.cells[0].startswith(("(", "["))
    return is_unnamed and not has_data and len(others) < len(row.cells)


def _groups(table: Table) -> list[str]:
    """Return, for each column, the heading in the row above that spans it, or ""."""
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


def _series(table: Table, rows: list[Row]) -> Shape | None:
    """Add headings to a table that has only a title over periods and numbers, or return None."""
    full = [row for row in rows if not is_note(row)]
    places = sorted({at for row in full for at, cell in enumerate(row.cells) if cell})
    if sum(map(bool, table.header.cells)) != 1 or len(places) != 2 or any(row.fault for row in full):
        return None
    when, what = places
    is_title = len(" ".join(table.header.cells).split()) > 2
    if not (is_title and is_period(full[0].cells[when]) and amount_readings(full[0].cells[what])):
        return None
    headings = [{when: "Period", what: "Value"}.get(at, "") for at in range(len(table.header.cells))]
    headed = replace(
        table, titles=[*table.titles, table.header], header=table.header._replace(cells=headings)
    )
    return Shape(headed, rows, "no headings: read as periods and their values")


def _carried_down(table: Table, rows: list[Row]) -> Shape | None:
    """Fill in company names that are given only on their first row, as in a pivot table, or return None."""
    if key(table.header.cells[0]) not in (*ROLES["company"], *ROLES["ticker"]):
        return None
    filled, name = [], ""
    for row in rows:
        name = row.cells[0] or name
        is_labelled = any(_label(table, row)) and not is_note(row)
        filled.append(row._replace(cells=[name, *row.cells[1:]]) if is_labelled else row)
    names = [row.cells[0] for row in rows if row.cells[0] and not is_note(row)]
    labels = [_label(table, row) for row in filled if row.cells[0] and not is_note(row)]
    if len(set(names)) == len(names) < 0.75 * len(labels) and len(set(labels)) == len(labels):
        return Shape(table, filled, "each company's name carried down to the rows below it")
    return None


def _sections(table: Table, rows: list[Row]) -> Shape | None:
    """Move subheadings into their rows where only they distinguish those rows, or return None."""
    sections = _section_of_rows(rows)
    members = [row for row in rows if row.number in sections]
    copies = defaultdict(list)
    for row in members:
        copies[_label(table, row)].append(row)
    repeated = []
    for same_label in copies.values():
        if any(row.cells != same_label[0].cells for row in same_label):
            repeated += same_label
    places = {(sections[row.number], _label(table, row)) for row in repeated}
    if not repeated or len(places) < len(repeated):
        return None
    titles = set(sections.values()) - {""}
    labels = Column(0, table.header.cells[0], list(dict.fromkeys(row.cells[0] for row in members)))
    heading = _section_heading(titles, labels, mostly_repeated=len(repeated) > len(members) / 2)
    if heading != "Metric" and any(stated_unit(title) != Unit() for title in titles):
        return None
    if heading is None:
        named = {
            row.number: ", ".join(filter(None, (sections[row.number], row.cells[0]))) for row in repeated
        }
        rows = [row._replace(cells=[named.get(row.number, row.cells[0]), *row.cells[1:]]) for row in rows]
        return Shape(table, rows, "repeated rows named after their sections")
    if any(key(cell) in ROLES[heading.lower()] for cell in table.header.cells):
        return None
    rows = [
        row._replace(cells=[*row.cells, sections.get(row.number, "")])
        for row in rows
        if row.number in sections or _title(row) not in titles
    ]
    header = table.header._replace(cells=[*table.header.cells, heading])
    return Shape(replace(table, header=header), rows, f'subheadings read as a column "{heading}"')


def _section_of_rows(rows: Sequence[Row]) -> dict[int, str]:
    """Map each full row's number to the nearest subheading above it."""
    sections, section = {}, ""
    for row in rows:
        if is_note(row):
            section = _title(row)
        elif not row.fault:
            sections[row.number] = section
    return sections


def _section_heading(titles: set[str], labels: Column, mostly_repeated: bool) -> str | None:
    """Name the column that the subheadings make, or return None if they only qualify a statement's lines."""
    if all(map(is_period, titles)):
        return "Period"
    if all(map(is_scenario, titles)):
        return "Scenario"
    if not names_metrics(labels) and all(map(sounds_like_metric, titles)):
        return "Metric"
    if not (names_metrics(labels) or labels.mostly(is_period)):
        return "Segment"
    return "Company" if mostly_repeated and not any(map(sounds_like_metric, titles)) else None


def _title(row: Row) -> str:
    return row.cells[0].rstrip(": ")


def _label(table: Table, row: Row) -> tuple[str, ...]:
    """Return the cells that say what a row is about: its first, and those under headings like "Quarter"."""
    labelling = ROLE_HEADINGS.difference(ROLES["value"])
    cells = zip(table.header.cells[1:], row.cells[1:], strict=False)
    return row.cells[0], *(cell for heading, cell in cells if key(heading) in labelling)
