"""Turns what the user asked for into one assignment for each competitor."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import mode

from filelock import FileLock, Timeout

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.memory import Memory
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.research.assignment import Assignment
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.state import State
from rivalbrief.workspace.watchlist import Watchlist, load_watchlist

DAY = timedelta(1)
FIRST_RUN_DAYS = 7
LONGEST_NAME = 200
LONGEST_QUESTION = 1_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    competitor: str | None = None
    as_of: date | None = None
    since: date | None = None
    question: str = ""
    audience: Audience = "internal"

    def __post_init__(self) -> None:
        if self.competitor is not None and not 0 < len(self.competitor.strip()) <= LONGEST_NAME:
            raise InputError(f"Give the competitor's name, in at most {LONGEST_NAME} characters.")
        if self.question and self.competitor is None:
            raise InputError('A question is about one company: rivalbrief run COMPETITOR --question "..."')
        if len(self.question) > LONGEST_QUESTION:
            raise InputError(f"The question is longer than {LONGEST_QUESTION} characters. Shorten it.")
        if self.audience not in ("internal", "external"):
            raise InputError(f"The audience is internal or external, not {self.audience!r}.")
        if self.as_of and not 1900 < self.as_of.year < 9000:
            raise InputError(f"--as-of {self.as_of} cannot be meant. Check the year.")

    @property
    def is_weekly(self) -> bool:
        """Only the team's own brief on the whole watchlist moves the state forward."""
        return self.competitor is None and self.audience == "internal"


@dataclass(frozen=True)
class Job:
    request: Request
    as_of: date
    watchlist: Sequence[Competitor]
    assignments: Sequence[Assignment]
    warnings: Sequence[str]

    @property
    def window(self) -> Window:
        """The window that most competitors share."""
        return mode(assignment.window for assignment in self.assignments)

    @property
    def before(self) -> date:
        return self.assignments[0].window.end + DAY


def assign(workspace: Workspace, request: Request) -> Job:
    today = date.today()
    as_of = request.as_of or today
    end = as_of - DAY if request.as_of else today
    if request.since and request.since > end:
        raise InputError(
            f"--since {request.since} is after {end}, the window's last day. Give an earlier date."
        )
    watchlist = load_watchlist(workspace.root)
    competitors, warnings = _chosen(watchlist, request.competitor)
    if end > today:
        warnings.append(f"The window runs to {end}, but today is {today}.")
    on_demand = request.competitor is not None
    days = workspace.settings.research.on_demand_days if on_demand else FIRST_RUN_DAYS
    memories = State(workspace).recall(before=as_of + DAY if on_demand and not request.as_of else as_of)
    assignments = []
    for competitor in competitors:
        memory = memories.get(competitor.slug, Memory())
        start = request.since or (None if on_demand else memory.resume) or as_of - timedelta(days)
        assignments.append(
            Assignment(
                competitor=competitor,
                window=Window(start=start, end=end),
                memory=memory.public() if request.audience == "external" else memory,
                audience=request.audience,
                on_demand=on_demand,
                question=request.question.strip(),
            )
        )
    return Job(
        request, as_of, list(dict.fromkeys([*watchlist.competitors, *competitors])), assignments, warnings
    )


def _chosen(watchlist: Watchlist, name: str | None) -> tuple[list[Competitor], list[str]]:
    if name is None:
        return list(watchlist.competitors), list(watchlist.warnings)
    if competitor := watchlist.find(name):
        return [competitor], []
    close = watchlist.close_names(name)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    name = " ".join(name.split())
    return [Competitor(name=name)], [f"{name} is not on the watchlist, so only its name was searched.{hint}"]


@contextmanager
def weekly_turn(workspace: Workspace) -> Iterator[None]:
    """Weekly runs take turns. On-demand runs never wait, since they change no state."""
    workspace.state.mkdir(exist_ok=True)
    lock = FileLock(workspace.state / "weekly.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another weekly run in this workspace to finish.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
