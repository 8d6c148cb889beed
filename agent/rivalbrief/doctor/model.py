"""A real tool call and a real structured reply from the chat model, and the size of its window."""

from datetime import date
from functools import partial
from uuid import uuid4

from langchain_core.messages import HumanMessage

from rivalbrief.analysts.chat import ChatAnalyst
from rivalbrief.budget import RunBudget
from rivalbrief.doctor.check import Check, failed
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.chat import ChatModels
from rivalbrief.models.clients import provider_of
from rivalbrief.models.errors import model_error
from rivalbrief.net.deadline import within
from rivalbrief.verify.judge import Verdicts
from rivalbrief.verify.quotes import locates_any
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents
from rivalbrief.workspace.settings.limits import LimitSettings

ONE_TOKEN = " the"
LONGEST_PROBE = 64_000  # tokens, since the probe is paid for
SMALLEST_WINDOW = 1_000  # a lower count is no truncation, but a server that does not count
WINDOW_HINT = (
    "Lower model.context_tokens, or give the server more: OLLAMA_CONTEXT_LENGTH, llama-server's -c, "
    "or vLLM's --max-model-len."
)
COMPANY = Competitor(name="Northwind")
ARTICLE = Document(
    url="https://northwind.example/news",
    title="Northwind raises $50 million",
    text="Northwind said on Monday that it has raised $50 million in a Series B round.",
    published=date(2026, 1, 5),
)
SEARCH = {
    "type": "function",
    "function": {
        "name": "search_news",
        "description": "Search the news.",
        "parameters": {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    },
}


def check_model(workspace: Workspace) -> Check:
    settings = workspace.settings
    name = settings.model.name
    if not name:
        return Check(name="model", status="ok", detail="None is set, so the local analyst researches.")
    address, key = settings.model.base_url, "model.base_url"
    if (provider := provider_of(name)) != "openai":
        address, key = provider, "model.name"
    setting = f"{key}, from {workspace.origin(key)}"
    try:
        chat = ChatModels(workspace, load_subagents(workspace), None)
        model = chat.metered(RunBudget(LimitSettings()).for_competitor(""))
        findings = ChatAnalyst(model).read(COMPANY, ARTICLE).findings
        if not locates_any((each.quote for each in findings), ARTICLE.content):
            reader = settings.model.analyst or name
            raise ServiceError(f"{reader} did not quote the news in a two-line article", "garbage")
        if any(settings.dials(tier).order == "react" for tier in (1, 2, 3)):
            reply = model.turn(
                "main", [HumanMessage("Use search_news to look for Northwind's funding.")], [SEARCH]
            )
            if not reply.tool_calls:
                raise ServiceError(f"{name} gives structured replies, but did not call a tool", "garbage")
        elif settings.model.analyst:
            model.ask("judge", f"1. Claim: {ARTICLE.title}\nQuote: {ARTICLE.text}", Verdicts)
    except (ServiceError, InputError) as error:
        return failed("model", str(error), error.fault, address, setting)
    detail = f"{name} ({workspace.origin('model.name')}) answered as research needs it to."
    passed = Check(
        name="model", status="ok", stage="returned", detail=detail, address=address, setting=setting
    )
    return _with_windows(passed, chat, workspace)


def _with_windows(passed: Check, chat: ChatModels, workspace: Workspace) -> Check:
    """Some servers cut a long request short in silence, and the model never sees most of an article."""
    tokens = workspace.settings.model.context_tokens
    for name in chat.clients:
        try:
            problem = _small_window(name, chat, own_server="model.base_url" in workspace.origins)
        except ServiceError as error:
            detail = workspace.redact(f"{passed.detail} Its window could not be checked: {error}.")
            return passed.model_copy(update={"status": "warning", "detail": detail})
        if problem:
            where = f"model.context_tokens is {tokens:,} ({workspace.origin('model.context_tokens')})"
            detail = workspace.redact(f"{where}, but {problem}.")
            return passed.model_copy(update={"status": "failed", "detail": detail, "hint": WINDOW_HINT})
    return passed


def _small_window(name: str, chat: ChatModels, own_server: bool) -> str | None:
    """What shows that a model's window is too small. Where none is published, the longest request is sent."""
    client, settings = chat.clients[name], chat.settings
    if not own_server and (published := (client.profile or {}).get("max_input_tokens")):
        too_small = published < settings.context_tokens - settings.reply_tokens
        return f"{name} reads only {published:,}" if too_small else None
    words = min(chat.request_bytes // len(ONE_TOKEN), LONGEST_PROBE)
    text = f"{uuid4()}{ONE_TOKEN * words}\nReply with OK."  # a cached prefix may not be counted
    try:
        reply = within(settings.timeout_seconds, partial(client.invoke, text))
    except Exception as cause:  # each provider's client has its own exceptions
        error = model_error(name, cause)
        if error.fault != "rejected":
            raise error from cause
        return f"a request of {words:,} tokens was refused ({error})"
    read = reply.usage_metadata["input_tokens"] if reply.usage_metadata else 0
    return f"{name} read only {read:,} tokens of {words:,}" if SMALLEST_WINDOW <= read < 0.8 * words else None
