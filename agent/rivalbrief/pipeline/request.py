"""What the user asked for, the plan that is made from it, and the lock that weekly runs share."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from statistics import mode
from typing import Any

from filelock import FileLock, Timeout

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.pipeline.corrections.briefs import brief_dates, update_state
from rivalbrief.pipeline.memory import FIRST_RUN_DAYS, restore_state, unsent_draft_warnings
from rivalbrief.report.output_folder import check_owner
from rivalbrief.research.assignment import Assignment
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.state import State
from rivalbrief.text.dates import check_year
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import Watchlist

DAY = timedelta(1)
LONGEST_NAME = 200
LONGEST_QUESTION = 1_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What the user asked for. Arguments that cannot be meant raise `InputError`."""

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
        check_year("--as-of", self.as_of)
        check_year("--since", self.since)

    @property
    def is_weekly(self) -> bool:
        """Whether this is the team's own brief on the whole watchlist, which alone updates the state."""
        return self.competitor is None and self.audience == "internal"

    @property
    def last_day(self) -> date:
        """The last day whose articles are visible: the day before `as_of`, or else today."""
        return self.as_of - DAY if self.as_of else date.today()


@dataclass(frozen=True)
class RunPlan:
    """A request with its dates and competitors worked out."""

    request: Request
    as_of: date
    last_day: date
    """The last day whose articles the run may see."""
    watchlist: Watchlist
    competitors: Sequence[Competitor]
    """The watchlist's competitors, and the requested one if it is not among them."""
    warnings: list[str]
    assignments: Sequence[Assignment] = ()

    @property
    def window(self) -> Window:
        """The window that most assignments share."""
        return mode(assignment.window for assignment in self.assignments)


def parse_day(value: date | str | None) -> date | None:
    """Return a date, a datetime or ISO text as a date. None stays None."""
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime) else value
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise InputError(f"{value!r} is not a date. Write it like 2026-03-16.") from None


def plan_run(workspace: Workspace, request: Request, last_day: date | None = None) -> RunPlan:
    """Work out a request's dates and read the watchlist. The plan has no assignments yet."""
    last_day = last_day or request.last_day
    if request.since and request.since > last_day:
        raise InputError(
            f"--since {request.since} is after {last_day}, the last day searched. Give an earlier date."
        )
    watchlist = workspace.watchlist()
    brief_dates(workspace)  # records any brief of an earlier release, before its draft mark is needed
    update_state(workspace, BriefRecords(workspace).unpublished_dates())  # after a killed correction
    as_of = request.as_of or date.today()
    return RunPlan(request, as_of, last_day, watchlist, watchlist.competitors, warnings=[])


def add_assignments(workspace: Workspace, plan: RunPlan) -> RunPlan:
    """Return the plan with an assignment for every requested competitor: its window and its memory.

    A missing state is rebuilt from the published briefs first.
    """
    request, today = plan.request, date.today()
    requested, warnings = _requested_competitors(plan.watchlist, request.competitor)
    if plan.last_day > today:
        warnings.append(f"The window runs to {plan.last_day}, but today is {today}.")
    check_owner(workspace)
    warnings += restore_state(workspace)
    if request.is_weekly:
        warnings += unsent_draft_warnings(workspace, plan.as_of)

    on_demand = request.competitor is not None
    days = workspace.settings.research.on_demand_days if on_demand else FIRST_RUN_DAYS
    default_start = request.since or plan.as_of - timedelta(days)
    if on_demand:
        forgotten_from = plan.last_day + DAY
    elif request.is_weekly:
        forgotten_from = plan.as_of  # so that running a date again gives the same brief
    else:
        forgotten_from = default_start + DAY  # an external brief covers its whole window, reported or not
    competitors = list(dict.fromkeys([*plan.competitors, *requested]))
    memories = State(workspace).recall(competitors, forgotten_from, default_start, only=requested)

    resumes = request.is_weekly and not request.since
    assignments = []
    for competitor in requested:
        memory = memories[competitor.slug]
        start = memory.resume if resumes and memory.resume else default_start
        assignments.append(
            Assignment(
                competitor=competitor,
                window=Window(start=start, end=plan.last_day),
                memory=memory,
                audience=request.audience,
                on_demand=on_demand,
                question=request.question.strip(),
                since=request.since,
            )
        )
    return replace(plan, competitors=competitors, assignments=assignments, warnings=warnings)


def _requested_competitors(watchlist: Watchlist, name: str | None) -> tuple[list[Competitor], list[str]]:
    """Return the named competitor, or else the whole watchlist, and any warnings about the choice."""
    if name is None:
        return list(watchlist.competitors), list(watchlist.warnings)
    if competitor := watchlist.find(name):
        return [competitor], []
    close = watchlist.close_names(name)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    name = " ".join(name.split())
    return [Competitor(name=name)], [f"{name} is not on the watchlist, so only its name was searched.{hint}"]


@contextmanager
def weekly_lock(workspace: Workspace) -> Iterator[None]:
    """Hold the lock that lets one weekly run, or one publication of corrections, go on at a time.

    On-demand runs never take it, since they change no state.
    """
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
