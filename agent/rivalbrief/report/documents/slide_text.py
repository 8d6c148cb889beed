"""Estimates the room that text takes on a slide. Lengths are in points.

The reader's fonts are unknown, so letters count as wide as in the widest common ones, such as Verdana.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from rivalbrief.report.documents.blocks import Span

LINE = 1.22  # of the type's size
BOLD = 1.12
NARROW, WIDE = " iljtfrI.,;:'’!|()-/", "mwMW@%—…"


def text_width(text: str, size: float, bold: bool = False) -> float:
    """Return the width of text on one line."""
    return sum(map(_letter_width, text)) * size * (BOLD if bold else 1)


def text_height(spans: Sequence[Span], size: float, width: float) -> float:
    """Return the height of a paragraph that is wrapped to a width."""
    lines, used = 1, 0.0
    for span in spans:
        for number, line in enumerate(span.text.split("\n")):
            if number:
                lines, used = lines + 1, 0
            for word in line.split():
                needed = text_width(word, size, span.bold)
                if used and used + needed > width:
                    lines, used = lines + 1, 0
                broken, rest = divmod(needed, width)  # a word that is wider than a line
                lines, used = lines + int(broken), used + rest + text_width(" ", size)
    return lines * size * LINE


def split_at_height(
    spans: Sequence[Span], size: float, width: float, height: float
) -> tuple[list[Span], list[Span]]:
    """Split a paragraph into the part that fits a box, of at least one letter, and the rest."""
    text = "".join(span.text for span in spans)
    fits, too_long = 1, len(text) + 1
    while too_long - fits > 1:
        middle = (fits + too_long) // 2
        if text_height(_slice(spans, 0, middle), size, width) <= height:
            fits = middle
        else:
            too_long = middle
    if fits < len(text) and (space := text.rfind(" ", fits // 2, fits)) > 0:
        fits = space + 1
    return _slice(spans, 0, fits), _slice(spans, fits, len(text))


def cut_to_height(spans: Sequence[Span], size: float, width: float, height: float) -> list[Span]:
    """Return as much of a paragraph as fits a box, ending with "…" if any was cut."""
    if text_height(spans, size, width) <= height:
        return list(spans)
    return [*split_at_height(spans, size, width - size, height)[0], Span("…")]


def _slice(spans: Sequence[Span], start: int, end: int) -> list[Span]:
    pieces, offset = [], 0
    for span in spans:
        if text := span.text[max(0, start - offset) : max(0, end - offset)]:
            pieces.append(replace(span, text=text))
        offset += len(span.text)
    return pieces


def _letter_width(letter: str) -> float:
    if letter in NARROW:
        return 0.36
    if letter in WIDE or unicodedata.east_asian_width(letter) in "WF":
        return 1.0
    return 0.72 if letter.isupper() else 0.62
