"""The `react` order: one Deep Agent for the whole run, with the analysts as its subagents.

`build_graph` makes it. Three middlewares turn the stock agent into ours: they give it its briefing and files,
shorten and meter its requests, and guard its tools.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import lru_cache, partial
from typing import Any

from deepagents import FilesystemMiddleware, SubAgentMiddleware, create_deep_agent
from deepagents.backends import StateBackend
from deepagents.backends.protocol import FileData
from deepagents.backends.utils import create_file_data
from deepagents.middleware.skills import SkillsMiddleware
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, hook_config
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.errors import GraphBubbleUp
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.domain.state import Context
from rivalbrief.market.figures import metric_list
from rivalbrief.models.chat import LEAD_ROLES, ChatModels, Tool
from rivalbrief.research.agent.briefing import ResearchContext, briefing, finding_lines
from rivalbrief.research.agent.tools import TOOLS, analyst, article_files, finish, withheld_tools
from rivalbrief.research.state import NO_RESULT, ResearchState
from rivalbrief.text.markup import one_line
from rivalbrief.verify.injection import without_instructions

Agent = CompiledStateGraph[Any, ResearchContext, Any, Any]
Request = ModelRequest[ResearchContext]
ToolResult = ToolMessage | Command[Any]

TRIES_AT_A_VALID_RESULT = 2
SHOWN_AS_BINARY = (".pdf", ".ppt", ".pptx", ".doc", ".docx")  # deepagents will not read these as text
LIBRARY_ARGUMENTS = {
    "read_file": ("file_path", "offset"),
    "glob": ("pattern",),
    "task": ("description", "subagent_type"),
}
"""The arguments of the library's tools that the model is told of."""

_harmless = lru_cache(maxsize=1_024)(without_instructions)  # every competitor's agent gets the same notes

CHARS_PER_TOKEN = 4  # as the library counts them
RESULTS_PER_REQUEST = 6  # one tool result may fill this part of a request; a larger one is offloaded
CONVERSATION_SHARE = 0.7  # of a request. Past it, the earlier turns give way to a summary


