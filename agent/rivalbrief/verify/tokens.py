"""Splits a text into what the rules compare: folded characters, stems, names and listed phrases.

Its tokens differ from those of `text.words`: "R&D" and "U.S." are one word, and so is a whole quantity.
"""

import re
import tomllib
import unicodedata
from bisect import bisect_right
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path

from rivalbrief.text import words as english
from rivalbrief.text.quantities import find_quantities
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.text.words import is_ordinary, is_title_case

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))

LOOKALIKES = dict.fromkeys('"‘’‚‛“”„‟«»‹›′″`´ʼ', "'") | dict.fromkeys("‐‑‒–—―−", "-")


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that works out what a character folds to when it is first seen."""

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


def phrases(name: str) -> re.Pattern[str]:
    """Compile the named list of phrases in `words.toml` into a pattern that ignores case."""
    either = "|".join(WORDS["phrases"][name]).replace("{action}", WORDS["parts"]["action"])
    return re.compile(rf"\b(?:{either})(?!\w)".replace(" ", r"\s"), re.IGNORECASE)


def _any_name(group: list[str]) -> re.Pattern[str]:
    """Build a pattern for any of a group of synonyms. Only an acronym must keep its capitals."""
    either = "|".join(re.escape(name) if name.isupper() else f"(?i:{re.escape(name)})" for name in group)
    return re.compile(rf"\b(?:{either})(?!\w)")


SPACED, SPACELESS = _FoldingTable(keep_spaces=True), _FoldingTable(keep_spaces=False)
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

ITSELF, ACTS, ONE_WAY = phrases("itself"), phrases("acts"), phrases("one_way")
NAME_NEXT = re.compile(rf"(?:\b(?:with|from|by)|{ONE_WAY.pattern})\s$", re.IGNORECASE)
ACTS_NEXT = re.compile(rf",?\s(?:Inc|Corp|Ltd)\b|\s(?:(?:has|is|today)\s)?{ACTS.pattern}", re.IGNORECASE)
SYNONYMS = [(_any_name(group), group) for group in WORDS["synonyms"]]


class Folded:
    """A text in lower case with one kind of quote mark, dash and Unicode form, mapped to the original."""

    def __init__(self, original: str, table: _FoldingTable = SPACED) -> None:
        self.original = original
        self.table = table
        self.text = original.translate(table)

    def span(self, start: int, end: int) -> tuple[int, int]:
        """Return the span in the original text that `text[start:end]` came from."""
        return bisect_right(self._ends, start), bisect_right(self._ends, end - 1) + 1

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, map(self.table.__getitem__, map(ord, self.original)))))


@lru_cache(maxsize=50_000)
def plain(word: str) -> str:
    """Return a word in lower case, without dots or accents."""
    return "".join(filter(str.isalnum, Folded(word).text))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Return the stem of a word, without its case, dots or accents."""
    return english.stem(plain(word))


def stems(text: str) -> list[str]:
    """Return the stems of all the words of a text, stop words included, in order."""
    return [stem(word) for word in WORD.findall(text)]


def content(text: str) -> list[str]:
    """Return a text's stems without stop words, in order. A quantity is one token, however it is written."""
    found: list[str] = []
    at = 0
    for quantity in find_quantities(text):
        found += [*_content_words(text[at : quantity.start]), f"#{quantity.value.normalize()}"]
        at = quantity.end
    return found + _content_words(text[at:])


def sentences(text: str) -> list[str]:
    """Split a text into its sentences. A text without any is returned whole."""
    return [text[start:end] for start, end in sentence_spans(text)] or [text]


def names(text: str) -> list[str]:
    """Return the words of a text that are names.

    Where a capital tells nothing, as in a headline, they are the words that the dictionary lacks.
    """
    blanked = list(text)
    for quantity in find_quantities(text):
        blanked[quantity.start : quantity.end] = "#" * (quantity.end - quantity.start)
    found = []
    for start, end in sentence_spans(text):
        sentence, heading = "".join(blanked[start:end]), is_title_case(text[start:end])
        for word in WORD.finditer(sentence):
            before = sentence[max(0, word.start() - 16) : word.start()]
            capital_marks_name = NAME_NEXT.search(before) if heading else re.search(r"[\w#][^:\w]*$", before)
            opens_an_action = not before and ACTS_NEXT.match(sentence, word.end())
            if _is_name(word, bool(capital_marks_name or opens_an_action)):
                found.append(word[0])
    return found


def actor(sentence: str) -> str:
    """Return the name that a sentence opens with, if it goes on to do what only a company does, or ""."""
    if is_title_case(sentence):  # or the verb would pass for a part of the name
        sentence = ACTS.sub(lambda act: act[0].lower(), sentence)
    opening = OPENING_NAME.match(sentence)
    if not opening:
        return ""
    name = opening["name"]
    if ITSELF.fullmatch(name) or all(map(is_ordinary, WORD.findall(name))):
        return ""
    return name if ACTS.match(sentence, opening.end()) else ""


def opening_name(sentence: str) -> str:
    """Return the capitalised words that a sentence opens with, whatever it goes on to say, or ""."""
    opening = OPENING_NAME.match(re.sub(r"['’]s\b", "", sentence))
    return opening["name"] if opening else ""


def synonyms(text: str) -> list[str]:
    """Return the other ways to write the names in a text, such as "United States" for "U.S."."""
    return [name for pattern, group in SYNONYMS if pattern.search(text) for name in group]


def _is_name(word: re.Match[str], capital_marks_name: bool) -> bool:
    written = word[0]
    if written[0].isalpha() and not written.isalpha() and "." not in written:  # "v25", "SGX942"
        return True
    if written == written.lower():
        return False
    if written[1:] != written[1:].lower() and not word.string.isupper():
        return True
    if plain(written) in STOP:
        return False
    return capital_marks_name or len(written) == 1 or not is_ordinary(plain(written))


def _content_words(text: str) -> list[str]:
    return [stem(word) for word in WORD.findall(text) if plain(word) not in STOP]
