"""Reads page histories of format 1, and makes their snapshots comparable with today's page.

Format 1 read a page without regard to how prices are typeset. Its lines name no plans and may hold misread
amounts, which must not be reported as price changes.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from difflib import SequenceMatcher
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Offer
from rivalbrief.domain.news import Document
from rivalbrief.sources.pages.labels import FREE, UNPRICED, stand_in
from rivalbrief.sources.pages.lines import Line, read_blocks
from rivalbrief.sources.pages.money import MONEY, read_price_line, split_unpriced_line, sums_in
from rivalbrief.sources.pages.offers import TableRow, read_table
from rivalbrief.sources.pages.page import Page, is_another_page, wall_in
from rivalbrief.sources.webpage import parse_html
from rivalbrief.store.records import Record, read_record

ANY_AMOUNT = "\0"  # replaces amounts, so that lines can be compared without them


class Format1(Record):
    """A page's history as format 1 stored it. `History` describes the fields."""

    url: str
    taken: date
    as_of: date
    lines: tuple[Line, ...]
    changes: tuple[Document, ...]


class Upgraded(NamedTuple):
    """A snapshot of format 1, made comparable with today's page."""

    lines: list[Line]
    """The old lines as they would be read today."""
    table: list[TableRow]
    """The prices to compare today's with."""
    unknown: list[TableRow]
    """Today's prices that may have changed, from amounts that cannot be known."""

    @property
    def known_offers(self) -> list[Offer]:
        """Return the offers that the page is known to have had, which are none if any is in question."""
        return [] if self.unknown else [row.offer for row in self.table]


def read_format_1(path: Path) -> Format1 | None:
    """Return the history at `path` if it is a sound file of format 1, and otherwise None."""
    try:
        return read_record(path, Format1, if_deleted="")
    except InputError:  # it is of a later format, or damaged; reading it as the current format will say
        return None


def is_format_1(history: Record) -> bool:
    """Return whether a history was read from format 1, and so has no plans or price tables yet."""
    return history.format == 1


def was_not_the_page(old: Sequence[Line], page: Page) -> bool:
    """Return whether lines of format 1 are a wall or another page, which that format took for the page."""
    has_money = any(MONEY.search(line.text) for line in old)
    return not has_money and (bool(wall_in(old)) or is_another_page(old, page.lines))


def upgraded(old: Sequence[Line], page: Page) -> Upgraded:
    """Convert the lines of a format 1 snapshot to the lines and prices to compare today's page with."""
    lines = list(_with_plans(list(_with_headings_apart(old, page.lines)), page.lines))
    old_sums = _sums([line.text for line in old])
    sums_as_format_1 = _sums([block.text for block in read_blocks(parse_html(page.html))])
    # Format 1 read today's page rightly only if rewriting how its prices are set makes no difference.
    has_switch = any(line.billing for line in page.lines)
    misread = has_switch or sums_as_format_1 != _sums([line.text for line in page.lines])
    if old_sums != sums_as_format_1 and not misread:
        table = read_table(lines) if page.about_prices else []
        old_text = " ".join(line.text for line in old)
        plans = {row.offer.plan for row in table}
        unread = [row for row in page.table if row.offer.plan not in plans and row.offer.plan in old_text]
        return Upgraded(lines, table + unread, [])
    lines = [line for line in lines if not _is_priced(line)] + list(filter(_is_priced, page.lines))
    if sorted(old_sums) == sorted(sums_as_format_1):
        return Upgraded(lines, page.table, [])
    new = [row for row in page.table if not set(sums_in(row.line)) <= set(old_sums)]
    return Upgraded(lines, page.table, new or page.table)


def _is_priced(line: Line) -> bool:
    stands_in = stand_in(split_unpriced_line(line.text)[1]) in FREE | UNPRICED
    return bool(line.plan or stands_in or MONEY.search(line.text))


def _sums(texts: Sequence[str]) -> list[tuple[float, str]]:
    return [money for text in texts for money in sums_in(text)]


def _with_headings_apart(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Line]:
    """Split old lines where today's page has several. Format 1 joined a heading to the text beside it."""
    shapes = [MONEY.sub(ANY_AMOUNT, line.text) for line in new]
    runs = {}
    for size in (4, 3, 2, 1):
        for start in range(len(shapes)):
            run = shapes[start : start + size]
            runs[" ".join(run)] = run
    for line in old:
        shape = MONEY.sub(ANY_AMOUNT, line.text)
        parts = "\n".join(runs.get(shape, [shape]))
        for written in MONEY.findall(line.text):
            parts = parts.replace(ANY_AMOUNT, written, 1)
        yield from (Line(text, line.label) for text in parts.split("\n"))


def _with_plans(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Line]:
    """Give each old line the plan of the line that is in its place today, if only their amounts differ."""
    before, after = ([MONEY.sub(ANY_AMOUNT, line.text) for line in lines] for lines in (old, new))
    for kind, start, stop, first, _ in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        for offset, line in enumerate(old[start:stop]):
            now = new[first + offset] if kind == "equal" else None
            # Cards that are alike but for their names may have changed places, so the name must match too.
            if now and (not now.plan or now.text == line.text or _is_named(now, old[: start + offset + 1])):
                yield now._replace(text=line.text)
            else:
                price = read_price_line(line.text)
                yield line._replace(plan=(price.name or line.label) if price else "")


def _is_named(now: Line, above: Sequence[Line]) -> bool:
    """Return whether a plan's name stands between the last of the old lines and the price before it."""
    card = [above[-1], *takewhile(lambda line: not read_price_line(line.text), reversed(above[:-1]))]
    name = now.plan.rpartition(", ")[2]
    return any(name in (line.text, line.label) or line.text.startswith(name) for line in card)
