"""Keeps a job board's history, and finds and describes real shifts in a company's hiring.

A shift is a new country, a new team, a surge or a cut. The weekly coming and going of jobs is none.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from typing import ClassVar, NamedTuple, Self

from rivalbrief.domain.figures import OpenRoles
from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import citable
from rivalbrief.sources.jobs.boards import Posting, board_in, count_roles
from rivalbrief.store.records import Record

WEEK = timedelta(7)
STILL_NEW = timedelta(28)  # a country or team has this long to gather its jobs
FEWEST_IN_COUNTRY = 2
FEWEST_IN_TEAM = 3
SURGE_JOBS, SURGE_SHARE = 5, 0.3  # a surge adds this many jobs, and this share of last week's
CUT_JOBS, CUT_SHARE = 10, 0.4
MOST_QUOTED = 4
MOST_LISTED = 50


class BoardHistory(Record):
    """The stored history of one job board."""

    ADDED_IN: ClassVar = {"estimated_until": 2}

    format: int = 2
    looks: tuple[OpenRoles, ...] = ()
    """The number of open roles at each snapshot, oldest first. Format 1 counted postings."""
    estimated_until: date | None = None
    """The last snapshot that counted postings. The counts up to it may be too high."""
    opened: dict[str, date] = {}  # noqa: RUF012 (pydantic copies it)
    """The day on which each job that is still open was first seen."""
    countries: dict[str, date] = {}  # noqa: RUF012
    """The day on which each country was first seen in any job. `teams` is the same for teams."""
    teams: dict[str, date] = {}  # noqa: RUF012
    moves: tuple[Document, ...] = ()
    """The articles written about the board's shifts, oldest first."""
    told: tuple[str, ...] = ()
    """The countries and teams that have been reported as new."""

    def with_snapshot(self, postings: Sequence[Posting], day: date) -> Self:
        """Return the history with a snapshot of these postings added.

        A team is as old as its oldest job, so a renamed team is not new.
        """
        opened = {job.id: self.opened.get(job.id, day) for job in postings}
        countries, teams = dict(self.countries), dict(self.teams)
        for posting in postings:
            for table, names in ((countries, posting.countries), (teams, [posting.team])):
                table |= {name: min(table.get(name, day), opened[posting.id]) for name in names if name}
        for country in {country for posting in postings for country in posting.board_countries}:
            countries.setdefault(country, day)
        earlier = [snapshot for snapshot in self.looks if snapshot.seen < day]
        snapshots = (*earlier, OpenRoles(seen=day, count=count_roles(postings)))
        return self.model_copy(
            update={"looks": snapshots, "opened": opened, "countries": countries, "teams": teams}
        )

    def upgraded(self, postings: Sequence[Posting]) -> Self:
        """Return a history of format 1 with its counts lowered by the repeats among today's postings."""
        if self.format > 1:
            return self
        snapshots = []
        for snapshot in self.looks:
            open_then = [job for job in postings if self.opened.get(job.id, date.max) <= snapshot.seen]
            repeats = len(open_then) - count_roles(open_then)
            snapshots.append(OpenRoles(seen=snapshot.seen, count=snapshot.count - repeats))
        last = snapshots[-1].seen if snapshots else None
        return self.model_copy(update={"format": 2, "looks": tuple(snapshots), "estimated_until": last})

    @property
    def last_week(self) -> OpenRoles:
        """Return the snapshot to compare the newest with: the latest that is at least a week older.

        Runs in midweek thus cannot cut a surge into small steps. It is never from before the last move.
        """
        today = self.looks[-1].seen
        since_move = [
            snapshot for snapshot in self.looks if not self.moves or snapshot.seen >= self.last_move
        ]
        return next(
            (snapshot for snapshot in reversed(since_move) if today - snapshot.seen >= WEEK), since_move[0]
        )

    @property
    def last_move(self) -> date:
        """Return the day of the latest move, or `date.min` if there is none."""
        return (self.moves[-1].published if self.moves else None) or date.min


class _Shift(NamedTuple):
    """One change in a company's hiring, with the postings that show it."""

    type: EventType
    action: str
    """The words that follow the company's name, such as "is hiring in Japan"."""
    postings: Sequence[Posting]
    subject: str = ""
    """The new country or team."""


