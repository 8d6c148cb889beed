"""Pages that need their scripts are read in Chromium, which reaches nothing that a fetch may not."""

import pytest

from rivalbrief.domain.scope import Competitor
from rivalbrief.sources.pages import browser
from rivalbrief.sources.pages.stored import stored_pages, stored_prices
from tests.support.news import WEEK, search, workspace
from tests.support.servers import Response, Server

needs_browser = pytest.mark.skipif(not browser.is_installed(), reason="no Chromium on the path")

PAGE = """<html><head><title>Pricing</title></head><body><h1>Pricing</h1>
<div><span>Monthly</span><button id="switch"></button><span>Yearly</span></div>
<div id="plans">Loading plans…</div><script src="/app.js"></script></body></html>"""
SCRIPT = """
let yearly = false;
const card = ([name, prices]) => `<div class="plan"><h3>${name}</h3><p>$${prices[+yearly]} / month</p></div>`;
async function show() {
  const prices = await (await fetch("/old-prices")).json();
  document.getElementById("plans").innerHTML = Object.entries(prices).map(card).join("");
}
document.getElementById("switch").onclick = () => { yearly = !yearly; show(); };
setTimeout(show, 900);
"""


class Site:
    def __init__(self, folder):
        self.folder, self.script, self.prices = folder, SCRIPT, '{"Team": [30, 24], "Scale": [90, 72]}'
        self.away = "/"

    def respond(self, request):
        return {
            "/pricing": Response(PAGE),
            "/app.js": Response(self.script, headers={"Content-Type": "text/javascript"}),
            "/old-prices": Response(status=302, headers={"Location": "/prices.json"}),
            "/prices.json": Response(self.prices),
            "/away": Response(status=302, headers={"Location": self.away}),
        }.get(request.path, Response(status=404))

    def look(self):
        return search(workspace(self.folder), "pages", self.rival, WEEK)[0]

    def table(self):
        return [
            f"{price.plan}: {price.label}"
            for price in stored_prices(workspace(self.folder), self.rival, WEEK.end)
        ]


@pytest.fixture
def site(tmp_path):
    site = Site(tmp_path)
    with Server(site.respond) as server:
        site.rival = Competitor(name="Northwind", pages=(f"{server.url}/pricing",))
        yield site


@needs_browser
def test_prices_that_a_script_fills_in_behind_a_switch_are_read_and_watched(site):
    assert not site.look().gaps
    assert site.table() == [
        "Team: $30 per month, billed monthly",
        "Team: $24 per month, billed annually",
        "Scale: $90 per month, billed monthly",
        "Scale: $72 per month, billed annually",
    ]
    site.prices = site.prices.replace("24", "18")
    (document,) = site.look().documents
    assert document.change.headline == "Northwind cut Team 25%, to $18 a month, billed annually (was $24)"
    assert [picture[:4] for picture in document.screenshots] == ["/9j/", "/9j/"]


@needs_browser
def test_a_price_that_counts_up_is_awaited_and_a_years_total_is_the_annual_one(site):
    site.script = """
    const card = (name, price) => `<div class="plan"><h3>${name}</h3><p>$${price}</p></div>`;
    function show(team, scale, step = 1) {
      const cards = card("Team", team * step / 10) + card("Scale", scale * step / 10);
      document.getElementById("plans").innerHTML = cards;
      if (step < 10) setTimeout(show, 150, team, scale, step + 1);
    }
    document.getElementById("switch").onclick = () => show(300, 900);
    show(30, 90);
    """
    assert not site.look().gaps
    assert site.table()[:2] == ["Team: $30, billed monthly", "Team: $300, billed annually"]
    (stored,) = stored_pages(workspace(site.folder), site.rival, WEEK.end)
    assert "Team\n\n$30\n\n$300\n\nScale" in stored.text  # as a chat model is shown it


@needs_browser
def test_no_request_of_the_page_reaches_a_private_address_that_is_not_its_own(site):
    with Server(lambda request: Response("private")) as other:
        site.away = other.url
        site.script += """
        const other = "OTHER";
        const ask = `fetch("${other}/worker"); new WebSocket("${other.replace("http", "ws")}")`;
        const worker = URL.createObjectURL(new Blob([ask], {type: "text/javascript"}));
        fetch(other); fetch("/away"); navigator.sendBeacon(other); new EventSource(other); window.open(other);
        new WebSocket(other.replace("http", "ws")); new Worker(worker); new SharedWorker(worker);
        document.body.insertAdjacentHTML("beforeend", `<iframe src="${other}"></iframe>
          <iframe src="/away"></iframe><img src="${other}"><link rel="prefetch" href="${other}">`);
        """.replace("OTHER", other.url)
        assert not site.look().gaps and len(site.table()) == 4
        assert not other.requests


def test_without_the_extra_such_a_page_is_a_gap_that_names_it(site, monkeypatch):
    monkeypatch.setattr(browser, "is_installed", lambda: False)
    (gap,) = site.look().gaps
    assert "a loading screen" in gap and ".[browser]" in gap
