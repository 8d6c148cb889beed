"""Writes the weekly brief, an external brief or a dossier, for `rivalbrief run` and `rivalbrief.run`."""

import logging
from collections.abc import Sequence

from rivalbrief.domain.errors import InputError, RivalbriefError, explain
from rivalbrief.domain.report import Report
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.assembly import assemble
from rivalbrief.pipeline.card_text import card_warnings
from rivalbrief.pipeline.corrections.applying import apply_corrections
from rivalbrief.pipeline.executor import research_all
from rivalbrief.pipeline.lifecycle import finish_run, open_run
from rivalbrief.pipeline.memory import remember, with_history
from rivalbrief.pipeline.request import Request, weekly_lock
from rivalbrief.pipeline.rerun import earlier_brief, is_draft, keep_reported
from rivalbrief.pipeline.run_battlecards import Refresh, prepare_battlecards
from rivalbrief.pipeline.run_compare import with_changed_cells
from rivalbrief.pipeline.run_corrections import publish_changes
from rivalbrief.pipeline.run_suggest import with_unwatched
from rivalbrief.report.deliver import alert, deliver, owe_brief
from rivalbrief.report.notes import write_notes
from rivalbrief.report.publish import report_folder
from rivalbrief.research.services import Approver, require_news, span
from rivalbrief.sources.pages import refresh_our_page
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.corrections import load_corrections
from rivalbrief.workspace.folder import Workspace

log = logging.getLogger(__name__)


def run(
    workspace: Workspace, request: Request, progress: Progress = no_progress, approver: Approver | None = None
) -> Report:
    """Write and publish the requested brief, and return its report.

    The team's weekly brief is also delivered, unless it is a draft. If that run fails, an alert is sent.
    """
    if not request.is_weekly:
        return _write_brief(workspace, request, progress, approver)
    try:
        with weekly_lock(workspace):
            report = _write_brief(workspace, request, progress, approver)
            report = _with_waiting_corrections(workspace, report)
    except Exception as error:
        _warn(alert(workspace, explain(error)))
        raise
    undelivered = deliver(workspace, report, report_folder(workspace, report))
    _warn(undelivered)
    return report.model_copy(update={"undelivered": tuple(undelivered)})


def _write_brief(
    workspace: Workspace, request: Request, progress: Progress, approver: Approver | None
) -> Report:
    """Research, rank and publish a brief, and record a weekly one in the state.

    The steps are those of docs/architecture.md.
    """
    if request.tools and not workspace.settings.uses_agent:
        raise InputError('Only the agent uses tools. Set a model, and leave [research] order at "react".')

    # Assign: every competitor gets its window and its memory.
    with open_run(workspace, request, "publish", progress) as opened:
        plan, services = opened.plan, opened.services
        corrections, earlier = load_corrections(workspace.root), earlier_brief(workspace, plan)
        with span("rivalbrief", bool(services.chat), request.callbacks):
            require_news(services)
            services.approver, services.tools = approver, request.tools

            # Execute: search, screen, shortlist, gather, verify and merge, for each competitor.
            outcomes = research_all(services, plan.assignments, progress)
            if request.is_weekly:
                outcomes = list(with_changed_cells(opened, outcomes))
            if earlier:
                outcomes = keep_reported(services, request, earlier, corrections, outcomes)
            outcomes = list(map(with_history, outcomes, plan.assignments))

            # Rank and edit. The battlecards are written here so that their cost counts in the brief's usage.
            brief = assemble(opened, outcomes, corrections, is_draft(workspace, plan))
            cards = Refresh()
            if request.is_weekly:
                brief = with_unwatched(brief, services, corrections)
                weekly = apply_corrections(brief.report, corrections).report
                plan.warnings.extend(refresh_our_page(workspace, plan.last_day))
                cards = prepare_battlecards(services, weekly, brief.documents)

        # Publish, and only then remember. `run` delivers.
        published = finish_run(opened, brief)
    if request.is_weekly:
        owe_brief(workspace, published.report)
        remember(workspace, plan.assignments, outcomes, published)
        _warn([*write_notes(workspace, published.report), *cards.publish(workspace, published.report)])
        _warn(card_warnings(workspace, published.report))
    return published.report


def _with_waiting_corrections(workspace: Workspace, report: Report) -> Report:
    """Publish the corrections that were interrupted or made during the run, and return the run's report.

    If those of an earlier brief cannot be published, this brief still goes out.
    """
    for as_of in BriefRecords(workspace).unpublished_dates():
        try:
            published, warnings = publish_changes(workspace, as_of)
        except RivalbriefError as error:
            if as_of == report.as_of:
                raise
            published, warnings = report, [f"The brief of {as_of} does not show its corrections: {error}"]
        _warn(warnings)
        if as_of == report.as_of:
            report = published
    return report


def _warn(problems: Sequence[str]) -> None:
    for problem in problems:
        log.warning("%s", problem)
