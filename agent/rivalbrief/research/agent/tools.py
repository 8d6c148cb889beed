"""The agent's files and tools, and the analysts as its subagents.

Dates, audience and caps are in no tool's arguments, and a competitor must be in the task's scope. A tool's
docstring is what the model is told of it.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from deepagents import CompiledSubAgent
from deepagents.backends.protocol import FileData
from deepagents.backends.utils import create_file_data, file_data_to_string
from langchain.tools import ToolRuntime, tool
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.runnables import RunnableLambda
from langgraph.runtime import get_runtime
from langgraph.types import Command

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Figure
from rivalbrief.domain.news import Document
from rivalbrief.research.agent.task import AgentTask, Citable, ResearchContext
from rivalbrief.research.state import questions_in, retrieved_path
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.workspace.prompts import Prompt

ARTICLE = re.compile(r"[\w/-]*\b([0-9a-f]{16})\b(?:\.md)?[.,:]?")
WEEKLY_NOTE = re.compile(r"/(\d{4}-\d\d-\d\d)\.md$")
SHOWN_AS_BINARY = (".pdf", ".ppt", ".pptx", ".doc", ".docx")  # deepagents will not read these as text
LONGEST_CELL = 80
MOST_MATCHES = 20

_harmless = lru_cache(maxsize=1_024)(without_instructions)  # every task gets the same notes


@tool
def search_news(query: str, runtime: ToolRuntime[ResearchContext], competitor: str = "") -> Command[Any]:
    """Search a competitor's news for a fact that is missing. query: two to five specific words.
    Code adds the company's name, sets the dates, and holds back names and numbers that only we know.
    Returns articles' paths to send to an analyst or, if you have no analysts, numbered passages."""
    listing = runtime.context.task.search(competitor, query)
    message = ToolMessage("\n".join(listing.lines) or "No results.", tool_call_id=runtime.tool_call_id)
    return Command(update={"messages": [message], "files": article_files(listing.articles)})


@tool
def market_rows(
    runtime: ToolRuntime[ResearchContext], competitor: str = "", offset: int = 0, metric: str | None = None
) -> str:
    """Get a page of a competitor's figures from our market export, such as revenue and its growth, newest
    first. metric: only that one. offset: the next page's, as the last page gave it."""
    task = runtime.context.task
    services, rival = task.services, task.rival(competitor)

    def number(figure: Figure) -> int | None:
        return task.number(Citable.from_figure(rival.name, figure))

    return services.market.page(
        rival,
        before=services.before,
        offset=offset,
        size=services.workspace.settings.research.page_size,
        metric=metric,
        number=None if task.role == "main" else number,  # a rival's agent cites no figure
    )


@tool
def market_sql(sql: str, runtime: ToolRuntime[ResearchContext], offset: int = 0) -> str:
    """Run one SELECT of columns and aggregates on our market export, to compare companies or periods.
    Its result guides you, and is never printed or cited."""
    result = runtime.context.task.services.run_sql(sql, offset)
    lines = ["|".join(str(cell)[:LONGEST_CELL] for cell in row) for row in (result.columns, *result.rows)]
    return "\n".join([*lines, "end" if result.next_offset is None else f"next offset {result.next_offset}"])


@tool
def grep(pattern: str, runtime: ToolRuntime[ResearchContext], path: str = "/") -> str:
    """Find the lines that hold a word or phrase, ignoring case. No regular expressions. path: /notes has our
    team's notes, our wins and losses, and a dated note on each rival from every earlier week; /retrieved has
    the articles, of which you get only the titles."""
    # The library's grep minds case, and would have to be given the articles' text.
    texts = {name: file_data_to_string(file) for name, file in runtime.state["files"].items()}
    folder = f"/{path.strip('/')}/".replace("//", "/")
    lines = list(islice(_matches(runtime.context.task, pattern.casefold(), texts, folder), MOST_MATCHES + 1))
    if len(lines) > MOST_MATCHES:
        lines[-1] = "There are more. Narrow the pattern or the path."
    return "\n".join(lines) or "No matches."


TOOLS = (grep, search_news, market_rows, market_sql)


def analyst(prompt: Prompt) -> CompiledSubAgent:
    """Build a subagent that reads the one article named in its request.

    Of the request's other words, only questions reach the analyst.
    """

    def read(request: dict[str, Any]) -> dict[str, Any]:
        task, text = get_runtime(ResearchContext).context.task, request["messages"][-1].text
        if len(named := set(ARTICLE.findall(text))) != 1:
            raise InputError("name exactly one listed /retrieved path.")
        lines = task.read(named.pop(), prompt.name, questions_in(ARTICLE.sub("", text)))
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


def team_files(task: AgentTask[Any]) -> dict[str, FileData]:
    """Return the notes on a task's rivals, and the team's skills, as the agent's files.

    Notes may quote anyone, so instructions in them are cut. A skill is the team's own instructions.
    """
    texts = {}
    for path, text in task.notes.items():
        suffix = ".txt" if path.casefold().endswith(SHOWN_AS_BINARY) else ""
        texts[f"/{path}{suffix}"] = _harmless(text)
    for skill in task.services.skills.values():
        texts |= {f"/skills/{skill.name}/{path}": text for path, text in skill.files.items()}
    return {path: create_file_data(text) for path, text in texts.items()}


def _matches(task: AgentTask[Any], wanted: str, texts: Mapping[str, str], folder: str) -> Iterator[str]:
    """Yield a line for each match in a folder: the team's files, weekly notes from the newest, then articles.

    A note's line comes with the number that cites it. An article's title stands in for its text.
    """
    for path in sorted(texts, key=_week_of, reverse=True):
        if path.startswith("/retrieved/") or not f"{path}/".startswith(folder):
            continue
        for place, line in enumerate(texts[path].splitlines(), 1):
            if wanted in line.casefold():
                number = task.number(_note_line(path, line)) if path.startswith("/notes/") else None
                yield f"{number}. {path}:{place}: {line}" if number else f"{path}:{place}: {line}"
    for article in task.articles:
        if f"{retrieved_path(article)}/".startswith(folder) and wanted in article.content.casefold():
            yield f"{retrieved_path(article)}: {prompt_line(article.title)}"


def _week_of(path: str) -> str:
    """Return the date of a weekly note, or for any other file a key that sorts after every date."""
    return dated[1] if (dated := WEEKLY_NOTE.search(path)) else "undated"


def _note_line(path: str, line: str) -> Citable:
    """Build the citable form of a note's line, under the file's path in the workspace."""
    if path.endswith("/wins-and-losses.txt"):  # totals that code wrote, in no file of the team's
        path = "our wins and losses"
    elif path.removesuffix(".txt").casefold().endswith(SHOWN_AS_BINARY):
        path = path.removesuffix(".txt")
    return Citable(one_line(line).lstrip("#>-*+ "), path.lstrip("/"))
