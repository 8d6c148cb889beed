"""Ranks passages for a query, by keywords fused with meaning, and optionally by a cross-encoder."""

import re
from collections.abc import Collection, Mapping, Sequence
from math import log
from typing import NamedTuple

from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.models import Embedder
from rivalbrief.models.cross_encoder import load_reranker
from rivalbrief.search.vectors import Excerpt, PreloadedEmbedder, VectorIndex, passages_of
from rivalbrief.text.words import stems
from rivalbrief.workspace.folder import Workspace

SATURATION = 0.5  # as in BM25: a word's first occurrence counts for most
LEAD = 300  # characters of a text in which a keyword counts twice
OPENING = 1_000  # characters; about what the local models read
MOST_PASSAGES = 3_000  # embedded for one search, at about a hundred a second
MOST_RETRIEVED = 500  # of those, whose cosine Chroma returns


class PassageMatch(NamedTuple):
    """A passage with its relevance to a query."""

    passage: Excerpt
    score: float
    """From 0 to 1."""


class Ranker:
    """Ranks articles' passages for the agent, `search` and `ask`.

    If the embedding model or Chroma fails, it adds a warning and ranks by keywords alone from then on.
    """

    def __init__(self, workspace: Workspace, embedder: Embedder | None) -> None:
        self.index = VectorIndex(workspace, embedder) if embedder else None
        self.warnings: list[str] = []
        self._reranker = load_reranker() if workspace.settings.research.rerank else None

    def passages(
        self,
        competitor: Competitor,
        query: str,
        documents: Sequence[Document],
        window: Window,
    ) -> list[PassageMatch]:
        """Return every passage of these articles, best first. Only those in the window score by meaning."""
        wanted = topic(query, competitor)
        passages = [passage for document in documents for passage in passages_of(document)]
        texts = [passage.text for passage in passages]
        scores = dict(zip(passages, keyword_scores(wanted, texts), strict=True))
        # Of too many, those with a keyword are embedded, and then those nearest their article's start.
        likely = sorted(passages, key=lambda passage: (-scores[passage], passage.start))[:MOST_PASSAGES]
        about = _without_name(query, competitor) if wanted else query
        meanings = self.meanings(about, {competitor.name: likely}, window, MOST_RETRIEVED)
        if self.index and not self.warnings:
            scores = {passage: fused(scores[passage], meanings.get(passage, 0)) for passage in passages}
        return sorted(map(PassageMatch._make, scores.items()), key=lambda match: -match.score)

    def best_passages(
        self,
        competitor: Competitor,
        query: str,
        documents: Sequence[Document],
        window: Window,
    ) -> dict[str, PassageMatch]:
        """Return the best passage of each article, by the article's id. Its score is the article's."""
        best: dict[str, PassageMatch] = {}
        for match in self.passages(competitor, query, documents, window):
            best.setdefault(match.passage.document.id, match)
        if not self._reranker:
            return best
        texts = [f"{passage.document.title}\n\n{_body(passage)}"[:OPENING] for passage, _ in best.values()]
        scores = self._reranker.scores(query, texts)
        return {
            document_id: PassageMatch(best[document_id].passage, score)
            for document_id, score in zip(best, scores, strict=True)
        }

    def meanings(
        self,
        query: str,
        passages: Mapping[str, Sequence[Excerpt]],
        window: Window,
        most: int,
    ) -> dict[Excerpt, float]:
        """Return the cosines that `VectorIndex.nearest` finds, or none if there is no working index."""
        if not self.index or self.warnings:
            return {}
        try:
            return self.index.nearest(query, passages, window, most)
        except ServiceError as error:
            self._give_up(error)
            return {}

    def preloaded(self, embedder: Embedder, texts: Collection[str]) -> Embedder:
        """Return the run's embedder with these texts' vectors from the index, which keeps them for next time.

        Only public text may be given, since the index may be on a shared server.
        """
        if self.index and not self.warnings and texts:
            try:
                return PreloadedEmbedder(embedder, self.index.vectors(texts))
            except ServiceError as error:
                self._give_up(error)
        return embedder

    def close(self) -> None:
        """Close the vector index, if there is one."""
        if self.index:
            self.index.close()

    def _give_up(self, error: ServiceError) -> None:
        self.warnings = [f"Search results were ranked by keywords alone: {error}."]


def topic(query: str, competitor: Competitor) -> frozenset[str]:
    """Return a query's stems without the company's names. Two wordings of one search have the same topic."""
    return frozenset(stems(query)) - frozenset(stems(" ".join([competitor.name, *competitor.aliases])))


def keyword_scores(wanted: frozenset[str], texts: Sequence[str]) -> list[float]:
    """Score each text from 0, with none of the wanted stems, towards 1, with them all, early and often.

    A stem counts for more the fewer of the texts hold it.
    """
    folded = [text.casefold() for text in texts]
    scores, total = [0.0] * len(texts), 0.0
    for stem in sorted(wanted):
        counts = _occurrences(stem, folded)
        rarity = log(1 + len(texts) / max(2, 1 + sum(map(bool, counts))))
        total += rarity
        for index, count in enumerate(counts):
            scores[index] += rarity * count / (count + SATURATION)
    return [score / total for score in scores] if total else scores


def fused(keywords: float, cosine: float) -> float:
    """Combine a text's keyword score and its closeness in meaning into one score, from 0 to 1."""
    return (keywords + max(0.0, cosine)) / 2


def _occurrences(stem: str, texts: Sequence[str]) -> list[int]:
    """Count a stem's words in each of the lower-case texts. One in a text's lead counts twice."""
    # Only the words that begin like the stem are stemmed, which is a hundred times quicker than all of them.
    prefix = re.escape(stem.rstrip("ie") or stem)
    word = re.compile(rf"{prefix}(?<![a-z\d]{prefix})[a-z\d]*" if stem.isascii() else f"{prefix}[a-z]*")
    return [
        sum(2 if found.start() < LEAD else 1 for found in word.finditer(text) if stem in stems(found[0]))
        for text in texts
    ]


def _without_name(query: str, competitor: Competitor) -> str:
    """Remove the company's names from a query, since they would only favour passages that repeat them."""
    names = sorted((competitor.name, *competitor.aliases), key=len, reverse=True)
    return re.sub(
        rf"(?<!\w)(?:{'|'.join(map(re.escape, names))})(?:['’]s)?(?!\w)", "", query, flags=re.I
    ).strip()


def _body(passage: Excerpt) -> str:
    """Return the passage's text or, if the passage is the title, the article's text."""
    return passage.text if passage.start else passage.document.text
