"""Reads the news files that hold many articles: JSON lines, JSON and tables."""

import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from statistics import mean

from rivalbrief.domain.errors import InputError
from rivalbrief.files.crm import is_deal_export
from rivalbrief.files.reading import MAX_ROWS, MEGABYTE, Warn
from rivalbrief.files.tables import parse_tables
from rivalbrief.sources import FIELDS, LISTS
from rivalbrief.sources.articles import Article, article_from, field_key, is_field, written_date
from rivalbrief.text.dates import AmbiguousDate, date_order, spreadsheet_date
from rivalbrief.text.hosts import unwrap

_BODY_HEADING = re.compile(
    r"content$|text$|body$|sentence|snippet|extract|summary|story$|inhalt|texte|contenu|contenido"
)
_SEVERAL_WORDS = re.compile(r"\S+ \S+ \S|[^\x00-\u2fff]")
_REMARKS_HEADING = re.compile(r"note|comment|remark|analys|internal|keyword|tag|author|bio|why")

Entry = tuple[int, Article | str]
"""A line's number, with its article or the warning about it."""
Records = Iterator[tuple[int, str, object]]
"""Each record's number, its place in words, and the record or the ValueError in its place."""

FORMAT = 1
"""The version of the lines that rivalbrief itself adds to the archive."""
LARGEST_ARTICLE = 20 * MEGABYTE
_SAMPLE_RECORDS = 200  # the columns are judged by this many records
_MAX_BROKEN_RECORDS = 10_000  # after this many broken records and no good one, it is no news file


def read_json(data: bytes, where: str, after_line: int, warn: Warn) -> Iterator[Entry]:
    """Yield the articles of UTF-8 JSON, or of the JSON lines after `after_line`. Raises InputError."""
    if data.count(b"\n") > MAX_ROWS:
        raise InputError(f"{where} has more than the limit of {MAX_ROWS:,} lines. Split it.")
    if (whole := _whole_document(data, where)) is not None:
        numbered = [(number, f"item {number}", record) for number, record in enumerate(whole, 1)]
        return _articles(lambda: iter(numbered), where, warn)
    return _articles(lambda: _json_lines(data, after_line), where, warn, any_good=after_line > 0)


def read_table(data: bytes, where: str, encoding: str | None, warn: Warn) -> Iterator[Entry]:
    """Yield an article for each row of a CSV file or workbook. Raises InputError.

    A CRM's export of deals yields none: it is read with the notes.
    """
    if is_deal_export(data, where, encoding):
        return iter(())
    return _articles(lambda: _table_records(data, where, encoding, warn), where, warn)


def _articles(
    records: Callable[[], Records], where: str, warn: Warn, any_good: bool = False
) -> Iterator[Entry]:
    """Yield each record's article, or the warning about it.

    Warnings are held back until a record is good. If none is, the first is raised as the file's failure.
    `any_good` says that an earlier part of the file had a good record.
    """
    order = cache(lambda: date_order(written_date(record) for *_, record in records()))
    waiting: list[Entry] = []
    rest = records()
    first = list(islice(rest, _SAMPLE_RECORDS))
    columns = _body_columns([record for *_, record in first], where, warn)
    for number, place, record in chain(first, rest):
        url = f"{where}#{number}"
        try:
            if isinstance(record, ValueError):
                raise record
            record = _with_body(record, columns)
            try:
                article = article_from(record, url)
            except AmbiguousDate:
                article = article_from(record, url, order=order())
        except ValueError as error:
            waiting.append((number, f"{where}, {place}: {error}. It was skipped."))
        else:
            any_good = True
            waiting.append((number, article._replace(url=unwrap(article.url))))
        if any_good:
            yield from waiting
            waiting.clear()
        elif len(waiting) == _MAX_BROKEN_RECORDS:
            break
    if not (any_good or waiting):
        yield 0, f"{where} holds no articles. If an export wrote it, check that export."
    if waiting:
        cause = str(waiting[0][1]).removesuffix(" It was skipped.")
        raise InputError(f"{cause} No article in this file can be read.")


def _whole_document(data: bytes, where: str) -> list[object] | None:
    """Return the records of a file that is one JSON value, or None if it has a value on each line."""
    if re.match(rb"\s*\{[^\n]*\n\s*\{", data) or not data.strip():
        return None
    try:
        value = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        if re.match(rb"\s*\{\s*\n", data):
            line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(
                f"{where}{line}: {_json_fault(error)}. Write one article on each line."
            ) from None
        return None
    if isinstance(value, list):
        return value
    lists = [value[name] for name in LISTS if isinstance(value, dict) and isinstance(value.get(name), list)]
    if lists and not any(field_key(name) in FIELDS["text"] for name in value):
        return list(lists[0])
    return [_check_format(value)] if b"\n" in data.strip() else None


