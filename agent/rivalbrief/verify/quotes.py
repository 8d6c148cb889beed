"""Finds what a model quoted in the source, so that code can copy the source's own words."""

import re
from collections.abc import Iterator

from rivalbrief.parsing.sentences import sentence_spans
from rivalbrief.verify.folding import SPACELESS, Folded

Span = tuple[int, int]

WRAPPING = re.compile(r"""^(?:[\s"'“”‘’«»„…]|\.{3})+|(?<![\s"'“”‘’«»….,;])[\s"'“”‘’«»….,;]+$""")
JOINED = re.compile(r"[0-9A-Za-zÀ-ɏ]{2}|\d[.,]\d")
DATELINE = re.compile(
    r"""[-*•#>\s]*(?:
      (?=[^\n]{0,90}?(?:\b20\d\d\b|[A-Z][a-z]{2,8}\.?\s\d\d?\b)|[A-Z]{3}[\w\s,.]{0,40}(?:\([\w\s.]+\)\s*)?[-–—])
      (?:(?!\b(?!via|and|of|com)[a-z]{2})[^\n]){3,160}(?:\s[-–—/]+|--|[–—:]|\)(?=\s+[A-Z]))\s*
    )?""",
    re.VERBOSE,
)
"""A bullet, or a place, date and wire service before a dash: names and numbers, with no ordinary word."""
REACH = 600
"""How far a quote may grow on either side. Text without full stops would otherwise be quoted whole."""


def locate(quote: str, content: str) -> Span | None:
    """The first place where a quote stands, unbroken and word for word.

    White space, case, quote marks, dashes and Unicode forms may differ. Nothing else may.
    """
    return next(occurrences(quote, content), None)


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
    offset = max(0, start - 4 * REACH)
    around = [(a + offset, b + offset) for a, b in sentence_spans(content[offset : end + 4 * REACH])]
    touched = [(a, b) for a, b in around if a < end and b > start] or [span]
    first, last = min(start, touched[0][0]), max(end, touched[-1][1])
    if dateline := DATELINE.match(content, first, start):
        first = dateline.end()
    if start - first > REACH:
        first = content.find(" ", start - REACH, start) + 1 or start
    if last - end > REACH:
        last = max(end, content.rfind(" ", end, end + REACH))
    return first, last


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
