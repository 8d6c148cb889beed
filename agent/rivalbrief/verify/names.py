"""Holds a claim's names to its source."""

import re
from collections.abc import Iterator, Sequence

from rivalbrief.verify.premise import Objection, Premise
from rivalbrief.verify.tokens import ONE_WAY, STOP, WORD, names, plain, stem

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
