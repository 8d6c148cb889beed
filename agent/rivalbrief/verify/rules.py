"""Checks by rule that a claim keeps to its source's numbers, names, actions, negations, hedges and direction.

These checks need no model, and no model may overrule them.
"""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import combinations

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.opposites import opposite_word, reverses_a_change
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

NEGATION, REFUSAL, DENIAL = phrases("negation"), phrases("refusal"), phrases("denial")
RUMOUR, HEDGE = phrases("rumour"), phrases("hedge")
CAVEAT_START = re.compile(
    r"(?:[;,]|\s[–—-])?\s(?:but|though|although|however,?)\s|;\s|\s[–—]\s|\s\(|,\s(?=(?:and|with)\s)"
)
CLAUSE_END = re.compile(r"[,;:.()]\s|\b(?:but|and|while|although)\b")

LETTERED_NAME = re.compile(r"\b((?i:series|class|phase|tier))\s([A-Z]|[IV]{2,3})\b")
CAPITALISED_WORD = re.compile(r"\b[a-z]?[A-Z]\w*")
GAP = r"[\s-](?:(?:of|and|for|the|&)\s){0,2}"  # between the words of one name
JOINED_INITIALS = re.compile(r"\b([A-Z])&([A-Z])\b")

APPROXIMATE, ABOVE, BELOW = phrases("approximate"), phrases("above"), phrases("below")
AMOUNTS = ("number", "money", "percent")
ROUNDING = Decimal("0.05")
"""How far "about 50" or "over 50" may lie from the source's number."""
LONGEST_LIST = 12
MOST_TERMS = 6  # among more numbers than this, some pair adds up to anything

SERIOUS = phrases("serious")
SERIOUS_ACTIONS = [frozenset(stems(line)) for line in WORDS["serious_actions"]]
ADDS = Objection("says much that the source does not")
OPPOSITE = "says the opposite of the source"
CLOSEST_SENTENCES = 3


def objection(claim: str, source: Premise) -> Objection | None:
    """Return the objection for the first rule that a claim breaks, or None if it breaks none."""
    found = unknown_number(claim, source) or unknown_name(claim, source) or unknown_action(claim, source)
    if found:
        return found
    if new_share(claim, source) == 1:
        return ADDS
    for sentence in sentences(claim):
        closest = source.closest(sentence, CLOSEST_SENTENCES)
        found = (
            _changed_negation(sentence, closest)
            or _dropped_hedge(sentence, closest[0])
            or _swapped_parties(sentence, closest[0])
            or _changed_direction(sentence, closest)
        )
        if found:
            return found
    return None


def without_caveats(claim: str, source: Premise) -> str:
    """Return a claim without its caveats, if both parts pass their rules, or else the whole claim."""
    stated, caveats = _split_caveats(claim)
    if not caveats or _caveat_objection(caveats, source) or objection(stated, source):
        return claim
    return stated


def _split_caveats(claim: str) -> tuple[str, str]:
    """Divide a claim into what it states, and what may be caveats on what the source leaves out.

    That is any sentence or last clause with a negation, as in "Revenue was $5M; no growth rate is given".
    Whether it is an honest caveat is for the chat model to judge.
    """
    stated, caveats = [], []
    for sentence in sentences(claim):
        found = NEGATION.search(sentence)
        if not found:
            stated.append(sentence)
            continue
        breaks = list(CAVEAT_START.finditer(sentence, 0, found.start()))
        if breaks:
            stated.append(f"{sentence[: breaks[-1].start()]}.")
        caveats.append(sentence[breaks[-1].end() if breaks else 0 :])
    return (" ".join(stated), " ".join(caveats)) if stated and caveats else (claim, "")


def _caveat_objection(caveat: str, source: Premise) -> Objection | None:
    """Object to a caveat that brings in a number, a name or a grave action. An acronym is no name here."""
    for name in unstated_names(caveat, source):
        if not name.removesuffix("s").isupper():
            return Objection("gives a name that the source does not", name)
    return unknown_number(caveat, source) or unknown_action(caveat, source)


def unknown_number(claim: str, source: Premise) -> Objection | None:
    """Object to the first number in a claim that the source neither states nor lets a reader work out."""
    for quantity in underived(claim, source):
        written = claim[quantity.start : quantity.end]
        return Objection("gives a number, currency or date that the source does not", written)
    return None


