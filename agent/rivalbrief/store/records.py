"""Small JSON files of state, each with a format version."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import write_atomically


class Record(BaseModel):
    """A subclass's defaults are its content before the file exists."""

    format: int = 1

    def save(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1) + "\n")


R = TypeVar("R", bound=Record)


def load_record(path: Path, kind: type[R], if_deleted: str) -> R:
    """The saved record or, before there is one, its defaults."""
    return read_record(path, kind, if_deleted) or kind()


def read_record(path: Path, kind: type[R], if_deleted: str) -> R | None:
    """A damaged or newer file is refused and left as it is. `if_deleted` says what starting afresh costs."""
    if not path.exists():
        return None
    try:
        saved = json.loads(path.read_bytes())
        if (version := saved["format"]) > kind.model_fields["format"].default:
            raise InputError(f"{path} has format {version}, newer than this release. Upgrade rivalbrief.")
        return kind.model_validate({name: saved[name] for name in kind.model_fields})
    except (ValueError, TypeError, KeyError, RecursionError):
        raise InputError(f"{path} is damaged. Restore it, or delete it: {if_deleted}.") from None
