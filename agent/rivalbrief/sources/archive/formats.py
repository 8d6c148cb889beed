"""Reads the articles of one news file, in any of the archive's formats."""

import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path, PurePosixPath

from pydantic import Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Frozen, is_internal
from rivalbrief.files.documents import DOCUMENTS, save_as
from rivalbrief.files.documents.messages import MOST_FILES, is_directory, is_slack, read_slack
from rivalbrief.files.folders import TeamFile, team_files
from rivalbrief.files.reading import (
    MAX_BYTES,
    MEGABYTE,
    Warn,
    as_utf8,
    check_size,
    decode,
    read_bytes,
    suffix_of,
    unzip,
)
from rivalbrief.sources.archive.documents import read_messages, read_parts, read_prose
from rivalbrief.sources.archive.records import LARGEST_ARTICLE, Entry, read_json, read_table
from rivalbrief.sources.rss import parse_feed
from rivalbrief.sources.webpage import read_page
from rivalbrief.store.records import Record, load_record
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import one_line
from rivalbrief.workspace.folder import Workspace

# Finds the news files of a workspace, and the folders that have lost theirs.


FOLDERS = "news-folders.json"


class NewsFolder(Frozen):
    internal: bool
    sample: str
    """The name of one of its files, by which it is known again if it is moved."""
    empty: bool = False
    gone: date | None = None


class NewsFolders(Record):
    """The folders that have held files. A drive that is not mounted looks like an empty folder."""

    folders: dict[str, NewsFolder] = Field(default_factory=dict)


def news_files(workspace: Workspace) -> list[TeamFile]:
    """With each folder that is empty or gone, whose reading then fails and so is a gap."""
    files = team_files(workspace.root, workspace.news)
    path = workspace.state / FOLDERS
    record = load_record(path, NewsFolders, "a news folder that is empty now is then not missed")
    present = _folders_of([file for file in files if not is_feed_history(file)])
    absent = _absent(record.folders, present, workspace.root, {file.path.name for file in files})
    if present | absent != record.folders:
        NewsFolders(folders=present | absent).save(path)
    listed = {file.name for file in files}
    return files + [
        TeamFile(workspace.root / name, name, folder.internal)
        for name, folder in absent.items()
        if name not in listed and str(PurePosixPath(name).parent) not in absent
    ]


def is_feed_history(file: TeamFile) -> bool:
    """Whether rivalbrief wrote it, from the competitors' feeds."""
    return PurePosixPath(file.name).match("data/news/feeds/*.jsonl")


def _folders_of(files: list[TeamFile]) -> dict[str, NewsFolder]:
    """A folder is internal if all its files are. One that holds only a broken link holds something."""
    folders: dict[str, NewsFolder] = {}
    for file in sorted(files, key=lambda file: file.internal):
        for parent in map(str, PurePosixPath(file.name).parents[:-2]):
            if parent not in folders:
                folders[parent] = NewsFolder(internal=file.internal, sample=file.path.name)
    return folders


def _absent(
    known: dict[str, NewsFolder], present: dict[str, NewsFolder], root: Path, names: set[str]
) -> dict[str, NewsFolder]:
    """An empty folder is missed until it is filled or removed, and one that was deleted for a day."""
    absent = {}
    for name, folder in known.items():
        if name in present or folder.sample in names:
            continue
        if (root / name).is_symlink() or (root / name).exists() or str(PurePosixPath(name).parent) in absent:
            absent[name] = folder.model_copy(update={"empty": True})
        elif not folder.empty and folder.gone in (None, date.today()):
            absent[name] = folder.model_copy(update={"gone": date.today()})
    return absent


NamedEncoding = Callable[[str], str | None]
"""Gives the encoding that the settings name for a path in the workspace."""

LINES = (".jsonl", ".ndjson")
TABLES = (".csv", ".tsv", ".xlsx")
PROSE = (".md", ".markdown", ".txt")
PAGES = (".html", ".htm", ".xhtml")
FEEDS = (".xml", ".rss", ".atom", ".rdf")
KNOWN = (*LINES, *TABLES, *PROSE, *PAGES, *FEEDS, *DOCUMENTS, ".json")
LARGEST_FEED = 64 * MEGABYTE


