"""An MCP server's search tool as a news source."""

import json
import re
import shlex
import threading
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import origin_of
from rivalbrief.sources import LISTS
from rivalbrief.sources.articles import article_from, is_field
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.text.hosts import unwrap
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.sources import McpSettings

if TYPE_CHECKING:
    from rivalbrief.sources.mcp.connection import Connection


# Finds the articles in a search tool's reply. MCP sets no shape for one, so the usual ones are known.


NOTHING = re.compile(
    r"no (\w+ ){0,2}(results|matches|articles|news)( (were )?found)?( for .*)?\.?", re.IGNORECASE
)
TITLE_LINE = re.compile(r"^(?=Title: )", re.MULTILINE)
LABEL = re.compile(r"([A-Z][A-Za-z ]{1,20}): *(.*)")
OTHER_LABELS = ("Author", "Score", "ID", "Source", "Age", "Favicon")
DEEPEST = 4


def records_in(structured: object, texts: Sequence[str]) -> list[object]:
    """Raises ValueError for a reply that is no list of articles: that is not the same as no news."""
    if structured is not None and (found := _records(structured, DEEPEST)) is not None:
        return found
    replies = [_records(text, DEEPEST) for text in texts]
    records = [record for reply in replies for record in reply or []]
    if not records and (None in replies or (structured and not texts)):
        raise ValueError("its reply is no list of articles with url, title, published and text")
    return records


def _records(value: object, depth: int) -> list[object] | None:
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return _labelled(str(value))
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not depth:
        return None
    for name in LISTS:
        if name in value and (found := _records(value[name], depth - 1)) is not None:
            return found
    return [value] if sum(map(is_field, value)) >= 2 else None


def _labelled(text: str) -> list[object] | None:
    """Blocks of lines such as "Title: …", "URL: …" and "Content: …"."""
    if NOTHING.fullmatch(text.strip()):
        return []
    records: list[object] = []
    for block in TITLE_LINE.split(text)[1:]:
        record: dict[str, str] = {}
        name = ""
        for line in block.splitlines():
            label = LABEL.match(line)
            if label and (is_field(label[1]) or label[1] in OTHER_LABELS) and label[1] not in record:
                name = label[1]
                record[name] = label[2]
            else:
                name = "Text" if name.casefold() in ("title", "url") or "date" in name.casefold() else name
                record[name] = f"{record.get(name, '')}\n{line}"
        records.append(record)
    return records or None


MOST_STARTS = 5  # in a row without one answer; after that every search fails at once
MOST_RESULTS = 200


class McpSource(Source):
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
        gaps = [f"{self.name}: {len(causes)} of its results cannot be used: {causes[0]}"] if causes else []
        if len(records) > MOST_RESULTS:
            gaps.append(f"{self.name}: only the first {MOST_RESULTS} of {len(records)} results were read")
        return Results(documents, gaps)

    def close(self) -> None:
        if self._connection:
            self._connection.close()

    def _connected(self) -> "Connection":
        """The server starts with the first search, and again if it has ended."""
        from rivalbrief.sources.mcp.connection import Connection

        with self._lock:
            if self._connection is None or (self._connection.lost and self._starts < MOST_STARTS):
                self.close()
                self._starts += 1
                self._connection = Connection(self._workspace, self._settings, self.name)
            return self._connection


def _filled(template: Any, values: Mapping[str, object]) -> Any:
    if isinstance(template, dict):
        return {name: _filled(each, values) for name, each in template.items()}
    if isinstance(template, list):
        return [_filled(each, values) for each in template]
    if isinstance(template, str):
        return re.sub(r"\{(\w+)\}", lambda found: str(values[found[1]]), template)
    return template
