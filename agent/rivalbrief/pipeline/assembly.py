"""Puts the competitors' outcomes together: the report, the trace, and what next week must know."""

from collections.abc import Iterator, Sequence
from datetime import date

from rivalbrief.analysts.advisor import advise
from rivalbrief.domain.memory import Week
from rivalbrief.domain.report import Report
from rivalbrief.domain.trace import Retrieval, Step
from rivalbrief.pipeline.request import Job
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.case import one_line
from rivalbrief.research.desk import Desk
from rivalbrief.stories.figures import unrecorded


def assemble(desk: Desk, job: Job, outcomes: Sequence[Outcome]) -> Report:
    settings = desk.workspace.settings
    report = Report(
        kind="weekly" if job.request.competitor is None else "on-demand",
        audience=job.request.audience,
        as_of=job.as_of,
        window=job.window,
        analyst=settings.model.name or "local",
        company=settings.company.name,
        sources=tuple(source.name for source in desk.sources.news),
        competitors=tuple(outcome.report for outcome in outcomes),
        answer=outcomes[0].answer,
        withheld=tuple(each for outcome in outcomes for each in outcome.withheld),
        warnings=tuple(dict.fromkeys([*job.warnings, *_stale_archive(desk, job), *desk.warnings()])),
    )
    if model := desk.conversation(desk.ledger.account("")):
        report = advise(report, settings.company, model)
    warnings = tuple(map(desk.workspace.redact, report.warnings))
    return report.model_copy(update={"warnings": warnings, "usage": desk.ledger.usage()})


def safe_trace(desk: Desk) -> list[Step]:
    """The trace, without keys and without instructions that a dropped title may hold."""
    steps = desk.ledger.trace
    for place, step in enumerate(steps):
        if isinstance(step, Retrieval):
            drops = tuple(drop.model_copy(update={"title": one_line(drop.title)}) for drop in step.drops)
            steps[place] = step.model_copy(
                update={"error": desk.workspace.redact(step.error), "drops": drops}
            )
    return steps


def remembered(job: Job, report: Report, outcomes: Sequence[Outcome]) -> dict[str, Week]:
    """Each competitor's week, by slug. One with a gap resumes where it began."""
    weeks = {}
    for assignment, result, outcome in zip(job.assignments, report.competitors, outcomes, strict=True):
        start = result.window.start
        weeks[result.slug] = Week(
            start=start,
            resume=min(job.as_of, date.today()) if result.complete else start,
            events=tuple(event.model_copy(update={"brief": job.as_of}) for event in result.events),
            documents=outcome.dealt_with,
            figures=unrecorded(result.figures, assignment.memory.figures),
        )
    return weeks


def _stale_archive(desk: Desk, job: Job) -> Iterator[str]:
    archive = desk.sources.archive
    if (
        archive
        and len(desk.sources.news) == 1
        and (archive.newest is None or archive.newest < job.window.start)
    ):
        newest = (
            f"its newest article is from {archive.newest}" if archive.newest else "it has no dated article"
        )
        yield f"The archive is the only source and has nothing from these days: {newest}."
