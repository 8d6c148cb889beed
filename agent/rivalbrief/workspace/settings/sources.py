"""Settings for news sources."""

import re
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.workspace.settings.section import Address, Section


class TavilySettings(Section):
    """Web news. With no key, no query leaves the machine."""

    api_key: SecretStr | None = None
    """Better kept in `TAVILY_API_KEY`."""
    base_url: Address = "https://api.tavily.com"
    """Also `TAVILY_BASE_URL`."""
    depth: Literal["basic", "advanced"] = "basic"
    """A basic search costs one credit, an advanced one two."""
    requests_per_minute: int = Field(100, gt=0)
    """The key's rate limit: 100 for development keys, 1,000 for production keys."""


class SecSettings(Section):
    """8-K filings and revenue from SEC EDGAR, for rows with a `ticker` or `cik`. Needs `sources.contact`."""

    base_url: Address = ""
    """A mirror that gets every request, in place of both `www.sec.gov` and `data.sec.gov`."""


class GithubSettings(Section):
    """Releases of the repositories among the feeds. `GITHUB_TOKEN` lifts the limit of 60 requests an hour."""

    base_url: Address = "https://api.github.com"
    """The address of the API."""


class McpSettings(Section):
    """An MCP server whose search tool is one more source. Needs the `mcp` extra."""

    name: str = Field(pattern=r"^[\w-]+$")
    """What briefs and `doctor` call it."""
    command: tuple[str, ...] = ()
    """The program and its arguments, such as `["npx", "some-server"]`. Run in the workspace."""
    variables: tuple[str, ...] = ()
    """The environment variables that the program may see, such as its key. `.env` counts."""
    url: Address = ""
    """Or the address of a running server (streamable HTTP)."""
    token_variable: str = ""
    """The environment variable that holds the bearer token for `url`."""
    tool: str = "search"
    """The only tool that is ever called."""
    arguments: dict[str, Any] = Field(default_factory=lambda: {"query": "{query}"})
    """The tool's arguments. Text may hold `{query}`, `{name}`, `{start}` and `{end}`."""

    @model_validator(mode="after")
    def _one_way_to_reach_it(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either command or url")
        used = set(re.findall(r"\{(\w+)\}", str(self.arguments)))
        if unknown := used - {"query", "name", "start", "end"}:
            raise ValueError(f"{{{min(unknown)}}} is unknown; use {{query}}, {{name}}, {{start}} or {{end}}")
        if not used & {"query", "name"}:
            raise ValueError("arguments must hold {query} or {name}")
        return self


class SourceSettings(Section):
    """Where news comes from, besides the archive in `data/news/` and the watchlist's addresses."""

    contact: str = ""
    """Your company and an email address, such as `"Waypost it@waypost.example"`. Only the SEC is sent it."""
    feeds: tuple[str, ...] = ()
    """Addresses of industry feeds, searched for every competitor."""
    search_feed: str = ""
    """The address of GDELT's search, or of one that answers with a feed, with `{query}` for the query."""
    follow_links: bool = True
    """Fetch the article behind a new feed item that gives only a teaser."""
    seconds_between_requests: float = Field(1.0, ge=0)
    """The pause between two requests for feeds or pages to one host. Its robots.txt may ask for more."""
    tavily: TavilySettings = TavilySettings()
    sec: SecSettings = SecSettings()
    github: GithubSettings = GithubSettings()
    mcp: tuple[McpSettings, ...] = ()
    """One `[[sources.mcp]]` table for each server."""
    plugins: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """One `[sources.plugins.NAME]` table of options for each source that another package adds."""

    @field_validator("contact")
    @classmethod
    def _has_an_email_address(cls, contact: str) -> str:
        if contact and not (contact.isprintable() and re.search(r"\S@\S+\.\w", contact)):
            raise ValueError('write your company and an email address, such as "Waypost it@waypost.example"')
        return contact.strip()

    @field_validator("search_feed")
    @classmethod
    def _has_a_place_for_the_query(cls, template: str) -> str:
        if template and not re.match(r"https?://[^/?{]+[/?].*\{query\}", template):
            raise ValueError("write an address that holds {query}, such as https://example.com/rss?q={query}")
        return template

    @field_validator("mcp")
    @classmethod
    def _distinct_names(cls, servers: tuple[McpSettings, ...]) -> tuple[McpSettings, ...]:
        if len({server.name for server in servers}) < len(servers):
            raise ValueError("give each server a name of its own")
        return servers
