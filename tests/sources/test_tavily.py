import threading
from datetime import date

import pytest

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Window
from rivalbrief.sources.registry import open_sources
from rivalbrief.workspace.folder import Workspace
from tests.support.news import NORTHWIND, WEEK, search, workspace
from tests.support.servers import Response
from tests.support.tavily import KEY, TavilyServer, failure, result


def space(root, server, more="", key=KEY):
    return workspace(root, f'[sources.tavily]\napi_key = "{key}"\nbase_url = "{server.url}/"\n{more}')


def test_results_become_documents_and_undated_ones_stay_undated(tmp_path):
    snippet_only = result("https://a.example/2", "Two", "Snippet", None) | {"raw_content": None}
    odd_date = result("https://a.example/3", "Three", "Text", None) | {"published_date": "last week"}
    answer = [result("https://a.example/1", "A &amp; B", "Long " * 100, "2025-09-16"), snippet_only, odd_date]
    with TavilyServer(answer) as server:
        documents = search(space(tmp_path, server), "tavily")[0].documents
    assert [(document.title, document.published, len(document.text)) for document in documents] == [
        ("A & B", date(2025, 9, 16), 499),
        ("Two", None, 7),
        ("Three", None, 4),
    ]


def test_the_request_is_one_that_tavily_takes(tmp_path):
    settings = 'depth = "advanced"\n[research]\nexclude_domains = ["spam.example"]'
    day = Window(start=date(2025, 9, 16), end=date(2025, 9, 16))
    with TavilyServer() as server, open_sources(space(tmp_path, server, settings), []) as sources:
        (tavily,) = sources.news
        assert not tavily.search(NORTHWIND, "Northwind news", day).documents
    asked = server.requests[0].json
    assert (asked["topic"], asked["exclude_domains"], tavily.credits) == ("news", ["spam.example"], 2)
    assert asked["start_date"] < "2025-09-16" < asked["end_date"]


@pytest.mark.parametrize(
    ("reply", "fault", "wait"),
    [
        (failure(429, retry_after=7), "rate-limited", 7),
        (failure(401), "unauthorised", None),
        (failure(432), "quota", None),
        (failure(433), "quota", None),
        (failure(400), "rejected", None),
        (failure(503), "server", None),
        (Response("<html>Proxy login</html>"), "garbage", None),
        (Response({}), "garbage", None),
        (Response([]), "garbage", None),
        (Response({"results": None}), "garbage", None),
        (Response({"results": [{"oops": 1}]}), "garbage", None),
    ],
)
def test_a_failure_is_one_request_and_never_an_empty_list(tmp_path, reply, fault, wait):
    with TavilyServer(reply) as server, pytest.raises(ServiceError) as raised:
        search(space(tmp_path, server), "tavily")
    assert (raised.value.fault, raised.value.retry_after, len(server.requests)) == (fault, wait, 1)
    assert KEY not in str(raised.value)


def test_silence_is_reported_from_refusal(tmp_path):
    over = threading.Event()
    with TavilyServer(lambda _: over.wait(10) and []) as server:
        settings = space(tmp_path, server).root / "rivalbrief.toml"
        settings.write_text(settings.read_text().replace("[limits]", "[limits]\ntimeout_seconds = 0.2"))
        with pytest.raises(ServiceError) as silent:
            search(Workspace.open(tmp_path), "tavily")
        over.set()
    with pytest.raises(ServiceError) as refused:
        search(space(tmp_path, server), "tavily")
    assert (silent.value.fault, refused.value.fault) == ("timeout", "refused")


def test_a_blank_key_never_searches_keyless(tmp_path):
    with TavilyServer() as server, open_sources(space(tmp_path, server, key=" "), []) as sources:
        assert sources.news == []


def test_the_snippet_stands_in_for_a_paywall_notice(tmp_path):
    snippet = "Northwind has raised $50 million in a round led by Harbor Capital."
    found = result("https://paper.example/a", "Northwind raises", snippet, "2025-09-16")
    pages = [
        "Subscribe to go on reading. Already a subscriber? Sign in to your account here.",
        f"{snippet} More.",
    ]
    answer = [found | {"raw_content": page} for page in pages]
    with TavilyServer(answer) as server, open_sources(space(tmp_path, server), []) as sources:
        documents = sources.news[0].search(NORTHWIND, "", WEEK).documents
    assert [document.text for document in documents] == [snippet, pages[1]]
