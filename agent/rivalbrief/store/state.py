"""Keeps what the weekly briefs have covered and reported, in a versioned SQLite file."""

import json
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, timedelta
from functools import cached_property

from rivalbrief.domain.errors import InputError, RivalbriefError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import Competitor, slugify
from rivalbrief.domain.state import Memory, Week, is_dropped, without_previous
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.text.names import find_mentions
from rivalbrief.workspace.folder import Workspace

STATE_FORMAT = 2
_TABLES = (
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

# A run recalls a year of each competitor's events, and its newest ones however old they are.
_RECALLED = timedelta(366)
_NEWEST_RECALLED = 50
_OWN_ROWS = "competitor IN (SELECT value FROM json_each(:slugs)) AND as_of < :before"
_NEWEST_FIRST = "ORDER BY day DESC, as_of DESC, rowid"


class State:
    """The workspace's `state.sqlite`: a row for each event, and one for each competitor and weekly brief.

    A run reads only the rows before its own date and replaces those of that date, so running a date again
    gives the same brief.
    """

    def __init__(self, workspace: Workspace) -> None:
        self.path = workspace.state / "state.sqlite"
        self._records = BriefRecords(workspace)
        self._late = timedelta(workspace.settings.research.late_days)

    def briefs(self) -> list[date]:
        """Return the dates of the weekly briefs, oldest first, after checking the whole file for damage."""
        with self._reading() as database:
            if database.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise sqlite3.DatabaseError
            rows = database.execute("SELECT DISTINCT as_of FROM coverage ORDER BY as_of")
            return [date.fromisoformat(day) for [day] in rows]

    def recall(
        self, watchlist: Sequence[Competitor], before: date, start: date, only: Collection[Competitor]
    ) -> dict[str, Memory]:
        """Return the memory of each competitor in `only`, by slug, from the briefs before a date.

        It serves a window that opens on `start` or where the last one ended.
        """
        with self._reading() as database:
            memories = {
                competitor.slug: self._memory(database, competitor.name, slugs, before, start)
                for competitor, slugs in slugs_of(watchlist, only).items()
            }
        # A competitor that was renamed without an alias has lost its history, but not what was dropped.
        for slug, dropped in self.dropped(watchlist).items():
            if memory := memories.get(slug):
                recalled = {event.id for event in memory.events}
                more = [
                    event
                    for event in dropped
                    if event.id not in recalled and (event.brief or before) < before
                ]
                events = sorted([*memory.events, *more], key=lambda event: event.date, reverse=True)
                memories[slug] = memory.model_copy(update={"events": tuple(events)})
        return memories

    def events(
        self, slugs: Collection[str] | None = None, since: date = date.min, before: date = date.max
    ) -> list[Event]:
        """Return the events that weekly briefs reported for these competitors and days, newest first.

        The team's corrections are applied, so dropped events are left out, and none follows one.
        """
        whose = "" if slugs is None else "competitor IN (SELECT value FROM json_each(:slugs)) AND"
        query = f"SELECT event FROM events WHERE {whose} day >= :since AND day < :before {_NEWEST_FIRST}"
        values = {"slugs": json.dumps(list(slugs or ())), "since": str(since), "before": str(before)}
        with self._reading() as database:
            events = self._distinct_events(event for [event] in database.execute(query, values))
        dropped = {event.id for event in events if is_dropped(event)}
        return [
            without_previous(event) if event.previous and event.previous.id in dropped else event
            for event in events
            if event.id not in dropped
        ]

    def newest_events(self) -> dict[str, Event]:
        """Return the newest event that was reported and not dropped, by the slug that it is stored under."""
        query = "SELECT competitor, event, max(day) FROM events WHERE NOT dropped GROUP BY competitor"
        with self._reading() as database:
            return {slug: self._distinct_events([event])[0] for slug, event, _ in database.execute(query)}

    def by_id(self, ids: Collection[str]) -> dict[str, Event]:
        """Return the reported events that have these ids, dropped ones too."""
        query = "SELECT event FROM events WHERE id IN (SELECT value FROM json_each(?))"
        with self._reading() as database:
            rows = database.execute(query, [json.dumps(list(ids))])
            return {event.id: event for event in self._distinct_events(event for [event] in rows)}

    def dropped(self, watchlist: Sequence[Competitor]) -> dict[str, list[Event]]:
        """Return the events that the team dropped, by the present slug of their competitor."""
        with self._reading() as database:
            rows = database.execute("SELECT event FROM events WHERE dropped")
            events = self._distinct_events(event for [event] in rows)
        if not events:
            return {}
        present, dropped = present_competitors(watchlist), dict[str, list[Event]]()
        for event in events:
            for competitor in present(event.competitor, f"{event.headline}\n{event.evidence[0].quote}"):
                renamed = event.model_copy(update={"competitor": competitor.name})
                dropped.setdefault(competitor.slug, []).append(renamed)
        return dropped

    def dropped_under(self, slugs: Collection[str]) -> list[Event]:
        """Return the dropped events that are stored under these slugs."""
        query = "SELECT event FROM events WHERE competitor IN (SELECT value FROM json_each(?)) AND dropped"
        with self._reading() as database:
            return self._distinct_events(
                event for [event] in database.execute(query, [json.dumps(list(slugs))])
            )

    def remember(self, as_of: date, weeks: Mapping[str, Week]) -> None:
        """Record a published brief's weeks, by slug, in one transaction."""
        self.remember_all({as_of: weeks})

    def remember_all(self, briefs: Mapping[date, Mapping[str, Week]]) -> None:
        """Record several briefs in one transaction, replacing what is stored for their dates."""
        with self._writing() as database:
            for as_of, weeks in briefs.items():
                for table in ("coverage", "events"):
                    database.execute(f"DELETE FROM {table} WHERE as_of = ?", [str(as_of)])
                for slug, week in weeks.items():
                    _insert_week(database, str(as_of), slug, week)

    def replace_events(self, as_of: date, events: Sequence[Event]) -> None:
        """Replace a brief's stored events, after the team has corrected it."""
        with self._writing() as database:
            database.execute("DELETE FROM events WHERE as_of = ?", [str(as_of)])
            for event in events:
                _insert_events(database, str(as_of), slugify(event.competitor), [event])

    def _memory(
        self, database: sqlite3.Connection, name: str, slugs: list[str], before: date, start: date
    ) -> Memory:
        values: dict[str, object] = {"slugs": json.dumps(slugs), "before": str(before)}

        def column(query: str) -> list[str]:
            return [cell for [cell] in database.execute(query, values)]

        last = column(f"SELECT resume FROM coverage WHERE {_OWN_ROWS} ORDER BY as_of DESC LIMIT 1")
        if not last:
            return Memory()
        resume = date.fromisoformat(last[0])
        values["reach"] = str(date.fromordinal(max(1, min(resume, start).toordinal() - self._late.days)))
        documents = column(f"SELECT documents FROM coverage WHERE {_OWN_ROWS} AND as_of >= :reach")
        figures = column(f"SELECT figures FROM coverage WHERE {_OWN_ROWS} AND figures != '[]' ORDER BY as_of")
        days = database.execute(
            f"SELECT day, dropped FROM events WHERE {_OWN_ROWS} ORDER BY day DESC", values
        ).fetchall()
        oldest = min([str(start - _RECALLED), *(day for day, _ in days[:_NEWEST_RECALLED])])
        values["oldest"] = oldest
        recalled = column(f"SELECT event FROM events WHERE {_OWN_ROWS} AND day >= :oldest {_NEWEST_FIRST}")
        events = self._distinct_events(recalled)
        return Memory(
            first_day=date.fromisoformat(column(f"SELECT min(start) FROM coverage WHERE {_OWN_ROWS}")[0]),
            resume=resume,
            events=tuple(
                event if event.competitor == name else event.model_copy(update={"competitor": name})
                for event in events
            ),
            older=sum(day < oldest and not dropped for day, dropped in days),
            documents=frozenset(document for week in documents for document in json.loads(week)),
            figures=tuple(Figure.model_validate(figure) for week in figures for figure in json.loads(week)),
        )

    @cached_property
    def _drafts(self) -> set[date]:
        return self._records.drafts()

    def _distinct_events(self, rows: Iterable[str]) -> list[Event]:
        """Parse stored events, mark those of drafts, and keep one for each id.

        Two briefs report the same event if the earlier date was run after the later. A dropped copy wins.
        """
        events: dict[str, Event] = {}
        for event in map(Event.model_validate_json, rows):
            if event.id not in events or is_dropped(event):
                is_draft = event.brief in self._drafts
                events[event.id] = event.model_copy(update={"draft": True}) if is_draft else event
        return list(events.values())

    @contextmanager
    def _reading(self) -> Iterator[sqlite3.Connection]:
        """Open the database for reading. An earlier format is upgraded in memory, never in the file."""
        with self._connect(str(self.path) if self.path.exists() else ":memory:") as (database, version):
            if version == STATE_FORMAT:
                database.execute("BEGIN")
                yield database
                return
            with closing(sqlite3.connect(":memory:")) as copy:
                database.backup(copy)
                _upgrade(copy)
                yield copy

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        """Open the database in a write transaction, creating or upgrading it first."""
        self.path.parent.mkdir(exist_ok=True)
        with self._connect(str(self.path)) as (database, _), database:
            database.execute("BEGIN IMMEDIATE")
            _upgrade(database)
            yield database

    @contextmanager
    def _connect(self, address: str) -> Iterator[tuple[sqlite3.Connection, int]]:
        """Yield a connection and the file's format, and turn SQLite's errors into messages for the user."""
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


def slugs_of(
    watchlist: Sequence[Competitor], only: Iterable[Competitor] | None = None
) -> dict[Competitor, list[str]]:
    """Return the keys of each competitor's rows: its slug, and those of aliases that no competitor has.

    A renamed competitor thus keeps its history, if its old name is an alias. `only` limits the result.
    """
    watched = {competitor.slug for competitor in watchlist}
    return {
        competitor: [
            competitor.slug,
            *(slug for slug in map(slugify, competitor.aliases) if slug not in watched),
        ]
        for competitor in (watchlist if only is None else only)
    }


def present_competitors(watchlist: Sequence[Competitor]) -> Callable[[str, str], list[Competitor]]:
    """Return a function that finds whose a stored move is today, given its competitor's name and its text.

    That is the competitor with this name or alias or, if there is none, those that the text names.
    """
    by_slug = {slug: competitor for competitor, slugs in slugs_of(watchlist).items() for slug in slugs}

    def present(name: str, text: str) -> list[Competitor]:
        if competitor := by_slug.get(slugify(name)):
            return [competitor]
        return [competitor for competitor in watchlist if find_mentions(competitor, text)]

    return present


def _upgrade(database: sqlite3.Connection) -> None:
    """Bring an empty database, or one of format 1, to the present format. The caller holds a transaction."""
    [version] = database.execute("PRAGMA user_version").fetchone()
    if version == STATE_FORMAT:
        return
    for statement in _TABLES:
        database.execute(statement)
    if version == 1:
        for as_of, slug, week in database.execute("SELECT as_of, competitor, week FROM weeks").fetchall():
            _insert_week(database, as_of, slug, Week.model_validate_json(week))
        database.execute("DROP TABLE weeks")
    database.execute(f"PRAGMA user_version = {STATE_FORMAT}")


def _insert_week(database: sqlite3.Connection, as_of: str, slug: str, week: Week) -> None:
    stored = week.model_dump(mode="json", exclude={"events"})
    lists = json.dumps(stored["documents"]), json.dumps(stored["figures"])
    database.execute(
        "INSERT INTO coverage VALUES (?, ?, ?, ?, ?, ?)",
        (slug, as_of, stored["start"], stored["resume"], *lists),
    )
    _insert_events(database, as_of, slug, week.events)


def _insert_events(database: sqlite3.Connection, as_of: str, slug: str, events: Iterable[Event]) -> None:
    rows = (
        (
            slug,
            as_of,
            event.id,
            str(event.date),
            event.type,
            event.story,
            is_dropped(event),
            event.model_dump_json(exclude={"comment"}),  # the team's opinion is no fact for later weeks
        )
        for event in events
    )
    database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
