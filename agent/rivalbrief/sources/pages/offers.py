"""Makes the table of a pricing page from its lines. A price that is in doubt is left unread."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from rivalbrief.domain.figures import UNREAD, Offer
from rivalbrief.sources.pages.labels import FREE, stand_in
from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.money import (
    CODES,
    MONEY,
    NOT_A_PRICE,
    PEOPLE,
    PERIODS,
    SHARED_SIGNS,
    Terms,
    any_of,
    listed,
    opens_terms,
    read_money,
    read_price_line,
    read_stand_in,
    read_terms,
    says,
    sums_in,
    words_in,
)
from rivalbrief.text.markup import one_line

# The offers that a page states for search engines, as schema.org JSON-LD.


PERIOD_CODES = {
    "MON": "month",
    "ANN": "year",
    "WEE": "week",
    "DAY": "day",
    "HUR": "hour",
    "P1M": "month",
    "P1Y": "year",
}


def stated_prices(tree: Any) -> list[Line]:
    """Each as the line that would show it. A broken block costs only itself."""
    lines: list[Line] = []
    for script in tree.xpath("//script[@type='application/ld+json']/text()"):
        with suppress(ValueError, RecursionError):
            lines += _lines(json.loads(script, strict=False), "")
    return list(dict.fromkeys(lines))


def _lines(node: object, product: str) -> Iterator[Line]:
    if isinstance(node, list):
        for each in node:
            yield from _lines(each, product)
    elif isinstance(node, dict):
        name = _text(node, "name") or _text(node.get("itemOffered"), "name") or product
        if "Offer" in str(node.get("@type")) and not node.get("offers"):
            details = node.get("priceSpecification")
            for detail in details if isinstance(details, list) else [details]:
                if name and (text := _price(node, detail if isinstance(detail, dict) else {})):
                    yield Line(text, name, name)
        else:
            yield from _lines([value for value in node.values() if isinstance(value, list | dict)], name)


def _price(offer: dict[str, Any], detail: dict[str, Any]) -> str:
    both = offer | detail
    amount, currency = _text(both, "price") or _text(both, "lowPrice"), _text(both, "priceCurrency").upper()
    former = re.search("Strikethrough|ListPrice|MSRP", _text(detail, "priceType"))
    if former or not (re.fullmatch(r"\d+(\.\d+)?", amount) and currency):
        return ""
    quantity = both | (each if isinstance(each := both.get("referenceQuantity"), dict) else {})
    codes = [_text(quantity, "unitCode"), _text(both, "billingDuration")]
    period = next((PERIOD_CODES[code] for code in codes if code in PERIOD_CODES), "")
    count = _text(quantity, "value") or (duration if (duration := codes[1]).isdigit() else "1")
    unit = re.sub(r"(?i)^per ", "", _text(quantity, "unitText"))
    per = [unit] * bool(unit) + [period] * (bool(period) and PERIODS.get(unit.casefold()) != period)
    per[-1:] = [f"{count} {last}s" if count != "1" else last for last in per[-1:]]
    amount = amount.removesuffix(".0")
    amount += "0" * bool(re.search(r"\.\d{3}$", amount))  # so that its point is not taken to part thousands
    lead = "" if _text(both, "price") else "from "
    return " per ".join([f"{lead}{currency} {amount}", *per])


def _text(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, dict) else None
    return one_line(str(value)) if isinstance(value, str | int | float) else ""


PAGE_CURRENCY = re.compile(
    rf"(?i:prices?|amounts?|billed)\b[^.]{{0,40}} in [^.]{{0,25}}?\b({any_of(CODES)})\b"
)
POINT_BEFORE_THREE = re.compile(r"(?<![\d,.])[1-9]\d{0,2}\.\d{3}(?![\d,.])")
LATER = re.compile(rf"\b{any_of(listed('later'))},? (.+)", re.IGNORECASE)
STRONG = ("USD", "EUR", "GBP", "CHF", "CAD", "AUD")
DEAREST = 100_000  # in a strong currency, a larger sum with no period is a boast


class TableRow(NamedTuple):
    offer: Offer
    line: str
    """The page's own words."""


