"""The one door to the chat model: cache, budget, global limit, retries and trace, in that order."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from rivalbrief.budget import CompetitorBudget
from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.trace import ModelCall
from rivalbrief.models.clients import chat_client
from rivalbrief.models.prices import find_price
from rivalbrief.models.protocols import Reply
from rivalbrief.models.replies import checked_turn, typed
from rivalbrief.net.breaker import Breaker
from rivalbrief.net.deadline import within
from rivalbrief.net.failures import service_error
from rivalbrief.store.cache import ResponseCache
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import Prompt

T = TypeVar("T")
Tool = dict[str, Any]

LEAD_ROLES = ("main", "planner", "advisor", "answerer", "judge")  # every other role reads articles
BYTES_PER_TOKEN = 3  # English needs about four; three leaves room for figures and other scripts
SCHEMA_BYTES = 1_200
TRIES_AT_A_VALID_REPLY = 2


class ChatModels:
    """The run's chat models, shared by all competitors."""

    def __init__(
        self, workspace: Workspace, prompts: dict[str, Prompt], responses: ResponseCache | None
    ) -> None:
        settings = workspace.settings
        self.settings = settings.model
        self.prompts = prompts
        self.responses = responses
        names = {self.settings.name, self.model_for("chunk-analyst")}
        self.clients = {name: chat_client(name, workspace) for name in names}
        self.prices = {name: find_price(name, settings) for name in names}
        self.breakers = {name: Breaker(settings.limits) for name in names}
        self.slots = threading.Semaphore(settings.limits.concurrency)
        self.redact = workspace.redact
        self.request_bytes = (self.settings.context_tokens - self.settings.reply_tokens) * BYTES_PER_TOKEN

    def model_for(self, role: str) -> str:
        return self.settings.name if role in LEAD_ROLES else self.settings.analyst or self.settings.name

    def metered(self, budget: CompetitorBudget) -> "MeteredModel":
        return MeteredModel(self, budget)


class MeteredModel:
    """The chat model as one competitor's research sees it: everything is charged to one budget."""

    def __init__(self, chat: ChatModels, budget: CompetitorBudget) -> None:
        self.chat = chat
        self._budget = budget
        longest_prompt = max(len(each.body.encode()) for each in chat.prompts.values())
        self.room = chat.request_bytes - longest_prompt - SCHEMA_BYTES

    def ask(
        self, role: str, question: str, schema: type[Reply], sound: Callable[[Reply], bool] = bool
    ) -> Reply:
        """A typed reply to one question, under the instructions in `subagents/<role>.md`."""
        messages = [SystemMessage(self.chat.prompts[role].body), HumanMessage(question)]
        tool = _as_tool(schema)
        options: dict[str, Any] = {"tools": [tool], "tool_choice": "any"}
        if self.chat.settings.structured_output == "json_schema":
            shape = {"name": schema.__name__, "schema": tool["function"]["parameters"]}
            options = {"extra_body": {"response_format": {"type": "json_schema", "json_schema": shape}}}
        return self._complete(role, messages, options, lambda reply: typed(reply, schema), sound)

    def turn(self, role: str, messages: Sequence[BaseMessage], tools: Sequence[Tool]) -> AIMessage:
        """The next message of an agent that may call these tools."""
        return self._complete(role, messages, {"tools": tools} if tools else {}, checked_turn)

    def _complete(
        self,
        role: str,
        messages: Sequence[BaseMessage],
        options: dict[str, Any],
        read: Callable[[AIMessage], T],
        sound: Callable[[T], bool] = bool,
    ) -> T:
        chat, model = self.chat, self.chat.model_for(role)
        parts = [[each.text, getattr(each, "tool_calls", None)] for each in messages]
        request = json.dumps([parts, options], ensure_ascii=False, separators=(",", ":"))
        if (size := len(request.encode(errors="replace"))) > chat.request_bytes * 1.1:
            raise ServiceError(f"{model}: the request does not fit model.context_tokens", "rejected")
        key = digest(model, chat.settings.base_url, request)
        if chat.responses and (saved := chat.responses.get(key)):
            reply = AIMessage.model_validate_json(saved)
            self._record(role, model, reply, cached=True)
            return read(reply)
        send, unsound = partial(self._send, role, model, messages, options, size // 4), []
        for _ in range(TRIES_AT_A_VALID_REPLY):
            reply = chat.breakers[model].call(send, self._budget.wait)
            try:
                answer = read(reply)
            except ValueError as error:
                problem = f"{model}: {error}"
                continue
            if sound(answer):
                if chat.responses:
                    chat.responses.put(key, reply.model_dump_json())
                return answer
            unsound.append(answer)
        if unsound:
            return unsound[-1]
        raise ServiceError(problem, "garbage")

    def _send(
        self, role: str, model: str, messages: Sequence[BaseMessage], options: dict[str, Any], tokens: int
    ) -> AIMessage:
        chat = self.chat
        client, price = chat.clients[model], chat.prices[model]
        bound = client.bind_tools(**options) if "tools" in options else client.bind(**options)
        dollars = price.of(tokens, 0) if price else 0
        with chat.slots:
            chat.breakers[model].check()
            self._budget.reserve(model_calls=1, tokens=tokens, dollars=dollars)
            started = time.monotonic()
            try:
                reply = within(chat.settings.timeout_seconds, partial(bound.invoke, list(messages)))
            except Exception as cause:  # each provider's client has its own exceptions
                error = service_error(model, cause)
                self._budget.settle(tokens=-tokens, dollars=-dollars)
                self._record(role, model, error=chat.redact(str(error)), seconds=_since(started))
                raise error from cause
        used = _tokens_used(reply, tokens)
        cost = price.of(*used) if price else None
        self._budget.settle(tokens=sum(used) - tokens, dollars=(cost or 0) - dollars)
        spent = {"input_tokens": used[0], "output_tokens": used[1], "cost": cost}
        self._record(role, model, reply, seconds=_since(started), **spent)
        return reply

    def _record(self, role: str, model: str, reply: AIMessage | None = None, **details: Any) -> None:
        tools = tuple(call["name"][:40] for call in reply.tool_calls) if reply else ()
        call = ModelCall(competitor=self._budget.competitor, role=role, model=model, tools=tools, **details)
        self._budget.steps.append(call)


@cache
def _as_tool(schema: type[BaseModel]) -> Tool:
    return convert_to_openai_tool(schema)


def _tokens_used(reply: AIMessage, sent: int) -> tuple[int, int]:
    """Input and output as the server counts them, or estimated where it gives no count or zero."""
    if (usage := reply.usage_metadata) and usage["input_tokens"]:
        return usage["input_tokens"], usage["output_tokens"]
    return sent, len(f"{reply.text}{reply.tool_calls}") // 4


def _since(started: float) -> float:
    return round(time.monotonic() - started, 3)
