"""Brings one feed's part of the archive up to date."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from rivalbrief.domain.errors import Fault, InputError, ServiceError
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.fetch import Fetcher
from rivalbrief.sources.articles import Article
from rivalbrief.sources.feeds.coverage import TEASERS, Doubt, about_coverage, about_owner, summarise
from rivalbrief.sources.feeds.newsroom import is_newsroom
from rivalbrief.sources.feeds.store import Store, unseen
from rivalbrief.sources.mentions import Mentions, words
from rivalbrief.sources.rss import Feed, Item, parse_feed
from rivalbrief.sources.webpage import read_page
from rivalbrief.workspace.folder import Workspace

TEASER = 600  # characters; an item with less text has its article fetched
MOST_LINKS = 20  # followed for one feed in one run
MOST_SEARCH_LINKS = 5  # fewer for a search: there is one for each competitor, all on one host


class FeedUpdate(NamedTuple):
    articles: list[Article]
    """All that the feed has ever shown us."""
    gaps: list[str]
    fault: Fault | None


class FeedReader:
    def __init__(self, workspace: Workspace, fetcher: Fetcher, mentions: Mentions) -> None:
        self._workspace = workspace
        self._fetcher = fetcher
        self._mentions = mentions
        self._doubts: list[Doubt] = []

    @property
    def warnings(self) -> list[str]:
        return summarise(self._doubts)

    def read(
        self,
        address: str,
        store: Store,
        window: Window,
        rows: Sequence[Competitor] = (),
        search: bool = False,
    ) -> FeedUpdate:
        """`rows` are the competitors that list it. If it fails, its history still counts, beside the gap."""
        shown = self._workspace.redact(address)
        stored: list[Item] = []
        fault = None
        try:
            stored = store.load()
            reply = self._fetcher.get(address, conditional=not search)
            feed = parse_feed(reply.body, self._workspace.redact(reply.url), reply.content_type)
            owner = next((row.name for row in rows if is_newsroom(row, address, feed)), "")
            new = unseen(feed.items, stored)
            if not search:
                self._doubts += about_coverage(shown, feed, new, stored, window)
            if len(rows) == 1 and not owner:
                self._doubts += about_owner(shown, feed, rows[0], self._mentions)
            if self._workspace.settings.sources.follow_links:
                teasers = self._teasers(new, feed, owner, window)
                full = self._with_articles(teasers, MOST_SEARCH_LINKS if search else MOST_LINKS, shown)
                new = [full.get(item, item) for item in new]
            stored = store.add(new, owner if rows and feed.items else None)
            gaps = [] if feed.complete else [f"{shown}: the feed is cut short"]
        except (ServiceError, InputError) as error:
            gaps, fault = [self._workspace.redact(str(error))], error.fault
        except ValueError as error:
            gaps = [f"{shown}: {error}"]
        except OSError as error:
            gaps = [f"{shown}: its items cannot be stored in data/news/feeds: {error.strerror}"]
        return FeedUpdate([item.article for item in stored], gaps, fault)

    def _teasers(self, new: Sequence[Item], feed: Feed, owner: str, window: Window) -> list[Item]:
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
        return sorted(teasers, key=lambda item: abs((item.article.published or date.min) - window.end))

    def _with_articles(self, teasers: Sequence[Item], most: int, shown: str) -> dict[Item, Item]:
        full, failures = {}, []
        for item in teasers[:most]:
            try:
                full[item] = Item(item.guid, self._article_behind(item.article))
            except (ServiceError, ValueError) as error:
                failures.append(str(error))
                if isinstance(error, ServiceError) and error.fault in ("timeout", "rate-limited"):
                    break
        if failures:
            self._doubts.append(Doubt(TEASERS, f"{shown} ({len(teasers) - len(full)}, as {failures[0]})"))
        return full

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
