"""The rules that hold a claim to its evidence. They need no model."""

import re
from collections.abc import Sequence
from decimal import Decimal

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.sense import changed_sense
from rivalbrief.verify.tokens import (
    DEEDS,
    STOP,
    WORD,
    content,
    names,
    phrases,
    plain,
    sentences,
    stem,
    stems,
)

APPROXIMATE, ABOVE, BELOW = phrases("approximate"), phrases("above"), phrases("below")
GRAVE, EXACT = phrases("grave"), phrases("exact")
ADDS = Objection("says much that the source does not")
LABEL = re.compile(r"\b((?i:series|class|phase|tier))\s([A-Z]|[IV]{2,3})\b")
ROUNDING = Decimal("0.05")
"""How far "about 50" or "over 50" may lie from the source's number."""


def objection(claim: str, source: Premise) -> Objection | None:
    """The first rule that a claim breaks."""
    return (
        unknown_number(claim, source)
        or unknown_name(claim, source)
        or unknown_deed(claim, source, GRAVE)
        or unknown_deed(claim, source, EXACT)
        or next(filter(None, (changed_sense(sentence, source) for sentence in sentences(claim))), None)
    )


def unknown_number(claim: str, source: Premise) -> Objection | None:
    for name in source.known[:1]:  # a digit in the company's own name is no figure
        claim = claim.replace(name, "it")
    for quantity in find_quantities(claim):
        written = claim[quantity.start : quantity.end]
        before = " ".join(claim[max(0, quantity.start - 30) : quantity.start].split()[-2:])
        if written.casefold() in ("one", "first") and not _other_count(quantity, claim, source):
            continue  # more often a turn of phrase than a count
        if written == "May" and stem(written) in source.vocabulary:
            continue
        if any(name[-1].isdigit() and claim.endswith(name, 0, quantity.end) for name in source.synonyms):
            continue
        if not any(_backs(stated, quantity, before) for stated in source.quantities):
            return Objection("gives a number, currency or date that the source does not", written)
    return None


def unknown_name(claim: str, source: Premise) -> Objection | None:
    for label in LABEL.findall(claim):
        if not re.search(rf"(?i:{label[0]})[\s-]{label[1]}\b", source.text):
            return Objection("gives a name that the source does not", " ".join(label))
    found = names(claim)
    for index, name in enumerate(found):
        if stem(name) not in source.vocabulary and not _abbreviates(found, index, source):
            return Objection("gives a name that the source does not", name)
    return None


def added_words(claim: str, source: Premise) -> Objection | None:
    """Objects if over a third of the claim's content words are not in the source."""
    words = content(claim)
    new = sum(word not in source.meanings for word in words)
    return ADDS if 3 * new > len(words) else added_fact(claim, source)


def added_fact(claim: str, source: Premise) -> Objection | None:
    """Objects if three content words in a row, or all but the company's name, are not in the source."""
    known = set(stems(" ".join(source.known)))
    new = [word not in source.meanings for word in content(claim) if word not in known]
    return ADDS if all(new) or any(all(new[at : at + 3]) for at in range(len(new) - 2)) else None


def unknown_deed(claim: str, source: Premise, watched: re.Pattern[str]) -> Objection | None:
    for word in watched.findall(claim):
        if not any(stem(word) in deed and deed & source.vocabulary for deed in DEEDS):
            return Objection("tells of a deed or a measure that the source does not", word)
    return None


def _backs(stated: Quantity, claimed: Quantity, before: str) -> bool:
    """Whether a quantity of the source bears out one of the claim, which follows the words `before`."""
    if stated.includes(claimed):
        return True
    if (
        claimed.kind not in ("number", "money", "percent")
        or stated.kind == "date"
        or stated.unit != claimed.unit
    ):
        return False
    gap = stated.value - claimed.value
    last_digit = Decimal(10) ** int(claimed.value.normalize().as_tuple().exponent)
    is_year = not claimed.unit and 1900 < claimed.value < 2100
    if is_year or abs(gap) >= last_digit or abs(gap) > abs(stated.value) * ROUNDING:
        return False
    return bool(APPROXIMATE.search(before) or (ABOVE if gap > 0 else BELOW).search(before))


def _other_count(quantity: Quantity, claim: str, source: Premise) -> bool:
    """Whether the source counts the same thing, as "three plants" does for "one plant"."""
    thing = stems(claim[quantity.end : quantity.end + 30])[:1]
    counted = (stems(source.text[each.end : each.end + 30])[:1] for each in source.quantities)
    return bool(thing) and thing[0] not in STOP and thing in counted


def _abbreviates(found: Sequence[str], index: int, source: Premise) -> bool:
    """Whether a name is the initials of words in the source, or part of a name whose initials are there."""
    word = found[index].removesuffix("s")
    if word.isupper() and len(word) > 2:
        return any(plain(word) in initials for initials in source.initials)
    if word.isupper() and len(word) == 2:  # two letters are the initials of something in any text
        return bool(re.search(rf"\b{word[0]}[a-z]+[\s-]{word[1]}[a-z]", source.text))
    runs = (
        found[start : start + size]
        for size in (2, 3, 4)
        for start in range(max(0, index - size + 1), index + 1)
    )
    capitals = {plain(each) for each in WORD.findall(source.text) if each.isupper() and len(each) > 1}
    return any(plain("".join(name[0] for name in run)) in capitals for run in runs if len(run) > 1)
