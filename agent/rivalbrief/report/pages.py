"""Which pages a report has, and the template and context of each."""

from collections.abc import Iterator, Mapping

from rivalbrief.domain.news import Document
from rivalbrief.report.kinds import kind_of
from rivalbrief.report.kinds.kind import ReportPage
from rivalbrief.report.links import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.source_pages import source_pages


def pages(links: Links, documents: Mapping[str, Document], address: str = "") -> Iterator[ReportPage]:
    """`address` is where readers open the report's folder. Markdown links to it, to survive being pasted."""
    kind, show = kind_of(links.report), Presenter(links)
    context = kind.context(show)
    yield ReportPage("brief.html", f"{kind.template}.html", context)
    yield ReportPage(
        "brief.md", f"{kind.template}.md", kind.context(show.seen_from(address)) if address else context
    )
    yield from kind.pages(show, context)
    yield from source_pages(show, documents)
