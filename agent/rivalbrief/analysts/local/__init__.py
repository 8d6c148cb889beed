"""The analyst for users with no model: it picks the source's own sentences and types them."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

from rivalbrief.analysts.local.kinds import Kinds
from rivalbrief.analysts.local.quotes import best_quote, headline_for, is_quotable
from rivalbrief.analysts.local.stages import stage_of
from rivalbrief.domain.news import Document, EventType, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.parsing.articles import OPENING, headline_of
from rivalbrief.retrieval.identity.mentions import Mention, find_mentions, gist
from rivalbrief.retrieval.identity.subject import telling_mentions

HEADLINE_SHARE = 0.6  # the rest of the verdict comes from the quote
NOISE_MARGIN = 0.25  # noise that leads by more is dropped, by less it is `other`
FAINT = 0.2  # a type that scores less is a guess
CLEAR = 0.5  # what a sentence needs with no headline to back it
MOST_LATER = 12  # sentences tried beyond the lead


class Verdict(NamedTuple):
    type: EventType
    score: float
    noise: float


class LocalAnalyst:
    """Safe to call from many threads. `cache` is a folder in which to keep the examples' vectors."""

    def __init__(self, embedder: Embedder | None, cache: Path | None = None) -> None:
        self._embedder, self._cache = embedder, cache
        self._kinds: Kinds | None = None
        self._lock = threading.Lock()

    def read(self, competitor: Competitor, document: Document) -> list[Finding]:
        """The development that the article leads with, or those that it reports further down."""
        mentions = find_mentions(competitor, document)
        telling = telling_mentions(mentions, document)
        leads = document.owner == competitor.name or any(each.place != "body" for each in telling)
        main = self._main(competitor, document, mentions) if leads else None
        findings = [main] if main else []
        if not main or main.type == "other" or len(document.text) > 3 * OPENING:
            for later in self._later(competitor, document, telling):
                if all(later.type != each.type and later.quote != each.quote for each in findings):
                    findings.append(later)
        return [each for each in findings if each.type != "other"] or findings

    def _main(
        self, competitor: Competitor, document: Document, mentions: Sequence[Mention]
    ) -> Finding | None:
        title = headline_of(document.title)
        title = title if is_quotable(title) else ""
        own = document.owner == competitor.name
        quote = best_quote(document, title, mentions, own)
        if not quote:
            return None
        headline = headline_for(title, quote, own or any(each.place == "title" for each in mentions))
        verdict = self._judge(gist(headline, competitor), gist(quote, competitor))
        if verdict.noise - verdict.score > NOISE_MARGIN:
            return None
        kind = verdict.type if verdict.score > max(verdict.noise, FAINT) else "other"
        return _finding(document, kind, headline, quote)

    def _later(self, competitor: Competitor, document: Document, telling: Sequence[Mention]) -> list[Finding]:
        spans = list(dict.fromkeys(each.sentence for each in telling if each.place == "body"))
        content, findings = document.content, []
        for start, end in dict.fromkeys(spans[: MOST_LATER // 2] + spans[-MOST_LATER // 2 :]):
            quote = content[start:end]
            if is_quotable(quote):
                words = gist(quote, competitor)
                verdict = self._judge(words, words)
                if verdict.type != "other" and verdict.score - max(verdict.noise, 0) > CLEAR:
                    findings.append(_finding(document, verdict.type, headline_for("", quote, False), quote))
        return findings

    def _judge(self, headline: str, quote: str) -> Verdict:
        with self._lock:
            kinds = self._kinds = self._kinds or Kinds(self._embedder, self._cache)
        first, second = kinds.scores(headline), kinds.scores(quote)
        scores = {name: HEADLINE_SHARE * first[name] + (1 - HEADLINE_SHARE) * second[name] for name in first}
        noise = [scores.pop(name) for name in kinds.names if name.startswith("noise")]
        best = max(scores, key=scores.__getitem__)
        return Verdict(cast(EventType, best), scores[best], sum(max(0.0, each) for each in noise))


def _finding(document: Document, kind: EventType, headline: str, quote: str) -> Finding:
    stage = stage_of(kind, headline, quote)
    return Finding(document=document.id, type=kind, stage=stage, headline=headline, quote=quote)
