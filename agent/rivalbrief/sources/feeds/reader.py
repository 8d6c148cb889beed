"""Brings one feed's part of the archive up to date."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.articles import Article
from rivalbrief.sources.feeds.newsroom import host_of, is_newsroom
from rivalbrief.sources.feeds.store import Store, unseen
from rivalbrief.sources.mentions import Mentions, words
from rivalbrief.sources.rss import Feed, Item, parse_feed
from rivalbrief.sources.webpage import read_page
from rivalbrief.workspace.folder import Workspace

TEASER = 600  # characters; an item with less text has its article fetched
MOST_LINKS = 20  # followed for one feed in one run
FULL_FEED = 10  # a feed with this many items may have dropped older ones
ABANDONED = timedelta(days=180)


class Reading(NamedTuple):
    articles: list[Article]
    """All that the feed has ever shown us."""
    gaps: list[str]


class FeedReader:
    def __init__(
        self, workspace: Workspace, fetcher: Fetcher, mentions: Mentions, warnings: list[str]
    ) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._mentions = mentions
        self._warnings = warnings

    def read(
        self,
        address: str,
        store: Store,
        window: Window,
        rows: Sequence[Competitor] = (),
        search: bool = False,
    ) -> Reading:
        """`rows` are the competitors that list it. If it fails, its history still counts, beside the gap."""
        shown = self._workspace.redact(address)
        stored: list[Item] = []
        try:
            stored = store.load()
            reply = self._fetcher.get(address, conditional=not search)
            feed = parse_feed(reply.body, self._workspace.redact(reply.url), reply.content_type)
            owner = next((row.name for row in rows if is_newsroom(row, address, feed)), "")
            new = unseen(feed.items, stored)
            if not search:
                self._warnings += [
                    f"The feed {shown} {doubt}" for doubt in _doubts(feed, new, stored, window)
                ]
            if not owner:
                self._warn_of_strangers(shown, feed, rows)
            if self._workspace.settings.sources.follow_links:
                new = self._with_articles(new, feed, owner, window, shown)
            stored = store.add(new, owner if rows and feed.items else None)
            gaps = [] if feed.complete else [f"{shown}: the feed is cut short"]
        except (ServiceError, InputError) as error:
            gaps = [self._workspace.redact(str(error))]
        except ValueError as error:
            gaps = [f"{shown}: {error}"]
        except OSError as error:
            gaps = [f"{shown}: its items cannot be stored in data/news/feeds: {error.strerror}"]
        return Reading([item.article for item in stored], gaps)

    def _warn_of_strangers(self, shown: str, feed: Feed, rows: Sequence[Competitor]) -> None:
        named = (
            {name for item in feed.items for name in self._mentions.names_in(item.article)} if rows else set()
        )
        if len(rows) == 1 and feed.items and rows[0].name not in named:
            self._warnings.append(
                f"No item of {shown} names {rows[0].name}, and it does not look like its own newsroom. "
                f"If it is, put {host_of(feed.items[0].article.url)} in the row's domain."
            )

    def _with_articles(
        self, new: list[Item], feed: Feed, owner: str, window: Window, shown: str
    ) -> list[Item]:
        """Only a teaser about a watched company, from the window or later, is worth a request."""
        links = Counter(item.article.url.partition("#")[0] for item in feed.items)
        teasers = [
            item
            for item in new
            if len(item.article.text) < TEASER
            and links[item.article.url] == 1
            and (item.article.published or date.max) >= window.start
            and (owner or self._mentions.names_in(item.article))
        ]
        teasers.sort(key=lambda item: abs((item.article.published or date.min) - window.end))
        full, failures = {}, []
        for item in teasers[:MOST_LINKS]:
            try:
                full[item] = Item(item.guid, self._article_behind(item.article))
            except (ServiceError, ValueError) as error:
                failures.append(str(error))
                if isinstance(error, ServiceError) and error.fault in ("timeout", "rate-limited"):
                    break
        if missing := len(teasers) - len(full):
            cause = failures[0] if failures else f"at most {MOST_LINKS} articles are fetched"
            self._warnings.append(f"The feed {shown} has {missing} new items with only a teaser ({cause}).")
        return [full.get(item, item) for item in new]

    def _article_behind(self, teaser: Article) -> Article:
        page = read_page(self._fetcher.get_link(teaser.url).text(), teaser.url)
        title = set(words(teaser.title))
        if len(title & set(words(f"{page.title} {page.text}"))) < 0.7 * len(title):
            raise ValueError(f"{teaser.url} shows another page, such as a login")
        repeated = " ".join(words(teaser.text)[:8]) in " ".join(words(page.text))
        text = page.text if repeated else f"{teaser.text}\n\n{page.text}"
        return teaser._replace(
            text=max(text, teaser.text, key=len), published=teaser.published or page.published
        )


def _doubts(feed: Feed, new: Sequence[Item], stored: Sequence[Item], window: Window) -> list[str]:
    """Why a feed that answered may still not show all the news."""
    days = [item.article.published for item in feed.items if item.article.published]
    known = [item.article.published for item in stored if item.article.published]
    if days and max(days) < window.end - ABANDONED:
        return [f"has had nothing new since {max(days)}. Check whether it has moved."]
    covered = max(known, default=window.end - timedelta(days=6))
    if len(new) == len(feed.items) and len(days) >= FULL_FEED and min(days) > covered:
        return [f"reaches back only to {min(days)}, so earlier items may be missing."]
    return []
