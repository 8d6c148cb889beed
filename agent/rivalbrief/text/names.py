"""The ways in which a company's name is written."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from rivalbrief.domain.scope import Competitor
from rivalbrief.text.words import base_form, base_forms, is_ordinary, word_list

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
