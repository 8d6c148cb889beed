"""An article as a file or a service gives it, before its markup is cleaned."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.sources import FIELDS
from rivalbrief.text.dates import DateOrder, parse_date
from rivalbrief.text.hosts import host_of, is_within
from rivalbrief.text.markup import one_line, paragraphs, plain_text, plain_title, without_markup
from rivalbrief.text.names import NameIndex


class Article(NamedTuple):
    url: str
    title: str
    text: str
    published: date | None
    language: str = ""
    owner: str = ""
    plain: bool = False
    """Title and text are known to hold no markup, so that a `<p>` in them is what the reader saw."""

    def document(self, source: str, internal: bool = False) -> Document:
        return Document(
            url=one_line(self.url),
            title=one_line(self.title) if self.plain else plain_title(self.title),
            text=paragraphs(self.text) if self.plain else plain_text(self.text),
            published=self.published,
            source=source,
            internal=internal,
            owner=self.owner,
            language=re.split("[-_]", self.language.lower())[0],
        )


def article_from(
    record: object, fallback_url: str = "", *, order: DateOrder | None = None, strict_date: bool = True
) -> Article:
    """Reads a JSON object or a table's row. Raises ValueError with the cause.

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
    return re.sub(r"[\W_]+", "", name.casefold())


def is_field(name: str) -> bool:
    return any(field_key(name) in names for names in FIELDS.values())


def written_date(record: object) -> str:
    return _field(_by_key(record), "published") if isinstance(record, Mapping) else ""


def date_or_none(written: str) -> date | None:
    """For dates that the user cannot fix. The search reports what it drops for having none."""
    try:
        return _read_date(written, None)
    except ValueError:
        return None


_read_date = lru_cache(maxsize=4096)(parse_date)


def _by_key(record: Mapping[object, object]) -> dict[str, object]:
    return {field_key(str(name)): value for name, value in record.items()}


def _field(values: Mapping[str, object], field: str) -> str:
    for name in FIELDS[field]:
        value = values.get(name)
        if isinstance(value, list) and all(isinstance(part, str) for part in value):
            value = "\n\n".join(value)
        if isinstance(value, str | int | float | date) and (text := str(value).strip()):
            return text if text.isascii() else text.encode(errors="replace").decode()  # half an emoji
    return ""


# Which watched companies an article may be about.


class Mentions:
    def __init__(self, competitors: Sequence[Competitor]) -> None:
        self._index = NameIndex(competitors)
        self._domains = [(each.domain, each.name) for each in competitors if each.domain]
        self._owners: dict[str, set[str]] = {}

    def names_in(self, article: Article) -> set[str]:
        """The competitors that it names, and the one whose newsroom or site it came from.

        What a newsroom announces is its owner's doing, so it counts for another only if the title names them.
        """
        text = article.title if article.owner else f"{article.title}\n{article.text}"
        host = host_of(article.url)
        if host not in self._owners:
            self._owners[host] = {name for domain, name in self._domains if is_within(host, domain)}
        named = self._index.names_in(text if article.plain else without_markup(text))
        return named | self._owners[host] | ({article.owner} - {""})
