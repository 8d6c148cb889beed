"""Lists a workspace's news files, and reads each one with the reader for its type."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path, PurePosixPath

from pydantic import Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Frozen
from rivalbrief.files.documents.slack import (
    is_slack,
    is_slack_directory,
    unpack_without_private_chat,
)
from rivalbrief.files.documents.slack_messages import read_slack
from rivalbrief.files.folders import Member, TeamFile, file_type, team_files, unread_warning
from rivalbrief.files.reading import MAX_BYTES, MEGABYTE, Warn, as_utf8, check_size, decode
from rivalbrief.sources.archive.documents import message_articles, read_document_articles, read_prose
from rivalbrief.sources.archive.records import LARGEST_ARTICLE, Entry, read_json, read_table
from rivalbrief.sources.rss import parse_feed
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.records import Record, load_record
from rivalbrief.text.dates import date_in_name
from rivalbrief.workspace.folder import Workspace

_FOLDERS_FILE = "news-folders.json"

NamedEncoding = Callable[[str], str | None]
"""Gives the encoding that the settings name for a path in the workspace."""

_NEWS_TYPES = (
    "json",
    "json lines",
    "csv",
    "xlsx",
    "other workbook",
    "markdown",
    "text",
    "page",
    "feed",
    "document",
)
_NEWS_FORMATS = "JSON lines, CSV, Markdown, text, HTML, RSS, Word or PDF"
_LARGEST_FEED = 64 * MEGABYTE


class NewsFolder(Frozen):
    """The record of a folder that has held news files."""

    internal: bool
    sample: str
    """The name of one of its files, by which it is recognised if it is moved."""
    empty: bool = False
    gone: date | None = None
    """The day on which it was first found deleted."""


class NewsFolders(Record):
    """The folders that have held news files, kept because an unmounted drive looks like an empty folder."""

    folders: dict[str, NewsFolder] = Field(default_factory=dict)


def news_files(workspace: Workspace) -> list[TeamFile]:
    """List the files under `data/news/`, and record which folders hold them.

    A folder that held files and is empty or gone is listed too. Reading it fails, which makes it a gap.
    """
    files = team_files(workspace.root, workspace.news)
    path = workspace.state / _FOLDERS_FILE
    record = load_record(path, NewsFolders, "a news folder that is empty now is then not missed")
    present = _folders_of([file for file in files if not is_feed_history(file)])
    absent = _absent_folders(record.folders, present, workspace.root, {file.path.name for file in files})
    if present | absent != record.folders:
        NewsFolders(folders=present | absent).save(path)
    listed = {file.name for file in files}
    return files + [
        TeamFile(workspace.root / name, name, folder.internal)
        for name, folder in absent.items()
        if name not in listed and str(PurePosixPath(name).parent) not in absent
    ]


def read_news(file: TeamFile, encoding: NamedEncoding, after_line: int = 0) -> Iterator[Entry]:
    """Yield each article of a news file, or the warning in its place.

    `after_line` is for a file that `can_resume`. Raises InputError if the file as a whole is unreadable.
    """
    if not file.path.is_file():
        raise InputError(f"{file.name} {_why_no_file(file)}")
    warnings: list[str] = []
    faults: list[InputError] = []
    if file_type(file.name) in (*_NEWS_TYPES, "zip"):
        for member in unpack_without_private_chat(file, warnings.append):
            if member.internal and not file.internal:
                raise InputError(f"{file.name} holds a folder that is not for every audience. Unpack it.")
            member_encoding = encoding(member.name) or encoding(file.name)
            try:
                entries = _read(member, member_encoding, warnings.append, after_line)
                yield from _without_undated(entries) if is_feed_history(file) else entries
            except InputError as error:  # the rest of a zip archive is still read
                faults.append(error)
    else:
        warnings.append(unread_warning(file.name, _NEWS_FORMATS))
    yield from ((0, warning) for warning in dict.fromkeys([*warnings, *map(str, faults[1:])]))
    if faults:
        raise faults[0]


def can_resume(file: TeamFile, size: int) -> bool:
    """Return whether a file is uncompressed JSON lines, of which only the appended lines need reading."""
    is_plain_lines = file_type(file.name) == "json lines" and file.path.suffix.lower() != ".gz"
    return is_plain_lines and size <= MAX_BYTES and file.path.is_file()


def is_feed_history(file: TeamFile) -> bool:
    """Return whether a file is one in which rivalbrief saves the items of competitors' feeds."""
    return PurePosixPath(file.name).match("data/news/feeds/*.jsonl")


