"""Caches every paid answer under a hash of its request, so that a rerun pays for nothing twice."""

import logging
import sqlite3
import threading
import time
from pathlib import Path

from filelock import FileLock

DAY = 86_400
KEPT = 60 * DAY
"""How long an answer is kept by default, in seconds."""

log = logging.getLogger(__name__)


class ResponseCache:
    """A SQLite store of answers by request, safe for many threads and processes.

    Each answer is on disk as soon as it is stored. Opening deletes expired answers, and a damaged file.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._path = folder / "journal.sqlite"
        self._lock = threading.Lock()
        with FileLock(folder / "journal.lock"):
            try:
                self._open()
            except sqlite3.DatabaseError as error:
                log.warning("%s was damaged (%s) and has been started afresh.", self._path, error)
                self.close()
                for file in folder.glob("journal.sqlite*"):
                    file.unlink()
                self._open()

    def _open(self) -> None:
        self._database = sqlite3.connect(
            self._path, timeout=60, isolation_level=None, check_same_thread=False
        )
        self._database.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
            "CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, expires REAL, answer TEXT)"
        )
        if (verdict := self._database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict)
        self._database.execute("DELETE FROM answers WHERE expires < ?", [time.time()])

    def get(self, request: str) -> str | None:
        """Return the stored answer to a request, or None."""
        with self._lock:
            row = self._database.execute("SELECT answer FROM answers WHERE request = ?", [request]).fetchone()
        return row[0] if row else None

    def put(self, request: str, answer: str, lifetime: float = KEPT) -> None:
        """Store the answer to a request for `lifetime` seconds."""
        with self._lock:
            row = request, time.time() + lifetime, answer
            self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?, ?)", row)

    def close(self) -> None:
        """Close the database."""
        with self._lock:
            self._database.close()
