"""What may stand where a feed does: odd feeds, web pages, sitemaps, repositories and searches."""

import gzip
import json
from datetime import date
from urllib.parse import parse_qs, urlsplit

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.net.retry import OUTAGE
from rivalbrief.sources.registry import open_sources
from rivalbrief.sources.rss import parse_feed
from rivalbrief.text.hosts import unwrap
from tests.support.news import WEEK, article_page, item, rss, search, titles, workspace
from tests.support.servers import Response
from tests.support.sites import Site, web_page

NO_LINKS = "follow_links = false\n"
STORY = "Northwind is cutting the price of every plan by a fifth, starting on the first of October this year."
GDELT = "/api/v2/doc/doc"


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("rivalbrief.sources.feeds.apis.GDELT_PAUSE", 0)
    with Site() as server:
        server.row = Competitor(name="Northwind", feeds=(f"{server.url}/feed",))
        yield server


def articles(*items):
    feed = parse_feed(rss("Northwind", *items).encode(), "https://nw.example/blog/feed.xml")
    return [entry.article for entry in feed.items]


def dated_page(title, day):
    return article_page(title, STORY, head=f'<meta property="article:published_time" content="{day}">')


@pytest.mark.parametrize(
    "written",
    [
        ["Mi, 04 Mär 2026 10:00:00 +0100"],
        ["mer., 04 mars 2026 23:30:00 -0800"],
        ["miércoles, 4 de marzo de 2026 10:00"],
        ["śr., 04 marca 2026 10:00:00 +0100"],
        ["ke, 04 maaliskuuta 2026 10:00:00 +0200"],
        ["Ср, 04 мар 2026 10:00:00 +0300"],
        ["04-03-2026 19:00 +0400", "25-02-2026 19:00 +0400"],
        ["Wed, 03/04/2026 - 10:00", "Wed, 02/25/2026 - 10:00"],
    ],
)
def test_dates_are_read_in_the_publishers_language_and_order(written):
    found = articles(*(item(f"Post {n}", f"/{n}", published=day) for n, day in enumerate(written)))
    assert found[0].published == date(2026, 3, 4)


@pytest.mark.parametrize("written", ["04-03-2026 19:00 +0400", "March 2026", "gestern", "Wed, 04 Mar"])
def test_a_doubtful_date_is_not_guessed(written):
    assert articles(item("Post", "/1", published=written))[0].published is None


def test_links_are_resolved_and_unwrapped():
    tracked = "https://alerts.example/url?sa=t&url=https%3A%2F%2Fpaper.example%2Fa%3Fid%3D1&usg=A"
    guid_only = "<item><title>C</title><guid>post-3</guid></item>"
    assert [
        article.url for article in articles(item("A", "article.php?id=7"), item("B", tracked), guid_only)
    ] == [
        "https://nw.example/blog/article.php?id=7",
        "https://paper.example/a?id=1",
        "https://nw.example/",
    ]
    for own in (
        "https://paper.example/a?ref=https://social.example/",
        "https://paper.example/2026/northwind-buys-contoso?u=https://other.example",
        "https://paper.example/?p=7&url=https://other.example",
        "https://paper.example/track/new-record-set?u=https://other.example",
        "https://a.example/?to=https://a.example/b",
    ):
        assert unwrap(own) == own
    for page in (
        "l.social.example/l.php?u",
        "bing.example/news/apiclick.aspx?url",
        "eu.safelinks.example/?url",
    ):
        assert unwrap(f"https://{page}=https%3A%2F%2Fpaper.example%2Fa") == "https://paper.example/a"


def test_a_json_feed_is_read(tmp_path, site):
    post = {
        "id": 1,
        "url": "/1",
        "title": "We launch",
        "content_html": "<p>Now</p>",
        "date_published": "2025-09-16",
    }
    site.pages["/feed"] = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": "Northwind",
        "items": [post],
    }
    (found,) = search(workspace(tmp_path, NO_LINKS), "feeds", site.row)[0].documents
    assert (found.url, found.text, found.owner) == (f"{site.url}/1", "Now", "Northwind")


