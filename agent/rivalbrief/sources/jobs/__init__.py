"""Hiring: compares each competitor's job board with what it showed before."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple, Self

from filelock import FileLock

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.figures import OpenRoles
from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import citable, name_address, summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.retry import Once
from rivalbrief.sources.jobs.boards import Posting, board_in, read_postings
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

# What a job board has shown, look by look.


WEEK = timedelta(7)


class BoardHistory(Record):
    looks: tuple[OpenRoles, ...] = ()
    opened: dict[str, date] = {}  # noqa: RUF012 (pydantic copies it)
    """The look at which each job that is still open was first seen."""
    countries: dict[str, date] = {}  # noqa: RUF012
    """The look at which each was first seen in any job."""
    teams: dict[str, date] = {}  # noqa: RUF012
    moves: tuple[Document, ...] = ()
    told: tuple[str, ...] = ()
    """The countries and teams that a move has named."""

    def after(self, postings: Sequence[Posting], day: date) -> Self:
        """With one more look. A team that is only renamed is as old as its oldest job."""
        opened = {each.id: self.opened.get(each.id, day) for each in postings}
        countries, teams = dict(self.countries), dict(self.teams)
        for posting in postings:
            for table, names in ((countries, posting.countries), (teams, [posting.team])):
                table |= {name: min(table.get(name, day), opened[posting.id]) for name in names if name}
        looks = (*(each for each in self.looks if each.seen < day), OpenRoles(seen=day, count=len(postings)))
        return self.model_copy(
            update={"looks": looks, "opened": opened, "countries": countries, "teams": teams}
        )

    @property
    def last_week(self) -> OpenRoles:
        """The look to compare the newest with. Runs in between must not cut a surge into small steps."""
        today = self.looks[-1].seen
        since_move = [each for each in self.looks if not self.moves or each.seen >= self.last_move]
        return next((each for each in reversed(since_move) if today - each.seen >= WEEK), since_move[0])

    @property
    def last_move(self) -> date:
        return (self.moves[-1].published if self.moves else None) or date.min


# Finds and words a real shift in a company's hiring. Jobs come and go every week, which is none.


STILL_NEW = timedelta(28)  # a country or team has this long to gather its jobs
FEWEST_IN_COUNTRY = 2
FEWEST_IN_TEAM = 3
SURGE = 5, 0.3  # more jobs, and their share of last week's
CUT = 10, 0.4
MOST_QUOTED = 4
MOST_LISTED = 50


class Shift(NamedTuple):
    type: EventType
    deed: str
    """What follows the company's name."""
    postings: Sequence[Posting]
    subject: str = ""
    """The new country or team."""


def shifts(postings: Sequence[Posting], history: BoardHistory) -> list[Shift]:
    """The weightiest first. `history` already holds this look."""
    found = [
        Shift(
            "expansion", f"is hiring in {name}, a country new to its job board: {len(jobs)} roles", jobs, name
        )
        for name, jobs in _new(history.countries, postings, lambda job: job.countries, history)
        if len(jobs) >= FEWEST_IN_COUNTRY
    ]
    found += [
        Shift(
            "workforce", f"is hiring for {name}, a team new to its job board: {len(jobs)} roles", jobs, name
        )
        for name, jobs in _new(history.teams, postings, lambda job: [job.team], history)
        if len(jobs) >= FEWEST_IN_TEAM
    ]
    return [*sorted(found, key=lambda shift: -len(shift.postings)), *_in_size(postings, history)]


def describe(company: str, found: Sequence[Shift], board: str, day: date) -> Document:
    """One move for them all. `board` is cited, or else the first job."""
    lead = found[0]
    headline = f"{company} {lead.deed}"
    quote = f"{headline}."
    if lead.postings:
        commonest = Counter(map(_line, lead.postings)).most_common(MOST_QUOTED)
        lines = (f"{count} × {line}" if count > 1 else line for line, count in commonest)
        quote = f"New on its job board: {'; '.join(lines)}."
    quote += "".join(f" It {shift.deed}." for shift in found[1:3])
    listed = list(dict.fromkeys(job for shift in found for job in shift.postings))[:MOST_LISTED]
    return Document(
        url=board,
        title=f"The job board of {company} on {day}",
        text="\n\n".join([quote, *(f"{_line(job)} {job.url}".strip() for job in listed)]),
        published=day,
        source="jobs",
        owner=company,
        change=PageChange(type=lead.type, headline=headline, quote=quote),
    )


def _new(
    first_seen: Mapping[str, date],
    postings: Sequence[Posting],
    names_of: Callable[[Posting], Iterable[str]],
    history: BoardHistory,
) -> Iterator[tuple[str, list[Posting]]]:
    since = max(history.looks[0].seen, history.looks[-1].seen - STILL_NEW)
    for name, day in sorted(first_seen.items()):
        if day > since and name not in history.told:
            yield name, [job for job in postings if name in names_of(job)]


