"""Reads articles from Word, PDF, PowerPoint, email and Slack files: one for each part that can be cited."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from pathlib import PurePosixPath

import yaml

from rivalbrief.domain.errors import InputError
from rivalbrief.files.documents import DocumentSection, read_document
from rivalbrief.files.reading import Warn
from rivalbrief.sources import FIELDS
from rivalbrief.sources.archive.records import Entry
from rivalbrief.sources.articles import Article, article_from, field_key, is_field
from rivalbrief.sources.webpage import dateline
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import plain_text
from rivalbrief.text.sentences import sentence_spans

# Reads one article from a Markdown or text file.


FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.{0,20000}?)\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
LABEL = re.compile(r"[-*_ ]*([A-Za-z][A-Za-z _]{1,20}?)[*_]*:[*_]*[ \t]+(\S.*)")
ADDRESS = re.compile(r"https?://[^\s<>\]]*[^\s<>\])]")
OTHER_LABELS = ("source", "author", "by", "from", "to", "tags")
LONGEST_FIRST_LINE = 250


def read_prose(text: str, where: str) -> Article:
    """Title, date and address come from front matter or from the first lines. Raises ValueError."""
    fields: dict[str, object] = {}
    if front := FRONT_MATTER.match(text):
        fields, text = _front_matter(front[1]), text[front.end() :]
    lines = text.strip().splitlines()
    top = 0
    while top < len(lines) and _take(lines[top].strip(), lines[top + 1 : top + 2], fields):
        top += 1
    body = "\n".join(lines[top:])
    if address := ADDRESS.search(str(fields.get("source", ""))):
        fields.setdefault("url", address[0])
    fields.setdefault("title", re.sub(r"[-_]+", " ", PurePosixPath(where.removesuffix(".gz")).stem))
    article = article_from(fields | {"text": body}, where)
    return article._replace(published=article.published or dateline(body[:200].partition("\n")[0]))


def _front_matter(text: str) -> dict[str, object]:
    """Every value stays text. A colon in a title is no valid YAML, but common, so such lines are split."""
    try:
        values = yaml.load(text, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        values = None
    if not isinstance(values, dict):
        values = {label[1]: label[2].strip("\"' ") for label in map(LABEL.match, text.splitlines()) if label}
    return {field_key(name): value for name, value in values.items() if isinstance(value, str)}


def _take(line: str, following: list[str], fields: dict[str, object]) -> bool:
    """Moves a line of the article's head into `fields`. False where the body begins."""
    label = LABEL.fullmatch(line)
    name = field_key(label[1]) if label else ""
    if not line.strip("=-*_ "):
        return True
    if label and (name in OTHER_LABELS or (is_field(name) and name not in FIELDS["text"])):
        address = ADDRESS.search(label[2]) if name in FIELDS["url"] else None
        value = address[0] if address else label[2].strip("*_ ")
        fields.setdefault("title" if name in FIELDS["title"] else name, value)
    elif ADDRESS.fullmatch(line.strip("<>")):
        fields.setdefault("url", line.strip("<>"))
    elif len(line) < 45 and (day := dateline(line)):
        fields.setdefault("createdat", day)  # the weakest name, so that a stated date wins
    elif line.startswith("#") or _stands_alone(line, following):
        title = line.lstrip("# ")
        title = plain_text(title) if "<" not in title else title
        return fields.setdefault("title", title) == title
    else:
        return False
    return True


def _stands_alone(line: str, following: list[str]) -> bool:
    return (
        len(line) <= LONGEST_FIRST_LINE
        and not dateline(line)
        and not any(each[:1].islower() for each in following)
    )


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
