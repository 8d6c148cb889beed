import gzip
import os
import socket
from contextlib import closing

import httpx
import pytest

from rivalbrief.domain.errors import ServiceError
from rivalbrief.net.addresses import Guard
from rivalbrief.net.fetch import LARGEST_REPLY, Fetched, Fetcher
from tests.support.news import workspace
from tests.support.servers import Response, Server


def site(pages):
    return Server(lambda request: pages.get(request.path, Response(status=404)))


def get(root, server, path="/page"):
    with closing(Fetcher(workspace(root), [server.url])) as fetcher:
        return fetcher.get(server.url + path)


def paths(server):
    return [request.path for request in server.requests]


def test_an_unchanged_page_is_not_sent_twice(tmp_path):
    def respond(request):
        known = request.headers["If-None-Match"] == '"v1"' and request.headers["If-Modified-Since"] == "then"
        return (
            Response(status=304)
            if known
            else Response("body", 200, {"ETag": '"v1"', "Last-Modified": "then"})
        )

    with Server(respond) as server:
        assert get(tmp_path, server).body == get(tmp_path, server).body == b"body"
        assert server.requests[-1].headers["If-None-Match"]
        (copy,) = (tmp_path / ".rivalbrief/cache/http").iterdir()
        copy.write_text("[damaged")
        assert get(tmp_path, server).body == b"body"


def test_robots_txt_is_obeyed_after_a_redirect_too(tmp_path):
    rules = Response("User-agent: rivalbrief\nDisallow: /private")
    with site({"/robots.txt": rules, "/page": Response("", 301, {"Location": "/private"})}) as server:
        with pytest.raises(ServiceError, match=r"robots\.txt forbids"):
            get(tmp_path, server)
        assert paths(server) == ["/robots.txt", "/page"]


def test_a_host_that_is_down_is_tried_for_one_address_only(tmp_path):
    with (
        Server(lambda _: Response(status=503)) as server,
        closing(Fetcher(workspace(tmp_path), [server.url])) as fetcher,
    ):
        for path in ("/a", "/b"):
            with pytest.raises(ServiceError, match=r"^127.0.0.1:\d+: robots.txt, asked first: HTTP 503"):
                fetcher.get(server.url + path)
        assert paths(server) == ["/robots.txt"] * 2


def test_a_passing_failure_is_retried(tmp_path):
    replies = [Response(status=404), Response("", 429, {"Retry-After": "0"}), Response("body")]
    with Server(lambda _: replies.pop(0)) as server:
        assert get(tmp_path, server).body == b"body"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (
            Response(gzip.compress(bytes(LARGEST_REPLY + 1), 1), 200, {"Content-Encoding": "gzip"}),
            "larger than",
        ),
        (Response(b"x", 200, {"Content-Encoding": "gzip, gzip"}), "packed"),
        (Response("", 302, {"Location": "/page"}), "redirects"),
        (Response("short", 200, {"Content-Length": "99"}), "connection failed"),
        (Response(status=401), "HTTP 401"),
    ],
)
def test_a_bad_reply_names_its_cause(tmp_path, reply, cause):
    with site({"/page": reply}) as server, pytest.raises(ServiceError, match=cause):
        get(tmp_path, server)


def test_a_redirect_to_a_private_address_is_followed_only_if_configured(tmp_path):
    with (
        site({"/x": Response("inside")}) as inner,
        site({"/page": Response("", 302, {"Location": f"{inner.url}/x"})}) as outer,
    ):
        with pytest.raises(ServiceError, match="private address"):
            get(tmp_path, outer)
        assert not inner.requests
        with closing(Fetcher(workspace(tmp_path), [outer.url, f"{inner.url}/feed"])) as fetcher:
            assert fetcher.get(f"{outer.url}/page").body == b"inside"


def test_the_guard_looks_again_once_connected(monkeypatch):
    with site({}) as inner:
        with monkeypatch.context() as patch:
            patch.setattr("socket.getaddrinfo", lambda *_: [])  # the first lookup finds nothing private
            extensions = Guard([]).check(httpx.URL(inner.url))
        with httpx.Client() as client, pytest.raises(ServiceError, match="private address"):
            client.get(inner.url, extensions=extensions)
        assert not inner.requests


@pytest.mark.parametrize(
    ("content_type", "body"),
    [
        ("text/html", "€5".encode()),
        ("text/html; charset=ISO-8859-1", "€5".encode("cp1252")),
        ("text/html", "<meta charset='gb18030'>€5".encode("gb18030")),
        ("text/html; charset=nonsense", "€5".encode("utf-16")),
    ],
)
def test_a_page_is_decoded_as_a_browser_would(content_type, body):
    assert Fetched("page", {"content-type": content_type}, body).text().endswith("€5")


def test_a_proxy_in_the_env_file_is_used(tmp_path, monkeypatch):
    environment = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    monkeypatch.setattr(os, "environ", environment)
    with Server(lambda _: Response("direct")) as site, Server(lambda _: Response("proxied")) as proxy:
        (tmp_path / ".env").write_text(f"HTTP_PROXY={proxy.url}\n")
        with closing(Fetcher(workspace(tmp_path), [site.url])) as client:
            assert client.get(f"{site.url}/feed").body == b"proxied"


def test_a_name_that_does_not_resolve_just_after_waking_is_tried_again(tmp_path, monkeypatch):
    resolve, faults = socket.getaddrinfo, [socket.gaierror(socket.EAI_AGAIN, "Temporary failure")]

    def waking(*arguments, **options):
        if faults:
            raise faults.pop()
        return resolve(*arguments, **options)

    with (
        Server(lambda _: Response("news")) as site,
        closing(Fetcher(workspace(tmp_path), [site.url])) as client,
    ):
        monkeypatch.setattr(socket, "getaddrinfo", waking)
        assert client.get(f"{site.url}/feed").body == b"news" and not faults
