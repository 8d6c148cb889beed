"""Keeps one version of each article, where a brief, the archive and the web hold it as edited over time."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from rivalbrief.domain.news import Document
from rivalbrief.search.passages import RivalText
from rivalbrief.text.words import content_words

SHARED_WORDS = 0.6  # of the shorter text, above which it may be a version of the other
EXCERPT = 0.5  # of a version's length, under which a text is a search's excerpt of it, and no edit


class LatestVersions:
    """Each rival's articles, each in its latest version: the last dated, or else the last added."""

    def __init__(self) -> None:
        self._kept: dict[tuple[str, str], RivalText] = {}
        self._at_address: dict[tuple[str, str], list[Document]] = defaultdict(list)
        self._outdated: set[tuple[str, str]] = set()

    def __iter__(self) -> Iterator[RivalText]:
        return iter(self._kept.values())

    def add(self, text: RivalText) -> None:
        """Keep an article in place of its earlier version, unless a later one is kept."""
        rival, new = text.competitor.name, text.document
        if (rival, new.id) in self._kept or self.is_outdated(text):
            return
        neighbours = self._at_address[rival, new.url]
        if old := next((document for document in neighbours if _are_versions(document, new)), None):
            if not _replaces(new, old):
                self._outdated.add((rival, new.id))
                return
            self._outdated.add((rival, old.id))
            neighbours.remove(old)
            del self._kept[rival, old.id]
        neighbours.append(new)
        self._kept[rival, new.id] = text

    def is_outdated(self, text: RivalText) -> bool:
        """Return whether an article gave way to another version of itself."""
        return (text.competitor.name, text.document.id) in self._outdated


def _are_versions(one: Document, other: Document) -> bool:
    """Return whether two documents at one address are one article.

    The address alone does not say so: a mailbox, a watched page and some feeds give one to all their items.
    """
    if any(document.change or not document.is_public for document in (one, other)):
        return False
    if one.title != other.title and one.published != other.published:
        return False
    fewer, more = sorted((content_words(document.text) for document in (one, other)), key=len)
    return not fewer or len(fewer & more) > SHARED_WORDS * len(fewer)


def _replaces(new: Document, old: Document) -> bool:
    """Return whether a version is the one to quote, given one that was added before it."""
    shorter, longer = sorted((new, old), key=lambda document: len(document.text))
    if len(shorter.text) < EXCERPT * len(longer.text):
        return new is longer
    return (new.published or date.min) >= (old.published or date.min)
