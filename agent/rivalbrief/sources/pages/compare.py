"""Compares two tables of prices by value."""

from collections import Counter
from collections.abc import Callable, Sequence

from rivalbrief.domain.prices import UNREAD, Offer

Pair = tuple[Offer | None, Offer | None]


def paired(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """Each new offer with the old one that it continues, if any, and then those that are gone."""
    left, partners = dict.fromkeys(old), dict[Offer, Offer]()
    kept = {offer.key[0] for offer in old} & {offer.key[0] for offer in new}

    def match(key: Callable[[Offer], object]) -> None:
        waiting = [offer for offer in new if offer not in partners]
        counts, found = Counter(map(key, [*left, *waiting])), {key(offer): offer for offer in left}
        for offer in waiting:
            if counts[key(offer)] == 2 and key(offer) in found:
                partners[offer] = found[key(offer)]
                del left[partners[offer]]

    match(lambda offer: (offer.key, offer.currency))
    match(lambda offer: offer.key)
    match(lambda offer: (offer.key[0], offer.amount))
    match(lambda offer: (offer.key[0], offer.period))
    match(lambda offer: offer.key[0])
    # A plan that was renamed.
    match(lambda offer: offer if offer.key[0] in kept else (offer.key[1:], offer.amount))
    return [(partners.get(offer), offer) for offer in new] + [(offer, None) for offer in left]


def price_moves(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """The pairs that differ, but for those that cannot be compared and plans with a price not read."""
    unread = {offer.key[0] for offer in (*old, *new) if offer.written == UNREAD}
    return [
        (before, after)
        for before, after in paired(old, new)
        if not (before and after and (same_price(before, after) or billed_otherwise(before, after)))
        and not any(offer and offer.key[0] in unread for offer in (before, after))
    ]


def billed_otherwise(before: Offer, after: Offer) -> bool:
    """As when a page opens on the other position of its switch. That shows no change of either price."""
    return {before.billing, after.billing} == {"monthly", "annually"} and before.amount != after.amount


def same_price(before: Offer, after: Offer) -> bool:
    """Terms that only one of them states are no difference."""
    terms = zip(before.key[1:], after.key[1:], strict=True)
    same_currency = before.currency == after.currency or before.written == after.written or not before.amount
    return before.amount == after.amount and same_currency and all(a == b for a, b in terms if a and b)
