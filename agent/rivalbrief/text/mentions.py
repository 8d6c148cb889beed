"""Finds where a text names a company. Whether the name means the company is for `classify.relevance`."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.articles import OPENING, without_tickers
from rivalbrief.text.markup import UNSPACED
from rivalbrief.text.names import LEGAL_SUFFIX, Spelling, name_forms, spellings, without_accents
from rivalbrief.text.words import is_foreign

COMPANY = "Acme"  # stands in for any company's name
STEM = 5  # letters; a shorter name with an ending is too often another word
ENDING = "[a-zà-ÿ]{0,4}"
TRANSCRIBED = {"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae", "ß": "ss"}

SUFFIX = re.compile(rf"(?i:{LEGAL_SUFFIX})*[®™]?")
IN_TICKER = re.compile(r"[(\[][^()\[\]]{2,40}:\s?$|<$")
IN_ADDRESS = re.compile(r"\.[a-z]{2,}\b|/")
SEPARATORS = bytes(byte if chr(byte).isalnum() or byte > 127 else 32 for byte in range(256))
NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
SILENT = re.compile("[\u0300-\u036f\xad\u200b]")  # accents, soft hyphens and zero-width spaces
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}\uac00-\ud7af]")  # Korean joins particles to a name


class Mention(NamedTuple):
    start: int
    end: int
    spelling: Spelling
    ending: str = ""
    """Letters joined to the name, such as a case ending."""


def find_mentions(competitor: Competitor, text: str) -> list[Mention]:
    """In order, and the longest spelling at each place."""
    every = [
        Mention(*found.span(), spelling, found[1])
        for spelling in spellings(competitor)
        for found in name_pattern(spelling.text, _inflects(spelling)).finditer(text)
    ]
    mentions: list[Mention] = []
    for mention in sorted(every, key=lambda each: (each.start, -each.end, len(each.ending))):
        if (not mentions or mention.start >= mentions[-1].end) and _is_name(text, mention):
            mentions.append(mention)
    return mentions


def masked(text: str, competitor: Competitor) -> str:
    """The text on one line and without tickers, with a stand-in for the company's name and legal suffix."""
    text = without_tickers(text)
    for mention in reversed(find_mentions(competitor, text)):
        suffix = SUFFIX.match(text, mention.end)
        text = text[: mention.start] + COMPANY + text[suffix.end() if suffix else mention.end :]
    return text


@lru_cache(4096)
def name_pattern(name: str, inflected: bool = False) -> re.Pattern[str]:
    """A name in any case, with or without accents, hyphens and dots. Its one group is the ending."""
    parts = (
        "(?:&|and|And|AND)" if word.lower() in ("&", "and") else "".join(map(_any_way, word))
        for word in re.findall(r"[^\W_]+(?:['’][^\W_]+)*\+*|&", name)
    )
    body = r"[\s.,\-‑–]{0,3}".join(parts) or re.escape(name)
    return re.compile(rf"(?<![A-Za-z0-9@]){body}({ENDING * inflected})(?![A-Za-z0-9à-ÿ])")


class NameIndex:
    """Finds every watched company that a text names, in one pass whatever the length of the watchlist."""

    def __init__(self, competitors: Iterable[Competitor]) -> None:
        self._by_stem: dict[str, list[tuple[str, Competitor]]] = defaultdict(list)
        for competitor in competitors:
            names = (competitor.name, *competitor.aliases)
            for form in (*name_forms(competitor), *map(_transcribed, names)):
                if parts := words(form):
                    self._by_stem[max(parts, key=len)[:STEM]].append((f" {' '.join(parts)}", competitor))

    def names_in(self, text: str) -> set[str]:
        found = words(text)
        stems, joined = {word[:STEM] for word in found} & self._by_stem.keys(), f" {' '.join(found)}"
        likely = {each for stem in stems for phrase, each in self._by_stem[stem] if phrase in joined}
        return {each.name for each in likely if any(x.spelling.standalone for x in find_mentions(each, text))}


def words(text: str) -> list[str]:
    """Without case, accents or punctuation. Where a script has no spaces, each character is a word."""
    text = NOT_ASCII.sub(_fold, text)
    return text.lower().encode().translate(SEPARATORS).decode().split()


def _fold(found: re.Match[str]) -> str:
    bare = SILENT.sub("", unicodedata.normalize("NFKD", re.sub(r"[™℠]", " ", found[0]).casefold()))
    letters = re.sub(r"\W", " ", unicodedata.normalize("NFC", bare))
    return UNSPACED_CHARACTER.sub(r" \g<0> ", letters)


def _transcribed(name: str) -> str:
    return name.lower().translate(str.maketrans(TRANSCRIBED))


@cache
def _inflects(spelling: Spelling) -> bool:
    return spelling.listed and len(spelling.text) >= STEM and not spelling.common


@cache
def _any_way(letter: str) -> str:
    """Spelled out, since a pattern that ignores case takes several times longer to compile."""
    if letter in "'’":
        return "['’]?"
    plain = without_accents(letter).lower()
    ways = {letter, plain, *(each for each in map(chr, range(0xE0, 0x100)) if without_accents(each) == plain)}
    single = f"[{re.escape(''.join(sorted(ways | {each.upper() for each in ways})))}]"
    pair = TRANSCRIBED.get(letter.lower())
    return f"(?:(?i:{pair})|{single})" if pair else single


def _is_name(text: str, mention: Mention) -> bool:
    """Not an ordinary word without its capitals, a part of a web address, or somebody's ticker."""
    start, end, spelling, ending = mention
    written, name = text[start:end], spelling.text
    if ending and not is_foreign(text[max(0, start - 200) : end + 200]):
        return False  # in English, "Intellum" is no form of "Intel"
    capitals = min(len(name.split()), sum(map(str.isupper, name)), 2)
    if sum(map(str.isupper, written)) < capitals and (len(name) < STEM or spelling.common or ending):
        return False
    if written.islower() and (IN_ADDRESS.match(text, end) or text[start - 1 : start] == "/"):
        return False
    if written.isupper() and not name.isupper() and f": {written})" in text[:OPENING]:
        return False  # the text has given it as a ticker, and goes on using it as one
    symbol = written.isupper() and text[end : end + 1] in ")]>,;."
    return not (symbol and IN_TICKER.search(text[max(0, start - 45) : start]))
