"""Adds rows to a watchlist, and leaves what the team wrote as it is."""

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

# Writes cells into an xlsx file.
#
# Only the one sheet's XML is touched. A library that loads and saves the workbook would drop its charts and
# the saved values of its formulas.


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


LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def cells_of(competitor: Competitor) -> dict[str, str]:
    """The cells that are not empty, by column."""
    values = competitor.model_dump(exclude_defaults=True)
    cells = {name: "|".join(each) if isinstance(each, tuple) else str(each) for name, each in values.items()}
    # A spreadsheet would take such a cell for a formula.
    return {name: f" {cell}" if cell.startswith(tuple("=+-@")) else cell for name, cell in cells.items()}


def new_watchlist(competitors: Sequence[Competitor]) -> bytes:
    rows = [[cells.get(field, "") for field in HEADINGS] for cells in map(cells_of, competitors)]
    text = "".join(f"{_line(row, ',')}\n" for row in [list(HEADINGS), *rows])
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8


def watched(root: Path, encodings: Mapping[str, str]) -> list[Competitor]:
    """Unlike a run, this does not mind a watchlist that is empty or missing."""
    paths = watchlist_files(root)
    return _read(paths[0], named_encoding(encodings, paths[0].name)) if paths else []


def append(root: Path, competitors: Sequence[Competitor], encodings: Mapping[str, str]) -> Path:
    """Raises InputError, and changes nothing, unless the file then reads as before but for these rows."""
    path = next(iter(watchlist_files(root)), root / FILE_NAMES[0])
    encoding = named_encoding(encodings, path.name)
    layout = read_layout(path, encoding, []) if path.exists() else None
    before = list(competitors_in(layout, []).values())
    target = path.resolve()  # a link to a shared drive stays one
    try:
        if layout and not os.access(target, os.W_OK):
            raise ValueError("it is read-only")
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            draft = Path(folder) / path.name
            draft.write_bytes(
                _extended(path, layout, competitors, encoding) if layout else new_watchlist(competitors)
            )
            after = _read(draft, encoding)
            added = [(each.name, each.feeds, each.pages, each.jobs) for each in after[len(before) :]]
            if after[: len(before)] != before or added != [
                (c.name, c.feeds, c.pages, c.jobs) for c in competitors
            ]:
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


def _read(path: Path, encoding: str | None) -> list[Competitor]:
    return list(competitors_in(read_layout(path, encoding, []), []).values())


def _extended(
    path: Path, layout: WatchlistLayout, competitors: Sequence[Competitor], encoding: str | None
) -> bytes:
    """The file with these rows, and with a heading for each column that they need and it lacks."""
    records = [cells_of(each) for each in competitors]
    columns = layout.columns or {"name": 0}
    width = len(layout.table.header.cells) if layout.columns else 1
    missing = [field for field in HEADINGS if field not in columns and any(field in each for each in records)]
    columns = columns | {field: width + at for at, field in enumerate(missing)}
    fields = {at: field for field, at in columns.items()}
    rows = [[each.get(fields.get(at, ""), "") for at in range(width + len(missing))] for each in records]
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
    return with_cells(data, layout.table.sheet, cells)


def _extended_text(
    data: bytes,
    layout: WatchlistLayout,
    headings: list[str],
    rows: list[list[str]],
    encoding: str | None,
    usual: str,
) -> bytes:
    """`usual` is the separator for a plain list that becomes a table."""
    mark = next((each for each in MARKS if data.startswith(each)), b"")
    encoding = (
        MARKS.get(mark)
        or encoding
        or ("utf-8" if data.isascii() and b"\0" not in data else guess_encoding(data))
    )
    lines = LINE.findall(data[len(mark) :].decode(encoding).rstrip("\x00\x1a"))
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    lines[-1] += "" if lines[-1].endswith(("\n", "\r")) else ending
    separator, header = layout.table.separator if layout.columns else usual, layout.table.header.number - 1
    named = competitors_in(layout, [])
    last = max(named, default=0)
    end = next((row.number - 1 for row in layout.rows if last and row.number > last), len(lines))
    while not lines[end - 1].strip(f"\r\n {separator}"):  # above any footer, and the gap before it
        end -= 1
    lines[end:end] = [_line([_fitted(cell, encoding) for cell in row], separator) + ending for row in rows]
    if headings and not layout.columns:
        for row, cells in layout.entries:
            if row.number in named:
                lines[row.number - 1] = _line([cells["name"]], separator) + ending
    if headings and layout.headed:
        header += sum(cell.count("\n") for cell in layout.table.header.cells)  # a heading may be wrapped
        lines[header] = separator.join([lines[header].rstrip("\r\n"), *headings]) + ending
    elif headings:
        lines.insert(min(named, default=end + 1) - 1, _line(["name", *headings], separator) + ending)
    try:
        return mark + "".join(lines).encode(encoding)
    except UnicodeError:
        raise ValueError(f"{encoding}, its encoding, lacks a letter. Save it as UTF-8") from None


def _fitted(cell: str, encoding: str) -> str:
    """An old encoding may lack a sign or an accent. Those go; a letter that it lacks remains an error."""

    def fit(character: str) -> str:
        if character.encode(encoding, "ignore"):
            return character
        return without_accents(character) if character.isalnum() else " "

    return cell if cell.isascii() else "".join(map(fit, cell))


def _line(cells: Iterable[str], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator, lineterminator="").writerow(cells)
    return line.getvalue()
