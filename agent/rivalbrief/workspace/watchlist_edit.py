"""Adds, changes and removes rows of a watchlist file, and leaves the rest of it as the team wrote it.

Each edit raises InputError, and changes nothing, unless the new file reads as the old one with that edit.
"""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.files.reading import named_encoding, plain_name
from rivalbrief.files.rewriting import SavedText, rewriting
from rivalbrief.files.tables import Row
from rivalbrief.files.workbook_cells import FormulaError, with_cells
from rivalbrief.text.names import without_accents
from rivalbrief.workspace.watchlist import FILE_NAMES, competitors_in, read_phrases, watchlist_files
from rivalbrief.workspace.watchlist_layout import HEADINGS, WatchlistLayout, read_layout

_MISREAD = "its rows would no longer be read as they are meant"


def append(root: Path, competitors: Sequence[Competitor], encodings: Mapping[str, str]) -> Path:
    """Add competitors to the watchlist, creating it if need be, and return its path."""
    rows = new_watchlist(competitors).decode("utf-8-sig").rstrip()
    with _editing(root, encodings, f" The rows to add:\n{rows}") as draft:
        before = draft.competitors
        draft.add_rows(competitors)
        kept, added = draft.competitors[: len(before)], draft.competitors[len(before) :]
        if kept != before or _names_and_addresses(added) != _names_and_addresses(competitors):
            raise ValueError(_MISREAD)
    return _watchlist_path(root)


def change(root: Path, slug: str, values: Mapping[str, object], encodings: Mapping[str, str]) -> None:
    """Set fields of one competitor, such as `tier` and `aliases`. Only cells that differ are written."""
    with _editing(root, encodings) as draft:
        before, old = draft.competitors, draft.competitor(slug)
        new = Competitor.model_validate({**dict(old), **values})
        cells = {field: _cell(field, value) for field, value in new if value != getattr(old, field)}
        draft.add_rows([], cells.keys())
        draft.set_cells(slug, cells)
        if draft.competitors != [new if rival == old else rival for rival in before]:
            raise ValueError(_MISREAD)


def remove(root: Path, slug: str, encodings: Mapping[str, str]) -> None:
    """Take one competitor off the watchlist, with any rows that repeat it."""
    with _editing(root, encodings) as draft:
        before, removed = draft.competitors, draft.competitor(slug)
        draft.remove_rows(slug)
        if draft.competitors != [rival for rival in before if rival != removed]:
            raise ValueError(_MISREAD)


def watched(root: Path, encodings: Mapping[str, str]) -> list[Competitor]:
    """Return the competitors on the watchlist, or none if it is empty or missing."""
    paths = watchlist_files(root)
    layout = read_layout(paths[0], named_encoding(encodings, paths[0].name), []) if paths else None
    return list(competitors_in(layout, []).values())


def new_watchlist(competitors: Sequence[Competitor]) -> bytes:
    """Return the content of a new `competitors.csv` with these competitors."""
    rows = [[cells.get(field, "") for field in HEADINGS] for cells in map(_cells_of, competitors)]
    text = "".join(f"{_csv_line(row, ',')}\n" for row in [list(HEADINGS), *rows])
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8


def phrases_text(phrases: Sequence[str], separator: str = "|") -> str:
    """Join aliases or exclusions so that `read_phrases` gives them back, even if one holds a comma."""
    text = separator.join(phrases)
    return text if read_phrases(text) == tuple(phrases) else "|".join(phrases) + "|"


def _watchlist_path(root: Path) -> Path:
    return next(iter(watchlist_files(root)), root / FILE_NAMES[0])


@contextmanager
def _editing(root: Path, encodings: Mapping[str, str], remedy: str = "") -> Iterator["_Draft"]:
    """Yield a copy of the watchlist, which replaces it unless the block raises ValueError with a cause."""
    path = _watchlist_path(root)
    try:
        with rewriting(path) as copy:
            data = path.read_bytes() if path.exists() else b""
            if data.startswith(b"\x1f\x8b"):
                raise ValueError("it is compressed")
            yield _Draft(copy, data, named_encoding(encodings, path.name))
    except ValueError as error:
        raise InputError(f"{path.name} was left as it is, because {error}.{remedy}") from None


