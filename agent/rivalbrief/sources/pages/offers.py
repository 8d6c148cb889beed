"""Reads a page into its lines, its offers and its plans' features. A price in doubt is left unread."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from rivalbrief.domain.figures import UNREAD, Offer, PlanFeatures
from rivalbrief.models.linear import Linear, read_model, softmax
from rivalbrief.sources.pages.blocks import Block, read_blocks
from rivalbrief.sources.pages.candidates import NAME_MODEL, PRICE_MODEL, Candidates, Link, Text, is_free
from rivalbrief.sources.pages.lines import Line, Outline
from rivalbrief.sources.pages.money import (
    CODES,
    MONEY,
    PEOPLE,
    SHARED_SIGNS,
    Terms,
    listed,
    read_money,
    read_terms,
    says,
    sums_in,
)
from rivalbrief.sources.pages.plan_features import read_features
from rivalbrief.sources.pages.small_print import code_beside, terms_of
from rivalbrief.sources.pages.stated import stated_prices
from rivalbrief.sources.pages.switch import OPPOSITE, Switch
from rivalbrief.text.words import any_of

MOST_LINES = 20_000
SMALLEST_CARD = 4  # blocks in a plan that has no amount and is like no other
# The probability that a price needs: if it is set like another plan's, as a rule, and if it is like none.
SURE_IN_A_ROW, SURE, SURE_ALONE = 0.35, 0.6, 0.8
SURE_IN_ITS_PLACE = 0.03  # and if it stands just where a card beside it has its price
PAGE_CURRENCY = re.compile(
    rf"(?i:prices?|amounts?|billed)\b[^.]{{0,40}} in [^.]{{0,25}}?\b({any_of(CODES)})\b"
)
POINT_BEFORE_THREE = re.compile(r"(?<![\d,.])[1-9]\d{0,2}\.\d{3}(?![\d,.])")


class Reading(NamedTuple):
    """A page's text, and the plans in it."""

    blocks: list[Block]
    """The page's lines, with their elements."""
    spans: dict[Any, range]
    """The positions of the blocks within each element."""
    lines: list[Line]
    table: list[Offer]
    features: list[PlanFeatures]


class Found(NamedTuple):
    """An offer, with the texts that are its price and its plan's name."""

    offer: Offer
    price: Text
    name: Text


def read_candidates(tree: Any) -> tuple[Candidates, Switch]:
    """Find a page's possible prices and its billing switch. Raises ValueError if the page is too long."""
    title = " ".join(tree.xpath("/html/head/title//text() | (//h1)[1]//text()"))
    switch = Switch(tree)
    blocks = read_blocks(tree, switch)
    if len(blocks) > MOST_LINES:
        raise ValueError(f"it has more than the limit of {MOST_LINES:,} lines")
    return Candidates(Outline(blocks), says(title, listed("pricing"))), switch


def read_page(tree: Any, models: Sequence[Linear] = ()) -> Reading:
    """Read a page's lines and plans, rewriting its tree. Raises ValueError if the page is too long.

    `models` are the models of names and of prices, if not the shipped ones.
    """
    stated = stated_prices(tree)
    candidates, switch = read_candidates(tree)
    outline = candidates.outline
    codes = {code for block in outline.blocks for code in PAGE_CURRENCY.findall(block.text)}
    currency = codes.pop() if len(codes) == 1 else ""
    found = list(
        _offers(candidates, switch, currency, models or [*map(read_model, (NAME_MODEL, PRICE_MODEL))])
    )
    found = _with_sections(_with_implied_terms(_shown(_with_billing(found, switch), switch)), outline)
    cards = {name.at: (offer.plan, _card(outline, name, price, found)) for offer, price, name in found}
    labels = outline.labels({at: card for at, card in cards.items() if outline.cells[at] is None})
    offers = {price.at: offer for offer, price, _ in reversed(found)}
    blocks, lines = [], []
    for block, span in outline.lines():
        blocks.append(block)
        offer = next((offers[at] for at in span if at in offers), None)
        lines.append(
            Line(block.text, labels[span.start], *((offer.plan, offer.billing) if offer else ("", "")))
        )
    table = [entry.offer for entry in _settled(found, switch)]
    if candidates.about_prices and not any(offer.amount for offer in table):
        unshown = dict(_unshown(stated, lines))
        lines += [Line(text, offer.plan, offer.plan) for offer, text in unshown.items()]
        table = [*unshown, *(offer for offer in table if all(offer.plan != other.plan for other in unshown))]
    return Reading(blocks, Outline(blocks).spans, lines, table, read_features(outline, cards, set(offers)))