def can_resume(file: TeamFile, size: int) -> bool:
    """Whether it is a file to which lines are appended."""
    return file.path.suffix.lower() in LINES and size <= MAX_BYTES and file.path.is_file()


def read_news(file: TeamFile, encoding: NamedEncoding, after_line: int = 0) -> Iterator[Entry]:
    """Each article, or the warning in its place. Raises InputError if the file as a whole is unreadable."""
    if not file.path.is_file():
        raise InputError(f"{file.name} {_why_no_file(file)}")
    warnings: list[str] = []
    if suffix_of(file.name) == ".zip":
        for name, data in unzip(read_bytes(file.path, file.name), file.name, most=MOST_FILES):
            if is_internal(name) and not file.internal:
                raise InputError(f"{file.name} holds a folder that is not for every audience. Unpack it.")
            where = f"{file.name}/{one_line(str(name))}"
            yield from _read(data, where, encoding(where) or encoding(file.name), warnings.append, 0)
    elif suffix_of(file.name) in KNOWN:
        data = read_bytes(file.path, file.name)
        yield from _read(data, file.name, encoding(file.name), warnings.append, after_line)
    else:
        warnings.append(_unknown(file.name))
    yield from ((0, warning) for warning in dict.fromkeys(warnings))


def _why_no_file(file: TeamFile) -> str:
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
        f"remove the folder or .rivalbrief/{FOLDERS}."
    )


def _unknown(name: str) -> str:
    formats = save_as(name) or "JSON lines, CSV, Markdown, text, HTML, RSS, Word or PDF"
    return f"{name} was not read. Save it as {formats}."


def _read(data: bytes, where: str, encoding: str | None, warn: Warn, after_line: int) -> Iterator[Entry]:
    suffix = suffix_of(where)
    if suffix not in KNOWN:
        warn(_unknown(where))
    elif suffix in TABLES:
        yield from read_table(data, where, encoding, warn)
    elif suffix in (*LINES, ".json"):
        yield from _read_json(as_utf8(data, where, encoding, warn), where, warn, after_line)
    elif not data.strip():
        warn(f"{where} is empty.")
    elif suffix in DOCUMENTS:
        yield from read_parts(data, where, warn)
    elif suffix in FEEDS:
        check_size(len(data), where, LARGEST_FEED)
        yield from _read_feed(decode(data, where, encoding, warn), where)
    else:
        check_size(len(data), where, LARGEST_ARTICLE)
        yield from _read_text(decode(data, where, encoding, warn), where, warn)


def _read_json(data: bytes, where: str, warn: Warn, after_line: int = 0) -> Iterator[Entry]:
    head = data[:MEGABYTE].decode(errors="replace")
    if is_slack(head):
        messages = read_slack(data.decode(errors="replace"), where)
        return (entry for entry in read_messages(messages, where) if entry[0] > after_line)
    if is_directory(head, where):
        return iter(())
    return read_json(data, where, after_line, warn)


def _read_text(text: str, where: str, warn: Warn) -> Iterator[Entry]:
    if re.match(r'\s*\{\s*"', text):
        yield from _read_json(text.encode(), where, warn)
        return
    try:
        article = read_page(text, where) if suffix_of(where) in PAGES else read_prose(text, where)
    except ValueError as error:
        raise InputError(f"{where} cannot be read: {error}.") from None
    yield 1, article._replace(published=article.published or date_in_name(where))


def _read_feed(text: str, where: str) -> Iterator[Entry]:
    try:
        # Editors change a file's encoding and leave its declaration, so the bytes decide.
        feed = parse_feed(text.strip().encode(), where, "application/xml; charset=utf-8")
    except ValueError as error:
        raise InputError(f"{where} cannot be read: {error}.") from None
    yield from enumerate((item.article for item in feed.items), 1)
    if not feed.complete:
        raise InputError(f"{where} is cut short after {len(feed.items)} items. Save it again.")
