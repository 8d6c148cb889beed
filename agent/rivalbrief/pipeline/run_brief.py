"""One run, from the watchlist to the published brief. The CLI and `rivalbrief.run` both come here."""

import logging
from collections.abc import Sequence

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.assembly import assemble, safe_trace
from rivalbrief.pipeline.corrections.applying import apply_corrections
from rivalbrief.pipeline.corrections.briefs import publish_corrected
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.memory import remember
from rivalbrief.pipeline.period import ready_to_publish
from rivalbrief.pipeline.request import Request, assign, weekly_turn
from rivalbrief.pipeline.rerun import earlier_brief, is_draft, keep_reported
from rivalbrief.pipeline.run_battlecards import Refresh, prepare_battlecards
from rivalbrief.report.deliver import alert, deliver
from rivalbrief.report.notes import write_notes
from rivalbrief.report.publish import report_folder
from rivalbrief.research.services import Approver, open_services, require_news, span
from rivalbrief.store.corrections import load_corrections
from rivalbrief.workspace.folder import Workspace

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
    """The steps are those of docs/architecture.md."""
    if request.tools and all(workspace.settings.dials(tier).order != "react" for tier in (1, 2, 3)):
        raise InputError('Only the agent uses tools. Set a model, and leave [research] order at "react".')

    # Assign. Whatever can be refused is refused before anything is spent.
    plan = assign(workspace, request)
    plan.warnings.extend(ready_to_publish(workspace))
    edits, earlier = load_corrections(workspace.root), earlier_brief(workspace, plan)

    with (
        open_services(
            workspace,
            plan.watchlist,
            plan.before,
            as_of=plan.as_of,
            audience=request.audience,
            progress=progress,
        ) as services,
        span("rivalbrief", bool(services.chat), request.callbacks),
    ):
        require_news(services)
        services.approver, services.tools = approver, request.tools

        # Execute: search, screen, shortlist, gather, verify and merge, for each competitor.
        outcomes = research_all(services, plan.assignments, progress)
        if earlier:
            outcomes = keep_reported(services, request, earlier, edits, outcomes)

        # Rank and edit.
        brief = assemble(services, plan, outcomes, edits, is_draft(workspace, request, earlier))
        cards = Refresh()
        if request.is_weekly:
            cards = prepare_battlecards(
                services, apply_corrections(brief.report, edits).report, brief.documents
            )
        brief.report = brief.report.model_copy(update={"usage": services.budget.usage()})

    # Publish, and only then remember. `run` delivers.
    edited = publish_corrected(workspace, brief, safe_trace(services))
    if request.is_weekly:
        remember(workspace, plan.assignments, outcomes, edited)
        _warn([*write_notes(workspace, edited.report), *cards.publish(workspace)])
    return edited.report


def _warn(problems: Sequence[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
