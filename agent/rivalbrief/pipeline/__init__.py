"""One run, from the watchlist to the published brief. The CLI and `rivalbrief.run` both come here."""

import logging
from collections.abc import Sequence

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.memory import Week
from rivalbrief.domain.news import Event
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.assembly import assemble, safe_trace
from rivalbrief.pipeline.battlecard import Refresh, prepare_battlecards
from rivalbrief.pipeline.briefs import Brief, publish_edited
from rivalbrief.pipeline.edits import apply_edits
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.memory import week_of
from rivalbrief.pipeline.request import Request, RunPlan, assign, weekly_turn
from rivalbrief.pipeline.rerun import earlier_brief, keep_told, refuse_a_worse_brief
from rivalbrief.report.deliver import alert, deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.ownership import claim_output
from rivalbrief.report.publish import check_output, report_folder
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.services import Approver, open_services, require_news
from rivalbrief.research.tracing import span
from rivalbrief.store.edits import load_edits
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace

__all__ = ["Request", "run"]

log = logging.getLogger(__name__)


def run(
    workspace: Workspace, request: Request, progress: Progress = no_progress, approver: Approver | None = None
) -> Report:
    """Write the brief. For the team's weekly one, also tell them of it, or of the failure."""
    if not request.is_weekly:
        return _write_brief(workspace, request, progress, approver)
    try:
        with weekly_turn(workspace):
            report = _write_brief(workspace, request, progress, approver)
    except Exception as error:
        _warn(alert(workspace, explain(error)))
        raise
    if not report.draft:
        _warn(deliver(workspace, report, report_folder(workspace, report)))
    return report


def _write_brief(
    workspace: Workspace, request: Request, progress: Progress, approver: Approver | None
) -> Report:
    if request.tools and all(workspace.settings.dials(tier).order != "react" for tier in (1, 2, 3)):
        raise InputError('Only the agent uses tools. Set a model, and leave [research] order at "react".')
    plan = assign(workspace, request)
    plan.warnings.extend(Templates(workspace).check())
    check_output(workspace)
    claim_output(workspace)
    edits, earlier = load_edits(workspace.root), earlier_brief(workspace, plan)
    with open_services(
        workspace, plan.watchlist, plan.before, as_of=plan.as_of, audience=request.audience, progress=progress
    ) as services:
        require_news(services)
        services.approver, services.tools = approver, request.tools
        with span("rivalbrief", bool(services.chat), request.callbacks):
            outcomes = research_all(services, plan.assignments, progress)
            if earlier:
                refuse_a_worse_brief(earlier, outcomes, services.budget.trace)
                outcomes = keep_told(earlier, plan.watchlist, outcomes, services.embedder)
            brief, cards = assemble(services, plan, outcomes, edits), Refresh()
            if request.is_weekly:
                brief.report = brief.report.model_copy(
                    update={"draft": _is_held(workspace, request, earlier)}
                )
                cards = prepare_battlecards(
                    services, apply_edits(brief.report, edits).report, brief.documents
                )
                brief.report = brief.report.model_copy(update={"usage": services.budget.usage()})
    report, dropped = publish_edited(workspace, brief, safe_trace(services))
    if request.is_weekly:
        State(workspace).remember(plan.as_of, _weeks(workspace, plan, report, dropped, outcomes))
        _warn([*write_notes(workspace, report), *cards.publish(workspace)])
    return report


def _is_held(workspace: Workspace, request: Request, earlier: Brief | None) -> bool:
    """A draft stays one, however often it is run, until it is sent."""
    return request.draft or workspace.settings.delivery.hold or bool(earlier and earlier.report.draft)


def _weeks(
    workspace: Workspace, plan: RunPlan, report: Report, dropped: Sequence[Event], outcomes: Sequence[Outcome]
) -> dict[str, Week]:
    late_days, weeks = workspace.settings.research.late_days, {}
    for assignment, result, outcome in zip(plan.assignments, report.competitors, outcomes, strict=True):
        events = [*result.events, *(each for each in dropped if each.competitor == result.name)]
        known = assignment.memory.figures
        weeks[result.slug] = week_of(result, events, outcome.dealt_with, known, plan.as_of, late_days)
    return weeks


def _warn(problems: Sequence[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
