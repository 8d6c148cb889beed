"""The one Deep Agent of a run, with the analysts as its subagents. Each invocation is given a task.

`build_graph` makes it. Three middlewares turn the stock agent into ours: they give it its briefing and files,
shorten and meter its requests, and guard its tools.
"""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from deepagents import FilesystemMiddleware, SubAgentMiddleware, create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.skills import SkillsMiddleware
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse, hook_config
from langchain.tools.tool_node import ToolCallRequest
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.runnables.config import ContextThreadPoolExecutor
from langchain_core.tools import BaseTool
from langgraph.errors import GraphBubbleUp
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime, get_runtime
from langgraph.types import Command

from rivalbrief.domain.errors import InputError, explain
from rivalbrief.models.chat import LEAD_ROLES, ChatModels
from rivalbrief.models.replies import typed
from rivalbrief.research.agent.schemas import BUILT_IN, FINISH, is_offered, offered_tools
from rivalbrief.research.agent.task import AgentTask, ResearchContext
from rivalbrief.research.agent.tools import TOOLS, analyst, article_files, team_files

Agent = CompiledStateGraph[Any, ResearchContext, Any, Any]
Request = ModelRequest[ResearchContext]
ToolResult = ToolMessage | Command[Any]

TRIES_AT_A_VALID_RESULT = 2
CALL_FINISH = "Only a call of the finish tool is read. Give your result through it."
LAST_TURN = "This is your last turn. Call finish with what you have."
READ_FILE = "Read a note or a skill, 100 lines from `offset` on. An article's file holds only its title."
GLOB = "List the files whose paths match a pattern, such as /notes/**/*.md."
TASK = (
    "Have an analyst read one article, and get its findings. Calls made in one turn run in parallel. "
    "description: the article's path, then any question for the analyst. subagent_type: "
)

CHARS_PER_TOKEN = 4  # as the library counts them
RESULTS_PER_REQUEST = 6  # one tool result may fill this part of a request; a larger one is offloaded
CONVERSATION_SHARE = 0.7  # of a request. Past it, the earlier turns give way to a summary
FIXED_BYTES = 7_000  # of a request, for its prompt and its tools' schemas


