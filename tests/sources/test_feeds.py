from concurrent.futures import ThreadPoolExecutor

import pytest

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.feeds.reader import is_newsroom
from rivalbrief.sources.registry import open_sources
from rivalbrief.sources.rss import parse_feed
from tests.support.news import WEEK, article_page, item, rss, search, titles, workspace
from tests.support.servers import Response, Server

NO_LINKS = "follow_links = false\n"
STORY = "We are cutting the price of every plan by a fifth, starting on the first of October this year."


@pytest.fixture
def site():
    """Serves whatever a test puts in `site.pages`."""

    def respond(request):
        page = server.pages.get(request.path, Response(status=404))
        return page if isinstance(page, Response) else Response(page)

    with Server(respond) as server:
        server.pages = {}
        server.row = Competitor(name="Northwind", feeds=(f"{server.url}/feed",))
        yield server


def test_a_newsroom_is_about_its_company_and_history_builds_up(tmp_path, site):
    space = workspace(tmp_path, NO_LINKS)
    site.pages["/feed"] = rss(
        "Northwind Blog", item("We cut prices", "/1", "<p>Use &lt;p&gt; &amp; more</p>")
    )
    (live,) = search(space, "feeds", site.row)[0].documents
    (stored,) = search(space, "archive", site.row)[0].documents
    assert (live.owner, live.url, live.text) == ("Northwind", f"{site.url}/1", "Use <p> & more")
    assert (stored.id, stored.owner) == (live.id, "Northwind")
    site.pages["/feed"] = rss("Northwind Blog", item("We opened an office", "/2"))
    assert titles(search(space, "feeds", site.row)[0]) == ["We cut prices", "We opened an office"]


def test_an_old_item_with_a_new_date_is_not_news(tmp_path, site):
    space = workspace(tmp_path, NO_LINKS)
    site.pages["/feed"] = rss("Northwind Blog", item("We launch", "/1", published="2025-06-01"))
    search(space, "feeds", site.row)
    site.pages["/feed"] = rss("Northwind Blog", item("We launch (updated)", "/1"))
    assert not search(space, "feeds", site.row)[0].documents


def test_an_industry_feed_is_fetched_once_for_everyone(tmp_path, site):
    site.pages["/feed"] = rss("Tea Weekly", item("Rival3 grows", "/1"), item("We are hiring", "/2"))
    rivals = [Competitor(name=f"Rival{number}") for number in range(8)]
    space = workspace(tmp_path, f'{NO_LINKS}feeds = ["{site.url}/feed"]')
    with open_sources(space, rivals) as sources, ThreadPoolExecutor(8) as pool:
        assert not site.requests
        found = list(pool.map(lambda rival: titles(sources.news[0].search(rival, "", WEEK)), rivals))
    assert found == [[], [], [], ["Rival3 grows"], [], [], [], []]
    assert [request.path for request in site.requests] == ["/robots.txt", "/feed"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Response("<!doctype html><html><body>Moved</body></html>"), "a web page, not an RSS"),
        (Response(b"\x00\xff\xfe junk"), "not an RSS"),
        (Response({"jobs": []}), "a job board"),
        (Response(""), "not an RSS"),
        (Response(status=500), "HTTP 500"),
        (Response(status=404), "HTTP 404"),
        (Response(rss("Northwind Blog", item("We launch", "/1"))[:-25]), "cut short"),
    ],
)
def test_a_dead_feed_is_a_gap_and_its_history_still_counts(tmp_path, site, reply, cause):
    space = workspace(tmp_path, NO_LINKS)
    site.pages["/feed"] = rss("Northwind Blog", item("We launch", "/1"))
    search(space, "feeds", site.row)
    site.pages["/feed"] = reply
    results, _ = search(space, "feeds", site.row)
    assert titles(results) == ["We launch"]
    assert f"{site.url.removeprefix('http://')} (Northwind's feeds)" in results.gaps[0]
    assert cause in results.gaps[0]


@pytest.mark.parametrize(("written", "cause"), [('{"rivalbrief": 2}\n', "newer"), ("{oops\n", "damaged")])
def test_a_newer_or_damaged_history_is_left_untouched(tmp_path, site, written, cause):
    space = workspace(tmp_path, NO_LINKS)
    site.pages["/feed"] = rss("Northwind Blog", item("We launch", "/1"))
    search(space, "feeds", site.row)
    (history,) = (space.news / "feeds").iterdir()
    history.write_text(written)
    assert cause in search(space, "feeds", site.row)[0].gaps[0]
    assert history.read_text() == written


