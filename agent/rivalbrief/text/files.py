"""Reads files, gzipped and zipped ones too, within stated limits that lie well above real use."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from rivalbrief.domain.errors import InputError

MEGABYTE = 1024 * 1024
MAX_BYTES = 512 * MEGABYTE
"""For a file on disk, and for all that an archive unpacks to."""
MAX_MEMBERS = 2_000
MAX_ROWS = 5_000_000
MAX_COLUMNS = 5_000
MAX_SHEET_CELLS = 50_000_000

GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")


def read_bytes(path: Path, where: str | None = None, limit: int = MAX_BYTES) -> bytes:
    """A file's content, unpacked if it is gzipped. Messages call the file `where`."""
    where = where or str(path)
    try:
        check_size(path.stat().st_size, where, limit)
        return gunzip(path.read_bytes(), where, limit)
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from error


def gunzip(data: bytes, where: str, limit: int = MAX_BYTES) -> bytes:
    """The data unpacked, or unchanged if it is not gzipped."""
    if not data.startswith(GZIP):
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
    """A zip archive within the limits. Python never unpacks a member past its declared size."""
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
    """The files of a zip archive, without those that operating systems add. All share one limit."""
    with open_zip(data, where, limit, most) as archive:
        for member in archive.infolist():
            name = PurePosixPath(member.filename.replace("\\", "/"))
            if not member.is_dir() and not is_hidden(name):
                content = gunzip(archive.read(member), f"{where}/{name}", limit)
                limit -= len(content)
                yield name, content


def suffix_of(name: str) -> str:
    """In lower case, and without a final `.gz`."""
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def is_hidden(path: PurePosixPath | Path) -> bool:
    """Whether a relative path is one that a system or an open editor leaves behind."""
    litter = path.name.casefold() in ("thumbs.db", "desktop.ini")
    return litter or any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)


def check_size(size: int, where: str, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise InputError(f"{where} is larger than the limit of {limit / MEGABYTE:g} MB. Split it.")
