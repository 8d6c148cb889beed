"""Which of the articles found for a company are read: exact vetoes first, then the fitted relevance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from rivalbrief.classify.features import is_own, mentions_in
from rivalbrief.classify.relevance import Relevance, RelevanceModel
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.text.names import Mention, name_key, name_pattern, spellings
from rivalbrief.text.sentences import datelined

OPENING = 1_000  # characters in which an `exclude` phrase rules out the whole article
STALE_DAYS = 30
LOWEST_BAR, HIGHEST_BAR = 0.32, 0.7
BUSY = 10  # plausible articles on one company, from which the highest bar holds
DOUBTFUL = 0.15  # from here to the bar, a chat model decides


class Screen:
    """Safe to call from many threads. `keeps_doubtful` says that a chat model will read what is kept."""

    def __init__(
        self, embedder: Embedder | None, watchlist: Sequence[Competitor], keeps_doubtful: bool = False
    ) -> None:
        self.assess = RelevanceModel(embedder).assess
        self._keeps_doubtful = keeps_doubtful
        self._names: dict[str, list[tuple[str, Competitor]]] = defaultdict(list)  # by each of their words
        for competitor in watchlist:
            for name in (each.text for each in spellings(competitor) if each.listed):
                for word in set(name_key(name).split()):
                    self._names[word].append((name, competitor))

    def keeps(self, relevance: Relevance, among: int, follow_up: bool = False) -> bool:
        """A search for one thing, such as a price, may find it in an article that tells no development."""
        if self._keeps_doubtful:
            return (relevance.about if follow_up else relevance.probability) >= DOUBTFUL
        return relevance.probability >= bar(among)

    def veto(self, competitor: Competitor, document: Document) -> str | None:
        """Why its names, its dateline or the row's `exclude` rule the document out."""
        if not names(competitor, document):
            return f"Does not name {competitor.name}. If it goes by another name here, add that to aliases."
        if written := _stale_dateline(document):
            return f"A copy of an old story: its text is dated {written}."
        if is_own(competitor, document):
            return None
        content, mentions = document.content, mentions_in(competitor, document)
        vouched = bool(competitor.domain) and competitor.domain.casefold() in content.casefold()
        for phrase in () if vouched else competitor.exclude:
            if name_pattern(phrase).search(content[:OPENING]):
                return f'Holds "{phrase}", which the watchlist lists under exclude for {competitor.name}.'
        for other in (*competitor.exclude, *self._longer_names(competitor)):
            mentions = tuple(each for each in mentions if not _inside(each, other, content))
            if not any(each.spelling.standalone for each in mentions):
                return f'About "{other}", which the watchlist keeps apart from {competitor.name}.'
        return None

    def _longer_names(self, competitor: Competitor) -> list[str]:
        """The names of other watched companies that hold one of this company's."""
        own = spellings(competitor)
        listed = {name_key(each.text) for each in own if each.listed}
        return [
            name
            for spelling in own
            for name, owner in self._names.get(name_key(spelling.text).partition(" ")[0], ())
            if owner.name != competitor.name
            and name_pattern(spelling.text).search(name)
            and name_key(name) not in listed
        ]


def names(competitor: Competitor, document: Document) -> bool:
    """What a company publishes itself need not name it."""
    return is_own(competitor, document) or bool(mentions_in(competitor, document))


def bar(articles: int) -> float:
    """The probability that an article needs. A miss costs most where it would leave a company quiet."""
    busy = min(1.0, math.log(max(1, articles), BUSY))
    return LOWEST_BAR + busy * (HIGHEST_BAR - LOWEST_BAR)


def _stale_dateline(document: Document) -> date | None:
    """The day on which a republished story was written. A dateline one year off is a slip of the pen."""
    written = datelined(document.text)
    age = (document.published - written).days if written and document.published else 0
    return written if age > STALE_DAYS and not 364 <= age <= 368 else None


def _inside(mention: Mention, name: str, content: str) -> bool:
    """Whether a mention is part of another name."""
    around = name_pattern(name).finditer(content, max(0, mention.start - 80), mention.end + 80)
    return len(name) >= len(mention.spelling.text) and any(
        at.start() <= mention.start < at.end() for at in around
    )


# The record of what became of each article that one competitor's searches returned.


class Triage:
    """Each article is judged once, when a search first returns it."""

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
        """Those refused for what they say. A filter's refusal lapses with its setting."""
        return [document for document, _ in self.refused.values() if document.id in self._vetoes]

    def objections(self, documents: Sequence[Document], follow_up: bool) -> dict[str, str]:
        """Why not to read each of these, by the id of those that are not to be read."""
        new = [each for each in documents if each.id not in self._vetoes]
        self._vetoes |= {each.id: self._veto(each) for each in new}
        passed = [each for each in new if not self._vetoes[each.id]]
        assessed = self._screen.assess(self._competitor, passed)
        self.assessments |= {each.id: found for each, found in zip(passed, assessed, strict=True)}
        plausible = sum(each.probability >= DOUBTFUL for each in self.assessments.values())
        objections = {}
        for document in documents:
            if reason := self._vetoes[document.id] or self._doubt(document, plausible, follow_up):
                objections[document.id] = reason
                self.refuse(document, reason)
            else:
                self.keep(document)
        return objections

    def keep(self, document: Document) -> None:
        self._kept.add(document.id)
        self.refused.pop(document.id, None)

    def refuse(self, document: Document, reason: str) -> None:
        if document.id not in self._kept:
            self.refused[document.id] = document, reason

    def likeliest_first(self) -> list[tuple[Document, str]]:
        def probability(refusal: tuple[Document, str]) -> float:
            found = self.assessments.get(refusal[0].id)
            return found.probability if found else -1

        return sorted(self.refused.values(), key=probability, reverse=True)

    def set_aside(self, kept: Sequence[Document]) -> list[SetAside]:
        """Each address once, and none of which another copy was kept."""
        listed: dict[tuple[str, str], SetAside] = {}
        read = {(each.url, each.title) for each in kept}
        for document, reason in self.likeliest_first():
            if (key := (document.url, document.title)) not in read and names(self._competitor, document):
                listed.setdefault(key, SetAside(url=document.url, title=document.title, reason=reason))
        return list(listed.values())

    def _veto(self, document: Document) -> str | None:
        if veto := self._screen.veto(self._competitor, document):
            return veto
        first = self._first_by_url.setdefault(document.url, document)
        if first.source != document.source and len(first.text) >= len(document.text):
            return f"The same article came from {first.source}."
        return None

    def _doubt(self, document: Document, plausible: int, follow_up: bool) -> str | None:
        found = self.assessments[document.id]
        among = 1 if is_own(self._competitor, document) else plausible  # its own word needs no outlet
        kept = document.id in self._kept or self._screen.keeps(found, among, follow_up)
        return None if kept else found.reason
