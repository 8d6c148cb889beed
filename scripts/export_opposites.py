"""Writes the table of opposites that the claim checks use, from WordNet 3.0's database.

    python scripts/export_opposites.py FOLDER

FOLDER holds `data.verb`, `index.verb` and the like, as Debian's wordnet-base installs them. Each line of the
table is a pair of antonyms. Each side has the stems of its synonyms and of its narrower words, so that "cut"
stands against "raise" because to cut is to decrease and to raise is to increase.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from rivalbrief.text.words import is_ordinary
from rivalbrief.verify.opposites import TABLE
from rivalbrief.verify.tokens import stem

HEADER = "# Derived from WordNet 3.0, Copyright 2006 by Princeton University: see opposites.LICENSE.\n"
DEPTHS = {"verb": 2, "noun": 1, "adj": 1, "adv": 0}  # how many steps of narrower words join a side
COMMON_SENSES = 6  # WordNet lists a word's senses by frequency, and rare ones would oppose anything
MOST_NARROWER = 200  # a sense with more, such as "to move", is too broad to set its words against others
ANTONYM, NARROWER = "!", ("~", "&")
BUSINESS = (  # opposites in business news that WordNet lacks
    ("beat beaten exceed surpass topped outperform", "miss trail lag underperform"),
    ("upgrade", "downgrade"),
    ("surge soar jump climb", "plunge slump tumble plummet"),
    ("acquire buy bought", "divest"),
)


class Sense(NamedTuple):
    """A WordNet synset: its words, and its pointers as pairs of a symbol and another synset's offset."""

    words: list[str]
    pointers: list[tuple[str, str]]


def rows(path: Path) -> Iterator[list[str]]:
    """Yield the fields of each line of a database file, without the licence that opens it."""
    return (line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith(" "))


def read_senses(folder: Path, part: str) -> dict[str, Sense]:
    """Read the synsets of one part of speech, each with the ordinary words of which it is a common sense.

    A synset that has an antonym of its own also keeps every word that WordNet's corpus uses in that sense.
    """
    common, attested = {}, {}
    for row in rows(folder / f"index.{part}"):
        offsets = row[-int(row[2]) :]
        common[row[0]], attested[row[0]] = offsets[:COMMON_SENSES], offsets[: int(row[-len(offsets) - 1])]
    senses = {}
    for row in rows(folder / f"data.{part}"):
        end = 4 + 2 * int(row[3], 16)
        pointers = [(row[at], row[at + 1]) for at in range(end + 1, end + 1 + 4 * int(row[end]), 4)]
        tables = [common, attested] if ANTONYM in dict(pointers) else [common]
        words = [word.partition("(")[0] for word in row[4:end:2]]
        words = [word for word in words if any(row[0] in table.get(word, ()) for table in tables)]
        senses[row[0]] = Sense([word for word in words if word.isalpha() and is_ordinary(word)], pointers)
    return senses


def words_under(senses: dict[str, Sense], offset: str, depth: int) -> set[str]:
    """Return a synset's words, with those of narrower synsets down to a depth."""
    below = [target for symbol, target in senses[offset].pointers if depth and symbol in NARROWER]
    narrower = {word for target in below for word in words_under(senses, target, depth - 1)}
    return set(senses[offset].words) | (narrower if len(narrower) <= MOST_NARROWER else set())


def lines(folder: Path, part: str) -> Iterator[str]:
    """Yield the table's line for each pair of antonyms in one part of speech."""
    senses, forms = read_senses(folder, part), defaultdict(list)
    for irregular, *bases in rows(folder / f"{part}.exc"):
        for base in bases:
            forms[base].append(irregular)

    def side(offset: str) -> set[str]:
        words = words_under(senses, offset, DEPTHS[part])
        words |= {form for word in words for form in forms[word] if form.isalpha()}
        if part == "adj":
            words |= {f"{word.removesuffix('e')}er" for word in senses[offset].words if len(word) <= 6}
        return set(map(stem, words))

    for offset, sense in senses.items():
        for symbol, target in sense.pointers:
            if symbol == ANTONYM and offset < target and target in senses:
                one, other = side(offset), side(target)
                if one - other and other - one:
                    yield f"{' '.join(sorted(one - other))} | {' '.join(sorted(other - one))}\n"


def business_lines() -> Iterator[str]:
    """Yield the table's line for each pair in `BUSINESS`."""
    for pair in BUSINESS:
        yield " | ".join(" ".join(sorted(set(map(stem, side.split())))) for side in pair) + "\n"


if __name__ == "__main__":
    table = {line for part in DEPTHS for line in lines(Path(sys.argv[1]), part)}
    table.update(business_lines())
    TABLE.write_text(HEADER + "".join(sorted(table)), "utf-8")
