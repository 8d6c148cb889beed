"""One competitor, from the shortlist to checked stories."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.errors import InputError, ServiceError, explain
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document, Event, Finding, Withheld
from rivalbrief.domain.report import Answer, CompetitorReport, SetAside, Status
from rivalbrief.domain.state import Retrieval, Step, is_dropped
from rivalbrief.market.market import KEY_PERIODS
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.gather import gather
from rivalbrief.research.services import Services
from rivalbrief.research.shortlist import Shortlist
from rivalbrief.research.state import ResearchState
from rivalbrief.store.notes import excerpts
from rivalbrief.stories.candidates import candidates_of, event_of
from rivalbrief.stories.merging import Stories, merge_events
from rivalbrief.stories.novelty import mark_news
from rivalbrief.verify.injection import prompt_line

# What became of every article that names a competitor and is not cited, and what was searched.


MOST_SET_ASIDE = 200  # listed for one competitor; the rest are counted

NO_ROOM = "not read, since research.max_articles went to weightier stories"
NO_FINDING = "was read, and reports no development of the company"
PASSED_OVER = "came up in a follow-up search, and the agent chose not to have it read"
ANOTHER = "another report of"
NOT_READ = "was not read"


def reading_reasons(
    documents: Mapping[str, Document],
    read: Sequence[str],
    failures: Mapping[str, str],
    withheld: Sequence[Withheld],
) -> dict[str, str]:
    """By id, why an article that went to an analyst would be uncited."""
    refused = {each.url: each.reason for each in withheld if each.what == "finding"}
    reasons = {name: f"could not be read: {error}" for name, error in failures.items()}
    for name in read:
        reason = refused.get(documents[name].url)
        reasons[name] = f"its finding failed a check. {reason.rstrip('.')}" if reason else NO_FINDING
    return reasons


def repeat_reasons(repeats: Mapping[str, Event]) -> dict[str, str]:
    """The words of what the team's editor dropped stay out of later briefs."""
    return {
        name: f"repeats a move that the editor dropped from the brief of {told.brief}"
        if is_dropped(told)
        else f"repeats what the brief of {told.brief or told.date} told: {told.headline}"
        for name, told in repeats.items()
    }


def skipped_reasons(
    shortlist: Shortlist, events: Sequence[Event], reasons: Mapping[str, str]
) -> dict[str, str]:
    """An article that was not read shares the fate of those of its story that were."""
    citing = {each.document: event for event in reversed(events) for each in event.quotes}
    skipped: dict[str, str] = {}
    for story in shortlist.stories:
        if not story.reading:
            reason = NO_ROOM
        elif event := next((citing[each.id] for each in story.reading if each.id in citing), None):
            reason = f"{ANOTHER}: {event.headline}"
        else:
            first = story.reading[0]
            reason = f"tells the same story as {first.url} ({reasons.get(first.id, NOT_READ)})"
        skipped |= {each.id: reason for each in story.skipped}
    return skipped


def uncited(
    documents: Mapping[str, Document],
    events: Sequence[Event],
    reasons: Mapping[str, str],
    doubted: Sequence[SetAside],
) -> list[SetAside]:
    """What the search kept, and what it `doubted`. Other reports of cited stories come last."""
    cited = {each.url for event in events for each in event.quotes}
    kept = [
        SetAside(url=each.url, title=each.title, reason=reasons.get(name, NOT_READ))
        for name, each in documents.items()
    ]
    found: dict[tuple[str, str], SetAside] = {}
    for each in (*kept, *doubted):
        if each.url not in cited:
            found.setdefault((each.url, each.title), each)
    return sorted(found.values(), key=lambda each: each.reason.startswith(ANOTHER))


def searched(steps: Sequence[Step]) -> list[str]:
    """A line for each query, with the sources that answered it."""
    sources: dict[str, dict[str, None]] = {}
    for step in steps:
        if isinstance(step, Retrieval) and step.status != "failed" and step.source != "cache":
            sources.setdefault(step.query, {})[step.source] = None
    return [f"{', '.join(names)}: “{query}”" for query, names in sources.items()]


Answerer = Callable[[ResearchState, Sequence[Event]], tuple[Answer, list[Document]]]
"""Answers an assignment's question from its events. `questions` is a higher layer, so callers pass it in."""


def research(services: Services, assignment: Assignment, answer_question: Answerer) -> Outcome:
    """Never raises: whatever goes wrong is this competitor's gap and nobody else's."""
    assignment = assignment.for_its_audience(services.sources.keeps_internal)
    try:
        if not services.sources.cover(assignment.competitor):
            raise InputError("no source covers it. Give it a feed, or add a source for all competitors.")
        state = ResearchState(services, assignment)
        state.budget.reserve()  # no work starts once the run's time is up
        gather(state)
        return conclude(state, answer_question)
    except Exception as error:
        problem = services.workspace.redact(f"Not checked: {explain(error)}")
        return Outcome(report=_report(assignment, "failed", [problem], history=assignment.memory.events))


