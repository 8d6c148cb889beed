"""How relevant a text is to a query: keywords fused with meaning, or a cross-encoder's verdict."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Audience, Competitor, Window
from rivalbrief.models import Embedder
from rivalbrief.models.cross_encoder import load_reranker
from rivalbrief.search.vectors import Excerpt, VectorIndex, passages_of
from rivalbrief.text.words import stems
from rivalbrief.workspace.folder import Workspace

SATURATION = 0.5  # as in BM25: a word's first occurrence counts for most


def topic(query: str, competitor: Competitor) -> frozenset[str]:
    """What a query asks for besides the company. Two wordings of one search have the same topic."""
    return frozenset(stems(query)) - frozenset(stems(" ".join([competitor.name, *competitor.aliases])))


def coverage(wanted: frozenset[str], text: str) -> float:
    """From 0, when the text has none of the stems, towards 1, when it has them all and often."""
    counts = Counter(stems(text))
    return sum(counts[each] / (counts[each] + SATURATION) for each in wanted) / max(1, len(wanted))


OPENING = 1_000  # characters; about what the local models read
MOST_PASSAGES = 3_000  # embedded for one search, at about a hundred a second


class PassageMatch(NamedTuple):
    passage: Excerpt
    score: float
    """From 0 to 1."""


class Ranker:
    def __init__(self, workspace: Workspace, embedder: Embedder | None) -> None:
        self._embedder = embedder
        self.index = VectorIndex(workspace, embedder) if embedder else None
        self.warnings: list[str] = []
        self._reranker = load_reranker() if workspace.settings.research.rerank else None

    def passages(
        self,
        competitor: Competitor,
        query: str,
        documents: Sequence[Document],
        window: Window,
        audience: Audience,
    ) -> list[PassageMatch]:
        """Every passage of these articles, best first. Only those in the window are found by meaning."""
        wanted = topic(query, competitor)
        keywords = {
            each: coverage(wanted, each.text) for document in documents for each in passages_of(document)
        }
        scores = keywords
        if self.index and not self.warnings:
            # Of too many, those with a keyword are embedded, and then those nearest their article's start.
            likely = sorted(keywords, key=lambda each: (-keywords[each], each.start))[:MOST_PASSAGES]
            about = _without_name(query, competitor) if wanted else query
            try:
                meanings = dict(self.index.nearest(about, likely, competitor.name, window, audience))
            except ServiceError as error:
                self._give_up(error)
            else:
                scores = {each: _fused(words, meanings.get(each, 0)) for each, words in keywords.items()}
        return sorted(map(PassageMatch._make, scores.items()), key=lambda each: -each.score)

    def best_passages(
        self,
        competitor: Competitor,
        query: str,
        documents: Sequence[Document],
        window: Window,
        audience: Audience,
    ) -> dict[str, PassageMatch]:
        """The best passage of each article, by the article's id. Its score is the article's."""
        best: dict[str, PassageMatch] = {}
        for match in self.passages(competitor, query, documents, window, audience):
            best.setdefault(match.passage.document.id, match)
        if not self._reranker:
            return best
        texts = [f"{passage.document.title}\n\n{_body(passage)}"[:OPENING] for passage, _ in best.values()]
        scores = self._reranker.scores(query, texts)
        return {
            name: PassageMatch(best[name].passage, score) for name, score in zip(best, scores, strict=True)
        }

    def scores(self, competitor: Competitor, query: str, texts: Sequence[str]) -> list[float]:
        """The relevance of each short text, or of a long one's opening, from 0 to 1. Nothing is stored."""
        openings = [text[:OPENING] for text in texts]
        if self._reranker:
            return self._reranker.scores(query, openings)
        wanted = topic(query, competitor)
        keywords = [coverage(wanted, text) for text in openings]
        if self._embedder and not self.warnings:
            try:
                vectors = self._embedder.embed([query, *openings])
            except ServiceError as error:
                self._give_up(error)
            else:
                return list(map(_fused, keywords, map(float, vectors[1:] @ vectors[0])))
        return keywords

    def close(self) -> None:
        if self.index:
            self.index.close()

    def _give_up(self, error: ServiceError) -> None:
        self.warnings = [f"Search results were ranked by keywords alone: {error}."]


def _fused(keywords: float, cosine: float) -> float:
    return (keywords + max(0.0, cosine)) / 2


def _without_name(query: str, competitor: Competitor) -> str:
    """Every article names the company, so the name would only favour the passages that repeat it."""
    names = sorted((competitor.name, *competitor.aliases), key=len, reverse=True)
    return re.sub(
        rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?:['’]s)?(?!\w)", "", query, flags=re.I
    ).strip()


def _body(passage: Excerpt) -> str:
    """The passage or, where that is the title, the text that follows."""
    return passage.text if passage.start else passage.document.text
