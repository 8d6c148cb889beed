"""Turns a model's quote into evidence: the source's own sentences, copied by code and about the company."""

import re
from collections.abc import Sequence
from itertools import islice

from rivalbrief.classify.features import is_own
from rivalbrief.domain.news import Document, Evidence
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.text.names import find_mentions, find_typed_names
from rivalbrief.text.sentences import TICKER, Span, after_title, headline_of, sentence_at
from rivalbrief.text.words import holds
from rivalbrief.verify.injection import find_instructions, without_instructions
from rivalbrief.verify.premise import Premise, occurrences, whole_sentences
from rivalbrief.verify.rules import is_guarded, unstated
from rivalbrief.verify.tokens import CAPITALISED, actor, opening_name, phrases, sentences

ASIDE, FAMILY = phrases("aside"), phrases("family")
PASSING = re.compile(rf"(?i:{ASIDE.pattern})[\s-]{CAPITALISED}")
OURS = re.compile(r"\b(?:the company['’]s|our)\b", re.IGNORECASE)
REFERS_BACK = re.compile(r"\bthe (?:company|firm|group|startup|vendor)\b|^\W*its?\b", re.IGNORECASE)
LOOK_BACK = 1500
SENTENCES_BEFORE = 3  # that the chat model is shown, to tell whom a quote means

PART_END = re.compile(r"(?:[:|]|\s[-–—]+|--)\W*$")
PHRASE_GOES_ON = re.compile(
    r"\s+(?!(?:in|on|at|for|with|to|from|and|as|after|by|led)\b)\w|['’-]\w", re.IGNORECASE
)
CONDITION = re.compile(r"\?|\b(?:if|unless|whether|false|fake|untrue|wrong|hoax)\b", re.IGNORECASE)
LABEL = re.compile(r"[^.!?\n]*\Z")

FEWEST_WORDS = 3
MOST_PLACES = 20
WORD_OR_IDEOGRAPH = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u3040-\u30ff\u3400-\u9fff]+")
OTHER_COMPANY = "The quote is about another company."
UNSAFE_TITLE = "(title withheld)"


class Refusal(Exception):
    """Raised to withhold a finding. Its message is printed in the brief, so it never repeats the finding."""


class Subject:
    """Tells whether a text is about one competitor. An article on it also speaks of other companies."""

    def __init__(self, competitor: Competitor, watchlist: Sequence[Competitor] = ()) -> None:
        self.competitor = competitor
        self._watchlist = watchlist
        self.names = (competitor.name, *competitor.aliases)

    def named_in(self, text: str) -> bool:
        """Return whether the text names the company, other than in passing ("a rival of Northwind")."""
        text = PASSING.sub(" ", text)
        ticker = self.competitor.ticker
        if find_mentions(self.competitor, text):
            return True
        return len(ticker) > 2 and ticker in re.findall(r"\w+", text)

    def other_actor(self, sentence: str) -> str:
        """Return the other company whose action a sentence reports, or "" if it names this one too."""
        acting = actor(sentence)
        return acting if acting and not self.named_in(sentence) else ""

    def is_about(self, document: Document, span: Span) -> bool:
        """Return whether a quote names the company, or carries on from a sentence or an article about it."""
        content = document.content
        quote = content[span[0] : span[1]]
        if self.named_in(quote):
            return True
        before = sentences(content[max(0, span[0] - LOOK_BACK) : span[0]])
        own, refers_back = is_own(self.competitor, document), False
        for sentence in [sentences(quote)[0], *reversed(before)]:
            if self.named_in(sentence):
                return True
            if other := self.other_actor(sentence) or (refers_back and self._other_topic(sentence, before)):
                return self._related(other, content)
            refers_back = not own and (refers_back or bool(REFERS_BACK.search(sentence)))
        return own or self.named_in(content[: min(span[0], 20_000)])

    def is_clear_in(self, quote: str) -> bool:
        """Return whether a quote names the company at once, and so is understood without its article."""
        opening = sentences(quote)[0]
        reference = REFERS_BACK.search(opening)
        return self.named_in(opening[: reference.start()] if reference else opening)

    def text_before(self, document: Document, start: int) -> str:
        """Return what tells whom a quote means: the title, and the few sentences before the quote.

        If none of those sentences names the company, the last earlier one that does is added.
        """
        body = len(document.title) + 2
        if start < body:
            return ""
        earlier = sentences(without_instructions(document.content[max(body, start - LOOK_BACK) : start]))
        shown = earlier[-SENTENCES_BEFORE:]
        naming = [sentence for sentence in earlier if self.named_in(sentence)]
        if naming and naming[-1] not in shown:
            shown = [naming[-1], "[…]", *shown]
        return " ".join([f"[Title: {without_instructions(document.title)[:200]}]", *shown])

    def stands_for(self, quote: str) -> tuple[str, ...]:
        """Return the names that a headline may use for the company, whatever the quote calls it.

        There are none if the quote reports only another company's action.
        """
        return self.names if self.named_in(quote) or not actor(quote) else ()

    def _other_topic(self, sentence: str, nearby: Sequence[str]) -> str:
        """Return the name that a sentence opens with, if it is watched or acts as a company nearby, or ""."""
        name = opening_name(sentence)
        is_company = name and (name in map(actor, nearby) or find_typed_names(self._watchlist, name))
        return name if is_company else ""

    def _related(self, other: str, content: str) -> bool:
        """Return whether the article calls the other name a subsidiary or a brand of this company."""
        at = max(0, content.find(other) - LOOK_BACK)
        naming = (sentence for sentence in sentences(content[at : at + 4 * LOOK_BACK]) if other in sentence)
        return any(
            FAMILY.search(sentence) and (self.named_in(sentence) or OURS.search(sentence))
            for sentence in naming
        )


