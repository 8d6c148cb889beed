"""The offers that a page states for search engines, as schema.org JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from rivalbrief.sources.pages.lines import Line
from rivalbrief.sources.pages.terms import PERIODS
from rivalbrief.text.markup import one_line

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
