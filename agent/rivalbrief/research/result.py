"""The main agent's typed result. It only selects among analysts' findings, so it can invent nothing."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.market import Figure
from rivalbrief.research.briefing import finding_id, remembered
from rivalbrief.research.state import ResearchState

T = TypeVar("T")

MOST_HIGHLIGHTS = 3


class StoryChoice(BaseModel):
    findings: list[str]
    follows: str | None = None


class AnswerChoice(BaseModel):
    question: int
    findings: list[str]


class ResearchResult(BaseModel):
    stories: Sequence[StoryChoice] = ()
    answers: Sequence[AnswerChoice] = ()
    figures: Sequence[str] = ()


def accept(state: ResearchState, result: ResearchResult) -> None:
    """Record the result. If it cites anything unknown, raises `InputError` and records nothing."""
    developments = [finding for findings in list(state.findings.values()) for finding in findings]
    known = {finding_id(each): each for each in [*(answer for _, answer in state.replies), *developments]}
    told = remembered(state.assignment.memory.events)
    questions = {str(number): text for number, text in enumerate(state.open_questions, 1)}
    stories = [
        (_cited(each.findings, known, "finding"), _cited(filter(None, [each.follows]), told, "earlier story"))
        for each in result.stories
    ]
    answers = {
        _cited([str(each.question)], questions, "open question")[0]: _cited(each.findings, known, "finding")
        for each in result.answers
    }
    highlights = _cited(map(str.casefold, result.figures), _figures_by_name(state.figures), "figure")

    state.groups, state.follows, state.highlights = [], {}, highlights[:MOST_HIGHLIGHTS]
    for cited, earlier in stories:
        group = [each for each in cited if not any(each in other for other in state.groups)]
        group.sort(key=lambda each: each not in developments)  # an answer may join a story, but not lead one
        if group and group[0] in developments:
            state.groups.append(group)
            if earlier:
                state.follows[group[0]] = earlier[0].id
            for answer in (each for each in group if each not in developments):
                state.findings[answer.document].append(answer)
    state.replies = [(question, answer) for question, answer in state.replies if question not in answers]
    state.replies += [(question, answer) for question, chosen in answers.items() for answer in chosen]
    state.has_result = True


def _cited(names: Iterable[str], known: Mapping[str, T], kind: str) -> list[T]:
    wanted = list(dict.fromkeys(name.strip("[] ") for name in names))
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"there is no {kind} {', '.join(unknown)}. Correct that and call finish again.")
    return [known[name] for name in wanted]


def _figures_by_name(figures: Sequence[Figure]) -> dict[str, Figure]:
    """A metric alone means its newest figure."""
    return {
        name.casefold(): figure
        for figure in reversed(figures)
        for name in (
            figure.metric,
            f"{figure.metric} {figure.period}",
            f"{figure.metric} {figure.period_name}",
        )
    }
