"""English words: which are ordinary, their base forms, and the word lists."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

import snowballstemmer

# What every reader of a cell needs: its plain spelling, whether it is blank, and the word lists.


WORDS = tomllib.loads(files(__package__).joinpath("words.toml").read_text("utf-8"))
BLANKS = frozenset(WORDS["blanks"])
UNLISTED = re.compile(rf"\W*(?:{'|'.join(WORDS['unlisted'])})\b")


def fold(text: str) -> str:
    """Lower case, with plain digits, dashes and spaces."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(text.casefold().split())


def is_ticker_blank(cell: str) -> bool:
    """Whether a cell says that there is no ticker, as "Private" and "n/a" do. NA is a real one."""
    return cell != "NA" and (fold(cell) in BLANKS or bool(UNLISTED.match(fold(cell))))


WORDLISTS = Path(__file__).with_name("wordlists")
WORD = re.compile(r"[^\W_]+(?:[-.][^\W_]+)*")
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


@cache
def word_list(name: str) -> frozenset[str]:
    """One list of `wordlists/news.toml`."""
    return frozenset(" ".join(entry.split()) for entry in _lists()[name].split(","))


@cache
def any_of(name: str) -> str:
    """A regular expression for any whole entry of a list, in any case."""
    entries = sorted(word_list(name), key=lambda entry: (-len(entry), entry))
    choices = "|".join(re.escape(entry).replace(r"\ ", r"\s+") for entry in entries)
    return rf"\b(?i:{choices})\b"


def holds(text: str, name: str) -> bool:
    """Whether a text holds any entry of a list."""
    return _pattern(name).search(text) is not None


@lru_cache(100_000)
def stem(word: str) -> str:
    return str(snowballstemmer.stemmer("english").stemWord(word))  # a stemmer cannot be shared by threads


@lru_cache(50_000)
def base_form(word: str) -> str:
    """ "Acquiring" as "acquire". A word that is not ordinary only loses its capitals."""
    word = word.casefold()
    if word in _irregular():
        return _irregular()[word]
    if word in _dictionary():
        return word
    candidates = [word.removesuffix(ending) + added for ending, added in ENDINGS if word.endswith(ending)]
    candidates.append(re.sub(r"(.)\1(?:ed|ing)$", r"\1", word))
    return next((each for each in candidates if len(each) > 2 and each in _dictionary()), word)


def base_forms(text: str) -> list[str]:
    return [base_form(word) for word in re.findall(r"[^\W_]+", text)]


def content_words(text: str) -> set[str]:
    """The base forms of a text without its grammar."""
    return {word for word in base_forms(text) if len(word) > 1} - _grammar()


def is_ordinary(word: str) -> bool:
    """Whether a word, or each part of a hyphenated one, is in the dictionary."""
    return all(base_form(part) in _dictionary() for part in word.split("-"))


def is_foreign(text: str) -> bool:
    """Whether most of its words, names apart, are not English."""
    words = [word for word in re.findall(r"[^\W\d_]+", text) if word.islower() or not word.isascii()]
    return sum(map(is_ordinary, words)) < len(words) / 2


def is_title_case(text: str) -> bool:
    """Whether capitals tell nothing about names here, as in a headline."""
    words = [word for word in WORD.findall(text) if len(word) > 3 and word[0].isalpha()]
    return sum(word[0].islower() for word in words) <= 0.2 * len(words)


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile(any_of(name))


@cache
def _lists() -> dict[str, str]:
    return tomllib.loads((WORDLISTS / "news.toml").read_text("utf-8"))


@cache
def _grammar() -> frozenset[str]:
    lists = ("auxiliaries", "adverbs", "prepositions", "conjunctions", "articles")
    return frozenset({"it", "be", "we", "you", "new", "say", "announce"}).union(*map(word_list, lists))


@cache
def _irregular() -> dict[str, str]:
    return dict(pair.split() for pair in word_list("irregular"))


@cache
def _dictionary() -> frozenset[str]:
    lines = (WORDLISTS / "english.txt").read_text("utf-8").splitlines()
    words = {word for line in lines if not line.startswith("#") for word in line.split()}
    return frozenset(words | word_list("modern") | {"a"})


STOPWORDS = frozenset(Path(__file__).with_name("stopwords.txt").read_text("utf-8").split())
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # Japanese and Chinese are matched in pairs of characters
KEYWORD = re.compile(rf"(?=([{UNSPACED}]{{2}}))|([^\W_{UNSPACED}]+)")


def stems(text: str) -> list[str]:
    words = (pair or word for pair, word in KEYWORD.findall(text.casefold()))
    return [stem(word) for word in words if word not in STOPWORDS]
