"""The one way to open a run, and the one way to finish it.

Every command that researches or reads a workspace's sources gets its plan and its services from `open_run`.
Nothing else calls `open_services`, so a run holds only what its audience may see: see `research/gate.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from typing import Literal

from rivalbrief.domain.news import Event
from rivalbrief.domain.state import Progress, Retrieval, Step, no_progress
from rivalbrief.pipeline.corrections.applying import Corrected, apply_corrections
from rivalbrief.pipeline.corrections.briefs import (
    Brief,
    corrections_in_force,
    publish_and_record,
    with_current_answers,
)
from rivalbrief.pipeline.corrections.recaps import publish_new_recap
from rivalbrief.pipeline.request import DAY, Request, RunPlan, add_assignments, plan_run
from rivalbrief.report.output_folder import claim_output
from rivalbrief.report.publish import check_output, publish
from rivalbrief.report.templates import Templates
from rivalbrief.research.gate import corrections_for
from rivalbrief.research.services import Services, open_services
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.folder import Workspace

Purpose = Literal["read", "research", "publish"]


@dataclass(frozen=True)
class Run:
    """An open run: its plan, and the sources, stores and models that carry it out."""

    plan: RunPlan
    services: Services
    close: Callable[[], None]
    """Closes the services, for a run that ends before its `with` block does."""

    @property
    def workspace(self) -> Workspace:
        """The workspace that the run was opened on."""
        return self.services.workspace

    def redacted(self, messages: Iterable[str]) -> tuple[str, ...]:
        """Return the messages without keys, passwords or repeats."""
        return tuple(dict.fromkeys(map(self.workspace.redact, messages)))


@contextmanager
def open_run(
    workspace: Workspace,
    request: Request,
    purpose: Purpose,
    progress: Progress = no_progress,
    *,
    last_day: date | None = None,
) -> Iterator[Run]:
    """Plan a request and open its services, for the request's audience and date.

    Each `purpose` adds to the one before it:

    - "read" opens the sources, notes and exports.
    - "research" also gives every requested competitor an assignment, with what earlier briefs reported.
    - "publish" also checks the templates and claims the output folder, before anything is spent.

    `last_day` is for work on a published brief, whose window is already fixed.
    """
    plan = plan_run(workspace, request, last_day)
    if purpose != "read":
        plan = add_assignments(workspace, plan)
    if purpose == "publish":
        plan.warnings.extend(Templates(workspace).check())
        check_output(workspace)
        claim_output(workspace)
    with ExitStack() as stack:
        services = stack.enter_context(
            open_services(
                workspace,
                plan.competitors,
                plan.last_day + DAY,
                as_of=plan.as_of,
                audience=request.audience,
                progress=progress,
            )
        )
        assignments = [
            assignment.model_copy(update={"memory": services.gate.memory(assignment.memory)})
            for assignment in plan.assignments
        ]
        yield Run(replace(plan, assignments=assignments), services, stack.close)


def finish_run(run: Run, brief: Brief) -> Corrected:
    """Add the run's warnings and usage to its report, close the services, and publish the report.

    Returns the report as published, with its folder, and the events that corrections dropped from it.
    """
    warnings = run.redacted([*run.plan.warnings, *run.services.warnings(), *brief.report.warnings])
    report = brief.report.model_copy(update={"warnings": warnings, "usage": run.services.budget.usage()})
    trace = _redacted_trace(run)
    run.close()
    if report.is_weekly:
        return publish_and_record(run.workspace, Brief(report=report, documents=brief.documents), trace)
    if report.recap:
        return publish_new_recap(run.workspace, Brief(report=report, documents=brief.documents), trace)
    dropped: list[Event] = []
    # Battlecards take reported events from the state, which holds them already corrected.
    if report.kind in ("weekly", "on-demand"):
        corrections = corrections_for(report.audience, corrections_in_force(run.workspace))
        report, dropped, *_ = apply_corrections(report, corrections)
        report = with_current_answers(run.workspace, report)
    folder = publish(run.workspace, report, brief.documents, trace)
    return Corrected(report.model_copy(update={"folder": folder}), dropped)


def _redacted_trace(run: Run) -> list[Step]:
    """Return the run's trace without keys, and without instructions that a dropped title may hold."""
    steps: list[Step] = []
    for step in run.services.budget.trace:
        if isinstance(step, Retrieval):
            drops = tuple(drop.model_copy(update={"title": prompt_line(drop.title)}) for drop in step.drops)
            step = step.model_copy(update={"error": run.workspace.redact(step.error), "drops": drops})
        steps.append(step)
    return steps
