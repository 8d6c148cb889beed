"""The main agent's tools, and the analysts as its subagents.

Company, dates and caps are in no tool's arguments. A tool's docstring is what the model is told of it, and is
paid for in every turn.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from deepagents import CompiledSubAgent
from deepagents.backends.protocol import FileData
from deepagents.backends.utils import create_file_data, file_data_to_string
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.runtime import get_runtime
from langgraph.types import Command
from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document
from rivalbrief.research.agent.briefing import ResearchContext, finding_id, finding_lines, pointer, remembered
from rivalbrief.research.state import ResearchState, questions_in, retrieved_path
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.prompts import Prompt

T = TypeVar("T")

MOST_HIGHLIGHTS = 3

ARTICLE = re.compile(r"[\w/-]*\b([0-9a-f]{16})\b(?:\.md)?[.,:]?")
LONGEST_CELL = 80
MOST_MATCHES = 20


class StoryChoice(BaseModel):
    """The ids of one story's findings, and the id of any reported story that it follows."""

    findings: list[str]
    follows: str | None = None


class AnswerChoice(BaseModel):
    """The number of an open question, and the ids of the findings that answer it."""

    question: int
    findings: list[str]


class ResearchResult(BaseModel):
    """The agent's result. It only selects among analysts' findings, so it can invent nothing."""

    stories: Sequence[StoryChoice] = ()
    answers: Sequence[AnswerChoice] = ()
    figures: Sequence[str] = ()


@tool
def search_news(query: str, runtime: ToolRuntime[ResearchContext]) -> str | Command[Any]:
    """Search this competitor's news within the report's dates.
    Returns paths under /retrieved/ to send to an analyst."""
    state = runtime.context.research
    found = state.search.search(query, "agent")
    listed = {document.id for document in state.stories.reading}
    new = [document for document in found.documents if document.id not in listed]
    lines = []
    if found.sent_instead:
        lines.append(f"Only public names and numbers are sent. Searched: {found.sent_instead}")
    if found.repeated:
        lines.append("This repeats an earlier search, so it was answered from the cache.")
    lines += map(pointer, new)
    if again := len(found.documents) - len(new):
        lines.append(f"Results listed before: {again}")
    message = ToolMessage(
        "\n".join([*lines, *found.gaps]) or "No results.", tool_call_id=runtime.tool_call_id
    )
    return Command(update={"messages": [message], "files": article_files(new)})


@tool
def market_rows(runtime: ToolRuntime[ResearchContext], offset: int = 0, metric: str | None = None) -> str:
    """Return a page of this competitor's figures, from `offset` on. Metrics: {metrics}"""
    state = runtime.context.research
    services, size = state.services, state.settings.research.page_size
    return services.market.page(
        state.competitor, before=services.before, offset=offset, size=size, metric=metric
    )


@tool
def market_sql(sql: str, runtime: ToolRuntime[ResearchContext], offset: int = 0) -> str:
    """Run one SELECT of columns and aggregates. The result is not shown in the brief. Tables: {schema}"""
    result = runtime.context.research.run_sql(sql, offset)
    lines = ["|".join(str(cell)[:LONGEST_CELL] for cell in row) for row in (result.columns, *result.rows)]
    return "\n".join([*lines, "end" if result.next_offset is None else f"next offset {result.next_offset}"])


@tool
def grep(pattern: str, runtime: ToolRuntime[ResearchContext], path: str = "/") -> str:
    """Find literal text, ignoring case, in notes, skills and retrieved articles."""
    # The library's grep minds case, and would have to be given the articles' text.
    texts = {name: file_data_to_string(file) for name, file in runtime.state["files"].items()}
    articles = list(runtime.context.research.search.documents.values())
    folder = f"/{path.strip('/')}/".replace("//", "/")
    inside = (
        f"{name}:{line}"
        for name, line in _matches(pattern.casefold(), texts, articles)
        if f"{name}/".startswith(folder)
    )
    lines = list(islice(inside, MOST_MATCHES + 1))
    if len(lines) > MOST_MATCHES:
        lines[-1] = "There are more. Narrow the pattern or the path."
    return "\n".join(lines) or "No matches."


@tool
def finish(
    runtime: ToolRuntime[ResearchContext],
    stories: Sequence[StoryChoice] = (),
    answers: Sequence[AnswerChoice] = (),
    figures: Sequence[str] = (),
) -> Command[Any]:
    """Record your result. Always call this before you end.
    stories: the ids of each story's findings, most important first, and of any earlier story that it follows.
    answers: the number of an open question, and the ids of the findings that answer it.
    figures: metrics worth showing beside the stories."""
    result = ResearchResult(stories=stories, answers=answers, figures=figures)
    _record_result(runtime.context.research, result)
    message = ToolMessage("Recorded.", tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [message], "structured_response": result})


TOOLS = (grep, search_news, market_rows, market_sql, finish)


def withheld_tools(state: ResearchState) -> set[str]:
    """Return the names of the tools that this competitor's dials rule out, or that have nothing to show."""
    searching, market = state.dials.fetch != "eager", bool(state.figures)
    offered = {search_news.name: searching, market_rows.name: market, market_sql.name: searching and market}
    return {name for name in offered if not offered[name]}


def analyst(prompt: Prompt) -> CompiledSubAgent:
    """Build a subagent that reads the one article named in its task.

    Of the task's other words, only questions reach the analyst.
    """

    def read(task: dict[str, Any]) -> dict[str, Any]:
        state, text = get_runtime(ResearchContext).context.research, task["messages"][-1].text
        named, search = set(ARTICLE.findall(text)), state.search
        if len(named) != 1 or not (document := search.documents.get(*named) or search.restore(*named)):
            raise InputError("name exactly one listed /retrieved path.")
        reading = state.read(document, prompt.name, questions_in(ARTICLE.sub("", text)))
        lines = finding_lines(state, reading.findings, reading.answers)
        return {"messages": [AIMessage("\n".join(lines) or "No finding.")]}

    return {"name": prompt.name, "description": prompt.description, "runnable": RunnableLambda(read)}


def article_files(documents: Sequence[Document]) -> dict[str, FileData]:
    """Return a placeholder file for each article, for the agent to list. Only an analyst gets the text."""
    return {
        retrieved_path(document): create_file_data(
            f"{prompt_line(document.title)}\n{document.url[:300]}\n{document.published}\n"
            "Only an analyst reads the text: send it this path."
        )
        for document in documents
    }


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
    state.has_result = True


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


def _matches(
    wanted: str, texts: Mapping[str, str], articles: Sequence[Document]
) -> Iterator[tuple[str, str]]:
    """Yield the path and line of each match. For an article, yield its title in place of its text."""
    for name, text in texts.items():
        if not name.startswith("/retrieved/") and wanted in text.casefold():
            lines = enumerate(text.splitlines(), 1)
            yield from ((name, f"{number}: {line}") for number, line in lines if wanted in line.casefold())
    for article in articles:
        if wanted in article.content.casefold():
            yield retrieved_path(article), f" {prompt_line(article.title)}"
