"""Parses and checks a chat model's replies, and explains its provider's errors.

A reply's form may be loose, as real servers give it. Its content must be whole and valid.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage, UsageMetadata

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import digest
from rivalbrief.models import Reply
from rivalbrief.net.failures import error_codes, service_error

STOPPED = "Nothing more was spent"
NO_CREDIT = {"insufficient_quota", "billing_hard_limit_reached", "billing_error"}
# Anthropic's credit and spend limits, and Gemini's daily quotas, have no code of their own.
NO_CREDIT_WORDS = re.compile(
    r"credit balance is too low|specified (?:workspace )?API usage limits|enforced_spend_limit_reached"
    r"|quotaId\W+\w+PerDay"
)
UNKNOWN_MODEL = {"404", "model_not_found", "DeploymentNotFound"}
FILTER_CODES = {"content_filter", "content_policy_violation", "invalid_prompt"}
TOO_LONG_CODES = {"context_length_exceeded", "exceed_context_size_error"}

FILTERED = "the provider's content filter blocked this text; loosen the filter, or use another provider"
TOO_LONG = "the server's window is smaller than model.context_tokens; lower that, or give the server more"
THINKING = re.compile(r"\A.*</think>", re.DOTALL)


def model_error(model: str, cause: Exception) -> ServiceError:
    """Convert a provider's exception into a `ServiceError` that says what the user can do about it."""
    codes = error_codes(cause)
    if codes & NO_CREDIT or NO_CREDIT_WORDS.search(str(cause)):
        problem = "the account's credit or quota is used up; add credit or raise the limit, and run again"
        return ServiceError(f"{model}: {problem}. {STOPPED}", "quota")
    if "API_KEY_INVALID" in str(cause):  # Gemini answers 400
        return ServiceError(f"{model}: HTTP 400, access was refused. {STOPPED}", "unauthorised")
    if "400" in codes and "/v1/responses" in str(cause):
        problem = (
            "it takes tools only through the Responses API; set model.responses_api = true, "
            "which on Azure needs an OPENAI_API_VERSION of 2025-03-01-preview or later"
        )
        return ServiceError(f"{model}: {problem}. {STOPPED}", "rejected", fatal=True)
    if codes & UNKNOWN_MODEL:
        problem = "the server knows no such model (HTTP 404); check its name and the server's address"
        return ServiceError(f"{model}: {problem}. {STOPPED}", "rejected", fatal=True)
    if codes & FILTER_CODES:
        return ServiceError(f"{model}: {FILTERED}", "rejected")
    if codes & TOO_LONG_CODES or isinstance(cause, ContextOverflowError):
        return ServiceError(f"{model}: {TOO_LONG}", "rejected")
    return service_error(model, cause)


def checked_turn(reply: AIMessage) -> AIMessage:
    """Return an agent's turn with an id on every tool call. Raises `ValueError` if it cannot be acted on."""
    if not reply.tool_calls and ("<tool_call>" in reply.text or '"arguments"' in reply.text):
        raise ValueError("the reply held a tool call written as text")
    for place, call in enumerate(reply.tool_calls):
        call["id"] = call["id"] or f"call_{digest(reply.id, place)}"
    return reply


def typed(reply: AIMessage, schema: type[Reply]) -> Reply:
    """Parse a reply into `schema`, from its tool calls or from JSON in its text. Raises `ValueError`."""
    try:
        answers = [call["args"] for call in reply.tool_calls] or [_object_in(reply.text)]
        return schema.model_validate(_joined(answers))
    except (ValueError, TypeError, RecursionError):  # its message would repeat the model's words
        raise ValueError("the reply was not in the form asked for") from None


def require_whole(reply: AIMessage, model: str, most_tokens: int) -> None:
    """Check that a reply was not filtered, refused, cut off or malformed.

    Raises `ServiceError` if asking again would not help, and `ValueError` if it might.
    """
    details = reply.response_metadata
    ending = (
        details.get("normalized_finish_reason") or details.get("finish_reason") or details.get("stop_reason")
    )
    blocked = (details.get("prompt_feedback") or {}).get("block_reason")
    if ending == "content_filter" or blocked or details.get("finish_reason") == "SAFETY":
        raise ServiceError(f"{model}: {FILTERED}", "rejected")
    if ending == "refusal" or reply.additional_kwargs.get("refusal"):
        raise ServiceError(
            f"{model}: the model refused to answer; if this recurs, use another model", "rejected"
        )
    if ending == "context_exceeded":
        raise ServiceError(f"{model}: {TOO_LONG}", "rejected")
    if ending in ("length", "max_tokens"):
        raise ValueError(f"the reply was cut off{_cut_off_advice(reply, most_tokens)}")
    if "error" in (ending, details.get("finish_reason")):
        raise ValueError("the server failed partway through the reply; run again later")
    if reply.invalid_tool_calls:
        raise ValueError("the reply's tool call was not valid JSON")


def _cut_off_advice(reply: AIMessage, most_tokens: int) -> str:
    usage: Mapping[str, Any] = reply.usage_metadata or {}
    written = usage.get("output_tokens") or most_tokens
    if written < most_tokens * 0.9:
        return f" after {written:,} of {most_tokens:,} tokens, so {TOO_LONG}"
    reasoned = usage.get("output_token_details", {}).get("reasoning", 0) > written / 2
    other = (
        "lower model.reasoning_effort"
        if reasoned
        else 'for a small model try structured_output = "json_schema"'
    )
    return f" at {most_tokens:,} tokens; raise model.max_reply_tokens, or {other}"


def unfinished_reply(error: Exception) -> AIMessage | None:
    """Recover the reply from the error that OpenAI's SDK raises when JSON output ends early, if it is one."""
    if (completion := getattr(error, "completion", None)) is None:
        return None
    reply = AIMessage("", response_metadata={"finish_reason": completion.choices[0].finish_reason})
    if usage := completion.usage:
        reply.usage_metadata = UsageMetadata(
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            total_tokens=usage.total_tokens,
        )
    return reply


def _object_in(text: str) -> Any:
    text = THINKING.sub("", text)
    return json.loads(text[text.index("{") : text.rindex("}") + 1])


def _joined(answers: list[dict[str, Any]]) -> dict[str, Any]:
    """Merge several tool calls into one answer. Some models give one call per item, or a list as a string."""
    joined: dict[str, Any] = {}
    for answer in answers:
        for name, value in answer.items():
            if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
                with suppress(ValueError):
                    value = json.loads(value)
            joined[name] = joined[name] + value if isinstance(joined.get(name), list) else value
    return joined
