"""The doctor's probes: real calls to the chat model, and a real retrieval from every source."""

from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any, Literal, cast
from urllib.parse import urlsplit
from uuid import uuid4

from langchain.tools import ToolRuntime
from langchain_core.messages import HumanMessage
from langchain_core.tools import StructuredTool
from langgraph.types import Command

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Frozen, Window
from rivalbrief.domain.state import Retrieval
from rivalbrief.models.budget import RunBudget
from rivalbrief.models.chat import ChatModels
from rivalbrief.models.clients import provider_of
from rivalbrief.models.replies import model_error
from rivalbrief.net.retry import within
from rivalbrief.research.agent.rival import RivalTask
from rivalbrief.research.agent.task import ResearchContext
from rivalbrief.research.agent.tools import grep, search_news
from rivalbrief.research.analysts.chat import ChatAnalyst
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState, retrieved_path
from rivalbrief.sources.protocol import Source
from rivalbrief.verify.judge import Verdicts
from rivalbrief.verify.premise import locates_any
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents
from rivalbrief.workspace.settings.research import LimitSettings

Stage = Literal["configured", "reached", "authorised", "returned", "read back"]

STAGES: dict[Fault | None, Stage] = {
    "unauthorised": "reached",
    "server": "reached",
    "rejected": "reached",
    "garbage": "reached",
    "rate-limited": "authorised",
    "quota": "authorised",
}
HINTS: dict[Fault | None, str] = {
    "dns": "Check the host name's spelling, and this machine's DNS.",
    "refused": "Check that the server is running, and the port.",
    "timeout": "Check the firewall and any proxy, or raise timeout_seconds.",
    "unauthorised": "The server answered but refused the key. Check the key.",
    "quota": "Raise the plan's limit, or wait for it to renew.",
    "rate-limited": "Try again in a minute.",
    "rejected": "Check the address's path and, for a model, its name.",
    "garbage": "Check that the address is the API's and, for a model, that it can call tools.",
}
CONTAINER_HINTS = {
    "localhost": "In a container, localhost is the container itself; the host is host.docker.internal.",
    "host.docker.internal": "That name exists only in Docker; on Linux it needs "
    "--add-host=host.docker.internal:host-gateway. Outside a container, use localhost.",
}


LOOK_BACK = timedelta(30)
FRESH = timedelta(8)
MOST_WEB_SEARCHES = 3
MOST_NAMED = 10
READ_BACK = 80  # characters from an article's end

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


class Check(Frozen):
    """The result of one probe, which is one line of the doctor's report."""

    name: str
    status: Literal["ok", "warning", "failed"]
    detail: str
    address: str = ""
    setting: str = ""
    """Where the address came from."""
    stage: Stage | None = None
    """The last stage reached."""
    fault: Fault | None = None
    hint: str = ""


def check_model(workspace: Workspace) -> Check:
    """Check that the chat model quotes an article, calls a tool if it must, and has a large enough window."""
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
        if not locates_any((finding.quote for finding in findings), ARTICLE.content):
            reader = settings.model.analyst or name
            raise ServiceError(f"{reader} did not quote the news in a two-line article", "garbage")
        if settings.uses_agent:
            reply = model.turn(
                "main", [HumanMessage("Use search_news to look for Northwind's funding.")], [SEARCH]
            )
            if not reply.tool_calls:
                raise ServiceError(f"{name} gives structured replies, but did not call a tool", "garbage")
        elif settings.model.analyst:
            model.ask("judge", f"1. Claim: {ARTICLE.title}\nQuote: {ARTICLE.text}", Verdicts)
    except (ServiceError, InputError) as error:
        return _failed("model", str(error), error.fault, address, setting)
    detail = f"{name} ({workspace.origin('model.name')}) answered as research needs it to."
    passed = Check(
        name="model", status="ok", stage="returned", detail=detail, address=address, setting=setting
    )
    return _with_windows(passed, chat, workspace)


def _with_windows(passed: Check, chat: ChatModels, workspace: Workspace) -> Check:
    """Return the passed check, or a failed one if a model's context window is smaller than configured.

    Some servers cut a long request short in silence, and the model never sees most of an article.
    """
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
    """Describe how a model's context window is too small, or return None if it is large enough.

    If the provider publishes no size, the longest request is sent to find out.
    """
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


def check_news(services: Services, source: Source, competitors: Sequence[Competitor]) -> Check:
    """Check a news source by searching it for the competitors' articles of the last 30 days."""
    archive = services.sources.archive if source is services.sources.archive else None
    today = services.before - timedelta(1)
    end = (archive and archive.newest(today)) or today
    window, alone = Window(start=end - LOOK_BACK, end=end), services.with_sources([source])
    setting = f"{source.setting}, from {services.workspace.origin(source.setting)}" if source.setting else ""
    where = {"name": source.name, "address": source.address, "setting": setting}
    proof, failures = "", []
    competitors = [rival for rival in competitors if source.covers(rival)] or competitors
    if source.web_search:
        competitors = competitors[:MOST_WEB_SEARCHES]
    for competitor in competitors:
        state = ResearchState(alone, Assignment(competitor=competitor, window=window, on_demand=True))
        article = _read_back(state)
        if article and not proof:
            proof = f"Found an article of {article.published} on {competitor.name}."
        failures += [step for step in state.budget.steps if isinstance(step, Retrieval) and step.error]
        if (source.web_search or archive) and (proof or failures):
            break  # feeds and pages go on, since each competitor has its own
    if failures:
        errors = "; ".join(list(dict.fromkeys(step.error for step in failures))[:MOST_NAMED])
        return _failed(detail=errors, fault=failures[0].fault, **where)
    if proof:
        return Check.model_validate({"status": "ok", "stage": "read back", "detail": proof, **where})
    try:
        if proof := source.probe(competitors[0]):
            return Check.model_validate({"status": "ok", "stage": "returned", "detail": proof, **where})
    except ServiceError as error:
        return _failed(detail=str(error), fault=error.fault, **where)
    detail = f"It answered, but had nothing on the watchlist from {window}."
    return Check.model_validate({"status": "warning", "stage": "authorised", "detail": detail, **where})


