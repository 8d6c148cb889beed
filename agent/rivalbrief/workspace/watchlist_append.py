"""Adds rows to a watchlist file, and leaves what the team wrote as it is."""

import codecs
import csv
import io
import os
import posixpath
import re
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.files.reading import guess_encoding, named_encoding
from rivalbrief.text.names import without_accents
from rivalbrief.workspace.watchlist import FILE_NAMES, competitors_in, watchlist_files
from rivalbrief.workspace.watchlist_layout import HEADINGS, WatchlistLayout, read_layout

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def append(root: Path, competitors: Sequence[Competitor], encodings: Mapping[str, str]) -> Path:
    """Add competitors to the watchlist, creating it if need be, and return its path.

    Raises InputError, and changes nothing, unless the new file reads as the old one plus these rows.
    """
    path = next(iter(watchlist_files(root)), root / FILE_NAMES[0])
    encoding = named_encoding(encodings, path.name)
    layout = read_layout(path, encoding, []) if path.exists() else None
    before = list(competitors_in(layout, []).values())
    target = path.resolve()  # so that a link to a shared drive stays a link
    try:
        if layout and not os.access(target, os.W_OK):
            raise ValueError("it is read-only")
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            draft = Path(folder) / path.name
            draft.write_bytes(
                _extended(path, layout, competitors, encoding) if layout else new_watchlist(competitors)
            )
            after = _read(draft, encoding)
            kept, added = after[: len(before)], after[len(before) :]
            if kept != before or _names_and_addresses(added) != _names_and_addresses(competitors):
                raise ValueError("its rows would no longer be read as they are meant")
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except (ValueError, PermissionError) as error:
        cause = (
            "it is open in another program, or not yours to write" if isinstance(error, OSError) else error
        )
        rows = new_watchlist(competitors).decode("utf-8-sig").rstrip()
        raise InputError(
            f"{path.name} was left as it is, because {cause}. The rows to add:\n{rows}"
        ) from None
    return path


def watched(root: Path, encodings: Mapping[str, str]) -> list[Competitor]:
    """Return the competitors on the watchlist, or none if it is empty or missing."""
    paths = watchlist_files(root)
    return _read(paths[0], named_encoding(encodings, paths[0].name)) if paths else []


def new_watchlist(competitors: Sequence[Competitor]) -> bytes:
    """Return the content of a new `competitors.csv` with these competitors."""
    rows = [[cells.get(field, "") for field in HEADINGS] for cells in map(_cells_of, competitors)]
    text = "".join(f"{_csv_line(row, ',')}\n" for row in [list(HEADINGS), *rows])
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8


def _cells_of(competitor: Competitor) -> dict[str, str]:
    """Return a competitor's cells that are not empty, by field."""
    values = competitor.model_dump(exclude_defaults=True)
    cells = {
        name: "|".join(value) if isinstance(value, tuple) else str(value) for name, value in values.items()
    }
    # A spreadsheet would take such a cell for a formula.
    return {name: f" {cell}" if cell.startswith(tuple("=+-@")) else cell for name, cell in cells.items()}


def _names_and_addresses(competitors: Sequence[Competitor]) -> list[tuple[object, ...]]:
    return [(rival.name, rival.feeds, rival.pages, rival.jobs) for rival in competitors]


def _read(path: Path, encoding: str | None) -> list[Competitor]:
    return list(competitors_in(read_layout(path, encoding, []), []).values())


def _extended(
    path: Path, layout: WatchlistLayout, competitors: Sequence[Competitor], encoding: str | None
) -> bytes:
    """Return the file's content with these rows added, and a heading for each column that it lacks."""
    records = [_cells_of(competitor) for competitor in competitors]
    columns = layout.columns or {"name": 0}
    width = len(layout.table.header.cells) if layout.columns else 1
    needed = {field for record in records for field in record}
    missing = [field for field in HEADINGS if field in needed and field not in columns]
    columns = columns | {field: width + at for at, field in enumerate(missing)}
    fields = {at: field for field, at in columns.items()}
    rows = [[record.get(fields.get(at, ""), "") for at in range(width + len(missing))] for record in records]
    data = path.read_bytes()
    if data.startswith(b"\x1f\x8b"):
        raise ValueError("it is compressed")
    if not layout.table.sheet:
        return _extended_text(
            data, layout, missing, rows, encoding, "," if path.suffix.lower() == ".csv" else "\t"
        )
    if missing and not layout.columns:
        raise ValueError('its sheet has no headings. Put "name" above the names')
    cells = {(layout.table.header.number, columns[field]): field for field in missing}
    for number, row in enumerate(rows, (layout.rows or [layout.table.header])[-1].number + 1):
        cells |= {(number, at): cell.strip() for at, cell in enumerate(row) if cell}
    return _xlsx_with_cells(data, layout.table.sheet, cells)


