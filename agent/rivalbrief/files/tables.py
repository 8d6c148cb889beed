"""Rows of a CSV, a TSV or a workbook, with their numbers, under the header wherever it stands."""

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


# The cells of an Excel or OpenDocument workbook, as text.


OLD_OFFICE = b"\xd0\xcf\x11\xe0"
WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
LAST_CELL = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"')


class NumberText(str):
    """A cell that was stored as a number, so its decimal mark is a point whatever the text cells use."""

    __slots__ = ()


def is_workbook(data: bytes, where: str) -> bool:
    if not data.startswith(ZIP):
        return data.startswith(OLD_OFFICE)
    with open_zip(data, where) as archive:
        names = archive.namelist()
    if any(name.endswith((".iwa", "Index.zip")) for name in names):
        raise InputError(
            f"{where} is an Apple Numbers file, not a CSV or an Excel file. "
            "Open it in Numbers and choose File > Export To > CSV or Excel."
        )
    return not WORKBOOK_PARTS.isdisjoint(names)


def read_sheets(data: bytes, where: str) -> Iterator[tuple[str, Iterator[list[str]]]]:
    """The name and rows of each visible sheet. A formula gives the value that was saved with it."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if data.startswith(ZIP):
        _check_extent(data, where)
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            for sheet in book.sheets_metadata:
                if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet:
                    yield sheet.name, _rows(book.get_sheet_by_name(sheet.name))
    except CalamineError as error:
        raise InputError(
            f"{where} cannot be opened as a workbook ({error}). Save it as xlsx or CSV, without a password."
        ) from error


def cell_text(value: object) -> str:
    if isinstance(value, float):
        return NumberText(int(value) if value.is_integer() else value)
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int:
        return NumberText(value)
    return "" if value is None else str(value).strip()


def _rows(sheet: "CalamineSheet") -> Iterator[list[str]]:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a name merged down the side belongs to each of its rows
            if left < len(row) and isinstance(rows[top][left], str):
                row[left] = rows[top][left]
    return (list(map(cell_text, row)) for row in rows)


def _check_extent(data: bytes, where: str) -> None:
    """A sheet is held whole in memory, so one stray cell in its far corner would take gigabytes."""
    with open_zip(data, where) as archive:
        for name in archive.namelist():
            with archive.open(name) as part:
                last = LAST_CELL.search(part.read(4096))
            if last:
                columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last[1])))
                if columns * int(last[2]) > MAX_SHEET_CELLS:
                    raise InputError(
                        f"{where} has a sheet that reaches to cell {last[1].decode()}{int(last[2])}, "
                        f"past the limit of {MAX_SHEET_CELLS:,} cells. "
                        "Delete its unused rows and columns, or save it as CSV."
                    )


Recogniser = Callable[[str], bool]
"""Says whether a cell is a heading that the caller knows."""

SEPARATORS = "\t;,|"
HEAD = 60
"""The header is looked for in this many rows."""
FIGURE = re.compile(
    r"(?!(?:19|20)\d\d(?:\.0|\.\d\d|\.\d\d\.\d\d)?$|\d\d?\.\d\d?\.\d+$)[-+($€£ ]*\d[\d,. ]*[)%]?"
)
SPLIT_NUMBER = re.compile(r"(?:^|,)\W*\d{1,3},\d{3}\b")

csv.field_size_limit(MAX_BYTES)


class Row(NamedTuple):
    number: int
    """The line on which it starts, or its row in the sheet."""
    cells: list[str]
    fault: str = ""
    """Why the cells cannot be trusted, if they cannot."""


@dataclass(frozen=True)
class Table:
    """One CSV file or one sheet. `rows` can be read once: none is blank, or narrower than the header."""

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
    """The tables of a file, told by its content rather than its name. Empty sheets are passed over."""
    if is_workbook(data, where):
        for sheet, cells in read_sheets(data, where):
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
    separator = separator or max(SEPARATORS, key=lambda each: _fit(lines[:HEAD], each, known))
    if table := _table(_split(lines, separator), where, known, header_row, separator=separator):
        yield table


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    """Rows that are not blank. A stray quotation mark costs its own line, not the rest of the file."""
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


def _fit(lines: list[str], separator: str, known: Recogniser | None) -> tuple[int, int]:
    """How well a separator suits: the headings that it reveals, then the rows that it splits alike."""
    rows = list(_split([line[:20_000] for line in lines], separator))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    headings = max((_recognised(row, known) for row in _above_figures(rows)), default=0)
    return headings if widths else min(headings, 1), max(widths.values(), default=0)


def _recognised(row: Row, known: Recogniser | None) -> int:
    return sum(known(cell) for cell in row.cells[:50] if 0 < len(cell) < 200) if known else 0


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _above_figures(rows: list[Row]) -> list[Row]:
    """The rows before the first full one that holds a number: the header is one of them."""
    fullest = max(map(_filled, rows), default=0)
    for index, row in enumerate(rows):
        if index and _filled(row) > fullest * 0.7 and any(FIGURE.fullmatch(cell) for cell in row.cells):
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
    head = list(islice(rows, HEAD + (header_row or 0)))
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
    usual = Counter(len(row.cells) for row in body or [header]).most_common(1)[0][0]
    fitted = _fitted(chain(body, rows), len(header.cells), usual, separator)
    return Table(where, head[:index], header, fitted, sheet, separator)


def _find_header(rows: list[Row], known: Recogniser | None) -> Row:
    """The first row with the most known headings; failing that, the first that is about as full as any."""
    fullest = max(map(_filled, rows))
    full = [row for row in rows if _filled(row) > fullest * 0.7]
    candidates = [row for row in rows if row in full or _recognised(row, known) >= min(2, fullest - 1)]
    best = max(candidates, key=lambda row: _recognised(row, known))
    return best if _recognised(best, known) else full[0]


def _fitted(rows: Iterable[Row], width: int, usual: int, separator: str) -> Iterator[Row]:
    for row in rows:
        cells = row.cells
        if len(cells) == width:
            yield row
            continue
        shifted = separator == "," and len(cells) > max(width, usual) and SPLIT_NUMBER.search(",".join(cells))
        fault = row.fault
        if shifted or any(cells[width:]):
            fault = (
                f'it has {len(cells)} cells under {width} headings: put quotes round text with "{separator}"'
            )
        yield Row(
            row.number, cells if fault and len(cells) > width else (cells + [""] * width)[:width], fault
        )
