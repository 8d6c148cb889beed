"""Settings for the four dials."""

from string import Formatter
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from rivalbrief.workspace.settings.section import Section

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
