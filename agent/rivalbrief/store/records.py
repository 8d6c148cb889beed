"""Small JSON files of state with a format version, and the one way to refresh a stored snapshot."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from filelock import FileLock
from pydantic import BaseModel

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.files.reading import write_atomically


class Record(BaseModel):
    """The content of a versioned JSON file. A subclass's defaults apply until the file exists."""

    format: int = 1

    def save(self, path: Path) -> None:
        """Write the record to `path` as JSON, atomically."""
        write_atomically(path, self.model_dump_json(indent=1) + "\n")


R = TypeVar("R", bound=Record)
T = TypeVar("T")


def load_record(path: Path, kind: type[R], if_deleted: str) -> R:
    """Return the record saved at `path`, or one with its defaults if there is no file."""
    return read_record(path, kind, if_deleted) or kind()


def read_record(path: Path, kind: type[R], if_deleted: str) -> R | None:
    """Return the record saved at `path`, or None if there is no file.

    Raises InputError for a damaged or newer file, which is left as it is. `if_deleted` tells the user what
    deleting the file would cost.
    """
    if not path.exists():
        return None
    try:
        saved = json.loads(path.read_bytes())
        if (version := saved["format"]) > kind.model_fields["format"].default:
            raise InputError(f"{path} has format {version}, newer than this release. Upgrade rivalbrief.")
        return kind.model_validate({name: saved[name] for name in kind.model_fields})
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{path} is damaged. Restore it, or delete it: {if_deleted}.") from None


class Refreshed(NamedTuple, Generic[T]):
    """The outcome of refreshing a snapshot."""

    snapshot: T | None
    """The new snapshot or, after a failure, the stored one. None if there is neither."""
    gaps: list[str]
    """The cause of a failure, worded for the brief."""
    fault: Fault | None = None


def refresh_snapshot(
    shown: str,
    *,
    lock: Path,
    load: Callable[[], T | None],
    fetch: Callable[[T | None], tuple[T, bool]],
    save: Callable[[T], None],
    cannot_store: str,
) -> Refreshed[T]:
    """Lock, load, fetch and save the snapshot of a watched address, and return any failure as a gap.

    `fetch` is given the stored snapshot, and returns the new one and whether to save it. `shown` names the
    address in a gap, and `cannot_store` words the gap for a file that cannot be written.
    """
    stored = None
    try:
        lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            stored = load()
            snapshot, should_save = fetch(stored)
            if should_save:
                save(snapshot)
        return Refreshed(snapshot, [])
    except (ServiceError, InputError) as error:
        return Refreshed(stored, [str(error)], error.fault)
    except ValueError as error:
        return Refreshed(stored, [f"{shown}: {error}"])
    except OSError as error:
        return Refreshed(stored, [f"{shown}: {cannot_store}: {error.strerror}"])
