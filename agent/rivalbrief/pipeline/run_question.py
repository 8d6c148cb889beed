"""`rivalbrief ask` and `rivalbrief.ask`: a question across rivals and time. Nothing is published."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Answer
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.period import research_period
from rivalbrief.pipeline.request import LONGEST_QUESTION, Request
from rivalbrief.questions import answer
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.search import MOST_SEARCHED_LIVE
from rivalbrief.questions.unwatched import (
    private_companies,
    unwatched_name_warnings,
    with_unwatched_companies,
)
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services
from rivalbrief.workspace.folder import Workspace

RECENT_FOR_NAMED_RIVALS, RECENT_FOR_ALL = timedelta(365), timedelta(30)


def ask(
    workspace: Workspace,
    text: str,
    as_of: date | None = None,
    since: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
    live: bool = True,
) -> Answer:
    """Answer a question from the workspace's stories, articles, prices, figures, deals and notes.

    Without `live`, only what the workspace has stored is searched.
    """
    request = Request(as_of=as_of, since=since, audience=audience)
    if not re.search(r"\w", text) or len(text) > LONGEST_QUESTION:
        raise InputError(f"Ask a question, in at most {LONGEST_QUESTION:,} characters.")
    with open_run(workspace, request, "read", progress) as run:
        plan, services = run.plan, run.services

        def read(unwatched: Sequence[Competitor] = ()) -> ParsedQuestion:
            companies = [*plan.competitors, *unwatched]
            return parse_question(
                text, companies, services.embedder, today=plan.as_of, last_day=plan.last_day, since=since
            )

        question = with_unwatched_companies(read(), services, plan.watchlist, read)
        private = private_companies(question, services, plan.watchlist)
        live = live and not private
        services = replace(
            services, competitors=tuple(dict.fromkeys([*services.competitors, *question.named]))
        )
        rivals = question.named or plan.competitors
        stories = reported_events(services, rivals, question.window)
        outcomes: list[Outcome] = []
        if question.kind == "anything":
            question = _with_recent_window(question, services)
            researcher = _without_model(services, live and 0 < len(question.named) <= MOST_SEARCHED_LIVE)
            if researcher.sources.news:
                outcomes = research_period(researcher, rivals, question.window, progress)
                stories = [event for outcome in outcomes for event in outcome.report.events]
        documents = {document.id: document for outcome in outcomes for document in outcome.documents}
        gaps = dict.fromkeys(problem for outcome in outcomes for problem in outcome.report.problems)
        budget = services.budget.for_competitor("")
        found, _ = answer(services, question, stories, documents, budget, live)
        warnings = [
            *unwatched_name_warnings(question, plan.watchlist, private, found.found),
            *found.warnings,
            *services.notes.warnings,
            *services.model_warnings(),
        ]
        if found.figures:
            warnings += services.market.warnings(services.before)
        return found.model_copy(update={"warnings": run.redacted(warnings), "gaps": (*found.gaps, *gaps)})


def _with_recent_window(question: ParsedQuestion, services: Services) -> ParsedQuestion:
    """Limit an undated question, such as "What is new?", to the time before the newest article."""
    if question.dated:
        return question
    end, archive = question.window.end, services.sources.archive
    newest = (archive.newest(end) if archive else None) or end
    window = Window(start=newest - (RECENT_FOR_NAMED_RIVALS if question.named else RECENT_FOR_ALL), end=end)
    return replace(question, window=window)


def _without_model(services: Services, live: bool) -> Services:
    """Return services that find stories cheaply: with the local analyst and, unless `live`, the archive."""
    services = replace(services, chat=None, workspace=services.workspace.without_model())
    if live:
        return services
    stored = [services.sources.archive] if services.sources.archive else []
    return replace(services.with_sources(stored), sources=replace(services.sources, news=[*stored]))
