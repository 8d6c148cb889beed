"""Holds a model's "so what" to the checked events that it is about."""

import re
from collections.abc import Sequence

from rivalbrief.domain.news import Event
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Premise
from rivalbrief.verify.rules import GRAVE, unknown_deed, unknown_name, unknown_number
from rivalbrief.verify.tokens import WORDS
from rivalbrief.workspace.settings.company import CompanySettings

GENERIC = WORDS["generic"]
ADDRESS = re.compile(r"\w+://\S*\w|\b[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}\b(?:/\S*\w)?")


def objection(text: str, events: Sequence[Event], company: CompanySettings) -> str | None:
    """Why an analysis may not be printed, in words that do not repeat it. None if it may."""
    facts = [company.name, company.profile]
    for event in events:
        facts += [event.competitor, event.headline, *(evidence.quote for evidence in event.evidence)]
    source = Premise("\n\n".join([*facts, ", ".join(GENERIC)]))
    if find_instructions(text):
        return "The analysis holds instructions aimed at a model."
    if any(address not in source.text for address in ADDRESS.findall(text)):
        return "The analysis gives an address that is in neither the checked events nor our profile."
    if unknown_number(text, source):
        return "The analysis gives a number that is in neither the checked events nor our profile."
    if unknown_name(text, source):
        return "The analysis gives a name that is in neither the checked events nor our profile."
    if unknown_deed(text, source, GRAVE):
        return "The analysis tells of an event that was not checked."
    return None
