"""What an event adds to a story that an earlier brief told."""

from collections.abc import Sequence

from rivalbrief.domain.news import Novelty, Stage
from rivalbrief.parsing.words import holds
from rivalbrief.stories.accounts import Account, Amount, agree, amounts_in, revises

PROGRESS: dict[Stage, int] = {"rumoured": 0, "denied": 1, "announced": 2, "completed": 3}


def novelty(account: Account, told: Sequence[Account]) -> Novelty | None:
    """`told` is the story so far, newest first. None if the account only repeats it."""
    event, stages = account.event, [each.event.stage for each in told]
    if _changes_a_figure(account, told):
        wording = " ".join(f"{each.title} {each.quote}" for each in event.evidence)
        return "correction" if holds(wording, "corrections") else "update"
    if event.stage == "denied" and "denied" not in stages:
        return "update" if stages[0] == "rumoured" else "correction"
    furthest = max(map(PROGRESS.__getitem__, stages))
    turns = account.turns.difference(*(each.turns for each in told))
    return "update" if turns or PROGRESS[event.stage] > furthest else None


def _changes_a_figure(account: Account, told: Sequence[Account]) -> bool:
    """Whether the leading amount is now another. A further detail, or a stale rumour, is no change."""
    known = {amount for each in told for amount in each.amounts}
    if PROGRESS[account.event.stage] < PROGRESS[told[0].event.stage] and account.event.stage == "rumoured":
        return False
    if account.event.type == "results" and not revises(account):
        return False  # each outlet picks its own figures from the same report
    for unit in {unit for unit, _ in known}:
        leading = _of(unit, amounts_in(account.event.headline)) or _of(unit, account.amounts)
        if leading and not any(agree(new, old) for new in leading for old in known):
            restated = any(agree(new, old) for new in account.amounts for old in known if old[0] == unit)
            if any(_comparable(new, old) for new in leading for old in known) and (
                not restated or revises(account)
            ):
                return True
    return False


def _of(unit: str, amounts: frozenset[Amount]) -> list[Amount]:
    return [amount for amount in amounts if amount[0] == unit]


def _comparable(new: Amount, old: Amount) -> bool:
    """A price per share is not a new value of the whole deal."""
    return new[0] == old[0] and abs(old[1]) / 20 <= abs(new[1]) <= abs(old[1]) * 20
