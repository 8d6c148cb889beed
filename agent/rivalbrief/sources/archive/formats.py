"""Reads the articles of one news file, in any of the archive's formats."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import is_internal
from rivalbrief.sources.archive.files import NewsFile
from rivalbrief.sources.archive.prose import date_in_name, read_prose
from rivalbrief.sources.archive.records import LARGEST_ARTICLE, Entry, read_json, read_table
from rivalbrief.sources.rss import parse_feed
from rivalbrief.sources.webpage import read_page
from rivalbrief.text.decoding import decode
from rivalbrief.text.files import MAX_BYTES, MEGABYTE, check_size, read_bytes, unzip
from rivalbrief.text.markup import one_line

LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".xlsx")
PROSE = (".md", ".markdown", ".txt")
PAGES = (".html", ".htm", ".xhtml")
FEEDS = (".xml", ".rss", ".atom", ".rdf")
LARGEST_FEED = 64 * MEGABYTE


def can_resume(file: NewsFile, size: int) -> bool:
    """Whether it is a file to which lines are appended."""
    return file.path.suffix.lower() in LINES and size <= MAX_BYTES and file.path.is_file()


def read_news(file: NewsFile, after_line: int = 0) -> Iterator[Entry]:
    """Each article, or the warning in its place. Raises InputError if the file as a whole is unreadable."""
    if file.path.exists() and not (file.path.is_file() or file.path.is_dir()):
        raise InputError(f"{file.name} is a pipe or a device, not a file. Remove it.")
    if file.path.is_dir():
        raise InputError(f"{file.name} cannot be listed. Check its permissions.")
    if _suffix(file.name) not in (*LINES, *TABLES, *PROSE, *PAGES, *FEEDS, ".json", ".zip"):
        yield 0, _unknown(file.name)
    elif _suffix(file.name) == ".zip":
        for name, data in unzip(read_bytes(file.path, file.name), file.name):
            if is_internal(name) and not file.internal:
                raise InputError(f"{file.name} holds a folder that is not for every audience. Unpack it.")
            yield from _read(data, f"{file.name}/{one_line(str(name))}", 0)
    else:
        yield from _read(read_bytes(file.path, file.name), file.name, after_line)


def _suffix(name: str) -> str:
    return PurePosixPath(name.lower().removesuffix(".gz")).suffix


def _unknown(name: str) -> str:
    return f"{name} was not read. Save it as JSON lines, CSV, Markdown, text, HTML, RSS or Atom."


def _read(data: bytes, where: str, after_line: int) -> Iterator[Entry]:
    suffix = _suffix(where)
    if suffix in (*LINES, ".json"):
        yield from read_json(data, where, after_line)
    elif suffix in TABLES:
        yield from read_table(data, where)
    elif not data.strip():
        yield 0, f"{where} is empty."
    elif suffix in FEEDS:
        yield from _read_feed(data, where)
    elif suffix in (*PROSE, *PAGES):
        check_size(len(data), where, LARGEST_ARTICLE)
        text = decode(data, where)
        if re.match(r'\s*\{\s*"', text):
            yield from read_json(data, where, 0)
            return
        try:
            article = read_page(text, where) if suffix in PAGES else read_prose(text, where)
        except ValueError as error:
            raise InputError(f"{where} cannot be read: {error}.") from None
        yield 1, article._replace(published=article.published or date_in_name(where))
    else:
        yield 0, _unknown(where)


def _read_feed(data: bytes, where: str) -> Iterator[Entry]:
    check_size(len(data), where, LARGEST_FEED)
    try:
        # Editors change a file's encoding and leave its declaration, so the bytes decide.
        feed = parse_feed(decode(data, where).strip().encode(), where, "application/xml; charset=utf-8")
    except ValueError as error:
        raise InputError(f"{where} cannot be read: {error}.") from None
    yield from enumerate((item.article for item in feed.items), 1)
    if not feed.complete:
        raise InputError(f"{where} is cut short after {len(feed.items)} items. Save it again.")
