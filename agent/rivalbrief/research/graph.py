"""The `react` order: a Deep Agent for one competitor, with chunk-analysts as its subagents."""

import threading
from collections.abc import Sequence
from typing import Any

from deepagents import (
    FilesystemMiddleware,
    GeneralPurposeSubagentProfile,
    HarnessProfile,
    create_deep_agent,
    register_harness_profile,
)
from langchain.agents.middleware import ToolErrorMiddleware
from langchain_core.messages import HumanMessage

from rivalbrief.domain.errors import explain
from rivalbrief.domain.news import Document
from rivalbrief.domain.trace import Context
from rivalbrief.models.chat import LEAD_ROLES
from rivalbrief.research.agent_model import PROVIDER, AgentModel
from rivalbrief.research.files import AgentFiles
from rivalbrief.research.state import ResearchState
from rivalbrief.research.tools import Toolbox, schemas

CHARS_PER_TOKEN = 4  # as the harness counts them
RESULTS_PER_REQUEST = 6  # one tool result may fill this part of a request; a larger one is offloaded
BUILDING = threading.Lock()  # built in turn, the first agents are at work while the others are being built

register_harness_profile(
    PROVIDER, HarnessProfile(general_purpose_subagent=GeneralPurposeSubagentProfile(enabled=False))
)


def run_agent(state: ResearchState, shortlist: Sequence[Document]) -> None:
    """Let the agent research. All that counts is recorded in the state; its closing message is ignored."""
    assert state.model
    chat, toolbox, files = state.model.chat, Toolbox(state), agent_files(state)
    analysts = [prompt for role, prompt in chat.prompts.items() if role not in LEAD_ROLES]
    tools = schemas(
        schema=state.services.market.schema,
        analysts="; ".join(f"{each.name} ({each.description})" for each in analysts),
    )
    request_tokens = chat.request_bytes // CHARS_PER_TOKEN
    model = AgentModel(
        metered=state.model,
        tool_schemas=tools,
        most_turns=state.settings.limits.agent_turns,
        profile={"max_input_tokens": request_tokens},
    )
    skills = [
        f"For {each.description}, read /skills/{each.name}/SKILL.md"
        for each in state.services.skills.values()
    ]
    middleware: list[Any] = [
        FilesystemMiddleware(
            backend=files,
            tools=["read_file", "grep", "glob"],
            custom_tool_descriptions={name: tool["function"]["description"] for name, tool in tools.items()},
            tool_token_limit_before_evict=request_tokens // RESULTS_PER_REQUEST,
        ),
        ToolErrorMiddleware(lambda error, _: chat.redact(f"Error: {explain(error)}")),
    ]
    with BUILDING:
        agent = create_deep_agent(
            model,
            toolbox.offered(),
            system_prompt="\n".join([chat.prompts["main"].body, *skills]),
            subagents=[toolbox.analyst(prompt) for prompt in analysts],
            backend=files,
            middleware=middleware,
        )
    state.budget.steps.append(
        Context(competitor=state.competitor.name, files=tuple(each.id for each in shortlist))
    )
    briefing = state.briefing(shortlist)
    if not state.assignment.memory.events and not state.services.notes.about(state.competitor):
        briefing += "\nNo note names it."
    agent.invoke(
        {"messages": [HumanMessage(briefing)]},
        {"max_concurrency": state.settings.limits.concurrency},
    )
    if not model.tool_calls:
        state.remarks.append("The agent called no tool.")
    if skipped := len(state.untried):
        state.remarks.append(
            f"The agent left {skipped} retrieved files unread, so code sent them to analysts."
        )


def agent_files(state: ResearchState) -> AgentFiles:
    notes = {f"/{path}": text for path, text in state.services.notes.files(state.competitor).items()}
    skills = {f"/skills/{name}/SKILL.md": skill.body for name, skill in state.services.skills.items()}
    page_chars = state.settings.model.context_tokens // 4
    return AgentFiles(notes | skills, state.search.documents, page_chars)
