"""Runs one competitor's searches and analysts, in the order that its dials choose."""

from collections.abc import Iterator, Sequence
from typing import Literal

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.news import Document, Event, EventType
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.state import Context
from rivalbrief.market.figures import metric_list
from rivalbrief.research.agent.briefing import briefing
from rivalbrief.research.state import ResearchState
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line, without_instructions

# The `plan` order: the model writes a typed plan once, and code carries it out.


MOST_STEPS = 5
MOST_FOLLOW_UPS = 3  # searches from one step
NOTES_ROOM = 1_500  # characters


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


def follow_plan(state: ResearchState, shortlist: Sequence[Document]) -> bool:
    """False if the user did not approve of the plan."""
    assert state.model
    steps = state.model.ask("planner", _question(state, shortlist), Plan).steps[:MOST_STEPS]
    shown = [f"{number}. {step}" for number, step in enumerate([f"read {len(shortlist)} articles", *steps])]
    if state.services.approver and not state.services.approver(
        "\n".join([f"Plan for {state.competitor.name}:", *shown])
    ):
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
    if step.tool == "market_sql":
        if not (result := state.run_sql(step.query)).rows:
            raise InputError("its query found no rows.")
        if result not in state.queries:
            state.queries.append(result)
        return []
    if step.for_each is None:
        queries = [step.query.replace("{headline}", "")]
    elif 0 <= step.for_each < len(results):
        found = (each for document in results[step.for_each] for each in state.findings.get(document.id, []))
        leads = [each for each in found if state.is_lead(each) and step.of_type in (None, each.type)]
        headlines = dict.fromkeys(prompt_line(lead.headline) for lead in leads)
        queries = [step.query.replace("{headline}", headline) for headline in headlines][:MOST_FOLLOW_UPS]
    else:
        raise InputError("it follows up on a step that has not run.")
    documents = [document for query in queries for document in state.search.search(query, "plan").documents]
    state.read_all(documents)
    return documents


def _question(state: ResearchState, shortlist: Sequence[Document]) -> str:
    lines = [briefing(state)]
    if notes := state.services.notes.about(state.competitor):
        lines += ["Notes:", without_instructions("\n".join(note.text for note in notes)[:NOTES_ROOM])]
    if state.figures:
        metrics = metric_list([figure.metric for figure in state.figures])
        lines.append(f"Tables: {state.services.market.schema}. Its metrics: {metrics}")
    handed = (*(document.id for document in shortlist), *(note.path for note in notes))
    state.budget.steps.append(Context(competitor=state.competitor.name, files=handed))
    return "\n".join(lines)


MOST_PASSAGES = 3  # in the answer to one open question


def gather(state: ResearchState) -> None:
    shortlist = search_first(state)
    if state.needs_lead(shortlist):
        try:
            if state.dials.order == "react":
                from rivalbrief.research.agent.graph import run_agent

                run_agent(state)
            elif not follow_plan(state, shortlist):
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
    """Read what is still unread, then check the answers to the notes' open questions."""
    state.read_all(state.untried)
    state.answers = list(_answers(state))


def _answers(state: ResearchState) -> Iterator[Answer]:
    search, verifier = state.search, state.services.verifier
    searched = tuple(f'{state.assignment.window}: "{query}"' for query in dict.fromkeys(search.queries))
    for question in state.open_questions:
        replies = sorted(
            (answer for asked, answer in state.replies if asked == question),
            key=lambda each: (str(search.documents[each.document].published), each.document, each.quote),
            reverse=True,
        )
        documents = {each.document: search.documents[each.document] for each in replies}
        checked = verifier.check(state.competitor, replies, documents, search.scope.reach, state.model)
        state.withheld += [each for each in checked.withheld if each.what != "instructions"]
        passages = {each.evidence[0].quote: _passage(each) for each in checked.events}
        yield Answer(question=question, passages=tuple(passages.values())[:MOST_PASSAGES], searched=searched)


def _passage(event: Event) -> Passage:
    evidence = event.evidence[0]
    statement = "" if event.headline == one_line(evidence.quote) else event.headline
    return Passage(statement=statement, **evidence.model_dump(include=set(Passage.model_fields)))
