"""How far a development has come, by the source's own words."""

import re

from rivalbrief.domain.news import EventType, Stage
from rivalbrief.text.words import any_of, holds
from rivalbrief.verify.stage import main_clauses

CLOSED_DEALS = ("acquisition", "funding")  # for the other types, "closes" means shutting something


def stage_of(kind: EventType, headline: str, quote: str) -> Stage:
    """A hedge in either text keeps a rumour a rumour."""
    both = main_clauses(f"{headline}\n\n{quote}")
    if holds(both, "denied") and kind not in ("legal", "incident"):
        return "denied"
    if holds(both, "rumoured") or _hedges(headline):
        return "rumoured"
    intended = re.search(r"(?i)\b(?:to|will) (?:buy|acquire|sell|merge|raise|offer)", headline)
    done = _is_done(headline, kind) or (kind in CLOSED_DEALS and not intended and _is_done(quote, kind))
    return "completed" if done else "announced"


def _hedges(headline: str) -> bool:
    """Only in the main clause: "launches a drug that could help" is no rumour."""
    clause = re.split(r"(?i),\s|\s(?:that|which|as|after|amid|and)\s", headline)[0]
    return holds(clause, "rumoured_headline") or bool(
        re.search(r"(?i)[:,–—-]\s*(?:reports?|sources?)$", headline)
    )


def _is_done(text: str, kind: EventType) -> bool:
    for word in re.finditer(any_of("completed"), text):
        shut = word[0].casefold().startswith("clos") and kind not in CLOSED_DEALS
        if not shut and not re.search(rf"{any_of('pending')}\s+(?:\w+\s+)?$", text[: word.start()]):
            return True
    return False
