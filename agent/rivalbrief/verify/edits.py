"""Catches a claim that copies a sentence with one telling word changed, even to a word found elsewhere."""

from difflib import SequenceMatcher
from typing import NamedTuple

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.premise import Objection
from rivalbrief.verify.tokens import OPPOSITES, STOP, WORD, phrases, stem, synonyms

NEGATION, REFUSAL = phrases("negation"), phrases("refusal")
COPIED = 0.75
"""From this share of words in the same order, a claim is a copy and no longer a summary."""
LONGEST_EDIT = 4
LONGEST_SENTENCE = 2_000


class Token(NamedTuple):
    key: str
    written: str
    quantity: Quantity | None = None


def telling_edit(claim: str, sentence: str, known: str = "") -> Objection | None:
    """Objects if a copy of the sentence has another number, name, negation or direction in one place."""
    new, old = _tokens(claim[:LONGEST_SENTENCE]), _tokens(sentence[:LONGEST_SENTENCE])
    matcher = SequenceMatcher(None, [each.key for each in old], [each.key for each in new], autojunk=False)
    kept = sum(block.size for block in matcher.get_matching_blocks())
    if kept < COPIED * min(len(new), len(old)):
        return None
    for change, a, b, c, d in matcher.get_opcodes():
        if change != "equal" and max(b - a, d - c) <= LONGEST_EDIT and _tells(old[a:b], new[c:d], known):
            return Objection(
                "changes a number, name, negation or direction of the source's sentence",
                _text(new[c:d] or old[a:b]),
            )
    return None


def _tells(old: list[Token], new: list[Token], known: str) -> bool:
    was, now = _text(old), _text(new)
    if bool(NEGATION.search(was)) != bool(NEGATION.search(now)) and not REFUSAL.search(f"{was} {now}"):
        return True
    before, after = {each.key for each in old}, {each.key for each in new}
    if any(before & one and after & other for pair in OPPOSITES for one, other in (pair, pair[::-1])):
        return True
    if len(old) == len(new) == 1 and old[0].quantity and new[0].quantity:
        return not old[0].quantity.includes(new[0].quantity)
    ours = {each.key for each in _tokens(known)}
    if {*synonyms(was)} & {*synonyms(now)} or after <= ours | STOP:
        return False
    if not old or not new or any(each.written.islower() or each.quantity for each in new):
        return False
    if before <= ours:
        return True
    return not any(each.written.islower() for each in old) and not all(
        is_ordinary(each.written) for each in old
    )


def _tokens(text: str) -> list[Token]:
    tokens: list[Token] = []
    at = 0
    text = text.replace("n't", " not").replace("n’t", " not")
    for each in find_quantities(text):
        tokens += [Token(stem(word), word) for word in WORD.findall(text[at : each.start])]
        tokens.append(Token(f"{each.value.normalize()} {each.unit}", text[each.start : each.end], each))
        at = each.end
    return tokens + [Token(stem(word), word) for word in WORD.findall(text[at:])]


def _text(tokens: list[Token]) -> str:
    return " ".join(each.written for each in tokens)
