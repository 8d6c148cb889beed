"""A short, cited brief on hundreds of competitors, every Monday.

The public Python interface is what `__all__` lists. Every submodule is internal.
"""

from datetime import date, datetime
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Literal

from rivalbrief.domain.errors import InputError, RivalbriefError, ServiceError

if TYPE_CHECKING:
    from rivalbrief.domain.news import Document
    from rivalbrief.domain.report import Report
    from rivalbrief.domain.scope import Competitor, Window
    from rivalbrief.sources.context import SourceContext
    from rivalbrief.sources.protocol import Results, Source

__all__ = [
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
    "run",
]

# Imported on first use, which keeps `rivalbrief --help` quick.
_MODULES = {
    "Competitor": "domain.scope",
    "Document": "domain.news",
    "Report": "domain.report",
    "Results": "sources.protocol",
    "Source": "sources.protocol",
    "SourceContext": "sources.context",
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
) -> "Report":
    """Research the watchlist, or one competitor, and publish the brief, just as `rivalbrief run` does.

    Raises `InputError` for what the user can fix, and `RivalbriefError` if no brief could be written.
    A brief with gaps is returned: see `Report.complete`.
    """
    from rivalbrief import pipeline
    from rivalbrief.workspace.folder import Workspace

    request = pipeline.Request(competitor, _day(as_of), _day(since), question, audience, draft)
    return pipeline.run(Workspace.open(workspace, model), request)


def _day(value: date | str | None) -> date | None:
    if not isinstance(value, str):
        return value.date() if isinstance(value, datetime) else value
    try:
        return date.fromisoformat(value)
    except ValueError:
        raise InputError(f"{value!r} is not a date. Write it like 2026-03-16.") from None


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
