"""Sends every request to a chat model, through the cache, budget, concurrency limit, retries and trace."""

import json
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, NamedTuple, TypeVar

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.runnables import Runnable
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import ModelCall
from rivalbrief.models import Reply
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.models.clients import chat_client, is_ollama, provider_of, with_schema
from rivalbrief.models.replies import checked_turn, model_error, require_whole, typed, unfinished_reply
from rivalbrief.net.retry import Breaker, within
from rivalbrief.store.cache import ResponseCache
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import Prompt
from rivalbrief.workspace.settings.schema import Settings

T = TypeVar("T")
Tool = dict[str, Any]

PRICED_TOKENS = 1_000  # few enough to stay below the prices that some models charge for long requests
# The roles that use the main model. Every other role reads articles, and uses the analyst model.
LEAD_ROLES = (
    "main",
    "planner",
    "writing-guide",
    "advisor",
    "editor",
    "answerer",
    "comparer",
    "battlecard",
    "recap",
    "judge",
    "reviewer",
    "scout",
    "price-reader",
)
BYTES_PER_TOKEN = 3  # English needs about four; three leaves room for figures and other scripts
SCHEMA_BYTES = 1_200
TRIES_AT_A_VALID_REPLY = 2


class TokenPrice(NamedTuple):
    """A model's price, in US dollars per million tokens."""

    input: float
    output: float

    def of(self, input_tokens: int, output_tokens: int) -> float:
        """Return the cost in dollars of one request."""
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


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
        self.prices = {name: _find_price(name, settings) for name in names}
        self.breakers = {name: Breaker(settings.limits) for name in names}
        self._typed: dict[tuple[str, type[BaseModel]], Runnable[Any, Any]] = {}
        self.slots = threading.Semaphore(settings.limits.concurrency)
        self.redact = workspace.redact
        self.request_bytes = (self.settings.context_tokens - self.settings.reply_tokens) * BYTES_PER_TOKEN

    def model_for(self, role: str) -> str:
        """Return the name of the model that plays a role."""
        return self.settings.name if role in LEAD_ROLES else self.settings.analyst or self.settings.name

    def client(self, role: str) -> BaseChatModel:
        """Return a role's LangChain client. Send its requests through `MeteredModel.call`."""
        return self.clients[self.model_for(role)]

    def typed_client(self, role: str, schema: type[BaseModel]) -> Runnable[Any, Any]:
        """Return a role's client, held to replies of the given schema."""
        name = self.model_for(role)
        if (name, schema) not in self._typed:
            self._typed[name, schema] = with_schema(self.clients[name], name, schema, self.settings)
        return self._typed[name, schema]

    def metered(self, budget: CompetitorBudget) -> "MeteredModel":
        """Return these models with every request charged to `budget`."""
        return MeteredModel(self, budget)


