"""The ways in which a company's name is written."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.markup import UNSPACED
from rivalbrief.text.sentences import OPENING, without_tickers
from rivalbrief.text.words import base_form, base_forms, is_foreign, is_ordinary, word_list

LEGAL = (
    "inc|incorporated|corp|corporation|co|company|cos|ltd|limited|llc|llp|lp|plc|pbc|ag|se|sa|sas|spa|srl|"
    "nv|bv|ab|asa|oy|oyj|gmbh|kg|kgaa|kk|pte|pty|pvt|bhd"
)
DOTTED = r"s\.a|n\.v|b\.v|s\.p\.a|l\.p|l\.l\.c|p\.l\.c|a/s"
LEGAL_SUFFIX = rf"(?:,?\s+(?:(?:&|and)\s+(?=co))?(?:{LEGAL}|{DOTTED})\b(?!-)\.?)"
LEGAL_TAIL = re.compile(rf"(?:(?: and)? (?:{LEGAL}))+$")


class Spelling(NamedTuple):
    """One way to write a name, without its legal suffix."""

    text: str
    listed: bool
    """The watchlist has it as the name or an alias. Otherwise it is shortened from one."""
    standalone: bool = True
    """It may name the company in an article that has no fuller spelling."""

    @property
    def common(self) -> bool:
        """Whether it is made of words or names that others use too."""
        return all(map(_is_common, self.text.split()))


def name_key(name: str) -> str:
    """A name without case, punctuation or legal suffix, for comparing whole names."""
    plain = re.sub(r"(?<=\b\w)\.(?=\w\b)|['’]", "", without_accents(name).casefold()).replace("&", " and ")
    words = " ".join(re.findall(r"[^\W_]+\+*", plain.removesuffix(" a/s")))
    return LEGAL_TAIL.sub("", words.removeprefix("the "))


def name_forms(competitor: Competitor) -> tuple[str, ...]:
    """Phrases of which an article about the company holds at least one. Generous: relevance decides later."""
    names = [each.text for each in spellings(competitor) if each.standalone]
    names += [without_accents(name) for name in names]
    names += [variant for name in names for variant in _respellings(name)]
    phrases = (" ".join(re.findall(r"\w+", name.casefold())) for name in names)
    return tuple(dict.fromkeys(filter(None, phrases)))


@lru_cache(4096)
def spellings(competitor: Competitor) -> tuple[Spelling, ...]:
    """The name and aliases, and what headlines shorten them to. Longest first."""
    listed = [_bare(name) for name in (competitor.name, *competitor.aliases) if name.strip()]
    found = {name.casefold(): Spelling(name, listed=True) for name in listed}
    for name in listed:
        for short in (*_shortenings(name.split(), competitor.description), *_abbreviations(name.split())):
            found.setdefault(short.text.casefold(), short)
    return tuple(sorted(found.values(), key=lambda each: -len(each.text)))


def without_accents(text: str) -> str:
    """Latin letters without their marks. Other scripts stay as they are."""
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)))


def _is_common(word: str) -> bool:
    return is_ordinary(word) or any(
        word.casefold() in word_list(name) for name in ("borrowed", "commonplace")
    )


def _bare(name: str) -> str:
    name = re.sub(r"(?<=\S)\s*\([^()]*\)$|[®™]", "", " ".join(name.split()))
    return re.sub(rf"^the\s+(?=\S+\s)|{LEGAL_SUFFIX}+$", "", name, flags=re.IGNORECASE)


def _respellings(name: str) -> list[str]:
    joined = re.sub(r"(?<=\w)(?:-|['’]|(?<=\b\w)\.(?=\w\b))", "", name)
    return [joined, name.replace("&", " and "), re.sub(r"\band\b", " ", name)]


def _shortenings(words: list[str], description: str) -> list[Spelling]:
    """Each run of leading words. It stands alone if the words that were cut do little to tell it apart."""
    found = []
    for count in range(len(words) - 1, 0, -1):
        kept, cut = words[:count], {word.casefold() for word in words[count:]}
        text = " ".join(kept).rstrip(",")
        if len(text) < 3 or kept[-1].casefold() in {"&", "and", "of", "the", *word_list("commonplace")}:
            continue
        coined = not all(map(_is_common, kept))
        generic = base_form(kept[-1]) in base_forms(description)
        alone = cut <= word_list("corporate") and not generic
        alone |= (coined or count > 1) and cut <= word_list("corporate") | word_list("trades")
        found.append(Spelling(text, listed=False, standalone=alone))
    return found


def _abbreviations(words: list[str]) -> list[Spelling]:
    """The whole name with one word cut short, as in "Intl Paperboard"."""
    return [
        Spelling(" ".join([*words[:index], short.capitalize(), *words[index + 1 :]]), listed=False)
        for full, short in map(str.split, sorted(word_list("abbreviations")))
        for index, word in enumerate(words)
        if word.casefold() == full and len(words) > 1
    ]


# Finds where a text names a company. Whether the name means the company is for `classify.relevance`.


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
