"""Researches one competitor, from the shortlist to checked stories.

It also accounts for what was searched, and for every article that names the competitor and is not cited.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date

from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.statements import amounts_in, unmatched
from rivalbrief.domain.errors import InputError, ServiceError, explain
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document, Event, Finding, Stage, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport, SetAside, Status
from rivalbrief.domain.state import Retrieval, Step, is_dropped
from rivalbrief.market.market import KEY_PERIODS
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.gather import check_gathered, gather
from rivalbrief.research.services import Services
from rivalbrief.research.shortlist import Shortlist
from rivalbrief.research.state import ResearchState
from rivalbrief.store.notes import excerpts
from rivalbrief.stories.candidates import candidates_of, event_of
from rivalbrief.stories.merging import Stories, merge_events
from rivalbrief.stories.novelty import mark_news
from rivalbrief.verify.injection import prompt_line

MOST_SET_ASIDE = 200  # listed for one competitor; the rest are counted
MOST_BORDERLINE = 3  # that are passed on to the week's agent

NO_ROOM = "not read, since research.max_articles went to weightier stories"
NO_FINDING = "was read, and reports no development of the company"
PASSED_OVER = "came up in a follow-up search, and the agent chose not to have it read"
ANOTHER = "another report of"
NOT_READ = "was not read"

Answerer = Callable[[ResearchState, Sequence[Event]], tuple[Answer, list[Document]]]
"""Answers an assignment's question from its events. `questions` is a higher layer, so callers pass it in."""


def research(services: Services, assignment: Assignment, answer_question: Answerer) -> Outcome:
    """Research one competitor, and return its outcome.

    Never raises: whatever goes wrong becomes this competitor's gap, and affects no other.
    """
    try:
        if not services.sources.cover(assignment.competitor):
            raise InputError("no source covers it. Give it a feed, or add a source for all competitors.")
        state = ResearchState(services, assignment)
        state.budget.reserve()  # no work starts once the run's time is up
        gather(state)
        return conclude(state, answer_question)
    except Exception as error:
        return failed_outcome(assignment, services.workspace.redact(f"Not checked: {explain(error)}"))


def failed_outcome(assignment: Assignment, problem: str) -> Outcome:
    """Build the outcome of a competitor that could not be researched."""
    return Outcome(report=_report(assignment, "failed", [problem], history=assignment.memory.events))


def conclude(state: ResearchState, answer_question: Answerer) -> Outcome:
    """Check the gathered findings, merge them into stories, and build the competitor's outcome."""
    services, assignment, documents = state.services, state.assignment, state.search.documents
    checked, answers = check_gathered(state)
    stories = _stories(state, checked.events)
    events = [
        event.model_copy(update={"late": event.date < assignment.window.start, "stage": _stage(event)})
        for event in stories.events
    ]
    figures, gaps = _figures(services, assignment)
    answer, quoted_by_answer = answer_question(state, events) if assignment.question else (None, [])
    problems = [*state.search.gaps, *gaps, *state.problems, *_unread(state, checked.events, checked.withheld)]
    if surplus := state.stories.surplus - state.findings.keys() - state.failures.keys():
        unread = f"{len(surplus)} less relevant articles were not read. Raise research.max_articles."
        (state.remarks if events else problems).append(unread)
    unreached = [] if events else [f"Not checked: {reason}" for reason in _unreached(state)]
    status: Status = "news" if events or any(figure.novelty for figure in figures) else "quiet"
    if problems or unreached:
        saw_the_window = status == "news" or not unreached
        status = "partial" if saw_the_window and _checked_anything(state) else "failed"
    quoted_by_events = {evidence.document for event in events for evidence in event.quotes}
    set_aside = _set_aside(state, stories, checked.withheld)
    report = _report(
        assignment,
        status,
        [state.redact(problem) for problem in (*unreached, *problems)],
        events=events,
        history=[
            event for event in assignment.memory.events if event.evidence[0].document not in quoted_by_events
        ],
        figures=figures,
        remarks=state.remarks,
        queries=state.queries,
        notes=excerpts(services.notes.about(state.competitor)),
        searched=searched_lines(state.budget.steps),
        set_aside=set_aside[:MOST_SET_ASIDE],
        set_aside_more=len(set_aside[MOST_SET_ASIDE:]),
        answers=answers,
        highlights=state.highlights,
        uncovered=status == "quiet" and is_uncovered(services, assignment),
        open_roles=services.sources.open_roles(state.competitor, services.before),
    )
    cited = quoted_by_events | {passage.document for reply in answers for passage in reply.passages}
    dealt_with = state.understood | state.stories.covered_by(state.understood) | state.search.ruled_out
    if not problems:
        dealt_with |= surplus
    had_no_lead = bool(state.model) and not state.needs_lead(state.stories.reading)
    return Outcome(
        report=report,
        withheld=(*checked.withheld, *state.withheld),
        documents=(*(documents[document_id] for document_id in sorted(cited)), *quoted_by_answer),
        dealt_with=tuple(sorted(dealt_with)),
        borderline=tuple(state.borderline[:MOST_BORDERLINE]) if had_no_lead else (),
        surplus=len(surplus),
        answer=answer,
    )


