"""The rules that hold a claim to its evidence. They need no model."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import cached_property
from typing import NamedTuple

from rivalbrief.parsing.quantities import Quantity, find_quantities
from rivalbrief.verify.wording import (
    OPPOSITES,
    STOP,
    WORD,
    content,
    names,
    phrases,
    plain,
    sentences,
    stem,
    stems,
    synonyms,
)

NEGATION, DENIAL, RUMOUR = phrases("negation"), phrases("denial"), phrases("rumour")
PENDING, CAUTION, DOUBT = phrases("pending"), phrases("caution"), phrases("doubt")
APPROXIMATE, ABOVE, BELOW = phrases("approximate"), phrases("above"), phrases("below")
REFUSAL = phrases("refusal")
CLAUSE_END = re.compile(r"[,;:.()]\s|\b(?:but|and|while|although)\b")
ROUNDING = Decimal("0.05")
"""How far "about 50" or "over 50" may lie from the source's number."""


class Objection(NamedTuple):
    """Why a claim fails."""

    reason: str
    """Never repeats the claim, so it may be printed in a brief."""
    detail: str = ""
    """The offending words."""


class Source:
    """The text that a claim is held to, read once."""

    def __init__(self, text: str, known: Sequence[str] = ()) -> None:
        self.text = text
        self.known = " ".join(known)
        """Names that a claim may use although the text does not."""

    @cached_property
    def sentences(self) -> list[tuple[str, frozenset[str]]]:
        return [(sentence, frozenset(content(sentence))) for sentence in sentences(self.text)]

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        return frozenset(stems(" ".join([self.text, self.known, *self.synonyms]))).union(
            *(words for _, words in self.sentences)
        )

    @cached_property
    def synonyms(self) -> list[str]:
        return synonyms(self.text)

    @cached_property
    def quantities(self) -> list[Quantity]:
        return find_quantities(self.text)

    @cached_property
    def initials(self) -> tuple[str, str]:
        """The first letter of every word, with and without the small words."""
        words = [plain(word) for word in WORD.findall(self.text)]
        return "".join(word[:1] for word in words), "".join(word[:1] for word in words if word not in STOP)

    def closest(self, claim: str, most: int) -> list[str]:
        """A few sentences that together cover the claim's words, the closest first."""
        wanted = set(content(claim))
        rarity = {word: (1 + sum(word in words for _, words in self.sentences)) ** -0.5 for word in wanted}
        weights = dict(rarity)
        chosen: list[str] = []
        for _ in range(most):
            gains = [
                (round(sum(weights[word] for word in words & wanted), 9), -len(sentence), sentence, words)
                for sentence, words in self.sentences
                if sentence not in chosen
            ]
            if not gains or (chosen and not max(gains)[0]):
                break
            *_, sentence, words = max(gains)
            chosen.append(sentence)
            weights |= dict.fromkeys(words & wanted, 0.0)
        return chosen

    def excerpt(self, claim: str, most: int) -> list[str]:
        """The same sentences, in the order of the text."""
        return sorted(self.closest(claim, most), key=self.text.find)


def objection(claim: str, source: Source) -> Objection | None:
    """The first rule that a claim breaks."""
    if found := unknown_number(claim, source) or unknown_name(claim, source):
        return found
    for sentence in sentences(claim):
        closest = source.closest(sentence, 3)
        for rule in SENTENCE_RULES:
            if found := rule(sentence, closest):
                return found
    return None


def unknown_number(claim: str, source: Source) -> Objection | None:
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


def unknown_name(claim: str, source: Source) -> Objection | None:
    found = names(claim)
    for index, name in enumerate(found):
        if stem(name[0]) not in source.vocabulary and not _abbreviates(found, index, source):
            return Objection("gives a name that the source does not", name[0])
    return None


def added_words(claim: str, source: Source) -> Objection | None:
    """Objects if over a third of the claim's content words, or three in a row, are not in the source."""
    new = [word not in source.vocabulary for word in content(claim)]
    if 3 * sum(new) > len(new) or any(all(new[at : at + 3]) for at in range(len(new) - 2)):
        return Objection("says much that the source does not")
    return None