def _offers(
    candidates: Candidates, switch: Switch, currency: str, models: Sequence[Linear]
) -> Iterator[Found]:
    """Yield an offer for each candidate that the models take for a plan's price, unread if it is in doubt."""
    for (price, name, _), verdict in _accepted(candidates, switch, models):
        if not MONEY.match(price.text):
            offer = Offer(plan=name.text, amount=0 if is_free(price.text) else None, written=price.text)
        elif verdict["unclear"] > verdict["price"] / 2 or _is_ambiguous(price, candidates, switch):
            offer = _unread(name.text)
        else:
            terms, starting = terms_of(price, name, candidates.outline, switch)
            named = code_beside(price, candidates.outline) or currency
            offer = _offer(name.text, price.text, terms, starting, named)
        yield Found(offer, price, name)


def _accepted(
    candidates: Candidates, switch: Switch, models: Sequence[Linear]
) -> Iterator[tuple[Link, dict[str, float]]]:
    """Yield the links that are likely enough to be a plan and its price, each with the model's verdict.

    Plans come in rows of like cards, so the plans that are sure vouch for those that are set like them.
    A sure price in one position of the switch vouches likewise for the amount beside it in the other.
    """
    links, outline, styles = candidates.links(models[0]), candidates.outline, candidates.styles
    verdicts = [softmax(models[1].scores(features)) for features in candidates.price_features(links)]

    sure: dict[object, set[Text]] = defaultdict(set)
    for (price, name, certainty), verdict in zip(links, verdicts, strict=True):
        likelihood = min(certainty, verdict["price"]) if MONEY.match(price.text) else 0
        if likelihood > SURE:
            sure[_place(price, name, outline)].add(name)
            for beside in (price.at - 1, price.at + 1):
                sure[beside, OPPOSITE.get(switch.view(price.element).billing)].add(name)
        if likelihood > SURE_ALONE:
            sure[styles[name.at][:-1]].add(name)
            sure[styles[name.at], styles[price.at]].add(name)
    has_sure_plans = any(styles[name.at][:-1] in sure for _, name, _ in links)
    for link, verdict in zip(links, verdicts, strict=True):
        price, name, certainty = link
        is_word = not MONEY.match(price.text)
        named_alike = sure[styles[name.at][:-1]] - {name}
        is_bare = len(outline.spans[outline.common_holder(name.at, price.at)]) < SMALLEST_CARD
        is_alone = not named_alike and outline.card_of(name.at) is None
        if name.text.endswith("?") or name.text.casefold() in listed("pricing"):
            continue  # a question, or the page's title
        if is_word and is_bare and is_alone and not is_free(price.text):
            continue  # a heading and a button, as at the foot of many pages
        is_other_position = price.start < 3 and name in sure[price.at, switch.view(price.element).billing]
        if (
            not is_word
            and certainty > SURE
            and (is_other_position or sure[_place(price, name, outline)] - {name})
        ):
            needed = SURE_IN_ITS_PLACE
        elif sure[styles[name.at], styles[price.at]] - {name}:
            needed = SURE_IN_A_ROW
        else:
            needed = SURE_ALONE if (is_word or has_sure_plans) and not named_alike else SURE
        if certainty >= (SURE_IN_A_ROW if named_alike else SURE) and 1 - verdict["no"] >= needed:
            yield link, verdict


def _place(price: Text, name: Text, outline: Outline) -> object:
    """Return a key that is equal for prices in the same place on cards that stand side by side."""
    card = outline.card_of(price.at)
    if card is None or name.at not in outline.spans[card]:
        return price
    return card.getparent(), outline.looks[name.at], outline.looks[price.at], price.at - name.at, price.start


def _is_ambiguous(price: Text, candidates: Candidates, switch: Switch) -> bool:
    """Return whether an amount is a placeholder like "$00", or comes with stray digits or a second sum."""
    outline = candidates.outline
    text = outline.blocks[price.at].text
    lead, rest = text[: price.start].rstrip(), text[price.start + len(price.text) :]
    if re.match(r"\D*00", price.text) or re.fullmatch(r" \d+", rest):
        return True
    if MONEY.fullmatch(lead) or (not lead and MONEY.fullmatch(rest.strip())):
        return len(set(sums_in(text))) > 1
    if (
        text != price.text
        or outline.cells[price.at] is not None
        or candidates.grid_head(price.at) is not None
    ):
        return False
    return any(
        MONEY.fullmatch(other.text)
        and sums_in(other.text) != sums_in(text)
        and switch.view(other.runs[0].element) == switch.view(price.element)
        for other in outline.blocks[max(price.at - 1, 0) : price.at + 2]
    )


