"""Fits the projection that tells a headline's kind from its topic, on the invented `cases/kinds.toml`.

    python -m benchmarks.fit.kinds

It is a linear discriminant: it keeps the directions in which kinds differ, and shrinks those in which
headlines of one kind differ, such as their topics and the firms that they name.
"""

import random
import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy import linalg

from benchmarks.fit.articles import embedded
from rivalbrief.classify.features import path_of
from rivalbrief.classify.kinds import NAMELESS
from rivalbrief.models import Vectors
from rivalbrief.text.names import COMPANY

CASES = Path(__file__).parent.parent / "cases" / "kinds.toml"
# Each pattern is filled once after each of these, since any kind of story may be announced or launched.
OPENINGS = ("", "", "", "", "Acme announces ", "Acme launches ", "Acme: ", "Introducing ")
SHRINKAGE = 1.0  # of the spread within kinds, towards the same in all directions
UNCLEAR = 25  # the percentage of the headlines that are left shorter than 1
# Most moves are launches, and two unwanted ones must not stand for all, so their direction is shrunk too.
TOO_BROAD = "launch"


def headlines(
    patterns: Sequence[str], fillers: Mapping[str, Sequence[str]], chance: random.Random
) -> list[str]:
    """Fill the blanks of each pattern at random, several times over."""
    filled = []
    for pattern in patterns:
        for opening in OPENINGS:
            text = re.sub(r"\{(\w+)\}", lambda blank: chance.choice(fillers[blank[1]]), pattern)
            filled.append((text if COMPANY in text else opening + text).replace(COMPANY, NAMELESS))
    return filled


def discriminant(kinds: Sequence[Vectors], broad: Vectors) -> tuple[Vectors, Vectors]:
    """Return the centre and the projection for the embedded headlines of each kind, and of the broad one."""
    means = np.array([vectors.mean(axis=0) for vectors in kinds])
    centre = means.mean(axis=0)
    deviations = np.vstack([vectors - vectors.mean(axis=0) for vectors in kinds])
    within = deviations.T @ deviations / len(deviations)
    within += SHRINKAGE * within.trace() / len(within) * np.eye(len(within))
    within += np.outer(broad.mean(axis=0) - centre, broad.mean(axis=0) - centre)
    _, directions = linalg.eigh(np.cov(means.T), within)
    projection = directions[:, 1 - len(kinds) :]
    lengths = np.linalg.norm((np.vstack(kinds) - centre) @ projection, axis=1)
    return centre, projection / np.percentile(lengths, UNCLEAR)


def main() -> None:
    cases, chance = tomllib.loads(CASES.read_text("utf-8")), random.Random(0)
    kinds = {
        kind: embedded(headlines(patterns, cases["fillers"], chance), None)
        for kind, patterns in cases["kinds"].items()
    }
    broad = kinds.pop(TOO_BROAD)
    centre, projection = discriminant(list(kinds.values()), broad)
    np.savez_compressed(
        path_of("kinds"), centre=centre.astype(np.float16), projection=projection.astype(np.float16)
    )


if __name__ == "__main__":
    main()
