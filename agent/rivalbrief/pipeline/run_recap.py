"""`rivalbrief recap`: a month or a quarter, for the board."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.figures import PriceChange
from rivalbrief.domain.report import Recap, Report
from rivalbrief.domain.scope import Audience, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.assembly import assemble
from rivalbrief.pipeline.lifecycle import finish_run, open_run
from rivalbrief.pipeline.period import research_period
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.questions.parse import find_days
from rivalbrief.report.kinds.recap import RECAP
from rivalbrief.report.templates import Templates
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.services import Services
from rivalbrief.research.writing.outlook import directions
from rivalbrief.sources.pages.stored import price_changes, priced_days
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.reports import load_report
from rivalbrief.workspace.folder import Workspace


def recap(
    workspace: Workspace,
    period: str = "",
    as_of: date | None = None,
    since: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Report:
    """Research and publish the recap of a period, and return its report.

    The period is named in words, or runs from `since`. By default it is the last quarter.
    """
    request = _request_for_period(period, Request(as_of=as_of, since=since, audience=audience))
    if "pptx" in workspace.settings.output.written:
        Templates(workspace).layout(RECAP).slide_template()  # a damaged one stops the run before it spends
    with open_run(workspace, request, "publish", progress) as run:
        competitors, window = run.plan.competitors, run.plan.window
        outcomes = research_period(run.services, competitors, window, progress)
        led = _weekly_top_moves(run.services, outcomes)
        brief = assemble(run, outcomes, load_corrections(workspace.root), led=led)
        changes: list[PriceChange] = []
        watched: dict[str, Window] = {}
        for competitor in competitors:
            with suppress(InputError):  # a damaged snapshot is the weekly brief's gap
                changes += price_changes(workspace, competitor, window.end)
                if days := priced_days(workspace, competitor):
                    watched[competitor.name] = days
        review = Recap(
            period=period_name(window),
            price_changes=tuple(change for change in changes if change.day in window),
            priced_days=watched,
            deals=run.services.notes.review_of_deals(window),
        )
        brief.report = _as_recap(brief.report, review, run.services)
        return finish_run(run, brief).report


def period_name(window: Window) -> str:
    """Name a window: 2026-05, 2026-Q2, 2026-H1 or 2026 for a calendar period, or else its two ends."""
    start, end = window.start, window.end
    if start.day == (end + DAY).day == 1 and start.year == end.year:
        months = end.month - start.month + 1
        names = {1: f"-{start.month:02}", 3: f"-Q{end.month // 3}", 6: f"-H{end.month // 6}", 12: ""}
        if months in names and end.month % months == 0:
            return f"{start.year}{names[months]}"
    return f"{start}_{end}"


def _request_for_period(period: str, given: Request) -> Request:
    """Return the request with `since` and `as_of` set to the ends of a period such as "2026-Q2"."""
    if given.since:
        if period:
            raise InputError("Give a period or --since, not both.")
        return given
    today = given.as_of or date.today()
    words = "in " + (re.sub(r"(?<=\d{4})-(?=[QH])", " ", period.strip(), flags=re.I) or "last quarter")
    days = find_days(words, today)
    if not days or days.start == date.min or words.removeprefix("in ") not in days.words[0]:
        raise InputError(
            f'"{period[:80]}" is no period that has begun. Write one like 2026-Q2, 2026-05 or "last month".'
        )
    return replace(given, since=days.start, as_of=days.end + DAY if days.end < today else given.as_of)


def _weekly_top_moves(services: Services, outcomes: Sequence[Outcome]) -> dict[str, str]:
    """Label the events that were top moves of a weekly brief, by id, with every week's first place first.

    That order rests on our profile, so an external recap gets none of it.
    """
    if not services.chat or services.audience == "external":
        return {}
    records, places = BriefRecords(services.workspace), []
    for day in {event.brief for outcome in outcomes for event in outcome.report.events if event.brief}:
        if records.has(day):
            top = load_report(records.folder(day)).top
            places += [(place, day, event_id) for place, event_id in enumerate(top, 1)]
    return {event_id: f"top move {place} on {day}" for place, day, event_id in sorted(places)}


def _as_recap(report: Report, review: Recap, services: Services) -> Report:
    """Turn the report into a recap. A model, if there is one, adds where each tier-1 rival is heading."""
    changes: dict[str, object] = {}
    if services.chat:
        try:
            found, withheld = directions(report, services)
            review = review.model_copy(update={"directions": tuple(found)})
            changes["withheld"] = (*report.withheld, *withheld)
        except (ServiceError, BudgetError) as error:
            changes["warnings"] = (*report.warnings, f"The model gave no rival's direction: {error}.")
    return report.model_copy(update={"kind": "recap", "recap": review, **changes})
