"""The sample workspace that `rivalbrief demo` runs."""

from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.atomic import write_atomically
from rivalbrief.workspace.bundled import bundled
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.loading import load_settings

MONDAYS = (date(2026, 3, 9), date(2026, 3, 16))
MARKER = ".rivalbrief-demo"
DESKTOP_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def open_sample(folder: Path) -> Workspace:
    """Copy the sample into a folder that is new, empty or an earlier demo. No file is overwritten.

    The settings are the sample's own and the environment is left out, so no key or address is ever used.
    """
    root, sample = folder.expanduser().resolve(), bundled("data/sample")
    if root.is_relative_to(sample.resolve()) or not _is_free(root):
        raise InputError(f"{root} is in use, and is not a demo. Name a new folder: rivalbrief demo DIR")
    root.mkdir(parents=True, exist_ok=True)
    (root / MARKER).touch()
    for source in sample.rglob("*"):
        if source.is_file() and not (copy := root / source.relative_to(sample)).exists():
            write_atomically(copy, source.read_text(encoding="utf-8"))
    return Workspace(root, *load_settings(sample, environment={}))


def _is_free(root: Path) -> bool:
    if not root.is_dir():
        return not root.exists()
    names = {path.name for path in root.iterdir()}
    return MARKER in names or names <= DESKTOP_LITTER
