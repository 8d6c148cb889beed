"""Estimates how far a battlecard must shrink to print on one page, since its page may run no script."""

from math import ceil

import lxml.html

# Measured in Chromium on US Letter, which is shorter than A4, at the card's full size.
LINE_LETTERS, PAGE_LINES, COLUMNS = 54, 53, 2
SCALES = (1.0, 0.95, 0.9, 0.85, 0.8, 0.75, 0.7)
SPACE_AROUND = {
    "h2": 1.6,
    "h3": 0.7,
    "h4": 0.5,
    "h5": 0.5,
    "h6": 0.5,
    "tr": 0.5,
    "li": 0.3,
    "p": 0.3,
}  # lines


def print_scale(html: str) -> float:
    """Return the largest scale at which a card's sections fit a page. Past the smallest, they take more."""
    root = lxml.html.fragment_fromstring(html, create_parent=True)
    for folded in root.findall(".//details"):
        folded.drop_tree()
    for scale in SCALES:
        lines = sum(_lines(element, LINE_LETTERS / scale) for element in root.iter(*SPACE_AROUND))
        if lines * scale <= PAGE_LINES * COLUMNS:
            break
    return scale


def _lines(element: lxml.html.HtmlElement, width: float) -> float:
    """Return the lines that an element takes, without those of any paragraph inside it."""
    if element.tag == "tr":
        cells = [len(" ".join(cell.text_content().split())) for cell in element]
        needed = sum(length + 3 for length in cells) / width
        return (1 if needed <= 1 else ceil(needed * 1.25)) + SPACE_AROUND["tr"]
    inner = sum(len(paragraph.text_content()) for paragraph in element.findall("p"))
    letters = len(" ".join(element.text_content().split())) - inner
    return max(ceil(letters / width), 1) + len(element.findall("br")) + SPACE_AROUND[str(element.tag)]
