"""What two statements share and dispute: the features of the same-story models."""

import json
import math
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from rivalbrief.classify.features import Features
from rivalbrief.classify.statements import TOKEN, NewsStatement, unmatched
from rivalbrief.text.words import base_form

WEIGHTS = Path(__file__).with_name("weights") / "same_story.json"
NO_STEP = ("ahead", "news", "again", "up", "down")  # the deeds that do not move a story on


def compare(earlier: NewsStatement, later: NewsStatement) -> Features:
    parts = _wording, _deeds, _particulars, _circumstances
    return {"bias": 1.0} | {name: value for part in parts for name, value in part(earlier, later).items()}


@lru_cache(20_000)
def deeds(headline: str) -> Features:
    """The probability of each step that a headline may tell: "ahead", plain "news", "approved" and so on."""
    terms = deed_terms(headline)
    odds = {
        deed: math.exp(sum(weights.get(term, 0.0) for term in terms))
        for deed, weights in fitted_weights()["deeds"].items()
    }
    return {deed: each / sum(odds.values()) for deed, each in odds.items()}


def deed_terms(headline: str) -> list[str]:
    """Its words, their base forms and their pairs."""
    words = TOKEN.findall(headline.casefold())
    bases = list(map(base_form, words))
    return sorted({"", *words, *(f"~{each}" for each in bases), *map(" ".join, pairwise(bases))})


def rarity(word: str) -> float:
    """From near 0 for the commonest words of news to 1 for names."""
    return float(fitted_weights()["rarity"].get(word, 1.0))


def _wording(one: NewsStatement, other: NewsStatement) -> Features:
    headlines, summaries = _overlap(one.key_words, other.key_words), _overlap(one.words, other.words)
    missing = one.key_words - other.context, other.key_words - one.context
    covered = [
        1 - _mass(left) / max(_mass(each.key_words), 1e-9)
        for left, each in zip(missing, (one, other), strict=True)
    ]
    rarest = min(max(map(rarity, each), default=0.0) for each in missing)
    return {
        "headline words": headlines,
        "summary words": summaries,
        "some words": min(summaries, 0.2) * 5,
        "copy": max(0.0, summaries - 0.8) * 5,
        "less covered": min(covered),
        "more covered": max(covered),
        "both differ": rarest,
        "one word swapped": rarest * _jaccard(one.tokens, other.tokens),
        "one form, filled twice": rarest
        * (len(one.tokens ^ other.tokens) == 2 and not one.key_names & other.key_names),
    }


def _deeds(earlier: NewsStatement, later: NewsStatement) -> Features:
    before, after = deeds(earlier.headline), deeds(later.headline)
    moved = {deed: max(0.0, after[deed] - before[deed]) for deed in after}
    return {
        "happens": max(0.0, before["ahead"] - after["ahead"]),
        "still ahead": moved["ahead"],
        "happens again": moved["again"],
        "moves on": max(value for deed, value in moved.items() if deed not in NO_STEP),
        "opposite": before["up"] * after["down"] + before["down"] * after["up"],
    }


def _particulars(earlier: NewsStatement, later: NewsStatement) -> Features:
    shared = (earlier.names & later.context) | (later.names & earlier.context)
    strangers = earlier.key_names - later.context, later.key_names - earlier.context
    left = unmatched(earlier.amounts, later.amounts), unmatched(later.amounts, earlier.amounts)
    agreed = later.amounts.difference(left[1])
    disputed = {each.unit for each in left[0]} & {each.unit for each in left[1]}
    editions = [
        {name for name, _ in a.editions - b.editions} for a, b in ((earlier, later), (later, earlier))
    ]
    products = [
        {name for name, word in a.brands - b.brands if word not in b.context}
        for a, b in ((earlier, later), (later, earlier))
    ]
    form = _jaccard(earlier.form, later.form) ** 2
    months = [{day // 100 for day in each.dates} for each in (earlier, later)]
    days = [{day for day in each.dates if day % 100} for each in (earlier, later)]
    return {
        "shared names": math.log1p(len(shared)),
        "shared key name": bool(shared & earlier.key_names & later.key_names),
        "only shared names": bool(shared & (earlier.key_names | later.key_names)) and not any(strangers),
        "earlier stranger": bool(strangers[0]),
        "later stranger": bool(strangers[1]),
        "two strangers": all(strangers),
        "two strangers alike": all(strangers) * form,
        "other edition alike": bool(editions[0] & editions[1]) * form,
        "other product alike": bool(products[0] & products[1]) * form,
        "other amounts alike": (bool(disputed) and not agreed) * form,
        "shared sum": any(each.unit for each in agreed),
        "shared number": any(not each.unit for each in agreed),
        "other amounts": bool(disputed) and not agreed,
        "other amounts, no name": bool(disputed) and not agreed and not shared,
        "other key amounts": bool(disputed & {each.unit for each in later.key_amounts.intersection(left[1])}),
        "other product": bool(products[0] & products[1]),
        "shared edition": bool(earlier.editions & later.editions),
        "other edition": bool(editions[0] & editions[1]),
        "other month": all(months) and not months[0] & months[1],
        "other day": all(days) and not days[0] & days[1],
    }


def _circumstances(one: NewsStatement, other: NewsStatement) -> Features:
    same_site = bool(one.site) and one.site == other.site and one.url != other.url
    found: Features = {
        "same day": one.day == other.day,
        "two own posts": same_site and (one.own or other.own),
        "bare headline": one.summary == one.headline or other.summary == other.headline,
        "same type": one.type == other.type,
        "one is minor": (one.type == "other") != (other.type == "other"),
    }
    return found | ({f"both {one.type}": 1.0} if one.type == other.type else {})


@lru_cache(20_000)
def _mass(words: frozenset[str]) -> float:
    return math.fsum(rarity(word) ** 2 for word in words)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    shared = one & other
    return _mass(shared) / math.sqrt(_mass(one) * _mass(other)) if shared else 0.0


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))


@cache
def fitted_weights() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
