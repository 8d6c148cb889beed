"""Rows of a CSV, a TSV or a workbook, with their numbers, under the header wherever it stands."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.text.decoding import Warn, decode, log
from rivalbrief.text.files import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from rivalbrief.text.workbooks import is_workbook, read_sheets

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
