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
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import Request, parse_day
from rivalbrief.questions import answer_question
from rivalbrief.research.agent.graph import Agent, build_graph
from rivalbrief.research.agent.rival import RivalTask
from rivalbrief.research.agent.task import ResearchContext
from rivalbrief.research.competitor import conclude
from rivalbrief.research.gather import read_the_rest, search_first
from rivalbrief.research.services import require_news
from rivalbrief.research.state import ResearchState
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents


def build_agent(workspace: Workspace, tools: Sequence[Any] = (), middleware: Sequence[Any] = ()) -> Agent:
    """Build the research agent's graph for a workspace, with the user's tools and middleware added."""
    if not workspace.settings.model.name:
        raise InputError(f"The agent needs a model. Set RIVALBRIEF_MODEL in {workspace.root / '.env'}.")
    chat = ChatModels(workspace, load_subagents(workspace), None)
    return build_graph(chat, tools, [WorkspaceMiddleware(workspace), *middleware])


async def served_agent() -> Agent:
    """Build the agent that `langgraph.json` names, on the workspace in `RIVALBRIEF_WORKSPACE`.

    It is built in a thread, because a server's event loop must not wait for files.
    """
    folder = os.environ.get("RIVALBRIEF_WORKSPACE", ".")
    return await asyncio.to_thread(lambda: build_agent(Workspace.open(folder)))


class ReportState(AgentState[Any]):
    """The agent's state, with the report that an invocation returns."""

    report: NotRequired[dict[str, Any]]
    """The competitor's checked part of `report.json`."""


class WorkspaceMiddleware(AgentMiddleware[ReportState, ResearchContext]):
    """Opens a run before each invocation of the agent, and checks the findings after it."""

    state_schema = ReportState

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def before_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> None:
        """Open a run on the context's competitor, and make the first search."""
        if (context := runtime.context) is None:
            raise InputError('Name the company to research: context={"competitor": "Northwind"}.')
        as_of, since = parse_day(context.as_of), parse_day(context.since)
        request = Request(context.competitor, as_of, since, context.question, context.audience)
        stack = ExitStack()
        context.close = weakref.finalize(context, stack.close)  # for an invocation that fails
        run = stack.enter_context(open_run(self._workspace, request, "research"))
        services = run.services
        require_news(services)
        [assignment] = run.plan.assignments
        research = ResearchState(services, assignment)
        search_first(research)
        context.begin(RivalTask(research))

    def after_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        """Read what the agent left unread, check the findings, close the run and return the report."""
        task = runtime.context.task
        assert isinstance(task, RivalTask)
        task.end()
        read_the_rest(task.state)
        report = conclude(task.state, answer_question).report
        runtime.context.close()
        return {"report": report.model_dump(mode="json")}

    async def abefore_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> None:
        """Run `before_agent` in a thread."""
        await asyncio.to_thread(self.before_agent, state, runtime)

    async def aafter_agent(self, state: ReportState, runtime: Runtime[ResearchContext]) -> dict[str, Any]:
        """Run `after_agent` in a thread."""
        return await asyncio.to_thread(self.after_agent, state, runtime)
