"""Where each brief lives in the output folder, and how its pages point at each other."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from pathlib import Path, PurePosixPath
from urllib.parse import quote

from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Audience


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
