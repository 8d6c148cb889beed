"""Finds where an article names a company, and how."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor
from rivalbrief.search.identity.roles import APPOSITION, Role, Surroundings, acts, role_in
from rivalbrief.text.articles import (
    TICKER,
    headline_of,
    opening_sentences,
    sentence_at,
    story_end,
    without_tickers,
)
from rivalbrief.text.names import LEGAL_SUFFIX, Spelling, spellings, without_accents
from rivalbrief.text.sentences import Span
from rivalbrief.text.words import any_of, is_title_case

Place = Literal["title", "lead", "body", "boilerplate"]

COMPANY = "Acme"  # stands in for any company's name
LEAD_SENTENCES = 2
LEAD_LENGTH = 300  # characters; short opening lines do not use up the lead
MOST_MENTIONS = 60  # from each of the start, middle and end of a very long article
GIST_WORDS = 30  # the news comes early, and embedding takes longer with each word

NAME_TAIL = re.compile(
    rf"((?:\s+(?=[A-Z])(?:{any_of('corporate')}|{any_of('trades')}))*)(?i:{LEGAL_SUFFIX})*"
)
FULL_NAME_TAIL = re.compile(rf"((?:\s+[A-Z][a-zA-Z-]+){{1,3}}?)(?=,?\s+[A-Z])(?i:{LEGAL_SUFFIX})+")
ASIDE = re.compile(r"\s*\([^()]{1,80}\)|[®™]")
IN_TICKER = re.compile(r"[(\[][^()\[\]]{2,40}:\s?$|<$")
PROSE_END = re.compile(r"\b[a-z]+\.$")
IN_ADDRESS = re.compile(r"\.[a-z]{2,}\b|/")


class Hit(NamedTuple):
    start: int
    end: int
    spelling: Spelling


@dataclass(frozen=True)
class Mention:
    """One use of the name. Offsets point into `Document.content`."""

    spelling: Spelling
    written: str
    """The name as it stands, with its extension."""
    extension: str
    """Words such as "Therapeutics" that carry the name on."""
    start: int
    end: int
    """After any legal suffix and tickers."""
    sentence: Span
    place: Place
    role: Role
    context: Surroundings


@lru_cache(256)
def find_mentions(competitor: Competitor, document: Document) -> tuple[Mention, ...]:
    """In order. A short form such as "Summit" counts only where the article has introduced the company."""
    content, offset = document.content, len(document.title) + 2
    hits = _thinned(_hits(competitor, content), content)
    if not any(hit.spelling.standalone for hit in hits):
        return ()
    ends: dict[Place, int] = {
        "title": offset,
        "lead": offset + _lead_end(document.text),
        "body": offset + story_end(document.text),
    }
    mentions = []
    for hit in hits:
        start, end = _sentence(document, hit.start)
        if start <= hit.start < end:  # not in a dateline, a wire's label or the publisher's name
            place: Place = next((name for name, limit in ends.items() if hit.start < limit), "boilerplate")
            mentions.append(_read(content, hit, (start, max(end, hit.end)), place))
    introduced = any(
        each.spelling.standalone and each.role not in ("passing", "compound") for each in mentions
    )
    return tuple(each for each in mentions if introduced or each.spelling.standalone)


def gist(text: str, competitor: Competitor) -> str:
    """What a text says that the company did: under a stand-in name, without asides and self-description."""
    text = ASIDE.sub("", without_tickers(text))
    for hit in reversed(_hits(competitor, text)):
        tail = NAME_TAIL.match(text, hit.end)
        if tail and (hit.spelling.standalone or hit.start == 0):
            text = text[: hit.start] + COMPANY + text[tail.end() :]
    return " ".join(APPOSITION.sub("", text, count=1).split()[:GIST_WORDS])


@lru_cache(4096)
def name_pattern(name: str) -> re.Pattern[str]:
    """A name in any case, with or without accents, hyphens and dots, also across a line break."""
    words = re.findall(r"[^\W_]+(?:['’][^\W_]+)*\+*|&", name)
    parts = (
        "(?:&|and|And|AND)" if word.lower() in ("&", "and") else "".join(map(_any_way, word))
        for word in words
    )
    body = r"[\s.,\-‑–]{0,3}".join(parts) or re.escape(name)
    return re.compile(rf"(?<![A-Za-z0-9@]){body}(?![A-Za-z0-9à-ÿ])")


@cache
def _any_way(letter: str) -> str:
    """Spelled out, since a pattern that ignores case takes several times longer to compile."""
    if letter in "'’":
        return "['’]?"
    plain = without_accents(letter).lower()
    ways = {letter, plain, *(each for each in map(chr, range(0xE0, 0x100)) if without_accents(each) == plain)}
    return f"[{re.escape(''.join(sorted(ways | {each.upper() for each in ways})))}]"


def _hits(competitor: Competitor, text: str) -> list[Hit]:
    """The longest spelling at each place."""
    every = [
        Hit(*at.span(), each)
        for each in spellings(competitor)
        for at in name_pattern(each.text).finditer(text)
    ]
    hits: list[Hit] = []
    for hit in sorted(every, key=lambda each: (each.start, -each.end)):
        if (not hits or hit.start >= hits[-1].end) and _is_name(text, hit):
            hits.append(hit)
    return hits


def _is_name(text: str, hit: Hit) -> bool:
    """Not an ordinary word without its capitals, a part of a web address, or somebody's ticker."""
    written, name = text[hit.start : hit.end], hit.spelling.text
    capitals = min(len(name.split()), sum(map(str.isupper, name)), 2)
    if sum(map(str.isupper, written)) < capitals and (len(name) < 5 or hit.spelling.common):
        return False
    if written.islower() and (IN_ADDRESS.match(text, hit.end) or text[hit.start - 1 : hit.start] == "/"):
        return False
    if (
        not hit.spelling.listed
        and written.isupper()
        and _is_spelled_out(written, text[hit.end : hit.end + 80])
    ):
        return False
    symbol = written.isupper() and text[hit.end : hit.end + 1] in ")]>,;."
    return not (symbol and IN_TICKER.search(text[max(0, hit.start - 45) : hit.start]))


