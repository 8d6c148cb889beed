"""Makes evidence of a quote: the source's own sentences, copied by code."""

import re
from itertools import islice

from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.scope import Window
from rivalbrief.text.articles import headline_of, sentence_at
from rivalbrief.text.sentences import Span
from rivalbrief.verify.hedges import is_guarded
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.quotes import occurrences, whole_sentences
from rivalbrief.verify.subject import Subject
from rivalbrief.verify.verbatim import is_verbatim

FEWEST_WORDS = 3
MOST_PLACES = 20
WORD_OR_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u3040-\u30ff\u3400-\u9fff]+")
UNSAFE_TITLE = "(title withheld)"


class Refusal(Exception):
    """Why a finding is withheld. It is printed in the brief, so it never repeats the finding."""


class ScannedDocument:
    """One document, with the spans of it that address a model."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.content = document.content
        body = len(self.content) - len(document.text)
        # Apart, so that an order in the title does not take the first paragraph for its payload.
        in_title = find_instructions(document.title)
        self.instructions = in_title + [(a + body, b + body) for a, b in find_instructions(document.text)]
        self.title_is_safe = not in_title

    def evidence(self, quote: str, subject: Subject, window: Window) -> Evidence:
        """Raises `Refusal` unless the quote is in the document, in the window and about the company."""
        document = self.document
        if document.published is None:
            raise Refusal("The article has no date.")
        if document.published not in window:
            raise Refusal("The article is from outside the window.")
        start, end = self._span(quote, subject)
        return Evidence(
            document=document.id,
            url=document.url,
            title=document.title if self.title_is_safe else UNSAFE_TITLE,
            published=document.published,
            quote=self.content[start:end],
            start=start,
            end=end,
            internal=document.internal,
        )

    def title_evidence(self, quoted: Evidence) -> Evidence:
        """The title as a second quote from the same document."""
        title = self.document.title
        return quoted.model_copy(update={"quote": title, "start": 0, "end": len(title)})

    def _span(self, quote: str, subject: Subject) -> Span:
        change = self.document.change
        if change and quote == change.quote and (at := self.content.rfind(quote)) >= 0:
            return self._without_orders([(at, at + len(quote))])[0]
        if len(WORD_OR_IDEOGRAPH.findall(quote)) < FEWEST_WORDS and quote != self.document.title:
            raise Refusal("The quote is too short to prove anything.")
        found = islice(occurrences(quote, self.content), MOST_PLACES)
        places = sorted(map(self._widened, found), key=lambda span: span[1] - span[0])
        if not places:
            raise Refusal("The quote is not in the article that the finding cites.")
        for span in self._without_orders(places):
            if subject.is_about(self.document, span):
                return span
        raise Refusal("The quote is about another company.")

    def _widened(self, span: Span) -> Span:
        """Whole sentences; in the title, without the wire's label and the publisher's name."""
        title = self.document.title
        headline = headline_of(title)
        start = title.find(headline)
        if start <= span[0] and span[1] <= start + len(headline) and is_verbatim(headline, title):
            return start, start + len(headline)
        start, end = whole_sentences(self.content, span)
        opening = sentence_at(self.content, start)[0]  # after a dateline, if the quote began with one
        if start < opening < end and not is_guarded(self.content[start:opening]):
            start = opening
        return start, end

    def _without_orders(self, places: list[Span]) -> list[Span]:
        safe = [
            (a, b) for a, b in places if not any(a < end and b > start for start, end in self.instructions)
        ]
        if not safe:
            raise Refusal("The quote is part of instructions aimed at a model.")
        return safe
