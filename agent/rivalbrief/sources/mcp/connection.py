"""One session with an MCP server, shared by every thread of a run. The only module that imports `mcp`."""

import asyncio
import logging
import os
import tempfile
import threading
from collections.abc import Mapping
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
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.settings.sources import McpSettings

LEAST_START_SECONDS = 30  # `npx` and `uvx` may first have to download the server

# The library logs a traceback for each banner that a server prints. Real failures reach `call` as exceptions.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Connection:
    """The library is asynchronous, so the session lives in a thread of its own."""

    def __init__(self, workspace: Workspace, settings: McpSettings, name: str) -> None:
        self._workspace = workspace
        self._settings = settings
        self._name = name
        self._timeout = workspace.settings.limits.timeout_seconds
        self._opened: Future[tuple[Client, asyncio.AbstractEventLoop, asyncio.Event]] = Future()
        self._refusal: ServiceError | None = None
        self.lost = False
        self._thread = threading.Thread(target=lambda: asyncio.run(self._hold()), daemon=True)
        self._thread.start()

    def call(self, arguments: Mapping[str, Any]) -> tuple[object, list[str]]:
        """The tool's structured reply, if it gives one, and its texts. Raises ServiceError."""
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
        if self._opened.exception() is None and self._thread.is_alive():
            _, loop, closing = self._opened.result()
            loop.call_soon_threadsafe(closing.set)
        self._thread.join(10)

    async def _hold(self) -> None:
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
        """The library reports every HTTP error alike, without its status."""
        if response.request.method == "POST":
            failed = response.status_code >= 400
            self._refusal = (
                status_error(self._name, response.status_code, response.headers) if failed else None
            )

    def _failure(self, error: BaseException, last_words: str = "") -> ServiceError:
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
