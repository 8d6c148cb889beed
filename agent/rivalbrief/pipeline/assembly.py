"""Puts the competitors' outcomes together: the ranked report and the trace."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.state import Correction, Retrieval, Step
from rivalbrief.pipeline.corrections.applying import rank_lookalikes_lower
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.memory import with_history
from rivalbrief.pipeline.request import RunPlan
from rivalbrief.report.formatting import count
from rivalbrief.report.gaps import some_names
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.services import Services
from rivalbrief.research.writing.editor import run_editor
from rivalbrief.search.scope import UNDATED
from rivalbrief.sources.pages.stored import stored_prices
from rivalbrief.stories.top import rank_run
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.folder import Workspace


def assemble(
    services: Services,
    plan: RunPlan,
    outcomes: Sequence[Outcome],
    edits: Sequence[Correction],
    draft: bool = False,
) -> Brief:
    """Ranked, and edited by the model. The team's `edits` only lower look-alikes here."""
    settings = services.workspace.settings
    report = Report(
        kind="weekly" if plan.request.competitor is None else "on-demand",
        audience=plan.request.audience,
        draft=draft,
        as_of=plan.as_of,
        window=plan.window,
        analyst=settings.model.name or "local",
        reader=settings.model.analyst if settings.model.name else "",
        company=settings.company.name,
        sources=tuple(source.name for source in services.sources.news),
        competitors=tuple(
            _completed(outcome.report, each, services.workspace)
            for each, outcome in zip(plan.assignments, outcomes, strict=True)
        ),
        answer=outcomes[0].answer,
        withheld=tuple(each for outcome in outcomes for each in outcome.withheld),
        warnings=tuple(
            dict.fromkeys(
                [
                    *plan.warnings,
                    *_stale_archive(services, plan),
                    *services.warnings(),
                    *(warning for outcome in outcomes for warning in outcome.warnings),
                    *_left_out(services, outcomes),
                ]
            )
        ),
    )
    documents = {document.id: document for outcome in outcomes for document in outcome.documents}
    priorities = settings.company.priorities if report.audience == "internal" else ()
    report = rank_run(report, plan.watchlist, priorities=priorities, embedder=services.embedder)
    report = run_editor(rank_lookalikes_lower(report, edits, services.embedder), services)
    warnings = tuple(map(services.workspace.redact, report.warnings))
    report = report.model_copy(update={"warnings": warnings})
    return Brief(report=report, documents=documents)


def _completed(result: CompetitorReport, assignment: Assignment, workspace: Workspace) -> CompetitorReport:
    """With what the workspace has stored about the competitor."""
    result = with_history(result, assignment.memory, weekly=not assignment.on_demand)
    with suppress(InputError):  # a damaged snapshot is this competitor's gap already
        prices = stored_prices(workspace, assignment.competitor, assignment.window.end)
        return result.model_copy(update={"prices": prices})
    return result


def safe_trace(services: Services) -> list[Step]:
    """The trace, without keys and without instructions that a dropped title may hold."""
    steps = services.budget.trace
    for place, step in enumerate(steps):
        if isinstance(step, Retrieval):
            drops = tuple(drop.model_copy(update={"title": prompt_line(drop.title)}) for drop in step.drops)
            steps[place] = step.model_copy(
                update={"error": services.workspace.redact(step.error), "drops": drops}
            )
    return steps


def _stale_archive(services: Services, plan: RunPlan) -> Iterator[str]:
    if not services.sources.archive or len(services.sources.news) > 1:
        return
    newest = services.sources.archive.newest(plan.window.end)
    if newest is None or newest < plan.window.start:
        state = (
            f"its newest article is from {newest}" if newest else "it has no article that is dated earlier"
        )
        yield f"The archive is the only source and has nothing from these days: {state}."


def _left_out(services: Services, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Articles that may hold news, and that no analyst saw."""
    steps = (step for step in services.budget.trace if isinstance(step, Retrieval))
    undated = {drop.url: step.competitor for step in steps for drop in step.drops if drop.reason == UNDATED}
    if undated:
        whom = some_names(list(dict.fromkeys(undated.values())))
        yield f"Left out for want of a date: {count(len(undated), 'article')} found for {whom}."
    if crowded := [each for each in outcomes if each.surplus and each.report.events]:
        articles = count(sum(each.surplus for each in crowded), "less relevant article")
        whom = some_names([each.report.name for each in crowded])
        yield f"Left out by research.max_articles: {articles} on {whom}."
