"""Finds the lines that differ in substance between two snapshots of a page."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY, listed, says, sums_in
from rivalbrief.text.dates import MONTHS
from rivalbrief.text.words import any_of

DECISIVE = listed("decisive")
MONTH = rf"{any_of(MONTHS)}\.?"
DURATION = r"\d+ ?(?:d|h|m|s|days?|hours?|hrs?|minutes?|mins?|seconds?|secs?)\b"
# Text that changes by itself: links, dates, times, countdowns, ids and counters.
VOLATILE = re.compile(
    r"https?://\S+"
    r"|\b\d{4}[-/]\d\d?[-/]\d\d?(?:t[\d:.]+z?)?|\b\d\d?[/.]\d\d?[/.](?:\d{4}|\d\d)\b"
    rf"|\b(?:\d\d?(?:st|nd|rd|th|er|\.| de)? )?{MONTH}"
    r"(?: \d\d?(?:st|nd|rd|th)?\b)?(?:(?:,| de)? \d{4})?(?!\w)"
    r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b(?:today|yesterday|just now)\b"
    r"|\b\d\d?:\d\d(?::\d\d)?(?: ?[ap]m)?"
    rf"|\b{DURATION}(?:[ ,:]+(?:and )?{DURATION})+|(?<=\bends in ){DURATION}|(?<=\bexpires in ){DURATION}"
    r"|\d{4}年\d\d?月\d\d?日"
    r"|\b(?:\d+|an?) \w+ (?:ago|left|remaining)\b"
    r"|(?<![\d,.])\b20[23]\d\b"
    r"|\b(?=[\w-]{0,40}\d)(?=[\w-]{0,40}[a-z])(?:[\da-f-]{7,}|\w{16,})\b"  # session and build ids
    r"|(?<![\d,.])\b\d[\d,.]*+[km]?\+? "
    r"(?:views|stars|likes|followers|reviews|comments|visitors|people (?:are )?viewing)\b"
    r"|\b(?:trusted by|used by|loved by|join) (?:over |more than )?\d[\d,.]*[km]?",
)
BOILERPLATE = re.compile(r"©|\bcopyright\b|all rights reserved|\bcookies\b|^[“\"].{30,}[”\"]", re.IGNORECASE)
COUNTER = re.compile(r"\d{3,}(?:[1-8]\d|\d[1-8])|\d{1,3}(?:\.\d{3}){2,}")
LIMIT = re.compile(r"\d+|unlimited")
ROW_NAME = re.compile(r"([^:|]{1,80}?)(?::| [|–—-]) ")
ALIKE = 0.5  # two lines this alike are the old and the new form of one line
REWORDED = 0.6  # and if they are this alike, with the same facts, the line was only reworded
SHORTEST_STATEMENT = 3  # words; less is a button or a badge
MOST_PAIRS = 40_000


class Difference(NamedTuple):
    """One line that changed, appeared or went between two snapshots, with the label above it."""

    label: str
    before: str
    """Empty if the line is new."""
    after: str
    """Empty if the line is gone."""

    @property
    def changes_a_sum(self) -> bool:
        """Return whether an amount of money differs between the old and the new line."""
        return _sums(self.before) != _sums(self.after)

    @property
    def changes_a_number(self) -> bool:
        """Return whether a number that is not money, or "unlimited", differs between the two lines."""
        old, new = (LIMIT.findall(MONEY.sub("", text).casefold()) for text in (self.before, self.after))
        return bool(old and new) and old != new


def differences(
    before: Sequence[Line], after: Sequence[Line], features: Collection[str] = ()
) -> list[Difference]:
    """Return the lines that differ in substance between two snapshots, changed amounts first.

    Lines that only moved, were reworded or show the date do not count, nor do short ones but `features`.
    """
    gone, new = _unmatched(before, after), _unmatched(after, before)
    found = [difference for difference in _paired_lines(gone, new) if _matters(difference, features)]
    return sorted(
        found,
        key=lambda difference: (not difference.changes_a_sum, not (difference.before and difference.after)),
    )


def _gist(text: str) -> tuple[str, ...]:
    """Reduce a line to its words, numbers and amounts, without dates, counters and other volatile text."""
    steady = re.sub(
        r"(?<=\d),(?=\d{3}\b)|(?<=\d)[.,]00\b", "", VOLATILE.sub(" ", MONEY.sub(" ", text).casefold())
    )
    words = re.findall(r"\d+(?:[.,]\d+)*|[^\W\d_]+|[%✓✔✗✘]", steady)
    return *(word for word in words if not COUNTER.fullmatch(word)), *_sums(text)


def _sums(text: str) -> list[str]:
    """Return a line's amounts in a comparable form, without those that look like counters."""
    alone = len(MONEY.sub("", text).split()) < 3 and "+" not in text and not re.search(r"\d[MB]\b", text)
    return [
        f"{amount:.15g}{currency}"
        for amount, currency in sums_in(text)
        if not COUNTER.fullmatch(f"{amount:.0f}") and (alone or amount < 1e6)
    ]


def _unmatched(lines: Sequence[Line], others: Sequence[Line]) -> list[Line]:
    """Return the lines that have no counterpart among `others`.

    A line with an amount must keep its label if both pages have that label, since plans may swap prices.
    """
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


def _paired_lines(gone: list[Line], new: list[Line]) -> Iterator[Difference]:
    """Pair each new line with the old line that it replaced, if any. Only lines with one label are paired."""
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
    """Return whether two lines can be the same row. "Starter | $10" and "Scale | $90" cannot."""
    first, second = (ROW_NAME.match(line.text) for line in (old, new))
    if first and second:
        return _gist(first[1]) == _gist(second[1])
    return not (old.plan and new.plan) or old.plan == new.plan


def _shape(text: str) -> tuple[str, ...]:
    """Return a line's gist with every number replaced by 0."""
    return tuple("0" if word[0].isdigit() else word for word in _gist(text))[:200]


def _likeness(first: Sequence[str], second: Sequence[str]) -> float:
    return SequenceMatcher(None, first, second, autojunk=False).ratio()


def _matters(difference: Difference, features: Collection[str]) -> bool:
    """Return whether a difference is worth reporting, and not boilerplate, a button or a rewording."""
    before, after = difference.before, difference.after
    if difference.changes_a_sum:
        return True
    if BOILERPLATE.search(before) or BOILERPLATE.search(after):
        return False
    old, new = _gist(before), _gist(after)
    if not (before and after):
        has_number = any(word[0].isdigit() for word in old + new)
        return has_number or len(old + new) >= SHORTEST_STATEMENT or before + after in features
    if MONEY.search(after) and says(before, listed("from")) != says(after, listed("from")):
        return True
    return _facts(old) != _facts(new) or _likeness(old, new) < REWORDED


def _facts(gist: Sequence[str]) -> list[str]:
    """Return the numbers, marks and decisive words of a line's gist."""
    return [word for word in gist if not word.isalpha() or word in DECISIVE]
