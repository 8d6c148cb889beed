"""Whether two reports tell the same story."""

from datetime import timedelta

from rivalbrief.domain.news import EventType
from rivalbrief.models.protocols import Embedder
from rivalbrief.stories.features import EventFeatures, agree, revises
from rivalbrief.text.hosts import host_of
from rivalbrief.text.words import holds

SAME = 0.7  # the likeness from which two reports are one story
SHARED_NAME, SHARED_AMOUNT, SAME_TYPE = 0.3, 0.25, 0.08
OTHER_NAMES, OTHER_AMOUNTS, OTHER_TYPE, OTHER_POST = 0.45, 0.13, 0.22, 0.42
OTHER_ORDER = 0.45
# A company seldom has two of these within days, however differently they are worded.
SELDOM_TWICE: dict[EventType, float] = {"workforce": 0.25, "incident": 0.15, "funding": 0.1, "results": 0.1}
SAME_CHIEF = 0.35
WITHIN_DAYS = timedelta(days=10)
TOLD_BY_NAME = ("acquisition", "partnership", "customer", "leadership", "expansion")
UNRELATED = (
    "The bakery opens a second shop.",
    "A court fines the airline.",
    "Researchers publish a faster algorithm.",
    "The miner reports a quarterly loss.",
)


def likeness(one: EventFeatures, other: EventFeatures, embedder: Embedder | None) -> float:
    """How alike the wording is, moved by the names and amounts that the two share or dispute."""
    if _other_page_change(one, other):
        return 0.0
    types = {one.event.type, other.event.type}
    if len(types) == 1 and _quotes(one) & _quotes(other) and not all(_strangers(one, other)):
        return 1.0
    if _other_edition(one, other) or _other_direction(one, other):
        return 0.0
    score = _wording(one, other, embedder) + _by_names(one, other)
    if any(agree(mine, theirs) for mine in one.amounts for theirs in other.amounts):
        return score + SHARED_AMOUNT + _by_rarity(one, other)
    score -= OTHER_POST * (_other_post(one, other) or _other_product(one, other))
    disputed = {unit for unit, _ in one.amounts} & {unit for unit, _ in other.amounts}
    if disputed and types == {"customer"} and not revises(one) and not revises(other):
        score -= OTHER_ORDER
    elif disputed and types != {"results"} and not one.names & other.names:
        score -= OTHER_AMOUNTS
    else:
        score += _by_rarity(one, other)
    return score + (SAME_TYPE if len(types) == 1 else 0 if "other" in types else -OTHER_TYPE)


def _by_names(one: EventFeatures, other: EventFeatures) -> float:
    shared = (one.key_names & other.names) | (other.key_names & one.names)
    strangers = _strangers(one, other)
    if all(strangers):
        return -OTHER_NAMES * (0.4 if shared else 1)
    if any(strangers) and not shared and one.event.type == other.event.type in TOLD_BY_NAME:
        return -OTHER_NAMES * 0.7
    # A company has one story with each partner or hire, but many with each of its products.
    weight = SHARED_NAME * (1 if one.event.type == other.event.type != "product" else 0.4)
    return weight * bool(shared) - OTHER_NAMES * 0.15 * min(2, sum(map(len, strangers)))


def _by_rarity(one: EventFeatures, other: EventFeatures) -> float:
    first, second = one.event, other.event
    if (
        first.type != second.type
        or abs(first.date - second.date) > WITHIN_DAYS
        or all(_strangers(one, other))
    ):
        return 0.0
    if (
        first.type == "leadership"
        and holds(first.headline, "top_posts")
        and holds(second.headline, "top_posts")
    ):
        return SAME_CHIEF
    return SELDOM_TWICE.get(first.type, 0.0)


def _quotes(features: EventFeatures) -> set[str]:
    return {each.quote for each in features.event.evidence}


def _strangers(one: EventFeatures, other: EventFeatures) -> tuple[frozenset[str], frozenset[str]]:
    """The names in each headline of which the other's source knows nothing."""
    return one.key_names - other.context, other.key_names - one.context


def _other_edition(one: EventFeatures, other: EventFeatures) -> bool:
    """Version 2 is not version 3, nor the third quarter the fourth."""
    mine, theirs = one.editions - other.editions, other.editions - one.editions
    return bool({name for name, _ in mine} & {name for name, _ in theirs})


def _other_direction(one: EventFeatures, other: EventFeatures) -> bool:
    """A price rise is not a price cut."""
    if not one.event.type == other.event.type == "pricing":
        return False
    moves = {
        (holds(each.event.headline, "rises"), holds(each.event.headline, "falls")) for each in (one, other)
    }
    return moves == {(True, False), (False, True)}


def _other_post(one: EventFeatures, other: EventFeatures) -> bool:
    """A company does not announce the same thing twice on its own site."""
    first, second = one.event.evidence[0], other.event.evidence[0]
    same_site = (one.own or other.own) and host_of(first.url) == host_of(second.url)
    return same_site and first.url != second.url and one.event.stage == other.event.stage


def _other_product(one: EventFeatures, other: EventFeatures) -> bool:
    """One brand carries many products: "Lumen Voice" is not "Lumen Search"."""
    if not {one.event.type, other.event.type} <= {"product", "other"}:
        return False
    mine = {first for first, second in one.pairs if second not in other.context}
    theirs = {first for first, second in other.pairs if second not in one.context}
    return bool(mine & theirs & (one.names | other.names))


def _other_page_change(one: EventFeatures, other: EventFeatures) -> bool:
    """Code words every change of a watched page alike, and each is news of its own."""
    changes = "page-change" in one.event.checks and "page-change" in other.event.checks
    return changes and one.event.id != other.event.id


def _wording(one: EventFeatures, other: EventFeatures, embedder: Embedder | None) -> float:
    """From about 0 for unrelated texts to 1, whichever model embeds them."""
    overlap = len(one.words & other.words) / max(1, len(one.words) * len(other.words)) ** 0.5
    if embedder is None:
        return min(1.0, 0.3 + overlap)
    vectors = embedder.embed([one.gist, other.gist, *UNRELATED])
    unrelated = vectors[2:] @ vectors[2:].T
    floor = float((unrelated.sum() - unrelated.trace()) / (unrelated.size - len(unrelated)))
    return (float(vectors[0] @ vectors[1]) - floor) / max(1 - floor, 1e-6)
