"""Small JSON files of state with a format version, and the one way to refresh a stored snapshot."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, Generic, NamedTuple, TypeVar

from filelock import FileLock
from pydantic import BaseModel

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.files.reading import write_atomically
from rivalbrief.workspace.folder import Workspace


class Record(BaseModel):
    """The content of a versioned JSON file. A subclass's defaults apply until the file exists."""

    format: int = 1
    ADDED_IN: ClassVar[dict[str, int]] = {}
    """The format that added each later field. A file of an earlier format gets that field's default."""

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
        names = (name for name in kind.model_fields if kind.ADDED_IN.get(name, version) <= version)
        return kind.model_validate({name: saved[name] for name in names})
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{path} is damaged. Restore it, or delete it: {if_deleted}.") from None


def stored_slugs(workspace: Workspace, competitor: Competitor, is_stored: Callable[[str], bool]) -> list[str]:
    """Return the slugs under which something of a competitor is stored: its own, then those of old names.

    An old name is an alias that is no other competitor's name, as in the state.
    """
    former = [
        slug for slug in map(slugify, competitor.aliases) if slug != competitor.slug and is_stored(slug)
    ]
    if former:
        watched = {rival.slug for rival in workspace.watchlist().competitors}
        former = [slug for slug in former if slug not in watched]
    return [competitor.slug, *former] if is_stored(competitor.slug) else former


def snapshot_path(workspace: Workspace, folder: str, competitor: Competitor, address: str) -> Path:
    """Return the file in a folder of the state that holds the history of a competitor's address.

    A renamed competitor goes on with the file of its old name.
    """
    key = workspace.address_key(address)

    def path(slug: str) -> Path:
        return workspace.state / folder / f"{slug}-{key}.json"

    slugs = stored_slugs(workspace, competitor, lambda slug: path(slug).exists())
    return path(slugs[0] if slugs else competitor.slug)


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
