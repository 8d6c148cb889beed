"""Splits text into words, reduces them to stems and base forms, and loads the word lists."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path
from typing import Literal

import snowballstemmer

from rivalbrief.domain.loading import loaded_once

WORDS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
BLANKS = frozenset(WORDS["blanks"])
UNLISTED = re.compile(rf"\W*(?:{'|'.join(WORDS['unlisted'])})\b")

WORDLISTS = Path(__file__).with_name("wordlists")
LETTERS_AND_DIGITS = re.compile(r"[^\W_]+")
COMPOUND_WORD = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
ENDINGS = (
    ("ies", "y"),
    ("ied", "y"),
    ("s", ""),
    ("es", ""),
    ("ed", "e"),
    ("ed", ""),
    ("ing", "e"),
    ("ing", ""),
)

STOPWORDS = frozenset(Path(__file__).with_name("stopwords.txt").read_text("utf-8").split())
KANA_AND_HAN = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese are matched in pairs of characters
KEYWORD = re.compile(rf"(?=([{KANA_AND_HAN}]{{2}}))|([^\W_{KANA_AND_HAN}]+)")


def fold(text: str) -> str:
    """Return the text in lower case, with plain digits, dashes and apostrophes, and single spaces."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(text.casefold().split())


def is_ticker_blank(cell: str) -> bool:
    """Return whether a cell says that there is no ticker, as "Private" and "n/a" do. NA is a real ticker."""
    return cell != "NA" and (fold(cell) in BLANKS or bool(UNLISTED.match(fold(cell))))


def words_in(text: str) -> list[str]:
    """Split a text into its runs of letters and digits, in lower case."""
    return LETTERS_AND_DIGITS.findall(text.casefold())


def stems(text: str) -> list[str]:
    """Return the stems of a text's words for keyword search, in order and without stop words."""
    words = (pair or word for pair, word in KEYWORD.findall(text.casefold()))
    return [stem(word) for word in words if word not in STOPWORDS]


@lru_cache(100_000)
def stem(word: str) -> str:
    """Return the Snowball stem of an English word."""
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer cannot be shared by threads


@lru_cache(50_000)
def base_form(word: str) -> str:
    """Return a word's dictionary form, such as "acquire" for "Acquiring".

    A word that the dictionary lacks is only put in lower case.
    """
    word = word.casefold()
    if word in _irregular():
        return _irregular()[word]
    if word in _dictionary():
        return word
    candidates = [word.removesuffix(ending) + added for ending, added in ENDINGS if word.endswith(ending)]
    candidates.append(re.sub(r"(.)\1(?:ed|ing)$", r"\1", word))
    return next((form for form in candidates if len(form) > 2 and form in _dictionary()), word)


def base_forms(text: str) -> list[str]:
    """Return the dictionary form of every word of a text, in order."""
    return [base_form(word) for word in LETTERS_AND_DIGITS.findall(text)]


def content_words(text: str) -> set[str]:
    """Return the dictionary forms of a text's words, without function words and single letters."""
    return {word for word in base_forms(text) if len(word) > 1} - _function_words()


def is_ordinary(word: str) -> bool:
    """Return whether a word, or every part of a hyphenated word, is in the English dictionary."""
    return all(base_form(part) in _dictionary() for part in word.split("-"))


def is_foreign(text: str) -> bool:
    """Return whether most of a text's words, names apart, are not English."""
    words = [word for word in re.findall(r"[^\W\d_]+", text) if word.islower() or not word.isascii()]
    return sum(map(is_ordinary, words)) < len(words) / 2


def is_title_case(text: str) -> bool:
    """Return whether nearly all long words start with a capital, so that capitals do not mark names."""
    words = [word for word in COMPOUND_WORD.findall(text) if len(word) > 3 and word[0].isalpha()]
    return sum(word[0].islower() for word in words) <= 0.2 * len(words)


@cache
def word_list(name: str) -> frozenset[str]:
    """Return the entries of the named list in `wordlists/news.toml`."""
    return frozenset(" ".join(entry.split()) for entry in _lists()[name].split(","))


def holds(text: str, name: str) -> bool:
    """Return whether a text contains any entry of the named word list."""
    return _compiled_list(name).search(text) is not None


@cache
def list_pattern(name: str) -> str:
    """Build a regular expression for any whole entry of the named word list, in any case."""
    choices = any_of(word_list(name)).replace(r"\ ", r"\s+")
    return rf"\b(?i:{choices})\b"


def any_of(phrases: Iterable[str]) -> str:
    """Build a regular expression that matches any of the phrases literally, trying the longest first."""
    longest_first = sorted(phrases, key=lambda phrase: (-len(phrase), phrase))
    return f"(?:{'|'.join(map(re.escape, longest_first))})"


def scale_words(place: Literal["prose", "tables"]) -> dict[str, int]:
    """Return the words of scale that are read in prose or in tables, with their powers of ten."""
    powers: dict[str, int] = {}
    for group in ("anywhere", f"only_in_{place}"):
        for power, words in WORDS["scales"][group].items():
            powers |= dict.fromkeys(words.split(", "), int(power))
    return powers


@loaded_once
def dictionary_trigrams() -> frozenset[str]:
    """Return every run of three letters that occurs in a word of the English dictionary."""
    return frozenset(word[start : start + 3] for word in _dictionary() for start in range(len(word) - 2))


@cache
def _compiled_list(name: str) -> re.Pattern[str]:
    return re.compile(list_pattern(name))


@loaded_once
def _lists() -> dict[str, str]:
    return tomllib.loads((WORDLISTS / "news.toml").read_text("utf-8"))


@cache
def _function_words() -> frozenset[str]:
    lists = ("auxiliaries", "adverbs", "prepositions", "conjunctions", "articles")
    return frozenset({"it", "be", "we", "you", "new", "say", "announce"}).union(*map(word_list, lists))


@cache
def _irregular() -> dict[str, str]:
    """Return the base form of every irregular word form."""
    return dict(pair.split() for pair in word_list("irregular"))


@loaded_once
def _dictionary() -> frozenset[str]:
    lines = (WORDLISTS / "english.txt").read_text("utf-8").splitlines()
    words = {word for line in lines if not line.startswith("#") for word in line.split()}
    return frozenset(words | word_list("modern") | {"a"})
