"""Adds a new snapshot of a page to its history, and works out what changed."""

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
from rivalbrief.sources.pages.page import Page
from rivalbrief.sources.pages.upgrade import is_format_1, upgraded, was_not_the_page

MOST_ENTRIES = 50  # new changelog entries taken from one snapshot


def with_snapshot(history: History | None, page: Page, name: str, taken: date, as_of: date) -> History:
    """Return a page's history with a new snapshot added, and with articles about what changed.

    `name` is the competitor's, `taken` is the day of the snapshot, and changes are dated `as_of`.
    """
    changes, tables = (history.changes, history.tables) if history else ((), ())
    if history and is_format_1(history) and was_not_the_page(history.lines, page):
        history = None  # this is the first real snapshot, and so no news
    if page.entries:
        changes += tuple(_new_entries(history, page, name, as_of))
    elif history:
        if is_format_1(history):
            old = upgraded(history.lines, page)
            tables = _with_table((), old.known_offers, history.as_of)
            found = [Difference(offer.plan, "", line, before_unknown=True) for offer, line in old.unknown]
            found += _differences(old.lines, old.table, page)
        else:
            found = _differences(history.lines, read_table(history.lines) if tables else [], page)
        if found:
            changes += (describe(name, page, found, (history.taken, taken), as_of),)
    entries = [*(history.entries if history else ()), *(entry.key for entry in page.entries)]
    return History(
        url=page.url,
        taken=taken,
        as_of=as_of,
        lines=tuple(page.lines),
        changes=changes,
        tables=_with_table(tables, [row.offer for row in page.table], as_of),
        entries=tuple(dict.fromkeys(entries)),
    )


def _differences(lines: Sequence[Line], table: Sequence[TableRow], page: Page) -> list[Difference]:
    """Return the price changes since the old lines and table, and then the other changed lines."""
    old, new = dict(table), dict(page.table)
    moves = price_moves(list(old), list(new))
    if not new or (not old and any(MONEY.search(line.text) for line in lines)):
        moves = []  # prices that could not be read before, or cannot be now, have not come or gone
    found = []
    for was, now in sorted(moves, key=lambda move: not all(move)):
        if offer := now or was:
            found.append(Difference(offer.plan, old[was] if was else "", new[now] if now else "", (was, now)))
    unchanged = [
        (was, now) for was, now in paired(list(old), list(new)) if was and now and same_price(was, now)
    ]
    before = _other_figures(old, [was for was, _ in [*moves, *unchanged]])
    after = _other_figures(new, [now for _, now in [*moves, *unchanged]])
    for difference in differences(lines, page.lines):
        if difference.before in before and difference.after in after:
            old_figures, new_figures = before[difference.before], after[difference.after]
            if not (old_figures and new_figures) or old_figures == new_figures:
                continue  # the tables account for this line
        found.append(difference)
    return found


def _other_figures(table: dict[Offer, str], offers: Sequence[Offer | None]) -> dict[str, list[str]]:
    """Map the line of each offer to the numbers in it other than the offers' amounts."""
    rest = {"": ""}
    for offer in offers:
        if offer and offer.written != UNREAD:
            line = table[offer]
            rest[line] = rest.get(line, line).replace(offer.written.removeprefix("from "), "", 1)
    return {line: re.findall(r"\d+", text) for line, text in rest.items()}


def _new_entries(history: History | None, page: Page, name: str, as_of: date) -> Iterator[Document]:
    """Yield an article for each changelog entry that has not been seen before, newest first.

    An entry with no date of its own is news only once the page has been seen without it.
    """
    known = set(history.entries) if history else set()
    seen = " ".join(line.text for line in history.lines) if history and not known else ""
    new = [
        entry
        for entry in page.entries
        if entry.key not in known and entry.title not in seen and (entry.day or history)
    ]
    for entry in sorted(new, key=lambda entry: entry.day or as_of, reverse=True)[:MOST_ENTRIES]:
        yield Document(
            url=f"{page.url}#{entry.anchor}",
            title=entry.title,
            text=entry.text,
            published=entry.day or as_of,
            source="pages",
            owner=name,
        )


def _with_table(tables: tuple[PriceTable, ...], offers: list[Offer], day: date) -> tuple[PriceTable, ...]:
    """Return the tables with these offers added, or with the last one extended if it has the same offers."""
    if tables and list(tables[-1].offers) == offers:
        return (*tables[:-1], tables[-1].model_copy(update={"seen": day}))
    return (*tables, PriceTable(since=day, seen=day, offers=tuple(offers))) if offers else tables
