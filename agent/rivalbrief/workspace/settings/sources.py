"""Settings for market exports and news sources."""

import re
from typing import Any, Literal, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from rivalbrief.text.periods import parse_period
from rivalbrief.workspace.settings import Address, Encoding, Section


class ExportSettings(Section):
    """How one export is read, where detection is not enough. `rivalbrief market` shows what was detected."""

    sheets: tuple[str, ...] = ()
    """The only sheets of a workbook, or tables of a database, to read."""
    header_row: int | None = Field(None, ge=1, le=10_000)
    """The number of the row that holds the headings."""
    encoding: Encoding | None = None
    """The file's encoding, such as "cp1250" or "gb18030"."""
    separator: str | None = Field(None, pattern=r'^[^"\r\n]$')
    """The one character between cells."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark."""
    dates: Literal["day-first", "month-first", "year-first"] | None = None
    """The order of dates such as 03/04/2025."""
    columns: dict[str, str] = Field(default_factory=dict)
    """New names for headings, metrics or units: a role such as "company", a metric such as "MRR (USD k)",
    or "ignore".
    """
    company: str | None = None
    """The name or ticker of the company, for a file that has no column for it."""
    metric: str | None = None
    """What the numbers are, for a file whose headings are only periods or companies."""
    period: str | None = None
    """The period of a file that gives none, such as "2025 Q2" or "2025-06-30"."""
    currency: str | None = Field(None, pattern="^[A-Z]{3}$")
    """The currency of sums of money that state none, and the meaning of "$"."""
    scale: Literal["units", "thousands", "millions", "billions"] | None = None
    """The scale of sums of money whose heading states none."""

    @field_validator("period")
    @classmethod
    def _is_a_period(cls, text: str | None) -> str | None:
        if text is not None:
            parse_period(text)
        return text


class MarketSettings(Section):
    """How the exports under `data/market/` are read."""

    key_metrics: tuple[str, ...] = ()
    """The metrics that the brief shows. By default up to three of revenue, ARR, net income and the like."""
    stale_after_days: int = Field(120, ge=0, le=36_500)
    """A figure is marked as old once the period after it has been over for this many days."""
    files: dict[str, ExportSettings] = Field(default_factory=dict)
    """Settings for single exports, by file name or pattern, such as `[market.files."sales-*.csv"]`."""


class TavilySettings(Section):
    """Web news search through Tavily. With no key, no query leaves the machine."""

    api_key: SecretStr | None = None
    """The Tavily key. It is better kept in `TAVILY_API_KEY`."""
    base_url: Address = "https://api.tavily.com"
    """The address of the API. Also `TAVILY_BASE_URL`."""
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
    """The source's name in briefs and in `doctor`."""
    command: tuple[str, ...] = ()
    """The program and its arguments, such as `["npx", "some-server"]`. It runs in the workspace."""
    variables: tuple[str, ...] = ()
    """The environment variables that the program may see, such as its key. They may be set in `.env`."""
    url: Address = ""
    """The address of a running server (streamable HTTP), instead of `command`."""
    token_variable: str = ""
    """The environment variable that holds the bearer token for `url`."""
    tool: str = "search"
    """The name of the search tool. No other tool is ever called."""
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
    """Your company and an email address, such as `"Waypost it@waypost.example"`. Sent only to the SEC."""
    feeds: tuple[str, ...] = ()
    """Addresses of industry feeds, searched for every competitor."""
    search_feed: str = ""
    """The address of a news search, GDELT's or one that returns a feed, with `{query}` for the query."""
    follow_links: bool = True
    """Whether to fetch the article behind a new feed item that gives only a teaser."""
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
