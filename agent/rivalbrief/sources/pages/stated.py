"""Reads the prices that a page states for machines, in schema.org's JSON-LD or in a script's JSON."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rivalbrief.sources.pages.money import MONEY, PERIODS
from rivalbrief.text.markup import one_line

PERIOD_CODES = {"MON": "month", "P1M": "month", "ANN": "year", "P1Y": "year", "DAY": "day", "HUR": "hour"}


def stated_prices(tree: Any) -> list[tuple[str, str]]:
    """Return each stated plan with its price in words, such as "USD 20 per month". Skips malformed JSON."""
    prices: list[tuple[str, str]] = []
    for script in tree.xpath("//script[@type='application/ld+json' or @type='application/json']/text()"):
        with suppress(ValueError, RecursionError):
            prices += _prices_in(json.loads(script, strict=False), "")
    return list(dict.fromkeys(prices))


def _prices_in(node: object, product: str) -> Iterator[tuple[str, str]]:
    """Yield the plans and prices within a JSON value. `product` is the nearest name above it."""
    if isinstance(node, list):
        for child in node:
            yield from _prices_in(child, product)
    elif isinstance(node, dict):
        name = _field(node, "name") or _field(node, "title") or _field(node.get("itemOffered"), "name")
        if "Offer" in str(node.get("@type")) and not node.get("offers"):
            details = node.get("priceSpecification")
            for detail in details if isinstance(details, list) else [details]:
                if (name or product) and (
                    text := _in_words(node | (detail if isinstance(detail, dict) else {}))
                ):
                    yield name or product, text
        elif name and MONEY.match(_field(node, "price")):  # a bare number could be cents, in any currency
            yield name, _field(node, "price")
        else:
            yield from _prices_in(list(node.values()), name or product)


def _in_words(offer: dict[str, Any]) -> str:
    """Write a schema.org offer as a page would, or return "" if it has no current price."""
    amount, currency = _field(offer, "price") or _field(offer, "lowPrice"), _field(offer, "priceCurrency")
    former = re.search("Strikethrough|ListPrice|MSRP", _field(offer, "priceType"))
    if former or not (re.fullmatch(r"\d+(\.\d+)?", amount) and currency):
        return ""
    amount = re.sub(r"(\.\d{3})$", r"\g<1>0", amount.removesuffix(".0"))  # so the point marks no thousands
    reference = offer.get("referenceQuantity")
    quantity = offer | reference if isinstance(reference, dict) else offer
    duration = _field(offer, "billingDuration")
    period = PERIOD_CODES.get(_field(quantity, "unitCode")) or PERIOD_CODES.get(duration)
    count = _field(quantity, "value") or (duration if duration.isdigit() else "1")
    unit = re.sub(r"(?i)^per ", "", _field(quantity, "unitText"))
    units = list(filter(None, [unit, period if PERIODS.get(unit.casefold()) != period else ""]))
    if units and count != "1":
        units[-1] = f"{count} {units[-1]}s"
    lead = "" if _field(offer, "price") else "from "
    return " per ".join([f"{lead}{currency.upper()} {amount}", *units])


def _field(node: object, key: str) -> str:
    value = node.get(key) if isinstance(node, dict) else None
    return one_line(str(value)) if isinstance(value, str | int | float) else ""
