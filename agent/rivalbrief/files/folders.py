"""Finds the files that the team has put in a folder of its workspace."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.scope import is_internal
from rivalbrief.text.markup import one_line

LITTER = re.compile(
    r"^(\.|~\$|__macosx$|(readme|licen[cs]e)(\.\w+)?$|thumbs\.db$|desktop\.ini$)"
    r"|(~|\.(png|jpe?g|gif|webp|svg|ico|css|js|woff2?|tmp|bak|part|crdownload))$",
    re.IGNORECASE,
)


class TeamFile(NamedTuple):
    path: Path
    name: str
    """Its path in the workspace."""
    internal: bool


def team_files(root: Path, folder: Path) -> list[TeamFile]:
    """A closed folder and a link that leads nowhere are among them, so that reading names the fault."""
    if not folder.exists() and not folder.is_symlink():
        return []
    found = []
    for path in _walk(folder, ()):
        relative, target = path.relative_to(root), Path(os.path.realpath(path))
        # A link must not bring an internal file into the open. Folders above the workspace do not count.
        shared = next((parent for parent in target.parents if root.is_relative_to(parent)), None)
        internal = is_internal(relative) or is_internal(target.relative_to(shared) if shared else target)
        found.append(TeamFile(path, one_line(relative.as_posix()), internal))
    return found


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Follows links, since a shared drive is often linked in, but never in a circle."""
    if (real := Path(os.path.realpath(folder))) in above:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        yield folder
        return
    # A browser saves a page's images and frames in a folder beside it.
    attachments = {f"{path.stem}_files" for path in paths if path.suffix.lower() in (".html", ".htm")}
    for path in paths:
        if not LITTER.search(path.name) and path.name not in attachments:
            yield from _walk(path, (*above, real)) if os.path.isdir(path) else [path]  # noqa: PTH112
