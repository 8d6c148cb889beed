"""Reads files as bytes or text, gzipped and zipped ones too, and writes files atomically.

The limits lie well above real use. Throughout, `where` is the name by which messages call a file.
"""

import gzip
import html
import io
import logging
import os
import re
import unicodedata
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

import chardet

from rivalbrief.domain.errors import InputError

MEGABYTE = 1024 * 1024
MAX_BYTES = 512 * MEGABYTE
"""The limit for a file on disk, and for all that an archive unpacks to."""
MAX_MEMBERS = 2_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 50_000_000

_GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")

log = logging.getLogger(__name__)

Warn = Callable[[str], None]
"""Called with each warning for the user."""

# Mac Roman is read only where the settings name it: as a candidate, it wins over Windows' curly apostrophe.
_ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "cp1251",
    "cp1252", "cp1254", "gb18030", "big5hkscs", "cp932", "cp949",
)  # fmt: skip
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
}
_ENTITY = re.compile(r"&#?\w+;")
_EMPHASIS = re.compile(r"</?(?:a|b|i|em|strong|span)\b[^<>]*>|^\*\*|\*\*$")
_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")


def read_bytes(path: Path, where: str | None = None, limit: int = MAX_BYTES) -> bytes:
    """Return a file's content, unpacked if it is gzipped. Raises InputError."""
    where = where or str(path)
    try:
        check_size(path.stat().st_size, where, limit)
        return gunzip(path.read_bytes(), where, limit)
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from error


def read_text(
    path: Path, where: str | None = None, encoding: str | None = None, warn: Warn = log.warning
) -> str:
    """Return a file's text, gzipped or not, in the given encoding or a guessed one. Raises InputError."""
    return decode(read_bytes(path, where), where or str(path), encoding, warn)


def write_atomically(path: Path, text: str) -> None:
    """Write text to a file so that a reader, or a crash, sees either the old content or the new."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_if_changed(path: Path, text: str) -> None:
    """Write text to a file as `write_atomically` does, unless the file holds just that text already."""
    with suppress(OSError):
        if path.read_bytes() == text.encode():
            return
    write_atomically(path, text)


def gunzip(data: bytes, where: str, limit: int = MAX_BYTES) -> bytes:
    """Return the data unpacked, or unchanged if it is not gzipped."""
    if not data.startswith(_GZIP):
        return data
    unpacked = io.BytesIO()
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
            while block := file.read(MEGABYTE):
                unpacked.write(block)
                check_size(unpacked.tell(), f"{where}, unpacked,", limit)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{where} is damaged or cut short ({error}). Copy or download it again.") from error
    return unpacked.getvalue()


@contextmanager
def open_zip(
    data: bytes, where: str, limit: int = MAX_BYTES, most: int = MAX_MEMBERS
) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive, refusing one that is damaged, locked or past the limits on size and files.

    The declared sizes can be trusted: Python never unpacks a member past its own.
    """
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.infolist()
            if len(members) > most:
                raise InputError(f"{where} holds more than the limit of {most:,} files. Split it.")
            if any(member.flag_bits & 1 for member in members):
                raise InputError(f"{where} is locked with a password. Save it without one.")
            check_size(sum(member.file_size for member in members), f"{where}, unpacked,", limit)
            yield archive
    except (zipfile.BadZipFile, EOFError, zlib.error, NotImplementedError) as error:
        raise InputError(f"{where} cannot be unpacked ({error}). Copy or save it again.") from error


def unzip(
    data: bytes, where: str, limit: int = MAX_BYTES, most: int = MAX_MEMBERS
) -> Iterator[tuple[PurePosixPath, bytes]]:
    """Yield the path and content of each file in a zip archive, except hidden ones. All share one limit."""
    with open_zip(data, where, limit, most) as archive:
        for member in archive.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/"))
            if not member.is_dir() and not is_hidden(name):
                content = gunzip(archive.read(member), f"{where}/{name}", limit)
                limit -= len(content)
                yield name, content


def suffix_of(name: str) -> str:
    """Return a file name's suffix in lower case, ignoring a final `.gz`."""
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def is_hidden(path: PurePosixPath | Path) -> bool:
    """Return whether a relative path is hidden, or left behind by an operating system or an open program."""
    litter = path.name.casefold() in ("thumbs.db", "desktop.ini")
    return litter or any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def check_size(size: int, where: str, limit: int = MAX_BYTES) -> None:
    """Raise InputError if a size in bytes is past the limit."""
    if size > limit:
        raise InputError(f"{where} is larger than the limit of {limit / MEGABYTE:g} MB. Split it.")


def named_encoding(encodings: Mapping[str, str], name: str) -> str | None:
    """Return the encoding that the `[encodings]` table gives for a path in the workspace, if any."""
    return next((encoding for pattern, encoding in encodings.items() if fnmatch(name, pattern)), None)


def guess_encoding(data: bytes) -> str:
    """Return the most likely of the common encodings for some bytes."""
    guess = chardet.detect(data, include_encodings=_ENCODINGS, prefer_superset=True, max_bytes=len(data) + 1)
    return guess["encoding"] or "utf-8"


def decode(data: bytes, where: str, encoding: str | None = None, warn: Warn = log.warning) -> str:
    """Decode bytes into text with plain newlines and no byte order mark. Raises InputError.

    Without `encoding` it is guessed, and any guess but Unicode or ASCII is reported to `warn`.
    """
    for signature, kind in _NOT_TEXT.items():
        if data.startswith(signature):
            raise InputError(f"{where} is {kind}, not text. Save it as text in UTF-8.")
    if not encoding:
        encoding = guess_encoding(data)
        if not (data.isascii() or encoding.lower().startswith("utf")):
            warn(
                f"{where} is not UTF-8, and was read as {encoding}. If letters look wrong, save it as UTF-8 "
                "or name its encoding under [encodings] in rivalbrief.toml."
            )
    try:
        text = data.decode(encoding)
    except UnicodeError as error:
        raise InputError(
            f"{where} is not valid {encoding}: it may be cut short. Save it as UTF-8."
        ) from error
    text = text.lstrip("\ufeff").rstrip("\x00\x1a")
    if "\x00" in text:
        raise InputError(f"{where} is not a text file. Save it as text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def as_utf8(data: bytes, where: str, encoding: str | None, warn: Warn) -> bytes:
    """Return a text file's bytes in UTF-8, without decoding them if they already are.

    This is for files of many lines, which as one string would take several times their size in memory.
    """
    if (encoding or guess_encoding(data)).lower() in ("ascii", "utf-8") and b"\n" in data:
        return data
    return decode(data, where, encoding, warn).encode(errors="replace")


def visible(cell: str) -> str:
    """Return a cell without the control codes and zero-width characters that pasting leaves in it."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", cell)).strip()


def plain_name(cell: str) -> str:
    """Return a cell as a name on one line, without the markup of the page that it was copied from."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), visible(cell))
    return " ".join(_EMPHASIS.sub("", text).split())
