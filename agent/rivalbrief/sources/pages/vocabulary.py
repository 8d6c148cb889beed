"""The word lists of `vocabulary.toml`."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))


@cache
def listed(name: str) -> frozenset[str]:
    entries = VOCABULARY[name]
    return frozenset(entries.split() if isinstance(entries, str) else entries)


def meanings(name: str) -> dict[str, str]:
    """Each word of a table, with the key that it stands under."""
    return {word: meaning for meaning, words in VOCABULARY[name].items() for word in words.split()}


def any_of(phrases: Iterable[str]) -> str:
    """A pattern that tries the longest first."""
    return f"(?:{'|'.join(map(re.escape, sorted(phrases, key=lambda each: (-len(each), each))))})"


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def words_in_name(name: str) -> list[str]:
    """Of a class such as "price--compareAt"."""
    return words_in(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))


def says(text: str, phrases: Iterable[str]) -> bool:
    words = f" {' '.join(words_in(text))} "
    return any(f" {phrase} " in words for phrase in phrases)
