"""Which pages a report has, and the template and context of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.report import Passage, Report
from rivalbrief.report import context
from rivalbrief.report.links import Links, has_dossier
from rivalbrief.report.presenter import Presenter


class Page(NamedTuple):
    path: str
    template: str
    context: context.Context


def pages(links: Links, documents: Mapping[str, Document], address: str = "") -> Iterator[Page]:
    """`address` is where readers open the report's folder. Markdown links to it, to survive being pasted."""
    report = links.report
    beside, below = Presenter(links), Presenter(replace(links, base="../"))
    afar = Presenter(replace(links, base=address))
    if report.kind == "weekly":
        shared = context.weekly(beside)
        for name in ("brief.html", "events.html", "coverage.html"):
            yield Page(name, name, shared)
        yield Page("brief.md", "brief.md", context.weekly(afar) if address else shared)
    else:
        yield Page("brief.html", "dossier.html", context.dossier(beside, report.competitors[0]))
        yield Page("brief.md", "dossier.md", context.dossier(afar, report.competitors[0]))
    for competitor in report.competitors:
        if has_dossier(report, competitor):
            yield Page(f"dossiers/{competitor.slug}.html", "dossier.html", context.dossier(below, competitor))
    for name, quotes in quotes_by_document(report).items():
        if name in documents:
            yield Page(f"sources/{name}.html", "source.html", context.source(below, documents[name], quotes))


def quotes_by_document(report: Report) -> dict[str, list[Evidence | Passage]]:
    quotes: dict[str, list[Evidence | Passage]] = defaultdict(list)
    for event in report.events:
        for evidence in event.evidence:
            quotes[evidence.document].append(evidence)
    for passage in report.answer.passages if report.answer else ():
        quotes[passage.document].append(passage)
    return quotes
