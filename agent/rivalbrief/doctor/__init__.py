"""`rivalbrief doctor`: proves that each part of a run works, by using it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import date, timedelta

from rivalbrief.doctor.probes import (
    Check,
    check_archive,
    check_market,
    check_model,
    check_news,
    check_notes,
    check_semantic_search,
)
from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.domain.scope import Window
from rivalbrief.domain.state import Progress
from rivalbrief.report.output_folder import check_owner
from rivalbrief.report.publish import check_output
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import open_services, require_news
from rivalbrief.research.state import ResearchState
from rivalbrief.schedule import next_fire
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace


def examine(workspace: Workspace, progress: Progress) -> list[Check]:
    """Every check. One that fails stops no other."""
    limits = workspace.settings.limits.model_copy(update={"attempts": 1})
    workspace = replace(workspace, settings=workspace.settings.model_copy(update={"limits": limits}))
    checks = []
    try:
        for check in _retrieval(workspace.without_model(), progress):
            checks.append(check)
    except RivalbriefError as error:
        checks.append(Check(name="sources", status="failed", detail=str(error)))
    checks += [
        check_model(workspace),
        _attempt("state", lambda: f"It remembers {len(State(workspace).briefs())} weekly briefs."),
        *_check_templates(workspace),
        _attempt("output", lambda: _check_output(workspace)),
        _attempt(
            "schedule", lambda: f"Next due {next_fire(workspace.settings.schedule):%A %Y-%m-%d %H:%M %Z}."
        ),
    ]
    return [
        check.model_copy(update={key: workspace.redact(getattr(check, key)) for key in ("detail", "address")})
        for check in checks
    ]


def _retrieval(workspace: Workspace, progress: Progress) -> Iterator[Check]:
    watchlist = workspace.watchlist()
    competitors = sorted(watchlist.competitors, key=lambda each: each.tier)
    yield Check(
        name="watchlist", status="ok", detail=f"{len(competitors)} competitors in {watchlist.path.name}."
    )
    yield from (Check(name="watchlist", status="warning", detail=each) for each in watchlist.warnings)
    today = date.today()
    with open_services(workspace, competitors, today + timedelta(1), progress=progress) as services:
        yield from (check_news(services, source, competitors) for source in services.sources.news)
        yield from (Check(name="news", status="warning", detail=each) for each in services.sources.warnings)
        yield from check_archive(services, competitors)
        states = [
            ResearchState(services, Assignment(competitor=each, window=Window(start=today, end=today)))
            for each in competitors
        ]
        yield from check_market(services, states)
        yield from check_notes(states[0])
        yield check_semantic_search(services)
        require_news(services)


def _check_templates(workspace: Workspace) -> list[Check]:
    try:
        unused = Templates(workspace).check()
    except RivalbriefError as error:
        return [Check(name="templates", status="failed", detail=str(error))]
    warnings = [Check(name="templates", status="warning", detail=each) for each in unused]
    return [Check(name="templates", status="ok", detail="They render."), *warnings]


def _check_output(workspace: Workspace) -> str:
    check_output(workspace)
    check_owner(workspace)
    return f"{workspace.output} can be written."


def _attempt(name: str, probe: Callable[[], str]) -> Check:
    try:
        return Check(name=name, status="ok", detail=probe())
    except RivalbriefError as error:
        return Check(name=name, status="failed", detail=str(error))
