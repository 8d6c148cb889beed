"""Finds what a model quoted in the source, so that code can copy the source's own words."""

import re
from collections.abc import Iterable, Iterator

from rivalbrief.text.articles import sentence_at
from rivalbrief.text.sentences import Span
from rivalbrief.verify.folding import SPACELESS, Folded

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
