"""The analyst for users with no model: it picks the source's own sentences and types them."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, cast

from rivalbrief.analysts.extractive.kinds import Kinds
from rivalbrief.analysts.extractive.quotes import best_quote, headline_for, is_quotable
from rivalbrief.analysts.extractive.stages import stage_of
from rivalbrief.domain.news import Document, EventType, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.search.identity.mentions import COMPANY, Mention, find_mentions, gist
from rivalbrief.search.identity.subject import DATED, is_snippet, telling_mentions
from rivalbrief.text.articles import headline_of
from rivalbrief.text.words import base_forms, word_list
from rivalbrief.verify.verbatim import is_verbatim

HEADLINE_SHARE = 0.6  # the rest of the verdict comes from the quote
NOISE_MARGIN = 0.35  # noise that leads by more is dropped, by less it is `other`
FAINT = 0.27  # a type that scores less is a guess
FAIR = 0.42  # the same, where neither headline nor quote announces anything
CLEAR = 0.55  # what a sentence needs with no headline to back it
UNTOLD = 0.12  # a text that scores less for a type says nothing of it
LONG_READ = 15_000  # characters, from which an article is taken to tell several stories
MOST_LATER = 12  # sentences tried beyond the lead


class Assessment(NamedTuple):
    type: EventType
    score: float
    noise: float


class ExtractiveAnalyst:
    """Safe to call from many threads. `cache` is a folder in which to keep the examples' vectors."""

    def __init__(self, embedder: Embedder | None, cache: Path | None = None) -> None:
        self._embedder, self._cache = embedder, cache
        self._kinds: Kinds | None = None
        self._lock = threading.Lock()

    def read(self, competitor: Competitor, document: Document) -> list[Finding]:
        """The development that the article leads with, and any that it reports further down."""
        mentions = find_mentions(competitor, document)
        telling = telling_mentions(mentions, document)
        leads = document.owner == competitor.name or any(each.place != "body" for each in telling)
        main = self._main(competitor, document, mentions) if leads else None
        findings = [main] if main else []
        further = [each for each in telling if each.place == "body"]
        if leads and len(document.text) < LONG_READ:  # the rest is background, unless it is dated
            further = [each for each in further if DATED.search(f"{each.context.before}{each.context.after}")]
            further = further if not main or main.type == "other" else []
        for later in self._later(competitor, document, further):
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
        in_title = own or any(each.place == "title" for each in mentions)
        headline = headline_for(title, quote, in_title)
        told = _own_clause(gist(headline, competitor))
        if in_title and title and is_snippet(document) and self._digresses(told, gist(quote, competitor)):
            quote = title
        verdict = self._judge(told, gist(quote, competitor))
        if verdict.noise - verdict.score > NOISE_MARGIN:
            return None
        reports = (
            own or quote in document.title or word_list("announcing") & {*base_forms(f"{headline} {quote}")}
        )
        needed = FAINT if reports else FAIR if in_title else CLEAR
        acting = own or any(each.role == "actor" and each.place in ("title", "lead") for each in mentions)
        anothers = verdict.type == "product" and not acting  # "Bluefin unveils an app built with Acme"
        if verdict.score > max(verdict.noise, needed) and not anothers:
            return _finding(document, verdict.type, headline, quote)
        return _finding(document, "other", headline, quote) if in_title else None

    def _later(self, competitor: Competitor, document: Document, further: Sequence[Mention]) -> list[Finding]:
        spans = list(dict.fromkeys(each.sentence for each in further))
        content, findings = document.content, []
        for start, end in dict.fromkeys(spans[: MOST_LATER // 2] + spans[-MOST_LATER // 2 :]):
            quote = content[start:end]
            if is_quotable(quote):
                words = gist(quote, competitor)
                verdict = self._judge(words, words)
                if verdict.type != "other" and verdict.score - max(verdict.noise, 0) > CLEAR:
                    findings.append(_finding(document, verdict.type, headline_for("", quote, False), quote))
        return findings

    def _digresses(self, headline: str, teaser: str) -> bool:
        """Whether the headline plainly tells a development of which the teaser says nothing."""
        verdict = self._judge(headline, headline)
        return verdict.score > max(verdict.noise, FAIR) and self._scores(teaser)[verdict.type] < UNTOLD

    def _judge(self, headline: str, quote: str) -> Assessment:
        first, second = self._scores(headline), self._scores(quote)
        share = HEADLINE_SHARE + 0.3 * (max(first.values()) - max(second.values()))  # the surer counts more
        scores = {name: share * first[name] + (1 - share) * second[name] for name in first}
        noise = [scores.pop(name) for name in first if name.startswith("noise")]
        best = max(scores, key=scores.__getitem__)
        return Assessment(cast(EventType, best), scores[best], sum(max(0.0, each) for each in noise))

    def _scores(self, text: str) -> dict[str, float]:
        with self._lock:
            kinds = self._kinds = self._kinds or Kinds(self._embedder, self._cache)
        return kinds.scores(text)


def _own_clause(headline: str) -> str:
    """Of "Bluefin raises $5M, and partners with Acme", the part that concerns the company."""
    first, *rest = re.split(r";\s|,\s(?:and\s)?(?=\w+s\s)", headline, maxsplit=1)
    return rest[0] if rest and COMPANY in rest[0] and COMPANY not in first else headline


def _finding(document: Document, kind: EventType, headline: str, quote: str) -> Finding:
    stage = stage_of(kind, headline, quote)
    if headline not in quote and not is_verbatim(headline, document.title):
        headline = document.title  # so that it needs no model to check it; `stories` cleans it
    return Finding(document=document.id, type=kind, stage=stage, headline=headline, quote=quote)
