"""Each provider's real client, against a loopback server that answers as that provider does."""

import json
from contextlib import closing

import pytest
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import HumanMessage, ToolMessage
from langchain_core.runnables import RunnableLambda

from rivalbrief.doctor.probes import SEARCH, check_model
from rivalbrief.domain.errors import InputError, RivalbriefError, ServiceError
from rivalbrief.models.budget import RunBudget
from rivalbrief.models.chat import ChatModels, _list_price
from rivalbrief.models.clients import chat_client
from rivalbrief.store.cache import ResponseCache
from rivalbrief.verify.judge import Verdicts
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import load_subagents
from tests.support import model as scripted
from tests.support.providers import claude, completion, function_call, gemini, output_message, response
from tests.support.servers import Response, Server
from tests.support.team import DEAL, FUNDING, HIRE, article

YES = {"supported": [True]}
QUERY = {"query": "Northwind"}
PROVIDERS = {
    "openai": {"RIVALBRIEF_MODEL": "scripted", "OPENAI_BASE_URL": "{}/v1"},
    "responses": {"RIVALBRIEF_MODEL": "gpt-6-luna", "OPENAI_BASE_URL": "{}/v1"},
    "azure": {
        "RIVALBRIEF_MODEL": "azure_openai:briefs",
        "AZURE_OPENAI_ENDPOINT": "{}",
        "AZURE_OPENAI_API_KEY": "azure-key",
        "OPENAI_API_VERSION": "2026-05-01",
    },
    "anthropic": {
        "RIVALBRIEF_MODEL": "anthropic:claude-sonnet-5-6",
        "ANTHROPIC_BASE_URL": "{}",
        "ANTHROPIC_API_KEY": "claude-key",
    },
    "gemini": {
        "RIVALBRIEF_MODEL": "google_genai:gemini-3-flash",
        "GOOGLE_GEMINI_BASE_URL": "{}",
        "GEMINI_API_KEY": "gemini-key",
    },
}


@pytest.fixture
def server():
    with Server(None) as listening:
        yield listening


@pytest.fixture
def connect(team, server, monkeypatch):
    """A metered model of a provider that is set up in `.env` alone, and always gives this reply."""
    for variable in (
        "ANTHROPIC_API_URL",
        "GOOGLE_API_KEY",
        *(name for variables in PROVIDERS.values() for name in variables),
    ):
        monkeypatch.delenv(variable, raising=False)

    def metered(provider, reply, status=200, **settings):
        server.respond = lambda _: Response(reply, status)
        team.env(**{name: value.format(server.url) for name, value in PROVIDERS[provider].items()})
        team.set(**settings, **({"model__responses_api": True} if provider == "responses" else {}))
        workspace = Workspace.open(team.root)
        chat = ChatModels(workspace, load_subagents(workspace), cache)
        return chat.metered(RunBudget(workspace.settings.limits).for_competitor("Northwind"))

    with closing(ResponseCache(team.root / "cache")) as cache:
        yield metered


def ask(model):
    return model.ask("judge", "1. Claim: a\nQuote: a", Verdicts).supported


def test_a_compatible_server_gets_one_forced_strict_tool_whatever_the_models_name(connect, server):
    assert ask(connect("openai", completion(tool=("Verdicts", YES)))) == [True]
    (request,) = server.requests
    (tool,) = request.json["tools"]
    assert (request.path, request.json["tool_choice"]) == ("/v1/chat/completions", "required")
    assert tool["function"]["strict"] and tool["function"]["parameters"]["additionalProperties"] is False
    assert not {"store", "reasoning_effort"} & request.json.keys()


def test_a_json_schema_is_strict_and_may_follow_a_preamble(connect, server):
    model = connect("openai", completion(f"Sure: {json.dumps(YES)}"), model__structured_output="json_schema")
    assert ask(model) == ask(model) == [True]
    (request,) = server.requests
    assert request.json["response_format"]["json_schema"]["strict"] and "tools" not in request.json


@pytest.mark.parametrize(
    ("name", "base_url", "settings", "responses"),
    [
        ("gpt-6-luna", "https://api.openai.com/v1", {}, True),
        ("gpt-6-luna", "https://eu.api.openai.com/v1", {}, True),
        ("gpt-6-luna", "https://api.openai.com/v1", {"model__responses_api": False}, False),
        ("gpt-5.4-mini", "https://api.openai.com/v1", {}, True),
        ("briefs", "https://us.openai.azure.com/openai/v1", {}, True),
        ("gpt-5.6", "https://api.openai.com/v1", {}, True),
        ("gpt-5.4-mini", "https://api.openai.com/v1", {"model__reasoning_effort": "low"}, True),
        ("gpt-6-luna", "https://gateway.example/v1", {}, False),
    ],
)
def test_openais_own_host_gets_the_responses_api(team, name, base_url, settings, responses):
    team.set(model__base_url=base_url, model__api_key="unused", **settings)
    payload = chat_client(name, Workspace.open(team.root))._get_request_payload("Hello", tools=[SEARCH])
    assert ("input" in payload) == responses


