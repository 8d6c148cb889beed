"""The main agent's own tools and subagents. Company, dates and caps are in no tool's arguments."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import yaml
from deepagents import CompiledSubAgent
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda

from rivalbrief.models.chat import Tool
from rivalbrief.research.state import ResearchState, pointer
from rivalbrief.workspace.prompts import Prompt

RETRIEVED = re.compile(r"\b[0-9a-f]{16}\b")
LONGEST_CELL = 80


class Toolbox:
    def __init__(self, state: ResearchState) -> None:
        self._state = state

    def offered(self) -> list[Callable[..., str]]:
        searching, market = self._state.dials.fetch != "eager", bool(self._state.figures)
        tools: dict[Callable[..., str], bool] = {
            self.search_news: searching,
            self.market_rows: market,
            self.market_sql: searching and market,
        }
        return [tool for tool, offered in tools.items() if offered]

    def search_news(self, query: str) -> str:
        """Paths, dates and titles of the best results."""
        state = self._state
        listed = set(state.search.documents)
        found = state.search.search(query, "agent")
        lines = [pointer(document) for document in found.documents if document.id not in listed]
        if again := len(found.documents) - len(lines):
            lines.append(f"Results listed before: {again}")
        if not found.documents and not found.gaps:
            lines.append("No results.")
        repeat = ["This repeats an earlier search, so it was answered from the cache."] * found.repeated
        return state.services.workspace.redact("\n".join([*repeat, *lines, *found.gaps]))

    def market_rows(self, offset: int = 0, metric: str | None = None) -> str:
        """One page of the competitor's figures."""
        state, size = self._state, self._state.settings.research.page_size
        return state.services.market.page(
            state.competitor, before=state.services.before, offset=offset, size=size, metric=metric
        )

    def market_sql(self, sql: str, offset: int = 0) -> str:
        """One page of a query's result."""
        result = self._state.run_sql(sql, offset)
        lines = ["|".join(str(cell)[:LONGEST_CELL] for cell in row) for row in (result.columns, *result.rows)]
        return "\n".join(
            [*lines, "end" if result.next_offset is None else f"next offset {result.next_offset}"]
        )

    def analyst(self, prompt: Prompt) -> CompiledSubAgent:
        """A subagent that reads the one file named in its task. The task's other words never reach it."""

        def run(state: dict[str, Any]) -> dict[str, Any]:
            return {"messages": [AIMessage(self.read(state["messages"][-1].text, prompt.name))]}

        return {"name": prompt.name, "description": prompt.description, "runnable": RunnableLambda(run)}

    def read(self, task: str, role: str) -> str:
        state = self._state
        named = set(RETRIEVED.findall(task))
        if len(named) != 1 or not (document := state.search.documents.get(*named)):
            return "Error: name exactly one listed /retrieved path."
        reading = state.read(document, role)
        return (
            "\n".join(f"{lead.type}, {lead.stage}: {lead.headline}" for lead in state.leads(reading.findings))
            or "No finding."
        )


def schemas(**details: str) -> dict[str, Tool]:
    """Each tool as the model sees it, by name."""
    tools = {}
    for name, spec in _specs().items():
        arguments = spec["arguments"]
        parameters = {
            "type": "object",
            "properties": {key.rstrip("?"): {"type": kind} for key, kind in arguments.items()},
        }
        if required := [key for key in arguments if not key.endswith("?")]:
            parameters["required"] = required
        function = {
            "name": name,
            "description": spec["description"].format(**details),
            "parameters": parameters,
        }
        tools[name] = {"type": "function", "function": function}
    return tools


@cache
def _specs() -> Any:
    return yaml.safe_load(Path(__file__).with_name("tools.yaml").read_text("utf-8"))