def read_table(lines: Sequence[Line]) -> list[TableRow]:
    stated = {code for line in lines for code in PAGE_CURRENCY.findall(line.text)}
    currency = stated.pop() if len(stated) == 1 else ""
    rows = [
        row
        for at, line in enumerate(lines)
        if line.plan and not (line.label != line.plan and says(line.label, listed("others")))
        for row in _rows(line, lines[at + 1 : at + 4], currency)
    ]
    return _without_conflicts(_with_implied_terms(_without_strays(rows)))


def _rows(line: Line, below: Sequence[Line], currency: str) -> Iterator[TableRow]:
    if not MONEY.search(line.text):
        written = read_stand_in(line.text)[1]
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
    if not terms.period and offer.currency in STRONG and (offer.amount or 0) >= DEAREST:
        return
    if below and _is_opening_offer(offer, below[0].text):
        yield TableRow(_unread(line.plan), line.text)
        return
    starting = price.starting and offer.amount is not None
    yield TableRow(
        offer.model_copy(update={"written": f"from {offer.written}"}) if starting else offer, line.text
    )
    for text, skipped in [(line.text, 1), *((text, 0) for text in small_print)]:
        for written, after in list(zip(MONEY.findall(text), MONEY.split(text)[1:], strict=True))[skipped:]:
            if other := _alternative(offer, written, after, currency):
                yield TableRow(other, text)


def _terms(line: Line, terms: Terms, small_print: Sequence[str]) -> Terms:
    """A line's own terms, filled in from its small print and its switch."""
    for text in small_print:
        terms = terms.over(read_terms(MONEY.split(text)[0]))
    terms = terms._replace(billing=terms.billing or line.billing)
    if terms.billing == "monthly" and terms.unit in ("", *PEOPLE):
        terms = terms.over(Terms(period="month"))
    return terms


def _small_print(line: Line, below: Sequence[Line]) -> list[str]:
    """The lines after a price that go on to say what it pays for, past the other position of a switch."""
    twin = bool(below) and line.billing and below[0].plan == line.plan and below[0].billing != line.billing
    found = []
    for each in below[1:] if twin else below[:2]:
        if each.plan or not (opens_terms(each.text) or each.text.lower().startswith("or ")):
            break
        billing = read_terms(MONEY.split(each.text)[0]).billing
        if not (line.billing and billing and billing != line.billing):
            found.append(each.text)
    return found


def _is_caption(text: str) -> bool:
    """Whether a line says that the sum above it is something else, as "saved by our customers" does."""
    opening = words_in(text)[: 3 if text.startswith(("of ", "in ")) else 1]
    return not NOT_A_PRICE.isdisjoint(opening) and text[0].islower() and text[:4] != "free"


def _is_opening_offer(offer: Offer, below: str) -> bool:
    """Whether the next line names the higher price that follows, as "then $39/mo" does."""
    later = LATER.search(below)
    price = read_price_line(later[1]) if later else None
    if not (price and offer.amount) or price.terms.unit not in ("", offer.unit):
        return False
    return any(each.amount > offer.amount for each in sums_in(price.written))


def _alternative(first: Offer, written: str, after: str, currency: str) -> Offer | None:
    """A second amount counts if its own words say how it differs, as "$20 if billed monthly" does."""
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
    """Among dollar prices, "PHP 8.2" is no sum of pesos."""
    sure = {
        offer.currency
        for offer, _ in rows
        if offer.amount and (offer.terms or not offer.written[0].isalpha())
    }
    return [row for row in rows if not (sure and row.offer.amount) or row.offer.currency in sure]


def _with_implied_terms(rows: list[TableRow]) -> list[TableRow]:
    """Beside "$12 per seat per month", "$120 billed annually" pays for a seat too, and for a year."""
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
    """A price that the page repeats counts once. Of two amounts on the same terms, neither is taken."""
    groups: dict[object, list[TableRow]] = defaultdict(list)
    for row in rows:
        groups[row.offer.key, row.offer.currency].append(row)
    kept = [
        group[0]
        if len({offer.amount for offer, _ in group}) == 1
        else TableRow(_unread(group[0].offer.plan), "")
        for group in groups.values()
    ]
    fuller = {(offer.plan, offer.amount) for offer, _ in kept if offer.terms}
    return list(
        dict.fromkeys(
            row for row in kept if row.offer.terms or (row.offer.plan, row.offer.amount) not in fuller
        )
    )