def test_one_guid_for_all_items_hides_none(tmp_path, site):
    space = workspace(tmp_path, NO_LINKS)
    posts = [item(f"Post {n}", f"/{n}", published=f"2025-09-{15 + min(n, 1)}") for n in range(3)]
    posts = [post.replace(f"<guid>/{n}", "<guid>news") for n, post in enumerate(posts)]
    for shown, count in ((posts[:1], 1), (posts[1:2], 2), (posts, 3), (posts, 3)):
        site.pages["/feed"] = rss("Northwind Blog", *shown)
        assert len(search(space, "feeds", site.row)[0].documents) == count


def test_a_web_page_leads_to_the_feed_that_it_advertises(tmp_path, site):
    site.pages["/feed"] = web_page(
        "Northwind", head='<link rel="alternate" type="application/atom+xml" href="rss">'
    )
    site.pages["/rss"] = rss("Northwind Blog", item("We launch", "/1"))
    assert titles(search(workspace(tmp_path, NO_LINKS), "feeds", site.row)[0]) == ["We launch"]


def test_an_entry_of_edgars_own_feed_says_what_was_filed(tmp_path, site):
    filed = item(
        "8-K - Current report", "/1", "<b>Filed:</b> today<br>Item 2.05: Costs<br>Item 9.01: Exhibits"
    )
    site.pages["/feed"] = rss("NORTHWIND CORP (0001234567)", filed)
    results, _ = search(workspace(tmp_path, NO_LINKS), "feeds", site.row)
    assert titles(results) == ["NORTHWIND CORP files Form 8-K on exit or disposal costs"]


def test_a_full_feed_that_begins_after_the_window_has_not_reached_it(tmp_path, site):
    site.pages["/feed"] = rss(
        "Northwind Blog", *(item(f"{n}", f"/{n}", published="2025-11-03") for n in range(10))
    )
    assert "2025-11-03" in search(workspace(tmp_path, NO_LINKS), "feeds", site.row)[0].unreached


def test_a_sitemaps_news_pages_are_dated_by_themselves_and_read_once(tmp_path, site):
    changed = {"/news/cut": "2025-09-17", "/blog/old": "2025-09-17", "/news/older": "2024-01-01"}
    changed |= {"/about": "2025-09-17", "/blog/tag/prices": "2025-09-17", "/press/undated": "2025-09-17"}
    urls = "".join(f"<url><loc>{site.url}{k}</loc><lastmod>{v}</lastmod></url>" for k, v in changed.items())
    space = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'
    site.pages = {
        "/feed": f"<sitemapindex {space}><sitemap><loc>{site.url}/posts.gz</loc></sitemap></sitemapindex>",
        "/posts.gz": gzip.compress(f"<urlset {space}>{urls}</urlset>".encode()),
        "/news/cut": dated_page("We cut prices", "2025-09-16"),
        "/blog/old": dated_page("We were founded", "2020-01-01"),
        "/press/undated": article_page("Our logo", STORY),
    }
    results, warnings = search(workspace(tmp_path), "feeds", site.row)
    assert [(document.title, document.owner) for document in results.documents] == [
        ("We cut prices", "Northwind")
    ]
    assert "/press/undated: it gives no date" in warnings[0]
    assert search(workspace(tmp_path), "feeds", site.row)[0] == results
    assert [path for path in site.paths if path in changed] == ["/news/cut", "/blog/old", "/press/undated"]


def test_a_long_sitemap_without_dates_shows_its_new_page_in_the_second_week(tmp_path, site):
    def listing(paths):
        return f"<urlset>{''.join(f'<url><loc>{site.url}{path}</loc></url>' for path in paths)}</urlset>"

    old = [f"/news/post-{n}" for n in range(60)]
    site.pages = {"/feed": listing(old)} | {path: dated_page(path, "2020-01-01") for path in old}
    assert "only 20 of 60" in search(workspace(tmp_path), "feeds", site.row)[1][0]
    site.pages |= {"/feed": listing([*old[:30], "/news/cut", *old[30:]]), "/news/cut": Response(status=403)}
    assert "HTTP 403" in search(workspace(tmp_path), "feeds", site.row)[0].gaps[0]
    site.pages["/news/cut"] = dated_page("We cut prices", "2025-09-16")
    assert titles(search(workspace(tmp_path), "feeds", site.row)[0]) == ["We cut prices"]


