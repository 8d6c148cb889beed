"""Works out which prices and features changed between two snapshots of a pricing page.

Two readings of one page can differ: by an earlier release, a refitted model, a chat model or a browser. So a
difference between two tables counts only where the page's own words bear it out.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf, isclose

from rivalbrief.domain.figures import UNREAD, Offer, PlanFeatures
from rivalbrief.sources.pages.history import IN_BROWSER, History
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import MONEY, read_terms, sums_in
from rivalbrief.sources.pages.page import Page, tokens
from rivalbrief.text.words import words_in

Pair = tuple[Offer | None, Offer | None]
"""An old offer and the new one that continues it. One of them is None if the plan came or went."""

CARD_LINES = 12  # a plan's price comes within this many lines of its name


def paired(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """Pair each new offer with the old one that it continues, if any, and then list the offers that went."""
    unmatched, partners = dict.fromkeys(old), dict[Offer, Offer]()
    kept = {offer.key[0] for offer in old} & {offer.key[0] for offer in new}

    def match(key: Callable[[Offer], object]) -> None:
        waiting = [offer for offer in new if offer not in partners]
        counts, found = Counter(map(key, [*unmatched, *waiting])), {key(offer): offer for offer in unmatched}
        for offer in waiting:
            if counts[key(offer)] == 2 and key(offer) in found:
                partners[offer] = found[key(offer)]
                del unmatched[partners[offer]]

    match(lambda offer: (offer.key, offer.currency))
    match(lambda offer: (offer.key[0], offer.amount))
    match(lambda offer: (offer.key[0], offer.period, offer.billing))
    match(lambda offer: (offer.key[0], offer.period))
    match(lambda offer: offer.key[0])
    match(lambda offer: offer if offer.key[0] in kept else (_name(offer.plan), offer.key[1:]))
    # A plan that was renamed.
    match(lambda offer: offer if offer.key[0] in kept else (offer.key[1:], offer.amount))
    return [(partners.get(offer), offer) for offer in new] + [(offer, None) for offer in unmatched]


def same_price(before: Offer, after: Offer) -> bool:
    """Return whether two offers cost the same, as $20 a month and $240 a year do."""
    if not (before.amount and after.amount):
        return before.amount == after.amount
    if before.currency != after.currency and before.written != after.written:
        return False
    if {before.period, after.period} == {"month", "year"}:
        by_month, by_year = (before, after) if before.period == "month" else (after, before)
        return isclose(12 * (by_month.amount or 0), by_year.amount or 0, abs_tol=0.1)
    terms = zip(before.key[1:3], after.key[1:3], strict=True)
    return before.amount == after.amount and all(old == new for old, new in terms if old and new)


def price_moves(old: Sequence[Offer], new: Sequence[Offer]) -> list[Pair]:
    """Return the old and new offer for each price that changed, and each plan that came or went.

    A price is compared only with one on the same billing. A billing that one table lacks is unknown.
    """
    unread = {offer.key[0] for offer in (*old, *new) if offer.written == UNREAD}
    pairs = paired(old, new)
    settled = unread | {offer.key[0] for pair in pairs if all(pair) for offer in pair if offer}
    settled |= {offer.key[0] for offer in old} & {offer.key[0] for offer in new}
    moves: list[Pair] = []
    for before, after in pairs:
        if before and after:
            if before.key[0] not in unread and before.amount != after.amount and _comparable(before, after):
                moves.append((before, after))
        elif (offer := before or after) and offer.key[0] not in settled:
            settled.add(offer.key[0])
            moves.append((before, after))
    return sorted(moves, key=lambda move: not all(move))


def passages(lines: Sequence[Line], plans: Iterable[str]) -> dict[str, list[str]]:
    """Return the lines that stand with each plan: those under it, and those from its name to the next."""
    names = {plan: _name(plan) for plan in plans}
    found: dict[str, list[str]] = {name: [] for name in names.values()}
    current, start = "", 0
    for at, line in enumerate(lines):
        words = words_in(MONEY.split(line.text)[0])
        openings = (" ".join(words[:size]) for size in range(len(words), max(len(words) - 3, 0), -1))
        if named := next((name for name in openings if name in found), ""):
            current, start = named, at
        owners = [_name(line.plan), named, _name(line.label), current if at - start <= CARD_LINES else ""]
        if owner := next((owner for owner in owners if owner in found), ""):
            found[owner].append(line.text)
    return {plan: found[name] for plan, name in names.items()}


def amounts_in(texts: Iterable[str]) -> list[float]:
    """Return the distinct amounts of money in some lines, in order."""
    return list(dict.fromkeys(money.amount for text in texts for money in sums_in(text)))


class Comparison:
    """The last snapshot of a page beside today's, with the words that stood and stand with each plan."""

    def __init__(self, old: History, new: Page) -> None:
        self.old, self.new = old, new
        self.same_reader = old.reader == new.reader
        plans = [offer.plan for offer in (*old.offers, *new.offers)]
        self.before, self.after = passages(old.lines, plans), passages(new.lines, plans)
        old_lines, new_lines = (tokens(line.text for line in side.lines) for side in (old, new))
        old_words, new_words = set(old.words.split()) or old_lines, set(new.words.split())
        if old.was_rendered and new.reader.endswith(IN_BROWSER):
            old_words, new_words = old_words | old_lines, new_words | new_lines
        self.gone, self.come = old_words - new_words - new_lines, new_words - old_words - old_lines

    def prices(self) -> list[Pair]:
        """Return the price changes that the page's words bear out."""
        moves = [move for move in price_moves(self.old.offers, self.new.offers) if self._is_borne_out(*move)]
        pairs = paired(self.old.offers, self.new.offers)
        settled = [after for before, after in pairs if before and after and same_price(before, after)]
        settled += [after for _, after in moves if after]
        recovered = [(self._earlier(offer), offer) for offer in self.new.offers if offer not in settled]
        return [*(move for move in recovered if move[0] and self._is_borne_out(*move)), *moves]

    def features(self) -> Iterator[tuple[str, Offer, Offer]]:
        """Yield each feature whose cheapest plan changed, with that plan's offer before and after."""
        offers = {offer.plan: offer for offer in reversed(self.new.offers) if offer.written != UNREAD}
        in_order = sorted(offers.values(), key=monthly_cost)
        old, new = self.old.features, tuple(self.new.features)
        if not self.same_reader:
            old, new = (
                tuple(PlanFeatures(plan=plan, included=tuple(texts)) for plan, texts in side.items() if texts)
                for side in (self.before, self.after)
            )
        plans = {plan.plan for plan in old} & {plan.plan for plan in new}
        was, now = _cheapest_with(old, in_order), _cheapest_with(new, in_order)
        counts = [Counter(line.text for line in side.lines) for side in (self.old, self.new)]
        listed = {feature for plan in self.new.features for feature in plan.included}
        for feature, after in now.items():
            before = was.get(feature, after)
            is_shown = self.same_reader or counts[0][feature] != counts[1][feature]
            if before != after and {before.plan, after.plan} <= plans and feature in listed and is_shown:
                yield feature, before, after

    def spread_features(self) -> Iterator[tuple[str, str]]:
        """Yield each plan with a feature newly listed for it that the page already had for another."""
        old = {plan.plan: plan.included for plan in self.old.features if self.same_reader}
        moved = {feature for feature, _, _ in self.features()}
        before, after = (Counter(line.text for line in side.lines) for side in (self.old, self.new))
        for plan in self.new.features:
            if plan.plan in old and not plan.builds_on:
                gained = (feature for feature in plan.included if feature not in {*old[plan.plan], *moved})
                yield from (
                    (plan.plan, feature) for feature in gained if 0 < before[feature] < after[feature]
                )

    def _is_borne_out(self, before: Offer | None, after: Offer | None) -> bool:
        """Return whether the words beside a plan changed as its two offers say."""
        if before and after:
            old_texts, new_texts = self.before[before.plan], self.after[after.plan]
            went = stands_in(before, old_texts) and not stands_in(before, new_texts)
            came = stands_in(after, new_texts) and not stands_in(after, old_texts)
            is_in_html = bool(tokens([before.written, after.written]) & (self.gone | self.come))
            is_shown = (went or came) if self.same_reader else (went and came and is_in_html)
            return is_shown and not self._is_annual_saving(before, after)
        if before:
            is_gone = tokens([before.plan, before.written]) & self.gone
            return bool(self.new.offers and is_gone) and not self.after[before.plan]
        assert after
        old_texts = [line.text for line in self.old.lines]
        is_new = tokens([after.plan, after.written]) & self.come
        was_unread = bool(self.before[after.plan]) or not amounts_in(old_texts)
        return not was_unread and bool(self.same_reader or (is_new and not stands_in(after, old_texts)))

    def _is_annual_saving(self, before: Offer, after: Offer) -> bool:
        """Return whether two prices of unknown billing differ by the saving that the page's switch offers."""
        if not (before.amount and after.amount and self.new.has_switch) or after.billing:
            return False
        saving = 100 - 100 * min(before.amount, after.amount) / max(before.amount, after.amount)
        return any(abs(saving - int(stated)) < 2 for stated in re.findall(r"\b(\d\d) ?%", self.new.captions))

    def _earlier(self, offer: Offer) -> Offer | None:
        """Return an offer with the amount that stood in its place, if nothing else about the price changed.

        This finds a change where the last snapshot's reader missed the plan, or read its terms otherwise.
        """
        before, after = self.before[offer.plan], self.after[offer.plan]
        old, new = amounts_in(before), amounts_in(after)
        if offer.amount not in new or len(old) != len(new) or _terms(before) != _terms(after):
            return None
        amount = old[new.index(offer.amount)]
        line = next(text for text in before if amount in amounts_in([text]))
        written = next(written for written in MONEY.findall(line) if amounts_in([written]) == [amount])
        billings = {known.billing for known in self.old.offers if known.amount == amount} - {""}
        is_switched = bool(offer.billing and billings) and offer.billing not in billings
        is_reworded = not tokens([MONEY.sub("", line)]) <= tokens([offer.plan, *after])
        if amount in new or is_switched or is_reworded or sums_in(written)[0].currency != offer.currency:
            return None
        if not amount:
            return None  # a zero that was not read as a price was a placeholder
        if not self.same_reader and offer.amount not in self.new.plain_amounts:
            return None  # it has raised cents or a footnote, which the earlier reader may have misread
        lead = "from " if offer.starting else ""
        return offer.model_copy(update={"amount": amount, "written": lead + written})


