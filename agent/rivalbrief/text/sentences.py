"""Splits prose into sentences, and finds the parts of a news article: headline, dateline and afterword.

The prose may be hard-wrapped, have one paragraph a line, or be all on one line.
"""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from itertools import accumulate, pairwise

from rivalbrief.text.dates import MONTH_NAMES, is_date, parse_date
from rivalbrief.text.hosts import registered_domain
from rivalbrief.text.words import base_form, holds, is_ordinary, list_pattern, word_list

Span = tuple[int, int]

NEVER_FINAL = frozenset(
    "mr mrs ms dr prof st mt ft gen col lt sgt capt adm gov sen rep rev hon messrs vs v approx e.g i.e "  # noqa: SIM905
    "no nos fig ave blvd dept univ jan feb aug sep sept oct nov dec".split()
)
SELDOM_FINAL = frozenset(
    "inc corp co cos ltd llc plc bros jr sr esq etc al ph.d pty mfg intl mar apr jun jul "  # noqa: SIM905
    "ala ariz calif colo conn del fla ga ill ind kan ky la md mass mich minn miss mo mont neb nev okla "
    "ore pa tenn tex va vt wash wis wyo".split()
)
OPENERS = re.compile(
    r"[\"“]|(?:The|This|That|These|It|Its|A|An|In|On|At|As|He|She|They|We|Our|But|For|With|Under|Terms)\s"
)
LEGAL_ENDINGS = frozenset(("inc", "corp", "co", "cos", "ltd", "llc", "plc"))
SUBJECT_AND_VERB = re.compile(
    r"(?P<subject>(?:[A-Z][\w&'’-]*\.?\s){1,4})(?:(?:[a-z]+ly|also|later|then)\s)?(?P<verb>[a-z]+)\b"
)
# After a company's name, these go on with its sentence: an officer, a day, a security or more of the name.
NO_NEW_SUBJECT = re.compile(
    r"\b(?:C[A-Z]O|Chair\w*|Chief|President|Vice|Director|Founder|Executive|Manager|Treasurer|Secretary|Spokes\w+"
    r"|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day)\b|^(?:Class|Series|Inc|Ltd|LLC|Board)\b"
)
# Text that is copied from a page may have lost the space after a sentence.
GLUED = (
    r"(?:(?<=[a-z\d]{3}\.)|(?<=[)”%]\.))(?=[A-Z][a-z]+[A-Za-z]* )|(?<=[.!?][”)])(?=[A-Z“])"
    rf"|(?<=[\w%)”]{{2}}[.!?])(?=(?!\")(?:{OPENERS.pattern})|(?:We|It|They|That)['’]|(?:However|Today|[A-Z][a-z]+ly),|©)"
)
FULL_STOP = re.compile(rf"[.!?…]+[\"”’')\]]*(?:\s+|{GLUED})|[。！？]")
DOTTED_NAME = re.compile(r"[A-Z]\w*\.\w+")
LAST_WORD = re.compile(r"[\w.]*$")
# In "its Series B.", the letter is a label and nobody's initial.
LETTERED = re.compile(r"\b(?i:series|class|phase|plan|round|type|model|tier|grade) [A-Z]$")
INITIALS = re.compile(r"(?:[a-z]\.)*[a-z]")
LINE_BREAK = re.compile(r"\n\s*")
NEW_BLOCK = re.compile(r"[-*•#>|] |\d+[.)] ")
WRAP_WIDTHS = range(35, 101)
UNFINISHED = re.compile(r"(?:[,&-]|\b(?:a|an|the|of|to|in|on|for|and|or|by|with|from|at|its|said))\s*$")

OPENING = 3_000  # characters of the text that are split into sentences at once
REACH = 600  # characters either side in which a later sentence is looked for

