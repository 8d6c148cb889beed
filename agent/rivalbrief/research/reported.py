"""What weekly briefs told, with the sources that they stored."""

from collections.abc import Iterable, Mapping
from datetime import timedelta
from pathlib import Path

from rivalbrief.domain.news import Document, Event, Evidence
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.domain.state import Memory
from rivalbrief.research.services import Services
from rivalbrief.store.reports import EVIDENCE, load_document
from rivalbrief.store.state import State, slugs_of

EXCERPT = "excerpt"


def reported_events(
    services: Services, competitors: Iterable[Competitor], window: Window, audience: Audience
) -> list[Event]:
    """Each competitor's events, newest first, under the name that the watchlist now gives it."""
    state, slugs = State(services.workspace), slugs_of(services.competitors)
    told: list[Event] = []
    for competitor in competitors:
        # From the very first, since an event that follows an internal one is internal too.
        events = tuple(state.events(slugs[competitor], before=window.end + timedelta(1)))
        if audience == "external":
            events = Memory(events=events).public(services.sources.keeps_internal).events
        told += [
            each.model_copy(update={"competitor": competitor.name}) for each in events if each.date in window
        ]
    return told


def with_sources(
    output: Path, events: Iterable[Event], known: Mapping[str, Document]
) -> tuple[list[Event], dict[str, Document]]:
    """The events and the documents that they quote. Where a brief's folder has been deleted, a source is
    rebuilt from the title and the quote that the state remembers."""
    documents: dict[str, Document] = {}

    def source(evidence: Evidence, event: Event) -> Evidence:
        name = evidence.document
        path = output / str(event.brief) / EVIDENCE / f"{name}.json"
        document = documents.get(name) or known.get(name)
        if document := document or (load_document(path) if path.is_file() else None):
            documents[name] = document
            return evidence
        kept = evidence.model_dump(include={"url", "title", "published", "internal"})
        document = Document(text=evidence.quote, source=EXCERPT, **kept)
        documents[document.id], end = document, len(document.content)
        return evidence.model_copy(
            update={"document": document.id, "start": end - len(evidence.quote), "end": end}
        )

    def sourced(event: Event) -> Event:
        facts = tuple(
            each.model_copy(update={"evidence": source(each.evidence, event)}) for each in event.facts
        )
        return event.model_copy(
            update={"evidence": tuple(source(each, event) for each in event.evidence), "facts": facts}
        )

    return [sourced(event) for event in events], documents
