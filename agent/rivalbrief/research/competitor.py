"""One competitor, from the shortlist to checked stories."""

from collections.abc import Iterator, Sequence

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.market import Figure
from rivalbrief.domain.news import Event, Withheld
from rivalbrief.domain.report import CompetitorReport, Status
from rivalbrief.domain.trace import Retrieval
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.gather import gather
from rivalbrief.research.question import answer_question
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.store.notes import excerpts
from rivalbrief.stories import merge_events
from rivalbrief.stories.new_figures import mark_news


def research(services: Services, assignment: Assignment) -> Outcome:
    """Never raises: whatever goes wrong is this competitor's gap and nobody else's."""
    if assignment.audience == "external":
        public = assignment.memory.public(services.sources.keeps_internal)
        assignment = assignment.model_copy(update={"memory": public})
    try:
        if not services.sources.cover(assignment.competitor):
            raise InputError("no source covers it. Give it a feed, or add a source for all competitors.")
        state = ResearchState(services, assignment)
        state.budget.reserve()  # no work starts once the run's time is up
        gather(state)
        return conclude(state)
    except Exception as error:
        problem = f"Not checked: {explain(error)}"
        return Outcome(
            report=_report(services, assignment, "failed", [problem], history=assignment.memory.events)
        )


def conclude(state: ResearchState) -> Outcome:
    services, assignment, documents = state.services, state.assignment, state.search.documents
    findings = [finding for document in sorted(state.findings) for finding in state.findings[document]]
    checked = services.verifier.check(
        state.competitor, findings, documents, state.search.scope.reach, state.model
    )
    events, history = _stories(state, checked.events)
    figures = _figures(services, assignment)
    answer, quoted = answer_question(state) if assignment.question else (None, [])
    problems = [*state.search.gaps, *state.problems, *_unread(state, checked.events, checked.withheld)]
    if surplus := state.search.surplus:
        unread = f"{len(surplus)} less relevant articles were not read; research.max_articles sets the limit."
        (state.remarks if events else problems).append(unread)
    status: Status = "news" if events or any(figure.novelty for figure in figures) else "quiet"
    if problems:
        status = "partial" if _checked_anything(state) else "failed"
    report = _report(
        services,
        assignment,
        status,
        problems,
        events=events,
        history=history,
        figures=figures,
        remarks=state.remarks,
        queries=state.queries,
        notes=excerpts(services.notes.about(state.competitor)),
    )
    cited = {evidence.document for event in events for evidence in event.evidence}
    return Outcome(
        report=report,
        withheld=tuple(checked.withheld),
        documents=(*(documents[each] for each in sorted(cited)), *quoted),
        dealt_with=tuple(
            sorted(state.understood | state.search.ruled_out | (set() if problems else surplus))
        ),
        surplus=len(surplus),
        answer=answer,
    )


def _stories(state: ResearchState, checked: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    """The events to tell, and the earlier ones to show beside them."""
    assignment, history = state.assignment, state.assignment.memory.events
    start = assignment.window.start
    told = [event for event in history if not assignment.on_demand or event.date < start]
    events = merge_events(state.competitor, checked, state.search.documents, told, state.services.embedder)
    events = [event.model_copy(update={"late": event.date < start}) for event in events]
    retold = {evidence.document for event in events for evidence in event.evidence}
    return events, [event for event in history if event.evidence[0].document not in retold]


def _figures(services: Services, assignment: Assignment) -> tuple[Figure, ...]:
    competitor = assignment.competitor
    figures = services.market.key_figures(competitor, services.before)
    known: Sequence[Figure] = () if assignment.on_demand else assignment.memory.figures
    if figures and not known:
        known = services.market.key_figures(competitor, assignment.window.start)
    return mark_news(figures, known)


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


def _checked_anything(state: ResearchState) -> bool:
    answered = any(isinstance(step, Retrieval) and step.status != "failed" for step in state.budget.steps)
    return answered and bool(state.findings or not state.search.documents)


def _report(
    services: Services, assignment: Assignment, status: Status, problems: Sequence[str], **found: object
) -> CompetitorReport:
    who = assignment.competitor.model_dump(include={"name", "tier", "description"})
    redacted = [services.workspace.redact(problem) for problem in problems]
    return CompetitorReport.model_validate(
        {**who, "window": assignment.window, "status": status, "problems": redacted, **found}
    )
