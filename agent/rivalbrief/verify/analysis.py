"""The exact checks of a model's interpretation. It may hold opinions, but no facts of its own."""

import re
from collections.abc import Sequence

from rivalbrief.domain.news import Event
from rivalbrief.text.quantities import Quantity
from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.claims import ORDERS, Verdict
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.rules import is_guarded, new_share, underived, unknown_deed, unstated_names
from rivalbrief.verify.tokens import sentences, synonyms

# What a factual sentence of a brief's summary is held to: the events that it cites.


UNCITED = Objection("cites no event")
TOO_SURE = Objection("states as fact what is only rumoured, or is denied")


def told_by(events: Sequence[Event]) -> str:
    """The events' quotes and checked headlines, each under its competitor's name."""
    lines = []
    for event in events:
        headlines = map(full_stop, [event.headline, *(fact.headline for fact in event.facts)])
        for text in dict.fromkeys([*(each.quote for each in event.quotes), *headlines]):
            named = event.competitor.split()[0] in text
            lines.append(text if named else f"{event.competitor}: {text}")
    return "\n\n".join(lines)


def settled_by_code(text: str, events: Sequence[Event]) -> Verdict | None:
    """The verdict on a sentence that no model need see. None for any other."""
    if find_instructions(text):
        return Verdict(objection=ORDERS)
    if not events:
        return Verdict(objection=UNCITED)
    if any(text.rstrip(".") == event.headline.rstrip(".") for event in events):
        return Verdict(("verbatim",))
    # The rules look at the closest quote only, which in a sentence on two events may be the other's.
    unsure = any(event.stage in ("rumoured", "denied") and is_guarded(event.headline) for event in events)
    return Verdict(objection=TOO_SURE) if unsure and not is_guarded(text) else None


def full_stop(headline: str) -> str:
    """Headlines would otherwise run together in a model's prompt."""
    return f"{headline.rstrip('.')}."


ADDRESS = re.compile(r"\w+://\S*\w|\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:/\S*\w)?")
ACRONYM = re.compile(r"[A-Z][A-Z2&.]{1,4}s?|SaaS")
OUR_DEED = re.compile(
    r"\W*we(?:(?:['’]re| are)(?: now)? \w+ing|(?:['’]ve| have)?(?: now| just)? (?!need)\w+ed)\b", re.I
)
ELSEWHERE = "that is in neither the checked events nor what we know"
SMALL_COUNT = 12
LONGEST_PLAN = 100  # "our top 20 accounts", "within 90 days"


def objection(text: str, source: Premise) -> str | None:
    """Why an analysis may not be printed, in words that do not repeat it. None if it may.

    What follows a blank line is a proposed action, which may set a deadline and name a team of ours.
    """
    reading, _, action = text.partition("\n\n")
    if find_instructions(text):
        return "The analysis holds instructions aimed at a model."
    if any(address not in source.text for address in ADDRESS.findall(text)):
        return f"The analysis gives an address {ELSEWHERE}."
    if not all(_is_loose(each, text, each.start > len(reading)) for each in underived(text, source)):
        return f"The analysis gives a number {ELSEWHERE}."
    names = [
        *unstated_names(reading, source),
        *(n for n in unstated_names(action, source) if not is_ordinary(n)),
    ]
    if not all(ACRONYM.fullmatch(name) or synonyms(name) for name in names):
        return f"The analysis gives a name {ELSEWHERE}."
    if unknown_deed(text, source):
        return "The analysis tells of an event that was not checked."
    if any(_invents_our_deed(sentence, source) for sentence in sentences(reading)):
        return "The analysis tells of something that we did, which is in nothing that we know."
    return None


def _is_loose(quantity: Quantity, text: str, proposed: bool) -> bool:
    """Whether a number is no figure, but a count in passing ("two of our rivals") or part of a plan."""
    if quantity.kind in ("money", "percent"):
        return False
    if proposed:
        return quantity.kind != "number" or quantity.value <= LONGEST_PLAN
    return (
        quantity.kind in ("number", "ordinal")
        and text[quantity.start].isalpha()
        and quantity.value <= SMALL_COUNT
    )


def _invents_our_deed(sentence: str, source: Premise) -> bool:
    """Small models write the rival's move, or a made-up answer to it, as ours."""
    of_a_rival = any(name.split()[0] in sentence for name in source.known)
    return bool(OUR_DEED.match(sentence)) and not of_a_rival and new_share(sentence, source) >= 0.4
