"""Reads and writes `edits.toml`, the log of the team's corrections, and the labelled rows that they give."""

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
_HEADING = f"""# Corrections made with `rivalbrief edit`, oldest first. Every run applies them.
format = {EDITS_FORMAT}
"""


def load_corrections(root: Path) -> list[Correction]:
    """Return the corrections in force, oldest first, without those that a `restore` undid."""
    edits: list[Correction] = []
    for edit in logged_corrections(root):
        if edit.action == "restore":
            edits = [earlier for earlier in edits if not earlier.is_undone_with(edit.id)]
        else:
            edits.append(edit)
    return edits


def logged_corrections(root: Path) -> list[Correction]:
    """Return every entry of `edits.toml`, oldest first."""
    path = root / EDITS
    try:
        saved = tomllib.loads(_text_or_empty(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} cannot be read: {error}. Correct that line.") from None
    if (version := str(saved.pop("format", EDITS_FORMAT))) != str(EDITS_FORMAT):
        if version.isdecimal() and int(version) > EDITS_FORMAT:
            raise InputError(
                f"{path} has format {version}, newer than this release reads. Upgrade rivalbrief."
            )
        raise InputError(f"{path} has the unknown format {version!r}. Write: format = {EDITS_FORMAT}")
    tables = saved.pop("edit", [])
    if saved or not isinstance(tables, list):
        raise InputError(f"{path} holds something other than edits. Begin each one with the line [[edit]].")
    edits: list[Correction] = []
    for number, table in enumerate(tables, 1):
        try:
            edits.append(Correction.model_validate(table))
        except ValidationError as error:
            first = error.errors()[0]
            cause = " ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ").lower()])
            raise InputError(f"{path}, edit {number}: {cause}. Correct or delete that [[edit]].") from None
    return edits


def append_correction(root: Path, edit: Correction) -> None:
    """Add a correction to the end of `edits.toml`, keeping whatever the team wrote there."""
    lines = [f"{key} = {_toml(value)}" for key, value in edit.model_dump(exclude_defaults=True).items()]
    earlier = _text_or_empty(root / EDITS) or _HEADING
    write_atomically(root / EDITS, "\n".join([earlier.rstrip(), "", "[[edit]]", *lines, ""]))


def set_label(root: Path, event: str, row: Mapping[str, object] | None) -> None:
    """Replace an event's row in `labels.jsonl`, or remove it if `row` is None."""
    path = root / LABELS
    opening = json.dumps({"id": event}).removesuffix("}")
    lines = [line for line in _text_or_empty(path).split("\n") if line and not line.startswith(opening)]
    if row:
        lines.append(json.dumps({"id": event, **row}))
    if lines or path.exists():
        write_atomically(path, "".join(f"{line}\n" for line in lines))


def _toml(value: date | str | tuple[str, ...]) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_toml, value))}]"
    return str(value) if isinstance(value, date) else json.dumps(one_line(value), ensure_ascii=False)


def _text_or_empty(path: Path) -> str:
    return read_text(path) if path.exists() else ""
