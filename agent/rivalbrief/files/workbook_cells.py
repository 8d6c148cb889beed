"""Writes cells of an xlsx or ods file by changing one sheet's XML alone.

A library that loads and saves the workbook would drop its charts and the saved values of its formulas.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

_ODS_CONTENT = "content.xml"
_OFFICE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text")
)
_TIER = re.compile(r"[1-9]")  # written as a number, to sort with the others in its column

Cells = Mapping[tuple[int, int], str]
"""Texts by row (from 1) and column (from 0)."""


class FormulaError(ValueError):
    """A cell that was to be written holds a formula."""


def with_cells(data: bytes, sheet: str, cells: Cells, *, overwrite: bool = False) -> bytes:
    """Return a workbook with text put into cells of one sheet. An empty text clears its cell.

    Raises ValueError, and FormulaError for a cell that holds a formula.
    """
    import lxml.etree

    def read(name: str) -> Any:
        return lxml.etree.fromstring(book.read(name), parser)

    parser, saved = lxml.etree.XMLParser(resolve_entities=False), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(saved, "w") as copy:
            if _ODS_CONTENT in book.namelist():
                part, root = _ODS_CONTENT, read(_ODS_CONTENT)
                _write_ods_cells(root, sheet, cells, overwrite)
            else:
                root = read(part := _sheet_part(sheet, read))
                _write_xlsx_cells(root, cells, overwrite)
            edited = lxml.etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
            for member in book.infolist():
                copy.writestr(member, edited if member.filename == part else book.read(member))
    except (zipfile.BadZipFile, KeyError, StopIteration, lxml.etree.XMLSyntaxError):
        raise ValueError("of workbooks, only xlsx and ods can be written. Save it as xlsx or CSV") from None
    return saved.getvalue()


def _check_cell(number: int, column: int, has_formula: bool, is_taken: bool) -> None:
    name = f"cell {_column_letters(column)}{number}"
    if has_formula:
        raise FormulaError(f"{name} holds a formula. Change it in your spreadsheet")
    if is_taken:
        raise ValueError(f"{name} is not empty")


def _write_ods_cells(root: Any, sheet: str, cells: Cells, overwrite: bool) -> None:
    table = next(table for table in root.iter(f"{_TABLE}table") if table.get(f"{_TABLE}name") == sheet)
    for (number, column), text in cells.items():
        rows = list(table.iter(f"{_TABLE}table-row"))
        row = _unrepeated(rows, number - 1, f"{_TABLE}number-rows-repeated")
        if not len(row):
            row.append(row.makeelement(f"{_TABLE}table-cell"))
        cell = _unrepeated(list(row), column, f"{_TABLE}number-columns-repeated")
        paragraphs = cell.findall(f"{_TEXT}p")
        _check_cell(number, column, f"{_TABLE}formula" in cell.attrib, bool(paragraphs) and not overwrite)
        for paragraph in paragraphs:
            cell.remove(paragraph)
        for name in [name for name in cell.attrib if not name.startswith(_TABLE)]:  # its value and type
            del cell.attrib[name]
        if text:
            cell.set(f"{_OFFICE}value-type", "float" if _TIER.fullmatch(text) else "string")
            if _TIER.fullmatch(text):
                cell.set(f"{_OFFICE}value", text)
            cell.append(cell.makeelement(f"{_TEXT}p"))
            cell[-1].text = text


def _unrepeated(elements: list[Any], position: int, repeats: str) -> Any:
    """Return the row or cell of an ods sheet at a position, from 0, as an element that stands for it alone.

    The attribute `repeats` says for how many an element stands. Empty ones are added if there are too few.
    """
    if (lacking := position + 1 - sum(int(element.get(repeats, 1)) for element in elements)) > 0:
        last = elements[-1]
        last.addnext(filler := last.makeelement(last.tag.replace("covered-", ""), {repeats: str(lacking)}))
        elements = [*elements, filler]
    for element in elements:
        if position < (count := int(element.get(repeats, 1))):
            break
        position -= count
    element.attrib.pop(repeats, None)
    for add, others in ((element.addprevious, position), (element.addnext, count - position - 1)):
        if others:
            add(copy := deepcopy(element))
            copy.set(repeats, str(others))
    return element


def _sheet_part(sheet: str, read: Callable[[str], Any]) -> str:
    """Return the path, within an xlsx file, of the XML of the sheet with this name."""
    entry = next(entry for entry in read("xl/workbook.xml").iter("{*}sheet") if entry.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    relations = read("xl/_rels/workbook.xml.rels")
    target = next(relation.get("Target") for relation in relations if relation.get("Id") == link)
    return str(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _write_xlsx_cells(root: Any, cells: Cells, overwrite: bool) -> None:
    namespace = root.tag.removesuffix("worksheet")
    for (number, column), text in cells.items():
        row = _child(root.find("{*}sheetData"), f"{namespace}row", str(number))
        row.attrib.pop("spans", None)
        cell = _child(row, f"{namespace}c", f"{_column_letters(column)}{number}")
        _check_cell(number, column, cell.find("{*}f") is not None, len(cell) > 0 and not overwrite)
        cell[:] = []
        cell.attrib.pop("t", None)
        if _TIER.fullmatch(text):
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
