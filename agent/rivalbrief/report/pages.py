"""Lists the pages of a report, and builds the contexts of source pages and history pages.

A source page is a stored source with the report's quotes highlighted. A history page has all that was ever
reported of one competitor, so that no week's folder has to repeat it.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.report import CompetitorReport, Passage, Report
from rivalbrief.report import formatting, views
from rivalbrief.report.formatting import web_address
from rivalbrief.report.kinds import kind_of
from rivalbrief.report.kinds.kind import Context, ReportPage
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter, newest_first, site
from rivalbrief.store.reports import citations
from rivalbrief.store.state import State, slugs_of
from rivalbrief.workspace.folder import Workspace


def pages(links: Links, documents: Mapping[str, Document], address: str = "") -> Iterator[ReportPage]:
    """Yield every page of a report's folder, with its template and context.

    `address` is where readers open that folder. The Markdown links to it, so that it survives being pasted.
    """
    comparisons = {document.id for document in documents.values() if document.change}
    kind, show = kind_of(links.report), Presenter(replace(links, comparisons=comparisons))
    context = kind.context(show)
    markdown_context = kind.context(show.seen_from(address)) if address else context
    yield ReportPage("brief.html", f"{kind.template}.html", context)
    yield ReportPage("brief.md", f"{kind.template}.md", markdown_context)
    yield from kind.pages(show, context)
    yield from _source_pages(show.seen_from("../"), documents)


def source_context(
    show: Presenter, document: Document, quotes: list[Evidence | Passage], moves: list[views.Move]
) -> Context:
    """Build the context of a stored source's page, with what the report quotes from it marked."""
    content, title_end = document.content, len(document.title)
    spans = {(cited.start, cited.end) for cited in quotes if content[cited.start : cited.end] == cited.quote}
    return {
        "about": show.about,
        "source": views.Source(
            site=site(document.url),
            url=web_address(document.url),
            address=document.url,
            published=document.published,
            internal=document.internal,
            name=formatting.clip(document.title, 20) or site(document.url),
            title=list(_pieces(content, 0, title_end, spans)),
            text=list(_pieces(content, title_end + 2, len(content), spans)),
            moves=moves,
            screenshots=list(document.screenshots),
        ),
    }


def outdated_histories(
    workspace: Workspace, links: Links, rerun: bool
) -> Iterator[tuple[CompetitorReport, list[Event]]]:
    """Yield each competitor whose history page must be written, with all its events.

    A competitor gets a page once its dossier cannot hold them all. The page changes only with its news, or
    when a brief is published again, which may take news away.
    """
    report = links.report
    if not report.is_weekly:
        return

    def is_due(rival: CompetitorReport) -> bool:
        if links.history(rival):
            return bool(rival.events) or rerun
        return rival.history_more > 0

    due = list(filter(is_due, report.competitors))
    if not due:
        return
    watchlist, due_slugs = workspace.watchlist().competitors, {rival.slug for rival in due}
    watched = [competitor for competitor in watchlist if competitor.slug in due_slugs]
    all_slugs = {competitor.slug: slugs for competitor, slugs in slugs_of(watchlist, watched).items()}
    for rival in due:
        reported = State(workspace).events(all_slugs.get(rival.slug, [rival.slug]))
        of_other_briefs = [event for event in reported if event.brief != report.as_of]
        own = [event.model_copy(update={"draft": report.draft}) for event in rival.events]
        yield rival, [*own, *of_other_briefs, *rival.history]


def history_context(links: Links, competitor: CompetitorReport, events: Sequence[Event]) -> Context:
    """Build the context of a competitor's history page, with its moves newest first."""
    known = {event.id: event.model_copy(update={"competitor": competitor.name}) for event in events}
    whole = competitor.model_copy(update={"history": tuple(known.values())})
    report = links.report.model_copy(update={"competitors": (whole,)})
    show = Presenter(replace(links, report=report, base=f"../{report.as_of}/"))
    moves = [show.move(event) for event in newest_first(known.values())]
    return {"about": show.about, "rival": show.rival(competitor), "moves": moves}


def signpost_context(name: str, moved_to: str) -> Context:
    """Build the context of the page that stands in for a battlecard.

    `moved_to` links to a renamed rival's card. It is empty if the card could not be written.
    """
    return {"name": name, "moved_to": moved_to}


def _source_pages(show: Presenter, documents: Mapping[str, Document]) -> Iterator[ReportPage]:
    moves: dict[str, list[views.Move]] = defaultdict(list)
    for event in show.report.events:
        move = show.move(event)
        for document_id in {evidence.document for evidence in event.quotes}:
            moves[document_id].append(move)
    for document_id, quotes in _quotes_by_document(show.report).items():
        if document_id in documents:
            context = source_context(show, documents[document_id], quotes, moves[document_id])
            yield ReportPage(f"sources/{document_id}.html", "source.html", context)


def _quotes_by_document(report: Report) -> dict[str, list[Evidence | Passage]]:
    quotes: dict[str, list[Evidence | Passage]] = defaultdict(list)
    for event in report.events:
        for evidence in event.quotes:
            quotes[evidence.document].append(evidence)
    for _, cited in citations(report):
        quotes[cited.document].append(cited)
    return quotes


def _pieces(content: str, start: int, end: int, quotes: set[tuple[int, int]]) -> Iterator[views.Piece]:
    """Cut `content[start:end]` into pieces wherever a quote begins or ends."""
    cuts = sorted({start, end} | {edge for quote in quotes for edge in quote if start < edge < end})
    beginnings = {first for first, _ in quotes}
    for left, right in pairwise(cuts):
        quoted = any(first <= left < last for first, last in quotes)
        yield views.Piece(content[left:right], quoted, f"q{left}" if left in beginnings else "")
