"""Keeps the local models' scores in the workspace's cache, so that a repeated question runs neither model.

A score is kept under a hash of the model and its input. No text is stored.
"""

import json

from rivalbrief.classify.encoder import EncoderScores, encoder_edition, encoder_scores
from rivalbrief.domain.scope import digest
from rivalbrief.models.cross_encoder import MAX_TOKENS, RERANKER, load_reranker
from rivalbrief.store.cache import ResponseCache


class KeptScores:
    """The encoder and the reranker, each loaded only for a score that the cache lacks."""

    def __init__(self, cache: ResponseCache) -> None:
        self._cache = cache

    def encode(self, summary: str, own: bool) -> EncoderScores:
        """Return the encoder's scores for an article's masked summary."""
        key = digest(encoder_edition(), summary, own)
        if (kept := self._cache.get(key)) is None:
            self._cache.put(key, kept := json.dumps(encoder_scores(summary, own)))
        return EncoderScores(*json.loads(kept))

    def rerank(self, query: str, passage: str) -> float:
        """Return the reranker's log-odds that a passage answers a query. Raises `ServiceError`."""
        key = digest(RERANKER.revision, RERANKER.sha256, MAX_TOKENS, query, passage)
        if (kept := self._cache.get(key)) is None:
            self._cache.put(key, kept := repr(load_reranker().log_odds(query, passage)))
        return float(kept)
