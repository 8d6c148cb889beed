"""What a factual sentence of a brief's summary is held to: the events that it cites."""

from collections.abc import Sequence

from rivalbrief.domain.news import Event
from rivalbrief.verify.claims import ORDERS, Verdict
from rivalbrief.verify.hedges import is_guarded
from rivalbrief.verify.injection import find_instructions
from rivalbrief.verify.premise import Objection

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
