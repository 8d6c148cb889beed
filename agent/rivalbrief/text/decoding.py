"""Reads a text file in whatever encoding it was saved."""

import html
import logging
import re
import unicodedata
from collections.abc import Callable, Mapping
from fnmatch import fnmatch
from pathlib import Path

import chardet

from rivalbrief.domain.errors import InputError
from rivalbrief.text.files import read_bytes

log = logging.getLogger(__name__)

Warn = Callable[[str], None]

ENCODINGS = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1250", "cp1251",
    "cp1252", "cp1254", "mac-roman", "gb18030", "big5hkscs", "cp932", "cp949",
)  # fmt: skip
NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Office document",
    b"\xd0\xcf\x11\xe0": "an Office document",
    b"%PDF-": "a PDF",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"\x1f\x8b": "a gzip archive",
}
ENTITY = re.compile(r"&#?\w+;")
EMPHASIS = re.compile(r"</?(?:a|b|i|em|strong|span)\b[^<>]*>|^\*\*|\*\*$")
INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\u200e\u200f\u2060\ufeff]")


def read_text(
    path: Path, where: str | None = None, encoding: str | None = None, warn: Warn = log.warning
) -> str:
    """The text of a file, gzipped or not. Messages call the file `where`."""
    return decode(read_bytes(path, where), where or str(path), encoding, warn)


def named_encoding(encodings: Mapping[str, str], name: str) -> str | None:
    """What the `[encodings]` table says of a file, by its path in the workspace."""
    return next((each for pattern, each in encodings.items() if fnmatch(name, pattern)), None)


def guess_encoding(data: bytes) -> str:
    guess = chardet.detect(data, include_encodings=ENCODINGS, prefer_superset=True, max_bytes=len(data) + 1)
    return guess["encoding"] or "utf-8"


def decode(data: bytes, where: str, encoding: str | None = None, warn: Warn = log.warning) -> str:
    """Text without a byte order mark, every line ending in a plain newline. A guess is told to `warn`."""
    for signature, kind in NOT_TEXT.items():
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
    """For a file of many lines, which as one string would take several times its size in memory."""
    if (encoding or guess_encoding(data)).lower() in ("ascii", "utf-8") and b"\n" in data:
        return data
    return decode(data, where, encoding, warn).encode(errors="replace")


def visible(cell: str) -> str:
    """A cell without the control codes and zero-width characters that pasting leaves in it."""
    return unicodedata.normalize("NFC", INVISIBLE.sub("", cell)).strip()


def plain_name(cell: str) -> str:
    """A name on one line, without the markup of the page that it was copied from."""
    text = ENTITY.sub(lambda entity: html.unescape(entity[0]), visible(cell))
    return " ".join(EMPHASIS.sub("", text).split())
