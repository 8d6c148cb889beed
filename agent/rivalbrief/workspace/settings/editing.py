"""Changes values in `rivalbrief.toml` and `.env`, and leaves their comments and layout as they are."""

import io
import os
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

import tomlkit
from dotenv.parser import parse_stream
from tomlkit.items import AoT, Array

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import read_bytes
from rivalbrief.files.rewriting import SavedText, rewriting
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import SETTINGS_FILE, VARIABLES, parse_settings, read_environment


def change_settings(root: Path, changes: Mapping[str, object]) -> None:
    """Set settings by dotted key. None removes a key, and a function is given the value in the file, or None.

    A function is called while other changes wait, so two people who add to one list lose nothing.
    Raises InputError, and changes nothing, unless the file is valid both before and after.
    """
    path, environment = root / SETTINGS_FILE, read_environment(root)
    try:
        with rewriting(path) as draft:
            saved = SavedText.parse(read_bytes(path) if path.exists() else b"")
            text = "".join(line.rstrip("\r\n") + "\n" for line in saved.lines)
            parse_settings(text, path, environment)
            for key, change in changes.items():
                text = _with_value(text, key, change(_value_at(text, key)) if callable(change) else change)
            parse_settings(text, path, environment)
            draft.write_bytes(saved.encode(text.replace("\n", saved.ending)))
    except ValueError as error:
        raise InputError(f"{SETTINGS_FILE} was left as it is, because {error}.") from None


def change_addresses(workspace: Workspace, key: str, change: Callable[[list[str]], list[str]]) -> None:
    """Change a list of delivery addresses where it is kept. A new list goes in `.env`, as it holds secrets.

    Raises InputError if the list comes from the environment of the process.
    """
    variable = next(name for name, setting in VARIABLES.items() if setting == key)
    if variable in os.environ:
        raise InputError(f"This list is set by {variable} where the app was started, so change it there.")
    if workspace.origins.get(key) == SETTINGS_FILE:
        change_settings(workspace.root, {key: lambda urls: change(urls or [])})
        return
    path = workspace.root / ".env"
    try:
        with rewriting(path) as draft:
            saved = SavedText.parse(read_bytes(path) if path.exists() else b"")
            urls = change(read_environment(workspace.root).get(variable, "").split())
            bindings = parse_stream(io.StringIO("".join(saved.lines), newline=""))
            line = f"{variable}={' '.join(urls)}{saved.ending}"
            written = [binding.original.string for binding in bindings]
            draft.touch(0o600)
            draft.write_bytes(saved.encode("".join(_with_line(written, variable, line))))
    except ValueError as error:
        raise InputError(f".env was left as it is, because {error}.") from None


def _with_line(entries: list[str], variable: str, line: str) -> list[str]:
    """Return the entries of a `.env` file with this line in place of the variable's own, or else last."""
    for at, entry in reversed(list(enumerate(entries))):
        if own := re.match(rf"(\s*(?:export\s+)?){variable}\s*=", entry):
            return [*entries[:at], own[1] + line, *entries[at + 1 :]]
    return [*entries, line]


def _value_at(text: str, dotted: str) -> Any:
    """Return the value that a TOML text gives a dotted key, or None."""
    value: Any = tomllib.loads(text)
    for key in dotted.split("."):
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _with_value(text: str, dotted: str, value: object) -> str:
    """Return a TOML text in which a dotted key has this value, or is absent for None."""
    if _value_at(text, dotted) is None:
        if value is None:
            return text
        text = _with_example_copied(text, dotted)
    document = tomlkit.parse(text)
    *parents, key = dotted.split(".")
    table: Any = document
    for parent in parents:
        table = table.setdefault(parent, tomlkit.table())
    _put(table, key, value)
    return tomlkit.dumps(document)


def _with_example_copied(text: str, dotted: str) -> str:
    """Return the text with a new key placed under its commented example, where people will look for it."""
    key = dotted.rpartition(".")[2]
    for example in re.finditer(rf"^# ?{re.escape(key)} = .*\n", text, re.MULTILINE):
        placed = f'{text[: example.end()]}{key} = ""\n{text[example.end() :]}'
        with suppress(tomllib.TOMLDecodeError):  # the example is another table's, which has that key
            if _value_at(placed, dotted) is not None:
                return placed
    return text


def _put(container: Any, key: str | int, value: object) -> None:
    """Set an entry of a table or list. Parts that stay the same are not touched, so keep their comments."""
    old = container[key] if isinstance(key, int) else container.get(key)
    if value is None:
        container.pop(key, None)
    elif isinstance(old, Mapping) and isinstance(value, Mapping):
        for name in dict.fromkeys([*old, *value]):
            _put(old, name, value.get(name))
    elif isinstance(old, Array | AoT) and isinstance(value, list | tuple) and value:
        _put_entries(old, value)
    elif old != value:
        container[key] = value


def _put_entries(entries: Array | AoT, wanted: Sequence[Any]) -> None:
    """Turn a list, or an array of tables, into the wanted one with the fewest changes."""
    matcher = SequenceMatcher(None, list(map(repr, entries.unwrap())), list(map(repr, wanted)), False)
    for _, start, end, wanted_start, wanted_end in reversed(matcher.get_opcodes()):
        new = wanted[wanted_start:wanted_end]
        for at in reversed(range(start + len(new), end)):
            del entries[at]
        for at, entry in enumerate(new, start):
            if at < end and isinstance(entry, Mapping):
                _put(entries, at, entry)
            elif at >= end:
                entries.insert(at, tomlkit.item(entry) if isinstance(entries, AoT) else entry)
            elif entries[at] != entry:  # the comment beside the old entry is not about the new one
                del entries[at]
                entries.insert(at, entry)