def _name(plan: str) -> str:
    """Return the words of a plan's own name, without any heading that a reader put before it."""
    return " ".join(words_in(plan.rpartition(", ")[2]))


def _comparable(before: Offer, after: Offer) -> bool:
    """Return whether two offers of a plan are in one currency, for one period and on one billing."""
    if not (before.amount and after.amount):
        return True
    return (before.currency, before.period, before.billing) == (after.currency, after.period, after.billing)


def stands_in(offer: Offer, texts: Sequence[str]) -> bool:
    """Return whether the lines show an offer's amount, or the words that stand in its place."""
    if offer.amount or MONEY.search(offer.written):
        return offer.amount in amounts_in(texts)
    end = (
        "$" if offer.amount == 0 else r"(?!\w)"
    )  # a button may follow "Contact us", but "Free trial" is no price
    return any(re.search(rf"(?:^|[:|] ){re.escape(offer.written)}{end}", text, re.I) for text in texts)


def _terms(texts: Sequence[str]) -> set[str]:
    """Return the periods and billings that some lines name."""
    return {term for terms in map(read_terms, texts) for term in (terms.period, terms.billing)}


def monthly_cost(offer: Offer) -> float:
    """Return what an offer costs by the month. One that names no price is the dearest."""
    return inf if offer.amount is None else offer.amount / (12 if offer.period == "year" else 1)


def _cheapest_with(plans: Sequence[PlanFeatures], in_order: Sequence[Offer]) -> dict[str, Offer]:
    """Map each feature to the offer of the cheapest plan that includes it."""
    included = {plan.plan: plan.included for plan in plans}
    return {feature: offer for offer in reversed(in_order) for feature in included.get(offer.plan, ())}