def _backs(stated: Quantity, claimed: Quantity, before: str) -> bool:
    """Whether a quantity of the source bears out one of the claim, which follows the words `before`."""
    if claimed.kind == "date":
        return stated.kind == "date" and claimed.value in (stated.value, stated.value // 100 * 100)
    if stated.kind == "date":
        return not claimed.unit and claimed.value == stated.value % 100 != 0
    if stated.unit != claimed.unit and (claimed.unit or stated.kind != "money"):
        return False
    gap = stated.value - claimed.value
    if not gap or claimed.kind == "period" or abs(gap) > abs(stated.value) * ROUNDING:
        return not gap
    is_year = not claimed.unit and 1900 < claimed.value < 2100
    return not is_year and bool(APPROXIMATE.search(before) or (ABOVE if gap > 0 else BELOW).search(before))


def _other_count(quantity: Quantity, claim: str, source: Source) -> bool:
    """Whether the source counts the same thing, as "three plants" does for "one plant"."""
    thing = stems(claim[quantity.end : quantity.end + 30])[:1]
    counted = (stems(source.text[each.end : each.end + 30])[:1] for each in source.quantities)
    return bool(thing) and thing[0] not in STOP and thing in counted


def _abbreviates(found: Sequence[re.Match[str]], index: int, source: Source) -> bool:
    """Whether a name is the initials of words in the source, or part of a name whose initials are there."""
    word = found[index][0].removesuffix("s")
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
    return any(plain("".join(name[0][0] for name in run)) in capitals for run in runs if len(run) > 1)


def _governed(pattern: re.Pattern[str], text: str) -> set[str]:
    """The words that only ever follow the pattern in a text, as "buy" follows "not" in "will not buy"."""
    heads = []
    for match in pattern.finditer(text):
        clause = CLAUSE_END.split(text[match.end() : match.end() + 80])[0]
        heads += content(PENDING.sub(" ", clause))[:1]
    words = content(text)
    return {head for head in heads if heads.count(head) >= words.count(head)}


def _negation(claim: str, closest: Sequence[str]) -> Objection | None:
    evidence = " ".join(closest)
    claim_negates = NEGATION.search(claim) or DENIAL.search(claim)
    if claim_negates and not any(each.search(evidence) for each in (NEGATION, DENIAL, REFUSAL)):
        return Objection("has a negation that the source does not", claim_negates[0])
    if not claim_negates and (denial := DENIAL.search(closest[0])):
        return Objection("drops the source's denial", denial[0])
    claimed, stated = _governed(NEGATION, claim), _governed(NEGATION, closest[0])
    if not claim_negates and stated & set(content(claim)):
        return Objection("drops the source's negation")
    if (
        claimed
        and stated
        and not claimed & stated
        and stated & set(content(claim))
        and claimed <= set(content(closest[0]))
    ):
        return Objection("moves the source's negation")
    return None


def _hedge(claim: str, closest: Sequence[str]) -> Objection | None:
    rumour = RUMOUR.search(closest[0])
    if rumour and not (RUMOUR.search(claim) or DOUBT.search(claim) or DENIAL.search(claim)):
        return Objection("drops the source's hedge", rumour[0])
    open_ended = PENDING.search(claim) or CAUTION.search(claim) or RUMOUR.search(claim)
    if not open_ended and _governed(PENDING, closest[0]) & set(content(claim)):
        return Objection("states as done what the source says is still to come")
    return None


def _direction(claim: str, closest: Sequence[str]) -> Objection | None:
    claimed, nearest, stated = set(stems(claim)), set(stems(closest[0])), set(stems(" ".join(closest)))
    for pair in OPPOSITES:
        for side, opposite in (pair, pair[::-1]):
            if claimed & side and not stated & side and (nearest - claimed) & opposite:
                return Objection("says the opposite of the source")
    return None


SENTENCE_RULES: tuple[Callable[[str, Sequence[str]], Objection | None], ...] = (_negation, _hedge, _direction)
