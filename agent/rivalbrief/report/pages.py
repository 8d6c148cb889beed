"""Which pages a report has, and the template and context of each."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import pairwise

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.report import Passage, Report
from rivalbrief.report import formatting, views
from rivalbrief.report.formatting import web_address
from rivalbrief.report.kinds import kind_of
from rivalbrief.report.kinds.kind import Context, ReportPage
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter, site
from rivalbrief.store.reports import citations

# A page for each stored source, with what the report quotes from it highlighted.


def source_pages(show: Presenter, documents: Mapping[str, Document]) -> Iterator[ReportPage]:
    below = show.seen_from("../")
    moves: dict[str, list[views.Move]] = defaultdict(list)
    for event in show.report.events:
        move = below.move(event)
        for name in {evidence.document for evidence in event.quotes}:
            moves[name].append(move)
    for name, quotes in quotes_by_document(show.report).items():
        if name in documents:
            yield ReportPage(
                f"sources/{name}.html", "source.html", context(below, documents[name], quotes, moves[name])
            )


def quotes_by_document(report: Report) -> dict[str, list[Evidence | Passage]]:
    quotes: dict[str, list[Evidence | Passage]] = defaultdict(list)
    for event in report.events:
        for evidence in event.quotes:
            quotes[evidence.document].append(evidence)
    for _, cited in citations(report):
        quotes[cited.document].append(cited)
    return quotes


def context(
    show: Presenter, document: Document, quotes: list[Evidence | Passage], moves: list[views.Move]
) -> Context:
    spans = {
        (each.start, each.end) for each in quotes if document.content[each.start : each.end] == each.quote
    }
    title_end = len(document.title)
    return {
        "about": show.about,
        "source": views.Source(
            site=site(document.url),
            url=web_address(document.url),
            address=document.url,
            published=document.published,
            internal=document.internal,
            name=formatting.clip(document.title, 20) or site(document.url),
            title=list(pieces(document.content, 0, title_end, spans)),
            text=list(pieces(document.content, title_end + 2, len(document.content), spans)),
            moves=moves,
        ),
    }


def pieces(content: str, start: int, end: int, quotes: set[tuple[int, int]]) -> Iterator[views.Piece]:
    """A stretch of a document, cut wherever a quote begins or ends."""
    cuts = sorted({start, end} | {edge for quote in quotes for edge in quote if start < edge < end})
    beginnings = {first for first, _ in quotes}
    for left, right in pairwise(cuts):
        quoted = any(first <= left < last for first, last in quotes)
        yield views.Piece(content[left:right], quoted, f"q{left}" if left in beginnings else "")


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
