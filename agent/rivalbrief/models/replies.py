"""Reads a chat model's reply. The form may be loose, as real servers give it; the content may not."""

import json
import re
from contextlib import suppress
from typing import Any

from langchain_core.messages import AIMessage

from rivalbrief.domain.base import digest
from rivalbrief.models.protocols import Reply

THINKING = re.compile(r"\A.*</think>", re.DOTALL)


def checked_turn(reply: AIMessage) -> AIMessage:
    """An agent's turn, with an id on every tool call. Raises `ValueError` if it cannot be acted on."""
    _require_whole(reply)
    if not reply.tool_calls and ("<tool_call>" in reply.text or '"arguments"' in reply.text):
        raise ValueError("the reply held a tool call written as text")
    for place, call in enumerate(reply.tool_calls):
        call["id"] = call["id"] or f"call_{digest(reply.id, place)}"
    return reply


def typed(reply: AIMessage, schema: type[Reply]) -> Reply:
    """The answer, from tool calls or from JSON in the text. Raises `ValueError` if it is in neither."""
    _require_whole(reply)
    try:
        answers = [call["args"] for call in reply.tool_calls] or [_object_in(reply.text)]
        return schema.model_validate(_joined(answers))
    except (ValueError, TypeError, RecursionError):  # its message would repeat the model's words
        raise ValueError("the reply was not in the form asked for") from None


def _require_whole(reply: AIMessage) -> None:
    ending = reply.response_metadata.get("finish_reason") or reply.response_metadata.get("stop_reason")
    if ending in ("length", "max_tokens"):
        raise ValueError(
            'the reply was cut off; raise model.context_tokens, or try structured_output = "json_schema"'
        )
    if reply.invalid_tool_calls:
        raise ValueError("the reply's tool call was not valid JSON")


def _object_in(text: str) -> Any:
    text = THINKING.sub("", text)
    return json.loads(text[text.index("{") : text.rindex("}") + 1])


def _joined(answers: list[dict[str, Any]]) -> dict[str, Any]:
    """Every reply is an object of lists. Some models give one call for each item, or a list as a string."""
    joined: dict[str, Any] = {}
    for answer in answers:
        for name, value in answer.items():
            with suppress(ValueError, TypeError):
                value = json.loads(value)
            joined[name] = joined[name] + value if name in joined else value
    return joined
