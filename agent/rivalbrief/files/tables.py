"""Reads a CSV file, a TSV file or a workbook into numbered rows of text, and finds the header among them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, time
from itertools import chain, islice
from typing import TYPE_CHECKING, NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import (
    MAX_BYTES,
    MAX_COLUMNS,
    MAX_ROWS,
    MAX_SHEET_CELLS,
    ZIP,
    Warn,
    decode,
    log,
    open_zip,
)

if TYPE_CHECKING:
    from python_calamine import CalamineSheet


OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')

Recogniser = Callable[[str], bool]
"""Says whether a cell is a heading that the caller knows."""

_SEPARATORS = "\t;,|"
_HEADER_SEARCH_ROWS = 60
_FIGURE = re.compile(
    r"(?!(?:19|20)\d\d(?:\.0|\.\d\d|\.\d\d\.\d\d)?$|\d\d?\.\d\d?\.\d+$)[-+($€£ ]*\d[\d,. ]*[)%]?"
)
_SPLIT_NUMBER = re.compile(r"(?:^|,)\W*\d{1,3},\d{3}\b")

csv.field_size_limit(MAX_BYTES)


class NumberText(str):
    """The text of a cell that a workbook stores as a number. Its decimal mark is always a point."""

    __slots__ = ()


class Row(NamedTuple):
    """One row of a table, with its cells as text."""

    number: int
    """The line on which it starts, or its row in the sheet."""
    cells: list[str]
    fault: str = ""
    """Why the cells cannot be trusted, if they cannot."""


@dataclass(frozen=True)
class Table:
    """One CSV file or one sheet.

    `rows` can be iterated only once. No row is blank, or narrower than the header.
    """

    where: str
    titles: list[Row]
    """The rows above the header."""
    header: Row
    rows: Iterator[Row]
    sheet: str = ""
    separator: str = ""


def parse_tables(
    data: bytes,
    where: str,
    known: Recogniser | None = None,
    *,
    encoding: str | None = None,
    separator: str | None = None,
    header_row: int | None = None,
    warn: Warn = log.warning,
) -> Iterator[Table]:
    """Yield the table of a CSV file, or of each visible sheet of a workbook that is not empty.

    The content decides the format, whatever the file's name. `known` helps to find the header and the
    separator. Raises InputError.
    """
    if is_workbook(data, where):
        for sheet, cells in _read_sheets(data, where):
            rows = (Row(number, row) for number, row in enumerate(cells, 1) if any(row))
            if table := _table(rows, where, known, header_row, sheet=sheet):
                yield table
        return
    text = decode(data, where, encoding, warn)
    if text.count("\n") > MAX_ROWS:
        raise InputError(f"{where} has more than the limit of {MAX_ROWS:,} rows. Split it.")
    lines = text.split("\n")
    del data, text
    if declared := re.fullmatch(r'"?sep=(.)"?[,;\t]*', lines[0], re.IGNORECASE):
        separator, lines[0] = separator or declared[1], ""
    separator = separator or max(
        _SEPARATORS, key=lambda candidate: _separator_score(lines[:_HEADER_SEARCH_ROWS], candidate, known)
    )
    if table := _table(_split_lines(lines, separator), where, known, header_row, separator=separator):
        yield table


def is_workbook(data: bytes, where: str) -> bool:
    """Return whether the data is an Excel or OpenDocument workbook. Raises InputError for Apple Numbers."""
    if not data.startswith(ZIP):
        return data.startswith(OLD_OFFICE)
    with open_zip(data, where) as archive:
        names = archive.namelist()
    if any(name.endswith((".iwa", "Index.zip")) for name in names):
        raise InputError(
            f"{where} is an Apple Numbers file, not a CSV or an Excel file. "
            "Open it in Numbers and choose File > Export To > CSV or Excel."
        )
    return not _WORKBOOK_PARTS.isdisjoint(names)


def column_number(letters: str) -> int:
    """Return the number of a sheet's column: 1 for "A", and 27 for "AA"."""
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _split_lines(lines: list[str], separator: str) -> Iterator[Row]:
    """Parse CSV lines into rows, skipping blank ones. A stray quotation mark spoils only its own line."""
    start = 0
    while start < len(lines):
        first = start
        rest = (lines[index] + "\n" for index in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for raw in reader:
                if any(cells := list(map(str.strip, raw))) and not cells[0].startswith("```"):
                    yield Row(start + 1, cells)
                start = first + reader.line_num
        except csv.Error:
            raw = next(csv.reader([lines[start]], delimiter=separator, skipinitialspace=True))
            fault = "a quotation mark is never closed" if lines[start].count('"') % 2 else ""
            start += 1
            yield Row(start, list(map(str.strip, raw)), fault)


def _separator_score(lines: list[str], separator: str, known: Recogniser | None) -> tuple[int, int]:
    """Score a separator by the known headings that it reveals, then by the rows that it splits alike."""
    rows = list(_split_lines([line[:20_000] for line in lines], separator))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    headings = max((_known_headings(row, known) for row in _above_figures(rows)), default=0)
    return headings if widths else min(headings, 1), max(widths.values(), default=0)


def _known_headings(row: Row, known: Recogniser | None) -> int:
    return sum(known(cell) for cell in row.cells[:50] if 0 < len(cell) < 200) if known else 0


def _filled_cells(row: Row) -> int:
    return sum(map(bool, row.cells))


def _above_figures(rows: list[Row]) -> list[Row]:
    """Return the rows before the first full one that holds a number. The header is one of them."""
    fullest = max(map(_filled_cells, rows), default=0)
    for index, row in enumerate(rows):
        if (
            index
            and _filled_cells(row) > fullest * 0.7
            and any(_FIGURE.fullmatch(cell) for cell in row.cells)
        ):
            return rows[:index]
    return rows


def _table(
    rows: Iterator[Row],
    where: str,
    known: Recogniser | None,
    header_row: int | None,
    sheet: str = "",
    separator: str = "",
) -> Table | None:
    """Divide rows into titles, header and body. Return None if there are no rows."""
    head = list(islice(rows, _HEADER_SEARCH_ROWS + (header_row or 0)))
    if not head:
        return None
    if header_row:
        header = next((row for row in head if row.number == header_row), None)
        if header is None:
            raise InputError(f"{where}: header_row is {header_row}, but that row is empty.")
    else:
        header = _find_header(_above_figures(head), known)
    if len(header.cells) > MAX_COLUMNS:
        raise InputError(f"{where} has more than the limit of {MAX_COLUMNS:,} columns. Split it.")
    index = head.index(header)
    body = head[index + 1 :]
    usual_width = Counter(len(row.cells) for row in body or [header]).most_common(1)[0][0]
    fitted = _fit_to_header(chain(body, rows), len(header.cells), usual_width, separator)
    return Table(where, head[:index], header, fitted, sheet, separator)


def _find_header(rows: list[Row], known: Recogniser | None) -> Row:
    """Return the first row with the most known headings, or else the first that is about as full as any."""
    fullest = max(map(_filled_cells, rows))
    full = [row for row in rows if _filled_cells(row) > fullest * 0.7]
    candidates = [row for row in rows if row in full or _known_headings(row, known) >= min(2, fullest - 1)]
    best = max(candidates, key=lambda row: _known_headings(row, known))
    return best if _known_headings(best, known) else full[0]


def _fit_to_header(rows: Iterable[Row], width: int, usual_width: int, separator: str) -> Iterator[Row]:
    """Pad or trim each row to the header's width. One whose cells spill past it is kept whole, as faulty."""
    for row in rows:
        cells = row.cells
        if len(cells) == width:
            yield row
            continue
        too_wide = len(cells) > max(width, usual_width)
        split_at_thousands = separator == "," and too_wide and _SPLIT_NUMBER.search(",".join(cells))
        fault = row.fault
        if split_at_thousands or any(cells[width:]):
            fault = (
                f'it has {len(cells)} cells under {width} headings: put quotes round text with "{separator}"'
            )
        if not fault or len(cells) < width:
            cells = (cells + [""] * width)[:width]
        yield Row(row.number, cells, fault)


def _read_sheets(data: bytes, where: str) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """Yield the name and rows of each visible sheet. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(ZIP):
        _check_extent(data, where)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet:
                    yield sheet.name, _sheet_rows(book.get_sheet_by_name(sheet.name))
    except CalamineError as error:
        raise InputError(
            f"{where} cannot be opened as a workbook ({error}). Save it as xlsx or CSV, without a password."
        ) from error


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return NumberText(int(value) if value.is_integer() else value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int:
        return NumberText(value)
    return "" if value is None else str(value).strip()


def _sheet_rows(sheet: "CalamineSheet") -> Iterator[list[str]]:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a name merged down the side belongs to each of its rows
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return (list(map(_cell_text, row)) for row in rows)


def _check_extent(data: bytes, where: str) -> None:
    """Refuse a workbook with a sheet that declares too many cells.

    A sheet is held whole in memory, so one stray cell in its far corner would take gigabytes.
    """
    with open_zip(data, where) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                last = _LAST_CELL.search(part.read(4096))
            if last:
                columns = column_number(last[1].decode())
                if columns * int(last[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{where} has a sheet that reaches to cell {last[1].decode()}{int(last[2])}, "
                        f"past the limit of {MAX_SHEET_CELLS:,} cells. "
                        "Delete its unused rows and columns, or save it as CSV."
                    )
