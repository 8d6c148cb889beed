"""Applies the team's lessons to a new report: sets unwanted moves aside, and changes the rank of others."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport, Muted, Report, SetAside
from rivalbrief.domain.state import Correction
from rivalbrief.pipeline.corrections.applying import DROPPED, corrected_ids, top_by_score
from rivalbrief.research.services import Services
from rivalbrief.stories.lessons import Verdict, judge_moves


def apply_lessons(report: Report, corrections: Sequence[Correction], services: Services) -> Report:
    """Return a ranked report with `company.mute` and the lessons of earlier briefs applied to its new moves.

    Corrections of this date's brief teach it nothing, so that running a date again gives the same moves.
    """
    corrected = corrected_ids(report, report.events, corrections)
    events = [event for event in report.events if not event.brief and event.id not in corrected]
    try:
        verdicts = verdicts_on(report, corrections, services, events)
    except ServiceError as error:  # an embeddings server failed; the research is not lost for that
        warning = f"Kinds of story were compared by their words alone: {error}."
        report = report.model_copy(update={"warnings": (*report.warnings, warning)})
        verdicts = verdicts_on(report, corrections, replace(services, embedder=None), events)
    if not verdicts:
        return report
    explain = report.audience == "internal"
    results = tuple(_with_verdicts(result, verdicts, explain) for result in report.competitors)
    report = report.model_copy(update={"competitors": results})
    return report.model_copy(update={"top": top_by_score(report)})


def verdicts_on(
    report: Report, corrections: Sequence[Correction], services: Services, events: Sequence[Event]
) -> Mapping[str, Verdict]:
    """Judge a report's moves by `company.mute` and earlier briefs' corrections. Raises `ServiceError`."""
    return judge_moves(
        events,
        mute=services.workspace.settings.company.mute,
        corrections=[correction for correction in corrections if correction.brief < report.as_of],
        competitors=services.competitors,
        embedder=services.embedder,
    )


def _with_verdicts(
    result: CompetitorReport, verdicts: Mapping[str, Verdict], explain: bool
) -> CompetitorReport:
    """Return a competitor's report with the verdicts on its events carried out.

    Without `explain`, nothing tells what the team taught: an unwanted move reads as one that was dropped.
    """
    events, muted, remarks = [], [], []
    for event in result.events:
        if not (verdict := verdicts.get(event.id)):
            events.append(event)
        elif verdict.effect == "set aside":
            muted.append(Muted(event=event, reason=verdict.reason, drops=verdict.drops))
        else:
            events.append(verdict.applied(event, result.tier))
            remarks.append(verdict.remark(event))
    cited = {quote.url for event in events for quote in event.quotes}
    articles = {
        quote.url: SetAside(url=quote.url, title=quote.title, reason=move.reason if explain else DROPPED)
        for move in muted
        for quote in move.event.quotes
        if quote.url not in cited
    }
    changes: dict[str, object] = {
        "events": tuple(sorted(events, key=lambda event: (-event.score, event.id))),
        "set_aside": (*articles.values(), *result.set_aside),
    }
    if explain:
        changes |= {"muted": tuple(muted), "remarks": (*result.remarks, *remarks)}
    return result.model_copy(update=changes)
