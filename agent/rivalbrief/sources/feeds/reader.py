"""Brings one feed's part of the archive up to date."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.addresses import site_of, without_parameters_of
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.articles import Article
from rivalbrief.sources.feeds.coverage import TEASERS, Doubt, about_coverage, about_owner
from rivalbrief.sources.feeds.newsroom import is_newsroom
from rivalbrief.sources.feeds.store import Store, unseen
from rivalbrief.sources.mentions import Mentions
from rivalbrief.sources.rss import Feed, Item
from rivalbrief.sources.webpage import read_page
from rivalbrief.text.mentions import words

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
