"""Asks the live sources for the public articles that no look has judged and no brief has dealt with.

Nothing here loads a model or imports the code that researches, since most looks find nothing.
"""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import date, timedelta

from rivalbrief.domain.errors import explain
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.domain.state import Progress
from rivalbrief.models.budget import RunBudget
from rivalbrief.sources.feeds import Feeds
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.sources.registry import open_sources
from rivalbrief.store.alerts import LONGEST_WAIT, Watched, WatchRecord
from rivalbrief.store.state import State
from rivalbrief.workspace.folder import Workspace

FRESH_CHANGE = timedelta(2)  # how long before the first look a page may have changed, and still be news


@dataclass
class Collected:
    """What one look got from one competitor's sources."""

    competitor: Competitor
    documents: dict[str, Document] = field(default_factory=dict)
    """The new articles, by id."""
    sources: dict[str, Watched] = field(default_factory=dict)
    """What to record of the sources that answered, once the articles are judged."""
    gaps: list[str] = field(default_factory=list)
    first_looks: int = 0
    """How many of the sources had never been looked at."""
    is_covered: bool = False


def collect(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    record: WatchRecord,
    day: date,
    *,
    search: bool,
    progress: Progress,
) -> list[Collected]:
    """Return what is new in each competitor's sources on a day. Searches are made only with `search`."""
    with open_sources(workspace, competitors, audience="external", progress=progress, live=True) as sources:
        asked = [source for source in sources.news if search or not _is_a_search(source)]
        collector = _Collector(workspace, asked, record, day)
        collected = []
        pool = ThreadPoolExecutor(workspace.settings.limits.concurrency)
        try:
            for found in pool.map(collector.collect, sorted(competitors, key=lambda rival: rival.tier)):
                collected.append(found)
                progress("Looking", len(collected), len(competitors))
        finally:
            pool.shutdown(cancel_futures=True)
    if with_news := [found for found in collected if found.documents]:
        rivals = [found.competitor for found in with_news]
        memories = State(workspace).recall(competitors, day + timedelta(2), day - LONGEST_WAIT, rivals)
        for found in with_news:
            for document_id in memories[found.competitor.slug].documents & found.documents.keys():
                del found.documents[document_id]
    return collected


def _is_a_search(source: Source) -> bool:
    """Return whether a source makes a request to one service for every competitor, or costs credits."""
    return bool(source.web_search or source.credits or source.name == "search-feed")


class _Collector:
    """Collects for one competitor at a time, from many threads. It only reads the record."""

    def __init__(
        self, workspace: Workspace, sources: Sequence[Source], record: WatchRecord, day: date
    ) -> None:
        self._workspace, self._record, self._day = workspace, record, day
        # The archive comes last, since it also holds the items of the feeds.
        self._sources = sorted(sources, key=lambda source: source.name == "archive")
        self._window = Window(start=day - LONGEST_WAIT, end=day)
        self._budget = RunBudget(workspace.settings.limits)
        if any(source.web_search for source in sources):
            from rivalbrief.search.competitor import SourceClient

            self._client = SourceClient(sources, workspace.settings, responses=None)

    def collect(self, competitor: Competitor) -> Collected:
        """Ask each of a competitor's sources. A failure is that source's gap alone."""
        found = Collected(competitor)
        for source in self._sources:
            if not source.covers(competitor):
                continue
            found.is_covered = True
            try:
                self._budget.limit.check({})
                if isinstance(source, Feeds):
                    self._read_feeds(source, found)
                else:
                    key = source.name
                    if key == "pages":  # a page that is added may be a changelog, full of old entries
                        key += self._workspace.address_key(" ".join(sorted(competitor.pages)))
                    self._take(found, key, self._search(source, competitor), self._day)
            except Exception as error:
                found.gaps.append(f"{source.name}: {explain(error)}")
        return found

    def _read_feeds(self, feeds: Feeds, found: Collected) -> None:
        """Take the items of each feed of a competitor, unless the feed is as it was when last judged."""
        # A teaser's article is fetched only when its item is first seen, so reach as far as a brief would.
        late = timedelta(self._workspace.settings.research.late_days)
        reach = Window(start=self._window.start - late, end=self._day)
        for address in feeds.addresses_of(found.competitor):
            key = f"feed {self._workspace.address_key(address)}"
            known = self._record.sources.get(f"{found.competitor.slug} {key}")
            is_due = not known or self._day >= (known.next_item or date.max)
            fingerprint = known.fingerprint if known and not is_due else ""
            if news := feeds.news(address, found.competitor, self._window, reach, unless=fingerprint):
                watched = self._take(found, key, news.results, news.first_arrival)
                if watched and not news.results.gaps:
                    watched.fingerprint, watched.next_item = news.fingerprint, news.next_item

    def _search(self, source: Source, competitor: Competitor) -> Results:
        if not source.web_search:
            return source.search(competitor, f"{competitor.name} news", self._window)
        from rivalbrief.search.outgoing import web_query
        from rivalbrief.search.scope import Scope

        scope = Scope(competitor, self._window, self._window, "external")
        budget = self._budget.for_competitor(competitor.name)
        return self._client.ask(source, scope, web_query(competitor, "news"), budget)[0]

    def _take(self, found: Collected, key: str, results: Results, first_day: date) -> Watched | None:
        """Add a source's new articles to `found`. Returns what will be recorded of the source, if anything.

        At the source's first look, what it published before `first_day` is old. A look that fails is not
        the first, since the old articles are yet to come.
        """
        slug = found.competitor.slug
        known = self._record.sources.get(f"{slug} {key}")
        since = min(known.since, self._day) if known else first_day
        earliest = since
        if key == "archive":
            earliest = max([since, *self._first_days_of_feeds(found)])
        seen = self._record.seen.get(slug, {})
        for document in results.documents:
            oldest = max(self._window.start, since - FRESH_CHANGE if document.change else earliest)
            is_recent = document.published and oldest <= document.published <= self._day
            if is_recent and document.is_public and document.id not in seen:
                found.documents.setdefault(document.id, document)
        found.gaps += results.gaps
        if results.gaps and not known:
            return None
        found.first_looks += not known
        return found.sources.setdefault(f"{slug} {key}", Watched(since=since))

    def _first_days_of_feeds(self, found: Collected) -> Iterator[date]:
        for address in (*found.competitor.feeds, *self._workspace.settings.sources.feeds):
            key = f"{found.competitor.slug} feed {self._workspace.address_key(address)}"
            if watched := found.sources.get(key) or self._record.sources.get(key):
                yield watched.since
