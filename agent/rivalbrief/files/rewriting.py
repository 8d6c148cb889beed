"""Rewrites a file that people also edit, in the form in which they saved it."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock

from rivalbrief.files.reading import guess_encoding

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class SavedText(NamedTuple):
    """A text file's lines, with what is needed to save it again in the same form."""

    lines: list[str]
    """Each with its own line ending."""
    ending: str
    """The first line's ending, which new lines get."""
    encoding: str
    mark: bytes

    @classmethod
    def parse(cls, data: bytes, encoding: str | None = None) -> Self:
        """Decode a file's content, guessing the encoding if neither the caller nor a mark gives it."""
        mark = next((bom for bom in _BYTE_ORDER_MARKS if data.startswith(bom)), b"")
        encoding = (
            _BYTE_ORDER_MARKS.get(mark)
            or encoding
            or ("utf-8" if data.isascii() and b"\0" not in data else guess_encoding(data))
        )
        lines = _LINE.findall(data[len(mark) :].decode(encoding).rstrip("\x00\x1a"))
        ending = (lines and lines[0][len(lines[0].rstrip("\r\n")) :]) or "\n"
        if lines and not lines[-1].endswith(("\n", "\r")):
            lines[-1] += ending
        return cls(lines, ending, encoding, mark)

    def encode(self, text: str) -> bytes:
        """Return new content in this file's encoding. Raises ValueError if that lacks a letter."""
        try:
            return self.mark + text.encode(self.encoding)
        except UnicodeError:
            raise ValueError(f"{self.encoding}, its encoding, lacks a letter. Save it as UTF-8") from None


@contextmanager
def rewriting(path: Path, root: Path | None = None) -> Iterator[Path]:
    """Yield a draft's path, and swap the draft in for a file of the workspace unless the block raises.

    Other rewrites wait, so the block may read the file and lose nobody's change. The file keeps its mode.
    `root` is the workspace's folder, if the file lies deeper. Raises ValueError, with the cause in words, if
    the file cannot be written.
    """
    target = path.resolve()  # so that a link to a shared drive stays a link
    try:
        if target.exists() and not os.access(target, os.W_OK):
            raise ValueError("it is read-only")
        lock = FileLock((root or path.parent) / ".rivalbrief" / "cache" / "rewrite.lock")
        with lock, tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as folder:
            draft = Path(folder) / path.name
            yield draft
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except PermissionError:
        raise ValueError("it is open in another program, or not yours to write") from None