def _without_undated(entries: Iterator[Entry]) -> Iterator[Entry]:
    """Leave out a feed's undated items, which are stored only to be recognised, and were warned of once."""
    return ((line, found) for line, found in entries if isinstance(found, str) or found.published)


def _folders_of(files: list[TeamFile]) -> dict[str, NewsFolder]:
    """Return the folders that hold these files. A folder is internal if all its files are."""
    folders: dict[str, NewsFolder] = {}
    for file in sorted(files, key=lambda file: file.internal):
        for parent in map(str, PurePosixPath(file.name).parents[:-2]):
            if parent not in folders:
                folders[parent] = NewsFolder(internal=file.internal, sample=file.path.name)
    return folders


def _absent_folders(
    known: dict[str, NewsFolder], present: dict[str, NewsFolder], root: Path, file_names: set[str]
) -> dict[str, NewsFolder]:
    """Return the known folders that have lost their files, unless the files were only moved.

    An empty folder counts until it is filled or removed. A deleted one counts for a day.
    """
    absent = {}
    for name, folder in known.items():
        if name in present or folder.sample in file_names:
            continue
        still_there = (root / name).is_symlink() or (root / name).exists()
        if still_there or str(PurePosixPath(name).parent) in absent:
            absent[name] = folder.model_copy(update={"empty": True})
        elif not folder.empty and folder.gone in (None, date.today()):
            absent[name] = folder.model_copy(update={"gone": date.today()})
    return absent


def _why_no_file(file: TeamFile) -> str:
    """Return why a listed path is not a file, and the remedy, as the rest of a sentence about it."""
    path = file.path
    if path.is_symlink() and not path.exists():
        return "links to a place that is gone. Connect that drive, or remove the link."
    if not path.exists():
        return "held news files, and is gone. If that is meant, it is no gap from tomorrow."
    if not path.is_dir():
        return "is a pipe or a device, not a file. Remove it."
    try:
        next(path.iterdir(), None)
    except OSError:
        return "cannot be listed. Check its permissions."
    return (
        "held news files, and now holds none. Mount its drive or, if that is meant, "
        f"remove the folder or .rivalbrief/{_FOLDERS_FILE}."
    )


def _read(member: Member, encoding: str | None, warn: Warn, after_line: int) -> Iterator[Entry]:
    data, where = member.data, member.name
    kind = file_type(where)
    if kind not in _NEWS_TYPES:
        warn(unread_warning(where, _NEWS_FORMATS))
    elif kind in ("csv", "xlsx", "other workbook"):
        yield from read_table(data, where, encoding, warn)
    elif kind in ("json", "json lines"):
        yield from _read_json(as_utf8(data, where, encoding, warn), member, warn, after_line)
    elif not data.strip():
        warn(f"{where} is empty.")
    elif kind == "document":
        yield from read_document_articles(data, where, warn)
    elif kind == "feed":
        check_size(len(data), where, _LARGEST_FEED)
        yield from _read_feed(decode(data, where, encoding, warn), where)
    else:
        check_size(len(data), where, LARGEST_ARTICLE)
        yield from _read_text(decode(data, where, encoding, warn), member, warn)


def _read_json(data: bytes, member: Member, warn: Warn, after_line: int = 0) -> Iterator[Entry]:
    where = member.name
    head = data[:MEGABYTE].decode(errors="replace")
    if is_slack(head):
        messages = read_slack(data.decode(errors="replace"), where, member.public_channels, warn)
        return (entry for entry in message_articles(messages, where) if entry[0] > after_line)
    if is_slack_directory(head, where):
        return iter(())
    return read_json(data, where, after_line, warn)


def _read_text(text: str, member: Member, warn: Warn) -> Iterator[Entry]:
    """Yield the one article of a page or text file, or the articles of JSON saved under such a name."""
    if re.match(r'\s*\{\s*"', text):
        yield from _read_json(text.encode(), member, warn)
        return
    where = member.name
    try:
        article = read_page(text, where) if file_type(where) == "page" else read_prose(text, where)
    except ValueError as error:
        raise InputError(f"{where} cannot be read: {error}.") from None
    yield 1, article._replace(published=article.published or date_in_name(where))


def _read_feed(text: str, where: str) -> Iterator[Entry]:
    try:
        # Text editors change a file's encoding and leave its declaration, so the bytes decide.
        feed = parse_feed(text.strip().encode(), where, "application/xml; charset=utf-8")
    except ValueError as error:
        raise InputError(f"{where} cannot be read: {error}.") from None
    yield from enumerate((item.article for item in feed.items), 1)
    if not feed.complete:
        raise InputError(f"{where} is cut short after {len(feed.items)} items. Save it again.")