EXCHANGE = r"(?:[A-Z][A-Za-z.&/ -]{1,24}:\s?[A-Z0-9][\w.]{0,9}(?:[,;/] ?)?)+?(?:, ?[A-Z]{2,6})*"
TICKER = re.compile(rf"\s*(?:[(\[]{EXCHANGE}[)\]]|<[A-Z0-9][\w.]{{0,9}}>|\([A-Z0-9]{{1,6}}\.[A-Z]{{1,2}}\))")
BRACKETED_NAME = re.compile(r"<([A-Z][\w.&'-]*(?: [\w.&'-]+){1,5})>")  # how wires mark an unlisted company
SERIES_LABEL = rf"[A-Z][A-Za-z]+(?=[A-Z])(?i:{'|'.join(sorted(word_list('columns')))})\s+[–—-]\s+"
WIRE_LABEL = rf"/?{list_pattern('wire_labels')}(?:\s\d+)?(?:\s*[:|–—]\s*|\s-\s|(?<=[A-Z\d])-)"
TITLE_LABELS = re.compile(rf"(?:{WIRE_LABEL}|{SERIES_LABEL})+")
PUBLISHER = re.compile(r"\s+(?:\||[–—-]|::|»)\s+((?:[^\s|–—]+\s?){1,4})$")
IN_A_NAME = ("of", "the", "&", "blog")
MONTH = rf"(?i:{'|'.join(name[:3] for name in MONTH_NAMES)})[A-Za-z]{{0,6}}\.?"
DAY = rf"{MONTH}\s\d{{1,2}}(?:st|nd|rd|th)?\b(?:,?\s\d{{4}})?|\d{{1,2}}\s{MONTH},?\s\d{{4}}"
WIRE = r"[(/]\s?[^()/\n]{0,25}(?i:wire|reuters|press|news|\bap\b|afp|bloomberg|cnn|web\b)[^()/\n]{0,20}[)/]"
DASH = r"\s*(?:--+|[–—]|-(?=\s)|(?<=\))-)\s*"
PLACE = r"[A-Z][A-Z.]{2,}(?:[ /][A-Z.]{2,}){0,3}(?:,\s[A-Z][\w. ]{1,20})?"
DATELINE_MARK = re.compile(
    rf"(?:{WIRE}|{DAY})(?:[^a-z–—]{{0,30}}?(?:US/\w+|[AP]M \w+))?(?:{DASH}|\s*:\s+)|{WIRE}\s+"
)
# Every mark has one of these at its start or after its month. They are found far sooner than a mark.
MARK_SIGN, LONGEST_MONTH = re.compile(r"[(/\d]"), 12
TOWN = rf"(?:[A-Z][a-z.]+ ?){{1,3}}, (?:[A-Z][A-Za-z.]+ ?){{1,2}}{DASH}"
PLACE_ONLY = re.compile(rf"(?:{PLACE}(?:{DASH}|:\s)|{TOWN})(?=[A-Z“\"])")
ABOUT = (  # a heading with a name, unlike the sentence "About 300 jobs will go."
    r"(?:About|ABOUT)\s+(?![\d,.]+\s)(?:us|(?:the\s+)?(?:company|author|[A-Z0-9]\S*"
    r"(?: (?:[A-Z0-9(&]\S*|of|and|for|the|de|plc)){0,8}?))(?:[.:]?[ \t]*\n|:\s|\s\s)"
)
AFTERWORD = re.compile(rf"(?:\n|\s\s)[\s*#]*(?:{ABOUT}|(?=[A-Z]){list_pattern('boilerplate')})")
RUN_IN_HEADING = rf"{list_pattern('summary_headings')}(?::\s*|\s+(?=[A-Z]))"
BULLET = re.compile(rf"[\s*•·>#–—-]*(?:{RUN_IN_HEADING})?")
PROSE = re.compile(r"(?<![\w/.-])(?!and\b|de\b)[a-z]{2,}\s+[a-z]{2,}")


def sentence_spans(text: str) -> list[Span]:
    """Return the start and end of every sentence, without the white space around it."""
    spans = []
    for start, end in _paragraphs(text):
        cuts = [stop.end() for stop in FULL_STOP.finditer(text, start, end) if _ends_sentence(text, stop)]
        for left, right in pairwise([start, *cuts, end]):
            piece = text[left:right]
            if piece.strip():
                spans.append((right - len(piece.lstrip()), left + len(piece.rstrip())))
    return spans