def _extended_text(
    data: bytes,
    layout: WatchlistLayout,
    headings: list[str],
    rows: list[list[str]],
    encoding: str | None,
    default_separator: str,
) -> bytes:
    """Return a text watchlist with headings and rows added, in its own encoding and line endings.

    `default_separator` is used for a plain list that becomes a table.
    """
    mark = next((bom for bom in _BYTE_ORDER_MARKS if data.startswith(bom)), b"")
    encoding = (
        _BYTE_ORDER_MARKS.get(mark)
        or encoding
        or ("utf-8" if data.isascii() and b"\0" not in data else guess_encoding(data))
    )
    lines = _LINE.findall(data[len(mark) :].decode(encoding).rstrip("\x00\x1a"))
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    if not lines[-1].endswith(("\n", "\r")):
        lines[-1] += ending
    separator = layout.table.separator if layout.columns else default_separator
    header = layout.table.header.number - 1
    named = competitors_in(layout, [])
    last = max(named, default=0)
    end = next((row.number - 1 for row in layout.rows if last and row.number > last), len(lines))
    while not lines[end - 1].strip(f"\r\n {separator}"):  # above any footer, and the gap before it
        end -= 1
    lines[end:end] = [
        _csv_line([_encodable(cell, encoding) for cell in row], separator) + ending for row in rows
    ]
    if headings and not layout.columns:
        for row, cells in layout.entries:
            if row.number in named:
                lines[row.number - 1] = _csv_line([cells["name"]], separator) + ending
    if headings and layout.headed:
        header += sum(cell.count("\n") for cell in layout.table.header.cells)  # a heading may be wrapped
        lines[header] = separator.join([lines[header].rstrip("\r\n"), *headings]) + ending
    elif headings:
        lines.insert(min(named, default=end + 1) - 1, _csv_line(["name", *headings], separator) + ending)
    try:
        return mark + "".join(lines).encode(encoding)
    except UnicodeError:
        raise ValueError(f"{encoding}, its encoding, lacks a letter. Save it as UTF-8") from None


def _encodable(cell: str, encoding: str) -> str:
    """Return a cell without the signs and accents that an encoding lacks. A missing letter stays an error."""

    def fit(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        return without_accents(character) if character.isalnum() else " "

    return cell if cell.isascii() else "".join(map(fit, cell))


def _csv_line(cells: Iterable[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="").writerow(cells)
    return line.getvalue()


def _xlsx_with_cells(data: bytes, sheet: str, cells: Mapping[tuple[int, int], str]) -> bytes:
    """Return an xlsx file with text put into cells, given by row (from 1) and column (from 0).

    Only the one sheet's XML is changed: a library that loads and saves the workbook would drop its charts
    and the saved values of its formulas. Raises ValueError.
    """
    import lxml.etree

    parser, saved = lxml.etree.XMLParser(resolve_entities=False), io.BytesIO()
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as book, zipfile.ZipFile(saved, "w") as copy:
            part = _sheet_part(sheet, lambda name: lxml.etree.fromstring(book.read(name), parser))
            root = lxml.etree.fromstring(book.read(part), parser)
            _write_cells(root, cells)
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


def _write_cells(root: Any, cells: Mapping[tuple[int, int], str]) -> None:
    namespace = root.tag.removesuffix("worksheet")
    for (number, column), text in cells.items():
        row = _child(root.find("{*}sheetData"), f"{namespace}row", str(number))
        row.attrib.pop("spans", None)
        cell = _child(row, f"{namespace}c", f"{_column_letters(column)}{number}")
        if len(cell):
            raise ValueError(f"cell {cell.get('r')} is not empty")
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
