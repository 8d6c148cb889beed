"""Puts a finished folder in the place of another, so that readers see the old one or the new."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

AT_FDCWD = -100
EXCHANGE = 2  # RENAME_EXCHANGE on Linux, RENAME_SWAP on macOS
SET_ASIDE = ".replaced"


def replace_folder(draft: Path, folder: Path) -> None:
    """Moves `draft` to `folder`. The caller holds the lock on both."""
    if not folder.exists():
        draft.rename(folder)
    elif exchange(draft, folder):
        shutil.rmtree(draft, ignore_errors=True)  # if a reader holds a file open, the next run clears it
    else:
        old = folder.with_name(f".{folder.name}{SET_ASIDE}")
        folder.rename(old)
        try:
            draft.rename(folder)
        finally:
            recover(folder.parent)


def recover(parent: Path) -> None:
    """Ends a replacement that was cut short: a folder set aside goes back, unless its successor stands."""
    for old in parent.glob(f".*{SET_ASIDE}"):
        folder = old.with_name(old.name[1:].removesuffix(SET_ASIDE))
        if folder.exists():
            shutil.rmtree(old, ignore_errors=True)
        else:
            old.rename(folder)


def exchange(one: Path, other: Path) -> bool:
    """Swaps two folders in one step. False where that cannot be done, as on Windows and network drives."""
    if sys.platform == "win32":
        return False
    libc, first, second = ctypes.CDLL(None), os.fsencode(one), os.fsencode(other)
    if hasattr(libc, "renameat2"):
        return bool(libc.renameat2(AT_FDCWD, first, AT_FDCWD, second, EXCHANGE) == 0)
    return hasattr(libc, "renamex_np") and libc.renamex_np(first, second, EXCHANGE) == 0
