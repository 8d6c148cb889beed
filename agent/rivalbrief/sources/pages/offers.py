"""Builds a pricing page's table of offers from its lines and JSON-LD. An uncertain price is left unread."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rivalbrief.domain.figures import UNREAD, Offer, PlanFeatures
from rivalbrief.sources.pages.labels import FREE, Outline, stand_in
from rivalbrief.sources.pages.lines import Block, Line, labelled_lines, read_blocks
from rivalbrief.sources.pages.money import (
    CODES,
    MONEY,
    NOT_A_PRICE,
    PEOPLE,
    PERIODS,
    SHARED_SIGNS,
    Terms,
    listed,
    opens_terms,
    read_money,
    read_price_line,
    read_terms,
    says,
    split_unpriced_line,
    sums_in,
)
from rivalbrief.sources.pages.typesetting import settle_prices
from rivalbrief.text.markup import one_line
from rivalbrief.text.words import any_of, words_in

READER = 1
"""The edition of this reader. Tables that different editions read are not comparable."""
MOST_LINES = 20_000

PERIOD_CODES = {
    "MON": "month",
    "ANN": "year",
    "WEE": "week",
    "DAY": "day",
    "HUR": "hour",
    "P1M": "month",
    "P1Y": "year",
}

PAGE_CURRENCY = re.compile(
    rf"(?i:prices?|amounts?|billed)\b[^.]{{0,40}} in [^.]{{0,25}}?\b({any_of(CODES)})\b"
)
POINT_BEFORE_THREE = re.compile(r"(?<![\d,.])[1-9]\d{0,2}\.\d{3}(?![\d,.])")
LATER = re.compile(rf"\b{any_of(listed('later'))},? (.+)", re.IGNORECASE)
STRONG_CURRENCIES = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD")
DEAREST = 100_000  # in a strong currency, a larger sum with no period is a boast


class TableRow(NamedTuple):
    """One offer in a page's price table, with the line that it was read from."""

    offer: Offer
    line: str
    """The page's own words."""


class Reading(NamedTuple):
    """A page's text, and the plans in it."""

    blocks: list[Block]
    spans: dict[Any, range]
    """The positions of the blocks within each element."""
    lines: list[Line]
    table: list[TableRow]
    features: list[PlanFeatures]


def read_page(tree: Any) -> Reading:
    """Read a page's lines and plans, rewriting its tree. Raises ValueError if the page is too long."""
    stated = stated_prices(tree)
    settle_prices(tree)
    blocks = read_blocks(tree)
    if len(blocks) > MOST_LINES:
        raise ValueError(f"it has more than the limit of {MOST_LINES:,} lines")
    outline = Outline(blocks)
    lines = labelled_lines(blocks, outline)
    lines += _stated_only(stated, lines)
    return Reading(blocks, outline.spans, lines, read_table(lines), [])


def _stated_only(stated: list[Line], lines: list[Line]) -> list[Line]:
    """Return the JSON-LD prices to add to a page's lines.

    JSON-LD is often out of date, so it counts only if the text gives no table and shows no other amounts.
    """
    if any(row.offer.amount for row in read_table(lines)):
        return []
    shown = {money.amount for line in lines for money in sums_in(line.text)} - {0}
    return [
        line for line in stated if not shown or all(money.amount in shown for money in sums_in(line.text))
    ]


def read_table(lines: Sequence[Line]) -> list[TableRow]:
    """Build the table of offers from the lines that are plans' prices."""
    stated = {code for line in lines for code in PAGE_CURRENCY.findall(line.text)}
    currency = stated.pop() if len(stated) == 1 else ""
    rows: list[TableRow] = []
    for at, line in enumerate(lines):
        if not line.plan:
            continue
        is_another_product = line.label != line.plan and says(line.label, listed("others"))
        if not is_another_product:
            rows += _rows(line, lines[at + 1 : at + 4], currency)
    return _without_conflicts(_with_implied_terms(_without_strays(rows)))


def stated_prices(tree: Any) -> list[Line]:
    """Return the prices in a page's schema.org JSON-LD, as lines. A malformed block is skipped."""
    lines: list[Line] = []
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            lines += _json_ld_lines(json.loads(script, strict=False), "")
    return list(dict.fromkeys(lines))


