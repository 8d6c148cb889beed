"""A short, cited brief on hundreds of competitors, every Monday.

The public Python interface is what `__all__` lists. Every submodule is internal.
"""

import os
from collections.abc import Sequence
from datetime import date
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

from rivalbrief.domain.errors import InputError, RivalbriefError, ServiceError

if TYPE_CHECKING:
    from rivalbrief.domain.news import Document
    from rivalbrief.domain.report import Answer, Report
    from rivalbrief.domain.scope import Competitor, Window
    from rivalbrief.research.agent.graph import Agent
    from rivalbrief.sources.protocol import Results, Source, SourceContext

__all__ = [
    "Answer",
    "Competitor",
    "Document",
    "InputError",
    "Report",
    "Results",
    "RivalbriefError",
    "ServiceError",
    "Source",
    "SourceContext",
    "Window",
    "ask",
    "build_agent",
    "run",
]

# Libraries read these switches when they are first imported, and every command and test imports
# this module before them. Chroma's switch is an argument, in `search/vectors.py`.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

# Imported on first use, which keeps `rivalbrief --help` quick.
_MODULES = {
    "Answer": "domain.report",
    "Competitor": "domain.scope",
    "Document": "domain.news",
    "Report": "domain.report",
    "Results": "sources.protocol",
    "Source": "sources.protocol",
    "SourceContext": "sources.protocol",
    "Window": "domain.scope",
}


def run(
    workspace: str | PathLike[str],
    competitor: str | None = None,
    as_of: date | str | None = None,
    *,
    since: date | str | None = None,
    question: str = "",
    audience: Literal["internal", "external"] = "internal",
    model: str | None = None,
    draft: bool = False,
    tools: Sequence[Any] = (),
    callbacks: Sequence[Any] = (),
) -> "Report":
    """Research the watchlist, or one competitor, and publish the brief, just as `rivalbrief run` does.

    `tools` are LangChain tools for the main agent. `callbacks` are LangChain handlers that see every call.
    Raises `InputError` for what the user can fix, and `RivalbriefError` if no brief could be written.
    A brief with gaps is returned: see `Report.complete`. So is one that was not delivered: see
    `Report.undelivered`.
    """
    from rivalbrief.pipeline import run_brief
    from rivalbrief.pipeline.request import Request, parse_day
    from rivalbrief.workspace.folder import Workspace

    request = Request(
        competitor, parse_day(as_of), parse_day(since), question, audience, draft, tools, callbacks
    )
    return run_brief.run(Workspace.open(workspace, model), request)


def ask(
    workspace: str | PathLike[str],
    question: str,
    as_of: date | str | None = None,
    *,
    since: date | str | None = None,
    audience: Literal["internal", "external"] = "internal",
    model: str | None = None,
) -> "Answer":
    """Answer a question across rivals and time, just as `rivalbrief ask` does. Nothing is published.

    With no answer, `Answer.found` is false and `Answer.searched` says what was searched.
    """
    from rivalbrief.pipeline.request import parse_day
    from rivalbrief.pipeline.run_question import ask
    from rivalbrief.workspace.folder import Workspace

    return ask(Workspace.open(workspace, model), question, parse_day(as_of), parse_day(since), audience)


def build_agent(
    workspace: str | PathLike[str],
    *,
    tools: Sequence[Any] = (),
    middleware: Sequence[Any] = (),
    model: str | None = None,
) -> "Agent":
    """Build the research agent as a compiled LangGraph graph, with your own tools and middleware added.

    `agent.invoke({"messages": []}, context={"competitor": "Northwind"})["report"]` is that competitor's
    checked part of `report.json`. The context also takes `as_of`, `since`, `question` and `audience`.
    Nothing is published or remembered.
    """
    from rivalbrief.pipeline import agent
    from rivalbrief.workspace.folder import Workspace

    return agent.build_agent(Workspace.open(workspace, model), tools, middleware)


def __getattr__(name: str) -> object:
    """Import a public class on first use."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
