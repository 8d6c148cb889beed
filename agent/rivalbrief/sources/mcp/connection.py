"""Calls an MCP server's search tool, and finds the articles in its reply.

Of the sources, only this module imports the optional `mcp` package.
"""

import asyncio
import json
import logging
import os
import re
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import AsyncExitStack
from typing import IO, Any

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CONNECTION_CLOSED, REQUEST_TIMEOUT, TextContent

from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.failures import service_error, status_error
from rivalbrief.sources import LISTS
from rivalbrief.sources.articles import is_field
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.sources import McpSettings

LEAST_START_SECONDS = 30  # `npx` and `uvx` may first have to download the server

# The library logs a traceback for each banner that a server prints. Real failures reach `call` as exceptions.
logging.getLogger("mcp").addHandler(logging.NullHandler())

NOTHING = re.compile(
    r"no (\w+ ){0,2}(results|matches|articles|news)( (were )?found)?( for .*)?\.?", re.IGNORECASE
)
TITLE_LINE = re.compile(r"^(?=Title: )", re.MULTILINE)
LABEL = re.compile(r"([A-Z][A-Za-z ]{1,20}): *(.*)")
OTHER_LABELS = ("Author", "Score", "ID", "Source", "Age", "Favicon")
DEEPEST = 4  # levels of JSON that are searched for the list of articles


