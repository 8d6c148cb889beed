"""Finds the headings, rows and columns of a watchlist, in the forms in which people save one."""

import re
import tomllib
from difflib import get_close_matches
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import MEGABYTE, decode, read_bytes
from rivalbrief.files.tables import Row, Table, parse_tables
from rivalbrief.text.words import fold

HOST = re.compile(r"(?:https?://)?(?:www\.)?([\w-]+(?:\.[\w-]+)+)(?::\d+)?([/?#]\S*)?")

HEADINGS: dict[str, list[str]] = tomllib.loads(
    files(__package__).joinpath("watchlist.toml").read_text("utf-8")
)
"""The headings that each field of a competitor may have."""
_FIELDS = {heading: field for field, headings in HEADINGS.items() for heading in headings}

_MAX_BYTES = 20 * MEGABYTE
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)])\s+")
FOOTER = re.compile(
    r"(?:grand )?totals?(?:\W+\d.*|\W*)|\(?\d+ (?:rows?|records?|competitors|companies)\b.*|end of \w+"
    r"|(?:sources?|notes?|last updated)\s*:.*|(?:exported|generated|printed)(?::| on| by| at| from| \d).*"
)
_SIGN_OFF = re.compile(
    r"(?:exported|generated|printed) (?:by|on)\b|confidential information\b|copyright (?:©|\(c\)|\d)"
)
_TITLE = re.compile(r"\b(?:competitors|competition|companies|rivals|peers|watchlist|list)\b")


class WatchlistLayout(NamedTuple):
    """Where the headings, columns and entries of a watchlist file are."""

    table: Table
    headed: bool
    """Whether the file has a row of headings."""
    columns: dict[str, int]
    """The column of each field. Empty for a plain list, in which a whole line is a name."""
    entries: list[tuple[Row, dict[str, str]]]
    """The rows that may name a company, with their cells by field."""
    rows: list[Row]
    """Every row below the headings."""

    @property
    def place(self) -> str:
        """What messages call a row of this file: "row" in a sheet, "line" in text."""
        return "row" if self.table.sheet else "line"


def read_layout(path: Path, encoding: str | None, warnings: list[str]) -> WatchlistLayout | None:
    """Read a watchlist file and find its layout, adding to `warnings`. Return None for an empty file."""
    data = read_bytes(path, path.name, _MAX_BYTES)
    tables = list(parse_tables(data, path.name, _is_heading, encoding=encoding, warn=warnings.append))
    if not tables:
        return None
    headed = [table for table in tables if _has_name_column(table)]
    table = max(headed or tables, key=lambda sheet: sum(map(_is_heading, sheet.header.cells)))
    if others := [other.sheet for other in headed if other is not table]:
        warnings.append(f'{path.name}: only the sheet "{table.sheet}" is read, not {", ".join(others)}.')
    place = "row" if table.sheet else "line"
    is_list = sum(map(bool, table.header.cells)) == 1
    if headed and is_list and not all(map(_is_title, table.titles)):
        warnings.append(
            f'{path.name}, {place} {table.header.number}: "{max(table.header.cells)}" is read as a company, '
            "like the names above it. If it is the heading, start each line above it with #."
        )
        headed = []
    rows = [*([] if headed else [*table.titles, table.header]), *table.rows]
    if headed and (table.sheet or not is_list):
        columns = _columns(table, warnings)
        body = _above_sign_off(
            [row for row in rows if row.cells != table.header.cells], place, table, warnings
        )
        entries = [(row, {field: row.cells[at] for field, at in columns.items()}) for row in body]
        return WatchlistLayout(table, True, columns, entries, rows)
    lines = [] if table.sheet else decode(data, path.name, encoding, warnings.append).split("\n")
    entries = [(row._replace(fault=""), {"name": _lone_name(row, table, lines)}) for row in rows]
    return WatchlistLayout(table, bool(headed), {}, entries, rows)


def _heading(cell: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"\(.*\)", "", fold(cell))))


def _is_heading(cell: str) -> bool:
    return _heading(cell) in _FIELDS


def _has_name_column(table: Table) -> bool:
    return any(_FIELDS.get(_heading(cell)) == "name" for cell in table.header.cells)


def _is_title(row: Row) -> bool:
    """Return whether a row above a single column's heading describes the list, rather than being on it."""
    text = fold(" ".join(row.cells))
    return bool(text.startswith("#") or _TITLE.search(text) or FOOTER.fullmatch(text))


def _above_sign_off(rows: list[Row], place: str, table: Table, warnings: list[str]) -> list[Row]:
    """Return the rows without the footer of a CRM's report: a gap, then lone cells with title and author."""
    start = len(rows)
    while start and not any(rows[start - 1].cells[1:]):
        start -= 1
    signed = [at for at in range(start, len(rows)) if _SIGN_OFF.match(fold(rows[at].cells[0]))]
    gaps = [at for at in range(max(start, 1), len(rows)) if rows[at].number > rows[at - 1].number + 1]
    if not signed:
        return rows
    cut = max((at for at in gaps if at <= signed[0]), default=0)
    if cut in (0, len(rows) - 1):
        return rows
    left_out = ", ".join(f'"{row.cells[0]}"' for row in rows[cut : cut + 6])
    warnings.append(
        f"{table.where}, from {place} {rows[cut].number}: left out as the footer of a report: {left_out}."
    )
    return rows[:cut]


def _lone_name(row: Row, table: Table, lines: list[str]) -> str:
    """Return the name on a line of a plain list, in which "Acme, Inc." is one name.

    Raises InputError if the line has several columns.
    """
    cells = [cell for cell in row.cells if cell]
    if len(cells) == 1 or cells[0].startswith("#"):
        return _BULLET.sub("", cells[0])
    line = lines[row.number - 1] if lines else ""
    has_columns = any((HOST.fullmatch(cell) and cell.islower()) or cell.isdecimal() for cell in cells[1:])
    if table.separator != "," or has_columns or re.search(r",\S", line) or sum(map(_is_heading, cells)):
        raise InputError(
            f'{table.where}, line {row.number}: there are several columns, but none is headed "name". '
            f"Start the file with a row of headings, from: {', '.join(HEADINGS)}."
        )
    return _BULLET.sub("", ", ".join(cells))


def _columns(table: Table, warnings: list[str]) -> dict[str, int]:
    """Return the column of each field. Other columns are ignored, with a warning if one looks mistyped."""
    headings = [_heading(cell) for cell in table.header.cells]
    columns = {}
    for field, names in HEADINGS.items():
        if present := [name for name in names if name in headings]:
            columns[field] = headings.index(present[0])
    for at, heading in enumerate(headings):
        start = f'{table.where}: the column "{table.header.cells[at]}" is not read'
        if heading in _FIELDS and at not in columns.values():
            warnings.append(
                f"{start}, because column {columns[_FIELDS[heading]] + 1} gives the {_FIELDS[heading]}."
            )
        elif heading not in _FIELDS:
            close = get_close_matches(heading, HEADINGS.keys() - columns, 1, 0.75)
            if close:
                warnings.append(f'{start}. Did you mean "{close[0]}"?')
    return columns
