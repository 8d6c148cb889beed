"""Hiring: compares each competitor's job board with what it showed before."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path

from rivalbrief.domain.figures import OpenRoles
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import name_address, summarise_addresses
from rivalbrief.net.fetch import Fetched, Fetcher, TooLargeError
from rivalbrief.net.retry import Once
from rivalbrief.sources.jobs import workday
from rivalbrief.sources.jobs.boards import PROVIDER_NAMES, Posting, board_in, read_postings
from rivalbrief.sources.jobs.history import BoardHistory, with_move
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.records import Refreshed, read_record, refresh_snapshot, snapshot_path
from rivalbrief.workspace.folder import Workspace

IF_DELETED = "the board is then watched afresh"
GREENHOUSE_JOBS = "/jobs?content=true"


class Jobs(Source):
    """The source that watches competitors' job boards for shifts in hiring."""

    name = "jobs"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._results: Once[Results] = Once()
        self._roles: dict[str, tuple[OpenRoles, ...]] = {}
        self._empty: list[str] = []
        self.address = summarise_addresses([competitor.jobs for competitor in competitors if competitor.jobs])

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the watchlist gives the competitor a job board."""
        return bool(competitor.jobs)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Take a snapshot of the competitor's job board, once per run, and return the window's moves."""
        if not competitor.jobs:
            return Results()
        day = min(date.today(), window.end)
        results = self._results.get(competitor.name, partial(self._refresh, competitor, day))
        moves = [move for move in results.documents if move.published and move.published in window]
        return replace(results, documents=moves)

    def open_roles(self, competitor: Competitor, before: date) -> tuple[OpenRoles, ...]:
        """Return the competitor's count of open jobs at each snapshot before a day, oldest first."""
        return tuple(snapshot for snapshot in self._roles.get(competitor.name, ()) if snapshot.seen < before)

    def probe(self, competitor: Competitor) -> str:
        """Return a sentence that says how many open roles were read, or "" if none were."""
        roles = self._roles.get(competitor.name)
        return f"Read {roles[-1].count} open roles of {competitor.name}." if roles else ""

    def doubts(self) -> list[str]:
        """Return a warning that names the job boards that list nothing."""
        names = ", ".join(sorted(self._empty))
        return [f"Job boards that list nothing, and may have moved: {names}."] if names else []

    def _refresh(self, competitor: Competitor, day: date) -> Results:
        """Add a snapshot to the board's stored history, and return every move that it has ever shown."""
        path = self._path(competitor)
        shown = name_address(competitor.jobs, f"{competitor.name}'s jobs")
        refreshed: Refreshed[BoardHistory] = refresh_snapshot(
            shown,
            lock=path.with_suffix(".lock"),
            load=partial(read_record, path, BoardHistory, IF_DELETED),
            fetch=partial(self._fetch, competitor, shown, day),
            save=lambda history: history.save(path),
            cannot_store=f"its history cannot be stored in {path.parent}",
        )
        history = refreshed.snapshot or BoardHistory()
        self._roles[competitor.name] = history.looks
        moves = [move.model_copy(update={"owner": competitor.name}) for move in history.moves]
        return Results(moves, refreshed.gaps, refreshed.fault)

    def _fetch(
        self, competitor: Competitor, shown: str, day: date, stored: BoardHistory | None
    ) -> tuple[BoardHistory, bool]:
        """Fetch the board, and return its history as of `day` and whether that gained a snapshot."""
        history = stored or BoardHistory()
        is_paged = workday.API.search(_api_of(competitor.jobs))
        if is_paged and history.looks and history.looks[-1].seen == day:
            return history, False  # it takes up to 100 requests, so `watch` reads it once a day
        postings = fetch_postings(self._fetcher, competitor.jobs, shown)
        if not postings:
            self._empty.append(shown)
            return history, False
        postings = _open_on(day, postings)
        # A first snapshot taken today, as by `doctor`, gives way to an earlier start.
        only_today = [snapshot.seen for snapshot in history.looks] == [date.today()]
        if only_today and day < date.today():
            history = BoardHistory()
        # A board cannot be fetched as it once was, so a run as of an earlier day changes nothing.
        if any(snapshot.seen > day for snapshot in history.looks):
            return history, False
        history = history.upgraded(postings).with_snapshot(postings, day)
        return with_move(history, postings, competitor, day), True

    def _path(self, competitor: Competitor) -> Path:
        return snapshot_path(self._workspace, "jobs", competitor, _api_of(competitor.jobs))


def fetch_postings(fetcher: Fetcher, address: str, shown: str = "", *, sample: bool = False) -> list[Posting]:
    """Fetch the open jobs from a board, its API, or a careers page that links to a board.

    With `sample`, a board that has pages gives only its first. Raises ServiceError or ValueError.
    """
    api = _api_of(address)
    if workday.API.search(api):
        return workday.fetch_workday(fetcher, api, shown, sample=sample)
    reply = _fetch_board(fetcher, api, shown)
    if not board_in(address) and reply.body.lstrip().startswith(b"<"):
        if not (board := board_in(reply.text())):
            raise ValueError(f"it is a web page that links to no job board of {PROVIDER_NAMES}")
        return fetch_postings(fetcher, board.api, shown, sample=sample)
    return read_postings(reply.json())


def _api_of(address: str) -> str:
    """Return the API of a provider's board. Any other address is returned as it is."""
    return board.api if (board := board_in(address)) else address


def _fetch_board(fetcher: Fetcher, address: str, shown: str) -> Fetched:
    """Fetch a board. One of Greenhouse's that is too large with its jobs' text is fetched by department."""
    try:
        return fetcher.get(address, shown)
    except TooLargeError:
        if not address.endswith(GREENHOUSE_JOBS):
            raise
        return fetcher.get(f"{address.removesuffix(GREENHOUSE_JOBS)}/departments", shown)


def _open_on(day: date, postings: Sequence[Posting]) -> list[Posting]:
    """Return the postings published by a day. Raises ValueError if all of them are later."""
    found = [posting for posting in postings if (posting.published or day) <= day]
    if postings and not found:
        raise ValueError(f"all of its postings are dated after {day}, so it cannot be read as of that day")
    return found
