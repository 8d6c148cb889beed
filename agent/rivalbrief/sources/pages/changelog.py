"""Splits a changelog into its entries."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import pairwise
from typing import Any, NamedTuple

from rivalbrief.domain.base import digest
from rivalbrief.domain.scope import slugify
from rivalbrief.sources.pages.labels import Block, Outline
from rivalbrief.sources.pages.vocabulary import listed, words_in
from rivalbrief.text.dates import DateOrder, date_order, is_date, parse_date
from rivalbrief.text.markup import one_line

ENTRY_PARTS = listed("entry_parts")
VERSION = re.compile(r"(?:(?:version|release) |\[)?v?\d+\.\d+[\w.+-]*\]?", re.IGNORECASE)
SEPARATOR = re.compile(r" [-–—·•|] |[()]|: ")
LONGEST_TITLE = 140


class ChangelogEntry(NamedTuple):
    title: str
    text: str
    day: date | None
    anchor: str

    @property
    def key(self) -> str:
        """The same when its text is edited."""
        return digest(*words_in(self.title), self.day)


def read_entries(blocks: Sequence[Block], outline: Outline, named: bool) -> list[ChangelogEntry]:
    """Empty if it is no changelog. `named` says that its address or title calls it one."""
    marks = [at for at, block in enumerate(blocks) if _written_date(block)]
    versions = [at for at, block in enumerate(blocks) if block.level and VERSION.match(block.text)]
    if named and len(versions) > len(marks):
        levels = [
            blocks[at].level for at in versions
        ]  # an entry with a title is set like those with a number
        marks = [
            at
            for at, block in enumerate(blocks)
            if at in versions or (block.level == min(levels) > 1 and _is_title(block))
        ]
    if named and not marks:
        levels = [block.level for block in blocks if block.level > 1]
        marks = [at for at, block in enumerate(blocks) if levels and block.level == min(levels)]
    if len(marks) < (1 if named else 3):
        return []
    order = date_order(filter(None, map(_written_date, blocks)))
    repeated = Counter(block.text for block in blocks if block.level)
    spans = _cards(blocks, outline, marks) or _runs(blocks, marks)
    if not named and 2 * sum(map(len, spans)) < len(blocks):
        return []  # a page with a few latest posts on it
    return [entry for span in spans for entry in _entries([blocks[at] for at in span], order, repeated)]


def _written_date(block: Block) -> str:
    """The date of a line that is one, or that has one beside a version, a title or an author."""
    if len(block.text) > LONGEST_TITLE or not re.search(r"\d", block.text):
        return ""
    times = block.element.xpath("time | */time") if len(block.text) < 60 else []
    stamps = [each.get("datetime") or each.text_content().strip() for each in times]
    if len(block.text) < 60 and not (block.level or block.element.text):  # beside a label such as "New"
        labels = (one_line(each.text_content()) for each in block.element[:3])
        stamps += [text for text in labels if text in block.text and not text.isdigit()]
    parts = SEPARATOR.split(block.text) if block.level or len(block.text) < 60 else []
    parts += [VERSION.sub("", block.text, 1)] if block.level else []
    candidates = [block.text, *stamps, *parts]
    return next(
        (
            str(each)
            for each in candidates
            if (is_date(each) and not VERSION.fullmatch(each.strip())) or _is_dotted(each)
        ),
        "",
    )


def _is_dotted(text: str) -> bool:
    """Whether it is a date such as 13.08.2026, rather than a version such as 1.2.24."""
    return bool(re.fullmatch(r"\d\d?\.\d\d?\.\d{4}|\d{4}\.\d\d\.\d\d", text.strip())) and is_date(text)


def _cards(blocks: Sequence[Block], outline: Outline, marks: list[int]) -> list[range]:
    """The lines of the largest element around each mark, if each holds an entry of its own."""

    def card(mark: int) -> range:
        spans = (outline.spans[holder] for holder in blocks[mark].holders)
        alone = [span for span in spans if not any(other in span for other in near[mark])]
        return alone[-1] if alone else range(0)

    near = {mark: [*marks[max(i - 1, 0) : i], *marks[i + 1 : i + 2]] for i, mark in enumerate(marks)}
    cards = list(map(card, marks))
    whole = all(first.stop + 1 >= second.start for first, second in pairwise(cards))
    return cards if len(marks) > 1 and whole and all(len(each) > 1 for each in cards) else []


def _runs(blocks: Sequence[Block], marks: list[int]) -> list[range]:
    """On a flat page an entry runs to the next. Its title may stand before its date."""
    title_first = all(mark and blocks[mark - 1].level > 1 and not blocks[mark].level for mark in marks)
    starts = [mark - title_first for mark in marks]
    return [range(start, stop) for start, stop in pairwise([*starts, len(blocks)])]


def _entries(
    blocks: list[Block], order: DateOrder | None, repeated: Counter[str]
) -> Iterator[ChangelogEntry]:
    """One entry or, where a date stands above several titles, one for each."""
    dated = next(filter(_written_date, blocks), None)
    day = _day(_written_date(dated), order) if dated else None
    bare = dated and (not dated.level or is_date(dated.text))
    blocks = [block for block in blocks if not (bare and block is dated)]
    titles = [at for at, block in enumerate(blocks) if _is_title(block) and repeated[block.text] < 3]
    top = min((blocks[at].level for at in titles), default=0)
    titles = [at for at in titles if blocks[at].level == top]
    if not titles and (plain := [block for block in blocks if not block.level]):
        yield _entry(plain[0], blocks, day)
    for start, stop in pairwise([*titles, len(blocks)]):
        yield _entry(blocks[start], blocks[start + 1 : stop], day)


def _is_title(block: Block) -> bool:
    return bool(block.level) and not ENTRY_PARTS.issuperset(words_in(block.text))


def _entry(heading: Block, body: list[Block], day: date | None) -> ChangelogEntry:
    title = heading.text.strip(" #¶")
    title = title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE].rpartition(' ')[0]}…"
    element: Any = heading.element
    anchor = (heading.level and element.get("id")) or slugify(f"{day or ''} {title}")
    return ChangelogEntry(title, "\n\n".join(block.text for block in body), day, anchor)


def _day(written: str, order: DateOrder | None) -> date | None:
    try:
        return parse_date(written, order)
    except ValueError:
        return None
