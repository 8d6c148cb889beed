"""Decides which of the articles found for a company are read: exact vetoes first, then fitted relevance.

`Screen` holds the rules. `Triage` applies them for one competitor, and records why an article was refused.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from copy import copy
from datetime import date

from rivalbrief.classify.features import is_own, mentions_in
from rivalbrief.classify.relevance import Relevance, RelevanceModel
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.text.names import Mention, name_key, name_pattern, spellings
from rivalbrief.text.sentences import dateline_date

OPENING = 1_000  # characters in which an `exclude` phrase rules out the whole article
STALE_DAYS = 30
# The bars were chosen on held-out companies, for an article of weight 2. See docs/benchmarks.md.
QUIET_BAR, BUSY_BAR = 0.4, 0.7
OWN_BAR = 0.55  # for a company's own posts, most of which are marketing however few it publishes
PER_WEIGHT = 0.3  # how far each point of weight lowers the last two, since a miss then costs more
BUSY = 10  # plausible articles on one company, from which the busy bar holds
ABOUT = 0.5  # under any bar, an article must be more likely than not to be about the company
DOUBTFUL = 0.15  # from here to the bar, a chat model decides


class Screen:
    """Judges whether an article is about a company and worth reading. Safe to call from many threads.

    `keeps_doubtful` lowers the bar, for when a chat model will read what is kept.
    """

    def __init__(
        self, embedder: Embedder | None, watchlist: Sequence[Competitor], keeps_doubtful: bool = False
    ) -> None:
        self.assess = RelevanceModel(embedder).assess
        self._keeps_doubtful = keeps_doubtful
        self._names: dict[str, list[tuple[str, Competitor]]] = defaultdict(list)  # by each of their words
        for competitor in watchlist:
            for name in (spelling.text for spelling in spellings(competitor) if spelling.listed):
                for word in set(name_key(name).split()):
                    self._names[word].append((name, competitor))

    def for_local_analyst(self) -> "Screen":
        """Return a copy with the higher bar, for articles that no chat model will read."""
        strict = copy(self)
        strict._keeps_doubtful = False
        return strict

    def keeps(self, relevance: Relevance, among: int, follow_up: bool = False) -> bool:
        """Return whether an article is relevant enough to read, `among` so many plausible ones.

        A follow-up search for one thing, such as a price, may find it in an article that reports no
        development.
        """
        if relevance.watched:
            return True
        if self._keeps_doubtful:
            return (relevance.about if follow_up else relevance.probability) >= DOUBTFUL
        return relevance.about >= ABOUT and relevance.probability >= bar(relevance, among)

    def veto(self, competitor: Competitor, document: Document) -> str | None:
        """Return why a document's names, its dateline or the watchlist's `exclude` rule it out, or None."""
        if not _names_company(competitor, document):
            return f"Does not name {competitor.name}. If it goes by another name here, add that to aliases."
        if written := _stale_dateline(document):
            return f"A copy of an old story: its text is dated {written}."
        if is_own(competitor, document):
            return None
        content, mentions = document.content, mentions_in(competitor, document)
        names_its_domain = bool(competitor.domain) and competitor.domain.casefold() in content.casefold()
        for phrase in competitor.exclude:
            if not names_its_domain and name_pattern(phrase).search(content[:OPENING]):
                return f'Holds "{phrase}", which the watchlist lists under exclude for {competitor.name}.'
        for other in (*competitor.exclude, *self._longer_names(competitor)):
            mentions = tuple(mention for mention in mentions if not _inside(mention, other, content))
            if not any(mention.spelling.standalone for mention in mentions):
                return f'About "{other}", which the watchlist keeps apart from {competitor.name}.'
        return None

    def _longer_names(self, competitor: Competitor) -> list[str]:
        """Return the names of other watched companies that contain one of this company's."""
        own = spellings(competitor)
        listed = {name_key(spelling.text) for spelling in own if spelling.listed}
        return [
            name
            for spelling in own
            for name, owner in self._names.get(name_key(spelling.text).partition(" ")[0], ())
            if owner.name != competitor.name
            and name_pattern(spelling.text).search(name)
            and name_key(name) not in listed
        ]


