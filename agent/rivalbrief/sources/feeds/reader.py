"""Brings one feed's part of the archive up to date."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from itertools import groupby
from typing import NamedTuple

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import origin_of, site_of, without_parameters_of
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources import NEWSROOM
from rivalbrief.sources.articles import Article, Mentions
from rivalbrief.sources.feeds.store import Store, unseen
from rivalbrief.sources.rss import Feed, Item
from rivalbrief.sources.webpage import read_page
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.names import name_forms, words

# Why a feed that answered may still not show all the news.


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


# Tells a company's own newsroom, where "we" is the company, from somebody else's feed about it.


SEARCH = re.compile(r"[?&](q|query|search|keywords?)=|/search\b|/alerts/", re.IGNORECASE)
ABOUT = re.compile(r"/(tags?|topics?|r|compan(y|ies))/", re.IGNORECASE)


def is_newsroom(competitor: Competitor, address: str, feed: Feed) -> bool:
    """It is if it lies on the company's site, or if its title is the company's name and little else."""
    if feed.whole:
        return True
    if SEARCH.search(address):
        return False
    if origin_of(address) in map(origin_of, competitor.pages) and not competitor.domain:
        return True
    sites = Counter(host_of(item.article.url) for item in feed.items)
    main = [host for host, count in sites.items() if count > len(feed.items) / 2]
    names = [words(form) for form in name_forms(competitor)]
    if any(
        _is_own_site(host, competitor.domain, names) for host in (host_of(address), host_of(feed.link), *main)
    ):
        return True
    title = words(feed.title)
    named = any(set(name) <= set(title) for name in names if name)
    others = (
        {word for word in title if not word.isdecimal()}
        - NEWSROOM
        - set(words(competitor.name)).union(*names)
    )
    return named and not others and bool(main) and not ABOUT.search(address)


def _is_own_site(host: str, domain: str, names: list[list[str]]) -> bool:
    """acme.com, blog.acme.dev, acme.substack.com and, for "Acme AI", acme.ai."""
    if is_within(host, domain):
        return True
    labels = host.replace("-", "").split(".")
    return any("".join(name) in (*labels[:-1], "".join(labels[-2:])) for name in names if name)


TEASER = 600  # characters; an item with less text has its article fetched
MOST_LINKS = 20  # followed for one feed in one run
MOST_SEARCH_LINKS = 5  # fewer for a search: there is one for each competitor, all on one host


class FeedUpdate(NamedTuple):
    items: list[Item]
    """All that the feed has ever shown us."""
    gaps: list[str]
    fault: Fault | None
    doubts: list[Doubt]


class Subscription(NamedTuple):
    address: str
    shown: str
    """What messages call it."""
    store: Store
    rows: Sequence[Competitor] = ()
    """The competitors that list it."""
    search: bool = False


class FeedReader:
    def __init__(self, fetcher: Fetcher, mentions: Mentions, follow_links: bool) -> None:
        self._fetcher = fetcher
        self._mentions = mentions
        self._follow_links = follow_links

    def read(
        self, subscription: Subscription, load: Callable[[Sequence[Item]], Feed], window: Window
    ) -> FeedUpdate:
        """`load` is given the history. If it fails, the history still counts, beside the gap."""
        address, shown, store, rows, search = subscription
        stored: list[Item] = []
        doubts: list[Doubt] = []
        fault = None
        try:
            stored = store.load()
            feed = load(stored)
            owner = next((row.name for row in rows if is_newsroom(row, address, feed)), "")
            new = unseen([_without_keys(item, address) for item in feed.items], stored)
            if not (search or feed.whole):
                doubts += about_coverage(shown, feed, new, stored, window)
            if len(rows) == 1 and not owner:
                doubts += about_owner(shown, feed, rows[0], self._mentions)
            if self._follow_links and not feed.whole:
                teasers = self._teasers(new, feed, owner, window)
                full, cause = self._with_articles(
                    teasers[: MOST_SEARCH_LINKS if search else MOST_LINKS], feed
                )
                doubts += (
                    [Doubt(TEASERS, f"{shown} ({len(teasers) - len(full)}, as {cause})")] if cause else []
                )
                new = [full.get(item, item) for item in new]
            stored = store.add(new, owner if rows and feed.items else None)
            gaps = [] if feed.complete else [f"{shown}: the feed is cut short"]
        except (ServiceError, InputError) as error:
            gaps, fault = [str(error)], error.fault
        except ValueError as error:
            gaps = [f"{shown}: {error}"]
        except OSError as error:
            gaps = [f"{shown}: its items cannot be stored in data/news/feeds: {error.strerror}"]
        return FeedUpdate(stored, gaps, fault, doubts)

    def _teasers(self, new: Sequence[Item], feed: Feed, owner: str, window: Window) -> list[Item]:
        """Only a teaser about a watched company, from the window or later, is worth a request."""
        links = Counter(item.article.url.partition("#")[0] for item in feed.items)
        teasers = [
            item
            for item in new
            if len(item.article.text) < TEASER
            and links[item.article.url] == 1
            and item.article.url != feed.link
            and (item.article.published or date.max) >= window.start
            and (owner or self._mentions.names_in(item.article))
        ]
        return sorted(teasers, key=lambda item: abs((item.article.published or date.min) - window.end))

    def _with_articles(self, teasers: Sequence[Item], feed: Feed) -> tuple[dict[Item, Item], str]:
        """The teasers whose articles could be read, and why the first of the others could not."""
        full, cause = {}, ""
        for item in teasers:
            try:
                full[item] = Item(item.guid, self._article_behind(item.article, feed.sighted))
            except (ServiceError, ValueError) as error:
                cause = cause or str(error)
                if isinstance(error, ServiceError) and error.fault in ("timeout", "rate-limited"):
                    break
        return full, cause

    def _article_behind(self, teaser: Article, sighted: bool) -> Article:
        page = read_page(self._fetcher.get_link(teaser.url).text(), teaser.url)
        title = set(words(teaser.title))
        if len(title & set(words(f"{page.title} {page.text}"))) < 0.7 * len(title):
            raise ValueError(f"{site_of(teaser.url)} shows another page, such as a login")
        repeated = " ".join(words(teaser.text)[:8]) in " ".join(words(page.text))
        text = page.text if repeated else f"{teaser.text}\n\n{page.text}"
        published = (page.published if sighted else teaser.published) or teaser.published or page.published
        return teaser._replace(text=max(text, teaser.text, key=len), published=published)


def _without_keys(item: Item, address: str) -> Item:
    """A private feed may repeat its own key in each link."""
    guid, url = (without_parameters_of(address, each) for each in (item.guid, item.article.url))
    return Item(guid, item.article._replace(url=url))
