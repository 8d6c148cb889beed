"""Hiring: compares each competitor's job board with what it showed before."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from filelock import FileLock

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.hiring import OpenRoles
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import citable, name_address, summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.once import Once
from rivalbrief.sources.jobs.boards import Posting, board_in, read_postings
from rivalbrief.sources.jobs.history import WEEK, BoardHistory
from rivalbrief.sources.jobs.shifts import describe, shifts
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.records import load_record
from rivalbrief.workspace.folder import Workspace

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
