"""Removes logins, tokens and keys from web addresses, so that a link can be cited, stored and forwarded."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import pairwise
from urllib.parse import unquote

from rivalbrief.text.words import STOPWORDS, dictionary_trigrams, is_ordinary

SHORTEST_KEY = 4  # characters, for a parameter that a link repeats from a configured address
SHORTEST_RANDOM = 12  # characters
SHORTEST_UNBROKEN = 10  # letters and digits in a row
FEWEST_KEY_WORDS = 3  # in a passphrase; many a site's section has two
WORDLIKE = 0.6  # words and slugs have at least this share of their trigrams in the dictionary

_ADDRESS = re.compile(
    r"(?:(?P<scheme>https?://)(?:[^/?#]*@)?)?(?P<host>[^/?#]*)(?P<path>[^?#]*)"
    r"(?:\?(?P<query>[^#]*))?(?:#(?P<fragment>.*))?",
    re.IGNORECASE | re.DOTALL,
)
_ADDRESS_IN_TEXT = re.compile(r"""https?://[^\s<>"]*[^\s<>".,;:!?)\]']""", re.IGNORECASE)
_RANDOM_RUN = re.compile(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{12}|[\da-f]{8}-[\da-f]{4}-", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r"token|secret|signature|passw|credential|session|(?<![a-z])(?:auth|pass|pwd|sig|sid|jwt|otp)(?![a-z])"
    r"|(?:key|access_?code)$",
    re.IGNORECASE,
)
_BEFORE_KEY = re.compile(r"(?:private|secret|token|key|auth|access|subscriber|member)s?", re.IGNORECASE)
_PAGE_NAME = re.compile(r"(?:.*[_-])?(?:id|guid|uuid|p|v|url|slug)|(?:article|story|doc|news|post|item)\w*")
_PAGE_NUMBER = re.compile(r"(?:id|p|(?:article|story|news|post|item)_?id)=\d{1,10}", re.IGNORECASE)
_SLUG = re.compile(r"(?:[^-]{1,20}-){0,6}?(?:[a-z]{2,20}-){3}")


def without_secrets(link: str, configured: tuple[str, ...] = (), passphrases: Collection[str] = ()) -> str:
    """Return a web address without its login, and without parameters that are named or look like a key.

    A key in one of the `configured` addresses, such as that of the link's feed, is removed from the path too,
    as are the `passphrases`.
    """
    parts = _parts_of(link)
    keys, repeated = _keys_of(configured)

    def holds_key(text: str) -> bool:
        text = unquote(text)
        return any(key in text for key in keys) or any(part in passphrases for part in re.split("[.=]", text))

    def is_safe(parameter: str) -> bool:
        return not (parameter in repeated or holds_key(parameter) or _is_secret(parameter))

    address = (parts["scheme"] or "") + parts["host"]
    address += "/".join(segment for segment in parts["path"].split("/") if not holds_key(segment))
    for mark, parameters in (("?", parts["query"]), ("#", parts["fragment"])):
        if parameters is not None and (kept := list(filter(is_safe, parameters.split("&")))):
            address += mark + "&".join(kept)
    return address


def without_secrets_in(text: str, configured: tuple[str, ...] = (), passphrases: Collection[str] = ()) -> str:
    """Return a text with `without_secrets` applied to every web address in it."""
    if "://" not in text:
        return text
    return _ADDRESS_IN_TEXT.sub(lambda address: without_secrets(address[0], configured, passphrases), text)


def article_address(link: str) -> str:
    """Return a link from an email as an address to cite, or "" if it may identify or sign in its recipient.

    Only a parameter that numbers the page is kept. A random part of the path must end a headline's words.
    """
    parts = _parts_of(link)
    segments = parts["path"].split("/")
    if "@" in unquote(parts["path"]) or any(
        looks_random(part) and not _SLUG.match(part) for part in segments
    ):
        return ""
    query = "&".join(filter(_PAGE_NUMBER.fullmatch, (parts["query"] or "").split("&")))
    still_names_page = query or not parts["query"] or re.search(r"[-_\d]", parts["path"])
    if not still_names_page:
        return ""
    return f"{parts['scheme']}{parts['host']}{parts['path']}?{query}".removesuffix("?")


