"""The `react` order: one Deep Agent for the whole run, with the analysts as its subagents."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from deepagents import FilesystemMiddleware, SubAgentMiddleware, create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.skills import SkillsMiddleware
from deepagents.middleware.summarization import SummarizationMiddleware
from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import AnyMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.tools import BaseTool
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime

from rivalbrief.domain.errors import InputError
from rivalbrief.models.chat import LEAD_ROLES, ChatModels
from rivalbrief.research.briefing import briefing, finding_lines
from rivalbrief.research.context import ResearchContext
from rivalbrief.research.middleware import (
    LIBRARY_ARGUMENTS,
    BriefingMiddleware,
    MeteringMiddleware,
    ToolGuardMiddleware,
)
from rivalbrief.research.state import ResearchState
from rivalbrief.research.tools import TOOLS, analyst, finish

Agent = CompiledStateGraph[Any, ResearchContext, Any, Any]

CHARS_PER_TOKEN = 4  # as the library counts them
RESULTS_PER_REQUEST = 6  # one tool result may fill this part of a request; a larger one is offloaded
CONVERSATION_SHARE = 0.7  # of a request. Past it, the earlier turns give way to a summary


def build_graph(
    chat: ChatModels, tools: Sequence[Any] = (), middleware: Sequence[AgentMiddleware[Any, Any]] = ()
) -> Agent:
    """The graph holds nothing of any competitor, so many threads may invoke it, each with its context."""
    _require_own_names(tools)
    model, backend = chat.client("main"), StateBackend()
    analysts = [prompt for role, prompt in chat.prompts.items() if role not in LEAD_ROLES]
    offered = "; ".join(f"{each.name} ({each.description})" for each in analysts)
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
            summarizer=partial(_progress, room=conversation_tokens * CHARS_PER_TOKEN // 2),
        ),
        SkillsMiddleware(backend=backend, sources=["/skills/"], system_prompt=None),
        *middleware,
        BriefingMiddleware(),
        MeteringMiddleware(),
        ToolGuardMiddleware(),
    ]
    return create_deep_agent(
        model,
        [*TOOLS, *tools],
        system_prompt=_asking_for_a_result(chat.prompts["main"].body),
        backend=backend,
        middleware=stack,
        context_schema=ResearchContext,
        name="researcher",
    )


def run_agent(state: ResearchState) -> None:
    """Let the run's agent research one competitor. All that counts is recorded in the state."""
    services = state.services
    assert services.chat
    agent: Agent = services.agent.get("researcher", partial(build_graph, services.chat, services.tools))
    context = ResearchContext(state.competitor.name)
    context.begin(state)
    config: Any = {"max_concurrency": state.settings.limits.concurrency}
    agent.invoke({"messages": []}, config, context=context)


def _asking_for_a_result(prompt: str) -> str:
    """A team's own prompt may not know of the tool, and without it the agent's grouping is lost."""
    return prompt if finish.name in prompt else f"{prompt}\nBefore you end, call {finish.name}."


def _progress(_: list[AnyMessage], room: int) -> str:
    """The summary of a long conversation. Code writes it from the record, so no finding's id is lost."""
    state = get_runtime(ResearchContext).context.research
    findings = [finding for document in sorted(state.findings) for finding in state.findings[document]]
    replies = sorted(state.replies, key=lambda reply: reply[1].document)
    lines = [briefing(state), f"Searched: {'; '.join(sorted(set(state.search.queries)))}", "Found so far:"]
    return "\n".join([*lines, *finding_lines(state, findings, replies)])[:room]


def _require_own_names(tools: Sequence[BaseTool | Callable[..., Any]]) -> None:
    names = [getattr(each, "name", None) or getattr(each, "__name__", "") for each in (*TOOLS, *tools)]
    for name, count in Counter([*names, *LIBRARY_ARGUMENTS]).items():
        if name and count > 1:
            raise InputError(f"The agent already has a tool named {name}. Give yours another name.")
