"""Looks up what headings mean: roles such as company or period, and the many names of one metric."""

import re
import tomllib
from functools import lru_cache
from importlib.resources import files
from typing import Literal

from rivalbrief.text.periods import Kind

Nature = Literal["money", "money each", "money or each", "ratio", "count", "unknown"]

CAMEL = re.compile(r"(?<=\w[a-z]|[A-Z]{2})(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z]{2})")
LONGEST_NAME = 100


@lru_cache(maxsize=20_000)
def key(text: str) -> str:
    """Normalise a heading for comparison, removing case, punctuation and plurals."""
    words = re.findall(r"[^\W_]+|%", CAMEL.sub(" ", text).casefold())
    singular = (re.sub(r"(?<=\w{2}[^s])s$", "", re.sub(r"ies$", "y", word)) for word in words)
    return " ".join(word for word in singular if word != "and")


_DATA = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
WORDS = {name: frozenset(key(text).split()) for name, text in _DATA.items() if isinstance(text, str)}
TOTALS = frozenset(map(key, _DATA["totals"]))
WHOLE = frozenset(map(key, _DATA["whole"]))
PHRASES = {
    name: frozenset(map(key, _DATA[name])) for name in ("results", "plans", "other_spans", "numerators")
}
RATIO_NAMES = re.compile("|".join(_DATA["ratio_names"]))
ASIDES = re.compile(r"\((?:{0})\)|^(?:{0})$".format("|".join(_DATA["asides"])), re.IGNORECASE)
ROLES = {role: [key(name) for name in names] for role, names in _DATA["roles"].items()}
ROLE_HEADINGS = frozenset(name for names in ROLES.values() for name in names)
KINDS: dict[str, Kind] = {key(name): kind for kind, names in _DATA["kinds"].items() for name in names}
FAMILIES = {
    key(name): (family, rank) for family, names in _DATA["metrics"].items() for rank, name in enumerate(names)
}
HEADLINES: list[str] = _DATA["headlines"]


def has_word(text: str, *lists: str) -> bool:
    """Return whether a text has a word from any of the named lists in vocabulary.toml."""
    return any(not WORDS[name].isdisjoint(key(text).split()) for name in lists)


def sounds_like_metric(text: str) -> bool:
    """Return whether a text has a word for money, a count or a ratio."""
    return has_word(text, "money", "counts", "ratios")


def is_forecast(text: str) -> bool:
    """Return whether a short label such as "Budget" or "FY24E" marks figures that have not happened."""
    return len(text) < 30 and (has_word(text, "forecasts") or bool(re.search(r"\d\d ?[EF]$", text)))


def is_scenario(text: str) -> bool:
    """Return whether a short label marks figures as forecast or as actual."""
    return len(text) < 20 and has_word(text, "forecasts", "actuals")


def without_asides(name: str) -> str:
    """Remove remarks such as "(unaudited)" from a name."""
    return " ".join(ASIDES.sub("", name).split())


def family(metric: str) -> tuple[str, int]:
    """Return a metric's standard name across files, and how exact this name for it is: lower is better."""
    whole = key(ASIDES.sub("", metric))
    bare = re.sub(r"^total | total$", "", whole)
    return FAMILIES.get(whole) or FAMILIES.get(bare) or (bare, int(bare != whole))


def is_known_metric(metric: str) -> bool:
    """Return whether a name is one of the standard metrics in vocabulary.toml."""
    return family(metric)[0] in _DATA["metrics"]


@lru_cache(maxsize=20_000)
def is_ratio(metric: str) -> bool:
    """Return whether a metric's name says that it is a percentage or a ratio."""
    if "%" in metric or "market share" in key(metric) or has_word(metric, "ratios"):
        return True
    above = re.sub(r"^(?:total|lt|long term|forward|trailing) ", "", _numerator(metric, r"/|\bto\b"))
    is_named = RATIO_NAMES.search(key(metric)) and " per " not in key(metric)
    return bool(is_named) or above in PHRASES["numerators"]


def _numerator(metric: str, divider: str) -> str:
    """Return what a name divides by a sum of money, or "". "Sales/Revenue" is two names for one thing."""
    above, *below = re.split(divider, CAMEL.sub(" ", metric).casefold(), maxsplit=1)
    divides = below and has_word(below[0], "denominators") and family(above)[0] != family(below[0])[0]
    return key(above) if divides else ""


@lru_cache(maxsize=20_000)
def nature(metric: str) -> Nature:
    """Classify a metric by its name, to decide whether a table's currency and scale apply to it.

    "money each" is an amount per share or unit. "money or each", such as a dividend, may be that or a total.
    """
    words = key(metric).split()
    if is_ratio(metric):
        return "ratio"
    if not {"per", "eps", "price", "arpu", "acv"}.isdisjoint(words):
        return "money each" if has_word(metric, "money") else "ratio"
    if has_word(metric, "counts"):
        return "unknown" if has_word(metric, "money") else "count"
    if _numerator(metric, "/"):
        return "unknown"
    if "dividend" in words and not has_word(metric, "dividend_sums"):
        return "money or each"
    return "money" if has_word(metric, "money") and "share" not in words else "unknown"


def display_name(metric: str) -> str:
    """Rewrite a heading such as TotalRevenue as a reader would write it."""
    name = " ".join((metric if " " in metric else CAMEL.sub(" ", metric)).split())[:LONGEST_NAME]
    if name in ("arr", "mrr", "eps", "ebit", "ebitda"):
        return name.upper()
    return name[:1].upper() + name[1:] if name[:2].islower() else name
