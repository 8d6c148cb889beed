"""Whom a quote is about. An article on a competitor also speaks of other companies."""

import re

from rivalbrief.classify.features import is_own
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.text.mentions import find_mentions
from rivalbrief.text.sentences import Span
from rivalbrief.verify.tokens import CAPITALISED, actor, phrases, sentences

ASIDE, FAMILY = phrases("aside"), phrases("family")
PASSING = re.compile(rf"(?i:{ASIDE.pattern})[\s-]{CAPITALISED}")
OURS = re.compile(r"\b(?:the company['’]s|our)\b", re.IGNORECASE)
LOOK_BACK = 1500


class Subject:
    """One competitor, as a text names it."""

    def __init__(self, competitor: Competitor) -> None:
        self.competitor = competitor
        self.names = (competitor.name, *competitor.aliases)

    def named_in(self, text: str) -> bool:
        """Whether the text names the company, other than in passing ("a rival of Northwind")."""
        text = PASSING.sub(" ", text)
        ticker = self.competitor.ticker
        return bool(find_mentions(self.competitor, text)) or (
            len(ticker) > 2 and ticker in re.findall(r"\w+", text)
        )

    def other_actor(self, sentence: str) -> str:
        """The other company whose act a sentence reports, unless it names this one too."""
        acting = actor(sentence)
        return acting.name if acting and not self.named_in(sentence) else ""

    def is_about(self, document: Document, span: Span) -> bool:
        """Whether a quote speaks of the company: by name, or by carrying on from a sentence that does."""
        content = document.content
        quote = content[span[0] : span[1]]
        if self.named_in(quote):
            return True
        before = sentences(content[max(0, span[0] - LOOK_BACK) : span[0]])
        for sentence in [sentences(quote)[0], *reversed(before)]:
            if self.named_in(sentence):
                return True
            if other := self.other_actor(sentence):
                return self._related(other, content)
        return is_own(self.competitor, document) or self.named_in(content[: min(span[0], 20_000)])

    def stands_for(self, quote: str) -> tuple[str, ...]:
        """The names that a headline may use for a quote about the company, whatever the quote calls it."""
        return self.names if self.named_in(quote) or not actor(quote) else ()

    def _related(self, other: str, content: str) -> bool:
        """Whether the article calls the other name a subsidiary, a brand or the like of this company."""
        at = max(0, content.find(other) - LOOK_BACK)
        telling = (each for each in sentences(content[at : at + 4 * LOOK_BACK]) if other in each)
        return any(FAMILY.search(each) and (self.named_in(each) or OURS.search(each)) for each in telling)
