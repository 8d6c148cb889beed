"""Checks a model's summary and analysis by rule. They may hold opinions, but no facts of their own."""

import re
from collections.abc import Sequence

from rivalbrief.domain.news import Event
from rivalbrief.text.dates import MONTH_NAMES
from rivalbrief.text.quantities import Quantity
from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.claims import HOLDS_INSTRUCTIONS, Verdict
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.rules import is_guarded, new_share, underived, unknown_action, unstated_names
from rivalbrief.verify.tokens import sentences, synonyms

UNCITED = Objection("cites no event")
STATED_AS_FACT = Objection("states as fact what is only rumoured, or is denied")

ADDRESS = re.compile(r"\w+://\S*\w|\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:/\S*\w)?")
ACRONYM = re.compile(r"[A-Z][A-Z2&.]{1,4}s?|SaaS")
OUR_ACTION = re.compile(
    r"\W*we(?:(?:['’]re| are)(?: now)? \w+ing|(?:['’]ve| have)?(?: now| just)? (?!need)\w+ed)\b", re.I
)
UNSOURCED = "that is in neither the checked events nor what we know"
SMALL_COUNT = 12
LONGEST_PLAN = 100  # "our top 20 accounts", "within 90 days"


def objection(text: str, source: Premise) -> str | None:
    """Return why an analysis may not be printed, in words that do not repeat it, or None if it may.

    What follows a blank line is a proposed action, which may set a deadline and name a team of ours.
    """
    interpretation, _, action = text.partition("\n\n")
    if find_instructions(text):
        return "The analysis holds instructions aimed at a model."
    if any(address not in source.text for address in ADDRESS.findall(text)):
        return f"The analysis gives an address {UNSOURCED}."
    for quantity in underived(text, source):
        if not _is_incidental(quantity, text, proposed=quantity.start > len(interpretation)):
            return f"The analysis gives a number {UNSOURCED}."
    names = [
        *unstated_names(interpretation, source),
        *(name for name in unstated_names(action, source) if not is_ordinary(name)),
    ]
    if not all(ACRONYM.fullmatch(name) or synonyms(name) for name in names):
        return f"The analysis gives a name {UNSOURCED}."
    if unknown_action(text, source):
        return "The analysis tells of an event that was not checked."
    if any(_invents_our_action(sentence, source) for sentence in sentences(interpretation)):
        return "The analysis tells of something that we did, which is in nothing that we know."
    return None


def settled_by_code(text: str, events: Sequence[Event]) -> Verdict | None:
    """Return the verdict on a summary's sentence if code alone can give it, or None if it needs checking."""
    if find_instructions(text):
        return Verdict(objection=HOLDS_INSTRUCTIONS)
    if not events:
        return Verdict(objection=UNCITED)
    if any(text.rstrip(".") == event.headline.rstrip(".") for event in events):
        return Verdict(("verbatim",))
    # The rules look at the closest quote only, which in a sentence on two events may be the other's.
    unsure = any(event.stage in ("rumoured", "denied") and is_guarded(event.headline) for event in events)
    return Verdict(objection=STATED_AS_FACT) if unsure and not is_guarded(text) else None


def source_text_of(events: Sequence[Event]) -> str:
    """Build the source text for a sentence about events: their quotes and checked headlines.

    A line that does not name its competitor gets the name in front.
    """
    lines = []
    for event in events:
        headlines = map(full_stop, [event.headline, *(fact.headline for fact in event.facts)])
        for text in dict.fromkeys([*(evidence.quote for evidence in event.quotes), *headlines]):
            named = event.competitor.split()[0] in text
            lines.append(text if named else f"{event.competitor}: {text}")
    return "\n\n".join(lines)


def dated_source_text_of(events: Sequence[Event]) -> str:
    """Build the source text for a summary's sentence, which may also say when its events were reported."""
    dated = (
        f"News of {event.date.day} {MONTH_NAMES[event.date.month - 1]} {event.date.year}: "
        f"{full_stop(event.headline)}"
        for event in events
    )
    return "\n\n".join([source_text_of(events), *dated])


def full_stop(headline: str) -> str:
    """End a headline with one full stop, so that headlines do not run together in a prompt."""
    return f"{headline.rstrip('.')}."


def _is_incidental(quantity: Quantity, text: str, proposed: bool) -> bool:
    """Return whether a number is a count in passing ("two of our rivals") or part of a plan, not a figure."""
    if quantity.kind in ("money", "percent"):
        return False
    if proposed:
        return quantity.kind != "number" or quantity.value <= LONGEST_PLAN
    spelled_out = text[quantity.start].isalpha()
    return quantity.kind in ("number", "ordinal") and spelled_out and quantity.value <= SMALL_COUNT


def _invents_our_action(sentence: str, source: Premise) -> bool:
    """Return whether a sentence says that we did something of which the source has no word.

    Small models write the rival's move, or a made-up answer to it, as ours.
    """
    of_a_rival = any(name.split()[0] in sentence for name in source.known)
    return bool(OUR_ACTION.match(sentence)) and not of_a_rival and new_share(sentence, source) >= 0.4
