"""Reads a sentence as the rules need it: its stems, its names and its turns of phrase."""

import re
import tomllib
import unicodedata
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from rivalbrief.text import words as english
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.text.words import is_ordinary, is_title_case

# Text without the differences that a reader cannot see, and the way back to the original's offsets.


LOOKALIKES = dict.fromkeys('"‘’‚‛“”„‟«»‹›′″`´ʼ', "'") | dict.fromkeys("‐‑‒–—―−", "-")


class FoldingTable(dict[int, str]):
    """For `str.translate`: what each character folds to, worked out on first sight."""

    def __init__(self, keep_spaces: bool) -> None:
        self.keep_spaces = keep_spaces

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if unicodedata.category(character) == "Cf":  # zero-width marks and soft hyphens
            folded = ""
        else:
            folded = LOOKALIKES.get(character) or unicodedata.normalize("NFKD", character).casefold()
        self[code] = folded if self.keep_spaces else "".join(folded.split())
        return self[code]


SPACED, SPACELESS = FoldingTable(keep_spaces=True), FoldingTable(keep_spaces=False)


class Folded:
    """A text in lower case, with one kind of quote mark, one kind of dash and one Unicode form."""

    def __init__(self, original: str, table: FoldingTable = SPACED) -> None:
        self.original = original
        self.table = table
        self.text = original.translate(table)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Where `text[start:end]` stands in the original."""
        return bisect_right(self._ends, start), bisect_right(self._ends, end - 1) + 1

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, map(self.table.__getitem__, map(ord, self.original)))))


WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
WORD = re.compile(r"\b[A-Z]&[A-Z]\b|(?:[^\W\d_]\.)+[^\W\d_]\b|[^\W\d_][^\W_]*|\d+")
STOP = frozenset(WORDS["stop"].split())
CAPITALISED = r"[A-Z][\w&.-]*(?:[ ](?:[A-Z][\w&.-]*|&)){0,6}"
OPENING_NAME = re.compile(
    rf"""\W*(?:(?:[A-Z]\w+ly|Meanwhile|Elsewhere|However|(?:In|On|With|After|Last|This|Earlier)\s[^,\n]{{1,40}}),\s)?
    (?:(?:[Ii]ts\s)?(?:[Rr]ival|[Cc]ompetitor)\s)?
    (?P<name>{CAPITALISED})(?:,?\s(?:Inc|Ltd|LLC|Corp|plc)\.?)?(?:\s\([^)]{{1,60}}\))*(?:,[^,]{{1,120}},)?
    \s(?:(?:has|have|had|is|was|today|also|just|now|said|it|\w+ly)\s){{0,4}}""",
    re.VERBOSE,
)


class Actor(NamedTuple):
    name: str
    act: str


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
    return english.stem(plain(word))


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


def names(text: str) -> list[str]:
    """The words that are names. Where a capital tells nothing, those that the dictionary lacks."""
    blanked = list(text)
    for quantity in find_quantities(text):
        blanked[quantity.start : quantity.end] = "#" * (quantity.end - quantity.start)
    found = []
    for start, end in sentence_spans(text):
        sentence, heading = "".join(blanked[start:end]), is_title_case(text[start:end])
        for word in WORD.finditer(sentence):
            before = sentence[max(0, word.start() - 16) : word.start()]
            capital_tells = NAME_NEXT.search(before) if heading else re.search(r"[\w#][^:\w]*$", before)
            if _is_name(word, bool(capital_tells or (not before and ACTS_NEXT.match(sentence, word.end())))):
                found.append(word[0])
    return found


def actor(sentence: str) -> Actor | None:
    """The company that a sentence opens with, if it goes on to do what only a company does."""
    if is_title_case(sentence):  # or the verb would pass for a part of the name
        sentence = ACTS.sub(lambda act: act[0].lower(), sentence)
    opening = OPENING_NAME.match(sentence)
    if (
        not opening
        or ITSELF.fullmatch(opening["name"])
        or all(map(is_ordinary, WORD.findall(opening["name"])))
    ):
        return None
    act = ACTS.match(sentence, opening.end())
    return Actor(opening["name"], act[0]) if act else None


def synonyms(text: str) -> list[str]:
    """The other ways to write the names in a text: "United States" for "U.S."."""
    return [name for pattern, group in SYNONYMS if pattern.search(text) for name in group]


def _is_name(word: re.Match[str], capital_tells: bool) -> bool:
    written = word[0]
    if written[0].isalpha() and not written.isalpha() and "." not in written:  # "v25", "SGX942"
        return True
    if written == written.lower():
        return False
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


ITSELF, ACTS, ONE_WAY = phrases("itself"), phrases("acts"), phrases("one_way")
NAME_NEXT = re.compile(rf"(?:\b(?:with|from|by)|{ONE_WAY.pattern})\s$", re.IGNORECASE)
ACTS_NEXT = re.compile(rf",?\s(?:Inc|Corp|Ltd)\b|\s(?:(?:has|is|today)\s)?{ACTS.pattern}", re.IGNORECASE)
SYNONYMS = [(_any_name(group), group) for group in WORDS["synonyms"]]
