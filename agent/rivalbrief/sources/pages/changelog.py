"""Splits a changelog page into entries, by the dates, versions or headings that repeat in its structure."""

import re
from calendar import monthrange
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from itertools import pairwise
from typing import NamedTuple

from rivalbrief.domain.scope import digest, slugify
from rivalbrief.sources.pages.blocks import Block
from rivalbrief.sources.pages.money import listed, says
from rivalbrief.sources.pages.offers import Reading
from rivalbrief.text.dates import FILLERS, MONTHS, DateOrder, date_order, is_date, parse_date
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import any_of, words_in

DATELINE_WORDS = {"posted", "published", "released", "release", "updates", "date", "week", "for"}
NO_TITLE = listed("entry_parts") | FILLERS | DATELINE_WORDS
PAGE_DATELINES = ("last updated", "last modified", "last edited")
VERSION = re.compile(r"(?:\w+ ){0,2}\[?v?\d+\.\d+", re.IGNORECASE)
_MONTH, _DAY, _YEAR = rf"\b{any_of(MONTHS)}\b\.?", r"(?<![\d.])\d\d?(?:st|nd|rd|th|er|\.)?", r"20\d\d"
DATE = re.compile(
    rf"(?P<day>(?:{_MONTH} {_DAY}|{_DAY}(?: de| of)?[ -]{_MONTH}),?(?: de)?[ -]{_YEAR}"
    rf"|{_YEAR}(?:[-/]\d\d?[-/]\d\d?|\.\d\d\.\d\d|年\d\d?月\d\d?日)|\b\d\d?(?:[-./]\d\d?[-./]{_YEAR}|/\d\d?/\d\d\b))"
    rf"|(?P<month>{_MONTH},?(?: de)? {_YEAR})"
    rf"|(?<!\w )(?P<yearless>{_MONTH} {_DAY}(?!\w)|{_DAY} {_MONTH})",
    re.IGNORECASE,
)
LONGEST_TITLE = 140
LONGEST_DATELINE = 60  # in a longer line, only a date at the start dates an entry


class ChangelogEntry(NamedTuple):
    """One entry of a changelog page."""

    title: str
    text: str
    day: date | None
    anchor: str
    by_month: bool
    """Whether the page gives only the month, whose first day is `day`."""

    @property
    def key(self) -> str:
        """Return an identifier from the entry's title and date, which survives an edit of its text."""
        return digest(*words_in(self.title), self.day)

    def stands_in(self, text: str) -> bool:
        """Return whether a page's words, joined by spaces, hold the entry's title or its longest line."""
        parts = (self.title, max(self.text.split("\n"), key=len))
        return any(" ".join(words_in(part)) in text for part in parts if part)

    def published(self, appeared: date | None) -> date:
        """Return the entry's day. One with none, or only a month, takes the day on which it appeared."""
        if self.day and self.by_month and appeared:
            last = self.day.replace(day=monthrange(self.day.year, self.day.month)[1])
            return min(appeared, last)
        return self.day or appeared or date.min


def read_changelog(reading: Reading, is_called_changelog: bool) -> list[ChangelogEntry]:
    """Split a page into changelog entries, or return none if it is not a changelog.

    `is_called_changelog` says whether its address or title calls it one.
    """
    blocks = reading.blocks
    dates = {at: found for at, block in enumerate(blocks) if (found := _written_date(block))}
    marks = _date_marks(blocks, dates)
    if is_called_changelog:
        marks = _marks_by_heading(blocks, marks)
    elif len(marks) < 3:
        return []
    spans = _card_spans(reading, marks) or _flat_spans(blocks, marks)
    if not is_called_changelog and 2 * sum(map(len, spans)) < len(blocks):
        return []  # a page with a few latest posts on it
    order = date_order(found[0] for found in dates.values())
    repeated = Counter((block.text, block.level) for block in blocks)
    entries, latest = [], date.today()
    for mark, span in zip(marks, spans, strict=True):
        dated = mark if mark in dates else next((at for at in span[:3] if at in dates), mark)
        lines, day, by_month = [blocks[at] for at in span], None, False
        if written := dates.get(dated):
            years = [blocks[at] for at in span if abs(at - dated) == 1 and _is_year_line(blocks[at])]
            day = _day(written, order, blocks[: dated + 1], years, latest)
            by_month = bool(written["month"])
            latest = day or latest
            is_byline = not blocks[dated].level and any(map(_is_title, lines))
            if is_byline or _is_bare(blocks[dated]):
                del lines[dated - span.start]
            lines = [line for line in lines if line not in years]
        entries += [_entry(title, body, day, by_month) for title, body in _titled(lines, repeated, by_month)]
    return entries


def _written_date(block: Block) -> re.Match[str] | None:
    """Return the date of a heading or a short line, or the one that opens a long line."""
    if says(block.text, PAGE_DATELINES):
        return None
    texts = [block.text]
    is_short = block.level or len(block.text) < LONGEST_DATELINE
    if is_short:
        times = block.element.xpath("self::time | time | */time")
        texts[:0] = [time.get("datetime", "") for time in times if time.text_content().strip() in block.text]
    found = filter(None, map(DATE.search if is_short else DATE.match, texts))
    return next((match for match in found if not match["day"] or is_date(match[0])), None)


