"""Reads a sentence as the rules need it: its stems, its names and its turns of phrase."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

import snowballstemmer

from rivalbrief.parsing.quantities import find_quantities
from rivalbrief.parsing.sentences import sentence_spans
from rivalbrief.verify.folding import Folded

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
WORD = re.compile(r"(?:[^\W\d_]\.){2,}|[^\W_]+")
STOP = frozenset(WORDS["stop"].split())


def phrases(name: str) -> re.Pattern[str]:
    """One list of `words.toml` as a pattern."""
    either = "|".join(WORDS["phrases"][name]).replace("{deed}", WORDS["parts"]["deed"])
    return re.compile(rf"\b(?:{either})(?!\w)".replace(" ", r"\s"), re.IGNORECASE)


@lru_cache(maxsize=50_000)
def plain(word: str) -> str:
    """A word in lower case, without dots or accents."""
    return "".join(filter(str.isalnum, Folded(word).text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(plain(word)))  # a stemmer is not thread-safe


def stems(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text)]


def content(text: str) -> list[str]:
    """The stems that carry meaning, in order. A quantity counts as one, however it is written."""
    found: list[str] = []
    at = 0
    for quantity in find_quantities(text):
        found += [*_content_words(text[at : quantity.start]), f"#{quantity.value.normalize()}"]
        at = quantity.end
    return found + _content_words(text[at:])


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)] or [text]


def names(text: str) -> list[re.Match[str]]:
    """The words that may be names: those with a capital, unless they are ordinary words or quantities."""
    blanked = list(text)
    for quantity in find_quantities(text):
        blanked[quantity.start : quantity.end] = " " * (quantity.end - quantity.start)
    return [word for word in WORD.finditer("".join(blanked)) if _is_name(word)]


def _is_name(word: re.Match[str]) -> bool:
    if word[0] == word[0].lower():
        return False
    if word[0].isupper() and word[0] not in ("A", "I"):
        return True
    labels = word[0] == "A" and re.search(r"[A-Z]\w+ $", word.string[max(0, word.start() - 20) : word.start()])
    return bool(labels) or (plain(word[0]) not in STOP and stem(word[0]) not in ORDINARY)


def _content_words(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text) if plain(word) not in STOP]


ORDINARY = frozenset(stems(WORDS["ordinary"]))
OPPOSITES = [(frozenset(stems(pair["one"])), frozenset(stems(pair["other"]))) for pair in WORDS["opposites"]]
