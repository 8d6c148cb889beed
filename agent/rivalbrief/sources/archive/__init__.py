"""The local archive: a source that searches every news file under `data/news/`."""

import math
import sqlite3
import threading
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from functools import lru_cache
from heapq import nlargest
from itertools import islice
from typing import TypeVar

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Progress
from rivalbrief.files.folders import TeamFile
from rivalbrief.sources.archive.formats import is_feed_history
from rivalbrief.sources.archive.index import Index
from rivalbrief.sources.articles import Mentions
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.text.names import words
from rivalbrief.text.words import STOPWORDS
from rivalbrief.workspace.folder import Workspace

T = TypeVar("T")

_MAX_WARNINGS = 20
_MOST_SCANNED = 50_000  # the newest articles of a window
_OPENING, _TERM_LENGTH = 3_000, 6  # characters


class Archive(Source):
    """The source that searches the workspace's news files, through their SQLite index. Thread-safe."""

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
        self._reset_caches()
        self._gaps = self._read(self._index.failures)
        self.warnings = _capped(list(dict.fromkeys(self._read(self._index.problems))))
        visible = (file for file in files if audience == "internal" or not file.internal)
        self._has_team_files = not all(map(is_feed_history, visible))

    def search(self, competitor: Competitor, query: str, window: Window) -> Results:
        """Return every article in the window, or undated, that may be about the competitor.

        The query is not used, since ranking comes later.
        """
        documents = self._read(lambda: list(map(self._document, self._article_numbers(competitor, window))))
        return Results(_distinct(documents), self._gaps)

    def covers(self, competitor: Competitor) -> bool:
        """Return whether the archive holds any file besides the saved history of competitors' feeds."""
        return self._has_team_files

    def doubts(self) -> list[str]:
        """Return the warnings about files and lines that could not be read."""
        return self.warnings

    @property
    def count(self) -> int:
        """The number of articles that the audience may see."""
        return self._read(self._index.count)

    def newest(self, until: date) -> date | None:
        """Return the last day up to `until` that has an article, so ignoring any misdated into the future."""
        return max(self._index.days(Window(start=date.min, end=until)), default=None)

    def keeps_internal(self, evidence: Evidence) -> bool:
        """Return whether an article that was once cited now lies under a folder named `internal`."""
        return self._read(lambda: self._index.is_internal(evidence.published, evidence.url, evidence.title))

    def team_texts(self) -> list[str]:
        """Return the text of the team's own articles, such as mail and chat, whatever the audience."""
        return self._read(self._index.team_texts)

    def mentions(self, competitor: Competitor, window: Window | None = None) -> bool:
        """Return whether any article, of the window or else of any date, may be about the competitor."""
        days = window or Window(start=date.min, end=date.max)
        return bool(self._read(lambda: self._article_numbers(competitor, days)))

    def closest(self, queries: Sequence[str], window: Window, most: int) -> list[Document]:
        """Return, for each query, the window's `most` articles that best share its words, oldest first.

        Rare words count for more, and only an article's opening is read. A window with no more than `most`
        articles is returned whole.
        """
        return _distinct(self._read(lambda: list(map(self._document, self._closest(queries, window, most)))))

    def close(self) -> None:
        """Close the index."""
        self._index.close()

    def _article_numbers(self, competitor: Competitor, window: Window) -> list[int]:
        if competitor not in self._matches:
            self._matches[competitor] = _Matches([competitor])
        matches = self._matches[competitor]
        days = [*self._index.days(window), None]
        return [number for day in days for number in matches.on(day, competitor.name, self._index)]

    def _closest(self, queries: Sequence[str], window: Window, most: int) -> list[int]:
        terms = [_terms(query) - _terms(" ".join(STOPWORDS)) for query in queries]
        wanted = set[str]().union(*terms)
        newest_first = (
            pair for day in self._index.days(window)[::-1] for pair in self._index.published_on(day)
        )
        held = {
            number: wanted & _terms(f"{article.title} {article.text[:_OPENING]}")
            for number, article in islice(newest_first, _MOST_SCANNED)
        }
        if len(held) <= most:
            return list(held)
        counts = Counter(term for found in held.values() for term in found)
        rarity = {term: math.log(1 + len(held) / count) ** 2 for term, count in counts.items()}
        chosen: set[int] = set()
        for query in terms:
            scores = {
                number: math.fsum(map(rarity.__getitem__, query & found)) for number, found in held.items()
            }
            chosen.update(number for number in nlargest(most, scores, scores.__getitem__) if scores[number])
        return sorted(chosen)

    def _reset_caches(self) -> None:
        self._matches = dict.fromkeys(self._competitors, _Matches(self._competitors))
        self._document = lru_cache(maxsize=2048)(self._index.document)

    def _read(self, query: Callable[[], T]) -> T:
        """Run a query on the index. If it meets damage, rebuild the index and run it again."""
        with self._lock:
            try:
                return query()
            except sqlite3.DatabaseError:
                self._index.rebuild()
                self._reset_caches()
                return query()


class _Matches:
    """Finds which articles name which competitors. Each day's articles are scanned once, on first use."""

    def __init__(self, competitors: Sequence[Competitor]) -> None:
        self._mentions = Mentions(competitors)
        self._days: dict[date | None, dict[str, list[int]]] = {}

    def on(self, day: date | None, name: str, index: Index) -> list[int]:
        """Return the numbers of the articles of a day, or of no date for None, that name a competitor."""
        if day not in self._days:
            found = defaultdict(list)
            for number, article in index.published_on(day):
                for named in self._mentions.names_in(article):
                    found[named].append(number)
            self._days[day] = found
        return self._days[day].get(name, [])


def _terms(text: str) -> set[str]:
    """Return the first letters of a text's words, which stand in for stems and are far quicker to find."""
    return {word[:_TERM_LENGTH] for word in set(words(text))}


def _distinct(documents: Sequence[Document]) -> list[Document]:
    """Keep one copy of an article that several files hold, preferring a public one, then a newsroom's."""
    best_last = sorted(documents, key=lambda document: (not document.internal, bool(document.owner)))
    kept = {document.id: document for document in best_last}.values()
    return sorted(kept, key=lambda document: (document.published or date.max, document.url, document.id))


def _capped(problems: list[str]) -> list[str]:
    if (more := len(problems) - _MAX_WARNINGS) <= 0:
        return problems
    return [*problems[:_MAX_WARNINGS], f"data/news: {more:,} more problems like these."]
