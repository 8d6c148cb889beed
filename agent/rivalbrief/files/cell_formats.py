"""Reads the currencies that an Excel sheet shows through its cells' number formats.

The workbook reader gives values alone, so a cell shown as "€10,000" is a plain 10000 to it.
"""

import re
import zipfile
from collections.abc import Iterator
from typing import Any

import lxml.etree

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import ZIP, open_zip
from rivalbrief.files.tables import column_number
from rivalbrief.text.amounts import read_unit

_STYLES = "xl/styles.xml"


def shown_currencies(data: bytes, where: str, sheet: str) -> dict[tuple[int, int], str]:
    """Return the currency of each cell that shows one, by its row's number and its column's index.

    Only xlsx files have any. Raises InputError.
    """
    if not data.startswith(ZIP):
        return {}
    with open_zip(data, where) as archive:
        try:
            if _STYLES not in archive.namelist() or not (by_style := _currencies_of_styles(archive)):
                return {}
            return {
                _position(cell.get("r")): by_style[cell.get("s")]
                for cell in _elements(archive, _part_of(archive, sheet), "{*}c")
                if cell.get("s") in by_style and cell.get("r")
            }
        except (KeyError, ValueError, lxml.etree.XMLSyntaxError):
            raise InputError(f"{where} has damaged cell formats. Save it again, as xlsx or CSV.") from None


def _currencies_of_styles(archive: zipfile.ZipFile) -> dict[str, str]:
    """Return the currency of each cell style that has one, by the style's number."""
    by_format = {
        number_format.get("numFmtId"): _currency_in(number_format.get("formatCode", ""))
        for number_format in _elements(archive, _STYLES, "{*}numFmt")
    }
    return {
        str(number): currency
        for styles in _elements(archive, _STYLES, "{*}cellXfs")
        for number, style in enumerate(styles)
        if (currency := by_format.get(style.get("numFmtId")))
    }


def _currency_in(code: str) -> str | None:
    """Return the currency in a number format, such as `[$€-407] #,##0.00` or `"CHF" 0`."""
    positive = re.sub(r"\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].", r" \1 ", code.partition(";")[0])
    unit = read_unit(re.sub(r"[#0?.,()-]", " ", re.sub(r'["\\]', "", positive)))
    return unit.currency if unit else None


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    """Return the name of the archive's part that holds a sheet."""
    relations = {
        element.get("name"): value
        for element in _elements(archive, "xl/workbook.xml", "{*}sheet")
        for name, value in element.items()
        if name.endswith("}id")
    }
    targets = {
        relation.get("Id"): str(relation.get("Target"))
        for relation in _elements(archive, "xl/_rels/workbook.xml.rels", "{*}Relationship")
    }
    target = targets[relations[sheet]]
    return target[1:] if target.startswith("/") else f"xl/{target}"


def _elements(archive: zipfile.ZipFile, part: str, tag: str) -> Iterator[Any]:
    with archive.open(part) as stream:
        for _, element in lxml.etree.iterparse(stream, tag=tag, resolve_entities=False):
            yield element
            element.clear()


def _position(reference: str) -> tuple[int, int]:
    """Return the row's number and the column's index in a reference such as "C12"."""
    letters = reference.rstrip("0123456789")
    return int(reference[len(letters) :]), column_number(letters) - 1
