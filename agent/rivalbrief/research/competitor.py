"""One competitor, from the shortlist to checked stories."""

from collections.abc import Iterator, Sequence

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.market import Figure
from rivalbrief.domain.news import Event, Withheld
from rivalbrief.domain.report import CompetitorReport, Status
from rivalbrief.domain.trace import Retrieval
from rivalbrief.research.assignment import Assignment, Outcome
from rivalbrief.research.case import Case, explain
from rivalbrief.research.desk import Desk
from rivalbrief.research.planned import follow_plan
from rivalbrief.research.question import answer_question
from rivalbrief.sources.notes import excerpts
from rivalbrief.stories import tell
from rivalbrief.stories.figures import mark_news


def research(desk: Desk, assignment: Assignment) -> Outcome:
    """Never raises: whatever goes wrong is this competitor's gap and nobody else's."""
    if assignment.audience == "external":
        public = assignment.memory.public(desk.sources.keeps_internal)
        assignment = assignment.model_copy(update={"memory": public})
    try:
        if not desk.sources.cover(assignment.competitor):
            raise InputError("no source covers it. Give it a feed, or add a source for all competitors.")
        case = Case(desk, assignment)
        case.account.reserve()  # no work starts once the run's time is up
        _gather(case)
        return _conclude(case)
    except Exception as error:
        problem = f"Not checked: {explain(error)}"
        return Outcome(
            report=_report(desk, assignment, "failed", [problem], history=assignment.memory.events)
        )


def _gather(case: Case) -> None:
    order, fetch = case.dials
    shortlist = [] if fetch == "lazy" else case.shortlist()
    if question := case.assignment.question:
        case.search.search(question, "user")
    if case.needs_lead(shortlist):
        try:
            if order == "react":
                from rivalbrief.research.agent import run_agent

                run_agent(case, list(case.search.documents.values()))
            elif not follow_plan(case, shortlist):
                case.problems.append("The plan was not approved, so nothing was read.")
                return
        except Exception as error:  # what was found so far is kept
            case.problems.append(f"Research ended early: {explain(error)}")
    case.read_all(case.untried)


def _conclude(case: Case) -> Outcome:
    desk, assignment, documents = case.desk, case.assignment, case.search.documents
    findings = [finding for document in sorted(case.findings) for finding in case.findings[document]]
    checked = desk.verifier.check(case.competitor, findings, documents, case.search.scope.reach, case.model)
    events, history = _stories(case, checked.events)
    figures = _figures(desk, assignment)
    answer, quoted = answer_question(case) if assignment.question else (None, [])
    problems = [*case.search.gaps, *case.problems, *_unread(case, checked.events, checked.withheld)]
    if surplus := case.search.surplus:
        unread = f"{len(surplus)} less relevant articles were not read; research.max_articles sets the limit."
        (case.remarks if events else problems).append(unread)
    status: Status = "news" if events or any(figure.novelty for figure in figures) else "quiet"
    if problems:
        status = "partial" if _checked_anything(case) else "failed"
    report = _report(
        desk,
        assignment,
        status,
        problems,
        events=events,
        history=history,
        figures=figures,
        remarks=case.remarks,
        queries=case.queries,
        notes=excerpts(desk.notes.about(case.competitor)),
    )
    cited = {evidence.document for event in events for evidence in event.evidence}
    return Outcome(
        report=report,
        withheld=tuple(checked.withheld),
        documents=(*(documents[each] for each in sorted(cited)), *quoted),
        dealt_with=tuple(sorted(case.understood | case.search.ruled_out | (set() if problems else surplus))),
        surplus=len(surplus),
        answer=answer,
    )


def _stories(case: Case, checked: Sequence[Event]) -> tuple[list[Event], list[Event]]:
    """The events to tell, and the earlier ones to show beside them."""
    assignment, history = case.assignment, case.assignment.memory.events
    start = assignment.window.start
    told = [event for event in history if not assignment.on_demand or event.date < start]
    events = tell(case.competitor, checked, case.search.documents, told, case.desk.embedder)
    events = [event.model_copy(update={"late": event.date < start}) for event in events]
    retold = {evidence.document for event in events for evidence in event.evidence}
    return events, [event for event in history if event.evidence[0].document not in retold]


def _figures(desk: Desk, assignment: Assignment) -> tuple[Figure, ...]:
    competitor = assignment.competitor
    figures = desk.market.key_figures(competitor, desk.before)
    known: Sequence[Figure] = () if assignment.on_demand else assignment.memory.figures
    if figures and not known:
        known = desk.market.key_figures(competitor, assignment.window.start)
    return mark_news(figures, known)


def _unread(case: Case, events: Sequence[Event], withheld: Sequence[Withheld]) -> Iterator[str]:
    """Articles that may hold news which the brief does not."""
    if not case.search.queries:
        yield "No search was made."
    cited = {evidence.url for event in events for evidence in event.evidence}
    refused = {each.url for each in withheld if each.what == "finding"} - cited
    for document in case.search.documents.values():
        if document.id in case.failures:
            yield f"An article was not read ({case.failures[document.id]}): {document.url}"
        elif case.model and document.url in refused:
            yield f"No finding from an article passed its checks: {document.url}"


def _checked_anything(case: Case) -> bool:
    answered = any(isinstance(step, Retrieval) and step.status != "failed" for step in case.account.steps)
    return answered and bool(case.findings or not case.search.documents)


def _report(
    desk: Desk, assignment: Assignment, status: Status, problems: Sequence[str], **found: object
) -> CompetitorReport:
    who = assignment.competitor.model_dump(include={"name", "tier", "description"})
    redacted = [desk.workspace.redact(problem) for problem in problems]
    return CompetitorReport.model_validate(
        {**who, "window": assignment.window, "status": status, "problems": redacted, **found}
    )
