"""A watched page's last snapshot and the changes seen so far. It cannot be rebuilt."""

import json
from datetime import date
from pathlib import Path
from typing import Literal

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document
from rivalbrief.sources.pages.lines import Line
from rivalbrief.workspace.atomic import write_atomically


class History(Frozen):
    format: Literal[1] = 1
    url: str
    taken: date
    """The day on which the page was last fetched."""
    as_of: date
    """The last day that the run which fetched it could see."""
    lines: tuple[Line, ...]
    changes: tuple[Document, ...]


def load_history(path: Path) -> History | None:
    """Raises InputError for a file that is damaged or newer, which is then left untouched."""
    if not path.exists():
        return None
    try:
        values = json.loads(path.read_bytes())
        if values["format"] > 1:
            raise InputError(f"{path} has a format that is newer than this release. Upgrade rivalbrief.")
        return History.model_validate(values)
    except (ValueError, LookupError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged. Restore it, or delete it to watch the page afresh.") from None


def save_history(path: Path, history: History) -> None:
    write_atomically(path, history.model_dump_json(indent=1))
