"""Reads and writes `edits.toml`, the log of the team's corrections, and the labelled rows that they give."""

import json
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import Correction
from rivalbrief.files.reading import read_text, write_atomically
from rivalbrief.text.markup import in_paragraphs

EDITS, LABELS = "edits.toml", "labels.jsonl"
EDITS_FORMAT = 1
KEY_LENGTH = 10
_HEADING = f"""# Corrections made with `rivalbrief edit`, oldest first. Every run applies them.
format = {EDITS_FORMAT}
"""


def load_corrections(root: Path) -> list[Correction]:
    """Return the weekly briefs' corrections in force, oldest first."""
    return in_force(logged_corrections(root))


def in_force(log: Sequence[Correction], recap: str = "") -> list[Correction]:
    """Return a log's corrections without those that an `undo`, a `restore` or an `unpin` took back.

    They are those of the weekly briefs or, given its period, those of one recap.
    """
    edits: list[Correction] = []
    for edit in not_undone([edit for edit in log if edit.recap == recap]):
        if edit.action == "restore":
            edits = [earlier for earlier in edits if not earlier.is_undone_with(edit.id)]
        elif edit.action == "unpin":
            edits = [
                earlier.model_copy(update={"top": tuple(move for move in earlier.top if move != edit.id)})
                for earlier in edits
                if (earlier.action, earlier.id) != ("pin", edit.id)
            ]
        elif edit.action != "undo":
            edits.append(edit)
    return edits


def not_undone(log: Sequence[Correction]) -> list[Correction]:
    """Return the entries of a log that no `undo` took back. An `undo` may itself be undone."""
    undone, standing = set[str](), []
    for edit in reversed(log):
        if edit.key not in undone:
            standing.append(edit)
            if edit.action == "undo":
                undone.add(edit.undoes)
    return standing[::-1]


def with_keys(log: Sequence[Correction]) -> list[Correction]:
    """Give each entry of a log its key: a digest of its content and of how many equal ones came before.

    So no key changes when somebody deletes a different entry from the file.
    """
    repeats, keyed = Counter[str](), []
    for edit in log:
        content = json.dumps(edit.model_dump(mode="json", exclude_defaults=True), sort_keys=True)
        repeats[content] += 1
        keyed.append(edit.model_copy(update={"key": digest(content, repeats[content])[:KEY_LENGTH]}))
    return keyed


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
    return with_keys(edits)


@contextmanager
def corrections_lock(state: Path) -> Iterator[None]:
    """Hold the lock on adding to the log. Nothing slow may be done under it, since people wait for it."""
    with FileLock(state / "edits.lock"):
        yield


def append_corrections(root: Path, edits: Sequence[Correction]) -> None:
    """Add corrections to the end of `edits.toml` in one step, keeping whatever the team wrote there."""
    lines = [(_text_or_empty(root / EDITS) or _HEADING).rstrip()]
    for edit in edits:
        fields = edit.model_dump(exclude_defaults=True)
        lines += ["", "[[edit]]", *(f"{name} = {_toml(value)}" for name, value in fields.items())]
    write_atomically(root / EDITS, "\n".join([*lines, ""]))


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
    return str(value) if isinstance(value, date) else json.dumps(in_paragraphs(value), ensure_ascii=False)


def _text_or_empty(path: Path) -> str:
    return read_text(path) if path.exists() else ""