@pytest.mark.parametrize(
    ("method", "output"),
    [
        ("auto", function_call("Verdicts", YES)),
        ("json_schema", output_message({"type": "output_text", "text": json.dumps(YES), "annotations": []})),
    ],
)
def test_the_responses_api_gets_the_effort_and_keeps_nothing(connect, server, method, output):
    settings = {"model__reasoning_effort": "low", "model__structured_output": method}
    assert ask(connect("responses", response(output), **settings)) == [True]
    sent = server.requests[0].json
    assert (server.requests[0].path, sent["reasoning"], sent["store"]) == (
        "/v1/responses",
        {"effort": "low"},
        False,
    )
    assert (sent["tools"][0] if method == "auto" else sent["text"]["format"])["strict"]


def test_azure_takes_its_endpoint_version_and_key_from_the_env_file(connect, server):
    assert ask(connect("azure", response(function_call("Verdicts", YES)))) == [True]
    (request,) = server.requests
    assert request.path == "/openai/responses?api-version=2026-05-01"
    assert request.headers["api-key"] == "azure-key"
    assert (request.json["model"], request.json["store"]) == ("briefs", False)


def test_an_azure_version_without_the_responses_api_gets_chat_completions(connect, server, monkeypatch):
    monkeypatch.setitem(PROVIDERS["azure"], "OPENAI_API_VERSION", "2024-10-21")
    assert ask(connect("azure", completion(tool=("Verdicts", YES)))) == [True]
    assert server.requests[0].path == "/openai/deployments/briefs/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(("host", "cap"), [("localhost:11434", {"max_tokens": 8192}), ("gw.example", None)])
def test_ollama_gets_the_cap_under_the_name_that_it_reads(team, host, cap):
    team.set(model__base_url=f"http://{host}/v1")
    payload = chat_client("qwen3:8b", Workspace.open(team.root))._get_request_payload("Hello")
    assert payload.get("extra_body") == cap


@pytest.mark.parametrize(
    ("name", "base_url", "priced"),
    [
        ("meta-llama/llama-3.3-70b-instruct", "https://openrouter.ai/api/v1", True),
        ("llama-3.3-70b-versatile", "https://api.groq.com/openai/v1", True),
        ("groq:llama-3.3-70b-versatile", "https://api.openai.com/v1", True),
        ("gpt-6-luna", "https://gateway.example/v1", True),
        ("deepseek-r1:8b", "http://localhost:8080/v1", False),
        ("deepseek-r1", "http://localhost:11434/v1", False),
    ],
)
def test_a_price_is_that_of_whoever_serves_the_model(name, base_url, priced):
    assert (_list_price(name, base_url) is not None) == priced


def test_azure_without_its_endpoint_says_what_is_missing(team):
    team.env(AZURE_OPENAI_API_KEY="azure-key", OPENAI_API_VERSION="2026-05-01")
    with pytest.raises(InputError, match="AZURE_OPENAI_ENDPOINT"):
        chat_client("azure_openai:briefs", Workspace.open(team.root))


@pytest.mark.parametrize("method", ["auto", "json_schema"])
def test_claude_is_held_to_a_schema_and_never_forced_to_a_tool(connect, server, method):
    reply = claude({"type": "text", "text": json.dumps(YES)})
    model = connect("anthropic", reply, model__structured_output=method, model__reasoning_effort="low")
    assert ask(model) == [True]
    sent = server.requests[0].json
    assert not {"tool_choice", "response_format"} & sent.keys() and sent["output_config"]["effort"] == "low"
    assert "supported" in sent["output_config"]["format"]["schema"]["properties"]
    assert server.requests[0].headers["Authorization"] == "Bearer claude-key"


