"""Splits prose into sentences, whether it is hard-wrapped, one paragraph a line, or all on one line."""

import re
from collections.abc import Iterator
from itertools import pairwise

Span = tuple[int, int]

NEVER_FINAL = frozenset(
    "mr mrs ms dr prof st mt ft gen col lt sgt capt adm gov sen rep rev hon messrs vs v approx e.g i.e "  # noqa: SIM905
    "no nos fig ave blvd dept univ jan feb aug sep sept oct nov dec".split()
)
SELDOM_FINAL = frozenset(
    "inc corp co cos ltd llc plc bros jr sr esq etc al ph.d pty mfg intl mar apr jun jul "  # noqa: SIM905
    "ala ariz calif colo conn del fla ga ill ind kan ky la md mass mich minn miss mo mont neb nev okla "
    "ore pa tenn tex va vt wash wis wyo".split()
)
OPENERS = re.compile(
    r"[\"“]|(?:The|This|That|These|It|Its|A|An|In|On|At|As|He|She|They|We|Our|But|For|With|Under|Terms)\s"
)
STOP = re.compile(r"[.!?…]+[\"”’')\]]*(?:\s+|(?<=[a-z\d]{3}\.)(?=[A-Z][a-z]+ ))|[。！？]")
LAST_WORD = re.compile(r"[\w.]*$")
# In "its Series B.", the letter is a label and nobody's initial.
LETTERED = re.compile(r"\b(?i:series|class|phase|plan|round|type|model|tier|grade) [A-Z]$")
INITIALS = re.compile(r"(?:[a-z]\.)*[a-z]")
LINE_BREAK = re.compile(r"\n\s*")
NEW_BLOCK = re.compile(r"[-*•#>|] |\d+[.)] ")
WRAP_WIDTHS = range(35, 101)
UNFINISHED = re.compile(r"(?:[,&-]|\b(?:a|an|the|of|to|in|on|for|and|or|by|with|from|at|its|said))\s*$")


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and ends, without the white space around it."""
    spans = []
    for start, end in _paragraphs(text):
        cuts = [stop.end() for stop in STOP.finditer(text, start, end) if _ends_sentence(text, stop)]
        for left, right in pairwise([start, *cuts, end]):
            piece = text[left:right]
            if piece.strip():
                spans.append((right - len(piece.lstrip()), left + len(piece.rstrip())))
    return spans


def _paragraphs(text: str) -> Iterator[Span]:
    start = 0
    for gap in LINE_BREAK.finditer(text):
        if not _wraps(text, gap):
            yield start, gap.start()
            start = gap.end()
    yield start, len(text)


def _wraps(text: str, gap: re.Match[str]) -> bool:
    """Whether a line break falls inside a paragraph."""
    line = text[text.rfind("\n", 0, gap.start()) + 1 : gap.start()]
    following = text[gap.end() : gap.end() + 3]
    if gap[0].count("\n") > 1 or NEW_BLOCK.match(following) or line.startswith("#"):
        return False
    if following[:1].islower() or UNFINISHED.search(line[-12:]):
        return True
    words = line.split()
    heading = sum(word[0].isupper() for word in words) >= 0.8 * len(words) and "," not in line
    return len(line) in WRAP_WIDTHS and not heading and len(gap[0]) < 4


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    after = text[stop.end() : stop.end() + 8]
    if re.match(r"[a-z]+\b|[,;&]", after):
        return False
    if not stop[0].startswith(".") or stop[0][1:2] in ('"', "”"):
        return True
    found = LAST_WORD.search(text[max(0, stop.start() - 12) : stop.start()])
    word = found[0].casefold() if found else ""
    if LETTERED.search(text, max(0, stop.start() - 12), stop.start()):
        return True
    if word in NEVER_FINAL or (len(word) == 1 and word.isalpha()):
        return False
    if word in SELDOM_FINAL or INITIALS.fullmatch(word):
        return bool(OPENERS.match(after))
    return True
