"""A real tool call and a real structured reply from the chat model."""

from datetime import date

from langchain_core.messages import HumanMessage

from rivalbrief.analysts.chat import ChatAnalyst
from rivalbrief.budget import RunBudget
from rivalbrief.doctor.check import Check, failed
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.chat import ChatModels
from rivalbrief.models.clients import provider_of
from rivalbrief.verify.judge import Verdicts
from rivalbrief.verify.quotes import locates_any
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents
from rivalbrief.workspace.settings.limits import LimitSettings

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
        model = ChatModels(workspace, load_subagents(workspace), None).metered(
            RunBudget(LimitSettings()).for_competitor("")
        )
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
    return Check(name="model", status="ok", stage="returned", detail=detail, address=address, setting=setting)