def opening_sentences(text: str) -> tuple[Span, ...]:
    """Return the spans of the whole sentences in a text's opening, without datelines and bullets."""
    return _opening_sentences(text[:OPENING])


def sentence_at(text: str, position: int) -> Span:
    """Return the span of the sentence around a position, without splitting the whole of a long text."""
    for start, end in opening_sentences(text):
        if start <= position < end:
            return start, end
    offset = max(0, position - REACH)
    spans = sentence_spans(text[offset : position + REACH])
    start, end = next((span for span in spans if span[1] > position - offset), spans[-1])
    return _without_dateline(text, (start + offset, end + offset))


def is_broken(sentence: str) -> bool:
    """Return whether a sentence has lost its beginning, or has run together with a caption or credits."""
    first = sentence.split(maxsplit=1)[0]
    starts_midway = first[0] in ",;:)]" or first == "." or (first.islower() and is_ordinary(first))
    return starts_midway or " | " in sentence or holds(sentence, "credits")


def after_title(text: str, title: str, url: str = "") -> int:
    """Return where a text's first sentence starts if its title has run into it, or else 0."""
    headline = f"{headline_of(title, url)} "
    return len(headline) if text.startswith(headline) and OPENERS.match(text, len(headline)) else 0


def headline_of(title: str, url: str = "") -> str:
    """Return a title without a wire's label in front or the publisher's name behind.

    The result is always an unbroken part of the title. The article's `url` helps to recognise its publisher.
    """
    found = TITLE_LABELS.match(title.strip())
    headline = title.strip()[found.end() :] if found else title.strip()
    while tail := PUBLISHER.search(headline[-80:]):
        rest = headline[: -len(tail[0])]
        if not (_is_publisher(tail[1], rest) or _names_site(tail[1], url)):
            break
        headline = rest
    return headline if len(headline) > 10 else title.strip()


def without_tickers(text: str, symbols: Iterable[str] = ()) -> str:
    """Return the text on one line, without "(NASDAQ: ABC)" and the like, or "(ABC)" for the given symbols."""
    bare = TICKER.sub("", text)
    for symbol in symbols:
        bare = bare.replace(f" ({symbol})", "")
    return " ".join(BRACKETED_NAME.sub(r"\1", bare).split()) or text


def story_end(text: str) -> int:
    """Return the offset at which the story ends and "About us", contacts and legal notices begin."""
    tail = max(min(len(text), 200), len(text) - 12_000)
    found = AFTERWORD.search(text, tail)
    return found.start() if found else len(text)


def dateline_date(text: str) -> date | None:
    """Return the day in a dateline such as "OMAHA, Neb., Oct. 14, 2025 --", or None if it gives no year."""
    head = text[:200].lstrip()
    mark = DATELINE_MARK.search(head)
    if not mark or not re.match(r"[A-Z]{3}", head) or PROSE.search(head[: mark.start()]):
        return None
    day = re.search(DAY, head[: mark.end()])
    if day and re.search(r"\d{4}", day[0]) and is_date(day[0]):
        return parse_date(day[0])
    return None


def _paragraphs(text: str) -> Iterator[Span]:
    start = 0
    for gap in LINE_BREAK.finditer(text):
        if not _wraps(text, gap):
            yield start, gap.start()
            start = gap.end()
    yield start, len(text)


def _wraps(text: str, gap: re.Match[str]) -> bool:
    """Return whether a line break falls inside a paragraph."""
    line = text[text.rfind("\n", 0, gap.start()) + 1 : gap.start()]
    following = text[gap.end() : gap.end() + 3]
    if gap[0].count("\n") > 1 or NEW_BLOCK.match(following) or line.startswith("#"):
        return False
    if following[:1].islower() or UNFINISHED.search(line[-12:]):
        return True
    words = line.split()
    heading = sum(word[0].isupper() for word in words) >= 0.8 * len(words) and "," not in line
    return len(line) in WRAP_WIDTHS and not heading and len(gap[0]) < 4


