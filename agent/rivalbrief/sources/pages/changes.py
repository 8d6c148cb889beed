"""Compares the prices and lines of two snapshots of a page, and words what changed as an article."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from difflib import SequenceMatcher
from typing import NamedTuple

from rivalbrief.domain.figures import UNREAD, Offer
from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY, listed, sums_in
from rivalbrief.sources.pages.page import Page
from rivalbrief.text.dates import MONTHS
from rivalbrief.text.words import any_of

Pair = tuple[Offer | None, Offer | None]
"""An old offer and the new one that continues it. One of them is None if the offer came or went."""

DECISIVE = listed("decisive")
MONTH = rf"{any_of(MONTHS)}\.?"
DURATION = r"\d+ ?(?:d|h|m|s|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?)\b"
# Text that changes by itself: links, dates, times, countdowns, ids and counters.
VOLATILE = re.compile(
    r"https?://\S+"
    r"|\b\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]+z?)?|\b\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)\b"
    rf"|\b(?:\d\d?(?:st|nd|rd|th|er|\.| de)? )?{MONTH}"
    r"(?: \d\d?(?:st|nd|rd|th)?\b)?(?:(?:,| de)? \d{4})?(?!\w)"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b(?:today|yesterday|just now)\b"
    r"|\b\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
    rf"|\b{DURATION}(?:[ ,:]+(?:and )?{DURATION})+|(?<=\bends in ){DURATION}|(?<=\bexpires in ){DURATION}"
    r"|\d{4}年\d\d?月\d\d?日"
    r"|\b(?:\d+|an?) \w+ (?:ago|left|remaining)\b"
    r"|(?<![\d,.])\b20[23]\d\b"
    r"|\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])(?:[\da-f-]{7,}|\w{16,})\b"  # session and build ids
    r"|(?<![\d,.])\b\d[\d,.]*+[km]?\+? "
    r"(?:views|stars|likes|followers|reviews|comments|visitors|people (?:are )?viewing)\b"
    r"|\b(?:trusted by|used by|loved by|join) (?:over |more than )?\d[\d,.]*[km]?",
)
BOILERPLATE = re.compile(r"©|\bcopyright\b|all rights reserved|\bcookies\b|^[“\"].{30,}[”\"]", re.IGNORECASE)
COUNTER = re.compile(r"\d{3,}(?:[1-8]\d|\d[1-8])|\d{1,3}(?:\.\d{3}){2,}")
ROW_NAME = re.compile(r"([^:|]{1,80}?)(?::| [|–—-]) ")
ALIKE = 0.5  # two lines this alike are the old and the new form of one line
REWORDED = 0.6  # and if they are this alike, with the same facts, the line was only reworded
SHORTEST_STATEMENT = 3  # words; less is a button or a badge
MOST_PAIRS = 40_000

MOST_QUOTED = 4
MOST_LISTED = 50
LONGEST_EXCERPT = 200


class Difference(NamedTuple):
    """One line that changed, appeared or went between two snapshots, with the label above it."""

    label: str
    before: str
    """Empty if the line is new."""
    after: str
    """Empty if the line is gone."""
    move: Pair | None = None
    """The old and the new offer, if the lines were read as a plan's price."""
    before_unknown: bool = False
    """Whether the line's earlier text is not known, so that it is quoted only as it is today."""

    @property
    def changes_a_sum(self) -> bool:
        """Return whether an amount of money differs between the old and the new line."""
        return self.before_unknown or _sums(self.before) != _sums(self.after)

    @property
    def changes_a_number(self) -> bool:
        """Return whether a number that is not money differs between the old and the new line."""
        old, new = (re.findall(r"\d+", MONEY.sub("", text)) for text in (self.before, self.after))
        return bool(self.before and self.after and old and new) and old != new