def _read_back(state: ResearchState) -> Document | None:
    """Search with the agent's own tool, and return an article whose text its `grep` then finds, if any."""
    context = ResearchContext(state.competitor.name)
    context.begin(RivalTask(state))
    files: dict[str, Any] = {}
    runtime: Any = ToolRuntime({"files": files}, context, {}, lambda _: None, "doctor", None)
    reply = cast("StructuredTool", search_news).func("news", runtime)  # type: ignore[misc]
    files |= reply.update["files"] if isinstance(reply, Command) and reply.update else {}
    for article in state.search.documents.values():
        path, ending = retrieved_path(article), article.content[-READ_BACK:]
        if path in files and path in cast("StructuredTool", grep).func(ending, runtime, path):  # type: ignore[misc]
            return article
    return None


def check_archive(services: Services, competitors: Sequence[Competitor]) -> Iterator[Check]:
    """Check that the archive is fresh, and that every competitor is in an article or an export."""
    if not (archive := services.sources.archive):
        return
    newest = archive.newest(services.before)
    fresh = newest is not None and services.before - newest <= FRESH
    detail = f"{archive.count:,} articles; the newest is from {newest or 'no known date'}."
    hint = "" if fresh else "Whatever fills data/news/ may have stopped."
    yield Check(name="archive age", status="ok" if fresh else "warning", detail=detail, hint=hint)
    unknown = [
        rival.name
        for rival in competitors
        if not archive.mentions(rival) and not services.market.figures(rival)
    ]
    if unknown:
        names = ", ".join(unknown[:MOST_NAMED])
        if len(unknown) > MOST_NAMED:
            names += ", …"
        yield Check(
            name="unmatched rows",
            status="warning",
            detail=f"{len(unknown)} of {len(competitors)} are in no article and no export: {names}",
            hint="Check the spelling, or add aliases.",
        )


def check_market(services: Services, states: Sequence[ResearchState]) -> Iterator[Check]:
    """Check that the exports can be read, and that they have figures on a watched competitor."""
    market, address = services.market, str(services.workspace.market)
    for warning in market.warnings(services.before):
        yield Check(
            name="market", status="warning" if market.files else "failed", detail=warning, address=address
        )
    if not market.files:
        return
    for state in states:
        if market.key_figures(state.competitor, services.before):
            size = state.settings.research.page_size
            page = market.page(state.competitor, before=services.before, offset=0, size=size)
            lines = len(page.splitlines())
            detail = f"Paged {lines} lines on {state.competitor.name} from {', '.join(market.files)}."
            yield Check(name="market", status="ok", stage="returned", detail=detail, address=address)
            return
    detail = "No company on the watchlist has figures in the export."
    hint = "Add tickers to the watchlist; `rivalbrief market NAME` shows how the files were read."
    yield Check(name="market", status="warning", stage="reached", detail=detail, address=address, hint=hint)


def check_notes(state: ResearchState) -> Iterator[Check]:
    """Check that the notes on a competitor can be read."""
    address = str(state.services.workspace.notes)
    if paths := [f"/{path}" for path in state.services.notes.files(state.competitor)]:
        yield Check(name="notes", status="ok", stage="returned", detail=f"Read {paths[0]}.", address=address)
    for warning in dict.fromkeys(state.services.notes.warnings):
        yield Check(name="notes", status="warning", detail=warning, address=address)


def check_semantic_search(services: Services) -> Check:
    """Check that text can be embedded and queried in Chroma, unless embeddings are turned off."""
    ranker, settings = services.search.ranker, services.workspace.settings.embeddings
    if not ranker.index:
        status = "ok" if settings.model == "none" else "failed"
        return Check.model_validate(
            {"name": "embeddings", "status": status, "detail": " ".join(ranker.warnings)}
        )
    address = settings.chroma_url or str(services.workspace.cache / "chroma")
    setting = f"embeddings.chroma_url, from {services.workspace.origin('embeddings.chroma_url')}"
    try:
        ranker.index.check()
    except ServiceError as error:
        return _failed("embeddings", str(error), error.fault, address, setting)
    detail = f"Embedded with {settings.model} and queried Chroma."
    return Check(
        name="embeddings", status="ok", stage="returned", detail=detail, address=address, setting=setting
    )


def _failed(name: str, detail: str, fault: Fault | None, address: str, setting: str) -> Check:
    """Build a failed check, with the stage that was reached and the advice that fits the fault."""
    stage = STAGES.get(fault, "configured")
    host = urlsplit(address.split(" ")[0]).hostname
    hints = [HINTS.get(fault, "") if host or stage != "configured" else ""]
    if fault and host and stage == "configured":
        hints.append(CONTAINER_HINTS.get("localhost" if host in ("127.0.0.1", "::1") else host, ""))
    where = {"address": address, "setting": setting, "hint": " ".join(hints).strip()}
    return Check(name=name, status="failed", detail=detail, stage=stage, fault=fault, **where)
