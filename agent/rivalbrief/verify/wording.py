"""Reads a sentence as the rules need it: its stems, its names and its turns of phrase."""

import re
import tomllib
from functools import lru_cache
from pathlib import Path

import snowballstemmer

from rivalbrief.parsing.quantities import find_quantities
from rivalbrief.parsing.sentences import sentence_spans
from rivalbrief.parsing.words import is_ordinary, is_title_case
from rivalbrief.verify.folding import Folded

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
WORD = re.compile(r"(?:[^\W\d_]\.)+[^\W\d_]\b|[^\W_]+")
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
    """The words that are names. Where a capital tells nothing, those that the dictionary lacks."""
    blanked = list(text)
    for quantity in find_quantities(text):
        blanked[quantity.start : quantity.end] = "0" * (quantity.end - quantity.start)
    found = []
    for start, end in sentence_spans(text):
        words = list(WORD.finditer("".join(blanked[start:end])))
        heading = is_title_case(text[start:end])
        found += [
            word for word in words if _is_name(word, capital_tells=not heading and word is not words[0])
        ]
    return found


def synonyms(text: str) -> list[str]:
    """The other ways to write the names in a text: "United States" for "U.S."."""
    return [name for pattern, group in SYNONYMS if pattern.search(text) for name in group]


def _is_name(word: re.Match[str], capital_tells: bool) -> bool:
    written = word[0]
    if written == written.lower():
        return False
    if written == "A":  # "Series A"
        return bool(re.search(r"\b(?:Series|Class|Phase|Plan|Type) $", word.string[: word.start()]))
    if written[1:] != written[1:].lower() and not word.string.isupper():
        return True
    if plain(written) in STOP:
        return False
    return capital_tells or len(written) == 1 or not is_ordinary(plain(written))


def _any_name(group: list[str]) -> re.Pattern[str]:
    either = "|".join(re.escape(name) if name.isupper() else f"(?i:{re.escape(name)})" for name in group)
    return re.compile(rf"\b(?:{either})(?!\w)")


def _content_words(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text) if plain(word) not in STOP]


SYNONYMS = [(_any_name(group), group) for group in WORDS["synonyms"]]
OPPOSITES = [(frozenset(stems(pair["one"])), frozenset(stems(pair["other"]))) for pair in WORDS["opposites"]]
