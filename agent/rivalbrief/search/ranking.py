"""How relevant a text is to a query: keywords fused with meaning, or a cross-encoder's verdict."""

from collections.abc import Sequence

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.cross_encoder import load_reranker
from rivalbrief.models.protocols import Embedder
from rivalbrief.search.keywords import coverage, topic
from rivalbrief.search.vectors import VectorIndex
from rivalbrief.workspace.folder import Workspace

OPENING = 1_000  # characters; about what the local models read
KEYWORD_REACH = 50_000


class Ranker:
    def __init__(self, workspace: Workspace, embedder: Embedder | None) -> None:
        self.index = VectorIndex(workspace, embedder) if embedder else None
        self.warnings: list[str] = []
        self._reranker = load_reranker() if workspace.settings.research.rerank else None

    def scores(self, competitor: Competitor, query: str, texts: Sequence[str]) -> list[float]:
        """Each text's relevance, from 0 to 1."""
        if not texts:
            return []
        openings = [text[:OPENING] for text in texts]
        if self._reranker:
            return self._reranker.scores(query, openings)
        wanted = topic(query, competitor)
        keywords = [coverage(wanted, text[:KEYWORD_REACH]) for text in texts]
        if self.index and not self.warnings:
            try:
                meanings = self.index.similarities(query, openings)
            except ServiceError as error:
                self.warnings = [f"Search results were ranked by keywords alone: {error}."]
            else:
                return [
                    (words + max(0.0, meaning)) / 2 for words, meaning in zip(keywords, meanings, strict=True)
                ]
        return keywords

    def close(self) -> None:
        if self.index:
            self.index.close()