def conclude(state: ResearchState, answer_question: Answerer) -> Outcome:
    """Check what was gathered, merge it into stories, and account for the rest."""
    services, assignment, documents = state.services, state.assignment, state.search.documents
    findings = [finding for document in sorted(state.findings) for finding in state.findings[document]]
    checked = services.verifier.check(
        state.competitor, findings, documents, state.search.scope.reach, state.model
    )
    stories = _stories(state, checked.events)
    events = [
        each.model_copy(update={"late": each.date < assignment.window.start}) for each in stories.events
    ]
    figures, gaps = _figures(services, assignment)
    answer, quoted = answer_question(state, events) if assignment.question else (None, [])
    problems = [*state.search.gaps, *gaps, *state.problems, *_unread(state, checked.events, checked.withheld)]
    if surplus := state.stories.surplus - state.findings.keys() - state.failures.keys():
        unread = f"{len(surplus)} less relevant articles were not read; research.max_articles sets the limit."
        (state.remarks if events else problems).append(unread)
    unreached = [] if events else [f"Not checked: {each}" for each in _unreached(state)]
    status: Status = "news" if events or any(figure.novelty for figure in figures) else "quiet"
    if problems or unreached:
        status = "partial" if _checked_anything(state) and (status == "news" or not unreached) else "failed"
    told = {evidence.document for event in events for evidence in event.quotes}
    set_aside = _set_aside(state, stories, checked.withheld)
    report = _report(
        assignment,
        status,
        [services.workspace.redact(each) for each in (*unreached, *problems)],
        events=events,
        history=[event for event in assignment.memory.events if event.evidence[0].document not in told],
        figures=figures,
        remarks=state.remarks,
        queries=state.queries,
        notes=excerpts(services.notes.about(state.competitor)),
        searched=searched(state.budget.steps),
        set_aside=set_aside[:MOST_SET_ASIDE],
        set_aside_more=len(set_aside[MOST_SET_ASIDE:]),
        answers=state.answers,
        highlights=state.highlights,
        open_roles=services.sources.open_roles(state.competitor, services.before),
    )
    cited = told | {passage.document for each in state.answers for passage in each.passages}
    dealt_with = state.understood | state.stories.covered_by(state.understood) | state.search.ruled_out
    return Outcome(
        report=report,
        withheld=(*checked.withheld, *state.withheld),
        documents=(*(documents[each] for each in sorted(cited)), *quoted),
        dealt_with=tuple(sorted(dealt_with | (set() if problems else surplus))),
        surplus=len(surplus),
        answer=answer,
    )


def _stories(state: ResearchState, checked: Sequence[Event]) -> Stories:
    assignment, documents, assessments = state.assignment, state.search.documents, state.search.assessments
    if state.model:  # its analyst has settled the doubts
        assessments = {
            name: each.model_copy(update={"probability": 1.0}) for name, each in assessments.items()
        }
    candidates = candidates_of(state.competitor, checked, documents, assessments, state.stories.other_reports)

    def ids(findings: Sequence[Finding]) -> list[str]:
        return [event.id for each in findings if (event := event_of(each, checked, documents[each.document]))]

    start = assignment.window.start
    return merge_events(
        state.competitor,
        candidates,
        [event for event in assignment.memory.events if not assignment.on_demand or event.date < start],
        SameStory(state.services.embedder),
        [ids(group) for group in state.groups],
        {name: told for lead, told in state.follows.items() for name in ids([lead])},
    )


def _figures(services: Services, assignment: Assignment) -> tuple[tuple[Figure, ...], list[str]]:
    """The export's key figures or, where it has none, revenue from filings. And the gaps in them."""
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


def _set_aside(state: ResearchState, stories: Stories, withheld: Sequence[Withheld]) -> list[SetAside]:
    documents, redact = state.search.documents, state.services.workspace.redact
    reasons = dict.fromkeys(state.passed_over, PASSED_OVER)
    reasons |= reading_reasons(documents, list(state.findings), state.failures, withheld)
    reasons |= repeat_reasons(stories.repeats)
    reasons = skipped_reasons(state.stories, stories.events, reasons) | reasons
    return [
        SetAside(url=redact(each.url), title=prompt_line(each.title), reason=redact(each.reason))
        for each in uncited(documents, stories.events, reasons, state.search.set_aside)
    ]


def _unread(state: ResearchState, events: Sequence[Event], withheld: Sequence[Withheld]) -> Iterator[str]:
    """Articles that may hold news which the brief does not."""
    if not state.search.queries:
        yield "No search was made."
    cited = {evidence.url for event in events for evidence in event.evidence}
    refused = {each.url for each in withheld if each.what == "finding"} - cited
    for document in state.search.documents.values():
        if document.id in state.failures:
            yield f"An article was not read ({state.failures[document.id]}): {document.url}"
        elif state.model and document.url in refused:
            yield f"No finding from an article passed its checks: {document.url}"


def _unreached(state: ResearchState) -> list[str]:
    """Why no source can have seen the window. The archive cannot say: it is asked for earlier days too."""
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
    who = assignment.competitor.model_dump(include={"name", "tier", "description"})
    return CompetitorReport.model_validate(
        {**who, "window": assignment.window, "status": status, "problems": problems, **found}
    )
