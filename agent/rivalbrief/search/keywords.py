"""Keyword matching: which words of a query count, and how well a text covers them."""

import re
from collections import Counter
from pathlib import Path

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.words import stem

STOPWORDS = frozenset(Path(__file__).with_name("stopwords.txt").read_text("utf-8").split())
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese are matched in pairs of characters
WORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]+)")
SATURATION = 0.5  # as in BM25: a word's first occurrence counts for most


def stems(text: str) -> list[str]:
    words = (pair or word for pair, word in WORD.findall(text.casefold()))
    return [stem(word) for word in words if word not in STOPWORDS]


def topic(query: str, competitor: Competitor) -> frozenset[str]:
    """What a query asks for besides the company. Two wordings of one search have the same topic."""
    return frozenset(stems(query)) - frozenset(stems(" ".join([competitor.name, *competitor.aliases])))


def coverage(wanted: frozenset[str], text: str) -> float:
    """From 0, when the text has none of the stems, towards 1, when it has them all and often."""
    counts = Counter(stems(text))
    return sum(counts[each] / (counts[each] + SATURATION) for each in wanted) / max(1, len(wanted))
