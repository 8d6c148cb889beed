"""Words a page's change as a document. Code writes every word that is not the page's own."""

from collections.abc import Sequence
from datetime import date

from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.domain.prices import Offer
from rivalbrief.sources.pages.changes import Difference
from rivalbrief.sources.pages.page import Page

MOST_QUOTED = 4
MOST_LISTED = 50
LONGEST_EXCERPT = 200


def describe(
    name: str, page: Page, found: Sequence[Difference], looked: tuple[date, date], published: date
) -> Document:
    """`looked` holds the days of the two snapshots."""
    priced = [each for each in found if each.move or (page.about_prices and each.changes_a_sum)]
    lead = (priced or found)[:MOST_QUOTED]
    quote = " ".join(map(_sentence, lead))
    rest = [_sentence(each) for each in found[:MOST_LISTED] if each not in lead]
    more = [f"And {len(found) - MOST_LISTED} more differences."] if len(found) > MOST_LISTED else []
    opening = f"The page {page.url} of {name} changed between the snapshots of {looked[0]} and {looked[1]}."
    terms = page.about_prices and any(each.changes_a_number for each in lead)
    kind: EventType = "pricing" if priced or terms else "other"
    others = ", among other changes" if len(lead) > 1 else ""
    if lead[0].move:
        headline = f"{name} {_move(*lead[0].move, [row.offer for row in page.table])}{others}"
    elif priced:
        subject = f" under “{_short(lead[0].label, 60)}”" if lead[0].label and not others else ""
        headline = f"{name}: the pricing page changed{subject}"
    else:
        headline = f"{name} {_edit(lead[0].before, lead[0].after)} its site{others}"
    return Document(
        url=page.url,
        title=f"{name}: page changed between {looked[0]} and {looked[1]}",
        text="\n\n".join([opening, quote, *rest, *more]),
        published=published,
        source="pages",
        owner=name,
        change=PageChange(type=kind, headline=headline, quote=quote),
    )


def _move(before: Offer | None, after: Offer | None, table: Sequence[Offer]) -> str:
    """Terms are named where they changed, or where they tell a plan's prices apart."""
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
    was, now = (f"“{text}”" if each.amount is None else text for text, each in ((was, before), (now, after)))
    kind = "the starting" if after.written.startswith("from ") else "a listed"
    return f"changed {kind} price for {plan} from {was.removeprefix('from ')} to {now.removeprefix('from ')}"


def _edit(before: str, after: str) -> str:
    if before and after:
        before, after = _excerpts(before, after, 70)
        return f"changed “{before}” to “{after}” on"
    return f"added “{_short(after, 100)}” to" if after else f"removed “{_short(before, 100)}” from"


def _sentence(difference: Difference) -> str:
    label, before, after, move, present = difference
    if move and before == after and move[0] and move[1]:  # the terms changed, on a line of their own
        before, after = move[0].label, move[1].label
    if before and after:
        before, after = _excerpts(before, after, LONGEST_EXCERPT)
        change = f"Before: “{before}”. After: “{after}”."
    else:
        verb = "Now" if present else "Added" if after else "Removed"
        change = f"{verb}: “{_short(after or before, 2 * LONGEST_EXCERPT)}”."
    return f"{label} – {change}" if label and not (after or before).startswith(label) else change


def _excerpts(before: str, after: str, length: int) -> tuple[str, str]:
    """Long lines are shown from a little before the place where they part."""
    parting = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    long = max(len(before), len(after)) > length
    start = before.rfind(" ", 0, max(0, parting - length // 3)) + 1 if long else 0
    lead = "…" if start else ""
    return lead + _short(before[start:], length), lead + _short(after[start:], length)


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]}…"
