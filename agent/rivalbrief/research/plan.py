"""The `plan` order: the model writes a typed plan once, and code carries it out."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, EventType
from rivalbrief.domain.trace import Context
from rivalbrief.market.paging import metric_list
from rivalbrief.research.briefing import briefing
from rivalbrief.research.state import ResearchState
from rivalbrief.verify.injection import prompt_line, without_instructions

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
