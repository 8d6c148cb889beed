"""The research agent on its own, for `rivalbrief.build_agent`. It publishes and remembers nothing."""

import asyncio
import os
import weakref
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NotRequired

from langchain.agents.middleware import AgentMiddleware, AgentState
from langgraph.runtime import Runtime

from rivalbrief.domain.errors import InputError
from rivalbrief.models.chat import ChatModels
from rivalbrief.pipeline.request import Request, assign, parse_day
from rivalbrief.questions import answer_question
from rivalbrief.research.agent.briefing import ResearchContext
from rivalbrief.research.agent.graph import Agent, build_graph
from rivalbrief.research.competitor import conclude
from rivalbrief.research.gather import read_the_rest, search_first
from rivalbrief.research.services import open_services, require_news
from rivalbrief.research.state import ResearchState
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents


class ReportState(AgentState[Any]):
    report: NotRequired[dict[str, Any]]
    """The competitor's checked part of `report.json`."""


class WorkspaceMiddleware(AgentMiddleware[ReportState, ResearchContext]):
    """Does for one invocation what a run does around the agent: opens the workspace, checks the findings."""

    state_schema = ReportState

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def before_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> None:
        if (context := runtime.context) is None:
            raise InputError('Name the company to research: context={"competitor": "Northwind"}.')
        days = parse_day(context.as_of), parse_day(context.since)
        plan = assign(self._workspace, Request(context.competitor, *days, context.question, context.audience))
        stack = ExitStack()
        context.close = weakref.finalize(context, stack.close)  # for an invocation that fails
        services = stack.enter_context(
            open_services(
                self._workspace, plan.watchlist, plan.before, as_of=plan.as_of, audience=context.audience
            )
        )
        require_news(services)
        [assignment] = plan.assignments
        assignment = assignment.for_its_audience(services.sources.keeps_internal)
        context.begin(ResearchState(services, assignment))
        search_first(context.research)

    def after_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        research = runtime.context.research
        read_the_rest(research)
        report = conclude(research, answer_question).report
        runtime.context.close()
        return {"report": report.model_dump(mode="json")}

    async def abefore_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> None:
        await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        return await asyncio.to_thread(self.after_agent, state, runtime)


def build_agent(workspace: Workspace, tools: Sequence[Any] = (), middleware: Sequence[Any] = ()) -> Agent:
    if not workspace.settings.model.name:
        raise InputError(f"The agent needs a model. Set RIVALBRIEF_MODEL in {workspace.root / '.env'}.")
    chat = ChatModels(workspace, load_subagents(workspace), None)
    return build_graph(chat, tools, [WorkspaceMiddleware(workspace), *middleware])


async def served_agent() -> Agent:
    """The graph that `langgraph.json` names. A server's event loop must not wait for files."""
    folder = os.environ.get("RIVALBRIEF_WORKSPACE", ".")
    return await asyncio.to_thread(lambda: build_agent(Workspace.open(folder)))
