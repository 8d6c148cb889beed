"""What an event adds to a story that an earlier brief told."""

from collections.abc import Sequence

from rivalbrief.domain.news import Novelty, Stage
from rivalbrief.stories.features import Amount, EventFeatures, agree, amounts_in, revises
from rivalbrief.text.words import holds

PROGRESS: dict[Stage, int] = {"rumoured": 0, "denied": 1, "announced": 2, "completed": 3}


def novelty(features: EventFeatures, told: Sequence[EventFeatures]) -> Novelty | None:
    """`told` is the story so far, newest first. None if the report only repeats it."""
    event, stages = features.event, [each.event.stage for each in told]
    if _changes_a_figure(features, told):
        wording = " ".join(f"{each.title} {each.quote}" for each in event.evidence)
        return "correction" if holds(wording, "corrections") else "update"
    if event.stage == "denied" and "denied" not in stages:
        return "update" if stages[0] == "rumoured" else "correction"
    furthest = max(map(PROGRESS.__getitem__, stages))
    turns = features.turns.difference(*(each.turns for each in told))
    return "update" if turns or PROGRESS[event.stage] > furthest else None


def _changes_a_figure(features: EventFeatures, told: Sequence[EventFeatures]) -> bool:
    """Whether the leading amount is now another. A further detail, or a stale rumour, is no change."""
    known = {amount for each in told for amount in each.amounts}
    if PROGRESS[features.event.stage] < PROGRESS[told[0].event.stage] and features.event.stage == "rumoured":
        return False
    if features.event.type == "results" and not revises(features):
        return False  # each outlet picks its own figures from the same report
    for unit in {unit for unit, _ in known}:
        leading = _of(unit, amounts_in(features.event.headline)) or _of(unit, features.amounts)
        if leading and not any(agree(new, old) for new in leading for old in known):
            restated = any(agree(new, old) for new in features.amounts for old in known if old[0] == unit)
            if any(_comparable(new, old) for new in leading for old in known) and (
                not restated or revises(features)
            ):
                return True
    return False


def _of(unit: str, amounts: frozenset[Amount]) -> list[Amount]:
    return [amount for amount in amounts if amount[0] == unit]


def _comparable(new: Amount, old: Amount) -> bool:
    """A price per share is not a new value of the whole deal."""
    return new[0] == old[0] and abs(old[1]) / 20 <= abs(new[1]) <= abs(old[1]) * 20