def is_uncovered(services: Services, assignment: Assignment) -> bool:
    """Return whether the sources overlook a competitor, of which no earlier brief reported anything."""
    return not assignment.memory.events and services.sources.overlook(
        assignment.competitor, assignment.window
    )


def _stories(state: ResearchState, checked: Sequence[Event]) -> Stories:
    """Merge the checked events into stories, using the agent's groups and what was reported before."""
    assignment, documents, assessments = state.assignment, state.search.documents, state.search.assessments
    if state.model:  # a chat analyst has read them, so their relevance is settled
        assessments = {
            document_id: assessment.model_copy(update={"probability": 1.0})
            for document_id, assessment in assessments.items()
        }
    candidates = candidates_of(state.competitor, checked, documents, assessments, state.stories.other_reports)

    def event_ids(findings: Sequence[Finding]) -> list[str]:
        events = (event_of(finding, checked, documents[finding.document]) for finding in findings)
        return [event.id for event in events if event]

    start = assignment.window.start
    return merge_events(
        state.competitor,
        candidates,
        [event for event in assignment.memory.events if not assignment.on_demand or event.date < start],
        SameStory(state.services.embedder),
        [event_ids(group) for group in state.groups],
        {event_id: earlier for lead, earlier in state.follows.items() for event_id in event_ids([lead])},
    )


def _stage(event: Event) -> Stage:
    """Return an event's stage. "$54 million, not $45 million" reads like a denial, but corrects an amount."""
    if event.stage != "denied" or event.novelty != "correction" or not event.previous:
        return event.stage
    reported = amounts_in(event.previous.headline)
    units = {amount.unit for amount in reported if amount.unit}
    gives_another = any(amount.unit in units for amount in unmatched(amounts_in(event.headline), reported))
    return "announced" if gives_another else event.stage


def _figures(services: Services, assignment: Assignment) -> tuple[tuple[Figure, ...], list[str]]:
    """Return the export's key figures or, where it has none, revenue from filings; and any gaps in them."""
    competitor = assignment.competitor
    exported = services.market.key_figures(competitor, services.before)

    def before(day: date) -> Sequence[Figure]:
        if exported:
            return services.market.key_figures(competitor, day)
        return services.sources.revenue(competitor, day)[:KEY_PERIODS]

    try:
        figures = exported or before(services.before)
        known: Sequence[Figure] = () if assignment.on_demand else assignment.memory.figures
        return mark_news(figures, known or (before(assignment.window.start) if figures else ())), []
    except ServiceError as error:
        return (), [f"Its revenue was not read from filings: {error}"]


def _unread(state: ResearchState, events: Sequence[Event], withheld: Sequence[Withheld]) -> Iterator[str]:
    """Yield a problem for each article that may hold news which the brief lacks, or for no search at all."""
    if not state.search.queries:
        yield "No search was made."
    cited = {evidence.url for event in events for evidence in event.evidence}
    refused = {item.url for item in withheld if item.what == "finding"} - cited
    for document in state.search.documents.values():
        if document.id in state.failures:
            yield f"An article was not read ({state.failures[document.id]}): {document.url}"
        elif state.model and document.url in refused:
            yield f"No finding from an article passed its checks: {document.url}"


def _unreached(state: ResearchState) -> list[str]:
    """Return the reasons why no source can have covered the window. Empty if one can.

    The archive is asked for earlier days too, so its newest article is checked here.
    """
    archive, window = state.services.sources.archive, state.assignment.window
    if not archive or state.search.sources != [archive.name]:
        return state.search.unreached
    newest = archive.newest(window.end)
    if newest and newest >= window.start:
        return []
    ends = f"ends on {newest}" if newest else "has no article that is dated so early"
    return [f"Its only source, the archive, {ends}."]


