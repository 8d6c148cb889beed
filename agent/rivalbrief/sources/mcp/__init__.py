"""An MCP server's search tool as a news source."""

import re
import shlex
import threading
from collections.abc import Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import origin_of
from rivalbrief.sources.articles import article_from
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.text.hosts import unwrap
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.sources import McpSettings

if TYPE_CHECKING:
    from rivalbrief.sources.mcp.connection import Connection


MOST_STARTS = 5  # in a row without one answer; after that every search fails at once
MOST_RESULTS = 200


class McpSource(Source):
    """The source that searches for news with one MCP server's tool."""

    setting = "sources.mcp"
    web_search = True

    def __init__(self, workspace: Workspace, settings: McpSettings) -> None:
        if find_spec("mcp") is None:
            raise InputError(
                '[[sources.mcp]] needs the mcp extra. In the checkout, run: pip install ".[mcp]"'
            )
        self.name = f"mcp:{settings.name}"
        self.address = (
            origin_of(settings.url) if settings.url else workspace.redact(shlex.join(settings.command))
        )
        self._workspace = workspace
        self._settings = settings
        self._connection: Connection | None = None
        self._starts = 0
        self._lock = threading.Lock()

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Call the server's tool with the query and window, and return the articles in its reply."""
        from rivalbrief.sources.mcp.connection import records_in

        values = {
            "query": query or competitor.name,
            "name": competitor.name,
            "start": window.start,
            "end": window.end,
        }
        structured, texts = self._connected().call(_filled(self._settings.arguments, values))
        self._starts = 0
        try:
            records = records_in(structured, texts)
        except ValueError as error:
            raise ServiceError(f"{self.name}: {error}", "garbage") from None
        documents, causes = [], []
        for record in records[:MOST_RESULTS]:
            try:
                article = article_from(record, strict_date=False)
                documents.append(article._replace(url=unwrap(article.url)).document(self.name))
            except ValueError as error:
                causes.append(str(error))
        gaps = []
        if causes:
            gaps.append(f"{self.name}: {len(causes)} of its results cannot be used: {causes[0]}")
        if len(records) > MOST_RESULTS:
            gaps.append(f"{self.name}: only the first {MOST_RESULTS} of {len(records)} results were read")
        return Results(documents, gaps)

    def close(self) -> None:
        """End the session with the server, if there is one."""
        if self._connection:
            self._connection.close()

    def _connected(self) -> "Connection":
        """Return the session, starting the server on first use and again if it has ended."""
        from rivalbrief.sources.mcp.connection import Connection

        with self._lock:
            if self._connection is None or (self._connection.lost and self._starts < MOST_STARTS):
                self.close()
                self._starts += 1
                self._connection = Connection(self._workspace, self._settings, self.name)
            return self._connection


def _filled(template: Any, values: Mapping[str, object]) -> Any:
    """Fill the placeholders, such as {query}, in every string of the tool's configured arguments."""
    if isinstance(template, dict):
        return {name: _filled(part, values) for name, part in template.items()}
    if isinstance(template, list):
        return [_filled(part, values) for part in template]
    if isinstance(template, str):
        return re.sub(r"\{(\w+)\}", lambda found: str(values[found[1]]), template)
    return template
