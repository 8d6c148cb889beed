"""Feeds without dates, and sitemaps whose dates never change."""

import json
from datetime import date, timedelta

import pytest

from rivalbrief.domain.scope import Competitor, Window
from tests.support.news import WEEK, article_page, item, rss, search, workspace
from tests.support.servers import Response
from tests.support.sites import Site

STORY = "Northwind is cutting the price of every plan by a fifth, starting on the first of October this year."


@pytest.fixture
def site():
    with Site() as server:
        yield server


def read(tmp_path, site, week, path="/feed", settings="follow_links = false"):
    """Return the dated articles' days by title, as of so many weeks after the first."""
    window = Window(start=WEEK.start + timedelta(7 * week), end=WEEK.end + timedelta(7 * week))
    row = Competitor(name="Northwind", feeds=(site.url + path,))
    documents = search(workspace(tmp_path, settings), "feeds", row, window)[0].documents
    return {document.title: document.published for document in documents if document.published}


def undated(titles, folder="posts"):
    items = (item(title, f"/{folder}/{title}", f"Northwind ships {title}.", "") for title in titles)
    return rss("Northwind", *items)


@pytest.mark.parametrize(
    ("feed", "new"),
    [
        (undated("XABC"), "X"),
        (undated("AXBC"), "X"),
        (undated("ABCX"), "X"),
        (undated("XY"), "XY"),
        (undated("XABCDE"), "X"),
        (undated("ABCDEFGHI"), ""),
        (undated("ACD"), ""),
        (undated("XABC", "moved"), "X"),
    ],
    ids=["on top", "under a pin", "oldest first", "replaced", "longer", "backlog", "one deleted", "moved"],
)
def test_an_undated_item_is_news_once_in_the_week_that_it_appears(tmp_path, site, feed, new):
    site.pages["/feed"] = undated("ABC")
    assert not read(tmp_path, site, 0)
    site.pages["/feed"] = feed
    assert read(tmp_path, site, 1) == read(tmp_path, site, 1) == dict.fromkeys(new, date(2025, 9, 28))
    assert not read(tmp_path, site, 2)


@pytest.mark.parametrize(("path", "week"), [("/feed?q=northwind", 1), ("/feed", 10)])
def test_a_search_or_a_long_absence_dates_nothing(tmp_path, site, path, week):
    site.pages["/feed"] = undated("A")
    read(tmp_path, site, 0, path)
    site.pages["/feed"] = undated("XA")
    assert not read(tmp_path, site, week, path)


def test_a_question_about_the_past_leaves_a_new_item_to_the_next_brief(tmp_path, site):
    site.pages["/feed"] = undated("A")
    read(tmp_path, site, 0)
    site.pages["/feed"] = undated("XA")
    assert not read(tmp_path, site, -20)
    assert list(read(tmp_path, site, 1)) == ["X"]


def test_the_backlog_is_left_out_as_undated_only_once(tmp_path, site):
    site.pages["/feed"] = undated("A")
    space, row = (
        workspace(tmp_path, "follow_links = false"),
        Competitor(name="Northwind", feeds=(f"{site.url}/feed",)),
    )
    assert [len(search(space, source, row)[0].documents) for source in ("feeds", "feeds", "archive")] == [
        1,
        0,
        0,
    ]


def page(title, day):
    return article_page(title, STORY, head=f'<meta property="article:published_time" content="{day}">')


def test_the_date_on_an_items_page_comes_before_the_day_it_appeared(tmp_path, site):
    site.pages = {"/feed": undated("A"), "/posts/Old": page("Old", "2020-01-01")}
    read(tmp_path, site, 0, settings="")
    site.pages["/feed"] = undated(["Old", "A"])
    assert not read(tmp_path, site, 1, settings="")


def list_pages(site, **days):
    urls = (
        f"<url><loc>{site.url}/blog/{name}</loc><lastmod>{day}</lastmod></url>" for name, day in days.items()
    )
    site.pages["/feed"] = f"<urlset>{''.join(urls)}</urlset>"


@pytest.mark.parametrize("is_released", [False, True])
def test_a_new_address_is_read_whatever_its_lastmod(tmp_path, site, is_released):
    old = {"first": "2024-01-01", "second": "2024-05-15"}
    list_pages(site, **old)
    assert not read(tmp_path, site, -1)
    if is_released:
        (path,) = (tmp_path / ".rivalbrief/sitemaps").iterdir()
        path.write_text(json.dumps({"format": 1, "pages": [], "looked": True}))
    assert not read(tmp_path, site, 0) and set(site.paths) == {"/feed"}
    list_pages(site, **old, cut="2024-05-15", moved="2024-05-15")
    site.pages |= {"/blog/cut": Response(status=503), "/blog/moved": page("Moved", "2020-01-01")}
    assert not read(tmp_path, site, 1)
    site.pages["/blog/cut"] = page("We cut prices", "2025-09-24")
    assert read(tmp_path, site, 1) == {"We cut prices": date(2025, 9, 24)}
    assert "/blog/first" not in site.paths


def test_a_sitemap_with_one_date_for_all_shows_its_news_in_the_first_week(tmp_path, site):
    list_pages(site, **dict.fromkeys([*(f"post-{number}" for number in range(30)), "cut"], "2024-05-15"))
    site.pages["/blog/cut"] = page("We cut prices", "2025-09-16")
    assert list(read(tmp_path, site, 0)) == ["We cut prices"]
    site.requests.clear()
    assert not read(tmp_path, site, 1) and site.paths == ["/feed"]
