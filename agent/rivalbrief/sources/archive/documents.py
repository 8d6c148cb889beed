"""Reads articles from prose: one from a Markdown or text file, and one from each section of a document."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import PurePosixPath

import yaml

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents import DocumentSection, read_document
from rivalbrief.files.reading import Warn
from rivalbrief.net.secrets import article_address
from rivalbrief.sources import FIELDS
from rivalbrief.sources.archive.records import Entry
from rivalbrief.sources.articles import Article, article_from, field_key, is_field
from rivalbrief.sources.webpage import dateline
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import plain_text
from rivalbrief.text.sentences import sentence_spans

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_LABEL = re.compile(r"[-*_ ]*([A-Za-z][A-Za-z _]{1,20}?)[*_]*:[*_]*[ \t]+(\S.*)")
_ADDRESS = re.compile(r"https?://[^\s<>\]]*[^\s<>\])]")
_OTHER_LABELS = ("source", "author", "by", "from", "to", "tags")
_LONGEST_FIRST_LINE = 250

_LONGEST_TITLE = 200
_LONGEST_FRAME = 600  # characters around a digest's articles that are only its heading and footer
_DATED_PARAGRAPHS = 6  # a page or a slide may give its date within this many paragraphs


def read_prose(text: str, where: str) -> Article:
    """Read Markdown or plain text as one article. Raises ValueError.

    The title, date and address come from the front matter or the first lines.
    """
    fields: dict[str, object] = {}
    if front := _FRONT_MATTER.match(text):
        fields, text = _front_matter(front[1]), text[front.end() :]
    lines = text.strip().splitlines()
    top = 0
    while top < len(lines) and _take_head_line(lines[top].strip(), lines[top + 1 : top + 2], fields):
        top += 1
    body = "\n".join(lines[top:])
    if address := _ADDRESS.search(str(fields.get("source", ""))):
        fields.setdefault("url", address[0])
    fields.setdefault("title", re.sub(r"[-_]+", " ", PurePosixPath(where.removesuffix(".gz")).stem))
    article = article_from(fields | {"text": body}, where)
    return article._replace(published=article.published or dateline(body[:200].partition("\n")[0]))


def read_document_articles(data: bytes, where: str, warn: Warn) -> Iterator[Entry]:
    """Yield an article for each section of a Word, PDF, PowerPoint or email file.

    A file that cannot be read is a warning. The day on which it was saved is never used as its news' date,
    and a colleague's comment on a forwarded email is left out.
    """
    try:
        sections = read_document(data, where, warn).sections
    except InputError as error:
        warn(str(error))
        return
    sections = [section for section in sections if not section.comment]
    if not sections:
        warn(f"{where} holds only a colleague's comment, and not the message that it passes on.")
        return
    day = (None if sections[0].standalone else _stated_day(sections[0])) or date_in_name(where)
    articles = [article for section in sections for article in _articles(section, where, day)]
    if not any(article.published for article in articles):
        warn(f"{where} states no date, so it is in no brief. Put one in its name, as in 2026-03-16-report.")
    yield from enumerate(articles, 1)


def message_articles(sections: Iterable[DocumentSection], where: str) -> Iterator[Entry]:
    """Yield an article for each Slack message, numbered from 1."""
    return enumerate((_article(section, where, None) for section in sections), 1)


def _front_matter(text: str) -> dict[str, object]:
    """Parse front matter into text fields. Invalid YAML, such as a title with a colon, is split by line."""
    try:
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        values = None
    if not isinstance(values, dict):
        values = {label[1]: label[2].strip("\"' ") for label in map(_LABEL.match, text.splitlines()) if label}
    return {field_key(name): value for name, value in values.items() if isinstance(value, str)}


def _take_head_line(line: str, following: list[str], fields: dict[str, object]) -> bool:
    """Put a line's title, date or address into `fields`. Return False if the line begins the body."""
    label = _LABEL.fullmatch(line)
    name = field_key(label[1]) if label else ""
    if not line.strip("=-*_ "):
        return True
    if label and (name in _OTHER_LABELS or (is_field(name) and name not in FIELDS["text"])):
        address = _ADDRESS.search(label[2]) if name in FIELDS["url"] else None
        value = address[0] if address else label[2].strip("*_ ")
        fields.setdefault("title" if name in FIELDS["title"] else name, value)
    elif _ADDRESS.fullmatch(line.strip("<>")):
        fields.setdefault("url", line.strip("<>"))
    elif len(line) < 45 and (day := dateline(line)):
        fields.setdefault("createdat", day)  # the date field of lowest priority, so a labelled one wins
    elif line.startswith("#") or _looks_like_title(line, following):
        title = line.lstrip("# ")
        title = plain_text(title) if "<" not in title else title
        return fields.setdefault("title", title) == title
    else:
        return False
    return True


def _looks_like_title(line: str, following: list[str]) -> bool:
    return (
        len(line) <= _LONGEST_FIRST_LINE
        and not dateline(line)
        and not any(next_line[:1].islower() for next_line in following)
    )


def _articles(section: DocumentSection, where: str, day: date | None) -> Iterator[Article]:
    """Yield a section's one article or, for a digest of alerts, each article that it lists."""
    whole = _article(section, where, day)
    if not section.digest:
        yield whole
        return
    for number, (title, text, link) in enumerate(section.digest.excerpts, 1):
        place = f"{whole.url}{'&' if section.anchor else '#'}article={number}"
        address = article_address(link) if link else ""
        yield whole._replace(url=address or place, title=title, text=text)
    if len(section.digest.rest) > _LONGEST_FRAME:
        yield whole._replace(text=section.digest.rest)


def _article(section: DocumentSection, where: str, day: date | None) -> Article:
    """Build the article for a section. `day` is used if the section has no date of its own."""
    url = f"{where}#{section.anchor}" if section.anchor else where
    title, text = section.title, section.text
    if section.sent and not title:
        title = next((text[start:end] for start, end in sentence_spans(text[:_LONGEST_TITLE])), "")
    elif not title:
        _, title, text, *_ = read_prose(text, where)
    return Article(url, title, text, section.sent or _stated_day(section) or day, plain=True)


def _stated_day(section: DocumentSection) -> date | None:
    head = [section.title, *section.text.split("\n\n", _DATED_PARAGRAPHS)[:_DATED_PARAGRAPHS]]
    return next(filter(None, (dateline(line[:200].removeprefix("Date: ")) for line in head)), None)
