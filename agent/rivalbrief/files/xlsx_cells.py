"""Writes cells of an xlsx file by changing one sheet's XML alone.

A library that loads and saves the workbook would drop its charts and the saved values of its formulas.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Mapping
from typing import Any

Cells = Mapping[tuple[int, int], str]
"""Texts by row (from 1) and column (from 0)."""


class FormulaError(ValueError):
    """A cell that was to be written holds a formula."""


def with_cells(data: bytes, sheet: str, cells: Cells, *, overwrite: bool = False) -> bytes:
    """Return an xlsx file with text put into cells of one sheet. An empty text clears its cell.

    Raises ValueError, and FormulaError for a cell that holds a formula.
    """
    import lxml.etree

    parser, saved = lxml.etree.XMLParser(resolve_entities=False), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(saved, "w") as copy:
            part = _sheet_part(sheet, lambda name: lxml.etree.fromstring(book.read(name), parser))
            root = lxml.etree.fromstring(book.read(part), parser)
            _write_cells(root, cells, overwrite)
            edited = lxml.etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
            for member in book.infolist():
                copy.writestr(member, edited if member.filename == part else book.read(member))
    except (zipfile.BadZipFile, KeyError, StopIteration, lxml.etree.XMLSyntaxError):
        raise ValueError("of workbooks, only xlsx can be written. Save it as xlsx or CSV") from None
    return saved.getvalue()


def _sheet_part(sheet: str, read: Callable[[str], Any]) -> str:
    """Return the path, within an xlsx file, of the XML of the sheet with this name."""
    entry = next(entry for entry in read("xl/workbook.xml").iter("{*}sheet") if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    relations = read("xl/_rels/workbook.xml.rels")
    target = next(relation.get("Target") for relation in relations if relation.get("Id") == link)
    return str(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _write_cells(root: Any, cells: Cells, overwrite: bool) -> None:
    namespace = root.tag.removesuffix("worksheet")
    for (number, column), text in cells.items():
        row = _child(root.find("{*}sheetData"), f"{namespace}row", str(number))
        row.attrib.pop("spans", None)
        cell = _child(row, f"{namespace}c", f"{_column_letters(column)}{number}")
        if cell.find("{*}f") is not None:
            raise FormulaError(f"cell {cell.get('r')} holds a formula. Change it in your spreadsheet")
        if len(cell) and not overwrite:
            raise ValueError(f"cell {cell.get('r')} is not empty")
        cell[:] = []
        cell.attrib.pop("t", None)
        if re.fullmatch(r"[1-9]", text):  # a tier, which must sort with the numbers in its column
            cell.append(cell.makeelement(f"{namespace}v"))
            cell[0].text = text
        elif text:
            cell.set("t", "inlineStr")
            cell.append(cell.makeelement(f"{namespace}is"))
            cell[0].append(cell.makeelement(f"{namespace}t"))
            cell[0][0].text = text
    if (extent := root.find("{*}dimension")) is not None:
        root.remove(extent)  # it is optional, and would be too small


def _child(parent: Any, tag: str, reference: str) -> Any:
    """Return the row or cell with this reference, creating it if need be in the order that Excel requires."""
    earlier = [sibling for sibling in parent if _position(sibling.get("r", "")) <= _position(reference)]
    if earlier and earlier[-1].get("r") == reference:
        return earlier[-1]
    parent.insert(len(earlier), child := parent.makeelement(tag, r=reference))
    return child


def _position(reference: str) -> tuple[int, str]:
    """Return the sort key of a row reference such as "12", or of a cell's column, as in "AB12"."""
    place = re.sub(r"(?<=[A-Z])\d+", "", reference)
    return len(place), place


def _column_letters(column: int) -> str:
    return (_column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
