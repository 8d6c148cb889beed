import pytest

from rivalbrief.net.addresses import citable
from tests.support.news import item, rss
from tests.support.servers import Response
from tests.support.sites import Site
from tests.support.team import FUNDING, TITLES, WEEK_1, WEEK_2, of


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
