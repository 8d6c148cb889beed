"""Catches a claim that keeps a number or a name but drops the words that limit it."""

import re
from collections.abc import Sequence

from rivalbrief.text.quantities import Quantity, find_quantities
from rivalbrief.verify.premise import Objection
from rivalbrief.verify.tokens import CAPITALISED, phrases

CEILING = re.compile(rf"{phrases('ceiling').pattern}\s$", re.IGNORECASE)
REACHED = re.compile(rf"{phrases('moved').pattern}\sto\s$", re.IGNORECASE)
MOVED = re.compile(rf"{phrases('moved').pattern}\s(?:by\s)?$", re.IGNORECASE)
PART = phrases("part")
PART_OF = re.compile(rf"(?i:{PART.pattern})\s(?:in|of)\s({CAPITALISED})")
BOUGHT = re.compile(rf"(?i:{phrases('buying').pattern})\s({CAPITALISED})")
DROPPED = "drops the words that limit the source's number or deal"


def dropped_qualifier(claim: str, closest: Sequence[str]) -> Objection | None:
    """Catches "raises $50M" against "up to $50M", "rose 5%" against "rose to 5%", and a stake as all."""
    evidence = " ".join(closest)
    stated = find_quantities(evidence)
    for claimed in find_quantities(claim):
        same = [each for each in stated if claimed.unit and each.includes(claimed)]
        if same and all(_loses_limit(claimed, claim, each, evidence) for each in same):
            return Objection(DROPPED, claim[claimed.start : claimed.end])
    bought = {name.split()[0] for name in BOUGHT.findall(claim)}
    partly = {name.split()[0].rstrip(".") for name in PART_OF.findall(closest[0])}
    if not PART.search(claim) and (whole := {name.rstrip(".") for name in bought} & partly):
        return Objection(DROPPED, min(whole))
    return None


def _loses_limit(claimed: Quantity, claim: str, stated: Quantity, evidence: str) -> bool:
    now, was = claim[: claimed.start], evidence[: stated.start][-40:]
    if CEILING.search(was) and not CEILING.search(now):
        return True
    if claimed.kind != "percent":
        return False
    in_points = "percentage" in evidence[stated.start : stated.end] and "point" not in claim
    return in_points or bool(REACHED.search(was) and MOVED.search(now))
