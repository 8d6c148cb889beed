"""`rivalbrief doctor`: proves that each part of a run works, by using it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date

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
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.report.output_folder import check_owner
from rivalbrief.report.publish import check_output
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import require_news
from rivalbrief.research.state import ResearchState
from rivalbrief.schedule import next_fire
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace


def examine(workspace: Workspace, progress: Progress) -> list[Check]:
    """Check the sources, model, state, templates, output folder and schedule, and return the results.

    A check that fails stops no other. Requests are tried once, and keys are redacted from the results.
    """
    limits = workspace.settings.limits.model_copy(update={"attempts": 1})
    workspace = replace(workspace, settings=workspace.settings.model_copy(update={"limits": limits}))
    checks = []
    try:
        for check in _check_sources(workspace.without_model(), progress):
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


def _check_sources(workspace: Workspace, progress: Progress) -> Iterator[Check]:
    """Yield the checks of the watchlist, news sources, exports, notes and semantic search."""
    watchlist = workspace.watchlist()
    competitors = sorted(watchlist.competitors, key=lambda rival: rival.tier)
    yield Check(
        name="watchlist", status="ok", detail=f"{len(competitors)} competitors in {watchlist.path.name}."
    )
    yield from _warning_checks("watchlist", watchlist.warnings)
    today = date.today()
    with open_run(workspace, Request(as_of=today + DAY), "read", progress) as run:
        services = run.services
        yield from (check_news(services, source, competitors) for source in services.sources.news)
        yield from _warning_checks("news", services.sources.warnings)
        yield from check_archive(services, competitors)
        states = [
            ResearchState(services, Assignment(competitor=rival, window=Window(start=today, end=today)))
            for rival in competitors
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
    warnings = _warning_checks("templates", unused)
    return [Check(name="templates", status="ok", detail="They render."), *warnings]


def _check_output(workspace: Workspace) -> str:
    check_output(workspace)
    check_owner(workspace)
    return f"{workspace.output} can be written."


def _attempt(name: str, probe: Callable[[], str]) -> Check:
    """Run a probe, and return a passed check with its text or a failed one with its error."""
    try:
        return Check(name=name, status="ok", detail=probe())
    except RivalbriefError as error:
        return Check(name=name, status="failed", detail=str(error))


def _warning_checks(name: str, warnings: Iterable[str]) -> list[Check]:
    return [Check(name=name, status="warning", detail=warning) for warning in warnings]
