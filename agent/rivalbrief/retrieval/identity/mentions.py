"""Finds where an article names a company, and how."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.parsing.articles import (
    TICKER,
    headline_of,
    opening_sentences,
    sentence_at,
    story_end,
    without_tickers,
)
from rivalbrief.parsing.names import LEGAL_SUFFIX, Spelling, spellings, without_accents
from rivalbrief.parsing.sentences import Span
from rivalbrief.parsing.words import any_of, is_title_case
from rivalbrief.retrieval.identity.roles import APPOSITION, Context, Role, acts, role_in

Place = Literal["title", "lead", "body", "boilerplate"]

LATIN = "A-Za-z0-9À-ɏ"
ACCENTED = [letter for letter in map(chr, range(0xE0, 0x180)) if letter.islower()]
LEAD_SENTENCES = 2
LEAD_LENGTH = 300  # characters; short opening lines do not use up the lead
MOST_MENTIONS = 60  # of each end of a very long article
GIST_WORDS = 40
COMPANY = "Acme"  # stands in for any company's name
NAME_TAIL = re.compile(
    rf"((?:\s+(?=[A-Z])(?:{any_of('corporate')}|{any_of('trades')}))*)(?i:{LEGAL_SUFFIX})*"
)
ASIDE = re.compile(r"\s*\([^()]{1,80}\)|[®™]")


@dataclass(frozen=True)
class Mention:
    """One use of the name. Offsets point into `Document.content`."""

    spelling: Spelling
    written: str
    """The name as it stands, with any words such as "Therapeutics" that carry it on."""
    extension: str
    start: int
    end: int
    """After any legal suffix and tickers."""
    sentence: Span
    place: Place
    role: Role
    context: Context


@lru_cache(256)
def find_mentions(competitor: Competitor, document: Document) -> tuple[Mention, ...]:
    content, offset = document.content, len(document.title) + 2
    tickers = [each.span() for each in TICKER.finditer(content, 0, 20_000)]
    found = [
        (match, spelling)
        for match, spelling in _matches(competitor, content)
        if not any(start < match.start() < end for start, end in tickers)
    ]
    if not any(spelling.standalone for _, spelling in found):
        return ()
    if len(found) > 2 * MOST_MENTIONS:
        middle = found[MOST_MENTIONS:-MOST_MENTIONS]
        varied = {content[each[0].end() : each[0].end() + 24]: each for each in middle}
        acting = [each for words, each in varied.items() if acts(words)][:MOST_MENTIONS]
        found = found[:MOST_MENTIONS] + acting + found[-MOST_MENTIONS:]
    limits: dict[Place, int] = {
        "title": offset,
        "lead": offset + _lead_end(document.text),
        "body": offset + story_end(document.text),
    }
    mentions = []
    for match, spelling in found:
        place = next((name for name, end in limits.items() if match.start() < end), "boilerplate")
        start, end = _sentence(document, match.start())
        if start <= match.start():  # not in a dateline or a wire's label
            mentions.append(_read(match, spelling, (start, max(end, match.end())), place))
    introduced = any(
        each.spelling.standalone and each.role not in ("passing", "compound") for each in mentions
    )
    return tuple(each for each in mentions if introduced or each.spelling.standalone)


def gist(text: str, competitor: Competitor) -> str:
    """What a text says that the company did: under a stand-in name, without asides and self-description."""
    text = ASIDE.sub("", without_tickers(text))
    for spelling in spellings(competitor):
        if spelling.standalone:
            for found in reversed(list(name_pattern(spelling.text).finditer(text))):
                tail = NAME_TAIL.match(text, found.end())
                if tail and not _is_word(found[0], spelling):
                    text = text[: found.start()] + COMPANY + text[tail.end() :]
    return " ".join(APPOSITION.sub("", text, count=1).split()[:GIST_WORDS])


@lru_cache(4096)
def name_pattern(name: str) -> re.Pattern[str]:
    """A name in any case, with or without accents, hyphens and dots, also across a line break."""
    words = re.findall(r"[^\W_]+\+*|&", without_accents(name).replace("'", "").replace("’", ""))
    parts = ["(?:&|and)" if word.casefold() in ("&", "and") else _letters(word) for word in words]
    body = r"[\s.,\-‑–]{0,3}".join(parts) or re.escape(name)
    return re.compile(rf"(?<![{LATIN}@/]){body}(?![{LATIN}])", re.IGNORECASE)


def _letters(word: str) -> str:
    variants = [c + "".join(a for a in ACCENTED if _PLAIN[a] == c) for c in word.lower()]
    letters = [f"[{each}]" if len(each) > 1 else re.escape(each) for each in variants]
    return "['’]?".join(letters)


_PLAIN = {letter: without_accents(letter) for letter in ACCENTED}


def _matches(competitor: Competitor, content: str) -> Iterator[tuple[re.Match[str], Spelling]]:
    """In order, the longest spelling at each place."""
    every = [
        (match, each) for each in spellings(competitor) for match in name_pattern(each.text).finditer(content)
    ]
    reached = 0
    for match, spelling in sorted(every, key=lambda pair: (pair[0].start(), -pair[0].end())):
        address = re.match(r"\.[a-z]{2,}\b", content[match.end() : match.end() + 5]) and match[0].islower()
        if match.start() >= reached and not _is_word(match[0], spelling) and not address:
            reached = match.end()
            yield match, spelling


def _is_word(written: str, spelling: Spelling) -> bool:
    """Whether a name made of ordinary words lacks its capitals here."""
    words = spelling.text.split()
    capitals = min(len(words), sum(map(str.isupper, spelling.text)), 2)
    return sum(map(str.isupper, written)) < capitals and (len(spelling.text) < 5 or spelling.common)


def _lead_end(text: str) -> int:
    sentences = opening_sentences(text)
    ends = [
        end for index, (start, end) in enumerate(sentences) if index < LEAD_SENTENCES or start < LEAD_LENGTH
    ]
    return ends[-1] if ends else 0


def _sentence(document: Document, position: int) -> Span:
    offset = len(document.title) + 2
    if position < offset:
        headline = headline_of(document.title)
        start = document.title.find(headline)
        return (start, start + len(headline)) if position < start + len(headline) else (offset, offset)
    start, end = sentence_at(document.text, position - offset)
    return start + offset, end + offset


def _read(match: re.Match[str], spelling: Spelling, sentence: Span, place: Place) -> Mention:
    content, (start, stop) = match.string, sentence
    tail = NAME_TAIL.match(content, match.end(), stop)
    end, extension = (tail.end(), " ".join(tail[1].split())) if tail else (match.end(), "")
    while aside := TICKER.match(content, end, stop) or ASIDE.match(content, end, stop):
        end = aside.end()
    before, after = (
        re.sub(r"\s+", " ", part) for part in (content[start : match.start()], content[end:stop])
    )
    context = Context(TICKER.sub("", before), after, is_title_case(content[start:stop]))
    written = " ".join(f"{match[0]} {extension}".split())
    return Mention(
        spelling, written, extension, match.start(), end, sentence, place, role_in(context), context
    )