def test_a_teaser_gets_its_article_once(tmp_path, site):
    space = workspace(tmp_path)
    old = item("We were founded", "/old", published="2020-01-01")
    site.pages["/feed"] = rss("Northwind Blog", item("Lower prices", "/1"), item("Our new office", "/2"), old)
    site.pages["/1"] = article_page("Lower prices", STORY)
    site.pages["/2"] = article_page(
        "Log in", "Please enter a password to go on reading this fine site today."
    )
    first, warnings = search(space, "feeds", site.row)
    assert [document.text for document in first.documents] == [STORY, ""]
    assert "shows another page" in warnings[0]
    assert search(space, "feeds", site.row)[0] == first
    assert sorted(
        request.path for request in site.requests if request.path not in ("/feed", "/robots.txt")
    ) == [
        "/1",
        "/2",
    ]


def test_a_link_to_a_private_address_is_not_followed(tmp_path, site):
    with Server(lambda _: Response(article_page("Lower prices", STORY))) as inner:
        site.pages["/feed"] = rss("Northwind Blog", item("Lower prices", f"{inner.url}/admin"))
        results, warnings = search(workspace(tmp_path), "feeds", site.row)
    assert (inner.requests, titles(results), results.gaps) == ([], ["Lower prices"], [])
    assert "private address" in warnings[0]


@pytest.mark.parametrize(
    ("title", "items", "warning"),
    [
        ("Northwind Blog", [item("We launch", "/1", published="2024-01-01")], "nothing new since 2024-01-01"),
        (
            "Northwind Blog",
            [item(f"Post {n}", f"/{n}", published="2025-09-20") for n in range(10)],
            "only to 2025-09-20",
        ),
        ("The Tea Leaf", [item("We launch", "/1")], "give Northwind the domain 127.0.0.1"),
    ],
)
def test_a_feed_that_may_hide_news_gets_a_warning(tmp_path, site, title, items, warning):
    site.pages["/feed"] = rss(title, *items)
    assert warning in search(workspace(tmp_path, NO_LINKS), "feeds", site.row)[1][0]


def test_the_search_feed_gets_the_query_as_text(tmp_path, site):
    found = item("Smith & Sons grows - Daily", "/1").replace("</item>", "<source>Daily</source></item>")
    site.pages["/rss?q=Smith%20%26%20Sons%20news&key=secret"] = rss(
        "Smith & Sons", found, item("Other", "/2")
    )
    space = workspace(tmp_path, f'{NO_LINKS}search_feed = "{site.url}/rss?q={{query}}&key=secret"')
    (document,) = search(space, "search-feed", Competitor(name="Smith & Sons"))[0].documents
    assert (document.title, document.owner) == ("Smith & Sons grows", "")
    assert "secret" not in search(space, "search-feed")[0].gaps[0]


def test_a_search_feed_needs_a_place_for_the_query(tmp_path):
    with pytest.raises(InputError, match=r"search_feed.*\{query\}"):
        workspace(tmp_path, 'search_feed = "https://news.example/rss"')


@pytest.mark.parametrize(
    ("address", "title", "host", "own"),
    [
        ("https://mirror.example/a.xml", "Stories", "blog.nw.example", True),
        ("https://mirror.example/a.xml", "Stories", "northwind.letters.example", True),
        ("https://ir.example/123", "Northwind, Inc. News Releases", "ir.example", True),
        ("https://news.example/rss?q=northwind", "Northwind", "news.example", False),
        ("https://daily.example/tag/northwind/feed", "Northwind", "daily.example", False),
        ("https://daily.example/feed", "Northwind | Daily", "daily.example", False),
        ("https://daily.example/feed", "Latest news", "daily.example", False),
        ("https://northwindfans.example/feed", "Fans", "northwindfans.example", False),
    ],
)
def test_a_newsroom_is_reported_from_a_feed_about_the_company(address, title, host, own):
    feed = parse_feed(rss(title, item("A post", f"https://{host}/1")).encode(), address)
    assert is_newsroom(Competitor(name="Northwind", domain="nw.example"), address, feed) == own
