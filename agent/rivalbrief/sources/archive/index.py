"""A SQLite copy of the news files, indexed by day. Only new and changed files are read into it."""

import hashlib
import sqlite3
import zlib
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Window, digest, is_public_address
from rivalbrief.domain.state import Progress
from rivalbrief.files.documents.slack import is_conversation_list
from rivalbrief.files.folders import TeamFile
from rivalbrief.files.reading import named_encoding
from rivalbrief.net.secrets import without_secrets, without_secrets_in
from rivalbrief.sources.archive.formats import can_resume, read_news
from rivalbrief.sources.articles import Article

_SCHEMA = """
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, internal INT, size INT, modified INT, hash TEXT, last_line INT, failure TEXT);
CREATE TABLE IF NOT EXISTS problems (file TEXT, internal INT, line INT, message TEXT);
CREATE TABLE IF NOT EXISTS articles (
    number INTEGER PRIMARY KEY, file TEXT, internal INT, published TEXT,
    url TEXT, language TEXT, owner TEXT, plain INT, checksum INT, title TEXT, text TEXT);
CREATE INDEX IF NOT EXISTS by_day ON articles (published, internal);
CREATE INDEX IF NOT EXISTS by_file ON articles (file);
"""
_ARTICLE_COLUMNS = "checksum, internal, published, plain, url, title, text, language, owner"
_READER_VERSION = version("rivalbrief"), 6  # another release may read files differently
_PUBLIC, _FILED_AS_INTERNAL, _NO_PUBLIC_ADDRESS = 0, 1, 2  # the values of the column `internal`
_MAX_PROBLEMS = 1000  # kept for one file