@pytest.mark.parametrize("method", ["auto", "json_schema"])
def test_gemini_is_held_to_a_schema(connect, server, method):
    assert ask(connect("gemini", gemini({"text": json.dumps(YES)}), model__structured_output=method)) == [
        True
    ]
    (request,) = server.requests
    assert "supported" in request.json["generationConfig"]["responseJsonSchema"]["properties"]
    assert request.headers["x-goog-api-key"] == "gemini-key"


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        (
            "responses",
            response(
                {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2VhbGVk"},
                function_call("search_news", QUERY),
            ),
        ),
        (
            "anthropic",
            claude(
                {"type": "thinking", "thinking": "Search first.", "signature": "c2VhbGVk"},
                {"type": "tool_use", "id": "toolu_1", "name": "search_news", "input": QUERY},
                stop="tool_use",
            ),
        ),
        (
            "gemini",
            gemini({"functionCall": {"name": "search_news", "args": QUERY}, "thoughtSignature": "c2VhbGVk"}),
        ),
    ],
)
def test_sealed_reasoning_goes_back_to_the_provider_even_from_the_cache(connect, server, provider, reply):
    model, opening = connect(provider, reply), HumanMessage("Research Northwind.")
    model.turn("main", [opening], [SEARCH])
    cached = model.turn("main", [opening], [SEARCH])
    (call,) = cached.tool_calls
    model.turn("main", [opening, cached, ToolMessage("Nothing.", tool_call_id=call["id"])], [SEARCH])
    assert call["args"] == QUERY and len(server.requests) == 2 and b"c2VhbGVk" in server.requests[1].body


def error(**fields):
    return {"error": {"message": "Sorry.", **fields}}


NO_CREDIT = error(type="invalid_request_error", message="Your credit balance is too low to access the API.")
SPEND_LIMIT = error(type="invalid_request_error", message="You have reached your specified API usage limits.")
TIER_LIMIT = error(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})
NO_TOOLS = error(message="Function tools are not supported in /v1/chat/completions. Use /v1/responses.")


def exhausted(quota):
    details = [{"violations": [{"quotaId": quota}]}, {"retryDelay": "45s"}]
    return error(code=429, status="RESOURCE_EXHAUSTED", details=details)


def test_geminis_wait_is_read_from_the_body_and_holds_other_competitors(connect, server, monkeypatch):
    waits = []
    monkeypatch.setattr("rivalbrief.models.budget.CompetitorBudget.wait", lambda _, wait: waits.append(wait))
    model = connect("gemini", exhausted("GenerateRequestsPerMinutePerProjectPerModel"), 429)
    with pytest.raises(ServiceError, match="too many requests"):
        ask(model)
    assert waits[0] == 45

    waits.clear()
    server.respond = lambda _: Response(gemini({"text": json.dumps(YES)}))
    assert ask(model.chat.metered(model._budget._run.for_competitor("Contoso"))) == [True]
    assert len(waits) == 1 and 0 < waits[0] <= 45


@pytest.mark.parametrize(
    ("provider", "status", "reply", "said"),
    [
        ("openai", 404, error(code="model_not_found"), "no such model"),
        ("azure", 404, error(code="DeploymentNotFound"), "no such model"),
        ("anthropic", 404, error(type="not_found_error"), "no such model"),
        ("gemini", 404, error(code=404, status="NOT_FOUND"), "no such model"),
        ("openai", 429, error(code="insufficient_quota"), "add credit"),
        ("openai", 200, error(code="insufficient_quota"), "add credit"),
        ("anthropic", 400, NO_CREDIT, "add credit"),
        ("anthropic", 400, SPEND_LIMIT, "raise the limit"),
        (
            "anthropic",
            400,
            error(message="You have reached your specified workspace API usage limits."),
            "raise",
        ),
        ("anthropic", 429, TIER_LIMIT, "raise the limit"),
        ("gemini", 429, exhausted("GenerateRequestsPerDayPerProjectPerModel-FreeTier"), "quota is used up"),
        ("openai", 400, NO_TOOLS, "model.responses_api"),
        (
            "gemini",
            400,
            error(
                code=400,
                message="API key not valid.",
                status="INVALID_ARGUMENT",
                details=[{"reason": "API_KEY_INVALID"}],
            ),
            "refused",
        ),
    ],
)
def test_a_lasting_fault_stops_both_models_at_once(connect, server, provider, status, reply, said):
    model = connect(provider, reply, status, model__analyst=PROVIDERS[provider]["RIVALBRIEF_MODEL"] + "-lite")
    for role in ("chunk-analyst", "judge"):
        with pytest.raises(RivalbriefError, match=said):
            model.ask(role, "Hello", Verdicts)
    assert len(server.requests) == 1
    with pytest.raises(RivalbriefError, match=said):
        model._budget.reserve(search_credits=1)


def incomplete(reason, **counts):
    return response(status="incomplete", incomplete_details={"reason": reason}, **counts)


