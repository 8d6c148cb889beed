"""Reads articles from the records of files and services, and finds the watched companies they concern."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources import FIELDS
from rivalbrief.text.dates import DateOrder, parse_date
from rivalbrief.text.hosts import bare_domain, host_of
from rivalbrief.text.markup import (
    one_line,
    paragraphs,
    plain_text,
    plain_title,
    without_footers,
    without_markup,
)
from rivalbrief.text.names import NameIndex

_read_date = lru_cache(maxsize=4096)(parse_date)


class Article(NamedTuple):
    """An article as a file or a service gives it, before its markup is cleaned."""

    url: str
    title: str
    text: str
    published: date | None
    language: str = ""
    owner: str = ""
    plain: bool = False
    """Whether title and text are known to hold no markup, so that a `<p>` in them is what the reader saw."""

    def document(self, source: str, internal: bool = False) -> Document:
        """Convert the article to a `Document` with plain title and text, and no feed footer."""
        return Document(
            url=one_line(self.url),
            title=one_line(self.title) if self.plain else plain_title(self.title),
            text=without_footers(paragraphs(self.text) if self.plain else plain_text(self.text)),
            published=self.published,
            source=source,
            internal=internal,
            owner=self.owner,
            language=re.split("[-_]", self.language.lower())[0],
        )


class Mentions:
    """Finds the watched companies that an article may be about, by their names and by their sites."""

    def __init__(self, competitors: Sequence[Competitor]) -> None:
        self._index = NameIndex(competitors)
        self._by_domain: dict[str, list[str]] = defaultdict(list)
        for rival in competitors:
            if domain := bare_domain(rival.domain):
                self._by_domain[domain].append(rival.name)

    def names_in(self, article: Article) -> set[str]:
        """Return the competitors that an article names, and the one whose newsroom or site it came from.

        What a newsroom announces is its owner's doing, so it counts for another company only if the title
        names that company.
        """
        text = article.title if article.owner else f"{article.title}\n{article.text}"
        named = self._index.names_in(text if article.plain else without_markup(text))
        if article.owner:
            named.add(article.owner)
        labels = host_of(article.url).split(".")
        for start in range(len(labels)):
            named.update(self._by_domain.get(".".join(labels[start:]), ()))
        return named


def article_from(
    record: object, fallback_url: str = "", *, order: DateOrder | None = None, strict_date: bool = True
) -> Article:
    """Read an article from a JSON object or a table's row, or raise ValueError with the cause.

    Without `strict_date`, a date that cannot be read leaves the article undated.
    """
    if not isinstance(record, Mapping):
        raise ValueError("expected an object with url, title, published and text")
    values = _by_key(record)
    title, text = _field(values, "title"), _field(values, "text")
    if not (title or text):
        raise ValueError('it has neither "title" nor "text"')
    if not (url := _field(values, "url") or fallback_url):
        raise ValueError('it has no "url"')
    written = _field(values, "published")
    published = _read_date(written, order) if strict_date else date_or_none(written)
    language, owner = _field(values, "language"), _field(values, "owner")
    return Article(url, title, text, published, language, owner, plain=values.get("plain") is True)


@lru_cache(maxsize=4096)
def field_key(name: str) -> str:
    """Return a field's name in lower case, with only its letters and digits."""
    return re.sub(r"[\W_]+", "", name.casefold())


def is_field(name: str) -> bool:
    """Return whether a key or a column heading is a known name for one of an article's fields."""
    return any(field_key(name) in names for names in FIELDS.values())


def written_date(record: object) -> str:
    """Return a record's publication date as it is written, or an empty string."""
    return _field(_by_key(record), "published") if isinstance(record, Mapping) else ""


def date_or_none(written: str) -> date | None:
    """Read a date, or return None if it is unreadable or ambiguous.

    This is for dates that the user cannot fix. The search reports the articles that it drops for having none.
    """
    try:
        return _read_date(written, None)
    except ValueError:
        return None


def _by_key(record: Mapping[object, object]) -> dict[str, object]:
    return {field_key(str(name)): value for name, value in record.items()}


def _field(values: Mapping[str, object], field: str) -> str:
    """Return the first value that a record has under any of a field's names, as text."""
    for name in FIELDS[field]:
        value = values.get(name)
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            value = "\n\n".join(value)
        if isinstance(value, str | int | float | date) and (text := str(value).strip()):
            return text if text.isascii() else text.encode(errors="replace").decode()  # half an emoji
    return ""
