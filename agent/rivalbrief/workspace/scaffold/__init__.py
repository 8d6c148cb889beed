"""Creates a new workspace for `rivalbrief init`, and the sample one for `demo`. No file is overwritten."""

import json
import re
from dataclasses import dataclass, field
from datetime import date
from importlib.resources import files
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.files.reading import write_atomically
from rivalbrief.workspace import bundled
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import SETTINGS_FILE, load_settings
from rivalbrief.workspace.watchlist import FILE_NAMES, watchlist_files
from rivalbrief.workspace.watchlist_edit import new_watchlist

MONDAYS = (date(2026, 3, 9), date(2026, 3, 16))
"""The dates of the demo's two briefs."""
_DEMO_MARKER = ".rivalbrief-demo"
_SYSTEM_FILES = {".DS_Store", "Thumbs.db", "desktop.ini"}

_FOLDERS = ("data/news", "data/market", "notes")


@dataclass
class Choices:
    """The options and answers given to `rivalbrief init`."""

    company: str = ""
    competitors: dict[str, list[str]] = field(default_factory=dict)
    """Each name, with the addresses of its own feeds."""
    feeds: list[str] = field(default_factory=list)
    search_news: bool = False
    templates: bool = False
    sites: list[str] = field(default_factory=list)
    """Competitors given by their web addresses, which are read after the workspace has been created."""
    contact: str = ""


def scaffold(root: Path, choices: Choices) -> dict[str, bool]:
    """Write a workspace's missing files. Return each file's name, and whether this call wrote it."""
    _check_choices(root, choices)
    contents = {
        SETTINGS_FILE: _settings_text(choices).encode(),
        ".env": _starter_file("env.txt").encode(),
        ".gitignore": _starter_file("gitignore.txt").encode(),
    }
    if not has_watchlist(root):
        rows = [
            Competitor(name=name, tier=1, feeds=tuple(feeds)) for name, feeds in choices.competitors.items()
        ]
        contents[FILE_NAMES[0]] = new_watchlist(rows)
    if choices.templates:
        source = bundled("templates")
        templates = (path for path in sorted(source.rglob("*")) if path.is_file())
        contents |= {
            f"templates/{path.relative_to(source).as_posix()}": path.read_bytes() for path in templates
        }
    for folder in _FOLDERS:
        (root / folder).mkdir(parents=True, exist_ok=True)
    return {name: _create(root / name, content) for name, content in contents.items()}


def has_watchlist(root: Path) -> bool:
    """Return whether a folder exists and holds a watchlist."""
    return root.is_dir() and bool(watchlist_files(root))


def keyless_search() -> str:
    """Return the address of the news search that needs no key, as the starter settings give it."""
    return str(re.findall(r'#search_feed = "(.*)"', _starter_file(SETTINGS_FILE))[0])


def open_sample(folder: Path) -> Workspace:
    """Copy the sample into a folder that is new, empty or an earlier demo. No file is overwritten.

    The settings are the sample's own and the environment is left out, so no key or address is ever used.
    """
    root, sample = folder.expanduser().resolve(), bundled("data/sample")
    if root.is_relative_to(sample.resolve()) or not _can_hold_demo(root):
        raise InputError(f"{root} is in use, and is not a demo. Name a new folder: rivalbrief demo DIR")
    root.mkdir(parents=True, exist_ok=True)
    (root / _DEMO_MARKER).touch()
    for source in sample.rglob("*"):
        if source.is_file() and not (copy := root / source.relative_to(sample)).exists():
            write_atomically(copy, source.read_text(encoding="utf-8"))
    return Workspace(root, *load_settings(sample, environment={}))


def _can_hold_demo(root: Path) -> bool:
    if not root.is_dir():
        return not root.exists()
    names = {path.name for path in root.iterdir()}
    return _DEMO_MARKER in names or names <= _SYSTEM_FILES


def _check_choices(root: Path, choices: Choices) -> None:
    """Raise InputError if the choices could be applied only by overwriting a file."""
    if root.exists() and not root.is_dir():
        raise InputError(f"{root} is a file. Name a folder.")
    if (choices.competitors or choices.sites) and has_watchlist(root):
        remedy = "Add to it with: rivalbrief add ADDRESS" if choices.sites else "Add the names to it."
        raise InputError(f"{watchlist_files(root)[0]} exists, and is never overwritten. {remedy}")
    settings = choices.company or choices.feeds or choices.search_news or choices.contact
    if settings and (root / SETTINGS_FILE).exists():
        raise InputError(f"{root / SETTINGS_FILE} exists, and is never overwritten. Add the settings to it.")


def _starter_file(name: str) -> str:
    return files(__name__).joinpath(name).read_text("utf-8")


def _settings_text(choices: Choices) -> str:
    """Return the starter `rivalbrief.toml`, with the chosen values in place of its commented examples."""
    text = _starter_file(SETTINGS_FILE)
    if choices.search_news:
        text = text.replace("#search_feed =", "search_feed =")
    for key, value in (("name", choices.company), ("feeds", choices.feeds), ("contact", choices.contact)):
        if value and (example := re.search(rf"^#{key} = .*", text, re.MULTILINE)):
            text = text.replace(example[0], f"{key} = {json.dumps(value, ensure_ascii=False)}", 1)
    return text


def _create(path: Path, content: bytes) -> bool:
    """Write a file unless it exists, and return whether it was written."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("xb") as file:
            if path.name == ".env":
                path.chmod(0o600)
            file.write(content)
    except FileExistsError:
        return False
    return True