def passphrases_in(address: str, home_page: str, public_words: Collection[str]) -> Iterator[str]:
    """Yield the parts of a feed's path that are keys made of words, and not names of the site's sections.

    Such a part follows one like `/private/`, or else joins several words and is not in the address of the
    feed's `home_page`. A section's name has one of the `public_words`, a word of the host, or one like "and".
    """
    parts = _parts_of(address)
    for before, part in pairwise(re.split(r"[/.]", unquote(parts["path"]))):
        runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", part)
        words = [word for run in runs for word in _split_into_words(run.lower()) or [run.lower()]]
        public = [
            word in public_words or word in STOPWORDS or (len(word) > 3 and word in parts["host"])
            for word in words
        ]
        if _BEFORE_KEY.fullmatch(before):
            is_key = len(part) >= SHORTEST_KEY and not all(public)
        else:
            are_words = all(word.isdecimal() or is_ordinary(word) for word in words)
            is_phrase = are_words and len(words) >= FEWEST_KEY_WORDS and len(part) >= SHORTEST_RANDOM
            is_key = is_phrase and not any(public) and part not in unquote(home_page)
        if is_key:
            yield part


def looks_random(text: str) -> bool:
    """Return whether a part of an address looks like a generated key, and not like words or a date."""
    if _RANDOM_RUN.search(text):
        return True
    runs = re.findall(r"[a-z\d]+", unquote(text).casefold(), re.ASCII)
    if sum(map(len, runs)) < SHORTEST_RANDOM or max(map(len, runs)) < SHORTEST_UNBROKEN:
        return False
    trigrams = [run[start : start + 3] for run in runs for start in range(len(run) - 2)]
    lettered = [trigram for trigram in trigrams if not trigram.isdecimal()]
    if not lettered:
        return max(map(len, runs)) > len("20260316120000")
    changes_of_case = len(re.findall(r"[a-z][A-Z]", text))
    wordlike = sum(trigram in dictionary_trigrams() for trigram in lettered) / len(lettered)
    return wordlike < WORDLIKE or changes_of_case >= len(text) / 4


@lru_cache(4096)
def _split_into_words(letters: str) -> tuple[str, ...]:
    """Return the fewest dictionary words that spell a run of letters, or none if no words do."""
    if is_ordinary(letters):
        return (letters,)
    cuts = (cut for cut in range(3, min(len(letters) - 2, 20)) if is_ordinary(letters[:cut]))
    splits = [(letters[:cut], *rest) for cut in cuts if (rest := _split_into_words(letters[cut:]))]
    return min(splits, key=len, default=())


def _parts_of(address: str) -> re.Match[str]:
    """Split an address, whole or relative, so that its parts join again to the very same text."""
    parts = _ADDRESS.fullmatch(address)
    assert parts  # every part is optional
    return parts


def _is_secret(parameter: str) -> bool:
    """Return whether a `name=value` pair is named like a key, or has a random value and names no page."""
    name, _, value = parameter.partition("=")
    if not value:
        return False
    return bool(_SECRET_NAME.search(name)) or (not _PAGE_NAME.fullmatch(name.lower()) and looks_random(value))


@lru_cache(4096)
def _keys_of(addresses: tuple[str, ...]) -> tuple[frozenset[str], frozenset[str]]:
    """Return the keys in some addresses' paths and parameters, and the parameters long enough to be one."""
    keys: set[str] = set()
    parameters: set[str] = set()
    for address in addresses:
        parts = _parts_of(address)
        keys.update(filter(looks_random, re.split(r"[/.]", unquote(parts["path"]))))
        for parameter in (parts["query"] or "").split("&"):
            value = unquote(parameter.partition("=")[2])
            if len(value) >= SHORTEST_KEY:
                parameters.add(parameter)
            if len(value) >= SHORTEST_RANDOM / 2 and _is_secret(parameter):
                keys.add(value)
    return frozenset(keys), frozenset(parameters)
