"""Loads the market exports into DuckDB, caching their facts so that an unchanged export is read once."""

import glob
import hashlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock
from pydantic import ValidationError

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience, digest
from rivalbrief.domain.state import Progress
from rivalbrief.files.folders import team_files
from rivalbrief.files.reading import check_size, write_atomically
from rivalbrief.market.catalog import Catalog, TableSummary
from rivalbrief.market.ingest.formats import is_export
from rivalbrief.market.ingest.loading import load_export
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.sources import ExportSettings

FACTS = """CREATE TABLE facts (
    export INTEGER, reading INTEGER, line INTEGER, company INTEGER, period INTEGER, published INTEGER,
    metric INTEGER, currency INTEGER, value DOUBLE, known INTEGER
)"""


@dataclass(frozen=True)
class Export:
    """One file under data/market/, with the day it was saved and the catalog of what it holds."""

    name: str
    """Its path under data/market/."""
    saved: date
    catalog: Catalog


def load_exports(
    workspace: Workspace, audience: Audience, database: duckdb.DuckDBPyConnection, progress: Progress
) -> list[Export]:
    """Fill the table `facts` from the exports that the audience may see, and return those exports.

    The table's column `export` is an index into the returned list.
    """
    database.execute(FACTS)
    everything = [file for file in team_files(workspace.root, workspace.market) if is_export(file.path)]
    paths = [file.path for file in everything if audience == "internal" or not file.internal]
    folder = workspace.cache / "market"
    if not paths and not folder.exists():
        return []
    folder.mkdir(parents=True, exist_ok=True)
    exports: list[Export] = []
    with FileLock(folder.with_suffix(".lock")):
        kept = set()
        for path in paths:
            progress("Reading market exports", len(exports), len(paths))
            name = "data/market"
            if path != workspace.market:
                name = path.relative_to(workspace.market).as_posix()
            settings = _settings_for(name, workspace)
            try:
                kept.add(cache_key := _cache_key(path, name, settings))
            except InputError as error:
                unread = TableSummary(where=name, problems=[str(error)])
                exports.append(Export(name, date.min, Catalog(readings=[unread])))
                continue
            facts = folder / f"{cache_key}.{audience if _may_hold_folders(path) else 'any'}.parquet"
            if (catalog := _cached(facts)) is None:
                catalog = load_export(path, name, settings, audience, database, facts)
                catalog.checksum = _checksum(facts)
                write_atomically(facts.with_suffix(".json"), catalog.model_dump_json())
            pattern = glob.escape(str(facts))
            database.execute("INSERT INTO facts SELECT ?, * FROM read_parquet(?)", [len(exports), pattern])
            exports.append(Export(name, date.fromtimestamp(path.stat().st_mtime), catalog))
        if len(paths) == len(everything):
            for leftover in [file for file in folder.iterdir() if file.name.partition(".")[0] not in kept]:
                leftover.unlink()
    if paths:
        progress("Reading market exports", len(paths), len(paths))
    return exports


def matches_pattern(name: str, pattern: str) -> bool:
    """Return whether a key of `[market.files]` applies to a file, by its path or its bare name."""
    pattern = pattern.casefold().removeprefix("data/market/")
    spellings = name.casefold(), Path(name).name.casefold()
    return any(spelling == pattern or fnmatch(spelling, pattern) for spelling in spellings)


def _may_hold_folders(path: Path) -> bool:
    """Return whether a file may be an archive. One may hold an `internal` folder, so is read per audience."""
    with path.open("rb") as file:
        return file.read(2) in (b"PK", b"\x1f\x8b")


def _settings_for(name: str, workspace: Workspace) -> ExportSettings:
    merged: dict[str, Any] = {"encoding": workspace.encoding(f"data/market/{name}")}
    for pattern, settings in workspace.settings.market.files.items():
        if matches_pattern(name, pattern):
            merged |= settings.model_dump(exclude_unset=True)
    return ExportSettings(**merged)


def _cache_key(path: Path, name: str, settings: ExportSettings) -> str:
    if not path.is_file():
        raise InputError(f"{name} is not a file, or is a link to one that has gone.")
    try:
        check_size(path.stat().st_size, name)
        return digest(_reader_version(), name, settings.model_dump_json(), _checksum(path))
    except OSError as error:
        raise InputError(f"{name} cannot be read: {error.strerror}.") from error


@cache
def _reader_version() -> str:
    """Return a digest of the reading code and word lists, so that an upgrade invalidates the cache."""
    here = Path(__file__).parent
    folders = here, here / "ingest", here.parent / "text", here.parent / "files"
    return digest(*(_checksum(path) for folder in folders for path in sorted(folder.glob("*.*"))))


def _cached(facts: Path) -> Catalog | None:
    """Load the cached catalog, or return None unless it and its facts are whole, as after a killed load."""
    with suppress(OSError, ValidationError):
        catalog = Catalog.model_validate_json(facts.with_suffix(".json").read_bytes())
        if catalog.checksum == _checksum(facts):
            return catalog
    return None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
