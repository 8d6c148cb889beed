"""Scripted sites for some of a watchlist: a newsroom feed, a pricing page and a job board each."""

import csv
from pathlib import Path
from xml.sax.saxutils import escape

from tests.support.servers import Request, Response

WITH_A_SITE = 20
FEED = """<rss version="2.0"><channel><title>{name}</title><item><title>{name} launches Harbourlight</title>
<link>https://newsroom.example/{number}</link><pubDate>Thu, 18 Sep 2025 12:00:00 GMT</pubDate>
<description>{name} today launched Harbourlight, a booking service for marinas.</description></item>
</channel></rss>"""
PRICING = """<html><head><title>Pricing</title></head><body><h1>Pricing</h1>
<div><h2>Starter</h2><p>$19 per month</p><p>For small teams that are getting started.</p></div>
<div><h2>Business</h2><p>$49 per month</p><p>For companies with several sites.</p></div></body></html>"""
JOB = {
    "id": 1,
    "title": "Sales Lead",
    "location": {"name": "Berlin"},
    "absolute_url": "https://jobs.example/1",
}


class Sites:
    def __init__(self, watchlist: Path) -> None:
        with watchlist.open(encoding="utf-8-sig", newline="") as file:
            self._rows = list(csv.DictReader(file))

    def write_watchlist(self, path: Path, url: str) -> None:
        columns = list(dict.fromkeys([*self._rows[0], "feeds", "pages", "jobs"]))
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, columns)
            writer.writeheader()
            for number, row in enumerate(self._rows):
                own = {column: f"{url}/{number}/{column}" for column in ("feeds", "pages", "jobs")}
                writer.writerow(row | own if number < WITH_A_SITE else row)

    def respond(self, request: Request) -> Response:
        number, _, kind = request.path.partition("?")[0].strip("/").partition("/")
        if kind == "feeds":
            return Response(FEED.format(name=escape(self._rows[int(number)]["name"]), number=number))
        bodies = {"pages": PRICING, "jobs": {"jobs": [JOB], "meta": {"total": 1}}}
        return Response(bodies[kind]) if kind in bodies else Response(status=404)