class _Draft:
    """A copy of the watchlist that is being edited. It is read again after each step."""

    def __init__(self, path: Path, data: bytes, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding
        self._save(data)

    def _save(self, data: bytes) -> None:
        self._path.write_bytes(data)
        self._data, self._layout = data, read_layout(self._path, self._encoding, [])
        self.competitors = list(competitors_in(self._layout, []).values())

    def competitor(self, slug: str) -> Competitor:
        """Return the competitor with this slug. Raises ValueError if there is none."""
        for competitor in self.competitors:
            if competitor.slug == slug:
                return competitor
        raise ValueError("that company is no longer on it")

    def add_rows(self, competitors: Sequence[Competitor], fields: Collection[str] = ()) -> None:
        """Add these rows, and a heading for each column that they or `fields` need and the file lacks."""
        if not (layout := self._layout):
            return self._save(new_watchlist(competitors))
        records = [_cells_of(competitor) for competitor in competitors]
        columns = layout.columns or {"name": 0}
        width = len(layout.table.header.cells) if layout.columns else 1
        needed = {*fields, *(field for record in records for field in record)}
        missing = [field for field in HEADINGS if field in needed and field not in columns]
        columns = columns | {field: width + at for at, field in enumerate(missing)}
        field_at = {at: field for field, at in columns.items()}
        rows = [
            [record.get(field_at.get(at, ""), "") for at in range(width + len(missing))] for record in records
        ]
        if not layout.table.sheet:
            separator = "," if self._path.suffix.lower() == ".csv" else "\t"
            return self._save(_extended_text(self._text(), layout, missing, rows, separator))
        if missing and not layout.columns:
            raise ValueError('its sheet has no headings. Put "name" above the names')
        cells = {(layout.table.header.number, columns[field]): field for field in missing}
        for number, row in enumerate(rows, (layout.rows or [layout.table.header])[-1].number + 1):
            cells |= {(number, at): cell.strip() for at, cell in enumerate(row) if cell}
        return self._save(with_cells(self._data, layout.table.sheet, cells))

    def set_cells(self, slug: str, cells: Mapping[str, str]) -> None:
        """Write cells of a competitor's row, by field. The file must have their columns."""
        layout = self._layout
        assert layout
        number = next(number for number, rival in competitors_in(layout, []).items() if rival.slug == slug)
        by_column = {layout.columns[field]: cell for field, cell in cells.items()}
        if layout.table.sheet:
            placed = {(number, at): cell.strip() for at, cell in by_column.items()}
            self._save(with_cells(self._data, layout.table.sheet, placed, overwrite=True))
        elif by_column:
            text, separator = self._text(), layout.table.separator
            written, end = _written_cells(text, number, separator)
            written += [""] * (max(by_column) + 1 - len(written))
            for at, cell in by_column.items():
                written[at] = _csv_line([_encodable(cell, text.encoding)], separator) if cell else ""
            text.lines[number - 1 : end] = [separator.join(written) + text.ending]
            self._save(text.encode("".join(text.lines)))

    def remove_rows(self, slug: str) -> None:
        """Delete a competitor's lines, or empty its rows in a sheet, so that no formula's cells move."""
        layout = self._layout
        assert layout
        for row, cells in reversed(layout.entries):
            if slugify(plain_name(cells["name"])) != slug or cells["name"].startswith("#"):
                continue
            if layout.table.sheet:
                self._save(_without_sheet_row(self._data, layout, row))
                continue
            text = self._text()
            end = _written_cells(text, row.number, layout.table.separator)[1]
            del text.lines[row.number - 1 : end]
            self._save(text.encode("".join(text.lines)))

    def _text(self) -> SavedText:
        return SavedText.parse(self._data, self._encoding)


def _cell(field: str, value: object) -> str:
    """Return a field's value as the text of its cell."""
    if isinstance(value, tuple):
        cell = phrases_text(value) if field in ("aliases", "exclude") else "|".join(value)
    else:
        cell = str(value)
    return f" {cell}" if cell.startswith(tuple("=+-@")) else cell  # or a spreadsheet takes it for a formula


def _cells_of(competitor: Competitor) -> dict[str, str]:
    """Return a competitor's cells that are not empty, by field."""
    return {
        field: _cell(field, value) for field, value in competitor.model_dump(exclude_defaults=True).items()
    }


def _names_and_addresses(competitors: Sequence[Competitor]) -> list[tuple[object, ...]]:
    return [(rival.name, rival.feeds, rival.pages, rival.jobs) for rival in competitors]


def _without_sheet_row(data: bytes, layout: WatchlistLayout, row: Row) -> bytes:
    """Return a workbook with a row emptied or, if it holds a formula, with its name made a comment."""
    cleared = {(row.number, at): "" for at, cell in enumerate(row.cells) if cell}
    try:
        return with_cells(data, layout.table.sheet, cleared, overwrite=True)
    except FormulaError:
        at = layout.columns.get("name", 0)
        return with_cells(data, layout.table.sheet, {(row.number, at): f"# {row.cells[at]}"}, overwrite=True)


def _written_cells(text: SavedText, number: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts on a line, with their quotes and spaces, and its last line."""
    mark = re.escape(separator)
    cell = re.compile(rf' *"(?:[^"]|"")*+"(?=[{mark}\r\n])|[^{mark}\r\n]*')
    rest, cells, end = "".join(text.lines[number - 1 :]), [], -1
    while end < 0 or rest[end] == separator:
        found = cell.match(rest, end + 1)
        assert found
        cells.append(found[0])
        end = found.end()
    return cells, number + len(re.findall(r"\r\n|\r|\n", rest[:end]))


def _extended_text(
    text: SavedText,
    layout: WatchlistLayout,
    headings: list[str],
    rows: list[list[str]],
    default_separator: str,
) -> bytes:
    """Return a text watchlist with headings and rows added.

    `default_separator` is used for a plain list that becomes a table.
    """
    lines, ending, encoding = text.lines, text.ending, text.encoding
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
    return text.encode("".join(lines))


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
