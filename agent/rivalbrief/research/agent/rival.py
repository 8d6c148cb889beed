"""The agent's task of researching one rival: it has articles read, follows up, and groups findings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document
from rivalbrief.domain.state import Context, ModelCall
from rivalbrief.research.agent.briefing import briefing, finding_id, finding_lines, remembered, search_lines
from rivalbrief.research.agent.task import NEWS_TOOLS, RECORD_TOOLS, AgentTask, Listing
from rivalbrief.research.state import NO_RESULT, ResearchState

T = TypeVar("T")

MOST_HIGHLIGHTS = 3


# The schema of the agent's result. It only selects among analysts' findings, so it can invent nothing.
class StoryChoice(BaseModel):
    findings: list[str] = Field(description="Ids of the findings that tell this story, its main fact first")
    follows: str | None = Field(None, description="Id of an earlier story that it continues, such as m1")


class AnswerChoice(BaseModel):
    question: int
    findings: list[str]


class ResearchResult(BaseModel):
    stories: Sequence[StoryChoice] = Field((), description="Most important first. Code never merges two")
    answers: Sequence[AnswerChoice] = Field(
        (), description="An open question's number, and the ids of the findings that answer it"
    )
    figures: Sequence[str] = Field((), description="Metrics of the export to show beside the stories")


class RivalTask(AgentTask[ResearchResult]):
    """Has the agent research one competitor, and records its findings and result in the research state."""

    def __init__(self, state: ResearchState) -> None:
        tools = {*RECORD_TOOLS, *NEWS_TOOLS, "market_sql"}
        if state.dials.fetch == "eager":
            tools -= {"search_news", "market_sql"}
        if not state.figures:
            tools -= {"market_rows", "market_sql"}
        super().__init__(state.services, state.budget, "main", ResearchResult, [state.competitor], tools)
        self.state = state
        handed = tuple(document.id for document in state.untried)
        state.budget.steps.append(Context(competitor=state.competitor.name, files=handed))

    def briefing(self) -> str:
        """Describe us, the competitor and its unread articles, and say if the notes have nothing on it."""
        state = self.state
        has_notes = state.assignment.memory.events or self.services.notes.about(state.competitor)
        return briefing(state) + ("" if has_notes else "\nNo note names it.")

    def progress(self) -> list[str]:
        """List the searches made, and every finding with its id."""
        state = self.state
        findings = [finding for document in sorted(state.findings) for finding in state.findings[document]]
        replies = sorted(state.replies, key=lambda reply: reply[1].document)
        searched = f"Searched: {'; '.join(sorted(set(state.search.queries)))}"
        return [searched, *finding_lines(state, findings, replies)]

    @property
    def articles(self) -> Sequence[Document]:
        """The articles that the competitor's searches have kept."""
        return list(self.state.search.documents.values())

    def search(self, competitor: str, query: str) -> Listing:
        """Search the competitor's news, and list the results that are not on its shortlist."""
        shortlisted = {document.id for document in self.state.stories.reading}
        return search_lines(self.state.search.search(query, "agent"), shortlisted)

    def read(self, article_id: str, role: str, questions: Sequence[str]) -> list[str]:
        """Have an analyst read a retrieved or set-aside article, and list its findings by id."""
        search = self.state.search
        if not (document := search.documents.get(article_id) or search.restore(article_id)):
            raise InputError("name exactly one listed /retrieved path.")
        reading = self.state.read(document, role, questions)
        return finding_lines(self.state, reading.findings, reading.answers)

    def accept(self, result: ResearchResult) -> None:
        """Record the agent's stories, answers and figures."""
        _record_result(self.state, result)
        self.result = result

    def stop(self, reason: str) -> None:
        """Record the cap as a gap in the competitor's research."""
        self.state.problems.append(f"Research ended early: {reason}")

    def end(self) -> None:
        """Record which articles the agent passed over, and remark on any work that it left to code."""
        state = self.state
        calls = (step for step in self.budget.steps if isinstance(step, ModelCall) and step.role == self.role)
        if not any(call.tools for call in calls):
            state.remarks.append("The agent called no tool.")
        if self.result and state.dials.fetch != "lazy":
            # The agent may leave the results of its own searches unread, but not the shortlist.
            shortlisted = {document.id for document in state.stories.reading}
            state.passed_over = {document.id for document in state.untried} - shortlisted
        if skipped := len(state.untried):
            state.remarks.append(
                f"The agent left {skipped} retrieved files unread, so code sent them to analysts."
            )
        if not self.result and (skipped or any(state.findings.values())):
            state.remarks.append(NO_RESULT)


def _record_result(state: ResearchState, result: ResearchResult) -> None:
    """Record the agent's result in `state`. If it cites anything unknown, raise `InputError` instead."""
    developments = [finding for findings in list(state.findings.values()) for finding in findings]
    replies = [answer for _, answer in state.replies]
    known = {finding_id(finding): finding for finding in [*replies, *developments]}
    reported = remembered(state.assignment.memory.events)
    questions = {str(number): text for number, text in enumerate(state.open_questions, 1)}
    stories = []
    for story in result.stories:
        follows = [story.follows] if story.follows else []
        stories.append((_cited(story.findings, known, "finding"), _cited(follows, reported, "earlier story")))
    answers = {}
    for choice in result.answers:
        [question] = _cited([str(choice.question)], questions, "open question")
        answers[question] = _cited(choice.findings, known, "finding")
    highlights = _cited(map(str.casefold, result.figures), _figures_by_name(state.figures), "figure")

    state.groups, state.follows, state.highlights = [], {}, highlights[:MOST_HIGHLIGHTS]
    for cited, earlier in stories:
        ungrouped = [finding for finding in cited if not any(finding in group for group in state.groups)]
        news = [finding for finding in ungrouped if finding in developments]
        joining = [finding for finding in ungrouped if finding not in developments]
        if not news:  # an answer may join a story, but not lead one
            continue
        state.groups.append([*news, *joining])
        if earlier:
            state.follows[news[0]] = earlier[0].id
        for answer in joining:
            state.findings[answer.document].append(answer)
    state.replies = [(question, answer) for question, answer in state.replies if question not in answers]
    state.replies += [(question, answer) for question, chosen in answers.items() for answer in chosen]


def _cited(names: Iterable[str], known: Mapping[str, T], kind: str) -> list[T]:
    """Look up the ids that the agent cited. Raise `InputError`, for the agent to read, if any is unknown."""
    wanted = list(dict.fromkeys(name.strip("[] ") for name in names))
    if unknown := [name for name in wanted if name not in known]:
        raise InputError(f"there is no {kind} {', '.join(unknown)}. Correct that and call finish again.")
    return [known[name] for name in wanted]


def _figures_by_name(figures: Sequence[Figure]) -> dict[str, Figure]:
    """Index figures by the names that the agent may use. A metric alone means its newest figure."""
    return {
        name.casefold(): figure
        for figure in reversed(figures)
        for name in (
            figure.metric,
            f"{figure.metric} {figure.period}",
            f"{figure.metric} {figure.period_name}",
        )
    }