def build_graph(
    chat: ChatModels, tools: Sequence[Any] = (), middleware: Sequence[AgentMiddleware[Any, Any]] = ()
) -> Agent:
    """Build the Deep Agent, with the user's own tools and middleware added to ours.

    The graph holds nothing of any task, so many threads may invoke it, each with its own context.
    """
    _require_unique_names(tools)
    model, backend = chat.client("main"), StateBackend()
    analysts = [prompt for role, prompt in chat.prompts.items() if role not in LEAD_ROLES]
    offered = "; ".join(f"{prompt.name} ({prompt.description})" for prompt in analysts)
    request_tokens = chat.request_bytes // CHARS_PER_TOKEN
    share = min(CONVERSATION_SHARE, max(CONVERSATION_SHARE / 2, 1 - FIXED_BYTES / chat.request_bytes))
    conversation_tokens = int(request_tokens * share)
    # The first four take the places of the library's own, which offer tools that write and cost far more.
    stack: list[Any] = [
        FilesystemMiddleware(
            backend=backend,
            tools=["read_file", "glob"],
            custom_tool_descriptions={"read_file": READ_FILE, "glob": GLOB},
            tool_token_limit_before_evict=request_tokens // RESULTS_PER_REQUEST,
        ),
        SubAgentMiddleware(
            backend=backend,
            subagents=[analyst(prompt) for prompt in analysts],
            task_description=TASK + offered,
        ),
        SummarizationMiddleware(
            model,
            backend=backend,
            trigger=("tokens", conversation_tokens),
            keep=("tokens", conversation_tokens // 4),
            token_counter=lambda messages: count_tokens_approximately(messages),  # without the long schemas
            trim_tokens_to_summarize=None,
            summarizer=partial(_conversation_summary, room=conversation_tokens * CHARS_PER_TOKEN * 2 // 3),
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


def run_agent(task: AgentTask[Any]) -> None:
    """Have the run's agent carry out a task. Its result, if it gives a valid one, is recorded in the task."""
    services = task.services
    assert services.chat
    agent: Agent = services.agent.get("researcher", partial(build_graph, services.chat, services.tools))
    context = ResearchContext(task.rivals[0].name if len(task.rivals) == 1 else "")
    context.begin(task)
    config: Any = {"max_concurrency": services.workspace.settings.limits.concurrency}
    agent.invoke({"messages": []}, config, context=context)


class _BriefingMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Starts the agent with its briefing and files, and ends it at its result or at `limits.agent_turns`."""

    def before_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        """Give the agent its briefing, and its notes, skills and articles as files."""
        task = runtime.context.task
        return {
            "messages": [HumanMessage(task.briefing())],
            "files": team_files(task) | article_files(task.articles),
            "_summarization_session_id": "earlier",  # a random one would keep a rerun from the cache
        }

    async def abefore_agent(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        return await asyncio.to_thread(self.before_agent, state, runtime)

    @hook_config(can_jump_to=["end"])
    def before_model(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any] | None:
        """End the agent once it has a result, has given too many invalid ones, or has used its turns."""
        context = runtime.context
        most = context.task.services.workspace.settings.limits.agent_turns
        if context.task.result or context.invalid_results >= TRIES_AT_A_VALID_RESULT:
            return {"jump_to": "end"}
        if context.turns >= most:
            context.task.stop(f"stopped at the cap limits.agent_turns = {most}")
            return {"jump_to": "end"}
        context.turns += 1
        return {"messages": [HumanMessage(LAST_TURN)]} if 1 < context.turns == most else None

    @hook_config(can_jump_to=["model"])
    def after_model(self, state: Any, runtime: Runtime[ResearchContext]) -> dict[str, Any] | None:
        """Ask again for a piece of writing that came as prose. Code can finish a rival's research alone."""
        if state["messages"][-1].tool_calls or runtime.context.task.role == "main":
            return None
        runtime.context.invalid_results += 1
        return {"messages": [HumanMessage(CALL_FINISH)], "jump_to": "model"}


class _MeteringMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Gives each request its task's prompt and tools, and sends it through the cache, budget and trace."""

    def wrap_model_call(
        self, request: Request, handler: Callable[[Request], ModelResponse[Any]]
    ) -> ModelResponse[Any]:
        task = request.runtime.context.task
        assert request.system_message
        parts: list[str] = [request.system_message.text]
        if task.role != "main":
            parts = [task.services.prompts[name].body for name in ("writing-guide", task.role)]
        skills: Any = request.state.get("skills_metadata") or ()
        parts += [f"For {skill['description']}, read {skill['path']}" for skill in skills]
        # One string, since many local servers cannot read a system message that is a list of blocks.
        system = SystemMessage("\n".join(parts))
        tools = offered_tools(task, request.tools)
        short = request.override(system_message=system, tools=[*tools])

        def send() -> AIMessage:
            reply = handler(short).result[0]
            assert isinstance(reply, AIMessage)
            return reply

        return ModelResponse([task.model.call(task.role, [system, *request.messages], tools, send)])

    async def awrap_model_call(self, request: Request, handler: Callable[[Request], Awaitable[Any]]) -> Any:
        return await _in_thread(self.wrap_model_call, request, handler)


class _ToolGuardMiddleware(AgentMiddleware[Any, ResearchContext]):
    """Takes the result, refuses a tool that the task lacks, and redacts what every tool returns.

    A tool's failure becomes its reply.
    """

    def wrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], ToolResult]
    ) -> ToolResult:
        context: Any = request.runtime.context
        name, task = request.tool_call["name"], context.task
        try:
            if name != FINISH and not is_offered(task, name):
                raise InputError(f"{name} is not available.")
            result = _finish(task, request) if name == FINISH else handler(request)
        except GraphBubbleUp:  # an interrupt for a person's approval
            raise
        except Exception as error:
            problem = f"Error: {explain(error)}"
            result = ToolMessage(problem, tool_call_id=request.tool_call["id"], name=name, status="error")
        update = result.update if isinstance(result, Command) else {"messages": [result]}
        if isinstance(update, dict):
            for message in update.get("messages", ()):
                if (redacted := task.services.workspace.redact(message.text)) != message.text:
                    message.content = redacted
        if name == FINISH and not task.result:
            context.invalid_results += 1
        return result

    async def awrap_tool_call(
        self, request: ToolCallRequest, handler: Callable[[ToolCallRequest], Awaitable[Any]]
    ) -> Any:
        return await _in_thread(self.wrap_tool_call, request, handler)


def _finish(task: AgentTask[Any], request: ToolCallRequest) -> Command[Any]:
    """Give a call of `finish` to the task. Its arguments differ by task, so the graph holds no such tool."""
    call = request.tool_call
    try:
        result = typed(AIMessage("", tool_calls=[call]), task.schema)
    except ValueError:
        raise InputError("the arguments do not fit the schema. Correct them and call finish again.") from None
    task.accept(result)
    message = ToolMessage("Recorded.", tool_call_id=call["id"], name=FINISH)
    return Command(update={"messages": [message], "structured_response": result})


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


def _conversation_summary(_: list[AnyMessage], room: int) -> str:
    """Summarise a long conversation from its task. No model is used, so nothing loses its id or number."""
    task = get_runtime(ResearchContext).context.task
    return "\n".join([task.briefing(), "Found so far:", *task.progress()])[:room]


def _require_unique_names(tools: Sequence[BaseTool | Callable[..., Any]]) -> None:
    names = [getattr(tool, "name", None) or getattr(tool, "__name__", "") for tool in tools]
    for name, count in Counter([*names, *BUILT_IN, FINISH]).items():
        if name and count > 1:
            raise InputError(f"The agent already has a tool named {name}. Give yours another name.")
