"""Adding, changing and removing rivals in the web app."""

import lxml.html
import pytest

from rivalbrief.workspace.watchlist import load_watchlist
from tests.support.news import item, rss
from tests.support.servers import Response
from tests.support.sites import Site, web_page
from tests.support.team import FUNDING, article
from tests.support.webapp import signed_in_client

HEAD = '<link rel="alternate" type="application/rss+xml" href="/news.rss">'


@pytest.fixture
def site(team):
    team.set(sources__seconds_between_requests=0)
    pages = {"/": web_page("Orvane", "Hello", HEAD), "/news.rss": rss("Orvane", item("Hello", "/1"))}
    with Site(pages) as server:
        yield server


def form_on(response, action):
    return dict(lxml.html.fromstring(response.text).xpath(f"//form[@action='{action}']")[0].form_values())


def names(team):
    return [rival.name for rival in load_watchlist(team.root).competitors]


def test_a_rival_is_added_only_once_confirmed_and_only_once(client, team, site):
    found = client.post("/rivals/add", data={"text": f"{site.url}\nContoso\nSalt <b>& Pepper"})
    assert f"{site.url}/news.rss" in found.text and "Already watched" in found.text
    assert "Salt &lt;b&gt;&amp; Pepper" in found.text and len(names(team)) == 3
    form = form_on(found, "/rivals/confirm") | {"add": "1", "name-1": "Orvane Labs", "tier-1": "3"}
    assert "Added Orvane Labs" in client.post("/rivals/confirm", data=form).text
    assert "watched already" in client.post("/rivals/confirm", data=form).text
    *_, added = load_watchlist(team.root).competitors
    assert (added.name, added.tier, added.feeds) == ("Orvane Labs", 3, (f"{site.url}/news.rss",))
    assert len(names(team)) == 4


def test_a_row_that_the_app_did_not_propose_is_refused(client, team):
    form = {"add": "1", "row-1": '{"name": "Kite", "feeds": ["https://kite.example"]}', "tier-1": "1"}
    assert client.post("/rivals/confirm", data=form).status_code == 400
    assert "Kite" not in names(team)


def test_a_hosted_app_reads_no_private_address(serve, team, site):
    team.set(web__hosts=["briefs.example"])
    with signed_in_client(serve(team.root)) as client:
        response = client.post("/rivals/add", data={"text": site.url})
    assert response.status_code == 400 and "private address" in response.text
    assert site.requests == []


def test_a_typed_site_cannot_lead_on_to_another_private_address(client, site):
    with Site() as other:
        site.pages["/"] = Response(status=302, headers={"Location": other.url})
        assert "private address" in client.post("/rivals/add", data={"text": site.url}).text
        assert other.requests == []


@pytest.mark.parametrize("text", ["", "ftp://orvane.example", "???"])
def test_text_that_names_nobody_is_refused(client, text):
    assert client.post("/rivals/add", data={"text": text}).status_code == 400


def test_two_people_change_one_rival_and_a_third_removes_another(client, team):
    path = team.write(
        "competitors.csv", "# Dana's list\nname,tier,owner\nNorthwind,high,Dana\nContoso,2,Lee\n"
    )
    action = "/rivals/named/northwind"
    form = form_on(client.get(action), action)
    client.post(action, data=form | {"tier": "3"})
    client.post(action, data=form | {"aliases": "NW, Northwind, Inc."})
    assert "history is kept" in client.post("/rivals/named/contoso/remove").text
    assert (
        path.read_text() == '# Dana\'s list\nname,tier,owner,aliases\nNorthwind,3,Dana,"NW|Northwind, Inc."\n'
    )
    assert client.get("/rivals/named/contoso").status_code == 404


def test_each_rival_shows_its_health_and_last_news(client, team, site):
    team.archive(article(FUNDING))
    team.write("competitors.csv", f"name,feeds\nNorthwind,\nContoso,{site.url}/gone?key=hushhush\n")
    site.pages["/gone"] = Response(status=503)
    team.run()
    northwind = lxml.html.fromstring(client.get("/rivals?q=north").text).xpath("//tbody/tr")
    assert len(northwind) == 1 and "Working" in northwind[0].text_content()
    assert "$50" in northwind[0].text_content()
    troubled = client.get("/rivals?show=trouble").text
    assert "Partly checked" in troubled and "Northwind" not in troubled
    contoso = client.get("/rivals/named/contoso").text
    assert "The site had a fault" in contoso and "hushhush" not in contoso


def test_a_rival_known_only_by_name_is_given_a_site_and_a_dead_feed_is_dropped(client, team, site):
    dead = f"{site.url}/gone?key=hushhush"
    path = team.write("competitors.csv", f"name,feeds\nNorthwind,{dead}\nOrvane Labs,\n")
    team.run()
    assert "no source covers it" in client.get("/rivals/named/orvane-labs").text

    found = client.post("/rivals/add", data={"text": site.url, "rival": "orvane-labs"})
    assert (
        "the sources of Orvane Labs"
        in client.post("/rivals/confirm", data=form_on(found, "/rivals/confirm")).text
    )
    [key] = lxml.html.fromstring(client.get("/rivals/named/northwind").text).xpath(
        "//*[@name='address']/@value"
    )
    client.post("/rivals/named/northwind/unread", data={"address": key})
    assert path.read_text() == f"name,feeds\nNorthwind,\nOrvane Labs,{site.url}/news.rss\n"