def underived(claim: str, source: Premise) -> Iterator[Quantity]:
    """Yield the claim's numbers that the source does not state and that cannot be worked out from it.

    Sums, differences, percentage changes and the length of a list can be worked out.
    """
    missing = list(unstated(claim, source))
    if not missing:
        return
    closest = " ".join(source.closest(claim, 1))
    stated = [quantity for quantity in find_quantities(claim) if quantity not in missing]
    results = {*_derivable(find_quantities(closest)), *_derivable(stated)}
    for quantity in missing:
        if (quantity.value, quantity.unit) not in results and not _is_list_length(quantity, claim, closest):
            yield quantity


def unstated(claim: str, source: Premise) -> Iterator[Quantity]:
    """Yield the claim's numbers that the source does not state."""
    for name in source.known:  # a digit in a company's own name is no figure
        claim = claim.replace(name, "x" * len(name))
    for quantity in find_quantities(claim):
        written = claim[quantity.start : quantity.end]
        before = " ".join(claim[max(0, quantity.start - 30) : quantity.start].split()[-2:])
        if written.casefold() in ("one", "first") and not _counted_otherwise(quantity, claim, source.text):
            continue  # more often a turn of phrase than a count
        if written == "May" and stem(written) in source.vocabulary:
            continue
        if any(name[-1].isdigit() and claim.endswith(name, 0, quantity.end) for name in source.synonyms):
            continue
        if not any(_backs(stated, quantity, before) for stated in source.quantities):
            yield quantity


def unknown_name(claim: str, source: Premise) -> Objection | None:
    """Object to the first name in a claim that the source does not give."""
    for name in unstated_names(claim, source):
        return Objection("gives a name that the source does not", name)
    return None


def unstated_names(claim: str, source: Premise) -> Iterator[str]:
    """Yield the claim's names that the source holds neither in full nor as initials."""
    for label in LETTERED_NAME.findall(claim):
        if not re.search(rf"(?i:{label[0]})[\s-]{label[1]}\b", source.text):
            yield " ".join(label)
    found = names(claim)
    for index, name in enumerate(found):
        is_stated = {stem(name), stem(name.removesuffix("s"))} & source.vocabulary
        if not is_stated and not _abbreviates(found, index, claim, source):
            yield name


def unknown_action(claim: str, source: Premise) -> Objection | None:
    """Object to a claim of a bankruptcy, a lawsuit or the like, of which the source has no word."""
    for word in SERIOUS.findall(claim):
        if not any(stem(word) in action and action & source.vocabulary for action in SERIOUS_ACTIONS):
            return Objection("tells of a deed that the source does not", word)
    return None


def new_share(claim: str, source: Premise) -> float:
    """Return the share of the claim's content words, the company's name aside, that the source lacks."""
    known = set(stems(" ".join(source.known[:1])))
    words = [word for word in content(claim) if word not in known]
    return sum(word not in source.vocabulary for word in words) / len(words) if words else 1


def is_guarded(text: str) -> bool:
    """Return whether a text holds any hedge, hearsay, denial or negation."""
    return any(pattern.search(text) for pattern in (RUMOUR, HEDGE, DENIAL, NEGATION))


def _changed_negation(claim: str, closest: Sequence[str]) -> Objection | None:
    """Object to a claim that adds a negation or a denial to its source, or drops one.

    `closest` are the source's sentences that are most like the claim, the closest first.
    """
    denies, negates = DENIAL.search(claim), NEGATION.search(claim)
    if denies and len(NEGATION.findall(claim)) > max(1, len(NEGATION.findall(" ".join(closest)))):
        return Objection("has a denial that the source does not", denies[0])
    says_no = (NEGATION, DENIAL) if denies else (NEGATION, DENIAL, REFUSAL)
    if (added := negates or denies) and not any(pattern.search(" ".join(closest)) for pattern in says_no):
        return Objection("has a negation that the source does not", added[0])
    if negates or denies or REFUSAL.search(claim):
        return None
    if denial := DENIAL.search(closest[0]):
        return Objection("drops the source's denial", denial[0])
    words = set(content(claim))
    retells = 2 * len(words & set(content(closest[0]))) > len(words)
    if retells and _negated(closest[0]) & words:
        return Objection("drops the source's negation")
    return None


def _dropped_hedge(claim: str, sentence: str) -> Objection | None:
    """Object to a claim that states as fact what the source's sentence gives as hearsay."""
    rumour = RUMOUR.search(sentence)
    if rumour and not any(pattern.search(claim) for pattern in (RUMOUR, HEDGE, DENIAL)):
        return Objection("drops the source's hedge", rumour[0])
    return None