class Index:
    """The articles of the news files that one audience may see. Not thread-safe.

    Opening it brings it up to date. It then stays as it was, whatever another process adds.
    """

    def __init__(
        self,
        cache: Path,
        files: Sequence[TeamFile],
        encodings: Mapping[str, str],
        audience: Audience,
        progress: Progress,
    ) -> None:
        self._path = cache / "news.sqlite"
        self._files = files
        self._encoding = partial(named_encoding, encodings)
        # Slack's lists decide whether other files are read, so all are read again when one changes.
        lists = [(file.name, _fingerprint(file)) for file in files if is_conversation_list(file.name)]
        self._stamp = int(digest(_SCHEMA, _READER_VERSION, list(encodings.items()), lists)[:7], 16)
        self._progress = progress
        self._visible = f"internal = {_PUBLIC}" if audience == "external" else "internal IN (0, 1, 2)"
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        with self._write_lock():
            try:
                self._open()
            except (sqlite3.DatabaseError, ValueError, TypeError):  # the last two from a damaged date
                self._open_afresh()

    def rebuild(self) -> None:
        """Delete the database and read every file again."""
        with self._write_lock():
            self._open_afresh()

    def close(self) -> None:
        """Close the database."""
        self._db.close()

    def days(self, window: Window) -> list[date]:
        """Return the days of the window that have articles."""
        return self._days[bisect_left(self._days, window.start) : bisect_right(self._days, window.end)]

    def published_on(self, day: date | None) -> Iterator[tuple[int, Article]]:
        """Yield the articles of a day, or the undated ones for None, each after its number."""
        query = f"SELECT number, {_ARTICLE_COLUMNS} FROM articles WHERE published IS ? AND {self._visible}"
        return ((number, _article(row)) for number, *row in self._db.execute(query, [day and str(day)]))

    def document(self, number: int) -> Document:
        """Return the article with this number as a document."""
        row = self._db.execute(
            f"SELECT {_ARTICLE_COLUMNS} FROM articles WHERE number = ?", [number]
        ).fetchone()
        return _article(row).document("archive", internal=row[1] == _FILED_AS_INTERNAL)

    def count(self) -> int:
        """Return the number of articles."""
        return int(self._column(f"SELECT count(*) FROM articles WHERE {self._visible}")[0])

    def is_internal(self, day: date, url: str, title: str) -> bool:
        """Return whether an internal file holds an article of that day with that address or title."""
        query = "SELECT 1 FROM articles WHERE published = ? AND internal = ? AND (url = ? OR title = ?)"
        return self._db.execute(query, [str(day), _FILED_AS_INTERNAL, url, title]).fetchone() is not None

    def team_texts(self) -> list[str]:
        """Return the title and text of every article that is not public, whatever the audience."""
        return self._column(f"SELECT title || char(10) || text FROM articles WHERE internal != {_PUBLIC}")

    def failures(self) -> list[str]:
        """Return a message for each file that could not be read as a whole."""
        return self._column(
            f"SELECT failure FROM files WHERE failure != '' AND {self._visible} ORDER BY name"
        )

    def problems(self) -> list[str]:
        """Return the warnings about files and lines, with every file's first before any file's second."""
        order = "row_number() OVER (PARTITION BY file ORDER BY line), file"
        return self._column(f"SELECT message FROM problems WHERE {self._visible} ORDER BY {order}")

    def _column(self, query: str) -> list[Any]:
        return [value for (value,) in self._db.execute(query)]

    @contextmanager
    def _write_lock(self) -> Iterator[None]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self._path.with_suffix(".lock")):
                yield
        except (OSError, sqlite3.DatabaseError) as error:
            remedy = "Check that its folder is writable and that the disk has room."
            raise RivalbriefError(f"{self._path} cannot be written: {error}. {remedy}") from None

    def _open_afresh(self) -> None:
        self._db.close()
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        self._open()

    def _open(self) -> None:
        self._db = db = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
        if self._column("PRAGMA user_version")[0] not in (0, self._stamp):
            raise sqlite3.DatabaseError("made by another release, or with other encodings")
        db.executescript(f"PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; {_SCHEMA}")
        db.execute(f"PRAGMA user_version = {self._stamp}")
        self._ingest()
        db.execute("BEGIN")
        days = self._column(f"SELECT DISTINCT published FROM articles WHERE {self._visible}")
        self._days = sorted(date.fromisoformat(day) for day in days if day)

    def _ingest(self) -> None:
        """Remove the files that are gone, and read those that are new or changed."""
        rows = self._db.execute("SELECT name, internal, size, modified FROM files")
        known = {name: tuple(fingerprint) for name, *fingerprint in rows}
        with self._db:
            for name in known.keys() - {file.name for file in self._files}:
                self._remove(name)
        changed = [
            (file, fingerprint)
            for file in self._files
            if (fingerprint := _fingerprint(file)) != known.get(file.name)
        ]
        for done, (file, fingerprint) in enumerate(changed):
            self._progress("Reading news files", done, len(changed))
            with self._db:
                self._add(file, fingerprint)
        if changed:
            self._progress("Reading news files", len(changed), len(changed))

    def _remove(self, name: str) -> None:
        for place in ("files WHERE name", "problems WHERE file", "articles WHERE file"):
            self._db.execute(f"DELETE FROM {place} = ?", [name])

    def _add(self, file: TeamFile, fingerprint: tuple[bool, int, int]) -> None:
        """Store a file's articles and warnings, or the reason why it cannot be read."""
        internal, size, modified = fingerprint
        last_line, problems, content_hash, failure = 0, 0, "", ""
        try:
            last_line = self._keep_unchanged_lines(file)
            content_hash = _hash(file.path, size) if can_resume(file, size) else ""
            for line, item in read_news(file, self._encoding, after_line=last_line):
                if isinstance(item, Article):
                    self._insert(file, item)
                    last_line = line
                    continue
                problems += 1
                if problems <= _MAX_PROBLEMS:
                    row = (file.name, internal, line, item)
                    self._db.execute("INSERT INTO problems VALUES (?, ?, ?, ?)", row)
        except InputError as error:
            failure, modified = str(error), 0  # tried again on each run
        except OSError as error:
            self._remove(file.name)
            failure, modified = f"{file.name} cannot be read: {error.strerror or error}.", 0
        content_hash = "" if failure or problems else content_hash
        record = (file.name, internal, size, modified, content_hash, last_line, failure)
        self._db.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", record)

    def _keep_unchanged_lines(self, file: TeamFile) -> int:
        """Return the line after which to read a file, and remove its stored articles if that is 0.

        Only a file that had no problems, and has only been appended to, is resumed.
        """
        query = "SELECT size, hash, last_line FROM files WHERE name = ? AND internal = ? AND hash != ''"
        if old := self._db.execute(query, [file.name, file.internal]).fetchone():
            size, content_hash, last_line = old
            if _hash(file.path, size) == content_hash and _ends_a_line(file.path, size):
                return int(last_line)
        self._remove(file.name)
        return 0

    def _insert(self, file: TeamFile, article: Article) -> None:
        url, title, text, published, language, owner, plain = article
        url, text = without_secrets(url), without_secrets_in(text)
        by_address = _PUBLIC if is_public_address(url.strip()) else _NO_PUBLIC_ADDRESS
        row = (
            _FILED_AS_INTERNAL if file.internal else by_address,
            published and str(published),
            int(plain),
            url,
            title,
            text,
            language,
            owner,
        )
        insert = f"INSERT INTO articles (file, {_ARTICLE_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._db.execute(insert, (file.name, _checksum(row), *row))


def _article(row: Sequence[Any] | None) -> Article:
    """Build an article from a row, after verifying its checksum.

    SQLite does not notice damage within a row, and a quote from such a row would be false.
    """
    if row is None or row[0] != _checksum(row[1:]):
        raise sqlite3.DatabaseError("an article is damaged")
    _, _, published, plain, url, title, text, language, owner = row
    day = date.fromisoformat(published) if published else None
    return Article(url, title, text, day, language, owner, bool(plain))


def _checksum(values: Sequence[object]) -> int:
    return zlib.crc32("\0".join(map(str, values)).encode())


def _fingerprint(file: TeamFile) -> tuple[bool, int, int]:
    """Return a file's internal flag, size and modification time, which show whether it has changed."""
    try:
        status = file.path.stat()
    except OSError:
        return file.internal, -1, -1  # reading it names the cause
    return file.internal, status.st_size, status.st_mtime_ns


def _hash(path: Path, size: int) -> str:
    """Return the hash of a file's first `size` bytes."""
    hasher = hashlib.sha256()
    with path.open("rb") as stream:
        while size > 0 and (chunk := stream.read(min(size, 1 << 20))):
            hasher.update(chunk)
            size -= len(chunk)
    return hasher.hexdigest()


def _ends_a_line(path: Path, size: int) -> bool:
    """Return whether a file's first `size` bytes end at a line break."""
    with path.open("rb") as stream:
        stream.seek(max(0, size - 1))
        return b"\n" in stream.read(2)
