"""The `plan` order: the model writes a typed plan once, and code carries it out."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Document, EventType
from rivalbrief.domain.trace import Context
from rivalbrief.research.case import Case, one_line
from rivalbrief.verify.instructions import without_instructions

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


def follow_plan(case: Case, shortlist: Sequence[Document]) -> bool:
    """False if the user did not approve of the plan."""
    assert case.model
    steps = case.model.ask("planner", _question(case, shortlist), Plan).steps[:MOST_STEPS]
    shown = [f"{number}. {step}" for number, step in enumerate([f"read {len(shortlist)} articles", *steps])]
    if case.desk.approver and not case.desk.approver(
        "\n".join([f"Plan for {case.competitor.name}:", *shown])
    ):
        return False
    case.read_all(shortlist)
    results = [list(shortlist)]
    for step in steps:
        try:
            results.append(_carry_out(case, step, results))
        except InputError as error:
            case.remarks.append(f"Step {len(results)} of the plan was refused: {error}")
            results.append([])
    return True


def _carry_out(case: Case, step: Step, results: list[list[Document]]) -> list[Document]:
    if step.tool == "market_sql":
        case.run_sql(step.query)
        return []
    if step.for_each is None:
        queries = [step.query.replace("{headline}", "")]
    elif 0 <= step.for_each < len(results):
        leads = [lead for document in results[step.for_each] for lead in case.leads(document)]
        headlines = dict.fromkeys(lead.headline for lead in leads if step.of_type in (None, lead.type))
        queries = [step.query.replace("{headline}", headline) for headline in headlines][:MOST_FOLLOW_UPS]
    else:
        raise InputError("it follows up on a step that has not run.")
    documents = [document for query in queries for document in case.search.search(query, "plan").documents]
    case.read_all(documents)
    return documents


def _question(case: Case, shortlist: Sequence[Document]) -> str:
    lines = [case.briefing(shortlist)]
    if earlier := case.assignment.memory.events[:5]:
        lines += [
            "Told before:",
            *(f"{each.date} {each.stage}: {one_line(each.headline)}" for each in earlier),
        ]
    if notes := case.desk.notes.about(case.competitor):
        lines += ["Notes:", without_instructions("\n".join(note.text for note in notes)[:NOTES_ROOM])]
    if case.has_figures:
        lines.append(f"Tables: {case.desk.market.schema}")
    handed = (*(document.id for document in shortlist), *(note.path for note in notes))
    case.account.steps.append(Context(competitor=case.competitor.name, files=handed))
    return "\n".join(lines)
