"""What the weekly briefs have covered and told, kept in a versioned SQLite file."""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import date, timedelta

from pydantic import ValidationError

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.memory import Memory, Week
from rivalbrief.domain.news import Event
from rivalbrief.workspace.folder import Workspace

STATE_FORMAT = 1
SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS weeks (
    as_of TEXT NOT NULL, competitor TEXT NOT NULL, week TEXT NOT NULL, PRIMARY KEY (as_of, competitor)
);
PRAGMA user_version = {STATE_FORMAT};
COMMIT;
"""


class State:
    """One row for each competitor and weekly brief. A run reads only the rows before its own date and
    replaces those of that date, so running a date again gives the same brief."""

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.state / "state.sqlite"

    def recall(self, before: date) -> Mapping[str, Memory]:
        """Every competitor's memory, by slug."""
        if not self.path.exists():
            return {}
        weeks = defaultdict(list)
        with self._connect() as database:
            query = "SELECT competitor, week FROM weeks WHERE as_of < ? ORDER BY as_of"
            for slug, week in database.execute(query, [before.isoformat()]):
                weeks[slug].append(Week.model_validate_json(week))
        return {slug: Memory(weeks=tuple(own)) for slug, own in weeks.items()}

    def events(
        self, slugs: Collection[str] | None = None, since: date = date.min, before: date = date.max
    ) -> list[Event]:
        """What weekly briefs told of these competitors and days, newest first."""
        memories = self.recall(date.max)
        events = [
            event
            for slug, each in memories.items()
            if slugs is None or slug in slugs
            for event in each.events
        ]
        return sorted(
            (each for each in events if since <= each.date < before), key=lambda each: each.date, reverse=True
        )

    def told(self, as_of: date) -> set[str]:
        """The slugs of the competitors that had events in the brief of that date."""
        memories = self.recall(as_of + timedelta(1))
        return {slug for slug, each in memories.items() if any(event.brief == as_of for event in each.events)}

    def remember(self, as_of: date, weeks: Mapping[str, Week]) -> None:
        """Record a published brief, wholly or not at all."""
        self.path.parent.mkdir(exist_ok=True)
        day = as_of.isoformat()
        rows = [(day, slug, week.model_dump_json()) for slug, week in weeks.items()]
        with self._connect() as database, database:
            database.execute("DELETE FROM weeks WHERE as_of = ?", [day])
            database.executemany("INSERT INTO weeks VALUES (?, ?, ?)", rows)

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=60)) as database:
                self._check(database)
                yield database
        except sqlite3.OperationalError as error:
            raise RivalbriefError(f"{self.path} cannot be used: {error}. It was left as it is.") from None
        except (sqlite3.DatabaseError, ValidationError):
            raise InputError(
                f"{self.path} is damaged and was left as it is. Restore it from a backup, or move it away "
                "to start afresh; stories already told may then be told once more."
            ) from None

    def _check(self, database: sqlite3.Connection) -> None:
        query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        version, tables = database.execute(query).fetchone()
        if version > STATE_FORMAT:
            raise InputError(
                f"{self.path} has format {version}, newer than this release reads, and was left as it is. "
                "Upgrade rivalbrief."
            )
        if not version and not tables:
            database.executescript(SCHEMA)
        elif not version or database.execute("PRAGMA quick_check").fetchone() != ("ok",):
            raise sqlite3.DatabaseError
