"""Runs one competitor's searches and analysts, in the order that its dials choose.

`fixed` reads the shortlist. In `plan`, the model writes a plan once and code carries it out. `react` hands
over to the agent.
"""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.news import Document, Event, EventType
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.state import Context
from rivalbrief.research.agent.briefing import briefing
from rivalbrief.research.agent.rival import RivalTask
from rivalbrief.research.state import ResearchState
from rivalbrief.text.markup import one_line
from rivalbrief.verify.findings import NEWS, Checked
from rivalbrief.verify.injection import prompt_line, without_instructions

MOST_STEPS = 5
MOST_FOLLOW_UPS = 3  # searches from one step
NOTES_ROOM = 1_500  # characters

MOST_PASSAGES = 3  # in the answer to one open question


# The schema of the planner's reply. A docstring here would be sent to the model.
class Step(BaseModel):
    tool: Literal["search_news", "market_sql"]
    query: str
    for_each: int | None = None
    of_type: EventType | None = None

    def __str__(self) -> str:
        kind = f"{self.of_type} finding" if self.of_type else "finding"
        source = "" if self.for_each is None else f", for each {kind} of step {self.for_each}"
        return f"{self.tool}: {self.query!r}{source}"


class Plan(BaseModel):
    steps: list[Step]


def gather(state: ResearchState) -> None:
    """Search for one competitor's news and have it read, recording all findings and problems in `state`."""
    shortlist = search_first(state)
    if state.needs_lead(shortlist):
        try:
            if state.dials.order == "react":
                from rivalbrief.research.agent.graph import run_agent

                task = RivalTask(state)
                run_agent(task)
                task.end()
            elif not _follow_plan(state, shortlist):
                state.problems.append("The plan was not approved, so nothing was read.")
                return
        except Exception as error:  # what was found so far is kept
            state.problems.append(f"Research ended early: {explain(error)}")
    read_the_rest(state)


def search_first(state: ResearchState) -> list[Document]:
    """Make the searches that need no model, and return the shortlist."""
    shortlist = [] if state.dials.fetch == "lazy" else state.shortlist()
    if question := state.assignment.question:
        state.search.search(question, "user")
    return shortlist


def read_the_rest(state: ResearchState) -> None:
    """Have analysts read what is still unread."""
    state.read_all(state.untried)


def _follow_plan(state: ResearchState, shortlist: Sequence[Document]) -> bool:
    """Ask the model for a plan and carry it out. Return False, with nothing read, if the user rejects it."""
    assert state.model
    steps = state.model.ask("planner", _planner_prompt(state, shortlist), Plan).steps[:MOST_STEPS]
    shown = [f"{number}. {step}" for number, step in enumerate([f"read {len(shortlist)} articles", *steps])]
    approver = state.services.approver
    if approver and not approver("\n".join([f"Plan for {state.competitor.name}:", *shown])):
        return False
    state.read_all(shortlist)
    results = [list(shortlist)]
    for step in steps:
        try:
            results.append(_carry_out(state, step, results))
        except InputError as error:
            state.remarks.append(f"Step {len(results)} of the plan was refused: {error}")
            results.append([])
    return True


def _carry_out(state: ResearchState, step: Step, results: list[list[Document]]) -> list[Document]:
    """Run one step of a plan, and return the articles that it found. `results` are the earlier steps'."""
    if step.tool == "market_sql":
        if not (result := state.services.run_sql(step.query)).rows:
            raise InputError("its query found no rows.")
        if result not in state.queries:
            state.queries.append(result)
        return []
    if step.for_each is None:
        queries = [step.query.replace("{headline}", "")]
    elif 0 <= step.for_each < len(results):
        leads = [
            finding
            for document in results[step.for_each]
            for finding in state.findings.get(document.id, [])
            if state.is_lead(finding) and step.of_type in (None, finding.type)
        ]
        headlines = dict.fromkeys(prompt_line(lead.headline) for lead in leads)
        queries = [step.query.replace("{headline}", headline) for headline in headlines][:MOST_FOLLOW_UPS]
    else:
        raise InputError("it follows up on a step that has not run.")
    documents = [document for query in queries for document in state.search.search(query, "plan").documents]
    state.read_all(documents)
    return documents


def _planner_prompt(state: ResearchState, shortlist: Sequence[Document]) -> str:
    """Write the planner's prompt from the briefing, notes and tables, and trace what it was given."""
    lines = [briefing(state)]
    if notes := state.services.notes.about(state.competitor):
        lines += ["Notes:", without_instructions("\n".join(note.text for note in notes)[:NOTES_ROOM])]
    if state.figures:
        lines.append(f"Tables: {state.services.market.schema}")
    handed = (*(document.id for document in shortlist), *(note.path for note in notes))
    state.budget.steps.append(Context(competitor=state.competitor.name, files=handed))
    return "\n".join(lines)


def check_gathered(state: ResearchState) -> tuple[Checked, list[Answer]]:
    """Check the gathered findings together with the analysts' replies to the notes' open questions.

    Returns the checked findings, and an answer to each question from the newest replies that pass.
    """
    search = state.search
    findings = {
        NEWS: [finding for document in sorted(state.findings) for finding in state.findings[document]]
    }
    for question in state.open_questions:
        findings[question] = sorted(
            (answer for asked, answer in state.replies if asked == question),
            key=lambda reply: (str(search.documents[reply.document].published), reply.document, reply.quote),
            reverse=True,
        )
    checked = state.services.verifier.check_with_answers(
        state.competitor, findings, search.documents, search.scope.reach, state.model
    )
    searched = tuple(f'{state.assignment.window}: "{query}"' for query in dict.fromkeys(search.queries))
    answers = []
    for question in state.open_questions:
        state.withheld += checked[question].withheld
        passages = {event.evidence[0].quote: _passage(event) for event in checked[question].events}
        # A quote whose statement was refused may answer nothing, so it yields to its day's other replies.
        best = sorted(
            passages.values(),
            key=lambda passage: (str(passage.published), bool(passage.statement)),
            reverse=True,
        )
        answers.append(Answer(question=question, passages=tuple(best[:MOST_PASSAGES]), searched=searched))
    return checked[NEWS], answers


def _passage(event: Event) -> Passage:
    evidence = event.evidence[0]
    statement = "" if event.headline == one_line(evidence.quote) else event.headline
    return Passage(statement=statement, **evidence.model_dump(include=set(Passage.model_fields)))
