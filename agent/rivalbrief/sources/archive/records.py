"""Reads files that hold many articles: JSON lines, JSON and tables."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, islice
from statistics import mean

from rivalbrief.domain.errors import InputError
from rivalbrief.files.crm import may_hold_deals, read_deals
from rivalbrief.files.reading import MAX_ROWS, MEGABYTE, Warn
from rivalbrief.files.tables import parse_tables
from rivalbrief.sources import FIELDS, LISTS
from rivalbrief.sources.articles import Article, article_from, field_key, is_field, written_date
from rivalbrief.text.dates import AmbiguousDate, date_order, spreadsheet_date
from rivalbrief.text.hosts import unwrap

# Finds an article's text under a heading that is not one of the usual ones.


BODY = re.compile(
    r"content$|text$|body$|sentence|snippet|extract|summary|story$|inhalt|texte|contenu|contenido"
)
WORDS = re.compile(r"\S+ \S+ \S|[^\x00-\u2fff]")
REMARKS = re.compile(r"note|comment|remark|analys|internal|keyword|tag|author|bio|why")


def body_columns(records: Sequence[object], where: str, warn: Warn) -> list[str]:
    """Those that hold the text, judged from the first records. A guess is told to `warn`."""
    cells: dict[str, list[str]] = defaultdict(list)
    for record in records:
        for name, value in record.items() if isinstance(record, Mapping) else ():
            cells[name] += [value] if isinstance(value, str) and value.strip() else []
    sizes = {name: mean(map(len, values)) for name, values in cells.items() if values}
    known = max((size for name, size in sizes.items() if field_key(name) in FIELDS["text"]), default=0)
    longer = [name for name, size in sizes.items() if size > 1.5 * known and not is_field(name)]
    own = [name for name in longer if not REMARKS.search(field_key(name))]
    if named := [name for name in own if is_body(name) and any(map(WORDS.search, cells[name]))]:
        return sorted(named, key=lambda name: -sizes[name])
    prose = [name for name in longer if sum(map(_is_prose, cells[name])) * 2 > len(cells[name])]
    if not prose:
        return []
    longest = max(prose, key=lambda name: (name in own, sizes[name]))
    taken = not known and longest in own
    if taken or not known or longest in own:
        verb = "was read as the articles' text" if taken else "was not read"
        warn(f'{where}: "{longest}" {verb}. To settle which holds the text, name that one "text".')
    return [longest] * taken


def is_body(heading: str) -> bool:
    return bool(BODY.search(field_key(heading)))


def with_body(record: object, columns: Sequence[str]) -> object:
    if not (columns and isinstance(record, Mapping)):
        return record
    parts = [str(record[name]) for name in columns if record.get(name)]
    text = "\n\n".join(part for at, part in enumerate(parts) if not any(part in each for each in parts[:at]))
    return {**record, "text": text} if text else record


def _is_prose(cell: str) -> bool:
    words = len(cell.split())
    is_list = len(re.findall("[,;|]", cell)) * 3 > words
    return cell.endswith("。") or (words >= 4 and cell[-1] in '.!?…"”') or (words >= 8 and not is_list)


Entry = tuple[int, Article | str]
"""A line's number, with its article or the warning about it."""
Records = Iterator[tuple[int, str, object]]
"""Each record's number, its place in words, and the record or the ValueError in its place."""

FORMAT = 1
"""The version of the lines that rivalbrief itself adds to the archive."""
LARGEST_ARTICLE = 20 * MEGABYTE
SAMPLE = 200  # records by which the columns are judged
HOPELESS = 10_000  # this many broken records before any good one: it is no news file


def read_json(data: bytes, where: str, after_line: int, warn: Warn) -> Iterator[Entry]:
    """`data` is UTF-8."""
    if data.count(b"\n") > MAX_ROWS:
        raise InputError(f"{where} has more than the limit of {MAX_ROWS:,} lines. Split it.")
    if (whole := _whole_document(data, where)) is not None:
        numbered = [(number, f"item {number}", record) for number, record in enumerate(whole, 1)]
        return _articles(lambda: iter(numbered), where, warn)
    return _articles(lambda: _json_lines(data, after_line), where, warn, sound=after_line > 0)


def read_table(data: bytes, where: str, encoding: str | None, warn: Warn) -> Iterator[Entry]:
    """A CRM's export of deals holds no articles: it is read with the notes."""
    if may_hold_deals(data, where) and read_deals(data, where, encoding, lambda _: None) is not None:
        return iter(())
    return _articles(lambda: _rows(data, where, encoding, warn), where, warn)


def _articles(records: Callable[[], Records], where: str, warn: Warn, sound: bool = False) -> Iterator[Entry]:
    """Warnings wait for a good record: with none at all, the first of them is the file's failure."""
    order = cache(lambda: date_order(written_date(record) for *_, record in records()))
    waiting: list[Entry] = []
    rest = records()
    first = list(islice(rest, SAMPLE))
    columns = body_columns([record for *_, record in first], where, warn)
    for number, place, record in chain(first, rest):
        url = f"{where}#{number}"
        try:
            if isinstance(record, ValueError):
                raise record
            try:
                article = article_from(record := with_body(record, columns), url)
            except AmbiguousDate:
                article = article_from(record, url, order=order())
        except ValueError as error:
            waiting.append((number, f"{where}, {place}: {error}. It was skipped."))
        else:
            sound = True
            waiting.append((number, article._replace(url=unwrap(article.url))))
        if sound:
            yield from waiting
            waiting.clear()
        elif len(waiting) == HOPELESS:
            break
    if not (sound or waiting):
        yield 0, f"{where} holds no articles. If an export wrote it, check that export."
    if waiting:
        cause = str(waiting[0][1]).removesuffix(" It was skipped.")
        raise InputError(f"{cause} No article in this file can be read.")


def _whole_document(data: bytes, where: str) -> list[object] | None:
    """The records of a file that is one JSON value, or None if it has one on each line."""
    if re.match(rb"\s*\{[^\n]*\n\s*\{", data) or not data.strip():
        return None
    try:
        value = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        if re.match(rb"\s*\{\s*\n", data):
            line = f", line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
            raise InputError(f"{where}{line}: {_cause(error)}. Write one article on each line.") from None
        return None
    if isinstance(value, list):
        return value
    lists = [value[name] for name in LISTS if isinstance(value, dict) and isinstance(value.get(name), list)]
    if lists and not any(field_key(name) in FIELDS["text"] for name in value):
        return list(lists[0])
    return [_checked(value)] if b"\n" in data.strip() else None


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
                record = _checked(json.loads(line.decode(), strict=False))
            except (ValueError, RecursionError) as error:
                record = ValueError(_cause(error))
        yield number, f"line {number}", record


def _checked(record: object) -> object:
    if isinstance(record, dict) and isinstance(written := record.get("rivalbrief"), int) and written > FORMAT:
        return ValueError(f"it has format {written}, which is newer than this release; upgrade rivalbrief")
    return record


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno})"
    return "nested too deeply" if isinstance(error, RecursionError) else "not valid JSON"


def _rows(data: bytes, where: str, encoding: str | None, warn: Warn) -> Records:
    for table in parse_tables(data, where, is_field, encoding=encoding, warn=warn):
        header = [field_key(cell) for cell in table.header.cells]
        sheet = f"sheet {table.sheet}, " if table.sheet else ""
        if not (set(header) & {*FIELDS["title"], *FIELDS["text"]} or any(map(is_body, header))):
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
