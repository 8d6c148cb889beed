"""Combines the competitors' outcomes into one ranked report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Window
from rivalbrief.domain.state import Correction, Retrieval
from rivalbrief.pipeline.alerts.marking import with_alert_marks
from rivalbrief.pipeline.corrections.briefs import Brief
from rivalbrief.pipeline.corrections.teaching import apply_lessons, verdicts_on
from rivalbrief.pipeline.lifecycle import Run
from rivalbrief.report.formatting import count
from rivalbrief.report.gaps import some_names
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.follow_up import FollowUp
from rivalbrief.research.services import Services
from rivalbrief.research.writing.editor import run_editor
from rivalbrief.search.scope import UNDATED
from rivalbrief.sources.pages.stored import stored_prices
from rivalbrief.stories.top import rank_run
from rivalbrief.workspace.folder import Workspace


def assemble(
    run: Run,
    outcomes: Sequence[Outcome],
    corrections: Sequence[Correction] = (),
    draft: bool = False,
    led: Mapping[str, str] | None = None,
) -> Brief:
    """Combine the competitors' outcomes into one report, rank its events, and have the agent edit it.

    `corrections` only teach it which kinds of move are wanted. They are applied when it is published.
    `led` is given for a recap: see `run_editor`.
    """
    plan, services, settings = run.plan, run.services, run.workspace.settings
    plan.warnings.extend(_stale_archive_warnings(services, plan.window))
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
            _with_prices(outcome.report, assignment, run.workspace)
            for assignment, outcome in zip(plan.assignments, outcomes, strict=True)
        ),
        answer=outcomes[0].answer,
        withheld=tuple(claim for outcome in outcomes for claim in outcome.withheld),
        warnings=tuple(_unread_article_warnings(services, outcomes)),
    )
    priorities = settings.company.priorities
    report = rank_run(report, plan.competitors, priorities=priorities, embedder=services.embedder)
    report = apply_lessons(report, corrections, services)
    # A dossier has had an agent of its own, and a recap tells only what is on record.
    is_week = report.kind == "weekly" and led is None
    researched = zip(plan.assignments, outcomes, strict=True) if is_week else ()
    follow_up = FollowUp(services, researched, partial(verdicts_on, report, corrections, services))
    report = run_editor(report, services, follow_up, led)
    if is_week and report.is_weekly:
        report = with_alert_marks(run, report)
    documents = {document.id: document for outcome in outcomes for document in outcome.documents}
    cited = (quote.document for event in report.events for quote in event.quotes)
    documents |= {
        article_id: follow_up.articles[article_id]
        for article_id in cited
        if article_id not in documents and article_id in follow_up.articles
    }
    return Brief(report=report, documents=documents)


def _with_prices(result: CompetitorReport, assignment: Assignment, workspace: Workspace) -> CompetitorReport:
    """Return a competitor's report with the prices that its stored page snapshots show."""
    with suppress(InputError):  # a damaged snapshot is this competitor's gap already
        prices = stored_prices(workspace, assignment.competitor, assignment.window.end)
        return result.model_copy(update={"prices": prices})
    return result


def _stale_archive_warnings(services: Services, window: Window) -> Iterator[str]:
    """Yield a warning if the archive is the only source and ends before the window begins."""
    if not services.sources.archive or len(services.sources.news) > 1:
        return
    newest = services.sources.archive.newest(window.end)
    if newest is None or newest < window.start:
        state = (
            f"its newest article is from {newest}" if newest else "it has no article that is dated earlier"
        )
        yield f"The archive is the only source and has nothing from these days: {state}."


def _unread_article_warnings(services: Services, outcomes: Sequence[Outcome]) -> Iterator[str]:
    """Yield warnings about articles that no analyst read: undated ones, and those past the limit."""
    steps = (step for step in services.budget.trace if isinstance(step, Retrieval))
    undated = {drop.url: step.competitor for step in steps for drop in step.drops if drop.reason == UNDATED}
    if undated:
        names = some_names(list(dict.fromkeys(undated.values())))
        yield f"Left out for want of a date: {count(len(undated), 'article')} found for {names}."
    if crowded := [outcome for outcome in outcomes if outcome.surplus and outcome.report.events]:
        articles = count(sum(outcome.surplus for outcome in crowded), "less relevant article")
        names = some_names([outcome.report.name for outcome in crowded])
        yield f"Left out by research.max_articles: {articles} on {names}."
