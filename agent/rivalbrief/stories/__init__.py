"""From checked findings to what the brief tells: clustering, facts, memory and ranking."""

from collections.abc import Mapping, Sequence

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.stories import merging
from rivalbrief.stories.candidates import candidates_of


def merge_events(  # until pipeline.adding has moved
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    history: Sequence[Event],
    embedder: Embedder | None,
) -> list[Event]:
    candidates = candidates_of(competitor, events, documents, {}, {})
    return merging.merge_events(competitor, candidates, history, SameStory(embedder)).events
