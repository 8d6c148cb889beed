"""The exact checks of a claim against its source. They need no model, and no model may overrule them."""

from rivalbrief.verify.hedges import changed_negation, dropped_hedge
from rivalbrief.verify.names import swapped_parties, unknown_name
from rivalbrief.verify.numbers import unknown_number
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.tokens import WORDS, content, phrases, sentences, stem, stems

GRAVE = phrases("grave")
GRAVE_DEEDS = [frozenset(stems(line)) for line in WORDS["grave_deeds"]]
ADDS = Objection("says much that the source does not")
CLOSEST = 3


def objection(claim: str, source: Premise) -> Objection | None:
    """The first rule that a claim breaks."""
    if found := unknown_number(claim, source) or unknown_name(claim, source) or unknown_deed(claim, source):
        return found
    if new_share(claim, source) == 1:
        return ADDS
    for sentence in sentences(claim):
        closest = source.closest(sentence, CLOSEST)
        found = (
            changed_negation(sentence, closest)
            or dropped_hedge(sentence, closest[0])
            or swapped_parties(sentence, closest[0])
        )
        if found:
            return found
    return None


def unknown_deed(claim: str, source: Premise) -> Objection | None:
    """Objects to a bankruptcy, a lawsuit or the like, of which the source has no word."""
    for word in GRAVE.findall(claim):
        if not any(stem(word) in deed and deed & source.vocabulary for deed in GRAVE_DEEDS):
            return Objection("tells of a deed that the source does not", word)
    return None


def new_share(claim: str, source: Premise) -> float:
    """The share of the claim's content words, the company's name aside, that the source lacks."""
    known = set(stems(" ".join(source.known[:1])))
    words = [word for word in content(claim) if word not in known]
    return sum(word not in source.vocabulary for word in words) / len(words) if words else 1
