import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from pathlib import Path

import pytest
import uvicorn

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.sources.articles import article_from
from rivalbrief.sources.mcp.connection import records_in
from rivalbrief.sources.registry import open_sources
from tests.support.mcp_server import server as wire
from tests.support.news import NORTHWIND, WEEK, search, titles, workspace
from tests.support.servers import Response, Server

SERVER = [sys.executable, str(Path(__file__).parents[1] / "support" / "mcp_server.py")]


def space(root, **settings):
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
    arguments = 'arguments = { query = "{query}", since = "{start}" }'
    (root / ".env").write_text("WIRE_KEY=wire-secret\nOTHER_KEY=other-secret\n")
    return workspace(root, f'[[sources.mcp]]\nname = "wire"\n{table}{arguments}')


def test_a_real_server_is_searched_and_restarted_after_a_crash(tmp_path):
    with open_sources(space(tmp_path, command=SERVER, variables=["WIRE_KEY"]), []) as sources:

        def ask(query):
            return sources.news[0].search(NORTHWIND, query, WEEK).documents

        with ThreadPoolExecutor(3) as pool:
            answers = [answer[0] for answer in pool.map(ask, ["a", "b {name}", "c"])]
        assert [answer.title for answer in answers] == ["a", "b {name}", "c"]
        assert len({answer.url for answer in answers}) == 1, "one process answers them all"
        assert (answers[0].published, answers[0].source) == (date(2025, 9, 16), "mcp:wire")
        assert answers[0].text == "Since 2025-09-15; key wire-secret; other None."
        assert ask("nothing") == []
        for query, fault in [("fail", "server"), ("crash", "refused")]:
            with pytest.raises(ServiceError) as raised:
                ask(query)
            assert raised.value.fault == fault
        assert ask("again")[0].url != answers[0].url


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"command": ["./no-such-program"]}, "cannot be started"),
        ({"command": [sys.executable, "-c", "raise SystemExit('no licence')"]}, "last words: no licence"),
        ({"command": SERVER, "tool": "find"}, "Set tool to one of: search"),
        ({"command": SERVER, "variables": ["UNSET_KEY"]}, "UNSET_KEY is not set"),
    ],
)
def test_a_server_that_cannot_be_used_says_why(tmp_path, settings, cause):
    with pytest.raises(ServiceError, match=cause):
        search(space(tmp_path, **settings), "mcp:wire")


def test_a_real_server_is_searched_over_http(tmp_path):
    web = uvicorn.Server(uvicorn.Config(wire.streamable_http_app(), log_level="error"))
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        pool.submit(web.run, [listener])
        try:
            assert titles(search(space(tmp_path, url=url), "mcp:wire")[0]) == ["Northwind news"]
        finally:
            web.should_exit = True


def test_over_http_a_refused_token_is_reported_from_no_response(tmp_path):
    with Server(lambda _: Response(status=401)) as server, pytest.raises(ServiceError) as refused:
        search(space(tmp_path, url=server.url, token_variable="WIRE_KEY"), "mcp:wire")
    with pytest.raises(ServiceError) as absent:
        search(space(tmp_path, url=server.url), "mcp:wire")
    assert server.requests[0].headers["Authorization"] == "Bearer wire-secret"
    assert (refused.value.fault, absent.value.fault) == ("unauthorised", "refused")


def test_a_server_needs_a_command_or_an_address(tmp_path):
    with pytest.raises(InputError, match="either command or url"):
        space(tmp_path)


RECORD = {"title": "Grows", "url": "https://a.example", "published": "2025-09-16", "text": "It grew."}
LABELLED = "Results:\n\nTitle: Grows\nURL: https://a.example\nPublished Date: 2025-09-16\nContent: It grew.\n"


@pytest.mark.parametrize(
    ("structured", "texts"),
    [
        ({"results": [RECORD]}, []),
        ({"result": json.dumps({"articles": [RECORD]})}, []),
        (None, [json.dumps([RECORD])]),
        (None, ["One result:", json.dumps(RECORD)]),
        (None, [LABELLED]),
    ],
)
def test_the_usual_shapes_of_a_reply_are_read(structured, texts):
    assert [article_from(record) for record in records_in(structured, texts)] == [article_from(RECORD)]


def test_prose_is_a_fault_unless_it_says_that_there_is_nothing():
    assert records_in(None, ["No results found."]) == []
    with pytest.raises(ValueError, match="no list of articles"):
        records_in({"result": "Quota exceeded"}, ["Quota exceeded"])
