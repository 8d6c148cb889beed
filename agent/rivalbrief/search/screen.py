"""Which of the articles found for a company are read: exact vetoes first, then the fitted relevance."""

import math
from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from rivalbrief.classify.features import is_own, mentions_in
from rivalbrief.classify.relevance import Relevance, RelevanceModel
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.text.articles import datelined
from rivalbrief.text.mentions import Mention, name_pattern
from rivalbrief.text.names import name_key, spellings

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
