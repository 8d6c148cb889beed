"""Estimates how a battlecard prints on one page, since its page may run no script.

The card first shrinks a little, and then leaves out its own least needed parts. The team's text is never cut.
"""

from math import ceil
from typing import NamedTuple

import lxml.html

# Measured in Chromium on US Letter, which is shorter than A4, at the card's full size of 9 points.
LINE_LETTERS, PAGE_LINES, COLUMNS = 60, 55, 2
SMALLEST = 0.89  # 8 points
SPACE_AROUND = {
    "h2": 1.3,
    "h3": 0.7,
    "h4": 0.4,
    "h5": 0.4,
    "h6": 0.4,
    "tr": 0.3,
    "li": 0.2,
    "p": 0.25,
}  # lines


class Fit(NamedTuple):
    """How a card is printed. The elements of the classes `cut-1` up to `cut-<cuts>` are left out."""

    scale: float
    cuts: int


FITS = (Fit(1, 0), Fit(SMALLEST, 0), Fit(SMALLEST, 1), Fit(SMALLEST, 2))


def print_fit(html: str) -> Fit:
    """Return the mildest way to fit a card's sections on a page. If none does, they print whole, on more."""
    root = lxml.html.fragment_fromstring(html, create_parent=True)
    for fit in FITS:
        for element in root.find_class(f"cut-{fit.cuts}"):
            element.drop_tree()
        lines = sum(_lines(element, LINE_LETTERS / fit.scale) for element in root.iter(*SPACE_AROUND))
        if lines * fit.scale <= PAGE_LINES * COLUMNS:
            return fit
    return FITS[0]


def _lines(element: lxml.html.HtmlElement, width: float) -> float:
    """Return the lines that an element takes, without those of any paragraph inside it."""
    if element.tag == "tr":
        cells = [len(" ".join(cell.text_content().split())) for cell in element]
        needed = sum(length + 3 for length in cells) / width
        return (1 if needed <= 1 else ceil(needed * 1.25)) + SPACE_AROUND["tr"]
    inner = sum(len(paragraph.text_content()) for paragraph in element.findall("p"))
    letters = len(" ".join(element.text_content().split())) - inner
    return max(ceil(letters / width), 1) + len(element.findall("br")) + SPACE_AROUND[str(element.tag)]