def build_graph(
    chat: ChatModels, tools: Sequence[Any] = (), middleware: Sequence[AgentMiddleware[Any, Any]] = ()
) -> Agent:
    """Build the Deep Agent, with the user's own tools and middleware added to ours.

    The graph holds nothing of any competitor, so many threads may invoke it, each with its own context.
    """
    _require_unique_names(tools)
    model, backend = chat.client("main"), StateBackend()
    analysts = [prompt for role, prompt in chat.prompts.items() if role not in LEAD_ROLES]
    offered = "; ".join(f"{prompt.name} ({prompt.description})" for prompt in analysts)
    request_tokens = chat.request_bytes // CHARS_PER_TOKEN
    conversation_tokens = int(request_tokens * CONVERSATION_SHARE)
    # The first four take the places of the library's own, which offer tools that write and cost far more.
    stack: list[Any] = [
        FilesystemMiddleware(
            backend=backend,
            tools=["read_file", "glob"],
            custom_tool_descriptions={"read_file": "Read a note or skill.", "glob": "List files."},
            tool_token_limit_before_evict=request_tokens // RESULTS_PER_REQUEST,
        ),
        SubAgentMiddleware(
            backend=backend,
            subagents=[analyst(prompt) for prompt in analysts],
            task_description=f"description: one file's path, then any question. subagent_type: {offered}",
        ),
        SummarizationMiddleware(
            model,
            backend=backend,
            trigger=("tokens", conversation_tokens),
            keep=("tokens", conversation_tokens // 4),
            token_counter=lambda messages: count_tokens_approximately(messages),  # without the long schemas
            trim_tokens_to_summarize=None,
            summarizer=partial(_conversation_summary, room=conversation_tokens * CHARS_PER_TOKEN // 2),
        ),
        SkillsMiddleware(backend=backend, sources=["/skills/"], system_prompt=None),
        *middleware,
        _BriefingMiddleware(),
        _MeteringMiddleware(),
        _ToolGuardMiddleware(),
    ]
    return create_deep_agent(
        model,
        [*TOOLS, *tools],
        system_prompt=chat.prompts["main"].body,
        backend=backend,
        middleware=stack,
        context_schema=ResearchContext,
        name="researcher",
    )


def run_agent(state: ResearchState) -> None:
    """Have the run's agent research one competitor. Its findings and result are recorded in `state`."""
    services = state.services
    assert services.chat
    agent: Agent = services.agent.get("researcher", partial(build_graph, services.chat, services.tools))
    context = ResearchContext(state.competitor.name)
    context.begin(state)
    config: Any = {"max_concurrency": state.settings.limits.concurrency}
    agent.invoke({"messages": []}, config, context=context)


class _BriefingMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Starts the agent with its briefing and files, and ends it at its result or at `limits.agent_turns`."""

    def before_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        """Give the agent its briefing, and its notes, skills and unread articles as files."""
        research = runtime.context.research
        unread = research.untried
        research.budget.steps.append(
            Context(competitor=research.competitor.name, files=tuple(document.id for document in unread))
        )
        text = briefing(research)
        if not research.assignment.memory.events and not research.services.notes.about(research.competitor):
            text += "\nNo note names it."
        return {
            "messages": [HumanMessage(text)],
            "files": _team_files(research) | article_files(unread),
            "_summarization_session_id": "earlier",  # a random one would keep a rerun from the cache
        }

    async def abefore_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any] | None:
        """End the agent once it has a result, has given too many invalid ones, or has used its turns."""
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
        """Record which articles the agent passed over, and remark on any work that it left to code."""
        research = runtime.context.research
        if not runtime.context.called_tools:
            research.remarks.append("The agent called no tool.")
        if research.has_result and research.dials.fetch != "lazy":
            # The agent may leave the results of its own searches unread, but not the shortlist.
            shortlisted = {document.id for document in research.stories.reading}
            research.passed_over = {document.id for document in research.untried} - shortlisted
        if skipped := len(research.untried):
            research.remarks.append(
                f"The agent left {skipped} retrieved files unread, so code sent them to analysts."
            )
        if not research.has_result and (skipped or any(research.findings.values())):
            research.remarks.append(NO_RESULT)


class _MeteringMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Keeps each request short, and sends it through the run's cache, budget, breaker and trace."""

    def __init__(self) -> None:
        self._schemas: dict[str, Tool] = {}

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        research = request.runtime.context.research
        assert research.model and request.system_message
        skills: Any = request.state.get("skills_metadata") or ()
        listing = [f"For {skill['description']}, read {skill['path']}" for skill in skills]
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
        """Return a tool's short schema. A market tool's description gets this competitor's metrics."""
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


class _ToolGuardMiddleware(AgentMiddleware[Any, ResearchContext]):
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
        if isinstance(update, dict):
            for message in update.get("messages", ()):
                if (redacted := research.redact(message.text)) != message.text:
                    message.content = redacted
        if name == finish.name and not research.has_result:
            context.invalid_results += 1
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await _in_thread(self.wrap_tool_call, request, handler)


async def _in_thread(hook: Callable[..., Any], request: Any, handler: Callable[[Any], Any]) -> Any:
    """Run a synchronous hook in a thread for an asynchronous caller, since budgets and the cache block."""
    loop = asyncio.get_running_loop()

    def handle(changed: Any) -> Any:
        return asyncio.run_coroutine_threadsafe(handler(changed), loop).result()

    pool = ContextThreadPoolExecutor(1)  # its own, since the handler may need the loop's threads
    try:
        return await asyncio.wrap_future(pool.submit(hook, request, handle))
    finally:
        pool.shutdown(wait=False)


def _team_files(research: ResearchState) -> dict[str, FileData]:
    """Return the competitor's notes and the team's skills as the agent's files.

    Notes may quote anyone, so instructions in them are cut. A skill is the team's own instructions.
    """
    services = research.services
    texts = {}
    for path, text in services.notes.files(research.competitor).items():
        suffix = ".txt" if path.casefold().endswith(SHOWN_AS_BINARY) else ""
        texts[f"/{path}{suffix}"] = _harmless(text)
    for skill in services.skills.values():
        texts |= {f"/skills/{skill.name}/{path}": text for path, text in skill.files.items()}
    return {path: create_file_data(text) for path, text in texts.items()}


def _short_schema(tool: BaseTool) -> Tool:
    """Return a tool's schema: in full for a user's tool, and cut to names and types for a built-in one."""
    schema = convert_to_openai_tool(tool)
    parameters = schema["function"]["parameters"]
    if tool.name in LIBRARY_ARGUMENTS:
        parameters["properties"] = {
            name: parameters["properties"][name] for name in LIBRARY_ARGUMENTS[tool.name]
        }
    if tool.name in LIBRARY_ARGUMENTS or tool in TOOLS:
        schema["function"] |= {
            "description": one_line(tool.description),
            "parameters": _types_only(parameters),
        }
    return schema


def _types_only(schema: Tool) -> Tool:
    if "anyOf" in schema:
        return _types_only(schema["anyOf"][0])
    short: Tool = {key: schema[key] for key in ("type", "required") if key in schema}
    if "items" in schema:
        short["items"] = _types_only(schema["items"])
    if "properties" in schema:
        short["properties"] = {name: _types_only(child) for name, child in schema["properties"].items()}
    return short


def _conversation_summary(_: list[AnyMessage], room: int) -> str:
    """Summarise a long conversation from the research state. No model is used, so no finding's id is lost."""
    state = get_runtime(ResearchContext).context.research
    findings = [finding for document in sorted(state.findings) for finding in state.findings[document]]
    replies = sorted(state.replies, key=lambda reply: reply[1].document)
    lines = [briefing(state), f"Searched: {'; '.join(sorted(set(state.search.queries)))}", "Found so far:"]
    return "\n".join([*lines, *finding_lines(state, findings, replies)])[:room]


def _require_unique_names(tools: Sequence[BaseTool | Callable[..., Any]]) -> None:
    names = [getattr(tool, "name", None) or getattr(tool, "__name__", "") for tool in (*TOOLS, *tools)]
    for name, count in Counter([*names, *LIBRARY_ARGUMENTS]).items():
        if name and count > 1:
            raise InputError(f"The agent already has a tool named {name}. Give yours another name.")
