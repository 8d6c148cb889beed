"""A workspace whose rivals' feeds and pages, and whose audiences' chat hooks, are on loopback."""

import json
from datetime import date, datetime, timedelta
from xml.sax.saxutils import escape

import pytest

from rivalbrief.pipeline.run_watch import watch
from rivalbrief.workspace.folder import Workspace
from tests.support.sites import Site

PLANS = """<html><head><title>Pricing</title></head><body><h1>Pricing</h1>
<div><h2>Starter</h2><p>$19 per month</p><p>For small teams that are getting started.</p></div>
<div><h2>Business</h2><p>${} per month</p><p>For companies with several sites.</p></div></body></html>"""


class Scene:
    """Watches Northwind (tier 1, with a pricing page), Contoso and Fabrikam, through one industry feed."""

    def __init__(self, team, site, chat):
        self.team, self.site, self.chat = team, site, chat
        self.feeds, self.settings, self.tables = {}, {}, []
        self.chat.pages = dict.fromkeys(("/sales", "/product", "/operator", "/everyone"), "ok")
        rows = f"Northwind,1,{site.url}/pricing\nContoso,2,\nFabrikam,3,\n"
        team.write("competitors.csv", f"name,tier,pages\n{rows}")
        self.price(49)
        self.publish()
        self.set(
            sources__feeds=[f"{site.url}/wire"],
            sources__follow_links=False,
            sources__seconds_between_requests=0,
            output__formats=["md"],
            delivery__alert_urls=[self.hook("operator")],
        )

    def hook(self, name):
        return f"json://{self.chat.host}/{name}"

    def set(self, **settings):
        self.team.set(**settings)
        with (self.team.root / "rivalbrief.toml").open("a") as file:
            for table in self.tables:
                file.write("[[subscriptions]]\n")
                file.writelines(f"{key} = {json.dumps(value)}\n" for key, value in table.items())

    def subscribe(self, name="sales", **keys):
        addresses = {} if "urls_variable" in keys else {"urls": [self.hook(name)]}
        self.tables.append({"name": name, **addresses, **keys})
        self.set()

    def price(self, dollars):
        self.site.pages["/pricing"] = PLANS.format(dollars)

    def publish(self, *articles, feed="/wire"):
        self.feeds.setdefault(feed, []).extend(articles)
        items = "".join(
            f"<item><title>{escape(row['title'])}</title><link>{row['url']}</link>"
            f"<pubDate>{row['published']}</pubDate><description>{escape(row['text'])}</description></item>"
            for row in self.feeds[feed]
        )
        self.site.pages[feed] = f'<rss version="2.0"><channel><title>Wire</title>{items}</channel></rss>'

    def look(self, day, at="12:00Z", **options):
        """Look on a day of March 2026. Mondays are the 2nd, 9th and 16th."""
        today = date(2026, 3, day)
        now = datetime.fromisoformat(f"{today}T{at}")
        return watch(Workspace.open(self.team.root), today + timedelta(1), now=now, **options)

    def messages(self, name="sales"):
        sent = (request.json for request in self.chat.requests if request.path == f"/{name}")
        return [f"{message['title']}\n{message['message']}" for message in sent]


@pytest.fixture
def scene(team):
    with Site() as site, Site() as chat:
        yield Scene(team, site, chat)


@pytest.fixture
def watching(scene):
    """The scene with a subscription `sales`, after a first look on Monday the 2nd."""
    scene.subscribe()
    scene.look(2)
    return scene
