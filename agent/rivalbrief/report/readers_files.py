"""Carries what readers added to or changed in a published folder over to the folder that replaces it."""

import filecmp
import logging
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.report.index import COMPANIES, COVER
from rivalbrief.report.word_search import MOVES
from rivalbrief.store.reports import CHECKSUMS, EVIDENCE, REPORT, TRACE, page_checksum, read_json

log = logging.getLogger(__name__)

MACHINE_FILES = {REPORT, CHECKSUMS, TRACE, COVER, COMPANIES, MOVES}
STORED_SOURCE = re.compile(rf"{EVIDENCE}/[0-9a-f]+\.json")


def keep_readers_files(folder: Path, staging: Path, checksum_files: Iterable[Path]) -> None:
    """Copy every file of `folder` that is not as rivalbrief wrote it into `staging`.

    A file that a reader added keeps its name. A page that a reader changed is set aside under another name.
    `checksum_files` list the pages that were written, and may be missing or damaged.
    """
    written = set(_written_pages(checksum_files))
    written_names = {name for name, _ in written}

    def carry_over(path: Path) -> None:
        name = path.relative_to(folder).as_posix()
        successor = staging / name
        if path.is_dir() and not path.is_symlink() and not successor.is_file():
            for child in sorted(path.iterdir()):
                carry_over(child)
            return
        if path.is_file():
            if name in MACHINE_FILES or STORED_SOURCE.fullmatch(name):
                return
            if name in written_names and (name, page_checksum(path)) in written:
                return
            if successor.is_file() and filecmp.cmp(path, successor, shallow=False):
                return
        if successor.exists() or name in written_names:
            successor = successor.with_name(free_name(path, successor))
            log.warning("Somebody changed %s. Their version is kept beside it, as %s.", path, successor.name)
        copy_into(path, successor)

    for path in sorted(folder.iterdir()):
        carry_over(path)


def free_name(path: Path, *others: Path) -> str:
    """Return a name such as "brief (reader's copy).docx" that is free beside `path` and beside the others."""
    labels = ("reader's copy" if number == 1 else f"reader's copy {number}" for number in count(1))
    names = (f"{path.stem} ({label}){path.suffix}" for label in labels)
    return next(name for name in names if not any(one.with_name(name).exists() for one in (path, *others)))


def copy_into(path: Path, destination: Path) -> None:
    """Copy a file or a whole folder to `destination`. A link is copied as a link."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    if path.is_dir() and not path.is_symlink():
        shutil.copytree(path, destination, symlinks=True)
    else:
        shutil.copy2(path, destination, follow_symlinks=False)


def _written_pages(checksum_files: Iterable[Path]) -> Iterator[tuple[str, str]]:
    """Yield the name and checksum of every page that the readable checksum files list."""
    for path in checksum_files:
        with suppress(OSError, InputError):  # then a page counts as changed, and so is kept
            pages = read_json(path).get("pages")
            if isinstance(pages, dict):
                yield from ((name, str(checksum)) for name, checksum in pages.items())
