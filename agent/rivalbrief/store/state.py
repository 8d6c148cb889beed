"""What the weekly briefs have covered and told, kept in a versioned SQLite file."""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.domain.state import Memory, Week, is_dropped
from rivalbrief.workspace.folder import Workspace

# The tables of `state.sqlite`, and the way from each earlier format to the present one.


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


# A run recalls a year of each competitor's events, and its newest ones however old they are.
RECALLED = timedelta(366)
NEWEST_RECALLED = 50
OWN_ROWS = "competitor IN (SELECT value FROM json_each(:slugs)) AND as_of < :before"
NEWEST_FIRST = "ORDER BY day DESC, as_of DESC, rowid"


class State:
    """A row for each event, and one for each competitor and weekly brief. A run reads only the rows before
    its own date and replaces those of that date, so running a date again gives the same brief."""

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.state / "state.sqlite"
        self._late = timedelta(workspace.settings.research.late_days)

    def briefs(self) -> list[date]:
        """The dates of the weekly briefs, oldest first. Checks the whole file."""
        with self._reading() as database:
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            rows = database.execute("SELECT DISTINCT as_of FROM coverage ORDER BY as_of")
            return [date.fromisoformat(day) for [day] in rows]

    def recall(
        self, watchlist: Sequence[Competitor], before: date, start: date, only: Collection[Competitor]
    ) -> dict[str, Memory]:
        """Memories by slug, for a window that opens on `start` or where the last one ended."""
        wanted = set(only)
        with self._reading() as database:
            return {
                competitor.slug: self._memory(database, competitor.name, slugs, before, start)
                for competitor, slugs in slugs_of(watchlist).items()
                if competitor in wanted
            }

    def events(
        self, slugs: Collection[str] | None = None, since: date = date.min, before: date = date.max
    ) -> list[Event]:
        """What weekly briefs told of these competitors and days, newest first, as the team edited it."""
        whose = "" if slugs is None else "competitor IN (SELECT value FROM json_each(:slugs)) AND"
        query = f"SELECT event FROM events WHERE {whose} day >= :since AND day < :before {NEWEST_FIRST}"
        values = {"slugs": json.dumps(list(slugs or ())), "since": str(since), "before": str(before)}
        with self._reading() as database:
            events = _once(event for [event] in database.execute(query, values))
        return [event for event in events if not is_dropped(event)]

    def remember(self, as_of: date, weeks: Mapping[str, Week]) -> None:
        """Record a published brief, wholly or not at all."""
        self.remember_all({as_of: weeks})

    def remember_all(self, briefs: Mapping[date, Mapping[str, Week]]) -> None:
        with self._writing() as database:
            for as_of, weeks in briefs.items():
                for table in ("coverage", "events"):
                    database.execute(f"DELETE FROM {table} WHERE as_of = ?", [str(as_of)])
                for slug, week in weeks.items():
                    insert_week(database, str(as_of), slug, week)

    def replace_events(self, as_of: date, events: Sequence[Event]) -> None:
        """Record a brief's events anew, after the team has edited it."""
        with self._writing() as database:
            database.execute("DELETE FROM events WHERE as_of = ?", [str(as_of)])
            for event in events:
                insert_events(database, str(as_of), slugify(event.competitor), [event])

    def _memory(
        self, database: sqlite3.Connection, name: str, slugs: list[str], before: date, start: date
    ) -> Memory:
        values: dict[str, object] = {"slugs": json.dumps(slugs), "before": str(before)}

        def column(query: str) -> list[str]:
            return [cell for [cell] in database.execute(query, values)]

        last = column(f"SELECT resume FROM coverage WHERE {OWN_ROWS} ORDER BY as_of DESC LIMIT 1")
        if not last:
            return Memory()
        resume = date.fromisoformat(last[0])
        values["reach"] = str(date.fromordinal(max(1, min(resume, start).toordinal() - self._late.days)))
        documents = column(f"SELECT documents FROM coverage WHERE {OWN_ROWS} AND as_of >= :reach")
        figures = column(f"SELECT figures FROM coverage WHERE {OWN_ROWS} AND figures != '[]' ORDER BY as_of")
        days = database.execute(
            f"SELECT day, dropped FROM events WHERE {OWN_ROWS} ORDER BY day DESC", values
        ).fetchall()
        oldest = values["oldest"] = min([str(start - RECALLED), *(day for day, _ in days[:NEWEST_RECALLED])])
        recalled = column(f"SELECT event FROM events WHERE {OWN_ROWS} AND day >= :oldest {NEWEST_FIRST}")
        events = _once(recalled)
        return Memory(
            first_day=date.fromisoformat(column(f"SELECT min(start) FROM coverage WHERE {OWN_ROWS}")[0]),
            resume=resume,
            events=tuple(
                e if e.competitor == name else e.model_copy(update={"competitor": name}) for e in events
            ),
            older=sum(day < oldest and not dropped for day, dropped in days),
            documents=frozenset(each for week in documents for each in json.loads(week)),
            figures=tuple(Figure.model_validate(each) for week in figures for each in json.loads(week)),
        )

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """Reading never changes the file: an earlier format is upgraded in memory."""
        with self._connect(str(self.path) if self.path.exists() else ":memory:") as (database, version):
            if version == STATE_FORMAT:
                database.execute("BEGIN")
                yield database
                return
            with closing(sqlite3.connect(":memory:")) as copy:
                database.backup(copy)
                upgrade(copy)
                yield copy

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(exist_ok=True)
        with self._connect(str(self.path)) as (database, _), database:
            database.execute("BEGIN IMMEDIATE")
            upgrade(database)
            yield database

    @contextmanager
    def _connect(self, address: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        try:
            with closing(sqlite3.connect(address, timeout=60, isolation_level=None)) as database:
                query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
                version, tables = database.execute(query).fetchone()
                if version > STATE_FORMAT:
                    raise InputError(
                        f"{self.path} has format {version}, newer than this release reads, and was left as "
                        "it is. Upgrade rivalbrief."
                    )
                if tables and not version:
                    raise sqlite3.DatabaseError
                yield database, version
        except sqlite3.OperationalError as error:
            raise RivalbriefError(f"{self.path} cannot be used: {error}. It was left as it is.") from None
        except (sqlite3.DatabaseError, ValueError):
            raise InputError(
                f"{self.path} is damaged and was left as it is. Restore it from a backup, or move it away "
                "to have it rebuilt from the briefs."
            ) from None


def _once(rows: Iterable[str]) -> list[Event]:
    """Two briefs tell one event if the earlier date was run after the later. A drop from either holds."""
    events: dict[str, Event] = {}
    for event in map(Event.model_validate_json, rows):
        if event.id not in events or is_dropped(event):
            events[event.id] = event
    return list(events.values())


def slugs_of(watchlist: Sequence[Competitor]) -> dict[Competitor, list[str]]:
    """The keys of each competitor's rows. One that was renamed keeps its past if its old name is an alias."""
    watched = {each.slug for each in watchlist}
    return {
        each: [each.slug, *(slug for slug in map(slugify, each.aliases) if slug not in watched)]
        for each in watchlist
    }
