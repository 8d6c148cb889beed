"""`rivalbrief ask` and `rivalbrief.ask`: a question across rivals and time. Nothing is published."""

import re
from dataclasses import replace
from datetime import date, timedelta

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Answer
from rivalbrief.domain.scope import Audience, Window
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.pipeline.period import research_period
from rivalbrief.pipeline.request import DAY, LONGEST_QUESTION, Request
from rivalbrief.questions import answer
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.search import MOST_SEARCHED_LIVE
from rivalbrief.research.assignment import Outcome
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services, open_services
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import Watchlist

LATELY_OF_A_RIVAL, LATELY_OF_ALL = timedelta(365), timedelta(30)


def ask(
    workspace: Workspace,
    text: str,
    as_of: date | None = None,
    since: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
    live: bool = True,
) -> Answer:
    """Without `live`, only what the workspace has stored is searched."""
    Request(as_of=as_of, since=since, audience=audience)  # refuses what cannot be meant
    if not re.search(r"\w", text) or len(text) > LONGEST_QUESTION:
        raise InputError(f"Ask a question, in at most {LONGEST_QUESTION:,} characters.")
    today = as_of or date.today()
    last_day = today - DAY if as_of else today
    if since and since > last_day:
        raise InputError(f"--since {since} is after {last_day}, the last day searched. Give an earlier date.")
    watchlist = workspace.watchlist()
    rivals = watchlist.competitors
    with open_services(
        workspace, rivals, last_day + DAY, as_of=today, audience=audience, progress=progress
    ) as services:
        question = parse_question(
            text, rivals, services.embedder, today=today, last_day=last_day, since=since
        )
        stories = reported_events(services, question.named or rivals, question.window, audience)
        outcomes: list[Outcome] = []
        if question.kind == "anything":
            question = _lately(question, services)
            researcher = _without_model(services, live and 0 < len(question.named) <= MOST_SEARCHED_LIVE)
            if researcher.sources.news:
                outcomes = research_period(
                    researcher, question.named or rivals, question.window, audience, progress
                )
                stories = [event for each in outcomes for event in each.report.events]
        documents = {document.id: document for each in outcomes for document in each.documents}
        gaps = dict.fromkeys(problem for each in outcomes for problem in each.report.problems)
        found, _ = answer(
            services, question, audience, stories, documents, services.budget.for_competitor(""), live
        )
        warnings = [
            *_misspelt(question, watchlist),
            *found.warnings,
            *services.notes.warnings,
            *services.model_warnings(),
        ]
        warnings += services.market.warnings(services.before) if found.figures else []
    changes = {
        "warnings": tuple(map(workspace.redact, dict.fromkeys(warnings))),
        "gaps": (*found.gaps, *gaps),
    }
    return found.model_copy(update=changes)


def _lately(question: ParsedQuestion, services: Services) -> ParsedQuestion:
    """ "What is new?" reaches back from the newest article, not to the start of time."""
    if question.dated:
        return question
    end, archive = question.window.end, services.sources.archive
    newest = (archive.newest(end) if archive else None) or end
    window = Window(start=newest - (LATELY_OF_A_RIVAL if question.named else LATELY_OF_ALL), end=end)
    return replace(question, window=window)


def _without_model(services: Services, live: bool) -> Services:
    """For finding stories at little cost: the local analyst and, unless `live`, only the archive."""
    services = replace(services, chat=None, workspace=services.workspace.without_model())
    if live:
        return services
    stored = [services.sources.archive] if services.sources.archive else []
    return replace(services.with_sources(stored), sources=replace(services.sources, news=[*stored]))


def _misspelt(question: ParsedQuestion, watchlist: Watchlist) -> list[str]:
    names = [word for word in question.specifics if word[0].isupper() and not question.named]
    return [
        f"{name} is not on the watchlist. Did you mean {' or '.join(close)}?"
        for name in names
        if (close := watchlist.close_names(name))
    ]
