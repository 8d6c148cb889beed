"""Where each brief lives in the output folder, and how its pages point at each other."""

import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Audience
from rivalbrief.store.records import Record, read_record
from rivalbrief.store.reports import REPORT, load_report
from rivalbrief.workspace.folder import Workspace

# One output folder belongs to one workspace, so that no team's brief replaces another's.


MARK, IDENTITY = ".owner.json", "identity.json"


class Owner(Record):
    """The mark in the output folder. The workspace keeps a copy, which goes with it when it is moved."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    path: str = ""


def claim_output(workspace: Workspace) -> None:
    """Mark the output folder as this workspace's, unless it is another's."""
    with FileLock(workspace.output / ".lock", mode=0o666):
        check_owner(workspace)
        ours, mark = _identity(workspace.state), _mark(workspace.output)
        owner = (ours or mark or Owner()).model_copy(update={"path": str(workspace.root)})
        for path, saved in ((workspace.state / IDENTITY, ours), (workspace.output / MARK, mark)):
            if saved != owner:
                owner.save(path)


def check_owner(workspace: Workspace) -> None:
    """Raises `InputError` if the output folder is another workspace's."""
    output, mark = workspace.output, _mark(workspace.output)
    if not (_owns(workspace, _identity(workspace.state), mark) if mark else _wrote_its_briefs(workspace)):
        whose = f"the workspace {mark.path}" if mark else "another workspace"
        remedy = f"delete {output / MARK}" if mark else "move those briefs away"
        raise InputError(
            f"{output} holds the briefs of {whose}, which this run would replace. Set another folder under "
            f"[output] in {workspace.root / 'rivalbrief.toml'} or, for this workspace to take over, {remedy}."
        )


def weekly_folders(output: Path) -> dict[date, Path]:
    """The team's weekly briefs, oldest first."""
    folders = {}
    for path in sorted(output.glob(f"????-??-??/{REPORT}")):
        try:
            folders[date.fromisoformat(path.parent.name)] = path.parent
        except ValueError:
            continue  # somebody else's folder
    return folders


def _mark(output: Path) -> Owner | None:
    return read_record(output / MARK, Owner, "the next workspace to run then owns the folder")


def _identity(state: Path) -> Owner | None:
    return read_record(state / IDENTITY, Owner, "it is then written afresh")


def _owns(workspace: Workspace, ours: Owner | None, mark: Owner) -> bool:
    if mark.path == str(workspace.root):
        return True
    if workspace.output.resolve().is_relative_to(workspace.root):  # moved or copied along with its briefs
        return ours is None or ours.id == mark.id
    original = Path(mark.path) / workspace.state.name
    is_a_copy = (
        (other := _identity(original)) and other.id == mark.id and not _same(original, workspace.state)
    )
    return ours is not None and ours.id == mark.id and not is_a_copy


def _same(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def _wrote_its_briefs(workspace: Workspace) -> bool:
    """Briefs from before folders were marked are ours if the last is mostly about our competitors."""
    folders = weekly_folders(workspace.output)
    if not folders or workspace.output.resolve().is_relative_to(workspace.root):
        return True
    last, watchlist = load_report(folders[max(folders)]), workspace.watchlist()
    return sum(bool(watchlist.find(each.name)) for each in last.competitors) > len(last.competitors) / 2


def shelf(audience: Audience) -> PurePosixPath:
    """The part of the output folder that holds one audience's briefs. No link leaves it."""
    return PurePosixPath("external" if audience == "external" else "")


def history_page(competitor: CompetitorReport) -> str:
    """The place on the shelf of everything that was ever told of a competitor."""
    return f"companies/{competitor.slug}.html"


@dataclass(frozen=True)
class Links:
    """Addresses as seen from one page. Each is empty if there is nothing at the other end."""

    report: Report
    shelf: Path
    documents: Collection[str]
    depth: int = 1
    """How many folders down the shelf the report lies."""
    formats: Collection[str] = ()
    base: str = ""
    """The way from that page to the report's folder."""

    def file(self, name: str) -> str:
        return self.base + quote(name)

    def on_shelf(self, name: str) -> str:
        return self.file("../" * self.depth + name)

    def dossier(self, competitor: CompetitorReport) -> str:
        return self.file(f"dossiers/{competitor.slug}.html") if self.report.kind == "weekly" else ""

    def event(self, competitor: CompetitorReport, event: str) -> str:
        """An event's place in the competitor's timeline."""
        page = self.file("brief.html") if self.report.kind == "on-demand" else self.dossier(competitor)
        return page and f"{page}#move-{quote(event)}"

    def history(self, competitor: CompetitorReport) -> str:
        page = history_page(competitor)
        return self.on_shelf(page) if (self.shelf / page).is_file() else ""

    def source(self, document: str, start: int, brief: date | None = None) -> str:
        """The stored copy of a document, open at a quote. It lies with the brief that told of it."""
        name = f"sources/{document}.html"
        if brief and (self.shelf / str(brief) / name).is_file():
            return f"{self.on_shelf(f'{brief}/{name}')}#q{start}"
        return f"{self.file(name)}#q{start}" if document in self.documents else ""
