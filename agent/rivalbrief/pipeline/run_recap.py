"""`rivalbrief recap`: a month or a quarter, for the board."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date

from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.report import Recap, Report
from rivalbrief.domain.scope import Audience, Window
from rivalbrief.domain.state import Memory, Progress, no_progress
from rivalbrief.pipeline.assembly import assemble, safe_trace
from rivalbrief.pipeline.period import ready_to_publish, research_period
from rivalbrief.pipeline.request import DAY, Request, assign
from rivalbrief.questions.parse import find_days
from rivalbrief.report.publish import publish
from rivalbrief.research.services import Services, open_services
from rivalbrief.research.writing.outlook import arcs, directions
from rivalbrief.sources.pages.stored import price_changes
from rivalbrief.workspace.folder import Workspace


def recap(
    workspace: Workspace,
    period: str = "",
    as_of: date | None = None,
    since: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Report:
    """Publish the review of a period: one named in words, or from `since` on. By default the last quarter."""
    plan = assign(workspace, _request(period, Request(as_of=as_of, since=since, audience=audience)))
    plan = replace(
        plan, assignments=[each.model_copy(update={"memory": Memory()}) for each in plan.assignments]
    )
    plan.warnings.extend(ready_to_publish(workspace))
    window = plan.window
    with open_services(
        workspace, plan.watchlist, plan.before, as_of=plan.as_of, audience=audience, progress=progress
    ) as services:
        outcomes = research_period(services, plan.watchlist, window, audience, progress)
        brief = assemble(services, plan, outcomes, edits=())
        changes = []
        for competitor in plan.watchlist:
            with suppress(InputError):  # a damaged snapshot is the weekly brief's gap
                changes += [
                    each for each in price_changes(workspace, competitor, window.end) if each.day in window
                ]
        review = Recap(
            period=period_name(window), arcs=arcs(brief.report.events), price_changes=tuple(changes)
        )
        report = _with_directions(brief.report, review, services)
    folder = publish(workspace, report, brief.documents, safe_trace(services))
    return report.model_copy(update={"folder": folder})


def period_name(window: Window) -> str:
    """2026-Q2, 2026-05 or 2026 for a whole one, and otherwise both ends."""
    start, end = window.start, window.end
    if start.day == (end + DAY).day == 1 and start.year == end.year:
        months = end.month - start.month + 1
        names = {1: f"-{start.month:02}", 3: f"-Q{end.month // 3}", 6: f"-H{end.month // 6}", 12: ""}
        if months in names and end.month % months == 0:
            return f"{start.year}{names[months]}"
    return f"{start}_{end}"


def _request(period: str, given: Request) -> Request:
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


def _with_directions(report: Report, review: Recap, services: Services) -> Report:
    changes: dict[str, object] = {}
    if model := services.metered(services.budget.for_competitor("")):
        try:
            found, withheld = directions(report, model, services.verifier)
            review = review.model_copy(update={"directions": tuple(found)})
            changes["withheld"] = (*report.withheld, *withheld)
            changes["warnings"] = tuple(dict.fromkeys([*report.warnings, *services.verifier.warnings]))
        except (ServiceError, BudgetError) as error:
            warning = services.workspace.redact(f"The model gave no rival's direction: {error}.")
            changes["warnings"] = (*report.warnings, warning)
    return report.model_copy(
        update={"kind": "recap", "recap": review, "usage": services.budget.usage(), **changes}
    )
