"""Opens an export as tables of text, recognising its format by its content."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import duckdb

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience, is_internal
from rivalbrief.files.reading import MAX_COLUMNS, MAX_ROWS, ZIP, Warn, read_bytes, unzip
from rivalbrief.files.tables import NumberText, Row, Table, is_workbook, parse_tables
from rivalbrief.market.ingest.vocabulary import ROLE_HEADINGS, is_known_metric, key, without_asides
from rivalbrief.text.amounts import split_unit
from rivalbrief.text.periods import split_period
from rivalbrief.workspace.settings.sources import ExportSettings

OFFLINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
PROSE = (".md", ".rst", ".wal")
PROSE_NAMES = ("readme", "license", "licence")
MARKUP_OPENINGS = (b"<!", b"<?", b"<html", b"<table", b'{"', b"{\n", b"[{", b"[\n")
MAX_CELLS = 200_000_000
CONTENTS = """SELECT schema_name, table_name FROM duckdb_tables()
    UNION ALL SELECT schema_name, view_name FROM duckdb_views()
    WHERE NOT internal AND view_name IN ?::VARCHAR[] ORDER BY ALL"""
NUMERIC = ("INT", "DOUBLE", "FLOAT", "DECIMAL")


def is_export(name: PurePosixPath | Path) -> bool:
    """Return whether a file in the market folder is meant as data, rather than as words about it."""
    return name.suffix.casefold() not in PROSE and name.stem.casefold() not in PROSE_NAMES


def open_tables(
    path: Path, where: str, settings: ExportSettings, audience: Audience, warn: Warn
) -> Iterator[Table | InputError]:
    """Yield an export's tables. A part that cannot be opened yields its error, so the rest are still read."""
    try:
        data = read_bytes(path, where)
        if not data.startswith(ZIP) or is_workbook(data, where):
            tables = _tables(data, where, settings, warn)
            del data  # a large file's bytes are freed once they are decoded
            yield from tables
            return
        for name, content in unzip(data, where):
            if is_export(name) and not (audience == "external" and is_internal(name)):
                try:
                    yield from _tables(content, f"{where}/{name}", settings, warn)
                except InputError as error:
                    yield error
    except InputError as error:
        yield error


def _tables(data: bytes, where: str, settings: ExportSettings, warn: Warn) -> Iterator[Table]:
    if data.startswith(b"PAR1") or data[8:12] == b"DUCK":
        return _database_tables(data, where, settings.sheets)
    if data.startswith(ZIP) and not is_workbook(data, where):
        raise InputError(f"{where} is an archive inside an archive. Unpack it.")
    if data.lstrip(b"\xef\xbb\xbf \r\n").startswith(MARKUP_OPENINGS):
        raise InputError(f"{where} is a web page, XML or JSON, not a table. Export it as CSV or xlsx.")
    renamed = set(map(key, settings.columns))
    return parse_tables(
        data,
        where,
        lambda cell: key(cell) in renamed or _is_heading(cell),
        encoding=settings.encoding,
        separator=settings.separator,
        header_row=settings.header_row,
        warn=warn,
    )


def _is_heading(cell: str) -> bool:
    if cell.endswith(":"):  # the label of a report's option, such as "Currency:"
        return False
    if key(cell) in ROLE_HEADINGS or is_known_metric(split_unit(cell)[0]):
        return True
    with suppress(ValueError):
        name, period = split_period(cell, "month-first")
        return period is not None and (not without_asides(name) or is_known_metric(split_unit(name)[0]))
    return True  # a date, though not month first


def _database_tables(data: bytes, where: str, views: Sequence[str]) -> Iterator[Table]:
    """Yield a Parquet file's table, or a DuckDB file's tables and chosen views.

    A copy is read, so another program may have the file open.
    """
    with TemporaryDirectory() as folder:
        copy = Path(folder, "export")
        copy.write_bytes(data)
        is_parquet = data.startswith(b"PAR1")
        try:
            with duckdb.connect(":memory:" if is_parquet else copy, not is_parquet, OFFLINE) as database:
                if is_parquet:
                    database.read_parquet(str(copy)).create_view("export")
                    yield _table(database, "export", where, "")
                    return
                database.execute("SET enable_external_access = false")
                names = database.execute(CONTENTS, [list(views)])
                for schema, name in names.fetchall():
                    yield _table(database, f"{_quoted(schema)}.{_quoted(name)}", where, name)
        except duckdb.Error as error:
            cause = str(error).splitlines()[0].replace(str(copy), where)
            raise InputError(f"{where} cannot be read ({cause}). Export it again.") from error


def _table(database: duckdb.DuckDBPyConnection, source: str, where: str, name: str) -> Table:
    relation = database.sql(f"FROM {source}")
    height, width = relation.shape
    if height > MAX_ROWS or width > MAX_COLUMNS or height * width > MAX_CELLS:
        limits = f"{MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns or {MAX_CELLS:,} cells"
        raise InputError(f"{where} is past the limit of {limits}. Split it.")
    kinds = [
        NumberText if any(word in str(kind) for word in NUMERIC) else str.strip for kind in relation.types
    ]

    def rows() -> Iterator[Row]:
        result = database.execute(f"SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM {source}")
        batches = iter(lambda: result.fetchmany(5_000), [])
        for number, cells in enumerate(chain.from_iterable(batches), 1):
            if any(cells):
                yield Row(number, [kind(cell) for kind, cell in zip(kinds, cells, strict=True)])

    return Table(where, [], Row(0, relation.columns), rows(), sheet=name)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
