"""`edits.toml`, the log of the team's corrections, and the labelled rows that they leave."""

import json
import tomllib
from collections.abc import Mapping
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.state import Correction
from rivalbrief.files.reading import read_text, write_atomically
from rivalbrief.text.markup import one_line

EDITS, LABELS = "edits.toml", "labels.jsonl"
EDITS_FORMAT = 1
HEADING = f"""# Corrections made with `rivalbrief edit`, oldest first. Every run applies them.
format = {EDITS_FORMAT}
"""


def load_corrections(root: Path) -> list[Correction]:
    """The edits in force, oldest first."""
    path = root / EDITS
    try:
        saved = tomllib.loads(_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} cannot be read: {error}. Correct that line.") from None
    if (version := saved.pop("format", EDITS_FORMAT)) != EDITS_FORMAT:
        raise InputError(f"{path} has format {version}, newer than this release reads. Upgrade rivalbrief.")
    tables = saved.pop("edit", [])
    if saved or not isinstance(tables, list):
        raise InputError(f"{path} holds something other than edits. Begin each one with the line [[edit]].")
    edits: list[Correction] = []
    for number, table in enumerate(tables, 1):
        try:
            edit = Correction.model_validate(table)
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ").lower()])
            raise InputError(f"{path}, edit {number}: {cause}. Correct or delete that [[edit]].") from None
        if edit.action == "restore":
            edits = [each for each in edits if not each.is_undone_with(edit.id)]
        else:
            edits.append(edit)
    return edits


def append_correction(root: Path, edit: Correction) -> None:
    """Whatever the team wrote in the file stays."""
    lines = [f"{key} = {_toml(value)}" for key, value in edit.model_dump(exclude_defaults=True).items()]
    earlier = _text(root / EDITS) or HEADING
    write_atomically(root / EDITS, "\n".join([earlier.rstrip(), "", "[[edit]]", *lines, ""]))


def set_label(root: Path, event: str, row: Mapping[str, object] | None) -> None:
    """Keep one labelled row for an event, or none."""
    path = root / LABELS
    opening = json.dumps({"id": event}).removesuffix("}")
    lines = [line for line in _text(path).split("\n") if line and not line.startswith(opening)]
    lines += [json.dumps({"id": event, **row})] if row else []
    if lines or path.exists():
        write_atomically(path, "".join(f"{line}\n" for line in lines))


def _toml(value: date | str | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return str(value) if isinstance(value, date) else json.dumps(one_line(value), ensure_ascii=False)


def _text(path: Path) -> str:
    return read_text(path) if path.exists() else ""
