"""Settings for budgets, retries and workers."""

from pydantic import Field

from rivalbrief.workspace.settings.section import Section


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
