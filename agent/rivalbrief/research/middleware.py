"""What turns a stock Deep Agent into ours: its briefing and files, short tool schemas, caps and redaction."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Any

from deepagents.backends.protocol import FileData
from deepagents.backends.utils import create_file_data
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, hook_config
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.runtime import Runtime
from langgraph.types import Command

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.trace import Context
from rivalbrief.market.paging import metric_list
from rivalbrief.models.chat import Tool
from rivalbrief.research.briefing import briefing
from rivalbrief.research.context import ResearchContext
from rivalbrief.research.state import NO_RESULT, ResearchState
from rivalbrief.research.tools import TOOLS, article_files, finish, withheld_tools
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import without_instructions

Request = ModelRequest[ResearchContext]
ToolResult = ToolMessage | Command[Any]

TRIES_AT_A_VALID_RESULT = 2
SHOWN_AS_BINARY = (".pdf", ".ppt", ".pptx", ".doc", ".docx")  # by the library, though we hold their text
LIBRARY_ARGUMENTS = {
    "read_file": ("file_path", "offset"),
    "glob": ("pattern",),
    "task": ("description", "subagent_type"),
}
"""The arguments of the library's tools that the model is told of."""

_harmless = lru_cache(maxsize=1_024)(without_instructions)  # every competitor's agent gets the same notes


class BriefingMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Starts the agent with its briefing and files, and ends it at its result or at `limits.agent_turns`."""

    def before_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        research = runtime.context.research
        handed = research.untried
        research.budget.steps.append(
            Context(competitor=research.competitor.name, files=tuple(each.id for each in handed))
        )
        text = briefing(research)
        if not research.assignment.memory.events and not research.services.notes.about(research.competitor):
            text += "\nNo note names it."
        return {
            "messages": [HumanMessage(text)],
            "files": _team_files(research) | article_files(handed),
            "_summarization_session_id": "earlier",  # a random one would keep a rerun from the cache
        }

    async def abefore_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any] | None:
        context = runtime.context
        most = context.research.settings.limits.agent_turns
        if context.research.has_result or context.invalid_results >= TRIES_AT_A_VALID_RESULT:
            return {"jump_to": "end"}
        if context.turns >= most:
            context.research.problems.append(
                f"Research ended early: stopped at the cap limits.agent_turns = {most}"
            )
            return {"jump_to": "end"}
        context.turns += 1
        return None

    def after_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> None:
        research = runtime.context.research
        if not runtime.context.called_tools:
            research.remarks.append("The agent called no tool.")
        if research.has_result and research.dials.fetch != "lazy":
            # It may pass over its own searches' results.
            shortlisted = {document.id for document in research.stories.reading}
            research.passed_over = {document.id for document in research.untried} - shortlisted
        if skipped := len(research.untried):
            research.remarks.append(
                f"The agent left {skipped} retrieved files unread, so code sent them to analysts."
            )
        if not research.has_result and (skipped or any(research.findings.values())):
            research.remarks.append(NO_RESULT)


class MeteringMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Keeps each request short, and sends it through the run's cache, budget, breaker and trace."""

    def __init__(self) -> None:
        self._schemas: dict[str, Tool] = {}

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        research = request.runtime.context.research
        assert research.model and request.system_message
        skills: Any = request.state.get("skills_metadata") or ()
        listing = [f"For {each['description']}, read {each['path']}" for each in skills]
        # One string, since many local servers cannot read a system message that is a list of blocks.
        system = SystemMessage("\n".join([request.system_message.text, *listing]))
        withheld = withheld_tools(research)
        tools = [
            self._schema(tool, research) if isinstance(tool, BaseTool) else tool
            for tool in request.tools
            if getattr(tool, "name", None) not in withheld
        ]
        short = request.override(system_message=system, tools=[*tools])

        def send() -> AIMessage:
            reply = handler(short).result[0]
            assert isinstance(reply, AIMessage)
            return reply

        return ModelResponse([research.model.call("main", [system, *request.messages], tools, send)])

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Any]]) -> Any:
        return await _in_thread(self.wrap_model_call, request, handler)

    def _schema(self, tool: BaseTool, research: ResearchState) -> Tool:
        if tool.name not in self._schemas:
            self._schemas[tool.name] = _short_schema(tool)
        schema = self._schemas[tool.name]
        if tool.name.startswith("market_") and tool in TOOLS:
            description = tool.description.format(
                metrics=metric_list([figure.metric for figure in research.figures]),
                schema=research.services.market.schema,
            )
            return schema | {"function": schema["function"] | {"description": description}}
        return schema


class ToolGuardMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Refuses a tool that the dials rule out, turns a failure into a result, and redacts every result."""

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        context: Any = request.runtime.context
        name, research = request.tool_call["name"], context.research
        context.called_tools = True
        try:
            if name in withheld_tools(research):
                raise InputError(f"{name} is not available.")
            result = handler(request)
        except GraphBubbleUp:  # an interrupt for a person's approval
            raise
        except Exception as error:
            problem = f"Error: {explain(error)}"
            result = ToolMessage(problem, tool_call_id=request.tool_call["id"], name=name, status="error")
        update = result.update if isinstance(result, Command) else {"messages": [result]}
        for message in update.get("messages", ()) if isinstance(update, dict) else ():
            if (redacted := research.services.workspace.redact(message.text)) != message.text:
                message.content = redacted
        context.invalid_results += name == finish.name and not research.has_result
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await _in_thread(self.wrap_tool_call, request, handler)


async def _in_thread(hook: Callable[..., Any], request: Any, handler: Callable[[Any], Any]) -> Any:
    """Budgets and the cache block, so an asynchronous caller has the ordinary hook run in a thread."""
    loop = asyncio.get_running_loop()

    def handle(changed: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(handler(changed), loop).result()

    pool = ContextThreadPoolExecutor(1)  # its own, since the handler may need the loop's threads
    try:
        return await asyncio.wrap_future(pool.submit(hook, request, handle))
    finally:
        pool.shutdown(wait=False)


def _team_files(research: ResearchState) -> dict[str, FileData]:
    """Notes may quote anyone, so orders in them are cut. A skill is the team's own instructions."""
    services = research.services
    texts = {
        f"/{path}{'.txt' * path.casefold().endswith(SHOWN_AS_BINARY)}": _harmless(text)
        for path, text in services.notes.files(research.competitor).items()
    }
    for skill in services.skills.values():
        texts |= {f"/skills/{skill.name}/{path}": text for path, text in skill.files.items()}
    return {path: create_file_data(text) for path, text in texts.items()}


def _short_schema(tool: BaseTool) -> Tool:
    """A user's tool is described in full. Ours and the library's go without what a model can guess."""
    schema = convert_to_openai_tool(tool)
    parameters = schema["function"]["parameters"]
    if tool.name in LIBRARY_ARGUMENTS:
        parameters["properties"] = {
            name: parameters["properties"][name] for name in LIBRARY_ARGUMENTS[tool.name]
        }
    if tool.name in LIBRARY_ARGUMENTS or tool in TOOLS:
        schema["function"] |= {
            "description": one_line(tool.description),
            "parameters": _types_alone(parameters),
        }
    return schema


def _types_alone(schema: Tool) -> Tool:
    if "anyOf" in schema:
        return _types_alone(schema["anyOf"][0])
    short: Tool = {key: schema[key] for key in ("type", "required") if key in schema}
    if "items" in schema:
        short["items"] = _types_alone(schema["items"])
    if "properties" in schema:
        short["properties"] = {name: _types_alone(each) for name, each in schema["properties"].items()}
    return short
