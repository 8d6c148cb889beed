"""Takes snapshots of invented pages, with no server."""

from datetime import date, timedelta
from pathlib import Path

from rivalbrief.sources.pages.page import read_watched_page
from rivalbrief.sources.pages.snapshots import with_snapshot

CASES = Path(__file__).with_name("page_cases")
PRICING = "https://nw.example/pricing"


def watched_history(*pages, url=PRICING, history=None):
    """Return the history after one snapshot a week, from 8 March 2026."""
    for week, html in enumerate(pages):
        day = date(2026, 3, 8) + timedelta(weeks=week)
        history = with_snapshot(history, read_watched_page(html, url), "Northwind", day, day)
    return history


def plans(**prices):
    """Return a pricing page with a card for each plan."""
    card = '<div class="plan"><h3>{}</h3><p class="price">{}</p><ul><li>Live tracking</li></ul></div>'
    return f"<main><h1>Pricing</h1><div>{''.join(card.format(*plan) for plan in prices.items())}</div></main>"