def _is_spelled_out(acronym: str, after: str) -> bool:
    """As in "CNS (central nervous system)"."""
    gloss = re.match(r" \(([a-z ]+)\)", after)
    return gloss is not None and "".join(word[0] for word in gloss[1].split()) == acronym.lower()


def _thinned(hits: list[Hit], content: str) -> list[Hit]:
    """Of a very long article's mentions, both ends, and from the middle those that go on differently."""
    if len(hits) <= 3 * MOST_MENTIONS:
        return hits
    varied = {content[hit.end : hit.end + 24]: hit for hit in hits[MOST_MENTIONS:-MOST_MENTIONS]}
    acting = sorted(hit for words, hit in varied.items() if acts(words))
    return hits[:MOST_MENTIONS] + acting[:MOST_MENTIONS] + hits[-MOST_MENTIONS:]


def _lead_end(text: str) -> int:
    sentences = enumerate(opening_sentences(text))
    return max(
        (end for index, (start, end) in sentences if index < LEAD_SENTENCES or start < LEAD_LENGTH), default=0
    )


def _sentence(document: Document, position: int) -> Span:
    offset = len(document.title) + 2
    if position < offset:
        headline = headline_of(document.title)
        start = document.title.find(headline)
        return start, start + len(headline)
    start, end = sentence_at(document.text, position - offset)
    return start + offset, end + offset


def _read(content: str, hit: Hit, sentence: Span, place: Place) -> Mention:
    start, stop = sentence
    headline = is_title_case(content[start:stop]) and not (
        place != "title" and PROSE_END.search(content, start, stop)
    )
    tail = (not headline and FULL_NAME_TAIL.match(content, hit.end, stop)) or NAME_TAIL.match(
        content, hit.end, stop
    )
    end, extension = (tail.end(), " ".join(tail[1].split())) if tail else (hit.end, "")
    while aside := TICKER.match(content, end, stop) or ASIDE.match(content, end, stop):
        end = aside.end()
    before, after = (re.sub(r"\s+", " ", part) for part in (content[start : hit.start], content[end:stop]))
    context = Surroundings(TICKER.sub("", before), after.removeprefix(">"), headline)
    written = " ".join(f"{content[hit.start : hit.end]} {extension}".split())
    return Mention(
        hit.spelling, written, extension, hit.start, end, sentence, place, role_in(context), context
    )
