"""Live news with no key: competitors' own feeds, industry feeds, and a news search's feed."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache, partial
from hashlib import sha256
from typing import NamedTuple
from urllib.parse import quote

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.report import GDELT_CREDIT
from rivalbrief.domain.scope import Competitor, Window, slugify
from rivalbrief.net.addresses import name_address, origin_of, summarise_addresses
from rivalbrief.net.fetch import Fetched, Fetcher
from rivalbrief.net.retry import Breaker, Once
from rivalbrief.sources.articles import Mentions
from rivalbrief.sources.feeds.apis import (
    GDELT_MOST_RESULTS,
    GDELT_PAUSE,
    GitHub,
    gdelt_address,
    is_gdelt,
    read_gdelt_results,
    releases_feed,
    repository_at,
)
from rivalbrief.sources.feeds.reader import (
    CROWDED,
    UNREAD,
    FeedReader,
    FeedStore,
    FeedUpdate,
    FeedWarning,
    WatchedFeed,
    begins_after,
    read_feed,
    summarise_warnings,
)
from rivalbrief.sources.feeds.sitemap import is_sitemap, news_pages, read_new_pages
from rivalbrief.sources.jobs.boards import board_in
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.sources.rss import Feed, Item, NoFeed, advertised_feeds
from rivalbrief.sources.webpage import parse_html
from rivalbrief.text.hosts import host_of
from rivalbrief.workspace.folder import Workspace


class FeedNews(NamedTuple):
    """One feed's articles about one competitor, and what shows later that it has no others."""

    results: Results
    fingerprint: str
    """A digest of the feed's reply. Empty where the items come from elsewhere, as with a sitemap."""
    next_item: date | None
    """The first day after the window that has an item."""
    first_arrival: date
    """The earliest day of an item that appeared since the feed was last read, or else the last day."""


class _FeedSource(Source):
    """The base of both feed sources. It reads each address once per run, when it is first needed."""

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        mentions = Mentions(competitors)
        self._workspace = workspace
        self._fetcher = fetcher
        self._reader = FeedReader(fetcher, mentions, workspace.settings.sources.follow_links)
        self._updates: Once[FeedUpdate] = Once()
        self._warnings: list[FeedWarning] = []
        self._names_in = cache(mentions.names_in)
        self._watched = set(competitors)

    def doubts(self) -> list[str]:
        """Return the warnings about feeds that may not show all the news."""
        return summarise_warnings(self._warnings)

    def _update(
        self, watched: WatchedFeed, load: Callable[[Sequence[Item]], Feed], window: Window
    ) -> FeedUpdate:
        """Read a feed, unless this run has already read it, and collect its warnings."""

        def read() -> FeedUpdate:
            update = self._reader.read(watched, load, window)
            self._warnings += update.warnings
            return update

        return self._updates.get(watched.address, read)

    def _results(self, updates: Sequence[FeedUpdate], competitor: Competitor, window: Window) -> Results:
        """Select the feeds' articles that name the competitor and are in the window or undated."""
        names_in = self._names_in if competitor in self._watched else Mentions([competitor]).names_in
        articles = (item.article for update in updates for item in update.items)
        current = (
            article for article in articles if article.published is None or article.published in window
        )
        documents = [
            article.document(self.name) for article in current if competitor.name in names_in(article)
        ]
        fault = next((update.fault for update in updates if update.fault), None)
        return Results(documents, [gap for update in updates for gap in update.gaps], fault)


