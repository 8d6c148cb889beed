"""Proof of retrieval: what was asked, of whom, and what came back."""

from typing import Literal

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.errors import Fault

Author = Literal["standing", "agent", "plan", "user"]


class Drop(Frozen):
    """A search result that no analyst will see, and why."""

    url: str
    title: str
    reason: str


class Retrieval(Frozen):
    """One query put to one source."""

    kind: Literal["retrieval"] = "retrieval"
    competitor: str
    author: Author
    source: str
    query: str
    status: Literal["ok", "empty", "partial", "failed"]
    results: tuple[str, ...] = ()
    drops: tuple[Drop, ...] = ()
    error: str = ""
    fault: Fault | None = None
    cached: bool = False
    seconds: float = 0.0


class ModelCall(Frozen):
    """One request to the chat model."""

    kind: Literal["model"] = "model"
    competitor: str
    role: str
    model: str
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    tools: tuple[str, ...] = ()
    """The tools that the reply asked for."""
    error: str = ""
    cached: bool = False
    seconds: float = 0.0


class Context(Frozen):
    """What code handed to the agent, as opposed to what the agent retrieved."""

    kind: Literal["context"] = "context"
    competitor: str
    files: tuple[str, ...]


Step = Retrieval | ModelCall | Context