def _checked_anything(state: ResearchState) -> bool:
    answered = any(isinstance(step, Retrieval) and step.status != "failed" for step in state.budget.steps)
    return answered and bool(state.findings or not state.search.documents)


def _report(
    assignment: Assignment, status: Status, problems: Sequence[str], **found: object
) -> CompetitorReport:
    who = assignment.competitor.model_dump(include={"name", "tier", "description", "aliases"})
    return CompetitorReport.model_validate(
        {**who, "window": assignment.window, "status": status, "problems": problems, **found}
    )


def _set_aside(state: ResearchState, stories: Stories, withheld: Sequence[Withheld]) -> list[SetAside]:
    """List every article that names the competitor and is not cited, with the reason."""
    documents, redact = state.search.documents, state.redact
    reasons = dict.fromkeys(state.passed_over, PASSED_OVER)
    reasons |= _reading_reasons(documents, list(state.findings), state.failures, withheld)
    reasons |= _repeat_reasons(stories.repeats)
    reasons = _skipped_reasons(state.stories, stories.events, reasons) | reasons
    return [
        SetAside(url=redact(article.url), title=prompt_line(article.title), reason=redact(article.reason))
        for article in _uncited(documents, stories.events, reasons, state.search.set_aside)
    ]


def _reading_reasons(
    documents: Mapping[str, Document],
    read: Sequence[str],
    failures: Mapping[str, str],
    withheld: Sequence[Withheld],
) -> dict[str, str]:
    """Return why each article that went to an analyst would be uncited, by its id."""
    refused = {item.url: item.reason for item in withheld if item.what == "finding"}
    reasons = {document_id: f"could not be read: {error}" for document_id, error in failures.items()}
    for document_id in read:
        reason = refused.get(documents[document_id].url)
        reasons[document_id] = f"its finding failed a check. {reason.rstrip('.')}" if reason else NO_FINDING
    return reasons


def _repeat_reasons(repeats: Mapping[str, Event]) -> dict[str, str]:
    """Return which reported event each article repeats, by its id. A dropped event is not named."""
    return {
        document_id: f"repeats a move that the editor dropped from the brief of {earlier.brief}"
        if is_dropped(earlier)
        else f"repeats what the brief of {earlier.brief or earlier.date} told: {earlier.headline}"
        for document_id, earlier in repeats.items()
    }


def _skipped_reasons(
    shortlist: Shortlist, events: Sequence[Event], reasons: Mapping[str, str]
) -> dict[str, str]:
    """Return why each skipped article is uncited, by its id, from what became of the rest of its story."""
    citing = {evidence.document: event for event in reversed(events) for evidence in event.quotes}
    skipped: dict[str, str] = {}
    for story in shortlist.stories:
        cited_by = [citing[article.id] for article in story.reading if article.id in citing]
        if not story.reading:
            reason = NO_ROOM
        elif cited_by:
            reason = f"{ANOTHER}: {cited_by[0].headline}"
        else:
            first = story.reading[0]
            reason = f"tells the same story as {first.url} ({reasons.get(first.id, NOT_READ)})"
        skipped |= {article.id: reason for article in story.skipped}
    return skipped


def _uncited(
    documents: Mapping[str, Document],
    events: Sequence[Event],
    reasons: Mapping[str, str],
    screened_out: Sequence[SetAside],
) -> list[SetAside]:
    """List the articles that no event cites, with their reasons. Other reports of cited stories come last."""
    cited = {evidence.url for event in events for evidence in event.quotes}
    kept = [
        SetAside(url=article.url, title=article.title, reason=reasons.get(document_id, NOT_READ))
        for document_id, article in documents.items()
    ]
    listed: dict[tuple[str, str], SetAside] = {}
    for article in (*kept, *screened_out):
        if article.url not in cited:
            listed.setdefault((article.url, article.title), article)
    return sorted(listed.values(), key=lambda article: article.reason.startswith(ANOTHER))


def searched_lines(steps: Sequence[Step]) -> list[str]:
    """Return a line for each query, with the sources that answered it."""
    sources: dict[str, dict[str, None]] = {}
    for step in steps:
        if isinstance(step, Retrieval) and step.status != "failed" and step.source != "cache":
            sources.setdefault(step.query, {})[step.source] = None
    return [f"{', '.join(names)}: “{query}”" for query, names in sources.items()]