class Feeds(_FeedSource):
    """The source that reads the watchlist's feeds and the industry feeds of `sources.feeds`."""

    name = "feeds"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        super().__init__(workspace, competitors, fetcher)
        self._industry = workspace.settings.sources.feeds
        self._listed_by: dict[str, list[Competitor]] = defaultdict(list)
        for competitor in competitors:
            for address in dict.fromkeys(competitor.feeds):
                self._listed_by[address].append(competitor)
        addresses = [*self._industry, *self._listed_by]
        self._github = GitHub(workspace) if any(map(repository_at, addresses)) else None
        self.address = summarise_addresses(addresses)
        self.setting = "sources.feeds" if self._industry else ""
        self._replies: Once[Fetched] = Once()
        self._fingerprints: dict[str, str] = {}

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the competitor has feeds of its own, or there are industry feeds."""
        return bool(self._industry or competitor.feeds)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Return the window's articles about the competitor, from its own feeds and the industry feeds."""
        updates = [self._read(address, window) for address in self.addresses_of(competitor)]
        results = self._results(updates, competitor, window)
        starts = [day for update in updates if (day := begins_after(update.items, window))]
        if starts and len(starts) == len(updates):
            return replace(results, unreached=f"Its feeds go back only to {min(starts)}.")
        return results

    def addresses_of(self, competitor: Competitor) -> list[str]:
        """Return the addresses of the competitor's own feeds, and then of the industry feeds."""
        return list(dict.fromkeys([*competitor.feeds, *self._industry]))

    def news(
        self, address: str, competitor: Competitor, window: Window, reach: Window, *, unless: str
    ) -> FeedNews | None:
        """Return one feed's articles about a competitor, or None if its reply has the fingerprint `unless`.

        The articles are those of `window`. Teasers are completed for all the days of `reach`.
        """
        if unless:
            with suppress(ServiceError):  # reading it reports the failure
                if _fingerprint(self._reply(address)) == unless:
                    return None
        update = self._read(address, reach)
        days = (item.article.published for item in update.items)
        next_item = min((day for day in days if day and day > window.end), default=None)
        arrivals = (item.article.published or window.end for item in update.arrived)
        first_arrival = min([window.end, *(day for day in arrivals if day in window)])
        return FeedNews(
            self._results([update], competitor, window),
            self._fingerprints.get(address, ""),
            next_item,
            first_arrival,
        )

    def close(self) -> None:
        """Close the connection to GitHub, if there is one."""
        if self._github:
            self._github.close()

    def _shown(self, address: str) -> str:
        """Return a feed's name in messages."""
        if competitors := self._listed_by.get(address):
            return name_address(address, f"{competitors[0].name}'s feeds", competitors[0].feeds)
        return name_address(address, "sources.feeds", self._industry)

    def _reply(self, address: str) -> Fetched:
        return self._replies.get(address, lambda: self._fetcher.get(address, self._shown(address)))

    def _read(self, address: str, window: Window) -> FeedUpdate:
        competitors, shown = self._listed_by.get(address, []), self._shown(address)
        host = host_of(address) or host_of(f"//{address}")
        name = f"{slugify(host)}-{self._workspace.address_key(address)}"
        watched = WatchedFeed(address, shown, FeedStore(self._workspace, name), competitors)
        return self._update(watched, partial(self._load, watched, name, window), window)

    def _load(self, watched: WatchedFeed, name: str, window: Window, stored: Sequence[Item]) -> Feed:
        """Fetch an address as a feed. It may be a feed, a repository, a sitemap or a page that has a feed."""
        address, shown = watched.address, watched.shown
        if self._github and (repository := repository_at(address)):
            return self._github.releases(repository, shown)
        if "sec.gov/cgi-bin/" in address.lower():
            raise ValueError("the SEC's robots.txt forbids this feed; use the watchlist's column cik instead")
        reply = self._reply(address)
        if is_sitemap(reply.body):
            skipped_path = self._workspace.state / "sitemaps" / f"{name}.json"
            pages = news_pages(reply.body, self._fetcher, shown)
            feed, problems = read_new_pages(pages, stored, self._fetcher, window, skipped_path)
            if problems:
                self._warnings.append(FeedWarning(UNREAD, f"{shown} ({'; '.join(problems[-3:])})"))
            return feed
        if reply.body.lstrip().startswith(b"["):
            return releases_feed(reply.json())
        try:
            feed = read_feed(reply)
            self._fingerprints[address] = _fingerprint(reply)
            return feed
        except NoFeed as error:
            if board_in(address) or b'"jobs"' in reply.body[:100]:
                raise ValueError("it is a job board, which belongs in the watchlist's column jobs") from None
            if not (error.is_page and (links := advertised_feeds(parse_html(reply.text()), reply.url))):
                raise
        return read_feed(self._fetcher.get(links[0], f"{shown}, the feed that it advertises"))


def _fingerprint(reply: Fetched) -> str:
    return sha256(reply.body).hexdigest()[:16]


class SearchFeed(_FeedSource):
    """The source that searches for news through the address template in `sources.search_feed`.

    Every competitor's search goes to that one service, so it is given up once it refuses or is down.
    """

    name = "search-feed"
    setting = "sources.search_feed"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        super().__init__(workspace, competitors, fetcher)
        self._template = workspace.settings.sources.search_feed
        self._shown = name_address(self._template, self.setting)
        self._breaker = Breaker(workspace.settings.limits)
        self._gdelt = is_gdelt(self._template)
        self._service = Fetcher(workspace, [self._template], pause=GDELT_PAUSE) if self._gdelt else fetcher
        self.address = origin_of(self._template)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Fetch and store the search's results, and return the window's articles about the competitor."""
        if self._gdelt:
            try:
                address = gdelt_address(self._template, competitor, window)
            except ValueError as error:
                return Results([], [f"{self._shown}: {error}"], "rejected")
        else:
            words = quote(query.strip() or competitor.name, safe="", errors="ignore")
            address = self._template.replace("{query}", words)
        store = FeedStore(self._workspace, f"search-{competitor.slug}")
        request = partial(self._request, address, competitor.name)
        watched = WatchedFeed(address, self._shown, store, search=True)
        update = self._update(watched, lambda _: self._breaker.call(request, time.sleep), window)
        return self._results([update], competitor, window)

    def doubts(self) -> list[str]:
        """Return the feed warnings, and the credit to GDELT if that was the service."""
        warnings = super().doubts()
        if self._gdelt:
            warnings.append(GDELT_CREDIT)
        return warnings

    def close(self) -> None:
        """Close the connection to GDELT, if that was the service."""
        if self._gdelt:
            self._service.close()

    def _request(self, address: str, company: str) -> Feed:
        reply = self._service.get(address, self._shown, conditional=False, retry=False)
        if not self._gdelt:
            try:
                return read_feed(reply)
            except NoFeed as error:  # such as a robot check, which every other search would meet too
                raise ServiceError(f"{self._shown}: {error}", "garbage", retry_after=float("inf")) from None
        feed = read_gdelt_results(reply, self._shown)
        if len(feed.items) >= GDELT_MOST_RESULTS:
            self._warnings.append(FeedWarning(CROWDED, company))
        return feed