def _changed_direction(claim: str, closest: Sequence[str]) -> Objection | None:
    """Object to a claim that says the opposite of its source: "loss" for "profit", or a change reversed."""
    if word := opposite_word(claim, closest):
        return Objection(OPPOSITE, word)
    return Objection(OPPOSITE) if reverses_a_change(claim, closest[0]) else None


def _negated(text: str) -> set[str]:
    """Return the stems that only ever follow a negation in a text, as "buy" does in "will not buy"."""
    heads = []
    for match in NEGATION.finditer(text):
        heads += content(CLAUSE_END.split(text[match.end() : match.end() + 80])[0])[:1]
    words = content(text)
    return {head for head in heads if heads.count(head) >= words.count(head)}


def _swapped_parties(claim: str, sentence: str) -> Objection | None:
    """Object to a claim that swaps who acts: "Northwind buys Contoso" for "Contoso buys Northwind"."""
    (doers, targets), (stated_doers, stated_targets) = _parties(claim), _parties(sentence)
    swapped = doers & stated_targets and targets & stated_doers and not doers & stated_doers
    reflexive = targets and targets <= doers and not stated_targets <= stated_doers
    return Objection("swaps who does what to whom") if swapped or reflexive else None


def _parties(sentence: str) -> tuple[set[str], set[str]]:
    """Return the names that do and that undergo a verb such as "buys" or "sues", allowing for a passive."""
    verb = ONE_WAY.search(sentence)
    if not verb:
        return set(), set()
    before, after = sentence[: verb.start()], sentence[verb.end() :]
    first, second = (
        {stem(word) for word in CAPITALISED_WORD.findall(part)} - STOP for part in (before, after)
    )
    return (second, first) if re.match(r"\s+by\b", after, re.IGNORECASE) else (first, second)


def _abbreviates(found: Sequence[str], index: int, claim: str, source: Premise) -> bool:
    """Return whether a name is short for words in the source, or part of a name whose initials are there."""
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
    capitals = {plain(token) for token in WORD.findall(source.text) if token.isupper() and len(token) > 1}
    together = (run for run in runs if len(run) > 1 and re.search(GAP.join(map(re.escape, run)), claim))
    return any(plain("".join(name[0] for name in run)) in capitals for run in together)


def _backs(stated: Quantity, claimed: Quantity, before: str) -> bool:
    """Return whether a stated quantity bears out a claimed one, which follows the words `before`."""
    if stated.includes(claimed):
        return True
    if claimed.kind not in AMOUNTS or stated.kind == "date" or stated.unit != claimed.unit:
        return False
    gap = stated.value - claimed.value
    last_digit = Decimal(10) ** int(claimed.value.normalize().as_tuple().exponent)
    if _is_year(claimed) or abs(gap) >= last_digit or abs(gap) > abs(stated.value) * ROUNDING:
        return False
    return bool(APPROXIMATE.search(before) or (ABOVE if gap > 0 else BELOW).search(before))


def _derivable(quantities: list[Quantity]) -> Iterator[tuple[Decimal, str]]:
    """Yield the value and unit of every sum, difference and percentage change of two of the quantities."""
    terms = [term for term in quantities if term.kind in AMOUNTS and term.value and not _is_year(term)]
    for one, other in combinations(terms[:MOST_TERMS], 2):
        if one.unit == other.unit:
            gap = abs(one.value - other.value)
            yield from ((one.value + other.value, one.unit), (gap, one.unit))
            if one.kind == "money":
                yield from ((Decimal(round(100 * gap / abs(base.value))), "%") for base in (one, other))


def _is_list_length(quantity: Quantity, claim: str, sentence: str) -> bool:
    """Return whether a small number could be the length of a list in the sentence, as in "four cities"."""
    if quantity.kind != "number" or quantity.unit or _counted_otherwise(quantity, claim, sentence):
        return False
    items = max(len(set(names(sentence))), len(re.split(r",? and |, ", sentence)))
    return quantity.value in range(2, min(items, LONGEST_LIST) + 1)


def _counted_otherwise(quantity: Quantity, claim: str, text: str) -> bool:
    """Return whether the text counts the same thing, as "three plants" does for "one plant"."""
    thing = stems(claim[quantity.end : quantity.end + 30])[:1]
    counted = (stems(text[other.end : other.end + 30])[:1] for other in find_quantities(text))
    return bool(thing) and thing[0] not in STOP and thing in counted


def _is_year(quantity: Quantity) -> bool:
    return not quantity.unit and 1900 < quantity.value < 2100
