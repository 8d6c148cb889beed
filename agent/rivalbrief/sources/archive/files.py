"""Finds the news files of a workspace, and the folders that have lost theirs."""

from datetime import date
from pathlib import Path, PurePosixPath

from pydantic import Field

from rivalbrief.domain.base import Frozen
from rivalbrief.store.files import TeamFile, team_files
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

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
