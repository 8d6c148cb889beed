"""The tables of `state.sqlite`, and the way from each earlier format to the present one."""

import json
import sqlite3
from collections.abc import Iterable

from rivalbrief.domain.memory import Week, is_dropped
from rivalbrief.domain.news import Event

STATE_FORMAT = 2
TABLES = (
    """CREATE TABLE coverage (
        competitor TEXT NOT NULL, as_of TEXT NOT NULL, start TEXT NOT NULL, resume TEXT NOT NULL,
        documents TEXT NOT NULL, figures TEXT NOT NULL, PRIMARY KEY (competitor, as_of)
    )""",
    """CREATE TABLE events (
        competitor TEXT NOT NULL, as_of TEXT NOT NULL, id TEXT NOT NULL, day TEXT NOT NULL,
        type TEXT NOT NULL, story TEXT NOT NULL, dropped INTEGER NOT NULL, event TEXT NOT NULL
    )""",
    "CREATE INDEX events_by_day ON events (competitor, day)",
)


def upgrade(database: sqlite3.Connection) -> None:
    """Bring an empty database, or one of format 1, to the present format. The caller holds a transaction."""
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version == STATE_FORMAT:
        return
    for statement in TABLES:
        database.execute(statement)
    if version == 1:
        for as_of, slug, week in database.execute("SELECT as_of, competitor, week FROM weeks").fetchall():
            insert_week(database, as_of, slug, Week.model_validate_json(week))
        database.execute("DROP TABLE weeks")
    database.execute(f"PRAGMA user_version = {STATE_FORMAT}")


def insert_week(database: sqlite3.Connection, as_of: str, slug: str, week: Week) -> None:
    stored = week.model_dump(mode="json", exclude={"events"})
    lists = json.dumps(stored["documents"]), json.dumps(stored["figures"])
    database.execute(
        "INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?)",
        (slug, as_of, stored["start"], stored["resume"], *lists),
    )
    insert_events(database, as_of, slug, week.events)


def insert_events(database: sqlite3.Connection, as_of: str, slug: str, events: Iterable[Event]) -> None:
    rows = (
        (
            slug,
            as_of,
            each.id,
            str(each.date),
            each.type,
            each.story,
            is_dropped(each),
            each.model_dump_json(),
        )
        for each in events
    )
    database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
