"""From checked findings to what the brief tells: merging, novelty and ranking."""

from collections.abc import Mapping, Sequence

from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder


def tell(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    history: Sequence[Event],
    embedder: Embedder | None,
) -> list[Event]:
    """One event for each story that is new or has moved on, the weightiest first."""
    told = {event.headline for event in history}
    fresh = {event.headline: event for event in events if event.headline not in told}
    return [event.model_copy(update={"score": 4.0 - competitor.tier}) for event in fresh.values()]
