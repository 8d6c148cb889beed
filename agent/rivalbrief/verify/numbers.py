"""Holds a claim's numbers, currencies and dates to its source."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.tokens import STOP, names, phrases, stem, stems

APPROXIMATE, ABOVE, BELOW = phrases("approximate"), phrases("above"), phrases("below")
AMOUNTS = ("number", "money", "percent")
ROUNDING = Decimal("0.05")
"""How far "about 50" or "over 50" may lie from the source's number."""
LONGEST_LIST = 12
MOST_TERMS = 6  # among more numbers than this, some pair adds up to anything


def unknown_number(claim: str, source: Premise) -> Objection | None:
    """Objects to a number that the source neither states nor lets a reader work out."""
    for quantity in underived(claim, source):
        written = claim[quantity.start : quantity.end]
        return Objection("gives a number, currency or date that the source does not", written)
    return None


def underived(claim: str, source: Premise) -> Iterator[Quantity]:
    """The claim's unstated numbers, but for sums, differences, percentage changes and counts of a list."""
    missing = list(unstated(claim, source))
    if not missing:
        return
    closest = " ".join(source.closest(claim, 1))
    stated = [each for each in find_quantities(claim) if each not in missing]
    results = {*_results(find_quantities(closest)), *_results(stated)}
    for quantity in missing:
        if (quantity.value, quantity.unit) not in results and not _counts(quantity, claim, closest):
            yield quantity


def unstated(claim: str, source: Premise) -> Iterator[Quantity]:
    """The claim's numbers that the source does not state."""
    for name in source.known:  # a digit in a company's own name is no figure
        claim = claim.replace(name, "x" * len(name))
    for quantity in find_quantities(claim):
        written = claim[quantity.start : quantity.end]
        before = " ".join(claim[max(0, quantity.start - 30) : quantity.start].split()[-2:])
        if written.casefold() in ("one", "first") and not _other_count(quantity, claim, source.text):
            continue  # more often a turn of phrase than a count
        if written == "May" and stem(written) in source.vocabulary:
            continue
        if any(name[-1].isdigit() and claim.endswith(name, 0, quantity.end) for name in source.synonyms):
            continue
        if not any(_backs(stated, quantity, before) for stated in source.quantities):
            yield quantity


def _backs(stated: Quantity, claimed: Quantity, before: str) -> bool:
    """Whether a quantity of the source bears out one of the claim, which follows the words `before`."""
    if stated.includes(claimed):
        return True
    if claimed.kind not in AMOUNTS or stated.kind == "date" or stated.unit != claimed.unit:
        return False
    gap = stated.value - claimed.value
    last_digit = Decimal(10) ** int(claimed.value.normalize().as_tuple().exponent)
    if _is_year(claimed) or abs(gap) >= last_digit or abs(gap) > abs(stated.value) * ROUNDING:
        return False
    return bool(APPROXIMATE.search(before) or (ABOVE if gap > 0 else BELOW).search(before))


def _results(quantities: list[Quantity]) -> Iterator[tuple[Decimal, str]]:
    terms = [each for each in quantities if each.kind in AMOUNTS and each.value and not _is_year(each)]
    for one, other in combinations(terms[:MOST_TERMS], 2):
        if one.unit == other.unit:
            gap = abs(one.value - other.value)
            yield from ((one.value + other.value, one.unit), (gap, one.unit))
            if one.kind == "money":
                yield from ((Decimal(round(100 * gap / abs(base.value))), "%") for base in (one, other))


def _counts(quantity: Quantity, claim: str, sentence: str) -> bool:
    """Whether a small number could be the length of a list in the sentence, as in "to four cities"."""
    if quantity.kind != "number" or quantity.unit or _other_count(quantity, claim, sentence):
        return False
    items = max(len(set(names(sentence))), len(re.split(r",? and |, ", sentence)))
    return quantity.value in range(2, min(items, LONGEST_LIST) + 1)


def _other_count(quantity: Quantity, claim: str, text: str) -> bool:
    """Whether the text counts the same thing, as "three plants" does for "one plant"."""
    thing = stems(claim[quantity.end : quantity.end + 30])[:1]
    counted = (stems(text[each.end : each.end + 30])[:1] for each in find_quantities(text))
    return bool(thing) and thing[0] not in STOP and thing in counted


def _is_year(quantity: Quantity) -> bool:
    return not quantity.unit and 1900 < quantity.value < 2100