def test_releases_come_through_the_api_until_its_allowance_is_used_up(tmp_path, site):
    link = "https://github.com/nw/core/releases"
    release = {"tag_name": "v2.0", "html_url": f"{link}/tag/v2.0", "published_at": "2025-09-16T10:00:00Z"}
    site.pages["/repos/nw/core/releases"] = [
        release | {"body": "## New\n* A **local** mode"},
        release | {"tag_name": "v3.0-rc1", "html_url": f"{link}/tag/v3.0-rc1", "prerelease": True},
    ]
    (tmp_path / ".env").write_text("GITHUB_TOKEN=scripted-token\n")
    space = workspace(tmp_path, f'github.base_url = "{site.url}"')
    row = Competitor(name="Northwind", feeds=(f"{link}.atom",))
    (found,) = search(space, "feeds", row)[0].documents
    assert (found.title, found.text, found.owner) == ("core v2.0", "New\n\nA local mode", "Northwind")
    assert site.requests[-1].headers["Authorization"] == f"Bearer {space.environment['GITHUB_TOKEN']}"

    site.pages["/repos/nw/core/releases"] = Response("", 403, {"x-ratelimit-remaining": "0"})
    results, _ = search(space, "feeds", row.model_copy(update={"feeds": (link, "https://github.com/nw/cli")}))
    assert (len(results.gaps), results.fault, len(site.paths)) == (2, "quota", 2)


def gdelt(tmp_path, site):
    return workspace(tmp_path, f'search_feed = "{site.url}{GDELT}?query={{query}}&mode=artlist&format=json"')


def test_gdelt_is_asked_for_names_and_days_and_a_page_corrects_its_date(tmp_path, site):
    seen = {"seendate": "20250917T123000Z"}
    found = [
        seen | {"url": f"{site.url}/new", "title": "Northwind cuts $1 . 5 million , sources say"},
        seen | {"url": f"{site.url}/old", "title": "Northwind is founded"},
    ]
    site.pages = {GDELT: {"articles": found}, "/old": dated_page("Northwind is founded", "2020-01-01")}
    results, warnings = search(
        gdelt(tmp_path, site), "search-feed", Competitor(name="Northwind", aliases=("NW", "N-Wind"))
    )
    assert titles(results) == ["Northwind cuts $1.5 million, sources say"]
    asked = parse_qs(urlsplit(site.paths[0]).query)
    assert (asked["query"], asked["enddatetime"]) == (['("Northwind" OR "N Wind")'], ["20250922000000"])
    assert "best effort" in warnings[-1]


@pytest.mark.parametrize(
    ("reply", "gap", "requests"),
    [
        ("{}", None, 1),
        ("Please limit requests to one every 5 seconds.", "too many requests", 2),
        ("The specified phrase is too short.", "phrase is too short", 1),
        (json.dumps({"articles": [{}]}), "no list of articles", 2),
    ],
)
def test_gdelts_errors_come_under_status_200(tmp_path, site, reply, gap, requests):
    site.pages[GDELT] = reply
    gaps = search(gdelt(tmp_path, site), "search-feed")[0].gaps
    assert (gap in gaps[0] if gap else not gaps) and len(site.paths) == requests


@pytest.mark.parametrize(
    ("reply", "requests"),
    [(Response(status=503), 2 * OUTAGE), (Response(status=403), 1), ("<html>Robot?", OUTAGE)],
)
def test_a_search_feed_that_is_down_is_given_up_on(tmp_path, site, reply, requests):
    site.pages["/rss"] = reply
    rivals = [Competitor(name=f"Rival{number}") for number in range(30)]
    with open_sources(workspace(tmp_path, f'search_feed = "{site.url}/rss?q={{query}}"'), rivals) as sources:
        assert all(sources.news[0].search(rival, "", WEEK).gaps for rival in rivals)
    assert len(site.paths) == requests


@pytest.mark.parametrize(
    "body",
    [
        "<sitemapindex><sitemap><loc>{}/sesame/news.xml</loc></sitemap></sitemapindex>",
        rss("Northwind", item("Northwind cuts prices", "{}/sesame/1")),
    ],
    ids=["sitemap", "teaser"],
)
def test_a_failing_link_does_not_repeat_the_key_in_a_feeds_path(tmp_path, site, body):
    site.pages["/sesame/feed"] = body.replace("{}", site.url)
    row = Competitor(name="Northwind", feeds=(f"{site.url}/sesame/feed",))
    results, warnings = search(workspace(tmp_path), "feeds", row)
    said = " ".join([*results.gaps, *warnings])
    assert "HTTP 404" in said and "sesame" not in said