class ScannedDocument:
    """A document, with the spans of it that hold instructions aimed at a model."""

    def __init__(self, document: Document) -> None:
        self.document = document
        self.content = document.content
        body = len(self.content) - len(document.text)
        # Scanned apart, so that an instruction in the title does not take in the first paragraph.
        in_title = find_instructions(document.title)
        in_text = [(start + body, end + body) for start, end in find_instructions(document.text)]
        self.instructions = in_title + in_text
        self.title_is_safe = not in_title

    def evidence(self, quote: str, subject: Subject, window: Window) -> Evidence:
        """Build the evidence for a quote from the document's own sentences.

        Raise `Refusal` unless the quote is in the document, in the window and about the company.
        """
        document = self.document
        if document.published is None:
            raise Refusal("The article has no date.")
        if document.published not in window:
            raise Refusal("The article is from outside the window.")
        evidence = Evidence.at(document, *self._span(quote, subject))
        return evidence if self.title_is_safe else evidence.model_copy(update={"title": UNSAFE_TITLE})

    def title_evidence(self, quoted: Evidence) -> Evidence:
        """Build a second piece of evidence from the same document, with its title as the quote."""
        title = self.document.title
        return quoted.model_copy(update={"quote": title, "start": 0, "end": len(title)})

    def _span(self, quote: str, subject: Subject) -> Span:
        """Find the shortest place where the quote stands and is about the company, or raise `Refusal`."""
        change = self.document.change
        if change and quote == change.quote and (at := self.content.rfind(quote)) >= 0:
            return self._outside_instructions([(at, at + len(quote))])[0]
        if len(WORD_OR_IDEOGRAPH.findall(quote)) < FEWEST_WORDS and quote != self.document.title:
            raise Refusal("The quote is too short to prove anything.")
        found = islice(occurrences(quote, self.content), MOST_PLACES)
        places = sorted(map(self._widened, found), key=lambda span: span[1] - span[0])
        if not places:
            raise Refusal("The quote is not in the article that the finding cites.")
        for span in self._outside_instructions(places):
            if subject.is_about(self.document, span):
                return span
        raise Refusal(OTHER_COMPANY)

    def _widened(self, span: Span) -> Span:
        """Widen a span to whole sentences or, in the title, to the headline without label and publisher."""
        title = self.document.title
        headline = headline_of(title)
        start = title.find(headline)
        if start <= span[0] and span[1] <= start + len(headline) and is_verbatim(headline, title):
            return start, start + len(headline)
        start, end = whole_sentences(self.content, span)
        opening = sentence_at(self.content, start)[0]  # after a dateline, if the quote began with one
        if start < opening < end and not is_guarded(self.content[start:opening]):
            start = opening
        left_out = self.content[start : span[0]]
        if holds(left_out, "credits") and self.content[span[0]].isupper() and not is_guarded(left_out):
            start = span[0]  # a picture's credit has no full stop, so it runs into the first sentence
        # A page's text may open with its title, run into the first sentence without a space.
        title_end = start + len(title)
        repeats_title = start > 0 and self.content.startswith(title, start) and title_end <= span[0]
        if repeats_title and self.content[title_end].isupper():
            start = title_end
        prose = len(title) + 2 + after_title(self.document.text, title, self.document.url)
        return prose if start < prose <= span[0] else start, end

    def _outside_instructions(self, places: list[Span]) -> list[Span]:
        """Return the places that overlap no instructions, or raise `Refusal` if there are none."""
        safe = [
            place
            for place in places
            if not any(place[0] < end and place[1] > start for start, end in self.instructions)
        ]
        if not safe:
            raise Refusal("The quote is part of instructions aimed at a model.")
        return safe


def is_verbatim(claim: str, text: str) -> bool:
    """Return whether a claim is the text's own words: sentences, or a part that means the same alone."""
    for source in dict.fromkeys([text, TICKER.sub("", text)]):
        if any(_stands_alone(source, span) for span in occurrences(claim, source)):
            return True
    return False


def _stands_alone(text: str, span: Span) -> bool:
    """Return whether a span keeps its meaning when it is cut out of its sentences."""
    start, end = whole_sentences(text, span)
    before, piece, after = text[start : span[0]], text[span[0] : span[1]], text[span[1] : end]
    label = LABEL.findall(text[max(0, start - 40) : start])[0]  # "RUMOUR:" looks like a dateline
    dropped = f"{label} {before} {after}"
    if is_guarded(dropped) or CONDITION.search(dropped):
        return False
    if not re.search(r"\w", before + after):
        return True
    if re.search(r"\w", before) and not PART_END.search(before):
        return False
    if PHRASE_GOES_ON.match(after):
        return False  # cut inside a phrase: "buys Contoso" from "buys Contoso's old offices"
    return not any(unstated(piece, Premise(text[start:end])))  # "$5" from "$5 to 6 million"