def paired(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """Pair each new offer with the old one that it continues, if any, and then list the offers that went."""
    unmatched, partners = dict.fromkeys(old), dict[Offer, Offer]()
    kept = {offer.key[0] for offer in old} & {offer.key[0] for offer in new}

    def match(key: Callable[[Offer], object]) -> None:
        waiting = [offer for offer in new if offer not in partners]
        counts, found = Counter(map(key, [*unmatched, *waiting])), {key(offer): offer for offer in unmatched}
        for offer in waiting:
            if counts[key(offer)] == 2 and key(offer) in found:
                partners[offer] = found[key(offer)]
                del unmatched[partners[offer]]

    match(lambda offer: (offer.key, offer.currency))
    match(lambda offer: offer.key)
    match(lambda offer: (offer.key[0], offer.amount))
    match(lambda offer: (offer.key[0], offer.period))
    match(lambda offer: offer.key[0])
    # A plan that was renamed.
    match(lambda offer: offer if offer.key[0] in kept else (offer.key[1:], offer.amount))
    return [(partners.get(offer), offer) for offer in new] + [(offer, None) for offer in unmatched]


def price_moves(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """Return the old and new offer for each price that changed, appeared or went.

    Prices with different billing are not compared, nor are those of a plan that has an unread price.
    """
    unread_plans = {offer.key[0] for offer in (*old, *new) if offer.written == UNREAD}
    moves = []
    for before, after in paired(old, new):
        if before and after and (same_price(before, after) or billed_otherwise(before, after)):
            continue
        if not any(offer and offer.key[0] in unread_plans for offer in (before, after)):
            moves.append((before, after))
    return moves


def billed_otherwise(before: Offer, after: Offer) -> bool:
    """Return whether two offers are a monthly and an annual price, which cannot be compared.

    A page that opens on the other position of its billing switch has changed neither price.
    """
    return {before.billing, after.billing} == {"monthly", "annually"} and before.amount != after.amount


def same_price(before: Offer, after: Offer) -> bool:
    """Return whether two offers have the same amount, currency and terms, ignoring terms that one omits."""
    terms = zip(before.key[1:], after.key[1:], strict=True)
    same_currency = before.currency == after.currency or before.written == after.written or not before.amount
    return before.amount == after.amount and same_currency and all(a == b for a, b in terms if a and b)


def differences(before: Sequence[Line], after: Sequence[Line]) -> list[Difference]:
    """Return the lines that differ in substance between two snapshots, changed amounts first.

    Lines that only moved, were reworded or show the date do not count.
    """
    gone, new = _unmatched(before, after), _unmatched(after, before)
    found = [difference for difference in _paired_lines(gone, new) if _matters(difference)]
    return sorted(
        found,
        key=lambda difference: (not difference.changes_a_sum, not (difference.before and difference.after)),
    )


def describe(
    name: str, page: Page, found: Sequence[Difference], snapshot_days: tuple[date, date], published: date
) -> Document:
    """Write the article that reports a page's differences. Every word is fixed text or the page's own.

    `name` is the competitor's, and `snapshot_days` holds the days of the earlier and the later snapshot.
    """
    priced = [
        difference
        for difference in found
        if difference.move or (page.about_prices and difference.changes_a_sum)
    ]
    lead = (priced or found)[:MOST_QUOTED]
    quote = " ".join(map(_sentence, lead))
    rest = [_sentence(difference) for difference in found[:MOST_LISTED] if difference not in lead]
    if len(found) > MOST_LISTED:
        rest.append(f"And {len(found) - MOST_LISTED} more differences.")
    earlier, later = snapshot_days
    opening = f"The page {page.url} of {name} changed between the snapshots of {earlier} and {later}."
    terms = page.about_prices and any(difference.changes_a_number for difference in lead)
    kind: EventType = "pricing" if priced or terms else "other"
    others = ", among other changes" if len(lead) > 1 else ""
    if lead[0].move:
        headline = f"{name} {_word_price_move(*lead[0].move, [row.offer for row in page.table])}{others}"
    elif priced:
        subject = f" under “{_short(lead[0].label, 60)}”" if lead[0].label and not others else ""
        headline = f"{name}: the pricing page changed{subject}"
    else:
        headline = f"{name} {_word_edit(lead[0].before, lead[0].after)} its site{others}"
    return Document(
        url=page.url,
        title=f"{name}: page changed between {earlier} and {later}",
        text="\n\n".join([opening, quote, *rest]),
        published=published,
        source="pages",
        owner=name,
        change=PageChange(type=kind, headline=headline, quote=quote),
    )


def _gist(text: str) -> tuple[str, ...]:
    """Reduce a line to its words, numbers and amounts, without dates, counters and other volatile text."""
    steady = re.sub(
        r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.,]00\b", "", VOLATILE.sub(" ", MONEY.sub(" ", text).casefold())
    )
    words = re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[%✓✔✗✘]", steady)
    return *(word for word in words if not COUNTER.fullmatch(word)), *_sums(text)


def _sums(text: str) -> list[str]:
    """Return a line's amounts in a comparable form, without those that look like counters."""
    alone = len(MONEY.sub("", text).split()) < 3 and "+" not in text and not re.search(r"\d[MB]\b", text)
    return [
        f"{amount:.15g}{currency}"
        for amount, currency in sums_in(text)
        if not COUNTER.fullmatch(f"{amount:.0f}") and (alone or amount < 1e6)
    ]


def _unmatched(lines: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """Return the lines that have no counterpart among `others`.

    A line with an amount must keep its label if both pages have that label, since plans may swap prices.
    """
    labels = {line.label for line in lines} & {line.label for line in others}
    placed = Counter((line.label, _gist(line.text)) for line in others)
    own = Counter((line.label, _gist(line.text)) for line in lines)
    anywhere = {gist for _, gist in placed}
    left = {gist for _, gist in placed - own}
    renamed = {gist for label, gist in placed - own if label not in labels}
    unmatched = []
    for line in dict.fromkeys(lines):
        gist = _gist(line.text)
        if not MONEY.search(line.text):
            stays = gist in anywhere
        elif line.label in labels:
            stays = (line.label, gist) in placed or gist in renamed
        else:
            stays = gist in left  # a plan that was renamed, not a new one that costs what another does
        if gist and not stays:
            unmatched.append(line)
    return unmatched


def _paired_lines(gone: list[Line], new: list[Line]) -> Iterator[Difference]:
    """Pair each new line with the old line that it replaced, if any. Only lines with one label are paired."""
    old_gists, new_gists = [_shape(line.text) for line in gone], [_shape(line.text) for line in new]
    candidates = [
        (-_likeness(old_gists[i], new_gists[j]), i, j)
        for i, old in enumerate(gone[: MOST_PAIRS // max(1, len(new))])
        for j, line in enumerate(new)
        if old.label == line.label
    ]
    partners: dict[int, int] = {}
    taken = set()
    for unlikeness, i, j in sorted(candidates):
        if -unlikeness >= ALIKE and j not in partners and i not in taken and _same_row(gone[i], new[j]):
            partners[j] = i
            taken.add(i)
    for j, line in enumerate(new):
        yield Difference(line.label, gone[partners[j]].text if j in partners else "", line.text)
    yield from (Difference(line.label, line.text, "") for i, line in enumerate(gone) if i not in taken)


def _same_row(old: Line, new: Line) -> bool:
    """Return whether two lines can be the same row. "Starter | $10" and "Scale | $90" cannot."""
    first, second = (ROW_NAME.match(line.text) for line in (old, new))
    if first and second:
        return _gist(first[1]) == _gist(second[1])
    return not (old.plan and new.plan) or old.plan == new.plan


def _shape(text: str) -> tuple[str, ...]:
    """Return a line's gist with every number replaced by 0."""
    return tuple("0" if word[0].isdigit() else word for word in _gist(text))[:200]


def _likeness(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _matters(difference: Difference) -> bool:
    """Return whether a difference is worth reporting, and not boilerplate, a button or a rewording."""
    before, after = difference.before, difference.after
    if difference.changes_a_sum:
        return True
    if BOILERPLATE.search(before) or BOILERPLATE.search(after):
        return False
    old, new = _gist(before), _gist(after)
    if not (before and after):
        return len(old + new) >= SHORTEST_STATEMENT or any(word[0].isdigit() for word in old + new)
    return _facts(old) != _facts(new) or _likeness(old, new) < REWORDED


def _facts(gist: Sequence[str]) -> list[str]:
    """Return the numbers, marks and decisive words of a line's gist."""
    return [word for word in gist if not word.isalpha() or word in DECISIVE]


def _word_price_move(before: Offer | None, after: Offer | None, table: Sequence[Offer]) -> str:
    """Word a price change as the part of a headline that follows the company's name.

    Terms are named where they changed, or where they tell a plan's prices apart.
    """
    offer = after or before
    assert offer
    plan = _short(offer.plan, 80)
    several = offer.billing or any(other.plan == offer.plan and other != offer for other in table)
    price = offer.label if several else offer.written
    if offer.amount is None and not (before and after):
        return f"lists a new plan, {plan}" if after else f"no longer lists the plan {plan}"
    if not before:
        return f"lists a new price for {plan}: {price}"
    if not after:
        return f"no longer lists the price of {price} for {plan}"
    was, now = (before.written, price) if before.terms == after.terms else (before.label, after.label)
    was, now = (f"“{text}”" if side.amount is None else text for text, side in ((was, before), (now, after)))
    kind = "the starting" if after.written.startswith("from ") else "a listed"
    return f"changed {kind} price for {plan} from {was.removeprefix('from ')} to {now.removeprefix('from ')}"


def _word_edit(before: str, after: str) -> str:
    """Word a changed line as the part of a headline between the company's name and "its site"."""
    if before and after:
        before, after = _excerpts(before, after, 70)
        return f"changed “{before}” to “{after}” on"
    return f"added “{_short(after, 100)}” to" if after else f"removed “{_short(before, 100)}” from"


def _sentence(difference: Difference) -> str:
    """Word a difference as a quotation of the line before and after."""
    label, before, after, move, before_unknown = difference
    if move and before == after and move[0] and move[1]:  # the terms changed, on a line of their own
        before, after = move[0].label, move[1].label
    if before and after:
        before, after = _excerpts(before, after, LONGEST_EXCERPT)
        change = f"Before: “{before}”. After: “{after}”."
    else:
        verb = "Added" if after else "Removed"
        if before_unknown:
            verb = "Now"
        change = f"{verb}: “{_short(after or before, 2 * LONGEST_EXCERPT)}”."
    return f"{label} – {change}" if label and not (after or before).startswith(label) else change


def _excerpts(before: str, after: str, length: int) -> tuple[str, str]:
    """Shorten two lines to `length`, starting a little before the place where they first differ."""
    parting = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    long = max(len(before), len(after)) > length
    start = before.rfind(" ", 0, max(0, parting - length // 3)) + 1 if long else 0
    lead = "…" if start else ""
    return lead + _short(before[start:], length), lead + _short(after[start:], length)


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]}…"
