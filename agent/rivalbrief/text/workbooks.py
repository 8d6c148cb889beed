"""The cells of an Excel or OpenDocument workbook, as text."""

import io
import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import TYPE_CHECKING

from rivalbrief.domain.errors import InputError
from rivalbrief.text.files import MAX_SHEET_CELLS, ZIP, open_zip

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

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