def _rows(line: Line, below: Sequence[Line], currency: str) -> Iterator[TableRow]:
    """Yield the offers that one price line makes, given the lines below it and the page's currency."""
    if not MONEY.search(line.text):
        written = split_unpriced_line(line.text)[1]
        free = stand_in(written) in FREE
        yield TableRow(Offer(plan=line.plan, amount=0 if free else None, written=written), line.text)
        return
    if not (price := read_price_line(line.text)):
        yield TableRow(_unread(line.plan), line.text)
        return
    small_print = _small_print(line, below)
    terms = _terms(line, price.terms, small_print)
    if not any(terms) and below and _is_caption(below[0].text):
        return
    if not any(terms) and below and below[0].plan == line.plan:  # it may be the former price of the next line
        following = next(_rows(below[0], below[1:], currency), None)
        if following and not following.offer.unit:
            terms = Terms(following.offer.period, "", following.offer.billing)
    offer = _offer(line.plan, price.written, terms, currency)
    if not terms.period and offer.currency in STRONG_CURRENCIES and (offer.amount or 0) >= DEAREST:
        return
    if below and _is_opening_offer(offer, below[0].text):
        yield TableRow(_unread(line.plan), line.text)
        return
    if price.starting and offer.amount is not None:
        yield TableRow(offer.model_copy(update={"written": f"from {offer.written}"}), line.text)
    else:
        yield TableRow(offer, line.text)
    yield from _alternative_rows(offer, line.text, small_print, currency)


def _alternative_rows(
    offer: Offer, line: str, small_print: Sequence[str], currency: str
) -> Iterator[TableRow]:
    """Yield a row for each further price of the plan, in the rest of its line or in its small print."""
    for position, text in enumerate([line, *small_print]):
        amounts = list(zip(MONEY.findall(text), MONEY.split(text)[1:], strict=True))
        if position == 0:
            amounts = amounts[1:]  # the first is the offer itself
        for written, after in amounts:
            if other := _alternative(offer, written, after, currency):
                yield TableRow(other, text)


def _terms(line: Line, terms: Terms, small_print: Sequence[str]) -> Terms:
    """Return a price's terms, completed from its small print and its billing switch."""
    for text in small_print:
        terms = terms.over(read_terms(MONEY.split(text)[0]))
    terms = terms._replace(billing=terms.billing or line.billing)
    if terms.billing == "monthly" and terms.unit in ("", *PEOPLE):
        terms = terms.over(Terms(period="month"))
    return terms


def _small_print(line: Line, below: Sequence[Line]) -> list[str]:
    """Return the lines below a price that say what it pays for, skipping its switch's other position."""
    twin = bool(below) and line.billing and below[0].plan == line.plan and below[0].billing != line.billing
    found = []
    candidates = below[1:] if twin else below[:2]
    for following in candidates:
        if following.plan or not (opens_terms(following.text) or following.text.lower().startswith("or ")):
            break
        billing = read_terms(MONEY.split(following.text)[0]).billing
        if not (line.billing and billing and billing != line.billing):
            found.append(following.text)
    return found


def _is_caption(text: str) -> bool:
    """Return whether a line says that the amount above is no price, as "saved by our customers" does."""
    opening = words_in(text)[: 3 if text.startswith(("of ", "in ")) else 1]
    return not NOT_A_PRICE.isdisjoint(opening) and text[0].islower() and text[:4] != "free"


def _is_opening_offer(offer: Offer, below: str) -> bool:
    """Return whether the next line names a higher price that follows, as "then $39/mo" does."""
    later = LATER.search(below)
    price = read_price_line(later[1]) if later else None
    if not (price and offer.amount) or price.terms.unit not in ("", offer.unit):
        return False
    return any(money.amount > offer.amount for money in sums_in(price.written))


def _alternative(first: Offer, written: str, after: str, currency: str) -> Offer | None:
    """Return a second amount as an offer if its words say how it differs, as "$20 if billed monthly" does."""
    terms = read_terms(after) if opens_terms(after) else Terms()
    if NOT_A_PRICE.intersection(words_in(after.partition(". ")[0])[:4]) or first.amount is None:
        return None
    if (terms.billing or first.billing, terms.period or first.period) == (first.billing, first.period):
        return None
    offer = _offer(first.plan, written, terms.over(Terms(unit=first.unit)), currency)
    if not terms.period and first.period == "month":
        whole_year = terms.billing == "annually" and (offer.amount or 0) > first.amount
        return offer.model_copy(update={"period": "year" if whole_year else "month"})
    return offer


def _offer(plan: str, written: str, terms: Terms, page_currency: str) -> Offer:
    """Build an offer from an amount as written. It is marked unread if the amount is ambiguous."""
    if not (money := read_money(written)):
        return _unread(plan)
    amount, currency = money
    if page_currency in SHARED_SIGNS.get(currency, ()):
        currency = page_currency
    currency = "USD" if currency == "$" else currency
    if POINT_BEFORE_THREE.search(written):  # "1.250" is either 1250 or 1¼
        by_use = bool(terms.unit) and terms.period not in ("month", "year")
        if by_use != (currency in ("USD", "GBP")):
            return _unread(plan)
        amount = round(amount / 1000, 3) if by_use else amount
    return Offer(plan=plan, amount=amount, currency=currency, written=written, **terms._asdict())


def _unread(plan: str) -> Offer:
    return Offer(plan=plan, amount=None, written=UNREAD)


