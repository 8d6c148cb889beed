"""Finds the files that the team has put in a workspace folder, tells their types, and unpacks them."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from rivalbrief.domain.scope import is_internal
from rivalbrief.files.reading import MAX_BYTES, is_hidden, read_bytes, suffix_of, unzip
from rivalbrief.text.markup import one_line

FileType = Literal[
    "json", "json lines", "csv", "xlsx", "other workbook", "markdown", "text", "other text", "page", "feed",
    "document", "zip", "unknown",
]  # fmt: skip

_SUFFIXES: dict[FileType, tuple[str, ...]] = {
    "json": (".json",),
    "json lines": (".jsonl", ".ndjson"),
    "csv": (".csv", ".tsv"),
    "xlsx": (".xlsx",),
    "other workbook": (".xls", ".ods"),
    "markdown": (".md", ".markdown"),
    "text": (".txt",),
    "other text": ("", ".rst", ".org", ".yaml", ".yml"),
    "page": (".html", ".htm", ".xhtml"),
    "feed": (".xml", ".rss", ".atom", ".rdf"),
    "document": (".docx", ".pdf", ".pptx", ".eml", ".mbox"),
    "zip": (".zip",),
}
_TYPES = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes}
_SAVE_AS = {
    ".doc": ".docx", ".rtf": ".docx", ".odt": ".docx", ".pages": ".docx",
    ".ppt": ".pptx", ".odp": ".pptx", ".key": ".pptx", ".msg": ".eml", ".pst": ".mbox",
}  # fmt: skip
_CLUTTER = re.compile(
    r"^(readme|licen[cs]e)(\.\w+)?$"
    r"|(~|\.(png|jpe?g|gif|webp|svg|ico|css|js|woff2?|tmp|bak|part|crdownload))$",
    re.IGNORECASE,
)
_MAX_ZIPPED_FILES = 100_000  # a Slack export has a file for each channel and day


class TeamFile(NamedTuple):
    """A file that the team has put in its workspace."""

    path: Path
    name: str
    """Its path in the workspace."""
    internal: bool
    """Whether it, or the target of its link, is marked as internal by its name or its folder's."""


class Member(NamedTuple):
    """The content of a file, or of one file within a zip archive."""

    name: str
    """Its path in the workspace, which continues inside a zip archive."""
    data: bytes
    internal: bool = False
    """Whether it is marked as internal within its zip archive."""
    public_channels: frozenset[str] = frozenset()
    """The ids and names of the public channels of the Slack export that it is part of."""


def team_files(
    root: Path, folder: Path, *, follow_links: bool = True, keep_clutter: bool = False
) -> list[TeamFile]:
    """List the files under a folder of the workspace at `root`, sorted by path.

    Hidden files are always left out. So is clutter, unless `keep_clutter` is set: READMEs, images, backups
    and the folder that a browser saves beside a page. Links to folders are followed by default, since a
    shared drive is often linked in. An unreadable folder and a broken link are listed, so that reading them
    reports the fault.
    """
    if not folder.exists() and not folder.is_symlink():
        return []

    def walk(current: Path, ancestors: tuple[Path, ...]) -> Iterator[Path]:
        real = Path(os.path.realpath(current))
        if real in ancestors:  # links that lead in a circle
            return
        try:
            paths = [path for path in sorted(current.iterdir()) if not is_hidden(Path(path.name))]
        except OSError:
            yield current
            return
        for path in paths if keep_clutter else _without_clutter(paths):
            if os.path.isdir(path) and (follow_links or not path.is_symlink()):  # noqa: PTH112
                yield from walk(path, (*ancestors, real))
            else:
                yield path

    return [_team_file(root, path) for path in walk(folder, ())]


def file_type(name: str) -> FileType:
    """Return a file's type from the suffix of its name, ignoring case and a final `.gz`."""
    return _TYPES.get(suffix_of(name), "unknown")


def unpack(file: TeamFile, limit: int = MAX_BYTES) -> Iterator[Member]:
    """Yield a file's content or, for a zip archive, that of each file in it. Raises InputError.

    `limit` is the most bytes of a file that is no zip archive.
    """
    if file_type(file.name) != "zip":
        yield Member(file.name, read_bytes(file.path, file.name, limit))
        return
    for path, data in unzip(read_bytes(file.path, file.name), file.name, most=_MAX_ZIPPED_FILES):
        yield Member(f"{file.name}/{one_line(str(path))}", data, is_internal(path))


def unread_warning(name: str, readable_formats: str) -> str:
    """Return the warning for a file of a type that is not read, which names a format to save it in."""
    return f"{name} was not read. Save it as {_SAVE_AS.get(suffix_of(name), readable_formats)}."


def _without_clutter(paths: list[Path]) -> list[Path]:
    # A browser saves a page's images and frames in a folder beside it.
    page_folders = {f"{path.stem}_files" for path in paths if path.suffix.lower() in (".html", ".htm")}
    return [path for path in paths if not _CLUTTER.search(path.name) and path.name not in page_folders]


def _team_file(root: Path, path: Path) -> TeamFile:
    relative, target = path.relative_to(root), Path(os.path.realpath(path))
    # A link must not make an internal file public. Folders above the workspace do not count.
    shared = next((parent for parent in target.parents if root.is_relative_to(parent)), None)
    internal = is_internal(relative) or is_internal(target.relative_to(shared) if shared else target)
    return TeamFile(path, one_line(relative.as_posix()), internal)
