"""Reads a page in Chromium, in each position of its billing switch. It needs the extra `browser`.

The browser has no network of its own. Each request of the page is answered by a `Fetcher`, which refuses
private addresses, so what is not routed there, such as a websocket, goes nowhere.
"""

import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from typing import Any

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.figures import Billing, Offer
from rivalbrief.net.fetch import USER_AGENT, Fetched, Fetcher
from rivalbrief.sources.pages.history import IN_BROWSER
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import VOCABULARY
from rivalbrief.sources.pages.moves import monthly_cost
from rivalbrief.sources.pages.page import Page, read_watched_page
from rivalbrief.workspace.folder import Workspace

INSTALL = 'install Chrome and the browser extra (in the checkout, run: pip install ".[browser]")'
PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
SWITCH_WORDS = [
    [*VOCABULARY["adverbs"][billing].split(), period]
    for billing, period in (("monthly", "month"), ("annually", "year"))
]
WAIT_FOR_CONTENT = 8  # seconds
MOST_READINGS = 15
LONGEST_VISIT = 60  # seconds, after which the page's requests are refused
_one_at_a_time = threading.Lock()


@cache
def is_installed() -> bool:
    """Return whether Playwright is installed, and a browser is on the path."""
    return bool(find_spec("playwright") and any(map(shutil.which, PROGRAMS)))


def may_hide_prices(page: Page) -> bool:
    """Return whether a pricing page shows no amount, or has a billing switch and one price for each plan."""
    paid = [offer.plan for offer in page.offers if offer.amount]
    return page.about_prices and (not paid or (page.has_switch and len(paid) == len(set(paid))))


def adds_prices(page: Page, earlier: Page) -> bool:
    """Return whether one reading of a page has an amount that an earlier one lacks."""
    return bool(
        {offer.amount for offer in page.offers if offer.amount} - {offer.amount for offer in earlier.offers}
    )


def render(workspace: Workspace, address: str, reply: Fetched, plain: Page) -> Page:
    """Return a page as a browser shows it, with a screenshot of each position of its billing switch.

    `reply` is the page as it was fetched, and `plain` its reading. Raises ValueError if the browser fails.
    """
    from playwright.sync_api import Error, sync_playwright

    try:
        with (
            _one_at_a_time,
            sync_playwright() as playwright,
            closing(Fetcher(workspace, [address])) as fetcher,
        ):
            browser = playwright.chromium.launch(
                executable_path=next(filter(None, map(shutil.which, PROGRAMS))),
                args=NO_NETWORK,
                chromium_sandbox=os.name == "nt" or os.geteuid() != 0,  # Chromium has none for root
            )
            context = browser.new_context(
                user_agent=USER_AGENT, service_workers="block", accept_downloads=False
            )
            deadline = time.monotonic() + LONGEST_VISIT
            context.route("**/*", lambda route: _answer(route, fetcher, reply, deadline))
            tab = context.new_page()
            tab.goto(reply.url, wait_until="domcontentloaded")
            views = _views(tab, plain.url)
    except Error as error:
        cause = error.message.splitlines()[0].partition(" at http")[0]
        raise ValueError(f"the browser could not show it ({cause})") from None
    return _merged(views)._replace(
        reader=plain.reader + IN_BROWSER, words=plain.words, plain_amounts=plain.plain_amounts
    )


def _answer(route: Any, fetcher: Fetcher, page: Fetched, deadline: float) -> None:
    """Answer one request of the page. It may only read, and gets no pictures, fonts or media."""
    request = route.request
    is_needed = request.method == "GET" and request.resource_type not in ("image", "media", "font")
    if request.url == page.url and request.is_navigation_request():
        route.fulfill(body=page.text(), content_type="text/html; charset=utf-8")
        return
    if is_needed and time.monotonic() < deadline:
        with suppress(ServiceError):  # the page is then read as it looks without that part
            part = fetcher.get_part(request.url)
            route.fulfill(body=part.body, content_type=part.content_type)
            return
    route.abort()


def _views(tab: Any, url: str) -> list[Page]:
    """Wait for a page's content, and return its reading and screenshot before and after using its switch."""
    from playwright.sync_api import TimeoutError as Timeout

    helpers = files(__package__).joinpath("browser.js").read_text("utf-8")

    def call(expression: str) -> Any:  # unlike `evaluate`, this gives up on a script that never ends
        return tab.wait_for_function(f"() => {{ {helpers}; return {expression} }}", polling=100).json_value()

    def settled() -> Page:
        with suppress(Timeout):  # a page that keeps polling is never idle
            tab.wait_for_load_state("networkidle", timeout=5_000)
        earlier = None
        for _ in range(MOST_READINGS):  # a price may count up to its amount
            tab.wait_for_timeout(400)
            page = read_watched_page(call("shownHtml()"), url)
            if page.offers == earlier:
                return page
            earlier = page.offers
        raise ValueError("its prices kept changing in the browser")

    def pictured(page: Page) -> Page:
        top = {"x": 0, "y": 0, "width": 1280, "height": 2400}
        return page._replace(screenshots=(tab.screenshot(type="jpeg", quality=50, full_page=True, clip=top),))

    page, patience = settled(), time.monotonic() + WAIT_FOR_CONTENT
    while not (page.entries or any(offer.amount for offer in page.offers)) and time.monotonic() < patience:
        page = settled()
    views, control = [pictured(page)], 0
    while page.offers and call(f"useSwitch({SWITCH_WORDS}, {control})") == "used":
        if adds_prices(other := settled(), page):
            return [*views, pictured(other)]
        control += 1
    return views


def _merged(views: list[Page]) -> Page:
    """Join the readings of a switch's two positions. The annual one costs less, or several times as much."""
    if len(views) == 1:
        return views[0]
    dearer, cheaper = sorted(views, key=_cost, reverse=True)
    monthly, annual = (cheaper, dearer) if _cost(dearer) > 5 * _cost(cheaper) else (dearer, cheaper)
    positions: list[tuple[Page, Page, Billing]] = [
        (monthly, annual, "monthly"),
        (annual, monthly, "annually"),
    ]
    rows: dict[tuple[str, float | None, str], Offer] = {}
    for view, other, billing in positions:
        for offer in view.offers:
            rows.setdefault((offer.plan, offer.amount, offer.period), _billed(offer, other, billing))
    plans = [plan for plan, _, _ in rows]
    offers = tuple(sorted(rows.values(), key=lambda offer: plans.index(offer.plan)))
    screenshots = monthly.screenshots + annual.screenshots
    return monthly._replace(lines=list(_both_lines(monthly, annual)), offers=offers, screenshots=screenshots)


def _cost(view: Page) -> float:
    return sum(monthly_cost(offer) for offer in view.offers if offer.amount)


def _both_lines(monthly: Page, annual: Page) -> Iterator[Line]:
    """Yield the monthly position's lines, with each plan's annual price after its monthly one."""
    waiting = [line for line in annual.lines if line.plan and line not in monthly.lines]
    for line in monthly.lines:
        own = [other for other in waiting if other.plan == line.plan]
        waiting = [other for other in waiting if other not in own]
        yield line._replace(billing="monthly") if own else line
        yield from (other._replace(billing="annually") for other in own)
    yield from waiting


def _billed(offer: Offer, other_position: Page, billing: Billing) -> Offer:
    """Return an offer with the billing of its switch's position, if the other position has another price."""
    others = {other.amount for other in other_position.offers if other.plan == offer.plan}
    if offer.amount and others and offer.amount not in others:
        return offer.model_copy(update={"billing": billing})
    return offer