def _without_strays(rows: list[TableRow]) -> list[TableRow]:
    """Drop amounts in a currency that no clear price uses: among dollars, "PHP 8.2" is not pesos."""
    sure = {
        offer.currency
        for offer, _ in rows
        if offer.amount and (offer.terms or not offer.written[0].isalpha())
    }
    return [row for row in rows if not (sure and row.offer.amount) or row.offer.currency in sure]


def _with_implied_terms(rows: list[TableRow]) -> list[TableRow]:
    """Complete offers' terms from their plan's monthly price.

    Beside "$12 per seat per month", "$120 billed annually" pays for a seat too, and for a year.
    """
    monthly: dict[str, Offer] = {}
    for offer, _ in rows:
        if offer.period == "month" and offer.amount:
            monthly.setdefault(offer.plan, offer)

    def completed(offer: Offer) -> Offer:
        first = monthly.get(offer.plan)
        if not (first and first.amount and offer.amount and offer.billing) or offer.billing == first.billing:
            return offer
        months = offer.amount / first.amount
        if offer.billing == "annually" and not offer.period and months >= 6:
            offer = offer.model_copy(update={"period": "year"})
        comparable = 0.5 < months / (12 if offer.period == "year" else 1) < 2
        return offer.model_copy(update={"unit": offer.unit or first.unit}) if comparable else offer

    return [TableRow(completed(offer), line) for offer, line in rows]


def _without_conflicts(rows: list[TableRow]) -> list[TableRow]:
    """Merge repeated prices, and mark a plan's price unread if two amounts have the same terms."""
    groups: dict[object, list[TableRow]] = defaultdict(list)
    for row in rows:
        groups[row.offer.key, row.offer.currency].append(row)
    kept = []
    for group in groups.values():
        amounts_agree = len({offer.amount for offer, _ in group}) == 1
        kept.append(group[0] if amounts_agree else TableRow(_unread(group[0].offer.plan), ""))
    with_terms = {(offer.plan, offer.amount) for offer, _ in kept if offer.terms}
    kept = [row for row in kept if row.offer.terms or (row.offer.plan, row.offer.amount) not in with_terms]
    return list(dict.fromkeys(kept))


def _json_ld_lines(node: object, product: str) -> Iterator[Line]:
    """Yield a line for each offer within a JSON-LD node. `product` is the nearest name above it."""
    if isinstance(node, list):
        for child in node:
            yield from _json_ld_lines(child, product)
    elif isinstance(node, dict):
        name = _json_ld_field(node, "name") or _json_ld_field(node.get("itemOffered"), "name") or product
        if "Offer" in str(node.get("@type")) and not node.get("offers"):
            details = node.get("priceSpecification")
            for detail in details if isinstance(details, list) else [details]:
                if name and (text := _json_ld_price(node, detail if isinstance(detail, dict) else {})):
                    yield Line(text, name, name)
        else:
            yield from _json_ld_lines(
                [value for value in node.values() if isinstance(value, list | dict)], name
            )


def _json_ld_price(offer: dict[str, Any], detail: dict[str, Any]) -> str:
    """Write a JSON-LD offer as a page would, such as "USD 20 per month", or "" if it has no current price."""
    both = offer | detail
    amount, currency = (
        _json_ld_field(both, "price") or _json_ld_field(both, "lowPrice"),
        _json_ld_field(both, "priceCurrency").upper(),
    )
    former = re.search("Strikethrough|ListPrice|MSRP", _json_ld_field(detail, "priceType"))
    if former or not (re.fullmatch(r"\d+(\.\d+)?", amount) and currency):
        return ""
    amount = amount.removesuffix(".0")
    if re.search(r"\.\d{3}$", amount):
        amount += "0"  # so that its point is not taken for a thousands separator
    lead = "" if _json_ld_field(both, "price") else "from "
    return " per ".join([f"{lead}{currency} {amount}", *_json_ld_units(both)])


def _json_ld_units(offer: dict[str, Any]) -> list[str]:
    """Return what a JSON-LD price is paid per, such as ["user", "3 months"]."""
    reference = offer.get("referenceQuantity")
    quantity = offer | reference if isinstance(reference, dict) else offer
    duration = _json_ld_field(offer, "billingDuration")
    period = PERIOD_CODES.get(_json_ld_field(quantity, "unitCode")) or PERIOD_CODES.get(duration)
    count = _json_ld_field(quantity, "value") or (duration if duration.isdigit() else "1")
    unit = re.sub(r"(?i)^per ", "", _json_ld_field(quantity, "unitText"))
    units = [unit] if unit else []
    if period and PERIODS.get(unit.casefold()) != period:
        units.append(period)
    if units and count != "1":
        units[-1] = f"{count} {units[-1]}s"
    return units


def _json_ld_field(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, dict) else None
    return one_line(str(value)) if isinstance(value, str | int | float) else ""
