"""Adds a new snapshot of a page to its history, with articles on what changed."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from rivalbrief.domain.figures import UNREAD
from rivalbrief.domain.news import Document
from rivalbrief.sources.pages.changelog import ChangelogEntry
from rivalbrief.sources.pages.changes import Difference, differences
from rivalbrief.sources.pages.history import History, PriceTable
from rivalbrief.sources.pages.money import MONEY, read_terms
from rivalbrief.sources.pages.moves import Comparison, Pair, amounts_in, paired, same_price
from rivalbrief.sources.pages.page import Page, is_another_page, tokens, wall_in
from rivalbrief.sources.pages.wording import describe, tell_feature, tell_line, tell_price
from rivalbrief.text.words import words_in

MOST_ENTRIES = 50  # new changelog entries taken from one snapshot


def with_snapshot(history: History | None, page: Page, name: str, taken: date, as_of: date) -> History:
    """Return a page's history with a new snapshot added, and with articles about what changed.

    `name` is the competitor's, `taken` is the day of the snapshot, and changes are dated `as_of`.
    """
    changes, tables = (history.changes, history.tables) if history else ((), ())
    moves: list[Pair] = []
    if page.entries:
        changes += tuple(_new_entries(history, page, name, as_of))
    elif history and not _was_not_the_page(history, page):
        comparison = Comparison(history, page)
        moves, features = comparison.prices(), list(comparison.features())
        told = [tell_price(*move) for move in moves] + [tell_feature(*move) for move in features]
        plans = [offer.plan for offer in page.offers]
        lines = [Difference(plan, "", feature) for plan, feature in comparison.spread_features()]
        lines += _other_lines(comparison, moves)
        told += [tell_line(line, page.about_prices, plans) for line in lines]
        if told:
            changes += (describe(name, page.url, told, (history.taken, taken), as_of),)
        if moves and not tables:
            known = tuple(before for before, _ in moves if before)
            tables = (PriceTable(since=history.as_of, seen=history.as_of, offers=known),)
    if tables and tables[-1].offers == page.offers and not moves:
        tables = _seen_again(tables, as_of)
    elif page.offers:
        tables += (PriceTable(since=as_of, seen=as_of, offers=page.offers, moves=tuple(moves)),)
    entries = [*(history.entries if history else ()), *(entry.key for entry in page.entries)]
    return History(
        url=page.url,
        taken=taken,
        as_of=as_of,
        lines=tuple(page.lines),
        changes=changes,
        tables=tables,
        entries=tuple(dict.fromkeys(entries)),
        features=tuple(page.features),
        reader=page.reader,
        words=page.words,
        read_by_model=page.read_by_model,
    )


def seen_unchanged(history: History, taken: date, as_of: date) -> History:
    """Return a page's history after a look that found the very same bytes."""
    tables = _seen_again(history.tables, as_of) if history.offers else history.tables
    return history.model_copy(update={"taken": taken, "as_of": as_of, "tables": tables})


def _seen_again(tables: tuple[PriceTable, ...], day: date) -> tuple[PriceTable, ...]:
    return (*tables[:-1], tables[-1].model_copy(update={"seen": day}))


def _was_not_the_page(history: History, page: Page) -> bool:
    """Return whether the last snapshot is a wall or another page, which format 1 took for the page."""
    if history.format > 1 or amounts_in(line.text for line in history.lines):
        return False
    return bool(wall_in(history.lines)) or is_another_page(history.lines, page.lines)


def _other_lines(comparison: Comparison, moves: Sequence[Pair]) -> Iterator[Difference]:
    """Yield the changed lines that the price tables do not account for."""
    old, new = comparison.old, comparison.new
    pairs = paired(old.offers, new.offers)
    understood = [*moves, *(pair for pair in pairs if _is_no_change(pair, comparison))]
    old_prices = {was.amount for was, _ in understood if was}
    new_prices = {now.amount for _, now in understood if now}
    is_switched = any(was and now and was.billing != now.billing for was, now in understood)
    price_words = {offer.written for pair in understood for offer in pair if offer}
    features = {feature for plan in (*old.features, *new.features) for feature in plan.included}
    for difference in differences(old.lines, new.lines, features):
        label, before, after = difference
        if before + after in price_words:
            continue
        figures = _other_figures(before, old_prices), _other_figures(after, new_prices)
        if None not in figures and (figures[0] == figures[1] or not all(figures)):
            continue
        if is_switched and all(read_terms(text).billing for text in (before, after) if text):
            continue
        if comparison.same_reader:
            yield difference
        elif tokens([before]) & comparison.gone or (not before and _is_added(after, comparison)):
            is_misread = not set(amounts_in([after])) <= new.plain_amounts
            yield Difference(label, "", after) if is_misread else difference


def _is_no_change(pair: Pair, comparison: Comparison) -> bool:
    """Return whether two offers are one price, or differ only in the position of the billing switch."""
    before, after = pair
    if before and after:
        is_switched = before.billing != after.billing and bool(before.billing and after.billing)
        is_rebased = (bool(before.unit), before.starting) != (bool(after.unit), after.starting)
        if UNREAD in (before.written, after.written) or (is_rebased and before.amount == after.amount != 0):
            return False
        return same_price(before, after) or is_switched
    offer, others = (before, comparison.new.offers) if before else (after, comparison.old.offers)
    assert offer
    return bool(offer.billing or offer.period == "year") and offer.plan in {other.plan for other in others}


def _other_figures(line: str, prices: set[float | None]) -> list[str] | None:
    """Return the numbers in a line other than these prices, or None if it has words and none of them."""
    rest = MONEY.sub(lambda money: "" if prices.intersection(amounts_in([money[0]])) else money[0], line)
    return None if line and rest == line else re.findall(r"\d+", rest)


def _is_added(line: str, comparison: Comparison) -> bool:
    """Return whether a line is new to the page, and not only to the reader.

    Formats 1 and 2 did not store the page's words, so what their reader left out cannot be told from news.
    """
    return bool(comparison.old.words and tokens([line]) & comparison.come)


def _new_entries(history: History | None, page: Page, name: str, as_of: date) -> Iterator[Document]:
    """Yield an article for each changelog entry that has not been seen before, newest first.

    An entry with no date of its own is news only once the page has been seen without it.
    """
    new = [entry for entry in page.entries if entry.day]
    if history:
        new = [entry for entry in page.entries if entry.key not in history.entries]
        new = [entry for entry in new if not _is_retitled(entry, history, page)]
    if history and (history.reader != page.reader or not history.entries):  # so the keys prove nothing
        seen = " ".join(word for line in history.lines for word in words_in(line.text))
        new = [entry for entry in new if not entry.stands_in(seen) or (entry.day or date.min) > history.as_of]
    dated = [(entry.published(as_of if history else None), entry) for entry in new]
    for day, entry in sorted(dated, key=lambda pair: pair[0], reverse=True)[:MOST_ENTRIES]:
        url = f"{page.url}#{entry.anchor}"
        yield Document(url=url, title=entry.title, text=entry.text, published=day, source="pages", owner=name)


def _is_retitled(entry: ChangelogEntry, history: History, page: Page) -> bool:
    """Return whether the last snapshot has an entry's text, on its date, under another title."""
    old, body = [line.text for line in history.lines], entry.text.split("\n\n")
    starts = [at for at in range(1, len(old)) if old[at : at + len(body)] == body]
    if not starts or sum(other.text == entry.text for other in page.entries) != len(starts):
        return False  # releases often share a text, such as "Bug fixes"
    titles = old[max(starts[0] - 3, 0) : starts[0]]
    return any(entry._replace(title=title).key in history.entries for title in titles)
