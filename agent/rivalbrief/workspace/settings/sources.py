"""Settings for news sources."""

from typing import Literal

from pydantic import Field, SecretStr

from rivalbrief.workspace.settings.section import Section


class TavilySettings(Section):
    """Web news. With no key, no query leaves the machine."""

    api_key: SecretStr | None = None
    """Better kept in `TAVILY_API_KEY`."""
    base_url: str = "https://api.tavily.com"
    """Also `TAVILY_BASE_URL`."""
    depth: Literal["basic", "advanced"] = "basic"
    """A basic search costs one credit, an advanced one two."""
    requests_per_minute: int = Field(100, gt=0)
    """The key's rate limit: 100 for development keys, 1,000 for production keys."""


class SourceSettings(Section):
    """Where news comes from, besides the archive in `data/news/`."""

    tavily: TavilySettings = TavilySettings()
