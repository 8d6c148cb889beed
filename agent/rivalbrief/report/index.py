"""The list of every report on a shelf. It reads each one's small cover, not its whole record."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from urllib.parse import quote

from rivalbrief.domain.report import Report
from rivalbrief.report.kinds import KINDS, kind_of
from rivalbrief.report.kinds.kind import Context, Cover

COVER = "cover.json"


@dataclass(frozen=True)
class IndexEntry:
    address: str
    as_of: date
    title: str
    coverage: str
    complete: bool
    lead: str
    draft: bool


def cover(report: Report) -> Cover:
    return kind_of(report).cover(report).model_copy(update={"as_of": report.as_of, "draft": report.draft})


def index_context(company: str, listed: Mapping[str, list[IndexEntry]]) -> Context:
    return {
        "company": company,
        "weekly": listed["weekly"],
        "on_demand": listed["on-demand"],
        "lists": [(kind.title, listed[kind.name]) for kind in KINDS],
    }


def entries(shelf: Path) -> dict[str, list[IndexEntry]]:
    """The reports of each kind, newest first."""
    listed = {}
    for kind in KINDS:
        found = filter(None, (entry(shelf, page) for page in shelf.glob(f"{kind.folders}/brief.html")))
        listed[kind.name] = sorted(found, key=lambda each: (each.as_of, each.address), reverse=True)
    return listed


def entry(shelf: Path, page: Path) -> IndexEntry | None:
    found = read_cover(page.parent)
    try:
        as_of = found.as_of or date.fromisoformat(page.parent.name[:10])
    except ValueError:
        return None  # somebody else's folder
    address = quote(page.relative_to(shelf).as_posix())
    return IndexEntry(address, as_of, **found.model_dump(exclude={"format", "as_of"}))


def read_cover(folder: Path) -> Cover:
    try:
        return Cover.model_validate_json((folder / COVER).read_bytes())
    except (OSError, ValueError):
        return Cover(title=folder.name, coverage=f"{COVER} is unreadable; `rivalbrief render` restores it")
