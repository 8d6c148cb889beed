"""Settings for the four dials."""

from string import Formatter
from typing import Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.workspace.settings import Address, Section

# Settings for the chat model.


class ModelSettings(Section):
    """The chat model. Without one, the local analyst researches."""

    name: str = ""
    """A model on an OpenAI-compatible server, or `provider:name`. Also `RIVALBRIEF_MODEL` and `--model`."""
    analyst: str = ""
    """A cheaper model for reading articles; by default `name`. Also `RIVALBRIEF_ANALYST_MODEL`."""
    base_url: Address = "https://api.openai.com/v1"
    """Also `OPENAI_BASE_URL`."""
    api_key: SecretStr | None = None
    """Better kept in `OPENAI_API_KEY`."""
    context_tokens: int = Field(32_768, ge=2_048)
    """The model's window. Longer articles are read in parts, and no request exceeds it."""
    timeout_seconds: float = Field(120, gt=0)
    """How long to wait for one reply."""
    max_reply_tokens: int | None = Field(None, ge=256)
    """The longest reply, reasoning included. By default a quarter of the window, at most 8,192."""
    structured_output: Literal["auto", "tool", "json_schema"] = "auto"
    """How typed replies are asked for. Small local models do better with `json_schema`."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How long a reasoning model thinks. By default the provider's choice."""
    responses_api: bool | None = None
    """Whether to use OpenAI's Responses API. By default only on OpenAI and Azure, for models that need it."""
    input_price: float | None = Field(None, ge=0)
    """US dollars per million input tokens. By default from the genai-prices library."""
    output_price: float | None = Field(None, ge=0)
    """US dollars per million output tokens."""
    analyst_input_price: float | None = Field(None, ge=0)
    """The same for the `analyst` model."""
    analyst_output_price: float | None = Field(None, ge=0)
    """The same for the `analyst` model."""

    @field_validator("name")
    @classmethod
    def _is_not_the_local_analyst(cls, name: str) -> str:
        if name == "local":
            raise ValueError('for the local analyst, set no model; a model called "local" is "openai:local"')
        return name

    @property
    def reply_tokens(self) -> int:
        """The part of the window that is kept for the reply."""
        return self.max_reply_tokens or min(self.context_tokens // 4, 8_192)

    @model_validator(mode="after")
    def _room_for_a_request(self) -> Self:
        if self.reply_tokens > self.context_tokens // 2:
            raise ValueError(
                f"for that max_reply_tokens, context_tokens must be {2 * self.reply_tokens} or more"
            )
        return self

    @model_validator(mode="after")
    def _both_prices(self) -> Self:
        for prefix in ("", "analyst_"):
            pair = f"{prefix}input_price", f"{prefix}output_price"
            if sum(getattr(self, key) is None for key in pair) == 1:
                raise ValueError(f"set both {' and '.join(pair)}, or neither")
        return self


# Settings for embeddings.


class EmbeddingSettings(Section):
    """The model behind semantic search, telling namesakes apart, typing events and merging stories."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder with an ONNX model, a model at `base_url`, or `none`."""
    file: str = "onnx/model_quantized.onnx"
    """The ONNX file within that repository or folder. `tokenizer.json` must be there too."""
    revision: str = ""
    """The repository's commit, tag or branch. The default model is pinned; any other follows `main`."""
    base_url: Address = ""
    """An OpenAI-compatible server to ask instead, such as `http://localhost:11434/v1`."""
    api_key: SecretStr | None = None
    """That server's key. By default the chat model's, if both have the same `base_url`."""
    chroma_url: Address = ""
    """A Chroma server to use instead of the embedded store. It may have a path."""


# Settings for budgets, retries and workers.


class Budget(Section):
    """Caps on spending, with subagents and checks counted. Unset means no cap."""

    model_calls: int | None = Field(None, ge=0)
    """Requests to the chat model."""
    tokens: int | None = Field(None, ge=0)
    """Input and output tokens together."""
    dollars: float | None = Field(None, ge=0)
    """The model's cost in US dollars."""
    search_credits: int | None = Field(None, ge=0)
    """Tavily credits."""
    minutes: float | None = Field(None, gt=0)
    """Time, after which no new work starts."""


class LimitSettings(Section):
    """How hard a run may push, and how much it may spend."""

    concurrency: int = Field(8, ge=1, le=256)
    """Model requests in flight at once, across all competitors."""
    agent_turns: int = Field(12, ge=1)
    """Calls that the main agent may make for one competitor."""
    attempts: int = Field(4, ge=1)
    """Tries of a request that fails for a retryable reason."""
    backoff_seconds: float = Field(1.0, ge=0)
    """The wait before the second try. It doubles after that, unless the server sends Retry-After."""
    timeout_seconds: float = Field(30, gt=0)
    """How long to wait for a news source."""
    run: Budget = Budget()
    """Caps on the whole run, with subagents and checks counted. Tier 1 is researched first."""
    competitor: Budget = Budget()
    """The same caps on each competitor."""


Order = Literal["fixed", "plan", "react"]
Queries = Literal["fixed", "scoped"]
Fetch = Literal["eager", "lazy", "both"]

PLACEHOLDERS = ("name", "ticker", "domain", "description")


class ResearchSettings(Section):
    """The four dials: who words the queries, in what order, how much comes back, and when."""

    queries: Queries | None = None
    """`fixed`: only `standing_queries`. `scoped`: the model words more. By default as `order` needs."""
    order: Order | None = None
    """`react` by default with a model, `fixed` without."""
    tier_order: dict[Literal["1", "2", "3"], Order] = Field(default_factory=dict)
    """Another order for some tiers, such as `{ 3 = "fixed" }`."""
    fetch: Fetch | None = None
    """`eager`: a shortlist first. `lazy`: only what the model asks for. `both` by default with a model."""
    standing_queries: tuple[str, ...] = Field(("{name} news",), min_length=1)
    """Searched for every competitor. May hold `{name}`, `{ticker}`, `{domain}` and `{description}`."""
    top_k: int = Field(5, ge=1, le=20)
    """The most results of one search that a model or a user words."""
    min_score: float = Field(0.0, ge=0, le=1)
    """Such a search drops results whose relevance, from 0 to 1, is lower."""
    rerank: bool = False
    """Order results with a cross-encoder. Needs the `checker` extra."""
    languages: tuple[str, ...] = ()
    """Keep only articles in these languages, such as `["en", "de"]`."""
    include_domains: tuple[str, ...] = ()
    """Keep only articles from these sites."""
    exclude_domains: tuple[str, ...] = ()
    """Drop articles from these sites."""
    max_articles: int = Field(20, ge=1)
    """The most articles on one competitor's shortlist for a model. The local analyst reads them all."""
    page_size: int = Field(8, ge=1, le=200)
    """Rows in one page of market figures or of an SQL result."""
    on_demand_days: int = Field(30, ge=1)
    """How far `run COMPETITOR` looks back."""
    late_days: int = Field(28, ge=0)
    """How long after its date an article may reach the archive and still be reported."""

    @field_validator("standing_queries")
    @classmethod
    def _known_placeholders(cls, queries: tuple[str, ...]) -> tuple[str, ...]:
        for query in queries:
            for _, field, _, _ in Formatter().parse(query):
                if field is not None and field not in PLACEHOLDERS:
                    raise ValueError(f"{{{field}}} is unknown; use one of {', '.join(PLACEHOLDERS)}")
        return queries

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        orders = {self.order, *self.tier_order.values()}
        if self.order == "fixed" and orders == {"fixed"}:
            if self.queries == "scoped":
                raise ValueError('queries = "scoped" needs order = "plan" or "react"')
            if self.fetch in ("lazy", "both"):
                raise ValueError(f'fetch = "{self.fetch}" needs order = "plan" or "react"')
        if self.queries == "fixed" and "plan" in orders:
            raise ValueError('order = "plan" has the model word queries, so it needs queries = "scoped"')
        if self.queries == "fixed" and self.fetch in ("lazy", "both"):
            raise ValueError(f'fetch = "{self.fetch}" lets the model search, so it needs queries = "scoped"')
        if self.fetch == "eager" and (self.queries == "scoped" or "plan" in orders):
            raise ValueError('fetch = "eager" leaves the model no search to word; use fetch = "both"')
        return self
