"""The exact checks of a claim against its source. They need no model, and no model may overrule them."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.tokens import (
    ONE_WAY,
    STOP,
    WORD,
    WORDS,
    content,
    names,
    phrases,
    plain,
    sentences,
    stem,
    stems,
)

# Holds a claim to its source's negations, denials and hearsay. No model may overrule these.


NEGATION, REFUSAL, DENIAL = phrases("negation"), phrases("refusal"), phrases("denial")
RUMOUR, DOUBT = phrases("rumour"), phrases("doubt")
CLAUSE_END = re.compile(r"[,;:.()]\s|\b(?:but|and|while|although)\b")


def is_guarded(text: str) -> bool:
    """Whether a text shows any doubt or denial."""
    return any(pattern.search(text) for pattern in (RUMOUR, DOUBT, DENIAL, NEGATION))


def changed_negation(claim: str, closest: Sequence[str]) -> Objection | None:
    """`closest` are the source's sentences that are most like the claim, the closest first."""
    denies, negates = DENIAL.search(claim), NEGATION.search(claim)
    if denies and len(NEGATION.findall(claim)) > max(1, len(NEGATION.findall(" ".join(closest)))):
        return Objection("has a denial that the source does not", denies[0])
    says_no = (NEGATION, DENIAL) if denies else (NEGATION, DENIAL, REFUSAL)
    if (added := negates or denies) and not any(each.search(" ".join(closest)) for each in says_no):
        return Objection("has a negation that the source does not", added[0])
    if negates or denies or REFUSAL.search(claim):
        return None
    if denial := DENIAL.search(closest[0]):
        return Objection("drops the source's denial", denial[0])
    words = set(content(claim))
    retells = 2 * len(words & set(content(closest[0]))) > len(words)
    return Objection("drops the source's negation") if retells and _negated(closest[0]) & words else None


def dropped_hedge(claim: str, sentence: str) -> Objection | None:
    rumour = RUMOUR.search(sentence)
    if rumour and not any(each.search(claim) for each in (RUMOUR, DOUBT, DENIAL)):
        return Objection("drops the source's hedge", rumour[0])
    return None


def _negated(text: str) -> set[str]:
    """The words that only ever follow a negation in a text, as "buy" does in "will not buy"."""
    heads = []
    for match in NEGATION.finditer(text):
        heads += content(CLAUSE_END.split(text[match.end() : match.end() + 80])[0])[:1]
    words = content(text)
    return {head for head in heads if heads.count(head) >= words.count(head)}


# Holds a claim's names to its source.


LABEL = re.compile(r"\b((?i:series|class|phase|tier))\s([A-Z]|[IV]{2,3})\b")
CAPITALISED_WORD = re.compile(r"\b[a-z]?[A-Z]\w*")
GAP = r"[\s-](?:(?:of|and|for|the|&)\s){0,2}"  # between the words of one name
JOINED_INITIALS = re.compile(r"\b([A-Z])&([A-Z])\b")


def unknown_name(claim: str, source: Premise) -> Objection | None:
    for name in unstated_names(claim, source):
        return Objection("gives a name that the source does not", name)
    return None


def unstated_names(claim: str, source: Premise) -> Iterator[str]:
    """The claim's names that the source holds neither in full nor as initials."""
    for label in LABEL.findall(claim):
        if not re.search(rf"(?i:{label[0]})[\s-]{label[1]}\b", source.text):
            yield " ".join(label)
    found = names(claim)
    for index, name in enumerate(found):
        if not {stem(name), stem(name.removesuffix("s"))} & source.vocabulary and not _abbreviates(
            found, index, claim, source
        ):
            yield name


def swapped_parties(claim: str, sentence: str) -> Objection | None:
    """Catches "Northwind buys Contoso" against "Northwind was bought by Contoso"."""
    (doers, targets), (stated_doers, stated_targets) = _parties(claim), _parties(sentence)
    swapped = doers & stated_targets and targets & stated_doers and not doers & stated_doers
    reflexive = targets and targets <= doers and not stated_targets <= stated_doers
    return Objection("swaps who does what to whom") if swapped or reflexive else None


def _parties(sentence: str) -> tuple[set[str], set[str]]:
    """The names before and after a verb such as "buys" or "sues", with a passive turned round."""
    verb = ONE_WAY.search(sentence)
    if not verb:
        return set(), set()
    before, after = sentence[: verb.start()], sentence[verb.end() :]
    first, second = (
        {stem(word) for word in CAPITALISED_WORD.findall(part)} - STOP for part in (before, after)
    )
    return (second, first) if re.match(r"\s+by\b", after, re.IGNORECASE) else (first, second)


def _abbreviates(found: Sequence[str], index: int, claim: str, source: Premise) -> bool:
    """Whether a name is short for words in the source, or part of a name whose initials are there."""
    word = found[index].removesuffix("s")
    if joined := JOINED_INITIALS.fullmatch(word):
        return bool(re.search(rf"\b{joined[1]}\w+ (?:and|&) {joined[2]}", source.text, re.IGNORECASE))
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
    together = (run for run in runs if len(run) > 1 and re.search(GAP.join(map(re.escape, run)), claim))
    return any(plain("".join(name[0] for name in run)) in capitals for run in together)


# Holds a claim's numbers, currencies and dates to its source.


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
