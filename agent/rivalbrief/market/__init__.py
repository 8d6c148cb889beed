"""Market exports: read into DuckDB, matched to competitors, and served as figures, pages and scoped SQL."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import duckdb

from rivalbrief.domain.scope import Audience
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.market.cache import load_exports, matches_pattern
from rivalbrief.market.ingest.formats import OFFLINE
from rivalbrief.market.market import Market
from rivalbrief.workspace.folder import Workspace

__all__ = ["Market", "open_market"]

CAPS = {"threads": "2", "memory_limit": "512MB"}
"""DuckDB's limits. Past this much memory it works on disk."""


@contextmanager
def open_market(
    workspace: Workspace, audience: Audience = "internal", progress: Progress = no_progress
) -> Iterator[Market]:
    """Open the exports under `data/market/` that the audience may see. Only changed files are read again."""
    settings = workspace.settings.market
    with ExitStack() as closing:
        spill = closing.enter_context(TemporaryDirectory())
        database = closing.enter_context(duckdb.connect(config={**OFFLINE, **CAPS, "temp_directory": spill}))
        database.execute("SET enable_progress_bar = false")
        exports = load_exports(workspace, audience, database, progress)
        notices = [
            f'rivalbrief.toml: [market.files."{pattern}"] matches no file in data/market/.'
            for pattern in settings.files
            if audience == "internal" and not any(matches_pattern(export.name, pattern) for export in exports)
        ]
        yield Market(exports, database, settings, closing, notices)