def _offer(plan: str, written: str, terms: Terms, starting: bool, named_currency: str) -> Offer:
    """Build an offer from an amount as written. It is marked unread if the amount is ambiguous."""
    if not (money := read_money(written)):
        return _unread(plan)
    amount, currency = money
    if named_currency in SHARED_SIGNS.get(currency, ()):
        currency = named_currency
    currency = "USD" if currency == "$" else currency
    if POINT_BEFORE_THREE.search(written):  # "1.250" is either 1250 or 1¼
        by_use = bool(terms.unit) and terms.period not in ("month", "year")
        if by_use != (currency in ("USD", "GBP")):
            return _unread(plan)
        amount = round(amount / 1000, 3) if by_use else amount
    written = f"from {written}" if starting else written
    return Offer(plan=plan, amount=amount, currency=currency, written=written, **terms._asdict())


def _unread(plan: str) -> Offer:
    return Offer(plan=plan, amount=None, written=UNREAD)


def _changed(found: Found, **fields: object) -> Found:
    return found._replace(offer=found.offer.model_copy(update=fields))


def _shown(found: list[Found], switch: Switch) -> list[Found]:
    """Drop hidden prices, but for those in a position of the switch or in another tab.

    A hidden position may be stale, so it counts only if its plan's shown price was read.
    If every price is hidden, a script reveals the whole page, and those that show with their names are kept.
    """
    visible = {
        (offer.plan, offer.amount) for offer, price, _ in found if not switch.view(price.element).hidden
    }

    priced = {plan for plan, amount in visible if amount}

    def is_shown(offer: Offer, price: Text, name: Text) -> bool:
        billing, hidden = switch.view(price.element)
        if not hidden or (offer.plan, offer.amount) in visible:  # a hidden copy may wait for a script
            return not hidden
        is_plan_hidden = offer.plan not in dict(visible) and switch.view(name.element).hidden
        if billing and offer.billing:
            return offer.plan in priced or is_plan_hidden
        return is_plan_hidden and bool(not visible or price.element.xpath("ancestor::*[@role='tabpanel']"))

    return [entry for entry in found if is_shown(*entry)]


def _with_billing(found: list[Found], switch: Switch) -> list[Found]:
    """Give prices the switch's billing: by the markup if it names both positions, or else as selected."""
    positions = [switch.view(price.element).billing if offer.amount else "" for offer, price, _ in found]
    if not set(OPPOSITE) <= set(positions):
        shown = [
            offer
            for offer, price, _ in found
            if offer.amount and offer.period == "month" and not switch.view(price.element).hidden
        ]
        # Where a plan shows two such amounts, a style sheet hides one, and either may be the selected one.
        unbilled = {(offer.key, offer.currency, offer.amount) for offer in shown if not offer.billing}
        is_clear = len(unbilled) == len({priced[:2] for priced in unbilled})
        positions = [switch.selected if is_clear and entry.offer in shown else "" for entry in found]
    return [
        _changed(entry, billing=entry.offer.billing or position)
        for entry, position in zip(found, positions, strict=True)
    ]


def _with_implied_terms(found: list[Found]) -> list[Found]:
    """Complete offers' terms from their plan's price by the month.

    Beside "$12 per seat per month", "$120 billed annually" pays for a seat too, and for a year.
    """
    monthly = {
        offer.plan: offer for offer, _, _ in reversed(found) if offer.period == "month" and offer.amount
    }

    def completed(entry: Found) -> Found:
        offer, first = entry.offer, monthly.get(entry.offer.plan)
        if offer.billing == "monthly" and not offer.period and offer.unit in ("", *PEOPLE):
            offer = (entry := _changed(entry, period="month")).offer
        if not (first and first.amount and offer.amount and offer.billing) or offer is first:
            return entry
        months, period = offer.amount / first.amount, offer.period
        if offer.billing == "annually" and not period:
            period = "year" if 6 <= months <= 13 else "month" if months <= 1 else ""
        comparable = 0.5 < months / (12 if period == "year" else 1) < 2
        return _changed(entry, period=period, unit=offer.unit or (first.unit if comparable else ""))

    return list(map(completed, found))