def _ends_sentence(text: str, stop: re.Match[str]) -> bool:
    """Return whether a punctuation mark ends a sentence, rather than an abbreviation or an initial."""
    after = text[stop.end() : stop.end() + 8]
    if re.match(r"[a-z]+\b|[,;&]", after):
        return False
    if not stop[0].startswith(".") or stop[0][1:2] in ('"', "”"):
        return True
    found = LAST_WORD.search(text[max(0, stop.start() - 12) : stop.start()])
    word = found[0].casefold() if found else ""
    if stop[0] == "." and _is_in_name(text, stop.start() - len(word)) and not OPENERS.match(after):
        return False
    if LETTERED.search(text, max(0, stop.start() - 12), stop.start()):
        return True
    if word in NEVER_FINAL or (len(word) == 1 and word.isalpha()):
        return False
    if word in SELDOM_FINAL or INITIALS.fullmatch(word):
        return bool(OPENERS.match(after)) or (word in LEGAL_ENDINGS and _between_clauses(text, stop))
    return True


def _is_in_name(text: str, start: int) -> bool:
    """Return whether a word with a stop inside, such as "Fleet.Chat", starts here and recurs nearby."""
    name = DOTTED_NAME.match(text, start)
    return name is not None and text.count(name[0], max(0, start - OPENING), start + OPENING) > 1


def _between_clauses(text: str, stop: re.Match[str]) -> bool:
    """Return whether the stop after a company's name has a verb before it, and a subject and verb after.

    So "It bought Contoso Inc. Fabrikam denied it" is divided, and "He said Contoso Inc. CEO Lee left" is not.
    """
    clause = SUBJECT_AND_VERB.match(text, stop.end())
    if not clause or not _may_be_verb(clause["verb"]) or NO_NEW_SUBJECT.search(clause["subject"]):
        return False
    before = re.split(r"[.!?]\s|\n\n", text[max(0, stop.start() - 200) : stop.start()])[-1]
    return any(map(_may_be_verb, re.findall(r"\b[a-z]+\b", before)))


def _may_be_verb(word: str) -> bool:
    return word in word_list("auxiliaries") or (base_form(word) != word and not word.endswith("ing"))


@lru_cache(512)
def _opening_sentences(opening: str) -> tuple[Span, ...]:
    spans = sentence_spans(opening)
    if len(opening) == OPENING:  # the last sentence may have been cut off
        spans = spans[:-1]
    trimmed = (_without_dateline(opening, span) for span in spans)
    return tuple((start, end) for start, end in trimmed if end > start)


def _is_publisher(tail: str, rest: str) -> bool:
    """Return whether the last part of a title is a publisher's name, rather than a part of the news."""
    named = all(not word[0].islower() or "." in word or word in IN_A_NAME for word in tail.split())
    acts = any(base_form(word) in word_list("announcing") for word in tail.split())
    hedges = re.search(r"(?i)\d{2}|report|source|rumou?r", tail)
    return named and not acts and not hedges and len(rest) >= 20


def _names_site(tail: str, url: str) -> bool:
    """Return whether the last part of a title starts with the site's name, as "rail weekly Europe" may."""
    site = registered_domain(url).partition(".")[0].replace("-", "") if url else ""
    return site in accumulate(tail.casefold().split())


def _without_dateline(text: str, span: Span) -> Span:
    """Move the start of a sentence's span past any dateline, bullet and heading such as "Key takeaways"."""
    start, end = span
    head = text[start : min(end, start + 200)]
    prose = PROSE.search(head)
    may_have_mark = not prose or MARK_SIGN.search(head, 0, prose.end() + LONGEST_MONTH)
    found = DATELINE_MARK.finditer(head) if may_have_mark else ()
    marks = [mark for mark in found if not PROSE.search(head[: mark.start()])]
    cut = marks[-1].end() if marks else 0
    place = PLACE_ONLY.match(head, cut)
    start += place.end() if place else cut
    bullet = BULLET.match(text, start, end)
    return bullet.end() if bullet else start, end
