"""Holds a claim to its source's negations, denials and hearsay. No model may overrule these."""

import re
from collections.abc import Sequence

from rivalbrief.verify.premise import Objection
from rivalbrief.verify.tokens import content, phrases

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