def _date_marks(blocks: Sequence[Block], dates: dict[int, re.Match[str]]) -> list[int]:
    """Return the positions of the dates that mark entries: the largest group of dates that are set alike.

    A list of bare dates is a table of contents, and a date among other words of a list is part of an entry.
    """
    groups: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for at in dates:
        groups[tuple(holder.tag for holder in blocks[at].holders[:2])].append(at)

    def merit(marks: list[int]) -> tuple[float, int]:
        bare = [at for at in marks if _is_bare(blocks[at])]
        if len(bare) > 1 and 2 * sum(at + 1 in bare for at in bare) >= len(bare):
            return 0, 0
        leading = [at for at in marks if at in bare or blocks[at].level or dates[at].start() == 0]
        by_day = sum(not dates[at]["month"] for at in leading)
        return len(leading) + by_day + len(marks) / 4, marks[-1] - marks[0]

    best = max(groups.values(), key=merit, default=[])
    return best if best and any(merit(best)) else []


def _marks_by_heading(blocks: Sequence[Block], dates: list[int]) -> list[int]:
    """Return the headings of versions if they outnumber the dates, else the dates, else the top headings."""
    versions = [block.level for block in blocks if block.level > 1 and VERSION.match(block.text)]
    if dates and len(versions) <= len(dates):
        return dates
    top = min(versions or [block.level for block in blocks if block.level > 1], default=-1)
    return [at for at, block in enumerate(blocks) if block.level == top and _is_title(block)]


def _card_spans(reading: Reading, marks: list[int]) -> list[range]:
    """Return the lines of the largest element around each mark, or none unless each holds one entry."""

    def card(index: int) -> range:
        neighbours = [*marks[max(index - 1, 0) : index], *marks[index + 1 : index + 2]]
        spans = (reading.spans[holder] for holder in reading.blocks[marks[index]].holders)
        alone = [span for span in spans if not any(other in span for other in neighbours)]
        return alone[-1] if alone else range(0)

    cards = list(map(card, range(len(marks))))
    between = sum(second.start - first.stop for first, second in pairwise(cards))
    is_whole = between < len(cards) and all(len(span) > 1 for span in cards)
    return cards if len(marks) > 1 and is_whole else []


def _flat_spans(blocks: Sequence[Block], marks: list[int]) -> list[range]:
    """Return the lines from each mark to the next, or from the title above it if every date follows one."""
    page_title = next((at for at, block in enumerate(blocks) if block.level == 1), None)
    titles = [
        max((at for at in range(start + 1, mark) if _is_title(blocks[at]) and at != page_title), default=-1)
        for start, mark in pairwise([-1, *marks])
        if not blocks[mark].level
    ]
    levels = {blocks[at].level for at in titles}
    follows_titles = len(titles) == len(marks) and -1 not in titles and len(levels) == 1
    return [range(*edges) for edges in pairwise([*(titles if follows_titles else marks), len(blocks)])]


def _day(
    written: re.Match[str],
    order: DateOrder | None,
    above: Sequence[Block],
    beside: Sequence[Block],
    latest: date,
) -> date | None:
    """Read the date in the last of the lines `above`, or return None if it is ambiguous.

    One with no year takes that of its line, of a line `beside` it or of a heading above. Failing that, it is
    no later than `latest`.
    """
    with suppress(ValueError):
        if not written["yearless"]:
            return parse_date(written["day"] or f"1 {written['month']}", order)
        periods = [block.text for block in above if block.level and (_is_bare(block) or block.text.isdigit())]
        years = re.findall(_YEAR, " ".join([*periods, *(block.text for block in beside), above[-1].text]))
        day = parse_date(f"{written[0]} {years[-1] if years else latest.year}")
        return day if years or not day or day <= latest else day.replace(year=day.year - 1)
    return None


def _titled(
    blocks: list[Block], repeated: Counter[tuple[str, int]], by_month: bool
) -> Iterator[tuple[Block, list[Block]]]:
    """Yield the title and body of the entry that these lines hold, or of each if they hold several.

    A line that the page repeats is a label, not a title. A month's list grows, so each item is an entry.
    """
    worded = [at for at, block in enumerate(blocks) if not _is_bare(block)]
    rare = [at for at in worded if repeated[blocks[at].text, blocks[at].level] < 3]
    titles = [at for at in rare if _is_title(blocks[at])]
    plain = [at for at in [*rare, *worded] if not blocks[at].level]
    if by_month and not titles and plain and "li" in _setting(blocks[plain[0]]):
        titles = sorted(set(plain))
    if plain and not titles:
        yield blocks[plain[0]], blocks
    titles = [at for at in titles if _setting(blocks[at]) == _setting(blocks[titles[0]])]
    for start, stop in pairwise([*titles, len(blocks)]):
        yield blocks[start], blocks[start + 1 : stop]


def _setting(block: Block) -> tuple[str, ...]:
    return block.element.get("class", ""), *(holder.tag for holder in block.holders)


def _is_bare(block: Block) -> bool:
    """Return whether a line has no words but a date, a weekday, or a label such as "New" or "Fixed"."""
    return NO_TITLE.issuperset(words_in(DATE.sub("", block.text)))


def _is_year_line(block: Block) -> bool:
    return not block.level and bool(re.fullmatch(_YEAR, block.text))


def _is_title(block: Block) -> bool:
    return bool(block.level) and not _is_bare(block) and not re.fullmatch(_YEAR, block.text)


def _entry(heading: Block, body: list[Block], day: date | None, by_month: bool) -> ChangelogEntry:
    title = one_line(heading.text).strip(" #¶")
    title = title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE].rpartition(' ')[0]}…"
    anchor = (heading.level and heading.element.get("id")) or slugify(f"{day or ''} {title}")
    return ChangelogEntry(title, "\n\n".join(block.text for block in body), day, anchor, by_month)
