"""Adds one look at a page to its history."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from rivalbrief.domain.figures import UNREAD, Offer
from rivalbrief.domain.news import Document
from rivalbrief.sources.pages.changes import (
    Difference,
    describe,
    differences,
    paired,
    price_moves,
    same_price,
)
from rivalbrief.sources.pages.history import History, PriceTable
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.offers import TableRow, read_table
from rivalbrief.sources.pages.page import Page, is_another_page, wall_in
from rivalbrief.sources.pages.upgrade import upgraded

MOST_ENTRIES = 50  # of one look


def with_look(history: History | None, page: Page, name: str, taken: date, as_of: date) -> History:
    """`taken` is the day of the look, and `as_of` the day on which what it finds is dated."""
    changes, tables = (history.changes, history.tables) if history else ((), ())
    if history and history.format == 1 and _was_not_the_page(history, page):
        history = None
    if page.entries:
        changes += tuple(_new_entries(history, page, name, as_of))
    elif history:
        if history.format == 1:
            lines, table, unknown = upgraded(history.lines, page)
            tables = () if unknown else _with_table((), [row.offer for row in table], history.as_of)
        else:
            lines, table, unknown = list(history.lines), read_table(history.lines) if tables else [], []
        found = [Difference(offer.plan, "", line, present=True) for offer, line in unknown]
        if found := found + _differences(lines, table, page):
            changes += (describe(name, page, found, (history.taken, taken), as_of),)
    return History(
        url=page.url,
        taken=taken,
        as_of=as_of,
        lines=tuple(page.lines),
        changes=changes,
        tables=_with_table(tables, [row.offer for row in page.table], as_of),
        entries=tuple(
            dict.fromkeys([*(history.entries if history else ()), *(each.key for each in page.entries)])
        ),
    )


def _differences(lines: Sequence[Line], table: Sequence[TableRow], page: Page) -> list[Difference]:
    """The moves between two tables, and then the changed lines that the tables do not account for."""
    old, new = dict(table), dict(page.table)
    moves = price_moves(list(old), list(new))
    if not new or (not old and any(MONEY.search(line.text) for line in lines)):
        moves = []  # prices that could not be read before, or cannot be now, have not come or gone
    known = moves + [(a, b) for a, b in paired(list(old), list(new)) if a and b and same_price(a, b)]
    before, after = _other_figures(old, [a for a, _ in known]), _other_figures(new, [b for _, b in known])
    found = [
        Difference(offer.plan, old[a] if a else "", new[b] if b else "", (a, b))
        for a, b in sorted(moves, key=lambda move: not all(move))
        if (offer := b or a)
    ]
    return found + [
        each
        for each in differences(lines, page.lines)
        if each.before not in before
        or each.after not in after
        or (before[each.before] and after[each.after] and before[each.before] != after[each.after])
    ]


def _other_figures(table: dict[Offer, str], offers: Sequence[Offer | None]) -> dict[str, list[str]]:
    """The lines of these offers, each with the numbers in it that are not their amounts."""
    rest = {"": ""}
    for offer in offers:
        if offer and offer.written != UNREAD:
            line = table[offer]
            rest[line] = rest.get(line, line).replace(offer.written.removeprefix("from "), "", 1)
    return {line: re.findall(r"\d+", text) for line, text in rest.items()}


def _was_not_the_page(history: History, page: Page) -> bool:
    """Format 1 took a wall for the page. What follows one is a first snapshot, and no news."""
    has_money = any(MONEY.search(line.text) for line in history.lines)
    return not has_money and (bool(wall_in(history.lines)) or is_another_page(history.lines, page.lines))


def _new_entries(history: History | None, page: Page, name: str, as_of: date) -> Iterator[Document]:
    """An entry with no date of its own is news only once the page has been seen without it."""
    known = set(history.entries) if history else set()
    seen = " ".join(line.text for line in history.lines) if history and not known else ""
    new = [
        each
        for each in page.entries
        if each.key not in known and each.title not in seen and (each.day or history)
    ]
    for entry in sorted(new, key=lambda each: each.day or as_of, reverse=True)[:MOST_ENTRIES]:
        yield Document(
            url=f"{page.url}#{entry.anchor}",
            title=entry.title,
            text=entry.text,
            published=entry.day or as_of,
            source="pages",
            owner=name,
        )


def _with_table(tables: tuple[PriceTable, ...], offers: list[Offer], day: date) -> tuple[PriceTable, ...]:
    if tables and list(tables[-1].offers) == offers:
        return (*tables[:-1], tables[-1].model_copy(update={"seen": day}))
    return (*tables, PriceTable(since=day, seen=day, offers=tuple(offers))) if offers else tables
