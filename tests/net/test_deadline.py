import contextlib
import socketserver
import threading
from contextvars import ContextVar

import pytest

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.retry import within
from rivalbrief.workspace.folder import Workspace
from tests.support.news import search

STARTS = {
    "headers": b"HTTP/1.1 200 OK\r\nX-Slow: ",
    "body": b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99999\r\n\r\n",
}


@pytest.fixture(params=STARTS)
def dripping(request):
    """The address of a server whose reply goes on, a byte at a time, until the test ends."""
    done = threading.Event()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with contextlib.suppress(OSError):
                self.request.recv(65536)
                self.request.sendall(STARTS[request.param])
                while not done.wait(0.02):
                    self.request.sendall(b" ")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        done.set()
        server.shutdown()


def impatient(root, settings=""):
    (root / "rivalbrief.toml").write_text(f"[limits]\nattempts = 1\ntimeout_seconds = 0.3\n{settings}")
    return Workspace.open(root)


def test_a_feed_that_drips_is_given_up_on(tmp_path, dripping):
    results, _ = search(impatient(tmp_path), "feeds", Competitor(name="Northwind", feeds=(dripping,)))
    assert results.fault == "timeout"


@pytest.mark.parametrize(
    ("source", "settings"),
    [
        ("tavily", '[sources.tavily]\napi_key = "k"\nbase_url = "{}"'),
        ("mcp:w", '[[sources.mcp]]\nname = "w"\nurl = "{}"'),
    ],
)
def test_a_search_that_drips_is_given_up_on(tmp_path, monkeypatch, dripping, source, settings):
    monkeypatch.setattr("rivalbrief.sources.mcp.connection.LEAST_START_SECONDS", 0)
    with pytest.raises(ServiceError) as caught:
        search(impatient(tmp_path, settings.format(dripping)), source)
    assert caught.value.fault == "timeout"


def test_a_request_sees_its_callers_context():
    variable = ContextVar("variable")
    variable.set("ours")
    assert within(5, variable.get) == "ours"
