"""Words a page's changes as an article. Every word is fixed text or the page's own."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from rivalbrief.domain.figures import Offer
from rivalbrief.domain.news import Document, EventType, PageChange
from rivalbrief.sources.pages.changes import Difference
from rivalbrief.sources.pages.money import MONEY
from rivalbrief.sources.pages.moves import monthly_cost

MOST_QUOTED = 4
MOST_LISTED = 50
LONGEST_EXCERPT = 200


class Told(NamedTuple):
    """One change in words."""

    type: EventType
    headline: str
    """The part of a headline that follows the company's name."""
    sentence: str
    """The quotation of the page that backs the headline, with every number in it."""


def describe(name: str, url: str, told: Sequence[Told], days: tuple[date, date], published: date) -> Document:
    """Write the article on a competitor's page, whose earlier and later snapshot were taken on `days`."""
    lead = ([change for change in told if change.type == "pricing"] or told)[:MOST_QUOTED]
    quote = " ".join(change.sentence for change in lead)
    rest = [change.sentence for change in told[:MOST_LISTED] if change not in lead]
    if len(told) > MOST_LISTED:
        rest.append(f"And {len(told) - MOST_LISTED} more differences.")
    opening = f"The page {url} of {name} changed between the snapshots of {days[0]} and {days[1]}."
    others = ", among other changes" if len(lead) > 1 else ""
    return Document(
        url=url,
        title=f"{name}: page changed between {days[0]} and {days[1]}",
        text="\n\n".join([opening, quote, *rest]),
        published=published,
        source="pages",
        owner=name,
        change=PageChange(type=lead[0].type, headline=f"{name}{lead[0].headline}{others}", quote=quote),
    )


def tell_price(before: Offer | None, after: Offer | None) -> Told:
    """Word a price that changed, or a plan that came or went."""
    offer = after or before
    assert offer
    plan = _short(offer.plan, 80)
    sentence = _sentence(Difference(plan, before.label if before else "", after.label if after else ""))
    if not (before and after):
        price = f", at {_spoken(offer)}" if offer.amount else ""
        headline = f" added a plan, {plan}{price}" if after else f" no longer lists the plan {plan}"
        return Told("pricing", headline.replace(" at from ", " from "), sentence)
    if not (before.amount and after.amount) or (before.terms, before.starting) != (
        after.terms,
        after.starting,
    ):
        return Told("pricing", f" changed {plan} to {_spoken(after)} (was {_spoken(before)})", sentence)
    verb, direction = ("cut", "less") if after.amount < before.amount else ("raised", "more")
    subject = f"the starting price of {plan}" if after.starting else plan
    if percent := round(100 * abs(after.amount / before.amount - 1)):
        subject += f" by {percent}%," if plan[-1].isdigit() else f" {percent}%,"
        sentence += f" That is {percent}% {direction}."
    now, was = _spoken(after).removeprefix("from "), before.written.removeprefix("from ")
    return Told("pricing", f" {verb} {subject} to {now} (was {was})", sentence)


def tell_feature(feature: str, before: Offer, after: Offer) -> Told:
    """Word a feature that moved, given the cheapest plan that had it and the cheapest that has it."""
    feature = _short(feature, 100)
    sentence = f"The cheapest plan with “{feature}” – Before: “{before.plan}”. After: “{after.plan}”."
    if monthly_cost(after) <= monthly_cost(before):
        headline = f" added “{feature}” to its {after.plan} plan (it was in {before.plan})"
    else:
        headline = f" took “{feature}” out of its {before.plan} plan (it stays in {after.plan})"
    return Told("pricing", headline, sentence)


def tell_line(difference: Difference, about_prices: bool, plans: Sequence[str]) -> Told:
    """Word a changed line. Only a limit of one of the `plans` counts as pricing, and no price is claimed."""
    label, before, after = difference
    sentence = _sentence(difference)
    if before and after:
        before, after = _excerpts(before, after, 70)
        edit, place = f"changed “{before}” to “{after}”", "on"
    elif after:
        edit, place = f"added “{_short(after, 100)}”", "to"
    else:
        edit, place = f"removed “{_short(before, 100)}”", "from"
    if about_prices and MONEY.search(difference.before + difference.after):
        subject = f" under “{_short(label, 60)}”" if label and label in sentence else ""
        return Told("other", f": the pricing page changed{subject}", sentence)
    if plan := next((plan for plan in plans if plan == label or f", {plan}: " in difference.after), ""):
        kind: EventType = "pricing" if difference.changes_a_number else "other"
        return Told(kind, f" {edit} {'in' if before and after else place} its {plan} plan", sentence)
    return Told("other", f" {edit} {place} its {'pricing page' if about_prices else 'site'}", sentence)


def _spoken(offer: Offer) -> str:
    """Return a price as a person says it, such as "$8 per user a month, billed annually"."""
    if not offer.amount:
        return f"“{offer.written}”"
    article = "an" if offer.period == "hour" else "a"
    return (
        offer.label.replace(f"per {offer.period}", f"{article} {offer.period}")
        if offer.period
        else offer.label
    )


def _sentence(difference: Difference) -> str:
    """Word a difference as a quotation of the line before and after."""
    label, before, after = difference
    if before and after:
        before, after = _excerpts(before, after, LONGEST_EXCERPT)
        change = f"Before: “{before}”. After: “{after}”."
    else:
        change = f"{'Added' if after else 'Removed'}: “{_short(after or before, 2 * LONGEST_EXCERPT)}”."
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
