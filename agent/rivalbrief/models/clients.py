"""Builds the LangChain client for a model's name, and asks each provider for a typed reply in its own way."""

from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from pydantic import BaseModel

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.research import ModelSettings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.runnables import Runnable

# Any other word before a colon is part of a model's name, as in Ollama's "qwen3:8b".
PROVIDERS = (
    "anthropic", "azure_ai", "azure_openai", "bedrock", "bedrock_converse", "cohere", "deepseek", "fireworks",
    "google_genai", "google_vertexai", "groq", "huggingface", "ibm", "mistralai", "nvidia", "ollama",
    "openai", "openrouter", "perplexity", "together", "xai",
)  # fmt: skip
OPENAI_PROTOCOL = ("openai", "azure_openai")
NATIVE_SCHEMAS = ("anthropic", "google_genai")  # current Claude models refuse a forced tool call
FIRST_AZURE_RESPONSES = "2025-03-01"  # earlier API versions refuse the Responses API
RESPONSES_HOSTS = (".api.openai.com", ".openai.azure.com")
OLLAMA_PORT = 11434

# The clients read only the process's environment, so what stands in `.env` is passed as arguments.
VARIABLES = {
    "anthropic": {
        "ANTHROPIC_API_KEY": "api_key",
        "ANTHROPIC_BASE_URL": "base_url",
        "ANTHROPIC_API_URL": "base_url",
    },
    "azure_openai": {
        "AZURE_OPENAI_API_KEY": "api_key",
        "AZURE_OPENAI_AD_TOKEN": "azure_ad_token",
        "AZURE_OPENAI_ENDPOINT": "azure_endpoint",
        "OPENAI_API_VERSION": "api_version",
    },
    "google_genai": {
        "GEMINI_API_KEY": "api_key",
        "GOOGLE_API_KEY": "api_key",
        "GOOGLE_GEMINI_BASE_URL": "base_url",
    },
    "openai": {},  # its variables are settings
}


def provider_of(name: str) -> str:
    """Return the provider that a model's name starts with, or "openai" if it names none."""
    provider, colon, _ = name.partition(":")
    return provider if colon and provider in PROVIDERS else "openai"


def provider_variables(name: str) -> dict[str, str]:
    """Map the environment variables that set up a model's provider to the client's arguments."""
    provider = provider_of(name)
    return VARIABLES.get(provider, {f"{provider.upper()}_API_KEY": "api_key"})


def chat_client(name: str, workspace: Workspace) -> "BaseChatModel":
    """Build the LangChain client for a model, with an explicit timeout and no retries of its own."""
    from langchain.chat_models import init_chat_model

    settings, provider = workspace.settings.model, provider_of(name)
    options: dict[str, Any] = {
        "timeout": settings.timeout_seconds,
        "max_retries": 1 if provider == "google_genai" else 0,  # Google counts attempts, and 0 means five
        "max_tokens": settings.reply_tokens,
        "disable_streaming": True,
    }
    for variable, argument in provider_variables(name).items():
        if value := workspace.environment.get(variable, "").strip():
            options[argument] = value
    if settings.reasoning_effort:
        options["reasoning_effort"] = settings.reasoning_effort
    if provider == "openai":
        options = _for_openai(name, workspace, options)
    elif provider == "azure_openai":
        options |= _choose_api(settings, options.get("api_version", "") >= FIRST_AZURE_RESPONSES)
    try:
        client: BaseChatModel = init_chat_model(
            name.removeprefix(f"{provider}:"), model_provider=provider, **options
        )
    except Exception as error:  # each provider's package has its own exceptions
        problem = workspace.redact(" ".join(str(error).split()))
        raise InputError(f"The model {name} cannot be set up: {problem}") from None
    return client


def _for_openai(name: str, workspace: Workspace, options: dict[str, Any]) -> dict[str, Any]:
    settings = workspace.settings.model
    if settings.api_key is None and "model.base_url" not in workspace.origins:
        raise InputError(
            f"The model {name} ({workspace.origin('model.name')}) needs OPENAI_API_KEY, or OPENAI_BASE_URL "
            f"for a server of your own. Put it in {workspace.root / '.env'}."
        )
    own_host = f".{urlsplit(settings.base_url).hostname}".endswith(RESPONSES_HOSTS)
    options = options | _choose_api(settings, own_host)
    if is_ollama(settings.base_url):  # it ignores `max_completion_tokens`, which LangChain sends
        options["extra_body"] = {"max_tokens": settings.reply_tokens}
    return options | {"base_url": settings.base_url, "api_key": settings.api_key or "none"}


def _choose_api(settings: ModelSettings, has_responses_api: bool) -> dict[str, Any]:
    """Return the options that choose between the Responses API and chat completions.

    Newer models take tools only through the former. LangChain would go by the model's name, which says
    nothing of a deployment or a server.
    """
    responses_api = has_responses_api if settings.responses_api is None else settings.responses_api
    # The Responses API keeps each request unless told not to, and ours hold the team's notes.
    store = False if has_responses_api or responses_api else None
    return {"use_responses_api": responses_api, "store": store}


def is_ollama(base_url: str) -> bool:
    """Return whether a server's address has Ollama's port, or its name in the host."""
    host = urlsplit(base_url).netloc
    return host.endswith(f":{OLLAMA_PORT}") or "ollama" in host


def with_schema(
    client: "BaseChatModel", name: str, schema: type[BaseModel], settings: ModelSettings
) -> "Runnable[Any, Any]":
    """Hold a client to a reply schema. It returns the message unparsed, for the cache and the checks."""
    from langchain_core.utils.function_calling import convert_to_openai_function

    provider, method = provider_of(name), settings.structured_output
    if provider in OPENAI_PROTOCOL:
        if method != "json_schema":  # "any", since llama.cpp ignores a tool choice that names the tool
            return client.bind_tools([schema], tool_choice="any", strict=True)
        # Given a class, the SDK would parse the reply itself and refuse JSON after a preamble.
        shape = convert_to_openai_function(schema, strict=True)
        typed = client.with_structured_output(shape, method=method, strict=True, include_raw=True)
    elif method == "json_schema" or (method == "auto" and provider in NATIVE_SCHEMAS):
        typed = client.with_structured_output(schema, method="json_schema", include_raw=True)
    elif method == "tool":
        typed = client.with_structured_output(schema, method="function_calling", include_raw=True)
    else:
        typed = client.with_structured_output(schema, include_raw=True)
    return typed.pick("raw")
