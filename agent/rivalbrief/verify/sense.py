"""Rules on what a sentence says: negation, hedges, direction, and who or what each word belongs to."""

import re
from collections.abc import Sequence

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.edits import NEGATION, REFUSAL, telling_edit
from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.qualifiers import dropped_qualifier
from rivalbrief.verify.tokens import (
    CAPITALISED,
    OPPOSITES,
    SIDES,
    STOP,
    actor,
    content,
    phrases,
    stem,
    stems,
    synonyms,
)

DENIAL, RUMOUR, DOUBT = phrases("denial"), phrases("rumour"), phrases("doubt")
PENDING, CAUTION, ONE_WAY = phrases("pending"), phrases("caution"), phrases("one_way")
CLAUSE_END = re.compile(r"[,;:.()]\s|\b(?:but|and|while|although)\b")
CAPITALISED_WORD = re.compile(r"\b[a-z]?[A-Z]\w*")
INFINITIVE = re.compile(r"\b[Tt]o\s(?=[A-Za-z])")
ROLE = re.compile(rf"\b([a-z]+ (?:by|from)) ({CAPITALISED}(?:(?:,|,? and) {CAPITALISED}){{0,8}})")
CLOSEST = 3
MEANING = {word: min(side) for side in SIDES for word in side}


def changed_sense(sentence: str, source: Premise) -> Objection | None:
    """How one sentence of a claim departs from the sentences of the source that are closest to it."""
    closest = source.closest(sentence, CLOSEST)
    rules = _negation, _hedge, _direction, _misplaced_number, _misplaced_name, _swapped_parties
    for rule in (*rules, dropped_qualifier):
        if found := rule(sentence, closest):
            return found
    known = " ".join(source.known)
    return _other_actor(sentence, closest, known) or telling_edit(sentence, closest[0], known)


def is_guarded(text: str) -> bool:
    """Whether a text shows any doubt or denial."""
    return any(pattern.search(text) for pattern in (RUMOUR, DOUBT, DENIAL, NEGATION))


def _meanings(text: str) -> list[str]:
    """The content words, with one word standing for all on its side: "buys" for "acquire"."""
    return [MEANING.get(word, word) for word in content(text)]


def _governed(pattern: re.Pattern[str], text: str) -> set[str]:
    """The words that only ever follow the pattern in a text, as "buy" follows "not" in "will not buy"."""
    heads = []
    for match in pattern.finditer(text):
        clause = CLAUSE_END.split(text[match.end() : match.end() + 80])[0]
        heads += _meanings(PENDING.sub(" ", clause))[:1]
    words = _meanings(text)
    return {head for head in heads if heads.count(head) >= words.count(head)}


def _negation(claim: str, closest: Sequence[str]) -> Objection | None:
    evidence = " ".join(closest)
    claim_negates = NEGATION.search(claim) or DENIAL.search(claim)
    says_no = (NEGATION, DENIAL) if DENIAL.search(claim) else (NEGATION, DENIAL, REFUSAL)
    if claim_negates and not any(each.search(evidence) for each in says_no):
        return Objection("has a negation that the source does not", claim_negates[0])
    if not claim_negates and (denial := DENIAL.search(closest[0])):
        return Objection("drops the source's denial", denial[0])
    claimed, stated = _governed(NEGATION, claim), _governed(NEGATION, closest[0])
    if not stated & set(_meanings(claim)):
        return None
    if not claim_negates:
        return Objection("drops the source's negation")
    if claimed and not claimed & stated and claimed <= set(_meanings(closest[0])):
        return Objection("moves the source's negation")
    return None


def _hedge(claim: str, closest: Sequence[str]) -> Objection | None:
    rumour = RUMOUR.search(closest[0])
    if rumour and not any(each.search(claim) for each in (RUMOUR, DOUBT, DENIAL)):
        return Objection("drops the source's hedge", rumour[0])
    open_ended = PENDING.search(claim) or CAUTION.search(claim) or RUMOUR.search(claim)
    # "to buy Contoso" leaves the purchase open; "buys Contoso to grow" does not.
    as_done = set(_meanings(INFINITIVE.split(claim)[0]))
    if not open_ended and _governed(PENDING, closest[0]) & as_done:
        return Objection("states as done what the source says is still to come")
    return None


def _direction(claim: str, closest: Sequence[str]) -> Objection | None:
    claimed, nearest, stated = set(stems(claim)), set(stems(closest[0])), set(stems(" ".join(closest)))
    for pair in OPPOSITES:
        for side, opposite in (pair, pair[::-1]):
            if claimed & side and not stated & side and (nearest - claimed) & opposite:
                return Objection("says the opposite of the source")
    return None


def _misplaced_number(claim: str, closest: Sequence[str]) -> Objection | None:
    """Catches "raises $500M" against "raised $50M at a $500M valuation"."""
    stated = [(_lead_in(each, closest[0]), each) for each in find_quantities(closest[0])]
    telling = {word for word, _ in stated} - STOP
    if {"from", "to"} <= {word for word, _ in stated}:
        telling |= {"from", "to"}
    for quantity in find_quantities(claim):
        word = _lead_in(quantity, claim)
        amounts = [(lead_in, each.value) for lead_in, each in stated if each.unit == quantity.unit != ""]
        here = [value for lead_in, value in amounts if lead_in == word and word in telling]
        if here and quantity.value not in here and any(value == quantity.value for _, value in amounts):
            written = claim[quantity.start : quantity.end]
            return Objection("gives a number that the source gives for something else", written)
    return None


def _lead_in(quantity: Quantity, text: str) -> str:
    words = stems(text[max(0, quantity.start - 40) : quantity.start])
    return next((word for word in reversed(words) if word not in ("a", "an", "about")), "")


def _misplaced_name(claim: str, closest: Sequence[str]) -> Objection | None:
    """Catches "led by Globex" against "led by Contoso, with Globex taking part"."""
    stated = [(stems(role), set(stems(holders))) for role, holders in ROLE.findall(" ".join(closest))]
    for role, holders in ROLE.findall(claim):
        in_role = set().union(*(each for same, each in stated if same == stems(role)))
        if in_role and content(role) and not in_role & set(stems(" ".join([holders, *synonyms(holders)]))):
            return Objection("gives a name that the source gives for something else", holders)
    return None


def _swapped_parties(claim: str, closest: Sequence[str]) -> Objection | None:
    (doers, targets), (stated_doers, stated_targets) = _parties(claim), _parties(closest[0])
    swapped = doers & stated_targets and targets & stated_doers and not doers & stated_doers
    reflexive = targets and targets <= doers and not stated_targets <= stated_doers
    if swapped or reflexive:
        return Objection("swaps who does what to whom")
    return None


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


def _other_actor(claim: str, closest: Sequence[str], known: str) -> Objection | None:
    """Catches "Northwind raises" against "Contoso, a partner of Northwind, raised"."""
    claimed, stated = actor(claim), actor(closest[0])
    if not claimed or not stated or stems(claimed.act) != stems(stated.act):
        return None
    one, other, ours = set(stems(claimed.name)), set(stems(stated.name)), set(stems(known))
    if one & other or (one & ours and other & ours) or other & set(stems(claim)):
        return None
    return Objection("credits one company with what the source says of another", claimed.name)
