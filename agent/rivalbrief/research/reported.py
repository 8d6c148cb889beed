"""Loads the events that weekly briefs reported, and the sources that they stored."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.research.services import Services
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.reports import EVIDENCE, load_document
from rivalbrief.store.state import State, slugs_of
from rivalbrief.workspace.folder import Workspace

EXCERPT = "excerpt"


def reported_events(services: Services, competitors: Iterable[Competitor], window: Window) -> list[Event]:
    """Return each competitor's reported events in the window, newest first, under its present name."""
    state = State(services.workspace)
    reported: list[Event] = []
    for competitor, slugs in slugs_of(services.competitors, competitors).items():
        # From the very first, since an event that follows an internal one is internal too.
        events = state.events(slugs, before=window.end + timedelta(1))
        for event in services.gate.events(events):
            if event.date in window:
                reported.append(event.model_copy(update={"competitor": competitor.name}))
    return reported


def with_sources(
    workspace: Workspace, events: Iterable[Event], known: Mapping[str, Document]
) -> tuple[list[Event], dict[str, Document]]:
    """Return the events, and the documents that they quote by id.

    Where a brief has no record, a source is rebuilt from the title and the quote that the state
    remembers, and the event's evidence is pointed at it.
    """
    documents: dict[str, Document] = {}

    def source(evidence: Evidence, event: Event) -> Evidence:
        document_id = evidence.document
        path = BriefRecords(workspace).root / str(event.brief) / EVIDENCE / f"{document_id}.json"
        document = documents.get(document_id) or known.get(document_id)
        if not document and path.is_file():
            document = load_document(path)
        if document:
            documents[document_id] = document
            return evidence
        kept = evidence.model_dump(include={"url", "title", "published", "internal"})
        document = Document(text=evidence.quote, source=EXCERPT, **kept)
        documents[document.id], end = document, len(document.content)
        return evidence.model_copy(
            update={"document": document.id, "start": end - len(evidence.quote), "end": end}
        )

    def sourced(event: Event) -> Event:
        facts = tuple(
            fact.model_copy(update={"evidence": source(fact.evidence, event)}) for fact in event.facts
        )
        return event.model_copy(
            update={"evidence": tuple(source(cited, event) for cited in event.evidence), "facts": facts}
        )

    return [sourced(event) for event in events], documents
