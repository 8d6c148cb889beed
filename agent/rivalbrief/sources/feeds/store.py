"""Keeps what feeds have published in the archive, since a feed shows only its latest items."""

import json
from collections.abc import Sequence

from filelock import FileLock

from rivalbrief.domain.errors import InputError
from rivalbrief.files.reading import read_text, write_atomically
from rivalbrief.sources.archive.records import FORMAT
from rivalbrief.sources.articles import article_from
from rivalbrief.sources.rss import Item
from rivalbrief.text.hosts import unwrap
from rivalbrief.workspace.folder import Workspace


class Store:
    """One file of JSON lines. An item stays as first seen, so an edit never makes it news again."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._path = workspace.news / "feeds" / f"{name}.jsonl"
        self._name = self._path.relative_to(workspace.root).as_posix()
        self._lock = workspace.cache / "locks" / f"{name}.lock"

    def load(self) -> list[Item]:
        """Raises InputError for a file that is damaged or newer, which is then left untouched."""
        lines = read_text(self._path, self._name).split("\n") if self._path.exists() else []
        return [self._item(line, number) for number, line in enumerate(lines, 1) if line.strip()]

    def add(self, items: Sequence[Item], owner: str | None) -> list[Item]:
        """Everything stored, with these added. All get the `owner`, unless that is None."""
        self._lock.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self._lock):
            stored = self.load()
            kept = [*stored, *unseen(items, stored)]
            if owner is not None:
                kept = [Item(guid, article._replace(owner=owner)) for guid, article in kept]
            if kept != stored:
                write_atomically(self._path, "".join(map(_line, kept)))
            return kept

    def _item(self, line: str, number: int) -> Item:
        place = f"{self._name}, line {number}"
        try:
            record = json.loads(line)
            if record["rivalbrief"] > FORMAT:
                raise InputError(f"{place} has a format that is newer than this release. Upgrade rivalbrief.")
            return Item(str(record["guid"]), article_from(record))
        except (ValueError, LookupError, TypeError, RecursionError):
            raise InputError(f"{place} is damaged, so the feed was not read. Delete that line.") from None


def unseen(items: Sequence[Item], stored: Sequence[Item]) -> list[Item]:
    """Some feeds renumber their items, some reword them, and some give them all one link."""
    seen = {key for item in stored for key in _keys(item)}
    new = []
    for item in items:
        if seen.isdisjoint(keys := _keys(item)):
            new.append(item)
            seen.update(keys)
    return new


def _keys(item: Item) -> list[object]:
    """A guid proves little by itself, as some feeds give every item the same."""
    title, day, url = item.article.title, item.article.published, unwrap(item.article.url)
    text = item.article.text or url
    same_guid = [(item.guid, each) for each in (url, title, day) if each]
    return [(url, title, day), *(same_guid if item.guid else [(url, title), (title, day, text)])]


def _line(item: Item) -> str:
    article = item.article
    record = {
        "rivalbrief": FORMAT,
        "url": article.url,
        "title": article.title,
        "published": article.published and str(article.published),
        "text": article.text,
        "plain": True,
        "language": article.language,
        "newsroom": article.owner,
        "guid": item.guid,
    }
    return json.dumps(record) + "\n"