class MeteredModel:
    """Sends requests to the run's chat models, and charges them all to one competitor's budget."""

    def __init__(self, chat: ChatModels, budget: CompetitorBudget) -> None:
        self.chat = chat
        self._budget = budget
        longest_prompt = max(len(prompt.body.encode()) for prompt in chat.prompts.values())
        self.room = chat.request_bytes - longest_prompt - SCHEMA_BYTES

    def ask(
        self, role: str, question: str, schema: type[Reply], sound: Callable[[Reply], bool] = bool
    ) -> Reply:
        """Ask a question under the instructions in `subagents/<role>.md`, and return the typed reply."""
        messages = [SystemMessage(self.chat.prompts[role].body), HumanMessage(question)]
        send = partial(self.chat.typed_client(role, schema).invoke, messages, {"run_name": role})
        return self._complete(role, messages, [_as_tool(schema)], send, partial(typed, schema=schema), sound)

    def call(
        self, role: str, messages: Sequence[BaseMessage], tools: Sequence[Tool], send: Callable[[], AIMessage]
    ) -> AIMessage:
        """Run one turn of an agent. `send` makes the request that the messages and tools describe.

        `send` is not called if the reply is cached, and is called again after a failure. Raises
        `ServiceError` when no usable reply comes, and `BudgetError` at a cap.
        """
        return self._complete(role, messages, tools, send, checked_turn)

    def turn(self, role: str, messages: Sequence[BaseMessage], tools: Sequence[Tool]) -> AIMessage:
        """Get the next message from a model that may call these tools, outside any graph."""
        client = self.chat.client(role)
        bound = client.bind_tools(tools) if tools else client
        return self.call(role, messages, tools, partial(bound.invoke, list(messages)))

    def _complete(
        self,
        role: str,
        messages: Sequence[BaseMessage],
        tools: Sequence[Tool],
        send: Callable[[], AIMessage],
        read: Callable[[AIMessage], T],
        sound: Callable[[T], bool] = bool,
    ) -> T:
        """Return the parsed reply to a request: from the cache, or by asking until it is valid and sound."""
        chat, model, settings = self.chat, self.chat.model_for(role), self.chat.settings
        parts = [[message.text, getattr(message, "tool_calls", None)] for message in messages]
        request = json.dumps([parts, tools], ensure_ascii=False, separators=(",", ":"))
        if (size := len(request.encode(errors="replace"))) > chat.request_bytes * 1.1:
            raise ServiceError(f"{model}: the request does not fit model.context_tokens", "rejected")
        key = digest(model, settings.base_url, settings.structured_output, settings.reasoning_effort, request)
        if chat.responses and (saved := chat.responses.get(key)):
            reply = AIMessage.model_validate_json(saved)
            self._record(role, model, reply, cached=True)
            return read(reply)
        unsound = []
        for _ in range(TRIES_AT_A_VALID_REPLY):
            reply = chat.breakers[model].call(partial(self._send, role, send, size // 4), self._budget.wait)
            try:
                require_whole(reply, model, settings.reply_tokens)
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

    def _send(self, role: str, send: Callable[[], AIMessage], tokens: int) -> AIMessage:
        """Send one request: reserve its estimated cost, then settle the real cost and record the call."""
        chat, model = self.chat, self.chat.model_for(role)
        price = chat.prices[model]
        dollars = price.of(tokens, 0) if price else 0
        with chat.slots:
            chat.breakers[model].wait(self._budget.wait)
            chat.breakers[model].check()
            self._budget.reserve(model_calls=1, tokens=tokens, dollars=dollars)
            started = time.monotonic()
            try:
                reply = within(chat.settings.timeout_seconds, send)
            except Exception as cause:  # each provider's client has its own exceptions
                if (unfinished := unfinished_reply(cause)) is None:
                    error = model_error(model, cause)
                    chat.breakers[model].hold(error)
                    if error.fatal:  # nothing else is worth paying for without this model
                        self._budget.stop(chat.redact(str(error)))
                    self._budget.settle(tokens=-tokens, dollars=-dollars)
                    self._record(role, model, error=chat.redact(str(error)), seconds=_since(started))
                    raise error from cause
                reply = unfinished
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


def _find_price(model: str, settings: Settings) -> TokenPrice | None:
    """Return a model's price from the settings, or else its list price in genai-prices, or None."""
    prefix = "" if model == settings.model.name else "analyst_"
    stated = [getattr(settings.model, f"{prefix}{side}_price") for side in TokenPrice._fields]
    if None not in stated:
        return TokenPrice(*stated)
    price = _list_price(model, settings.model.base_url)
    limits = settings.limits
    if price is None and (limits.run.dollars is not None or limits.competitor.dollars is not None):
        raise InputError(
            f"rivalbrief.toml caps dollars, but the price of {model} is not known. "
            f"Set {prefix}input_price and {prefix}output_price under [model]."
        )
    return price


def _list_price(model: str, base_url: str) -> TokenPrice | None:
    """Return the price at the model's provider or server, or else its maker's, as behind a gateway."""
    provider = provider_of(model)
    name = model.removeprefix(f"{provider}:")
    if provider == "ollama" or (provider == "openai" and is_ollama(base_url)):
        return None
    seller = {"provider_api_url": base_url} if provider == "openai" else {"provider_id": provider}
    is_local_tag = provider == "openai" and ":" in name  # as in "deepseek-r1:8b"
    return _look_up_price(name, **seller) or (None if is_local_tag else _look_up_price(name))


def _look_up_price(name: str, **seller: Any) -> TokenPrice | None:
    from genai_prices import Usage, calc_price

    try:
        price = calc_price(Usage(input_tokens=PRICED_TOKENS, output_tokens=PRICED_TOKENS), name, **seller)
    except LookupError:
        return None
    return TokenPrice(
        float(price.input_price) * 1e6 / PRICED_TOKENS, float(price.output_price) * 1e6 / PRICED_TOKENS
    )


@cache
def _as_tool(schema: type[BaseModel]) -> Tool:
    return convert_to_openai_tool(schema)


def _tokens_used(reply: AIMessage, sent: int) -> tuple[int, int]:
    """Return a call's input and output tokens as the server counts them, or else an estimate."""
    if (usage := reply.usage_metadata) and usage["input_tokens"]:
        return usage["input_tokens"], usage["output_tokens"]
    return sent, len(f"{reply.text}{reply.tool_calls}") // 4


def _since(started: float) -> float:
    return round(time.monotonic() - started, 3)
