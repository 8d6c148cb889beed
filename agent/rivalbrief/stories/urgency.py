"""Decides which moves cannot wait for the weekly brief, and which only retell an alert."""

from collections.abc import Collection, Sequence
from datetime import timedelta

from rivalbrief.classify.same_story import SameStory, new_turn
from rivalbrief.classify.statements import StatedAmount, amounts_in, unmatched
from rivalbrief.domain.news import MAJOR_WEIGHT, Event, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.store.alerts import LONGEST_WAIT, quotes_alike
from rivalbrief.stories.candidates import event_statement
from rivalbrief.stories.clustering import SAME
from rivalbrief.stories.novelty import LINKED, TURN

# The estimated weight from which a move is urgent, chosen on the b2b training weeks. See docs/benchmarks.md.
URGENT_TYPES: dict[EventType, tuple[float, str]] = {
    "pricing": (1.7, "a change in pricing"),
    "acquisition": (1.7, "a deal"),
    "incident": (1.8, "a serious outage or breach"),
}
PRICE_CHANGE = "a change on its pricing page"
TOP_STORY = "a story big enough to lead the weekly brief"
TURNED = "a new turn in a story that was sent earlier"
ONE_CHANGE = timedelta(14)  # within which a page and an article with the same prices tell of one change
ONE_INCIDENT = timedelta(3)  # within which a rival's incidents of one kind are taken for one


def why_urgent(event: Event, *, is_on_page: bool, follows: Event | None = None) -> str:
    """Return why a move cannot wait, in words for its readers, or "" if it can.

    `is_on_page` says that a watched page showed a change of price. `follows` is the sent alert whose
    story the move continues, if any.
    """
    if is_on_page:
        return PRICE_CHANGE
    if follows and (
        event.novelty == "correction" or event.stage == "denied" or follows.type == "acquisition"
    ):
        return TURNED
    weight = event.weight or 0
    if event.type in URGENT_TYPES and weight >= URGENT_TYPES[event.type][0]:
        return URGENT_TYPES[event.type][1]
    return TOP_STORY if weight >= MAJOR_WEIGHT and not event.is_minor else ""


def retells_alert(competitor: Competitor, event: Event, alerted: Sequence[Event], model: SameStory) -> bool:
    """Return whether a move tells a recent alert's story again, with no new stage, action or sum.

    The bar is lower than a brief's, where a wrong link hides news: here it only leaves it to the brief.
    Incidents go by their kind and day, since a company's notices all read alike, and nothing like the press.
    """
    if event.novelty == "correction":
        return False
    new, sums = event_statement(competitor, event), _sums(event.headline)
    for earlier in alerted:
        if earlier.is_page_change or abs(event.date - earlier.date) > LONGEST_WAIT:
            continue
        old, known = event_statement(competitor, earlier), _all_sums(earlier)
        if _is_one_notice(event, earlier):
            return True
        if event.type == earlier.type == "incident":
            kind = model.incident_kind(new)
            if (event.official and earlier.official) or kind != model.incident_kind(old):
                continue
            if kind and abs(event.date - earlier.date) <= ONE_INCIDENT:
                return True
        has_moved_on = event.stage != earlier.stage or (known and unmatched(sums, known))
        if not has_moved_on and model.same(old, new) >= SAME and new_turn(old, new) < TURN:
            return True
    return False


def retold_prices(article: Event, told: Sequence[Event]) -> Event | None:
    """Return the told change of price that an article only repeats: it has no sum that the change lacks.

    A page's change is worded by code, so it reads too little like an article for the usual comparison.
    """
    sums = _sums(article.headline) or _sums(article.evidence[0].quote)
    for earlier in _recent_pricing(article, told):
        if sums and earlier.is_page_change and not unmatched(sums, _all_sums(earlier)):
            return earlier
    return None


def announced_prices(change: Event, new_prices: Collection[float], told: Sequence[Event]) -> Event | None:
    """Return the told article that announced all the new prices of a page's change.

    An announcement accounts for one change only, so that a return to the old price is news.
    """
    for earlier in _recent_pricing(change, told):
        if any(quote.url == change.evidence[0].url for quote in earlier.quotes):
            return None
        if new_prices and {amount.value for amount in _all_sums(earlier)}.issuperset(new_prices):
            return earlier
    return None


def is_same_move(competitor: Competitor, move: Event, alerted: Event, model: SameStory) -> bool:
    """Return whether a weekly brief's move is one that was alerted, though other articles may head it."""
    if quotes_alike(move, alerted) or _is_one_notice(move, alerted):
        return True
    if move.is_page_change or alerted.is_page_change or move.stage != alerted.stage:
        return False
    return model.same(event_statement(competitor, alerted), event_statement(competitor, move)) >= LINKED


def _is_one_notice(one: Event, other: Event) -> bool:
    """Return whether two incidents quote one status notice, which may have been updated in between."""
    if not one.type == other.type == "incident" or abs(one.date - other.date) > ONE_INCIDENT:
        return False
    return not {quote.url for quote in one.quotes}.isdisjoint(quote.url for quote in other.quotes)


def _recent_pricing(event: Event, told: Sequence[Event]) -> list[Event]:
    return [old for old in told if old.type == "pricing" and abs(event.date - old.date) <= ONE_CHANGE]


def _all_sums(event: Event) -> frozenset[StatedAmount]:
    return _sums("\n".join([event.headline, *(evidence.quote for evidence in event.quotes)]))


def _sums(text: str) -> frozenset[StatedAmount]:
    return frozenset(amount for amount in amounts_in(text) if amount.is_money)
