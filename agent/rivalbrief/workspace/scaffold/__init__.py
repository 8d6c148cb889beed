"""Starts a workspace. Whatever is already there is kept as it is."""

import csv
import io
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.bundled import bundled
from rivalbrief.workspace.settings.loading import SETTINGS_FILE
from rivalbrief.workspace.watchlist import HEADINGS, watchlist_files

WATCHLIST_FILE = "competitors.csv"
COLUMNS = tuple(HEADINGS)
FOLDERS = ("data/news", "data/market", "notes")


@dataclass
class Choices:
    """What a newcomer tells `rivalbrief init`."""

    company: str = ""
    competitors: dict[str, list[str]] = field(default_factory=dict)
    """Each name, with the addresses of its own feeds."""
    feeds: list[str] = field(default_factory=list)
    search_news: bool = False
    templates: bool = False


def has_watchlist(root: Path) -> bool:
    return root.is_dir() and bool(watchlist_files(root))


def scaffold(root: Path, choices: Choices) -> dict[str, bool]:
    """Write the missing files. Returns each file's name, and whether it was written now."""
    _refuse_what_cannot_be_done(root, choices)
    contents = {
        SETTINGS_FILE: _settings(choices).encode(),
        ".env": _starter("env.txt").encode(),
        ".gitignore": _starter("gitignore.txt").encode(),
    }
    if not has_watchlist(root):
        contents[WATCHLIST_FILE] = _watchlist(choices.competitors)
    if choices.templates:
        source = bundled("templates")
        templates = (path for path in sorted(source.rglob("*")) if path.is_file())
        contents |= {
            f"templates/{path.relative_to(source).as_posix()}": path.read_bytes() for path in templates
        }
    for folder in FOLDERS:
        (root / folder).mkdir(parents=True, exist_ok=True)
    return {name: _create(root / name, content) for name, content in contents.items()}


def _refuse_what_cannot_be_done(root: Path, choices: Choices) -> None:
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder.")
    if choices.competitors and has_watchlist(root):
        raise InputError(f"{watchlist_files(root)[0]} exists, and is never overwritten. Add the names to it.")
    if (choices.company or choices.feeds or choices.search_news) and (root / SETTINGS_FILE).exists():
        raise InputError(f"{root / SETTINGS_FILE} exists, and is never overwritten. Add the settings to it.")


def _starter(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _settings(choices: Choices) -> str:
    text = _starter(SETTINGS_FILE)
    if choices.search_news:
        text = text.replace("#search_feed =", "search_feed =")
    for key, value in (("name", choices.company), ("feeds", choices.feeds)):
        if value and (example := re.search(rf"^#{key} = .*", text, re.MULTILINE)):
            text = text.replace(example[0], f"{key} = {json.dumps(value, ensure_ascii=False)}", 1)
    return text


def _watchlist(competitors: Mapping[str, Sequence[str]]) -> bytes:
    table = io.StringIO()
    writer = csv.DictWriter(table, COLUMNS, lineterminator="\n")
    writer.writeheader()
    for name, feeds in competitors.items():
        cell = f" {name}" if name[0] in "=+-@" else name  # a spreadsheet would take it for a formula
        writer.writerow({"name": cell, "tier": 1, "feeds": "|".join(feeds)})
    text = table.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8


def _create(path: Path, content: bytes) -> bool:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            if path.name == ".env":
                path.chmod(0o600)
            file.write(content)
    except FileExistsError:
        return False
    return True
