"""Settings for the chat model, embeddings, limits and the way in which competitors are researched."""

from string import Formatter
from typing import Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.workspace.settings import Address, Section

Order = Literal["fixed", "plan", "react"]
Queries = Literal["fixed", "scoped"]
Fetch = Literal["eager", "lazy", "both"]

PLACEHOLDERS = ("name", "ticker", "domain", "description")


class ModelSettings(Section):
    """The chat model. Without one, the local analyst does the research."""

    name: str = ""
    """A model on an OpenAI-compatible server, or `provider:name`. Also `RIVALBRIEF_MODEL` and `--model`."""
    analyst: str = ""
    """A cheaper model for reading articles. By default `name`. Also `RIVALBRIEF_ANALYST_MODEL`."""
    base_url: Address = "https://api.openai.com/v1"
    """The address of the OpenAI-compatible server. Also `OPENAI_BASE_URL`."""
    api_key: SecretStr | None = None
    """The server's key. It is better kept in `OPENAI_API_KEY`."""
    context_tokens: int = Field(32_768, ge=2_048)
    """The size of the model's context window. No request exceeds it: longer articles are read in parts."""
    timeout_seconds: float = Field(120, gt=0)
    """How long to wait for one reply."""
    max_reply_tokens: int | None = Field(None, ge=256)
    """The longest reply, reasoning included. By default a quarter of `context_tokens`, at most 8,192."""
    structured_output: Literal["auto", "tool", "json_schema"] = "auto"
    """How the model is asked for structured replies. Small local models do better with `json_schema`."""
    reasoning_effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    """How long a reasoning model thinks. By default the provider's choice."""
    responses_api: bool | None = None
    """Whether to use OpenAI's Responses API. By default only on OpenAI and Azure."""
    input_price: float | None = Field(None, ge=0)
    """US dollars per million input tokens. By default from the genai-prices library."""
    output_price: float | None = Field(None, ge=0)
    """US dollars per million output tokens."""
    analyst_input_price: float | None = Field(None, ge=0)
    """US dollars per million input tokens of the `analyst` model."""
    analyst_output_price: float | None = Field(None, ge=0)
    """US dollars per million output tokens of the `analyst` model."""

    @field_validator("name")
    @classmethod
    def _is_not_the_local_analyst(cls, name: str) -> str:
        if name == "local":
            raise ValueError('for the local analyst, set no model; a model called "local" is "openai:local"')
        return name

    @property
    def reply_tokens(self) -> int:
        """The number of tokens of the context window that are kept for the reply."""
        return self.max_reply_tokens or min(self.context_tokens // 4, 8_192)

    @model_validator(mode="after")
    def _leaves_room_for_a_request(self) -> Self:
        if self.reply_tokens > self.context_tokens // 2:
            raise ValueError(
                f"for that max_reply_tokens, context_tokens must be {2 * self.reply_tokens} or more"
            )
        return self

    @model_validator(mode="after")
    def _has_both_prices_or_neither(self) -> Self:
        for prefix in ("", "analyst_"):
            pair = f"{prefix}input_price", f"{prefix}output_price"
            if sum(getattr(self, key) is None for key in pair) == 1:
                raise ValueError(f"set both {' and '.join(pair)}, or neither")
        return self


class EmbeddingSettings(Section):
    """The model used to search by meaning, tell namesakes apart, classify events and merge stories."""

    model: str = "Xenova/all-MiniLM-L6-v2"
    """A Hugging Face repository or a folder with an ONNX model, a model at `base_url`, or `none`."""
    file: str = "onnx/model_quantized.onnx"
    """The ONNX file within that repository or folder. `tokenizer.json` must be there too."""
    revision: str = ""
    """The repository's commit, tag or branch. The default model is pinned; any other follows `main`."""
    base_url: Address = ""
    """An OpenAI-compatible server to use instead of a local model, such as `http://localhost:11434/v1`."""
    api_key: SecretStr | None = None
    """That server's key. By default the chat model's, if both have the same `base_url`."""
    chroma_url: Address = ""
    """The address of a Chroma server to use instead of the embedded store. It may include a path."""


class Budget(Section):
    """Caps on spending, with subagents and checks counted. Unset means no cap."""

    model_calls: int | None = Field(None, ge=0)
    """The most requests to the chat model."""
    tokens: int | None = Field(None, ge=0)
    """The most tokens, input and output together."""
    dollars: float | None = Field(None, ge=0)
    """The most that the model may cost, in US dollars."""
    search_credits: int | None = Field(None, ge=0)
    """The most Tavily credits."""
    minutes: float | None = Field(None, gt=0)
    """The minutes after which no new work starts."""


class LimitSettings(Section):
    """Limits on a run's parallel requests, retries and spending."""

    concurrency: int = Field(8, ge=1, le=256)
    """The most model requests at once, across all competitors."""
    agent_turns: int = Field(12, ge=1)
    """The most model calls that the agent may make for one competitor, brief, question or battlecard."""
    attempts: int = Field(4, ge=1)
    """How many times a request is tried, if its failure may be temporary."""
    backoff_seconds: float = Field(1.0, ge=0)
    """The wait before the second try. It doubles after that, unless the server sends Retry-After."""
    timeout_seconds: float = Field(30, gt=0)
    """How long to wait for a news source."""
    run: Budget = Budget()
    """Caps on the whole run, with subagents and checks counted. Tier 1 is researched first."""
    competitor: Budget = Budget()
    """The same caps, for each competitor."""


class ResearchSettings(Section):
    """How competitors are researched: who writes the queries, the order of steps, and how much is read."""

    queries: Queries | None = None
    """`fixed`: only `standing_queries` are searched. `scoped`: the model writes more.
    By default whichever `order` needs.
    """
    order: Order | None = None
    """`fixed`: code runs the same steps every time. `plan`: the model plans the steps first. `react`: the
    model chooses each next step. By default, with a model, `react` for tier 1, for rivals with open questions
    and for a rival asked for by name, and `fixed` for the rest.
    """
    tier_order: dict[Literal["1", "2", "3"], Order] = Field(default_factory=dict)
    """A different `order` for some tiers, such as `{ 3 = "fixed" }`."""
    fetch: Fetch | None = None
    """`eager`: a shortlist of articles is fetched first. `lazy`: only what the model asks for is fetched.
    By default `both` with a model.
    """
    standing_queries: tuple[str, ...] = Field(("{name} news",), min_length=1)
    """The queries for every competitor. May hold `{name}`, `{ticker}`, `{domain}` and `{description}`."""
    top_k: int = Field(5, ge=1, le=20)
    """The most results of one search that a model or a user writes."""
    min_score: float = Field(0.0, ge=0, le=1)
    """The lowest relevance, from 0 to 1, that a result of such a search may have."""
    rerank: bool = False
    """Whether to order results with a cross-encoder model. Needs the `checker` extra."""
    languages: tuple[str, ...] = ()
    """Keep only articles in these languages, such as `["en", "de"]`."""
    include_domains: tuple[str, ...] = ()
    """Keep only articles from these sites."""
    exclude_domains: tuple[str, ...] = ()
    """Drop articles from these sites."""
    max_articles: int = Field(20, ge=1)
    """The most articles on one competitor's shortlist for a model. The local analyst reads them all."""
    page_size: int = Field(8, ge=1, le=200)
    """The number of rows in one page of market figures or of an SQL result."""
    on_demand_days: int = Field(30, ge=1)
    """How many days `run COMPETITOR` looks back."""
    late_days: int = Field(28, ge=0)
    """How many days after its date an article may reach the archive and still be reported."""

    @field_validator("standing_queries")
    @classmethod
    def _known_placeholders(cls, queries: tuple[str, ...]) -> tuple[str, ...]:
        for query in queries:
            for _, field, _, _ in Formatter().parse(query):
                if field is not None and field not in PLACEHOLDERS:
                    raise ValueError(f"{{{field}}} is unknown; use one of {', '.join(PLACEHOLDERS)}")
        return queries

    @model_validator(mode="after")
    def _choices_agree(self) -> Self:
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
