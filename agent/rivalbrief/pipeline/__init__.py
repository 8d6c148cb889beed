"""One run, from the watchlist to the published brief. The CLI and `rivalbrief.run` both come here."""

import logging
from collections.abc import Sequence

from rivalbrief.domain.errors import RivalbriefError, explain
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.report import Report
from rivalbrief.pipeline.assembly import assemble, safe_trace
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.memory import week_of
from rivalbrief.pipeline.request import Request, assign, weekly_turn
from rivalbrief.report.deliver import alert, deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.ownership import claim_output
from rivalbrief.report.publish import check_output, publish, report_folder
from rivalbrief.report.templates import Templates
from rivalbrief.research.services import Approver, open_services, require_news
from rivalbrief.store.state import State
from rivalbrief.verify.record import load_report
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
    _warn(deliver(workspace, report, report_folder(workspace, report)))
    return report


def _write_brief(
    workspace: Workspace, request: Request, progress: Progress, approver: Approver | None
) -> Report:
    plan = assign(workspace, request)
    Templates(workspace).check()
    check_output(workspace)
    claim_output(workspace)
    with open_services(
        workspace, plan.watchlist, plan.before, as_of=plan.as_of, audience=request.audience, progress=progress
    ) as services:
        require_news(services)
        services.approver = approver
        outcomes = research_all(services, plan.assignments, progress)
        report = assemble(services, plan, outcomes)
    documents = {document.id: document for outcome in outcomes for document in outcome.documents}
    if request.is_weekly:
        _keep_a_better_brief(workspace, report)
    folder = publish(workspace, report, documents, safe_trace(services))
    if request.is_weekly:
        late_days = workspace.settings.research.late_days
        weeks = {
            result.slug: week_of(
                result, result.events, outcome.dealt_with, each.memory.figures, plan.as_of, late_days
            )
            for each, result, outcome in zip(plan.assignments, report.competitors, outcomes, strict=True)
        }
        State(workspace).remember(report.as_of, weeks)
        _warn(write_notes(workspace, report))
    return report.model_copy(update={"folder": folder})


def _keep_a_better_brief(workspace: Workspace, report: Report) -> None:
    """Running a date again must not replace news with a gap."""
    folder = report_folder(workspace, report)
    blank = [each for each in report.competitors if not each.complete and not each.events]
    told = (
        {each.slug for each in load_report(folder).competitors if each.events}
        if blank and folder.is_dir()
        else ()
    )
    if lost := next((each for each in blank if each.slug in told), None):
        raise RivalbriefError(
            f"{folder} has news on {lost.name} that this run could not check, so it was kept. "
            f"{lost.problems[0].rstrip('.')}. Fix that, or delete the folder to have it replaced."
        )


def _warn(problems: Sequence[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
