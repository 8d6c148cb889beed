"""The exact checks of a model's interpretation. It may hold opinions, but no facts of its own."""

import re

from rivalbrief.text.quantities import Quantity
from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.names import unstated_names
from rivalbrief.verify.numbers import underived
from rivalbrief.verify.premise import Premise
from rivalbrief.verify.rules import new_share, unknown_deed
from rivalbrief.verify.tokens import sentences, synonyms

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
