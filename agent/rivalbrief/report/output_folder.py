"""Keeps the output folder to one workspace, and gives the addresses by which its pages link to each other.

One output folder has one owner, so that no team's brief replaces another's.
"""

import json
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from filelock import FileLock
from pydantic import Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Audience
from rivalbrief.report.formatting import web_address
from rivalbrief.store.briefs import BriefRecords, dated_folders
from rivalbrief.store.records import Record, read_record
from rivalbrief.store.reports import load_report
from rivalbrief.workspace.folder import Workspace

MARK, IDENTITY = ".owner.json", "identity.json"
BATTLECARDS = "battlecards"


class Owner(Record):
    """The workspace that owns an output folder. Both keep a copy, so that a moved workspace is recognised."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex)
    path: str = ""


@dataclass(frozen=True)
class Links:
    """Gives the addresses of a report's files as seen from one page. An address is "" if there is no file."""

    report: Report
    root: Path
    """The part of the output folder that holds this audience's reports."""
    documents: Collection[str]
    """The ids of the sources that are stored with the report."""
    depth: int = 1
    """How many folders below `root` the report lies."""
    formats: Collection[str] = ()
    base: str = ""
    """The address of the report's folder, from that page."""
    comparisons: Collection[str] = ()
    """The ids of the stored sources that show a watched page before and after a change."""

    def file(self, name: str) -> str:
        """Return the address of a file in the report's folder."""
        return self.base + quote(name)

    def from_root(self, name: str) -> str:
        """Return the address of a file whose path is given from `root`."""
        return self.file("../" * self.depth + name)

    def dossier(self, competitor: CompetitorReport) -> str:
        """Return the address of a competitor's dossier in a weekly brief, or of its moves in a recap."""
        if self.report.kind == "recap" and competitor.events:
            return f"{self.file('brief.html')}#rival-{quote(competitor.slug)}"
        return self.file(dossier_page(competitor.slug)) if self.report.kind == "weekly" else ""

    def latest_dossier(self, competitor: CompetitorReport) -> str:
        """Return the address of a competitor's dossier in the newest weekly brief, from any other report."""
        if self.report.kind == "weekly" or not self._newest_brief:
            return ""
        return self._if_published(f"{self._newest_brief}/{dossier_page(competitor.slug)}")

    def battlecard(self, competitor: CompetitorReport) -> str:
        """Return the address of a competitor's battlecard. Tier 1's are published just after the brief."""
        page = battlecard_page(competitor.slug)
        follows = self.report.is_weekly and not self.report.draft and competitor.tier == 1
        return self.from_root(page) if follows else self._if_published(page)

    def event(self, competitor: CompetitorReport, event_id: str) -> str:
        """Return the address of an event in the competitor's timeline."""
        has_timeline = self.report.kind in ("on-demand", "recap")
        page = self.file("brief.html") if has_timeline else self.dossier(competitor)
        return page and f"{page}#move-{quote(event_id)}"

    def history(self, competitor: CompetitorReport) -> str:
        """Return the address of a competitor's history page, if it has one."""
        return self._if_published(history_page(competitor.slug))

    def source(self, document: str, start: int, brief: date | None = None) -> str:
        """Return the address of a quote in a stored source, preferring the copy in the brief of that date."""
        name = f"sources/{document}.html"
        if brief and (self.root / str(brief) / name).is_file():
            return f"{self.from_root(f'{brief}/{name}')}#q{start}"
        return f"{self.file(name)}#q{start}" if document in self.documents else ""

    @cached_property
    def _newest_brief(self) -> date | None:
        return max(dated_folders(self.root), default=None)

    def _if_published(self, page: str) -> str:
        return self.from_root(page) if (self.root / page).is_file() else ""


def audience_folder(audience: Audience) -> PurePosixPath:
    """Return the part of the output folder that holds one audience's reports. No link leads out of it."""
    return PurePosixPath("external" if audience == "external" else "")


def dossier_page(slug: str) -> str:
    """Return the path of a competitor's dossier within a weekly brief's folder."""
    return f"dossiers/{slug}.html"


def battlecard_page(slug: str) -> str:
    """Return the path of a competitor's battlecard within the output folder."""
    return f"{BATTLECARDS}/{slug}/brief.html"


def history_page(slug: str) -> str:
    """Return the path of a competitor's history page within the output folder."""
    return f"companies/{slug}.html"


def published_address(workspace: Workspace, path: str) -> str:
    """Return the web address of a path within the output folder, or "" if `output.url` is not set."""
    base = web_address(workspace.settings.output.url).rstrip("/")
    return base and f"{base}/{quote(path)}"


def claim_output(workspace: Workspace) -> None:
    """Mark the output folder as this workspace's. Raises `InputError` if it is another's."""
    with FileLock(workspace.output / ".lock", mode=0o666):
        check_owner(workspace)
        identity, mark = _read_identity(workspace.state), _read_mark(workspace.output)
        owner = (identity or mark or Owner()).model_copy(update={"path": str(workspace.root)})
        for path, saved in ((workspace.state / IDENTITY, identity), (workspace.output / MARK, mark)):
            if saved != owner:
                owner.save(path)


def check_owner(workspace: Workspace) -> None:
    """Raise `InputError` if the output folder belongs to another workspace."""
    output, mark = workspace.output, _read_mark(workspace.output)
    is_ours = _owns(workspace, mark) if mark else _wrote_its_briefs(workspace)
    if not is_ours:
        whose = f"the workspace {mark.path}" if mark else "another workspace"
        remedy = f"delete {output / MARK}" if mark else "move those briefs away"
        raise InputError(
            f"{output} holds the briefs of {whose}, which this run would replace. Set another folder under "
            f"[output] in {workspace.root / 'rivalbrief.toml'} or, for this workspace to take over, {remedy}."
        )


def _read_mark(output: Path) -> Owner | None:
    """Return the output folder's mark. One that a reader has damaged counts as none, and is written again."""
    try:
        json.loads((output / MARK).read_bytes())["format"]
    except (OSError, ValueError, TypeError, KeyError):
        return None
    return read_record(output / MARK, Owner, "the next workspace to run then owns the folder")


def _read_identity(state: Path) -> Owner | None:
    return read_record(state / IDENTITY, Owner, "it is then written afresh")


def _owns(workspace: Workspace, mark: Owner) -> bool:
    """Return whether the output folder's mark names this workspace, allowing for a move but not a copy."""
    identity = _read_identity(workspace.state)
    if mark.path == str(workspace.root):
        return True
    if workspace.output.resolve().is_relative_to(workspace.root):  # moved or copied along with its briefs
        return identity is None or identity.id == mark.id
    marked_state = Path(mark.path) / workspace.state.name
    original = _read_identity(marked_state)
    original_remains = original is not None and original.id == mark.id
    is_a_copy = original_remains and not (workspace.state.exists() and marked_state.samefile(workspace.state))
    return identity is not None and identity.id == mark.id and not is_a_copy


def _wrote_its_briefs(workspace: Workspace) -> bool:
    """Return whether an unmarked output folder is ours: its last brief is mostly about our competitors."""
    folders = dated_folders(workspace.output)
    if not folders or workspace.output.resolve().is_relative_to(workspace.root):
        return True
    try:
        last, watchlist = load_report(folders[max(folders)]), workspace.watchlist()
    except InputError:
        if BriefRecords(workspace).has(max(folders)):
            return True
        raise
    return sum(bool(watchlist.find(rival.name)) for rival in last.competitors) > len(last.competitors) / 2