def with_move(
    history: BoardHistory, postings: Sequence[Posting], company: Competitor, day: date
) -> BoardHistory:
    """Return the history with an article added about the newest snapshot's shifts, if it has any.

    A board makes at most one such move in a week.
    """
    if day - history.last_move < WEEK or not (shifts := _find_shifts(postings, history)):
        return history
    board = board_in(company.jobs)
    links = (job.url for job in shifts[0].postings if job.url)
    url = board.page if board else next(links, citable(company.jobs))
    moves = (*history.moves, _describe(company.name, shifts, url, day))
    reported = (*history.told, *(shift.subject for shift in shifts if shift.subject))
    return history.model_copy(update={"moves": moves, "told": reported})


def _find_shifts(postings: Sequence[Posting], history: BoardHistory) -> list[_Shift]:
    """Return the new countries and teams, largest first, and then any surge or cut in open jobs.

    `history` already holds the snapshot of these postings.
    """
    shifts = []
    for country, jobs in _newly_seen(history.countries, postings, lambda job: job.countries, history):
        if count_roles(jobs) >= FEWEST_IN_COUNTRY:
            action = f"is hiring in {country}, a country new to its job board: {count_roles(jobs)} roles"
            shifts.append(_Shift("expansion", action, jobs, country))
    for team, jobs in _newly_seen(history.teams, postings, lambda job: [job.team], history):
        if count_roles(jobs) >= FEWEST_IN_TEAM:
            action = f"is hiring for {team}, a team new to its job board: {count_roles(jobs)} roles"
            shifts.append(_Shift("workforce", action, jobs, team))
    shifts.sort(key=lambda shift: -count_roles(shift.postings))
    return [*shifts, *_size_shifts(postings, history)]


def _describe(company: str, shifts: Sequence[_Shift], board: str, day: date) -> Document:
    """Write one article about all the shifts, headed by the first. It cites the address `board`."""
    lead = shifts[0]
    headline = f"{company} {lead.action}"
    quote = f"{headline}."
    if lead.postings:
        commonest = Counter(map(_job_label, lead.postings)).most_common(MOST_QUOTED)
        lines = (f"{count} × {line}" if count > 1 else line for line, count in commonest)
        quote = f"New on its job board: {'; '.join(lines)}."
    quote += "".join(f" It {shift.action}." for shift in shifts[1:3])
    listed = list(dict.fromkeys(job for shift in shifts for job in shift.postings))[:MOST_LISTED]
    return Document(
        url=board,
        title=f"The job board of {company} on {day}",
        text="\n\n".join([quote, *(f"{_job_label(job)} {job.url}".strip() for job in listed)]),
        published=day,
        source="jobs",
        owner=company,
        change=PageChange(type=lead.type, headline=headline, quote=quote),
    )


def _newly_seen(
    first_seen: Mapping[str, date],
    postings: Sequence[Posting],
    names_of: Callable[[Posting], Iterable[str]],
    history: BoardHistory,
) -> Iterator[tuple[str, list[Posting]]]:
    """Yield each country or team that appeared lately and has not been reported, with its jobs."""
    since = max(history.looks[0].seen, history.looks[-1].seen - STILL_NEW)
    for name, day in sorted(first_seen.items()):
        if day > since and name not in history.told:
            yield name, [job for job in postings if name in names_of(job)]


def _size_shifts(postings: Sequence[Posting], history: BoardHistory) -> Iterator[_Shift]:
    """Yield a shift if the number of open roles has surged or been cut since last week."""
    earlier, now = history.last_week, count_roles(postings)
    is_exact = earlier.seen > (history.estimated_until or date.min)
    span = f"from {earlier.count} to {now} since {earlier.seen.day} {earlier.seen:%B}"
    if now - earlier.count >= max(SURGE_JOBS, SURGE_SHARE * earlier.count):
        old_roles = {job.role for job in postings if history.opened[job.id] <= earlier.seen}
        new = list({job.role: job for job in postings if job.role not in old_roles}.values())
        teams = Counter(job.team for job in new if job.team).most_common(1)
        mostly = "".join(f", with {count} new in {team}" for team, count in teams if count > len(new) / 2)
        yield _Shift("workforce", f"has raised its open roles {span}{mostly}", new)
    elif is_exact and earlier.count - now >= max(CUT_JOBS, CUT_SHARE * earlier.count):
        yield _Shift("workforce", f"has reduced its open roles {span}", ())


def _job_label(job: Posting) -> str:
    return f"“{job.title}”" + (f" ({job.location})" if job.location else "")
