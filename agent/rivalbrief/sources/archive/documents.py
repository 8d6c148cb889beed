"""Reads articles from Word, PDF, PowerPoint, email and Slack files: one for each part that can be cited."""

from collections.abc import Iterable, Iterator
from datetime import date

from rivalbrief.domain.errors import InputError
from rivalbrief.sources.archive.prose import read_prose
from rivalbrief.sources.archive.records import Entry
from rivalbrief.sources.articles import Article
from rivalbrief.sources.webpage import dateline
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.decoding import Warn
from rivalbrief.text.documents import DocumentSection, read_document
from rivalbrief.text.sentences import sentence_spans

LONGEST_TITLE = 200
HEAD = 6  # paragraphs, among which a page or a slide may give its date


def read_parts(data: bytes, where: str, warn: Warn) -> Iterator[Entry]:
    """The day on which a file was saved is no date of its news, so it is never used."""
    try:
        sections = read_document(data, where, warn).sections
    except InputError as error:
        warn(str(error))
        return
    day = _stated_day(sections[0]) or date_in_name(where)
    articles = [_article(section, where, day) for section in sections]
    if not any(article.published for article in articles):
        warn(f"{where} states no date, so it is in no brief. Put one in its name, as in 2026-03-16-report.")
    yield from enumerate(articles, 1)


def read_messages(sections: Iterable[DocumentSection], where: str) -> Iterator[Entry]:
    return enumerate((_article(section, where, None) for section in sections), 1)


def _article(section: DocumentSection, where: str, day: date | None) -> Article:
    url = f"{where}#{section.anchor}" if section.anchor else where
    title, text = section.title, section.text
    if section.sent and not title:
        title = next((text[start:end] for start, end in sentence_spans(text[:LONGEST_TITLE])), "")
    elif not title:
        _, title, text, *_ = read_prose(text, where)
    return Article(url, title, text, section.sent or _stated_day(section) or day, plain=True)


def _stated_day(section: DocumentSection) -> date | None:
    head = [section.title, *section.text.split("\n\n", HEAD)[:HEAD]]
    return next(filter(None, (dateline(line[:200].removeprefix("Date: ")) for line in head)), None)
