import pytest

from rivalbrief.net.addresses import citable
from rivalbrief.net.secrets import passphrases_in, without_secrets
from tests.support.news import article_page, item, rss
from tests.support.servers import Response
from tests.support.sites import Site
from tests.support.team import BODY, FUNDING, TITLES, WEEK_1, WEEK_2, of


@pytest.mark.parametrize(
    ("address", "cited"),
    [
        ("https://me:pw@nw.example/pricing?auth=x#top", "https://nw.example/pricing"),
        ("https://nw.example/share/a8Xk29fLq0Zr7/pricing", "https://nw.example/share"),
        (
            "nw.example/2026/03/what-is-new-in-office365",
            "https://nw.example/2026/03/what-is-new-in-office365",
        ),
    ],
)
def test_a_cited_address_holds_no_key(address, cited):
    assert citable(address) == cited


def test_no_part_of_a_private_feeds_address_is_written_anywhere(team):
    with Site() as site:
        address = f"http://me:hush-login@{site.host}/hush-path/rss?auth=hush-auth&password=hush-word"
        team.set(sources__seconds_between_requests=0, sources__feeds=[f"{site.url}/open", address])
        team.write("competitors.csv", f"name,feeds,jobs\nNorthwind,,\nContoso,{address}x,{address}")
        linked = item(TITLES[FUNDING], "/story?id=1&auth=hush-auth", FUNDING, "2026-03-04")
        feed = rss("Daily", linked, item("Northwind opens an office", "", "", "2026-03-04"))
        site.pages = {"/open": rss("Open"), "/hush-path/rss": Response(feed, 200, {"ETag": "1"})}
        assert of(team.run(WEEK_1)).events
        site.pages["/hush-path/rss"] = Response(status=500)
        assert f"{site.host} (sources.feeds, no. 2): HTTP 500" in of(team.run(WEEK_2)).problems[0]
        assert "hush" not in team.cli("doctor").output
    stored = [path for path in team.root.glob("*/**/*") if path.is_file()]
    assert not [path for path in stored if b"hush" in path.read_bytes()]


@pytest.mark.parametrize(
    ("link", "cited"),
    [
        ("https://me:pw@a.example/story?id=7&token=hush#top", "https://a.example/story?id=7#top"),
        ("https://a.example/story?apiKey=hush&author=ann", "https://a.example/story?author=ann"),
        ("https://a.example/story?gift=a8Xk29fLq0Zr7#access_token=hush", "https://a.example/story"),
        ("https://a.example/f/XkQpLmZrTvBnWsYd/items/1?u=hush-auth", "https://a.example/f/items/1"),
        ("https://a.example/f/9f8e7d6c5b4a3928?id=9f8e7d6c5b4a3928&page=2", None),
        ("https://a.example/pressemitteilungen/2026/neu", None),
        ("data/news/a.eml#message-2", None),
    ],
)
def test_a_link_loses_its_secrets_and_nothing_else(link, cited):
    feeds = ("a.example/f/XkQpLmZrTvBnWsYd/rss?auth=hush-auth", "https://a.example/pressemitteilungen/rss")
    assert without_secrets(link, feeds) == (cited or link)


@pytest.mark.parametrize(
    ("token", "link"),
    [
        ("9f8e7d6c5b4a39281706f5e4", "{folder}/items/1"),
        ("XkQpLmZrTvBnWsYd", "items/1"),
        ("correct-horse-battery-staple", "items/1"),
    ],
)
def test_a_token_in_a_feeds_path_fetches_its_articles_and_is_never_cited(team, token, link):
    with Site() as site:
        folder = f"{site.url}/f/{token}"
        teaser = item(TITLES[FUNDING], link.format(folder=folder), "Read on.", "2026-03-04")
        site.pages[f"/f/{token}/rss.xml"] = rss("Wire", teaser)
        site.pages[f"/f/{token}/items/1"] = article_page(TITLES[FUNDING], FUNDING, BODY)
        team.set(sources__seconds_between_requests=0, sources__feeds=[f"{folder}/rss.xml"])
        [event] = team.run(WEEK_1, audience="external").events
    assert (event.evidence[0].url, event.evidence[0].quote) == (f"{site.url}/f/items/1", FUNDING)
    assert token not in team.written("reports", "data")


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("f/purplemonkeydishwasher/rss", ["purplemonkeydishwasher"]),
        ("feeds/AmberTigerLamp42.xml", ["AmberTigerLamp42"]),
        ("private/swordfish/rss", ["swordfish"]),
        ("private/feed.xml", []),
        ("news-and-events/customer-stories/rss", []),
        ("sala-de-prensa/pressemitteilungen/rss", []),
        ("open-fleet-tracker/rss", []),
    ],
)
def test_a_key_made_of_words_is_told_from_a_sections_name(path, keys):
    home_page = "https://a.example/open-fleet-tracker"
    assert list(passphrases_in(f"https://a.example/{path}", home_page, {"news", "feed", "rss"})) == keys
