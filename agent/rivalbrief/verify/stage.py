"""Holds an event's stage to the source's wording."""

from rivalbrief.domain.news import Stage
from rivalbrief.verify.sense import DENIAL, DOUBT, NEGATION, PENDING, RUMOUR
from rivalbrief.verify.wording import phrases

DONE = phrases("done")


def checked_stage(claimed: Stage, quote: str) -> Stage:
    """The analyst's stage, unless the quote says otherwise. A hedge or a denial always wins."""
    if DENIAL.search(quote):
        return "denied"
    if RUMOUR.search(quote):
        return "rumoured"
    if claimed == "denied" and not NEGATION.search(quote):
        return "rumoured" if DOUBT.search(quote) else "announced"
    if claimed == "completed" and PENDING.search(quote) and not DONE.search(quote):
        return "announced"
    return claimed
