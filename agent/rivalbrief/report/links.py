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


def has_dossier(report: Report, competitor: CompetitorReport) -> bool:
    """Whether a weekly brief has anything to put on a page of the competitor's own."""
    parts = competitor.events, competitor.history, competitor.figures, competitor.notes, competitor.queries
    return report.kind == "weekly" and any(parts)


@dataclass(frozen=True)
class Links:
    """Addresses as seen from one page. Each is empty if there is nothing at the other end."""

    report: Report
    shelf: Path
    documents: Collection[str]
    depth: int = 1
    """How many folders down the shelf the report lies."""
    base: str = ""
    """The way from that page to the report's folder."""

    def file(self, name: str) -> str:
        return self.base + quote(name)

    def on_shelf(self, name: str) -> str:
        return self.file("../" * self.depth + name)

    def dossier(self, competitor: CompetitorReport) -> str:
        return self.file(f"dossiers/{competitor.slug}.html") if has_dossier(self.report, competitor) else ""

    def source(self, document: str, start: int, brief: date | None = None) -> str:
        """The stored copy of a document, open at a quote. It lies with the brief that told of it."""
        name = f"sources/{document}.html"
        if brief and (self.shelf / str(brief) / name).is_file():
            return f"{self.on_shelf(f'{brief}/{name}')}#q{start}"
        return f"{self.file(name)}#q{start}" if document in self.documents else ""
