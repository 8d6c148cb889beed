"""Finds where a claim says the opposite of its source, as with "fell" for "rose", by WordNet's antonyms.

`scripts/export_opposites.py` writes the table.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path

from rivalbrief.text.quantities import find_quantities
from rivalbrief.verify.tokens import STOP, WORD, plain, stem

TABLE = Path(__file__).with_name("opposites.txt")
LONGEST_SWAP = 3  # words; between longer stretches, which word stands for which is unknown
NEARBY = 2  # content words on each side, which say what a word is about


def opposite_word(claim: str, closest: Sequence[str]) -> str | None:
    """Return a word of the claim that is the opposite of the source's word for the same thing, if any.

    `closest` are the source's sentences that are most like the claim, the closest first. The two words stand
    in the same place, or else next to the same word while each text has only its own of the two.
    """
    claimed, stated = _words(claim), _words(closest[0])
    for new, old in _swaps(claimed, stated):
        if word := _opposed(new, old):
            return word
    claim_stems, source_stems = set(map(stem, claimed)), set(map(stem, _words(" ".join(closest))))
    added = [word for word in _content(claimed) if stem(word) not in source_stems]
    dropped = [word for word in _content(stated) if stem(word) not in claim_stems]
    if len(added) > LONGEST_SWAP:
        return None
    for word in added:
        subject = _neighbours(word, claimed)
        is_opposed = any(_opposed([word], [old]) and subject & _neighbours(old, stated) for old in dropped)
        if is_opposed and _opposed([word], dropped):
            return word
    return None


def unrelated_word(claim: str, sentence: str) -> str | None:
    """Return a word that the claim puts in place of the sentence's own, unless the two are known to agree."""
    for new, old in _swaps(_words(claim), _words(sentence)):
        for word in _content(new):
            if _content(old) and not any(_agree(word, other) for other in old):
                return word
    return None


def reverses_a_change(claim: str, sentence: str) -> bool:
    """Return whether the claim has "from A to B" where the sentence has "from B to A"."""
    stated = _changes(sentence)
    return any((end, start) in stated for start, end in _changes(claim) - stated)


def _changes(text: str) -> set[tuple[Decimal, Decimal]]:
    """Return the pairs of a number after "from" and a neighbouring number after "to"."""
    marked = []
    for quantity in find_quantities(text):
        if mark := re.search(r"\b(from|to)\s$", text[: quantity.start], re.IGNORECASE):
            marked.append((mark[1].lower(), quantity.value))
    pairs = (dict(pair) for pair in zip(marked[::2], marked[1::2], strict=False))
    return {(pair["from"], pair["to"]) for pair in pairs if len(pair) == 2}


def _words(text: str) -> list[str]:
    """Split a text into words, with each quantity as the one word of its value, however it is written."""
    words, at = [], 0
    for quantity in find_quantities(text):
        words += [*WORD.findall(text[at : quantity.start]), f"{quantity.value.normalize():f}"]
        at = quantity.end
    return words + WORD.findall(text[at:])


def _content(words: Sequence[str]) -> list[str]:
    return [word for word in words if word.isalpha() and plain(word) not in STOP]


def _neighbours(word: str, words: Sequence[str]) -> set[str]:
    """Return the stems of the content words and numbers that stand near a word."""
    kept = [other for other in words if plain(other) not in STOP]
    places = (at for at, other in enumerate(kept) if other == word)
    return {stem(other) for at in places for other in kept[max(0, at - NEARBY) : at + NEARBY + 1]}


def _swaps(claimed: Sequence[str], stated: Sequence[str]) -> Iterator[tuple[Sequence[str], Sequence[str]]]:
    """Yield each short stretch of the claim that replaces one of the sentence, with the one it replaces."""
    matcher = SequenceMatcher(None, list(map(stem, claimed)), list(map(stem, stated)), autojunk=False)
    for change, start, end, old_start, old_end in matcher.get_opcodes():
        if change == "replace" and max(end - start, old_end - old_start) <= LONGEST_SWAP:
            yield claimed[start:end], stated[old_start:old_end]


def _opposed(new: Sequence[str], old: Sequence[str]) -> str | None:
    """Return the first new word that is the opposite of an old word, and agrees with none."""
    for word in new:
        if len(new) > 1 and plain(word) in ("on", "off"):  # "15% off" is a "15% discount on"
            continue
        against = {-side for side in _sides(word)}
        # "Up" may stand for "down", but words of grammar such as "have" oppose no word of content.
        candidates = _content(old) if _content([word]) and len(old) > 1 else old
        is_opposed = any(against & _sides(other) for other in candidates)
        if is_opposed and not any(_agree(word, other) for other in old):
            return word
    return None


def _agree(word: str, other: str) -> bool:
    """Return whether two words are on the same side of more pairs of opposites than they are apart in."""
    sides, other_sides = _sides(word), _sides(other)
    return stem(word) == stem(other) or len(sides & other_sides) > sum(-side in other_sides for side in sides)


def _sides(word: str) -> set[int]:
    return _table().get(stem(word), set())


@cache
def _table() -> dict[str, set[int]]:
    """Map each stem to its sides: the number of each line that holds it, negated if it is on the right."""
    sides = defaultdict(set)
    for number, line in enumerate(TABLE.read_text("utf-8").splitlines()[1:], 1):
        for side, stems in zip((number, -number), line.split("|"), strict=True):
            for word in stems.split():
                sides[word].add(side)
    return dict(sides)
