"""Live news with no key: competitors' own feeds, industry feeds, and a news search's feed."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from urllib.parse import quote

from rivalbrief.domain.scope import Competitor, Window, slugify
from rivalbrief.net.addresses import origin_of, summarise_addresses
from rivalbrief.net.fetch import Fetcher
from rivalbrief.net.once import Once
from rivalbrief.sources.articles import Article
from rivalbrief.sources.feeds.reader import FeedReader, FeedUpdate
from rivalbrief.sources.feeds.store import Store
from rivalbrief.sources.mentions import Mentions
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.text.hosts import host_of
from rivalbrief.workspace.folder import Workspace


class FeedSource(Source):
    """What both kinds share: each address is read once a run, when it is first needed."""

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        mentions = Mentions(competitors)
        self._workspace = workspace
        self._reader = FeedReader(workspace, fetcher, mentions)
        self._readings: Once[FeedUpdate] = Once()
        self._names_in = cache(mentions.names_in)
        self._watched = set(competitors)

    def doubts(self) -> list[str]:
        return self._reader.warnings

    def _results(self, readings: Sequence[FeedUpdate], competitor: Competitor, window: Window) -> Results:
        names_in = self._names_in if competitor in self._watched else Mentions([competitor]).names_in
        articles: Iterable[Article] = (article for reading in readings for article in reading.articles)
        current = (each for each in articles if each.published is None or each.published in window)
        documents = [each.document(self.name) for each in current if competitor.name in names_in(each)]
        fault = next((reading.fault for reading in readings if reading.fault), None)
        return Results(documents, [gap for reading in readings for gap in reading.gaps], fault)


class Feeds(FeedSource):
    name = "feeds"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        super().__init__(workspace, competitors, fetcher)
        self._industry = workspace.settings.sources.feeds
        self._rows: dict[str, list[Competitor]] = defaultdict(list)
        for competitor in competitors:
            for address in dict.fromkeys(competitor.feeds):
                self._rows[address].append(competitor)
        self.address = summarise_addresses([*self._industry, *self._rows])
        self.setting = "sources.feeds" if self._industry else ""

    def covers(self, competitor: Competitor) -> bool:
        return bool(self._industry or competitor.feeds)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        addresses = dict.fromkeys([*competitor.feeds, *self._industry])
        readings = [self._readings.get(each, partial(self._read, each, window)) for each in addresses]
        return self._results(readings, competitor, window)

    def _read(self, address: str, window: Window) -> FeedUpdate:
        # Named without its key, so that the history outlives a change of key.
        site = host_of(address) or host_of(f"//{address}")
        name = f"{slugify(site)}-{self._workspace.address_key(address)}"
        return self._reader.read(address, Store(self._workspace, name), window, self._rows.get(address, ()))


class SearchFeed(FeedSource):
    name = "search-feed"
    setting = "sources.search_feed"

    def __init__(self, workspace: Workspace, competitors: Sequence[Competitor], fetcher: Fetcher) -> None:
        super().__init__(workspace, competitors, fetcher)
        self.address = origin_of(workspace.settings.sources.search_feed)

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        template = self._workspace.settings.sources.search_feed
        address = template.replace(
            "{query}", quote(query.strip() or competitor.name, safe="", errors="ignore")
        )
        store = Store(self._workspace, f"search-{competitor.slug}")
        read = partial(self._reader.read, address, store, window, search=True)
        return self._results([self._readings.get(address, read)], competitor, window)
