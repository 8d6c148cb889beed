"""Dates the items of a feed that gives no dates, by the day on which each appeared in it."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import takewhile
from pathlib import Path

from rivalbrief.domain.scope import Window
from rivalbrief.sources.rss import Item
from rivalbrief.store.records import Record, load_record

LONGEST_ABSENCE = timedelta(35)  # after this long unread, what is new to us may be old
MOST_UNPLACED = 5  # more new items with no known one below them are a backlog


class _LastRead(Record):
    """The stored day up to which a feed with undated items has been read."""

    day: date | None = None


def without_repeats(new: Sequence[Item], stored: Sequence[Item]) -> list[Item]:
    """Remove the undated items that are stored under another link or guid, or with a date given since."""
    texts = {(item.article.title, item.article.text) for item in stored}
    links = {(item.article.title, item.article.url) for item in stored}

    def is_repeat(item: Item) -> bool:
        article = item.article
        return (article.title, article.text) in texts or (article.title, article.url) in links

    return [item for item in new if item.article.published or not is_repeat(item)]


def arrivals(shown: Sequence[Item], new: Sequence[Item], stored_count: int) -> set[Item]:
    """Return the new items whose place in the feed shows that they were just published.

    Old items appear at the end when a feed is lengthened or a post is deleted. So those below every known
    item count only if they are few, and the feed either grows at its end or has been replaced whole.
    """
    unknown = set(new)
    trailing = set(takewhile(unknown.__contains__, reversed(shown)))
    known_count = len(shown) - len(unknown)
    grows_at_end = trailing == unknown and known_count >= stored_count
    if len(trailing) <= MOST_UNPLACED and (grows_at_end or not known_count):
        return unknown
    return unknown - trailing


def record_reading(path: Path, window: Window) -> date | None:
    """Record that a feed was read for a window, and return the day to give its undated arrivals.

    That is None at the first reading, and after a long absence. It is after the days of earlier readings,
    so that a question about the past cannot put an item where no brief will look.
    """
    today = date.today()
    last = load_record(path, _LastRead, "the feed's new undated items are then missed once").day
    day = min(today, window.end)
    if last is None or day > last:
        _LastRead(day=day).save(path)
    if last is None or day - last > LONGEST_ABSENCE:
        return None
    return min(today, max(day, last + timedelta(1)))
