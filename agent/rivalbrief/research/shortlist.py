"""Sorts a competitor's articles into stories before any is read, and picks those that a model reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from rivalbrief.domain.news import Assessment, Document, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder


@dataclass(frozen=True)
class Story:
    """The articles that report one development."""

    articles: tuple[Document, ...]
    """The best first."""
    reading: tuple[Document, ...]
    """Those to read. None, if `research.max_articles` leaves no room for the story."""
    type: EventType
    weight: float
    outlets: int


@dataclass(frozen=True)
class Shortlist:
    stories: tuple[Story, ...] = ()
    """The weightiest first."""

    @property
    def reading(self) -> list[Document]:
        return [article for story in self.stories for article in story.reading]

    @property
    def skipped(self) -> set[str]:
        """The ids of the articles that nobody need read."""
        every = {article.id for story in self.stories for article in story.articles}
        return every - {article.id for article in self.reading}


def shortlist_stories(
    competitor: Competitor,
    documents: Sequence[Document],
    assessments: Mapping[str, Assessment],
    embedder: Embedder | None,
    limit: int | None,
) -> Shortlist:
    """`limit` is how many articles may be read, or None for all."""
    ranked = sorted(documents, key=lambda each: -assessments[each.id].weight)
    return Shortlist(
        tuple(
            Story((each,), (each,) if limit is None or place < limit else (), found.type, found.weight, 1)
            for place, each in enumerate(ranked)
            for found in [assessments[each.id]]
        )
    )
