"""Whether two accounts tell the same story."""

from rivalbrief.models.protocols import Embedder
from rivalbrief.stories.accounts import Account, agree

SAME = 0.7  # the likeness from which two accounts are one story
SHARED_NAME, SHARED_AMOUNT, OTHER_NAMES, OTHER_AMOUNTS, OTHER_TYPE = 0.3, 0.25, 0.45, 0.1, 0.15
UNRELATED = (
    "The bakery opens a second shop.",
    "A court fines the airline.",
    "Researchers publish a faster algorithm.",
    "The miner reports a quarterly loss.",
)


def likeness(one: Account, other: Account, embedder: Embedder | None) -> float:
    """How alike the wording is, moved by the names and amounts that the two share or dispute."""
    if one.event.type == other.event.type and _quotes(one) & _quotes(other) and not _disputed(one, other):
        return 1.0
    if _other_edition(one, other) or _other_page_change(one, other):
        return 0.0
    score = _wording(one, other, embedder)
    shared = (one.key_names & other.names) | (other.key_names & one.names)
    if _disputed(one, other):
        score -= OTHER_NAMES * (0.5 if shared else 1)
    elif shared:
        score += SHARED_NAME
    if any(agree(mine, theirs) for mine in one.amounts for theirs in other.amounts):
        score += SHARED_AMOUNT
    elif one.amounts and other.amounts:
        score -= OTHER_AMOUNTS
    types = {one.event.type, other.event.type}
    return score - OTHER_TYPE * (len(types - {"other"}) > 1) + 0.05 * (len(types) == 1)


def _quotes(account: Account) -> set[str]:
    return {each.quote for each in account.event.evidence}


def _disputed(one: Account, other: Account) -> bool:
    """Each headline names somebody or something of which the other's source knows nothing."""
    return bool(one.key_names - other.context and other.key_names - one.context)


def _other_edition(one: Account, other: Account) -> bool:
    """Version 2 is not version 3, nor the third quarter the fourth."""
    mine, theirs = one.editions - other.editions, other.editions - one.editions
    return bool({name for name, _ in mine} & {name for name, _ in theirs})


def _other_page_change(one: Account, other: Account) -> bool:
    """Code words every change of a watched page alike, and each is news of its own."""
    return "page-change" in one.event.checks and "page-change" in other.event.checks


def _wording(one: Account, other: Account, embedder: Embedder | None) -> float:
    """From about 0 for unrelated texts to 1, whichever model embeds them."""
    overlap = len(one.words & other.words) / max(1, len(one.words) * len(other.words)) ** 0.5
    if embedder is None:
        return min(1.0, 0.3 + overlap)
    vectors = embedder.embed([one.gist, other.gist, *UNRELATED])
    unrelated = vectors[2:] @ vectors[2:].T
    floor = float((unrelated.sum() - unrelated.trace()) / (unrelated.size - len(unrelated)))
    return (float(vectors[0] @ vectors[1]) - floor) / max(1 - floor, 1e-6)
