"""Chooses the tools that a task's requests offer, and cuts their schemas to what the model needs."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from rivalbrief.models.chat import Tool
from rivalbrief.research.agent.task import AgentTask
from rivalbrief.text.markup import one_line

FINISH = "finish"
BUILT_IN = {
    "grep": ("pattern", "path"),
    "read_file": ("file_path", "offset"),
    "glob": ("pattern",),
    "task": ("description", "subagent_type"),
    "search_news": ("competitor", "query"),
    "market_rows": ("competitor", "metric", "offset"),
    "market_sql": ("sql", "offset"),
}
"""The arguments of each built-in tool that the model is told of.

The tools that every task has come first, so that requests begin alike and a provider can cache them.
"""

_whole_schemas: dict[tuple[str, str], Tool] = {}


def is_offered(task: AgentTask[Any], name: str) -> bool:
    """Return whether a task may call a tool. The user's own tools need a scope of one competitor."""
    return name in task.tools if name in BUILT_IN else len(task.rivals) == 1


def offered_tools(task: AgentTask[Any], tools: Sequence[BaseTool | Tool]) -> list[Tool]:
    """Return a task's schemas: the built-in tools' cut short, `finish`, and the user's in full."""
    by_name = {
        tool.name: tool for tool in tools if isinstance(tool, BaseTool) and is_offered(task, tool.name)
    }
    built_in = [_short_schema(by_name.pop(name), task) for name in BUILT_IN if name in by_name]
    users = [
        *map(convert_to_openai_tool, by_name.values()),
        *(tool for tool in tools if isinstance(tool, dict)),
    ]
    result: type[BaseModel] = task.schema
    return [*built_in, _finish_schema(result), *users]


def _short_schema(tool: BaseTool, task: AgentTask[Any]) -> Tool:
    """Return a built-in tool's schema. Its description explains the arguments, so they keep only types."""
    if (key := (tool.name, tool.description)) not in _whole_schemas:
        _whole_schemas[key] = convert_to_openai_tool(tool)["function"]["parameters"]
    whole = _whole_schemas[key]
    names = [name for name in BUILT_IN[tool.name] if name != "competitor" or len(task.rivals) > 1]
    parameters = whole | {"properties": {name: whole["properties"][name] for name in names}}
    description = one_line(tool.description)
    if tool.name == "market_sql":
        description += f" Table: {task.services.market.schema}"
    return _function(tool.name, description, _trimmed(parameters, ("type", "required")))


@cache
def _finish_schema(result: type[BaseModel]) -> Tool:
    """Return the schema of the `finish` tool that takes a result of this form."""
    parameters = convert_to_openai_tool(result)["function"]["parameters"]
    description = "Give your result. Always call this before you end. Call no other tool in that turn."
    return _function(FINISH, description, _trimmed(parameters, ("type", "description", "required")))


def _function(name: str, description: str, parameters: Tool) -> Tool:
    return {
        "type": "function",
        "function": {"name": name, "description": description, "parameters": parameters},
    }


def _trimmed(schema: Tool, kept: Sequence[str]) -> Tool:
    """Return a JSON schema with only its structure and the `kept` keywords, and no option of null."""
    if "anyOf" in schema:
        schema = schema | schema["anyOf"][0]
    short: Tool = {key: schema[key] for key in kept if key in schema}
    if "items" in schema:
        short["items"] = _trimmed(schema["items"], kept)
    if "properties" in schema:
        short["properties"] = {name: _trimmed(child, kept) for name, child in schema["properties"].items()}
    return short