class Triage:
    """Records which of one competitor's articles were kept, and why the others were refused.

    An article is assessed once, when a search first returns it.
    """

    def __init__(self, screen: Screen, competitor: Competitor) -> None:
        self.assessments: dict[str, Relevance] = {}
        """By the id of each document that no rule vetoed, whether it was kept or not."""
        self.refused: dict[str, tuple[Document, str]] = {}
        """By id, the documents that no search has kept, each with the reason."""
        self._screen = screen
        self._competitor = competitor
        self._vetoes: dict[str, str | None] = {}
        self._kept: set[str] = set()
        self._first_by_url: dict[str, Document] = {}

    @property
    def judged_out(self) -> list[Document]:
        """The documents refused for their content. Those that a filter refused are left out, as settings
        change.
        """
        return [document for document, _ in self.refused.values() if document.id in self._vetoes]

    def objections(self, documents: Sequence[Document], follow_up: bool) -> dict[str, str]:
        """Keep or refuse each document, and return the reasons for the refusals by document id."""
        new = [document for document in documents if document.id not in self._vetoes]
        self._vetoes |= {document.id: self._veto(document) for document in new}
        passed = [document for document in new if not self._vetoes[document.id]]
        assessed = self._screen.assess(self._competitor, passed)
        self.assessments |= {
            document.id: relevance for document, relevance in zip(passed, assessed, strict=True)
        }
        plausible = sum(relevance.probability >= DOUBTFUL for relevance in self.assessments.values())
        objections = {}
        for document in documents:
            if reason := self._vetoes[document.id] or self._below_bar(document, plausible, follow_up):
                objections[document.id] = reason
                self.refuse(document, reason)
            else:
                self.keep(document)
        return objections

    def keep(self, document: Document) -> None:
        """Record a document as kept, even if it was refused before."""
        self._kept.add(document.id)
        self.refused.pop(document.id, None)

    def refuse(self, document: Document, reason: str) -> None:
        """Record why a document is refused, unless an earlier search kept it."""
        if document.id not in self._kept:
            self.refused[document.id] = document, reason

    def likeliest_first(self) -> list[tuple[Document, str]]:
        """Return the refused documents with their reasons, the most relevant first."""

        def probability(refusal: tuple[Document, str]) -> float:
            relevance = self.assessments.get(refusal[0].id)
            return relevance.probability if relevance else -1

        return sorted(self.refused.values(), key=probability, reverse=True)

    def set_aside(self, kept: Sequence[Document]) -> list[SetAside]:
        """List the refused articles that name the company, each once, unless a copy is among `kept`."""
        listed: dict[tuple[str, str], SetAside] = {}
        read = {(document.url, document.title) for document in kept}
        for document, reason in self.likeliest_first():
            key = document.url, document.title
            if key not in read and _names_company(self._competitor, document):
                listed.setdefault(key, SetAside(url=document.url, title=document.title, reason=reason))
        return list(listed.values())

    def _veto(self, document: Document) -> str | None:
        """Return the screen's veto, or an objection to a copy of an article that another source gave."""
        if veto := self._screen.veto(self._competitor, document):
            return veto
        first = self._first_by_url.setdefault(document.url, document)
        if first.source != document.source and len(first.text) >= len(document.text):
            return f"The same article came from {first.source}."
        return None

    def _below_bar(self, document: Document, plausible: int, follow_up: bool) -> str | None:
        """Return why a document is not relevant enough to read, or None."""
        relevance = self.assessments[document.id]
        kept = document.id in self._kept or self._screen.keeps(relevance, plausible, follow_up)
        return None if kept else relevance.reason


def _names_company(competitor: Competitor, document: Document) -> bool:
    """Return whether a document names the company. What the company publishes itself always counts."""
    return is_own(competitor, document) or bool(mentions_in(competitor, document))


def bar(relevance: Relevance, articles: int) -> float:
    """Return the probability that an article needs to be read, given how many plausible ones there are.

    For others' reports the bar is lowest where there are few, since a miss would leave the company quiet.
    """
    allowance = PER_WEIGHT * (relevance.weight - 2)
    if relevance.own:
        return OWN_BAR - allowance
    busy = min(1.0, math.log(max(1, articles), BUSY))
    return QUIET_BAR + busy * (BUSY_BAR - allowance - QUIET_BAR)


def _stale_dateline(document: Document) -> date | None:
    """Return the dateline of a story that was republished long after it was written, or None.

    A dateline exactly one year off is taken to be a typing error.
    """
    written = dateline_date(document.text)
    age = (document.published - written).days if written and document.published else 0
    return written if age > STALE_DAYS and not 364 <= age <= 368 else None


def _inside(mention: Mention, name: str, content: str) -> bool:
    """Return whether a mention is part of another name."""
    around = name_pattern(name).finditer(content, max(0, mention.start - 80), mention.end + 80)
    return len(name) >= len(mention.spelling.text) and any(
        match.start() <= mention.start < match.end() for match in around
    )