def _json_lines(data: bytes, after_line: int) -> Records:
    for number, raw in enumerate(io.BytesIO(data), 1):
        if number <= after_line:
            continue
        line = raw.removeprefix(b"\xef\xbb\xbf").strip(b" \t\r\n\x1a\x1e,")
        if line in (b"", b"[", b"]") or line.startswith((b"#", b"//", b"```")):
            continue
        record: object
        if len(line) > LARGEST_ARTICLE:
            record = ValueError(f"it is larger than the limit of {LARGEST_ARTICLE // MEGABYTE} MB")
        else:
            try:
                record = _check_format(json.loads(line.decode(), strict=False))
            except (ValueError, RecursionError) as error:
                record = ValueError(_json_fault(error))
        yield number, f"line {number}", record


def _check_format(record: object) -> object:
    """Return the record, or a ValueError in its place if a newer release wrote it."""
    if isinstance(record, dict) and isinstance(written := record.get("rivalbrief"), int) and written > FORMAT:
        return ValueError(f"it has format {written}, which is newer than this release; upgrade rivalbrief")
    return record


def _json_fault(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "nested too deeply" if isinstance(error, RecursionError) else "not valid JSON"


def _table_records(data: bytes, where: str, encoding: str | None, warn: Warn) -> Records:
    for table in parse_tables(data, where, is_field, encoding=encoding, warn=warn):
        header = [field_key(cell) for cell in table.header.cells]
        sheet = f"sheet {table.sheet}, " if table.sheet else ""
        if not (set(header) & {*FIELDS["title"], *FIELDS["text"]} or any(map(_is_body_heading, header))):
            advice = "no column is called title or text; name them url, title, published and text"
            yield table.header.number, f"{sheet}row {table.header.number}", ValueError(advice)
            continue
        for row in table.rows:
            if row.cells == table.header.cells:
                continue  # two exports joined
            record = {
                name: str(spreadsheet_date(cell) or cell) if key in FIELDS["published"] else cell
                for name, key, cell in zip(table.header.cells, header, row.cells, strict=False)
                if cell
            }
            yield row.number, f"{sheet}row {row.number}", ValueError(row.fault) if row.fault else record


def _body_columns(records: Sequence[object], where: str, warn: Warn) -> list[str]:
    """Return the columns that hold the articles' text under an unusual heading, judged from some records.

    A column that is chosen or passed over only by a guess is reported to `warn`.
    """
    cells = _text_cells(records)
    sizes = {name: mean(map(len, values)) for name, values in cells.items() if values}
    known_size = max((size for name, size in sizes.items() if field_key(name) in FIELDS["text"]), default=0)
    longer = [name for name, size in sizes.items() if size > 1.5 * known_size and not is_field(name)]
    candidates = [name for name in longer if not _REMARKS_HEADING.search(field_key(name))]
    if named := [
        name for name in candidates if _is_body_heading(name) and any(map(_SEVERAL_WORDS.search, cells[name]))
    ]:
        return sorted(named, key=lambda name: -sizes[name])
    prose = [name for name in longer if sum(map(_is_prose, cells[name])) * 2 > len(cells[name])]
    if not prose:
        return []
    longest = max(prose, key=lambda name: (name in candidates, sizes[name]))
    taken = not known_size and longest in candidates
    if not known_size or longest in candidates:
        verb = "was read as the articles' text" if taken else "was not read"
        warn(f'{where}: "{longest}" {verb}. To settle which holds the text, name that one "text".')
    return [longest] if taken else []


def _text_cells(records: Sequence[object]) -> dict[str, list[str]]:
    """Return the cells that hold text, by column."""
    cells: dict[str, list[str]] = {}
    for record in records:
        if not isinstance(record, Mapping):
            continue
        for name, value in record.items():
            column = cells.setdefault(name, [])
            if isinstance(value, str) and value.strip():
                column.append(value)
    return cells


def _is_body_heading(heading: str) -> bool:
    return bool(_BODY_HEADING.search(field_key(heading)))


def _with_body(record: object, columns: Sequence[str]) -> object:
    """Return the record with these columns joined as its `text`, leaving out any that repeats another."""
    if not (columns and isinstance(record, Mapping)):
        return record
    parts = [str(record[name]) for name in columns if record.get(name)]
    distinct = [part for at, part in enumerate(parts) if not any(part in earlier for earlier in parts[:at])]
    text = "\n\n".join(distinct)
    return {**record, "text": text} if text else record


def _is_prose(cell: str) -> bool:
    words = len(cell.split())
    is_list = len(re.findall("[,;|]", cell)) * 3 > words
    return cell.endswith("。") or (words >= 4 and cell[-1] in '.!?…"”') or (words >= 8 and not is_list)