def _with_sections(found: list[Found], outline: Outline) -> list[Found]:
    """Put a section's heading before its plans' names, if two sections price one name differently."""
    headings = outline.labels({})
    for _, _, name in found:  # as with "Input" in the card of each of several models
        around = (outline.spans[held] for held in outline.holders[name.at][:-2] if outline.like_cards(held))
        title = next(
            (outline.blocks[span.start] for span in around if outline.blocks[span.start].level), None
        )
        if title and title is not outline.blocks[name.at]:
            headings[name.at] = title.text
    amounts: dict[object, dict[str, float]] = defaultdict(dict)
    for offer, _, name in found:
        if offer.amount and 0 < len(headings[name.at].split()) <= 3:
            amounts[offer.key, offer.currency].setdefault(headings[name.at], offer.amount)
    apart = {heading for priced in amounts.values() if len(set(priced.values())) > 1 for heading in priced}
    return [
        _changed(entry, plan=f"{heading}, {entry.offer.plan}")
        if (heading := headings[entry.name.at]) in apart
        else entry
        for entry in found
    ]


def _card(outline: Outline, name: Text, price: Text, found: list[Found]) -> Any:
    """Return the largest element around a plan's name and price with no other plan and no main heading."""
    card = outline.common_holder(name.at, price.at)
    others = [other.at for _, _, other in found if other.at != name.at]
    for holder in card.iterancestors():
        span = outline.spans[holder]
        if span.start < outline.spans[card].start - 2 or any(at in span for at in others) or not others:
            break
        card = holder
    return card


def _settled(found: list[Found], switch: Switch) -> list[Found]:
    """Merge repeated prices, and leave a plan's price unread where two amounts have the same terms.

    Words such as "Contact sales" count only for a plan with no amount, and "Free" comes before them.
    """
    plans: dict[str, list[Found]] = defaultdict(list)
    for entry in found:
        plans[entry.offer.plan.casefold()].append(entry)
    # Several plans at zero, and none above it, are placeholders that a script would fill in.
    zeros = [plan for plan, entries in plans.items() if any(entry.offer.currency for entry in entries)]
    if len(zeros) > 1 and not any(entry.offer.amount for entry in found):
        return [entries[0]._replace(offer=_unread(entries[0].offer.plan)) for entries in plans.values()]
    kept = []
    for entries in plans.values():
        groups: dict[object, list[Found]] = defaultdict(list)
        paid = [entry for entry in entries if entry.offer.amount]
        for entry in paid or [entry for entry in entries if entry.offer.currency][:1]:
            groups[entry.offer.key, entry.offer.currency].append(entry)
        firsts = [group[0] for group in groups.values()]
        # Under a switch, a second card of the same name is its other position.
        if any(
            other.offer.amount != first.offer.amount and (other.name == first.name or not switch.exists)
            for first, *others in groups.values()
            for other in others
        ):
            kept.append(firsts[0]._replace(offer=_unread(firsts[0].offer.plan)))
        else:
            kept += [
                first for first in firsts if not any(_says_more(other.offer, first.offer) for other in paid)
            ]
        if not groups:
            kept.append(
                min(entries, key=lambda entry: (entry.offer.amount is None, entry.offer.written != UNREAD))
            )
    return sorted(kept, key=lambda entry: (entry.price.at, entry.price.start))


def _says_more(offer: Offer, other: Offer) -> bool:
    """Return whether an offer has another's amount and all of its terms, and further terms too."""
    agrees = all(term in ("", own) for own, term in zip(offer.key, other.key, strict=True))
    return agrees and offer.amount == other.amount and offer.key != other.key


def _unshown(stated: list[tuple[str, str]], lines: list[Line]) -> Iterator[tuple[Offer, str]]:
    """Yield each price stated for machines, with its words. They go stale, so the text must not differ."""
    shown = {money.amount for line in lines for money in sums_in(line.text)} - {0}
    for plan, text in stated:
        if (amount := MONEY.search(text)) and sum(plan == other for other, _ in stated) <= 2:
            offer = _offer(plan, amount[0], read_terms(text[amount.end() :]), text.startswith("from"), "")
            if not shown or offer.amount in shown:
                yield offer, text
