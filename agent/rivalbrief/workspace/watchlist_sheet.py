"""Writes cells into an xlsx file.

Only the one sheet's XML is touched. A library that loads and saves the workbook would drop its charts and
the saved values of its formulas.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Mapping
from typing import Any


def with_cells(data: bytes, sheet: str, cells: Mapping[tuple[int, int], str]) -> bytes:
    """`cells` holds text by row, from 1, and column, from 0. Raises ValueError."""
    import lxml.etree

    parser, saved = lxml.etree.XMLParser(resolve_entities=False), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(saved, "w") as copy:
            part = _part_of(sheet, lambda name: lxml.etree.fromstring(book.read(name), parser))
            root = lxml.etree.fromstring(book.read(part), parser)
            _write(root, cells)
            edited = lxml.etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
            for member in book.infolist():
                copy.writestr(member, edited if member.filename == part else book.read(member))
    except (zipfile.BadZipFile, KeyError, StopIteration, lxml.etree.XMLSyntaxError):
        raise ValueError("of workbooks, only xlsx can be written. Save it as xlsx or CSV") from None
    return saved.getvalue()


def _part_of(sheet: str, read: Callable[[str], Any]) -> str:
    entry = next(each for each in read("xl/workbook.xml").iter("{*}sheet") if each.get("name") == sheet)
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(each.get("Target") for each in read("xl/_rels/workbook.xml.rels") if each.get("Id") == link)
    return str(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _write(root: Any, cells: Mapping[tuple[int, int], str]) -> None:
    namespace = root.tag.removesuffix("worksheet")
    for (number, column), text in cells.items():
        row = _child(root.find("{*}sheetData"), f"{namespace}row", str(number))
        row.attrib.pop("spans", None)
        cell = _child(row, f"{namespace}c", f"{_letters(column)}{number}")
        if len(cell):
            raise ValueError(f"cell {cell.get('r')} is not empty")
        cell.set("t", "inlineStr")
        cell.append(cell.makeelement(f"{namespace}is"))
        cell[0].append(cell.makeelement(f"{namespace}t"))
        cell[0][0].text = text
    if (extent := root.find("{*}dimension")) is not None:
        root.remove(extent)  # optional, and now too small


def _child(parent: Any, tag: str, reference: str) -> Any:
    """The row or cell at that place, made if need be. Excel wants them in order."""
    earlier = [each for each in parent if _position(each.get("r", "")) <= _position(reference)]
    if earlier and earlier[-1].get("r") == reference:
        return earlier[-1]
    parent.insert(len(earlier), child := parent.makeelement(tag, r=reference))
    return child


def _position(reference: str) -> tuple[int, str]:
    place = re.sub(r"(?<=[A-Z])\d+", "", reference)
    return len(place), place


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
