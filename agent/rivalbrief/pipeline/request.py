"""Turns what the user asked for into one assignment for each competitor."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from statistics import mode
from typing import Any

from filelock import FileLock, Timeout

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.pipeline.memory import FIRST_RUN_DAYS, restore_state, unsent_draft
from rivalbrief.report.output_folder import check_owner
from rivalbrief.research.assignment import Assignment
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import Watchlist

DAY = timedelta(1)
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
    draft: bool = False
    tools: Sequence[Any] = ()
    """LangChain tools for the main agent, beside its own."""
    callbacks: Sequence[Any] = ()
    """LangChain callback handlers, which see every call of the run."""

    def __post_init__(self) -> None:
        if self.competitor is not None and not 0 < len(self.competitor.strip()) <= LONGEST_NAME:
            raise InputError(f"Give the competitor's name, in at most {LONGEST_NAME} characters.")
        if self.question and self.competitor is None:
            raise InputError('A question is about one company: rivalbrief run COMPETITOR --question "..."')
        if len(self.question) > LONGEST_QUESTION:
            raise InputError(f"The question is longer than {LONGEST_QUESTION} characters. Shorten it.")
        if self.audience not in ("internal", "external"):
            raise InputError(f"The audience is internal or external, not {self.audience!r}.")
        if self.draft and not self.is_weekly:
            raise InputError(
                "Only the team's weekly brief is sent, so only it can be a draft. Leave out --draft."
            )
        for flag, day in (("--as-of", self.as_of), ("--since", self.since)):
            if day and not 1900 < day.year < 9000:
                raise InputError(f"{flag} {day} cannot be meant. Check the year.")

    @property
    def is_weekly(self) -> bool:
        """Only the team's own brief on the whole watchlist moves the state forward."""
        return self.competitor is None and self.audience == "internal"


@dataclass(frozen=True)
class RunPlan:
    request: Request
    as_of: date
    watchlist: Sequence[Competitor]
    assignments: Sequence[Assignment]
    warnings: list[str]

    @property
    def window(self) -> Window:
        """The window that most competitors share."""
        return mode(assignment.window for assignment in self.assignments)

    @property
    def before(self) -> date:
        return self.assignments[0].window.end + DAY


def parse_day(value: date | str | None) -> date | None:
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime) else value
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise InputError(f"{value!r} is not a date. Write it like 2026-03-16.") from None


def assign(workspace: Workspace, request: Request) -> RunPlan:
    today = date.today()
    as_of = request.as_of or today
    end = as_of - DAY if request.as_of else today
    if request.since and request.since > end:
        raise InputError(
            f"--since {request.since} is after {end}, the window's last day. Give an earlier date."
        )
    watchlist = workspace.watchlist()
    competitors, warnings = _chosen(watchlist, request.competitor)
    if end > today:
        warnings.append(f"The window runs to {end}, but today is {today}.")
    on_demand = request.competitor is not None
    days = workspace.settings.research.on_demand_days if on_demand else FIRST_RUN_DAYS
    first = request.since or as_of - timedelta(days)
    if on_demand:
        forgotten_from = end + DAY
    elif request.is_weekly:
        forgotten_from = as_of  # so that running a date again gives the same brief
    else:
        forgotten_from = first + DAY  # an external brief tells its whole window, told before or not
    everyone = list(dict.fromkeys([*watchlist.competitors, *competitors]))
    check_owner(workspace)
    warnings += restore_state(workspace)
    warnings += unsent_draft(workspace, as_of) if request.is_weekly else []
    memories = State(workspace).recall(everyone, forgotten_from, first, only=competitors)
    assignments = []
    for competitor in competitors:
        memory = memories[competitor.slug]
        start = memory.resume if memory.resume and request.is_weekly and not request.since else first
        assignments.append(
            Assignment(
                competitor=competitor,
                window=Window(start=start, end=end),
                memory=memory,
                audience=request.audience,
                on_demand=on_demand,
                question=request.question.strip(),
                since=request.since,
            )
        )
    return RunPlan(request, as_of, everyone, assignments, warnings)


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
    if not workspace.state.is_dir():
        workspace.watchlist()  # nothing is left behind in a folder that is no workspace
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
