"""Builds the LangChain client for a model's name."""

from typing import TYPE_CHECKING

from rivalbrief.domain.errors import InputError
from rivalbrief.workspace.folder import Workspace

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

# Any other word before a colon is part of a model's name, as in Ollama's "qwen3:8b".
PROVIDERS = (
    "anthropic", "azure_ai", "azure_openai", "bedrock", "bedrock_converse", "cohere", "deepseek", "fireworks",
    "google_genai", "google_vertexai", "groq", "huggingface", "ibm", "mistralai", "nvidia", "ollama",
    "openai", "openrouter", "perplexity", "together", "xai",
)  # fmt: skip


def provider_of(name: str) -> str:
    provider, colon, _ = name.partition(":")
    return provider if colon and provider in PROVIDERS else "openai"


def chat_client(name: str, workspace: Workspace) -> "BaseChatModel":
    """A client with an explicit timeout and no retries of its own."""
    settings = workspace.settings.model
    provider = provider_of(name)
    model = name.removeprefix(f"{provider}:")
    if provider != "openai":
        return _other_client(provider, model, workspace)
    if settings.api_key is None and "model.base_url" not in workspace.origins:
        raise InputError(
            f"The model {name} ({workspace.origin('model.name')}) needs OPENAI_API_KEY, or OPENAI_BASE_URL "
            f"for a server of your own. Put it in {workspace.root / '.env'}."
        )

    from langchain_openai import ChatOpenAI
    from pydantic import SecretStr

    return ChatOpenAI(
        model=model,
        base_url=settings.base_url,
        api_key=settings.api_key or SecretStr("none"),
        use_responses_api=False,
        timeout=settings.timeout_seconds,
        max_retries=0,
        max_completion_tokens=settings.reply_tokens,
    )


def _other_client(provider: str, model: str, workspace: Workspace) -> "BaseChatModel":
    from langchain.chat_models import init_chat_model

    settings = workspace.settings.model
    options = {"timeout": settings.timeout_seconds, "max_retries": 0, "max_tokens": settings.reply_tokens}
    variable = f"{provider.removesuffix('_genai').upper()}_API_KEY"
    key = {"api_key": workspace.environment[variable]} if variable in workspace.environment else {}
    try:
        client: BaseChatModel = init_chat_model(model, model_provider=provider, **options, **key)  # type: ignore[call-overload]
    except (ImportError, ValueError) as error:
        problem = workspace.redact(str(error))
        raise InputError(f"The model {provider}:{model} cannot be set up: {problem}") from None
    return client
