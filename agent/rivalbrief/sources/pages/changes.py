"""Finds what matters among the differences between two snapshots of a page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rivalbrief.sources.pages.labels import MONEY, own_name, row_name
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.vocabulary import DECISIVE

MONTH = (
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t?(?:ember)?|ober)\.?"
)
PASSING = re.compile(
    r"https?://\S+"
    r"|\b\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]+z?)?|\b\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)\b"
    rf"|\b(?:\d\d?(?:st|nd|rd|th)? )?{MONTH}(?: \d\d?(?:st|nd|rd|th)?\b)?(?:,? \d{{4}})?(?!\w)"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b(?:today|yesterday|just now)\b"
    r"|\b\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
    r"|\b(?:\d+|an?) \w+ (?:ago|left|remaining)\b"
    r"|(?<![$€£¥\d,.])\b20[23]\d\b(?! ?[€£$])"
    r"|\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])(?:[\da-f-]{7,}|\w{16,})\b"  # session and build ids
    r"|(?<![$€£¥\d,.])\b\d[\d,.]*+[km]?\+? "
    r"(?:views|stars|likes|followers|reviews|comments|visitors|people (?:are )?viewing)\b"
    r"|\b(?:trusted by|used by|loved by|join) (?:over |more than )?\d[\d,.]*[km]?",
)
HOUSEKEEPING = re.compile(r"©|\bcopyright\b|all rights reserved|\bcookies\b|^[“\"].{30,}[”\"]", re.IGNORECASE)
ALIKE = 0.5  # from here on, two lines are one line before and after
REWORDED = 0.6
SHORTEST_STATEMENT = 3  # words; less is a button or a badge
MOST_PAIRS = 40_000


class Difference(NamedTuple):
    label: str
    before: str
    """Empty if the line is new."""
    after: str
    """Empty if the line is gone."""

    @property
    def prices(self) -> tuple[list[str], list[str]]:
        """The amounts that went and those that came."""
        old, new = MONEY.findall(self.before), MONEY.findall(self.after)
        if len(old) != len(new):
            return _without(old, new), _without(new, old)
        changed = [(was, now) for was, now in zip(old, new, strict=True) if _gist(was) != _gist(now)]
        return [was for was, _ in changed], [now for _, now in changed]


def differences(before: Sequence[Line], after: Sequence[Line]) -> list[Difference]:
    """Changed prices first. Lines that only moved, were reworded or show the date are no difference."""
    gone, new = _unmatched(before, after), _unmatched(after, before)
    found = [each for each in _paired(gone, new) if _matters(each)]
    return sorted(found, key=lambda each: (-sum(map(bool, each.prices)), not (each.before and each.after)))


def _gist(text: str) -> tuple[str, ...]:
    """Its words and numbers, without what changes by itself."""
    steady = re.sub(r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.,]00\b", "", PASSING.sub(" ", text.casefold()))
    return tuple(re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[$€£¥₹₩%✓✔✗✘]", steady))


def _without(amounts: list[str], others: list[str]) -> list[str]:
    return [amount for amount in amounts if _gist(amount) not in map(_gist, others)]


def _unmatched(lines: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """Under a label that both pages have, a line must stay with it: two plans may swap prices."""
    labels = {line.label for line in lines} & {line.label for line in others}
    placed = Counter((line.label, _gist(line.text)) for line in others)
    own = Counter((line.label, _gist(line.text)) for line in lines)
    anywhere = {gist for _, gist in placed}
    left = {gist for _, gist in placed - own}
    renamed = {gist for label, gist in placed - own if label not in labels}
    unmatched = []
    for line in dict.fromkeys(lines):
        gist = _gist(line.text)
        if not MONEY.search(line.text):
            stays = gist in anywhere
        elif line.label in labels:
            stays = (line.label, gist) in placed or gist in renamed
        else:
            stays = gist in left  # a plan that was renamed, not a new one that costs what another does
        if gist and not stays:
            unmatched.append(line)
    return unmatched


def _paired(gone: list[Line], new: list[Line]) -> Iterator[Difference]:
    """Each new line with the old one that it replaced. Lines under different labels are never paired."""
    old_gists, new_gists = [_shape(line.text) for line in gone], [_shape(line.text) for line in new]
    candidates = [
        (-_likeness(old_gists[i], new_gists[j]), i, j)
        for i, old in enumerate(gone[: MOST_PAIRS // max(1, len(new))])
        for j, line in enumerate(new)
        if old.label == line.label
    ]
    partners: dict[int, int] = {}
    taken = set()
    for unlikeness, i, j in sorted(candidates):
        if -unlikeness >= ALIKE and j not in partners and i not in taken and _same_row(gone[i], new[j]):
            partners[j] = i
            taken.add(i)
    for j, line in enumerate(new):
        yield Difference(line.label, gone[partners[j]].text if j in partners else "", line.text)
    yield from (Difference(line.label, line.text, "") for i, line in enumerate(gone) if i not in taken)


def _same_row(old: Line, new: Line) -> bool:
    """The rows "Starter | $10" and "Scale | $90" look alike, but are two plans."""
    if row_name(old.text) and row_name(new.text):
        return _gist(row_name(old.text)) == _gist(row_name(new.text))
    first, second = _gist(own_name(old.text)), _gist(own_name(new.text))
    return not (first and second) or _likeness(first, second) > ALIKE


def _shape(text: str) -> tuple[str, ...]:
    return tuple("0" if word[0].isdigit() else word for word in _gist(text))[:200]


def _likeness(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _matters(difference: Difference) -> bool:
    _, before, after = difference
    if any(difference.prices):
        return True
    if HOUSEKEEPING.search(before) or HOUSEKEEPING.search(after):
        return False
    old, new = _gist(before), _gist(after)
    if not (before and after):
        return len(old + new) >= SHORTEST_STATEMENT or any(word[0].isdigit() for word in old + new)
    return _facts(old) != _facts(new) or _likeness(old, new) < REWORDED


def _facts(gist: Sequence[str]) -> list[str]:
    return [word for word in gist if not word.isalpha() or word in DECISIVE]