class Connection:
    """One session with an MCP server, shared by every thread of a run.

    The library is asynchronous, so the session lives in a thread of its own. `lost` is set once it ends.
    """

    def __init__(self, workspace: Workspace, settings: McpSettings, name: str) -> None:
        self._workspace = workspace
        self._settings = settings
        self._name = name
        self._timeout = workspace.settings.limits.timeout_seconds
        self._opened: Future[tuple[Client, asyncio.AbstractEventLoop, asyncio.Event]] = Future()
        self._refusal: ServiceError | None = None
        self.lost = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._run_session()), daemon=True)
        self._thread.start()

    def call(self, arguments: Mapping[str, Any]) -> tuple[object, list[str]]:
        """Call the search tool, and return its structured reply, if any, and its texts.

        Raises ServiceError.
        """
        client, loop, _ = self._opened.result()
        try:
            calling = client.call_tool(self._settings.tool, dict(arguments), self._timeout)
            bounded = asyncio.wait_for(calling, self._timeout + 1)  # cancels a reply that only trickles
            result = asyncio.run_coroutine_threadsafe(bounded, loop).result(self._timeout + 5)
        except Exception as error:
            raise self._failure(error) from None
        texts = [block.text for block in result.content if isinstance(block, TextContent)]
        if result.is_error:
            raise ServiceError(f"{self._name}: its tool failed: {one_line(' '.join(texts))[:200]}", "server")
        return result.structured_content, texts

    def close(self) -> None:
        """End the session and wait for its thread."""
        if self._opened.exception() is None and self._thread.is_alive():
            _, loop, closing = self._opened.result()
            loop.call_soon_threadsafe(closing.set)
        self._thread.join(10)

    async def _run_session(self) -> None:
        """Connect, and keep the session open until `close` is called."""
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                async with AsyncExitStack() as stack:
                    async with asyncio.timeout(max(self._timeout, LEAST_START_SECONDS)):
                        client = await self._connect(stack, log)
                    closing = asyncio.Event()
                    self._opened.set_result((client, asyncio.get_running_loop(), closing))
                    await closing.wait()
            except Exception as error:
                self.lost = True  # calls under way fail by themselves, and the next one connects afresh
                if not self._opened.done():
                    log.seek(0)
                    last_words = one_line(log.read().strip().rpartition("\n")[2])[:200]
                    self._opened.set_exception(self._failure(error, last_words))

    async def _connect(self, stack: AsyncExitStack, log: IO[str]) -> Client:
        """Start or reach the server, and check that it offers the configured tool."""
        settings = self._settings
        if settings.url:
            token = self._variable(settings.token_variable) if settings.token_variable else ""
            http = httpx2.AsyncClient(
                headers={"Authorization": f"Bearer {token}"} if token else {},
                timeout=self._timeout,
                event_hooks={"response": [self._note_refusal]},
            )
            transport = streamable_http_client(
                settings.url, http_client=await stack.enter_async_context(http)
            )
        else:
            program = StdioServerParameters(
                command=os.path.expanduser(settings.command[0]),  # noqa: PTH111 (a Path would lose "./")
                args=list(settings.command[1:]),
                env={name: self._variable(name) for name in settings.variables},
                cwd=self._workspace.root,
            )
            transport = stdio_client(program, log)  # type: ignore[arg-type]
        client = await stack.enter_async_context(Client(transport))
        listed = await client.list_tools()
        tools = [tool.name for tool in listed.tools]
        if settings.tool not in tools and not listed.next_cursor:
            offered = ", ".join(tools)[:200] or "none"
            raise ServiceError(
                f'{self._name}: it has no tool "{settings.tool}". Set tool to one of: {offered}', "rejected"
            )
        return client

    def _variable(self, name: str) -> str:
        if not (value := self._workspace.environment.get(name, "").strip()):
            raise ServiceError(
                f"{self._name}: {name} is not set, in the environment or in .env", "unauthorised"
            )
        return value

    async def _note_refusal(self, response: httpx2.Response) -> None:
        """Remember a failed request's HTTP status, which the library leaves out of its errors."""
        if response.request.method == "POST":
            failed = response.status_code >= 400
            self._refusal = (
                status_error(self._name, response.status_code, response.headers) if failed else None
            )

    def _failure(self, error: BaseException, last_words: str = "") -> ServiceError:
        """Convert an error of the library to a ServiceError. `last_words` ends the server's log."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        said = f" Its last words: {last_words}" if last_words else ""
        if self._refusal:
            self.lost |= self._refusal.fault == "rejected"  # such as a session that has expired
            return self._refusal
        if isinstance(error, FileNotFoundError | PermissionError):
            return ServiceError(f"{self._name}: its command cannot be started: {error.strerror}", "rejected")
        if isinstance(error, TimeoutError) or (isinstance(error, MCPError) and error.code == REQUEST_TIMEOUT):
            return ServiceError(f"{self._name}: no response in time.{said}".rstrip("."), "timeout")
        if isinstance(error, MCPError) and error.code == CONNECTION_CLOSED:
            self.lost = True
            return ServiceError(f"{self._name}: the server ended.{said}".rstrip("."), "refused")
        if isinstance(error, MCPError):
            return ServiceError(f"{self._name}: {one_line(error.message)[:200]}", "rejected")
        return service_error(self._name, error if isinstance(error, Exception) else RuntimeError())


def records_in(structured: object, texts: Sequence[str]) -> list[object]:
    """Return the article records in a tool's reply. MCP sets no shape for it, so the usual ones are tried.

    Raises ValueError for a reply that is not a list of articles, which is not the same as no news.
    """
    if structured is not None and (found := _records(structured, DEEPEST)) is not None:
        return found
    replies = [_records(text, DEEPEST) for text in texts]
    records = [record for reply in replies for record in reply or []]
    if not records and (None in replies or (structured and not texts)):
        raise ValueError("its reply is no list of articles with url, title, published and text")
    return records


def _records(value: object, depth: int) -> list[object] | None:
    """Return the list of records in a JSON value or a text, or None if it holds none."""
    if isinstance(value, str):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return _labelled_records(str(value))
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not depth:
        return None
    for name in LISTS:
        if name in value and (found := _records(value[name], depth - 1)) is not None:
            return found
    return [value] if sum(map(is_field, value)) >= 2 else None


def _labelled_records(text: str) -> list[object] | None:
    """Parse blocks of lines such as "Title: …", "URL: …" and "Content: …" into records."""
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
                if name.casefold() in ("title", "url") or "date" in name.casefold():
                    name = "Text"  # those fields take one line, so this one begins the text
                record[name] = f"{record.get(name, '')}\n{line}"
        records.append(record)
    return records or None
