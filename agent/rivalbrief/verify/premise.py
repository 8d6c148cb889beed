"""Holds the source text that a claim is checked against, and finds a model's quotes in a source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.text.sentences import Span, sentence_at
from rivalbrief.verify.tokens import (
    SPACELESS,
    STOP,
    WORD,
    Folded,
    content,
    names,
    plain,
    sentences,
    stems,
    synonyms,
)

WRAPPING = re.compile(r"""^(?:[\s"'“”‘’«»„…]|\.{3})+|(?<![\s"'“”‘’«»….,;])[\s"'“”‘’«»….,;]+$""")
JOINED = re.compile(r"[0-9A-Za-zÀ-ɏ]{2}|\d[.,]\d")
GLUED_SENTENCE = re.compile(r"[a-z]{2}[A-Z]")  # as after a heading, in "Meet PulseToday we launch"

LONGEST_QUOTE = 2_000
JUDGED_SENTENCES = 8
MODEL_NAME = re.compile(
    r"\b[A-Z][A-Za-z]+(?:-?\d+(?:\.\d+)*[a-z]*| \d\.\d)\b"
)  # "GPT-4o" and "Opus 4.6", but not "Q4"


class Objection(NamedTuple):
    """The reason why a claim fails a check."""

    reason: str
    """The reason in words that never repeat the claim, so that it may be printed in a brief."""
    detail: str = ""
    """The offending words."""


class Premise:
    """The source text that a claim is checked against, with its words and numbers worked out once."""

    def __init__(self, text: str, known: Sequence[str] = ()) -> None:
        self.text = text
        self.known = known
        """Names that a claim may use although the text does not."""

    @cached_property
    def sentences(self) -> list[tuple[str, frozenset[str]]]:
        """Return every sentence of the text, with the stems of its content words."""
        return [(sentence, frozenset(content(sentence))) for sentence in sentences(self.text)]

    @property
    def is_short(self) -> bool:
        """Return whether the text has at most two sentences.

        A true claim follows such a quote closely, whereas it may sum up a longer text.
        """
        return len(self.sentences) <= 2

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """Return the stems that a claim may use: those of the text, the known names and their synonyms."""
        return frozenset(stems(" ".join([self.text, *self.known, *self.synonyms]))).union(
            *(words for _, words in self.sentences)
        )

    @cached_property
    def synonyms(self) -> list[str]:
        """Return the other ways to write the names in the text."""
        return synonyms(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Return the text's numbers, amounts and dates."""
        return find_quantities(self.text)

    @cached_property
    def initials(self) -> tuple[str, str]:
        """Return the first letters of the text's words as two strings: with and without the stop words."""
        words = [plain(word) for word in WORD.findall(self.text)]
        return "".join(word[:1] for word in words), "".join(word[:1] for word in words if word not in STOP)

    def closest(self, claim: str, most: int) -> list[str]:
        """Return up to `most` sentences that together cover the claim's words, the closest first.

        Rare words weigh more.
        """
        wanted = set(content(claim))
        weights = {word: (1 + sum(word in words for _, words in self.sentences)) ** -0.5 for word in wanted}
        chosen: list[str] = []
        for _ in range(most):
            # Rounded, since the order of a set would otherwise decide ties.
            gains = [
                (round(sum(weights[word] for word in words & wanted), 9), -len(sentence), sentence, words)
                for sentence, words in self.sentences
                if sentence not in chosen
            ]
            if not gains:
                break
            gain, _, sentence, words = max(gains)
            if chosen and not gain:
                break
            chosen.append(sentence)
            weights |= dict.fromkeys(words & wanted, 0.0)
        return chosen

    def excerpt(self, claim: str, most: int) -> str:
        """Join the sentences that are closest to the claim, in the order of the text."""
        return " ".join(sorted(self.closest(claim, most), key=self.text.find))

    def for_judge(self, claim: str, room: int = LONGEST_QUOTE) -> str:
        """Return what the chat model is shown: the text or, if it is longer than `room`, an excerpt.

        The excerpt has the sentences that cover the claim's words, and then as many as fit of those that
        share most words with it, since a sentence may support a claim and add no word to the others'.
        """
        if len(self.text) <= room:
            return self.text
        wanted, chosen = set(content(claim)), self.closest(claim, JUDGED_SENTENCES)
        size = sum(len(sentence) + 1 for sentence in chosen)
        for sentence, words in sorted(self.sentences, key=lambda pair: -len(pair[1] & wanted)):
            if words & wanted and size + len(sentence) <= room and sentence not in chosen:
                chosen.append(sentence)
                size += len(sentence) + 1
        return " ".join(sorted(chosen, key=self.text.find))


def names_asked(question: str) -> list[str]:
    """Return the names in a question. An answer may repeat them although its source does not."""
    return [*MODEL_NAME.findall(question), *(name for name in names(question) if len(name) > 1)]


def locate(quote: str, content: str) -> Span | None:
    """Return the span where a quote first stands in a text, unbroken and word for word, or None.

    White space, case, quote marks, dashes and Unicode forms may differ. Nothing else may.
    """
    return next(occurrences(quote, content), None)


def locates_any(quotes: Iterable[str], content: str) -> bool:
    """Return whether at least one of the quotes stands in the text."""
    return any(locate(quote, content) for quote in quotes)


def occurrences(quote: str, content: str) -> Iterator[Span]:
    """Yield the span of every place where a quote stands in a text.

    If there is none, try again without the quote marks and ellipses that a model wraps it in.
    """
    source = Folded(content, SPACELESS)
    for wording in dict.fromkeys((quote, WRAPPING.sub("", quote))):
        wanted = Folded(wording, SPACELESS).text
        at = source.text.find(wanted) if _words(wording) else -1
        found = False
        while at >= 0:
            start, end = source.span(at, at + len(wanted))
            if _words(content[start:end]) == _words(wording) and not _cuts_a_word(content, start, end):
                found = True
                yield start, end
            at = source.text.find(wanted, at + 1)
        if found:
            return


def whole_sentences(content: str, span: Span) -> Span:
    """Widen a span to the sentences that it touches, so that no "not" or "in talks to" is cut off."""
    start, end = span
    return min(start, sentence_at(content, start)[0]), max(end, sentence_at(content, end - 1)[1])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", Folded(text).text)


def _cuts_a_word(content: str, start: int, end: int) -> bool:
    """Return whether either end of a span lies inside a word or a number, as "$50" does in "$50.5M"."""
    for edge in (start, end):
        if edge == start and GLUED_SENTENCE.match(content, max(0, edge - 2)):
            continue
        for before in range(max(0, edge - 2), edge):
            joined = JOINED.match(content, before)
            if joined and joined.end() > edge:
                return True
    return False
