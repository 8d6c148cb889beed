"""Runs `rivalbrief serve` on the planted workspace, and looks at all that it shows, writes and sends."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from html import unescape
from urllib.parse import quote, urljoin

import httpx

from rivalbrief.domain.scope import digest
from rivalbrief.web.app import SCREENS
from tests.privacy import planted
from tests.privacy.planted import APP, EXTERNAL, KINDS, SHARED, STRANGER
from tests.support.team import WEEK_1

ROUTES = [route for screen in SCREENS for route in screen.routes]
OPEN_TO_ALL = ["/sign-in", "/sign-in?token=used", "/assets/brief.css", "/assets/app.js", "/assets/none"]
UNLINKED = ["/", "/review", "/publishing", "/start", "/briefs?q=Northwind", f"/review/{WEEK_1}"]
RUN_SECONDS = 300


@contextmanager
def serving(root):
    """Start the command, and yield a client that has signed in and one that has not."""
    command = [sys.executable, "-m", "rivalbrief", "serve", "-w", root, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = process.stdout.readline().strip()
            options = {"base_url": urljoin(link, "/"), "trust_env": False, "timeout": 120}
            with (
                httpx.Client(**options, follow_redirects=True) as member,
                httpx.Client(**options, follow_redirects=True) as stranger,
            ):
                member.get(link).raise_for_status()
                yield member, stranger
        finally:
            process.terminate()  # it first publishes what waits


def use_app(scenario):
    """Work in the app as a member of the team, and then ask for every address without signing in."""
    reports = scenario.team.root / "reports"
    with serving(scenario.team.root) as (member, stranger):
        _submit_forms(scenario, member)
        scenario.pages = _read_every_page(scenario, member)
        files = [path.relative_to(reports).as_posix() for path in reports.rglob("*") if path.is_file()]
        downloads = [f"/reports/{quote(name)}" for name in files]
        for address in downloads:
            _record(scenario, _way_of(address), member.get(address))
        for address in (*scenario.pages, *downloads, *OPEN_TO_ALL):
            _record(scenario, STRANGER, stranger.get(address))
        for route in ROUTES:
            if "POST" in route.methods:
                address = re.sub(r"\{\w+\}", "northwind", route.path.replace("{day}", WEEK_1))
                _record(scenario, STRANGER, stranger.post(address, data={"q": "Why do we lose?"}))


def _submit_forms(scenario, member):
    """Ask a question, correct and send a brief, and have the app write a recap and a battlecard."""

    def post(address, **fields):
        response = member.post(address, data=fields)
        assert response.is_success, response.text
        _record(scenario, APP, response)

    post("/ask", q="Why do we lose to Northwind?")
    send, intro = f"/review/{WEEK_1}/send", f"Northwind is {KINDS['intro'].marker}"
    longer = f"{intro} and {KINDS['intro written in the app'].marker}"
    post(f"/review/{WEEK_1}/intro", text=longer, seen=digest(intro))
    post(send, seen=re.search(r'name="seen" value="(\w+)"', member.get(send).text)[1])
    for kind, subject in (("recap", "2026-Q1"), ("battlecards", "Northwind")):
        post(f"/runs/{kind}", subject=subject)
        deadline = time.monotonic() + RUN_SECONDS
        while 'action="/stop-run"' in member.get("/runs").text:
            assert time.monotonic() < deadline
            time.sleep(0.5)


def _read_every_page(scenario, member):
    """Follow every link and frame of the app's own pages. Returns the addresses that gave a page."""
    waiting, answered = list(UNLINKED), {}
    while waiting:
        if (address := waiting.pop()) not in answered:
            response = member.get(address)
            answered[address] = response.is_success
            _record(scenario, _way_of(address), response)
            if not response.url.path.startswith("/reports/"):
                waiting += map(unescape, re.findall(r'(?:href|src)="(/[^"#]*)', response.text))
    return [address for address, is_page in answered.items() if is_page]


def _way_of(address):
    """Return who may get what a member opens: a download or an email is passed on, and a screen is not."""
    if address.startswith("/reports/external/"):
        return EXTERNAL
    return SHARED if address.startswith("/reports/") or address.endswith((".csv", "/email")) else APP


def _record(scenario, way, response):
    request = (response.history or [response])[0].request
    place = f"{request.method} {request.url.path}"
    scenario.record(way, place, f"{response.headers.raw} {planted.text_of(response.content)}")
