"""Holds an event's stage to the source's wording."""

import re

from rivalbrief.domain.news import Stage
from rivalbrief.verify.edits import NEGATION
from rivalbrief.verify.sense import DENIAL, DOUBT, PENDING, RUMOUR, is_guarded
from rivalbrief.verify.tokens import phrases, sentences

DONE, PLAIN_DEED, RETRACTION = phrases("done"), phrases("plain_deed"), phrases("retraction")
ASIDE = re.compile(r"(?<=[,;])\s|\s(?:and|that|which|who|for)\s")


def main_clauses(text: str) -> str:
    """The text without what follows a plain deed, as "and has no plans to cut jobs" follows a purchase."""
    return "\n\n".join(map(_main_clause, sentences(text)))


def checked_stage(claimed: Stage, quote: str) -> Stage:
    """The analyst's stage, unless the quote says otherwise. A hedge or a denial always wins."""
    if DENIAL.search(main_clauses(quote)):
        return "denied"
    if RUMOUR.search(main_clauses(quote)):
        return "rumoured"
    if claimed == "denied" and not NEGATION.search(quote):
        return "rumoured" if DOUBT.search(quote) else "announced"
    if claimed == "completed" and PENDING.search(quote) and not DONE.search(quote):
        return "announced"
    return claimed


def _main_clause(sentence: str) -> str:
    deed = PLAIN_DEED.search(sentence)
    aside = ASIDE.search(sentence, deed.end()) if deed else None
    if not aside or is_guarded(sentence[: aside.start()]) or RETRACTION.search(sentence, aside.start()):
        return sentence
    return sentence[: aside.start()]
