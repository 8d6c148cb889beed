"""The text that a claim is held to, and why a claim fails."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.text.sentences import Span, sentence_at
from rivalbrief.verify.tokens import SPACELESS, STOP, WORD, Folded, content, plain, sentences, stems, synonyms

# Finds what a model quoted in the source, so that code can copy the source's own words.


WRAPPING = re.compile(r"""^(?:[\s"'“”‘’«»„…]|\.{3})+|(?<![\s"'“”‘’«»….,;])[\s"'“”‘’«»….,;]+$""")
JOINED = re.compile(r"[0-9A-Za-zÀ-ɏ]{2}|\d[.,]\d")


def locate(quote: str, content: str) -> Span | None:
    """The first place where a quote stands, unbroken and word for word.

    White space, case, quote marks, dashes and Unicode forms may differ. Nothing else may.
    """
    return next(occurrences(quote, content), None)


def locates_any(quotes: Iterable[str], content: str) -> bool:
    """Whether at least one of an analyst's quotes stands in the article."""
    return any(locate(quote, content) for quote in quotes)


def occurrences(quote: str, content: str) -> Iterator[Span]:
    """Every place where a quote stands; failing that, without the marks that a model wraps it in."""
    source = Folded(content, SPACELESS)
    for wording in dict.fromkeys((quote, WRAPPING.sub("", quote))):
        wanted = Folded(wording, SPACELESS).text
        at = source.text.find(wanted) if _words(wording) else -1
        found = False
        while at >= 0:
            start, end = source.span(at, at + len(wanted))
            if _words(content[start:end]) == _words(wording) and not _cuts(content, start, end):
                found = True
                yield start, end
            at = source.text.find(wanted, at + 1)
        if found:
            return


def whole_sentences(content: str, span: Span) -> Span:
    """A span widened to the sentences that it touches, so that no "not" or "in talks to" is cut off."""
    start, end = span
    return min(start, sentence_at(content, start)[0]), max(end, sentence_at(content, end - 1)[1])


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", Folded(text).text)


def _cuts(content: str, start: int, end: int) -> bool:
    """Whether either end lies inside a word or a number, as "$50" does in "$500M" or in "$50.5M"."""
    return any(
        (match := JOINED.match(content, at - back)) and match.end() > at
        for at in (start, end)
        for back in (1, 2)
        if at >= back
    )


LONGEST_QUOTE = 2_000
JUDGED_SENTENCES = 8


class Objection(NamedTuple):
    """Why a claim fails."""

    reason: str
    """Never repeats the claim, so it may be printed in a brief."""
    detail: str = ""
    """The offending words."""


class Premise:
    """The text that a claim is held to, read once."""

    def __init__(self, text: str, known: Sequence[str] = ()) -> None:
        self.text = text
        self.known = known
        """Names that a claim may use although the text does not."""

    @cached_property
    def sentences(self) -> list[tuple[str, frozenset[str]]]:
        return [(sentence, frozenset(content(sentence))) for sentence in sentences(self.text)]

    @property
    def is_short(self) -> bool:
        """A quote, which a true claim follows closely, rather than a text that it may sum up."""
        return len(self.sentences) <= 2

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(stems(" ".join([self.text, *self.known, *self.synonyms]))).union(
            *(words for _, words in self.sentences)
        )

    @cached_property
    def synonyms(self) -> list[str]:
        return synonyms(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text)

    @cached_property
    def initials(self) -> tuple[str, str]:
        """The first letter of every word, with and without the small words."""
        words = [plain(word) for word in WORD.findall(self.text)]
        return "".join(word[:1] for word in words), "".join(word[:1] for word in words if word not in STOP)

    def closest(self, claim: str, most: int) -> list[str]:
        """A few sentences that together cover the claim's words, the closest first. Rare words weigh more."""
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
        """The same sentences, in the order of the text."""
        return " ".join(sorted(self.closest(claim, most), key=self.text.find))

    def for_judge(self, claim: str) -> str:
        """The text or, if it is long, its sentences that are closest to the claim."""
        return self.text if len(self.text) <= LONGEST_QUOTE else self.excerpt(claim, JUDGED_SENTENCES)
