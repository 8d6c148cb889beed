"""The list of every brief on a shelf. It reads each brief's small cover, not its whole record."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from rivalbrief.domain.base import Frozen
from rivalbrief.domain.report import Report
from rivalbrief.report import formatting
from rivalbrief.report.context import Context

COVER = "cover.json"
DATED = "[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]"


class Cover(Frozen):
    format: Literal[1] = 1
    title: str
    coverage: str = ""
    complete: bool = True
    lead: str = ""


@dataclass(frozen=True)
class IndexEntry:
    address: str
    as_of: date
    title: str
    coverage: str
    complete: bool
    lead: str


def cover(report: Report) -> Cover:
    first = next((event for event in report.events if event.type != "other"), None)
    lead = formatting.clip(first.headline, formatting.HEADLINE_WORDS) if first else ""
    if first and first.stage in ("rumoured", "denied"):
        lead = f"{first.stage.capitalize()}: {lead}"
    if report.kind == "weekly":
        title, coverage = formatting.span(report.window), formatting.coverage(report)
    else:
        title, coverage = report.competitors[0].name, formatting.verdict(report.competitors[0])
    if report.answer:
        lead, coverage = report.answer.question, "A question"
    return Cover(title=title, coverage=coverage, complete=report.complete, lead=lead)


def index_context(shelf: Path, company: str) -> Context:
    weekly, on_demand = entries(shelf, DATED), entries(shelf, f"on-demand/*/{DATED}*")
    return {"company": company, "weekly": weekly, "on_demand": on_demand}


def entries(shelf: Path, pattern: str) -> list[IndexEntry]:
    found = []
    for page in sorted(
        shelf.glob(f"{pattern}/brief.html"), key=lambda path: (path.parent.name, path), reverse=True
    ):
        try:
            as_of = date.fromisoformat(page.parent.name[:10])
        except ValueError:
            continue  # somebody else's folder
        address = quote(page.relative_to(shelf).as_posix())
        found.append(IndexEntry(address, as_of, **read_cover(page.parent).model_dump(exclude={"format"})))
    return found


def read_cover(folder: Path) -> Cover:
    try:
        return Cover.model_validate_json((folder / COVER).read_bytes())
    except (OSError, ValueError):
        return Cover(title=folder.name, coverage=f"{COVER} is unreadable; `rivalbrief render` restores it")
