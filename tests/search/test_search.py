"""The scoped search, as `rivalbrief search` shows it."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx
import pytest
from filelock import FileLock

from tests.support.tavily import failure, result
from tests.support.team import DEAL, FUNDING, LAUNCH, PRICE, TITLES, WEEK_1, article, of


def search(team, query):
    return json.loads(team.cli("search", "Northwind", query, "--as-of", WEEK_1, "--json").stdout)


def titles(answer):
    return [result["title"] for result in answer["results"]]


def reasons(answer):
    return {drop["title"]: drop["reason"] for drop in answer["dropped"]}


@pytest.fixture
def stocked(team):
    team.archive(article(LAUNCH), article(PRICE), article(FUNDING), article(DEAL))
    return team


@pytest.mark.parametrize("rerank", [False, True])
def test_a_story_is_found_by_its_meaning(stocked, rerank):
    stocked.set(research__rerank=rerank)
    assert titles(search(stocked, "Northwind funding"))[0] == TITLES[FUNDING]


def test_keywords_alone_still_rank(stocked):
    stocked.set(embeddings__model="none")
    answer = search(stocked, "pricing")
    assert titles(answer)[0] == TITLES[PRICE] and "keywords alone" in answer["warnings"][0]


def test_top_k_and_the_threshold_explain_their_drops(stocked):
    stocked.set(research__top_k=1)
    assert "top_k" in reasons(search(stocked, "Breeze price"))[TITLES[FUNDING]]
    stocked.set(research__top_k=5, research__min_score=0.6)
    answer = search(stocked, "Breeze price")
    assert titles(answer)[0] == TITLES[PRICE] and "min_score" in reasons(answer)[TITLES[FUNDING]]


def test_old_and_undated_web_results_are_dropped(team, web):
    web.answer = [
        result(**article(FUNDING, "2024-05-01")),
        result(**article(LAUNCH, None)),
        result(**article(PRICE)),
    ]
    answer = search(team, "news")
    assert titles(answer) == [TITLES[PRICE]]
    assert "2024-05-01" in reasons(answer)[TITLES[FUNDING]] and "undated" in reasons(answer)[TITLES[LAUNCH]]


def test_an_article_in_two_sources_is_read_once(stocked, web):
    web.answer = [result(**article(FUNDING, text=FUNDING))]
    assert titles(search(stocked, "funding")).count(TITLES[FUNDING]) == 1


def test_language_and_domain_filters(team):
    team.archive(
        article(FUNDING, language="de"),
        article(LAUNCH, url="https://www.spam.example/a"),
        article(PRICE, url="https://notspam.example/a"),
    )
    team.set(research__languages=["en"], research__exclude_domains=["spam.example"])
    assert titles(search(team, "news")) == [TITLES[PRICE]]
    team.set(research__languages=[], research__exclude_domains=[], research__include_domains=["news.example"])
    assert titles(search(team, "news")) == [TITLES[FUNDING]]


def test_a_dead_source_is_a_gap_beside_the_results(stocked, web):
    web.answer = failure(500)
    shown = stocked.cli("search", "Northwind", "funding", "--as-of", WEEK_1)
    assert shown.exit_code == 3 and TITLES[FUNDING] in shown.stdout and "HTTP 500" in shown.stdout


def test_a_shortlist_past_its_limit_says_so(stocked, model):
    stocked.set(research__max_articles=1, research__order="fixed")
    assert "research.max_articles" in of(stocked.run()).remarks[0]
    assert [call.competitor for call in model.calls].count("Northwind") == 1


def test_only_what_the_filters_leave_is_embedded(stocked):
    import chromadb

    search(stocked, "funding")
    client = chromadb.PersistentClient(stocked.root / ".rivalbrief/cache/chroma")
    assert [collection.count() for collection in client.list_collections()] == [
        6
    ]  # three titles, three texts
    client.close()


def test_a_store_in_use_is_left_alone(stocked):
    (stocked.root / ".rivalbrief/cache").mkdir(parents=True)
    with FileLock(stocked.root / ".rivalbrief/cache/chroma.lock"):
        assert titles(search(stocked, "funding"))[0] == TITLES[FUNDING]
    assert not (stocked.root / ".rivalbrief/cache/chroma").exists()


def test_a_chroma_server_can_hold_the_vectors(stocked, tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, folder = f"http://127.0.0.1:{port}", tmp_path_factory.mktemp("chroma")
    stocked.set(embeddings__chroma_url=url)
    assert "keywords alone" in search(stocked, "funding")["warnings"][0]

    command = [
        Path(sys.executable).with_name("chroma"),
        "run",
        "--path",
        folder,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=folder) as server:
        try:
            for _ in range(600):
                try:
                    httpx.get(f"{url}/api/v2/heartbeat")
                    break
                except httpx.TransportError:
                    time.sleep(0.1)
            answer = search(stocked, "funding")
        finally:
            server.kill()
    assert (titles(answer)[0], answer["warnings"]) == (TITLES[FUNDING], [])
    assert not (stocked.root / ".rivalbrief/cache/chroma").exists()
