"""Why a feed that answered may still not show all the news."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.sources.mentions import Mentions
from rivalbrief.sources.rss import Feed, Item
from rivalbrief.text.hosts import host_of

SILENT = "Feeds that have long been silent, and may have moved"
SHORT = "Feeds that do not reach back far enough, so that items may be missing"
STRANGERS = "Feeds that never name their competitor and do not look like its own newsroom"
TEASERS = "Feeds with new items of which only the teaser could be read"
CROWDED = "Competitors with more news than one search returns, so that some is missing"
UNREAD = "Sitemaps with news pages that were not read"

FULL_FEED = 10  # a feed with this many items may have dropped older ones
ABANDONED = timedelta(days=180)
MOST_NAMED = 5


class Doubt(NamedTuple):
    kind: str
    case: str


def about_coverage(
    shown: str, feed: Feed, new: Sequence[Item], stored: Sequence[Item], window: Window
) -> list[Doubt]:
    days = [item.article.published for item in feed.items if item.article.published]
    known = [item.article.published for item in stored if item.article.published]
    if days and max(days) < window.end - ABANDONED:
        return [Doubt(SILENT, f"{shown} (nothing new since {max(days)})")]
    if len(days) < FULL_FEED:
        return []
    rolled_over = known and len(new) == len(feed.items) and min(days) > max(known)
    if rolled_over or min(days + known) > window.end - timedelta(days=6):
        return [Doubt(SHORT, f"{shown} (only to {min(days)})")]
    return []


def about_owner(shown: str, feed: Feed, row: Competitor, mentions: Mentions) -> list[Doubt]:
    if not feed.items or any(row.name in mentions.names_in(item.article) for item in feed.items):
        return []
    site = host_of(feed.items[0].article.url)
    return [Doubt(STRANGERS, f"{shown} (if it is, give {row.name} the domain {site})")]


def summarise(doubts: Sequence[Doubt]) -> list[str]:
    """One warning of each kind, however long the watchlist."""
    warnings = []
    for kind, group in groupby(sorted(doubts), lambda doubt: doubt.kind):
        cases = [doubt.case for doubt in group]
        more = f"; and {len(cases) - MOST_NAMED} more" if len(cases) > MOST_NAMED else ""
        warnings.append(f"{kind}: {'; '.join(cases[:MOST_NAMED])}{more}.")
    return warnings


def begins_after(items: Sequence[Item], window: Window) -> date | None:
    """The day of the oldest item, if a feed that drops old ones has shown nothing from before it."""
    days = [item.article.published for item in items if item.article.published]
    return min(days) if len(days) >= FULL_FEED and min(days) > window.end else None
