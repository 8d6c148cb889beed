"""The local archive: every news file under `data/news/`."""

import sqlite3
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from typing import TypeVar

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress
from rivalbrief.files.folders import TeamFile
from rivalbrief.sources.archive.formats import is_feed_history
from rivalbrief.sources.archive.index import Index
from rivalbrief.sources.articles import Mentions
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.workspace.folder import Workspace

T = TypeVar("T")

MOST_WARNINGS = 20


class Matches:
    """Which articles name which of some competitors. Each day's text is read once, when first asked for."""

    def __init__(self, competitors: Sequence[Competitor]) -> None:
        self._mentions = Mentions(competitors)
        self._days: dict[date | None, dict[str, list[int]]] = {}

    def on(self, day: date | None, name: str, index: Index) -> list[int]:
        if day not in self._days:
            found = defaultdict(list)
            for number, article in index.published_on(day):
                for named in self._mentions.names_in(article):
                    found[named].append(number)
            self._days[day] = found
        return self._days[day].get(name, [])


class Archive(Source):
    name = "archive"

    def __init__(
        self,
        workspace: Workspace,
        files: Sequence[TeamFile],
        competitors: Sequence[Competitor],
        audience: Audience,
        progress: Progress,
    ) -> None:
        self.address = str(workspace.news)
        self._competitors = competitors
        self._lock = threading.Lock()
        self._index = Index(workspace.cache, files, workspace.settings.encodings, audience, progress)
        self._forget()
        self._gaps = self._read(self._index.failures)
        self.warnings = _capped(self._read(self._index.problems))
        visible = (file for file in files if audience == "internal" or not file.internal)
        self._for_all = not all(map(is_feed_history, visible))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Everything of the window, or without a date, that may be about the company. Ranking comes later."""
        documents = self._read(lambda: [self._document(n) for n in self._numbers(competitor, window)])
        return Results(_distinct(documents), self._gaps)

    def covers(self, competitor: Competitor) -> bool:
        return self._for_all

    def doubts(self) -> list[str]:
        return self.warnings

    @property
    def count(self) -> int:
        return self._read(self._index.count)

    def newest(self, until: date) -> date | None:
        """The last day that has an article. One misdated into the future does not count."""
        return max(self._index.days(Window(start=date.min, end=until)), default=None)

    def keeps_internal(self, evidence: Evidence) -> bool:
        """Whether an article that was once cited now lies under a folder named `internal`."""
        return self._read(lambda: self._index.is_internal(evidence.published, evidence.url, evidence.title))

    def mentions(self, competitor: Competitor) -> bool:
        """Whether any article may be about the company."""
        everything = Window(start=date.min, end=date.max)
        return bool(self._read(lambda: self._numbers(competitor, everything)))

    def close(self) -> None:
        self._index.close()

    def _numbers(self, competitor: Competitor, window: Window) -> list[int]:
        if competitor not in self._matches:
            self._matches[competitor] = Matches([competitor])
        matches = self._matches[competitor]
        days = [*self._index.days(window), None]
        return [number for day in days for number in matches.on(day, competitor.name, self._index)]

    def _forget(self) -> None:
        self._matches = dict.fromkeys(self._competitors, Matches(self._competitors))
        self._document = lru_cache(maxsize=2048)(self._index.document)

    def _read(self, reading: Callable[[], T]) -> T:
        """Damage can lie in any page of the cache, so any reading may have to rebuild it."""
        with self._lock:
            try:
                return reading()
            except sqlite3.DatabaseError:
                self._index.rebuild()
                self._forget()
                return reading()


def _distinct(documents: Sequence[Document]) -> list[Document]:
    """One of each article that several files hold: a public copy if any, and then a newsroom's."""
    best_last = sorted(documents, key=lambda each: (not each.internal, bool(each.owner)))
    kept = {document.id: document for document in best_last}.values()
    return sorted(kept, key=lambda each: (each.published or date.max, each.url, each.id))


def _capped(problems: list[str]) -> list[str]:
    if (more := len(problems) - MOST_WARNINGS) <= 0:
        return problems
    return [*problems[:MOST_WARNINGS], f"data/news: {more:,} more problems like these."]