def _in_size(postings: Sequence[Posting], history: BoardHistory) -> Iterator[Shift]:
    earlier, now = history.last_week, len(postings)
    span = f"from {earlier.count} to {now} since {earlier.seen.day} {earlier.seen:%B}"
    if now - earlier.count >= max(SURGE[0], SURGE[1] * earlier.count):
        new = [job for job in postings if history.opened[job.id] > earlier.seen]
        teams = Counter(job.team for job in new if job.team).most_common(1)
        mostly = "".join(f", with {count} new in {team}" for team, count in teams if count > len(new) / 2)
        yield Shift("workforce", f"has raised its open roles {span}{mostly}", new)
    elif earlier.count - now >= max(CUT[0], CUT[1] * earlier.count):
        yield Shift("workforce", f"has reduced its open roles {span}", ())


def _line(job: Posting) -> str:
    return f"“{job.title}”" + (f" ({job.location})" if job.location else "")


IF_DELETED = "the board is then watched afresh"


class Jobs(Source):
    name = "jobs"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._looks: Once[Results] = Once()
        self._roles: dict[str, tuple[OpenRoles, ...]] = {}
        self._empty: list[str] = []
        self.address = summarise_addresses([each.jobs for each in competitors if each.jobs])

    def covers(self, competitor: Competitor) -> bool:
        return bool(competitor.jobs)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        if not competitor.jobs:
            return Results()
        look = self._looks.get(
            competitor.name, partial(self._look, competitor, min(date.today(), window.end))
        )
        return replace(
            look, documents=[each for each in look.documents if each.published and each.published in window]
        )

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        return tuple(each for each in self._roles.get(competitor.name, ()) if each.seen < before)

    def probe(self, competitor: Competitor) -> str:
        roles = self._roles.get(competitor.name)
        return f"Read {roles[-1].count} open roles of {competitor.name}." if roles else ""

    def doubts(self) -> list[str]:
        names = ", ".join(sorted(self._empty))
        return [f"Job boards that list nothing, and may have moved: {names}."] if names else []

    def _look(self, competitor: Competitor, day: date) -> Results:
        """Every move that the board has ever shown, with what is found now."""
        path, history, fault = self._path(competitor), BoardHistory(), None
        shown = name_address(competitor.jobs, f"{competitor.name}'s jobs")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(path.with_suffix(".lock")):
                history = load_record(path, BoardHistory, IF_DELETED)
                postings = fetch_postings(self._fetcher, competitor.jobs, shown)
                self._empty += [] if postings else [shown]
                postings = _open_on(day, postings)
                # A first look made today, as by `doctor`, gives way to an earlier start.
                only_today = [each.seen for each in history.looks] == [date.today()]
                if postings and only_today and day < date.today():
                    history = BoardHistory()
                # A board cannot be fetched as it once was, so a look as of an earlier day changes nothing.
                if postings and all(each.seen <= day for each in history.looks):
                    history = _with_move(history.after(postings, day), postings, competitor, day)
                    history.save(path)
            gaps = []
        except (ServiceError, InputError) as error:
            gaps, fault = [str(error)], error.fault
        except ValueError as error:
            gaps = [f"{shown}: {error}"]
        except OSError as error:
            gaps = [f"{shown}: its history cannot be stored in {path.parent}: {error.strerror}"]
        self._roles[competitor.name] = history.looks
        return Results(history.moves, gaps, fault)

    def _path(self, competitor: Competitor) -> Path:
        board = board_in(competitor.jobs)
        key = self._workspace.address_key(board.api if board else competitor.jobs)
        return self._workspace.state / "jobs" / f"{competitor.slug}-{key}.json"


def fetch_postings(fetcher: Fetcher, address: str, shown: str = "") -> list[Posting]:
    """From a board, its API, or a careers page that links to one. Raises ServiceError or ValueError."""
    board = board_in(address)
    reply = fetcher.get(board.api if board else address, shown)
    if not board and reply.body.lstrip().startswith(b"<"):
        if not (board := board_in(reply.text())):
            raise ValueError("it is a web page that links to no job board of Greenhouse, Lever or Ashby")
        reply = fetcher.get(board.api, shown)
    return read_postings(reply.json())


def _open_on(day: date, postings: Sequence[Posting]) -> list[Posting]:
    """Raises ValueError if the board shows nothing of that time."""
    found = [each for each in postings if (each.published or day) <= day]
    if postings and not found:
        raise ValueError(f"all of its postings are dated after {day}, so it cannot be read as of that day")
    return found


def _with_move(
    history: BoardHistory, postings: Sequence[Posting], company: Competitor, day: date
) -> BoardHistory:
    if day - history.last_move < WEEK or not (found := shifts(postings, history)):
        return history
    board = board_in(company.jobs)
    links = (job.url for job in found[0].postings if job.url)
    url = board.page if board else next(links, citable(company.jobs))
    moves = (*history.moves, describe(company.name, found, url, day))
    told = (*history.told, *(shift.subject for shift in found if shift.subject))
    return history.model_copy(update={"moves": moves, "told": told})