@pytest.mark.parametrize(
    ("provider", "status", "reply", "said", "requests"),
    [
        ("openai", 200, completion(refusal="I can't help."), "refused to answer", 1),
        (
            "responses",
            200,
            response(output_message({"type": "refusal", "refusal": "No."})),
            "refused to answer",
            1,
        ),
        ("anthropic", 200, claude(stop="refusal"), "refused to answer", 1),
        ("openai", 200, completion("", finish="content_filter"), "content filter", 1),
        ("azure", 400, error(code="content_filter"), "content filter", 1),
        ("responses", 200, incomplete("content_filter"), "content filter", 1),
        ("gemini", 200, gemini(finish="SAFETY"), "content filter", 1),
        ("gemini", 200, {"promptFeedback": {"blockReason": "SAFETY"}}, "content filter", 1),
        (
            "openai",
            200,
            completion("{", finish="length", usage=(100, 8192)),
            "raise model.max_reply_tokens",
            2,
        ),
        ("openai", 200, completion("{", finish="length", usage=(4000, 96)), "window is smaller", 2),
        (
            "responses",
            200,
            incomplete("max_output_tokens", written=8192, reasoned=8192),
            "reasoning_effort",
            2,
        ),
        ("anthropic", 200, claude(stop="max_tokens", written=8192), "cut off", 2),
        ("gemini", 200, gemini({"text": "{"}, finish="MAX_TOKENS", written=8192), "cut off", 2),
        ("openai", 400, error(code="context_length_exceeded"), "window is smaller", 1),
        ("openai", 200, error(message="Upstream overloaded"), "holds an error: Upstream overloaded", 2),
        ("openai", 200, {"error": "Model is loading"}, "holds an error: Model is loading", 2),
        (
            "responses",
            200,
            response(status="failed", **error(code="server_error")),
            "holds an error: Sorry",
            2,
        ),
        (
            "openai",
            429,
            error(code="rate_limit_exceeded", message="Not insufficient_quota"),
            "too many requests",
            2,
        ),
        ("gemini", 503, error(code=503, status="UNAVAILABLE"), "HTTP 503", 2),
    ],
)
def test_each_failure_has_its_own_message_and_costs_only_itself(
    connect, server, provider, status, reply, said, requests
):
    model = connect(provider, reply, status)
    with pytest.raises(ServiceError, match=said):
        ask(model)
    assert len(server.requests) == requests
    model._budget.reserve(model_calls=1)  # the run may still spend


@pytest.mark.parametrize(("finish", "said"), [("length", "cut off"), ("content_filter", "content filter")])
def test_a_json_reply_that_ends_early_is_named_and_paid_for(connect, finish, said):
    reply = completion("{", finish=finish, usage=(100, 8192))
    model = connect("openai", reply, model__structured_output="json_schema")
    with pytest.raises(ServiceError, match=said):
        ask(model)
    assert model._budget.steps[0].output_tokens == 8192


def test_a_longer_reply_can_be_allowed(connect, server):
    ask(connect("openai", completion(tool=("Verdicts", YES)), model__max_reply_tokens=16_000))
    assert server.requests[0].json["max_completion_tokens"] == 16_000
    with pytest.raises(InputError, match="context_tokens must be 40000 or more"):
        connect("openai", {}, model__max_reply_tokens=20_000)


def test_langchains_callbacks_see_a_typed_call(connect):
    class Counter(BaseCallbackHandler):
        calls = 0

        def on_llm_end(self, *_, **__):
            self.calls += 1

    model, counter = connect("openai", completion(tool=("Verdicts", YES))), Counter()
    RunnableLambda(lambda _: ask(model)).invoke(None, {"callbacks": [counter]})
    assert counter.calls == 1


def test_a_run_with_an_unknown_model_says_so_after_one_request(team, model):
    team.archive(article(FUNDING), article(DEAL), article(HIRE))
    team.set(limits__concurrency=1)
    model.respond = lambda _: Response(error(code="model_not_found"), 404)
    assert not team.run().complete and len(model.requests) == 1
    assert "knows no such model" in team.read()


@pytest.mark.parametrize(
    ("reply", "status", "said"),
    [
        (Response(completion("OK", usage=(18_440, 1))), "ok", "answered"),
        (Response(completion("OK", usage=(0, 0))), "ok", "answered"),
        (Response(completion("OK", usage=(4_096, 1))), "failed", "read only 4,096 tokens of 18,432"),
        (Response(error(message="maximum context length is 8192"), 400), "failed", "length is 8192"),
        (Response(error(), 500), "warning", "window could not be checked"),
    ],
)
def test_doctor_finds_a_window_smaller_than_configured(team, model, reply, status, said):
    model.scripts["main"] = lambda call: reply if call.size > 10_000 else scripted.main_agent(call)
    check = check_model(Workspace.open(team.root))
    assert check.status == status and said in check.detail
