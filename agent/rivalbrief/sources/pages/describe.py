"""Words a page's change as a document. Code writes every word that is not the page's own."""

from collections.abc import Sequence
from datetime import date

from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.sources.pages.changes import Difference
from rivalbrief.sources.pages.labels import MONEY, own_name, row_name

MOST_QUOTED = 4
MOST_LISTED = 50
LONGEST_EXCERPT = 200


def describe(
    name: str, url: str, found: Sequence[Difference], looked: tuple[date, date], published: date
) -> Document:
    """`looked` holds the days of the two snapshots."""
    priced = [each for each in found if any(each.prices)]
    lead = (priced or found)[:MOST_QUOTED]
    quote = " ".join(map(_sentence, lead))
    rest = [_sentence(each) for each in found[len(lead) : MOST_LISTED]]
    more = [f"And {len(found) - MOST_LISTED} more differences."] if len(found) > MOST_LISTED else []
    opening = f"The page {url} of {name} changed between the snapshots of {looked[0]} and {looked[1]}."
    terms = "pric" in url.lower() or "plans" in url.lower() or any(MONEY.search(each.after) for each in found)
    kind: EventType = "pricing" if priced or (terms and _changes_a_number(lead)) else "other"
    return Document(
        url=url,
        title=f"{name}: page changed between {looked[0]} and {looked[1]}",
        text="\n\n".join([opening, quote, *rest, *more]),
        published=published,
        source="pages",
        owner=name,
        change=PageChange(type=kind, headline=_headline(name, lead), quote=quote),
    )


def _changes_a_number(found: Sequence[Difference]) -> bool:
    return any(
        each.before and each.after and any(map(str.isdigit, each.before + each.after)) for each in found
    )


def _headline(name: str, lead: Sequence[Difference]) -> str:
    first = lead[0]
    row = first.after or first.before
    label = row_name(row) or first.label
    # A price within a sentence may be a discount or an extra, so the sentence is quoted instead.
    went, came = first.prices if row_name(row) or not own_name(row) else ([], [])
    subject = f" for {_short(label, 60)}" if label else ""
    others = ", among other changes" if len(lead) > 1 or max(len(went), len(came)) > 1 else ""
    if went and came:
        return f"{name} changed a listed price{subject} from {went[0]} to {came[0]}{others}"
    if came:
        return f"{name} lists a new price{subject}: {came[0]}{others}"
    if went:
        return f"{name} no longer lists the price of {went[0]}{subject}{others}"
    if first.before and first.after:
        before, after = _excerpts(first.before, first.after, 70)
        return f"{name} changed “{before}” to “{after}” on its site{others}"
    verb, place = ("added", "to") if first.after else ("removed", "from")
    return f"{name} {verb} “{_short(row, 100)}” {place} its site{others}"


def _sentence(difference: Difference) -> str:
    label, before, after = difference
    if before and after:
        before, after = _excerpts(before, after, LONGEST_EXCERPT)
        change = f"Before: “{before}”. After: “{after}”."
    else:
        change = f"{'Added' if after else 'Removed'}: “{_short(after or before, 2 * LONGEST_EXCERPT)}”."
    return f"{label} – {change}" if label else change


def _excerpts(before: str, after: str, length: int) -> tuple[str, str]:
    """Long lines are shown from a little before the place where they part."""
    parting = next((i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), 0)
    long = max(len(before), len(after)) > length
    start = before.rfind(" ", 0, max(0, parting - length // 3)) + 1 if long else 0
    lead = "…" if start else ""
    return lead + _short(before[start:], length), lead + _short(after[start:], length)


def _short(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length].rpartition(' ')[0] or text[:length]}…"
