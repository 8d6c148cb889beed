"""Makes a snapshot of format 1 comparable. Its lines name no plans, and may hold misread amounts."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import takewhile
from typing import NamedTuple

from rivalbrief.sources.pages.labels import FREE, UNPRICED, stand_in
from rivalbrief.sources.pages.lines import Line, read_blocks
from rivalbrief.sources.pages.money import MONEY, read_price_line, read_stand_in, sums_in
from rivalbrief.sources.pages.offers import TableRow, read_table
from rivalbrief.sources.pages.page import Page
from rivalbrief.sources.webpage import parse_html

SUM = "\0"  # stands for any amount


class Upgraded(NamedTuple):
    lines: list[Line]
    """As they would be read now."""
    table: list[TableRow]
    unknown: list[TableRow]
    """Today's prices that may have changed, from amounts that cannot be known."""


def upgraded(old: Sequence[Line], page: Page) -> Upgraded:
    lines = list(_with_plans(list(_with_headings_apart(old, page.lines)), page.lines))
    was = _sums([line.text for line in old])
    unsettled = _sums([block.text for block in read_blocks(parse_html(page.html))])
    # Format 1 read today's page rightly only if rewriting how its prices are set makes no difference.
    misread = unsettled != _sums([line.text for line in page.lines]) or any(
        line.billing for line in page.lines
    )
    if was != unsettled and not misread:
        table, words = read_table(lines) if page.about_prices else [], " ".join(line.text for line in old)
        plans = {row.offer.plan for row in table}
        unread = [row for row in page.table if row.offer.plan not in plans and row.offer.plan in words]
        return Upgraded(lines, table + unread, [])
    lines = [line for line in lines if not _is_priced(line)] + list(filter(_is_priced, page.lines))
    if sorted(was) == sorted(unsettled):
        return Upgraded(lines, page.table, [])
    new = [row for row in page.table if not set(sums_in(row.line)) <= set(was)]
    return Upgraded(lines, page.table, new or page.table)


def _is_priced(line: Line) -> bool:
    stands_in = stand_in(read_stand_in(line.text)[1]) in FREE | UNPRICED
    return bool(line.plan or stands_in or MONEY.search(line.text))


def _sums(texts: Sequence[str]) -> list[tuple[float, str]]:
    return [each for text in texts for each in sums_in(text)]


def _with_headings_apart(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Line]:
    """Format 1 ran a heading together with the text beside it."""
    shapes = [MONEY.sub(SUM, line.text) for line in new]
    runs = {
        " ".join(run): run
        for size in (4, 3, 2, 1)
        for at in range(len(new))
        if (run := shapes[at : at + size])
    }
    for line in old:
        parts = "\n".join(runs.get(shape := MONEY.sub(SUM, line.text), [shape]))
        for written in MONEY.findall(line.text):
            parts = parts.replace(SUM, written, 1)
        yield from (Line(text, line.label) for text in parts.split("\n"))


def _with_plans(old: Sequence[Line], new: Sequence[Line]) -> Iterator[Line]:
    """A line takes the plan of the one that stands in its place now, if only amounts differ there."""
    before, after = ([MONEY.sub(SUM, line.text) for line in lines] for lines in (old, new))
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
    """Whether the plan's name stands between an old price, the last line, and the price before it."""
    card = [above[-1], *takewhile(lambda line: not read_price_line(line.text), reversed(above[:-1]))]
    name = now.plan.rpartition(", ")[2]
    return any(name in (line.text, line.label) or line.text.startswith(name) for line in card)
