"""Computes the features of the same-story models: what two statements share, and where they differ."""

import math
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from rivalbrief.classify.features import Features
from rivalbrief.classify.statements import TOKEN, NewsStatement, unmatched
from rivalbrief.models.linear import read_weights
from rivalbrief.text.words import base_form

WEIGHTS = Path(__file__).with_name("weights") / "same_story.json"
# The actions that do not move a story on.
NO_PROGRESS = ("ahead", "news", "again", "up", "down", "shed", "sued")
# The types of event that are known by who else is in them: two hires may differ in nothing but a name.
KNOWN_BY_PARTY = ("acquisition", "customer", "leadership", "partnership")


def compare(earlier: NewsStatement, later: NewsStatement) -> Features:
    """Return the features of a pair of statements, by name. The names are keys in the fitted weights."""
    found = {
        "bias": 1.0,
        **_wording_features(earlier, later),
        **_action_features(earlier, later),
        **_detail_features(earlier, later),
        **_source_features(earlier, later),
    }
    is_by_party = earlier.type == later.type and later.type in KNOWN_BY_PARTY
    found["two other parties"] = is_by_party and found["two strangers"]
    if found["one site"]:  # a site words all its reports alike, and seldom tells one story twice
        found |= {f"one site: {name}": found[name] for name in ("summary words", "two other parties")}
    return found


@lru_cache(20_000)
def action_probabilities(headline: str) -> Features:
    """Return the probability of each action that a headline may report: "ahead", "approved" and so on."""
    terms = action_terms(headline)
    odds = {
        action: math.exp(sum(weights.get(term, 0.0) for term in terms))
        for action, weights in fitted_weights()["deeds"].items()
    }
    total = sum(odds.values())
    return {action: value / total for action, value in odds.items()}


def action_terms(headline: str) -> list[str]:
    """Return the action model's input: a headline's words, their base forms, and pairs of base forms."""
    words = TOKEN.findall(headline.casefold())
    bases = list(map(base_form, words))
    return sorted({"", *words, *(f"~{base}" for base in bases), *map(" ".join, pairwise(bases))})


def rarity(word: str) -> float:
    """Return how rare a word is, from near 0 for the commonest words of news to 1 for names."""
    return float(fitted_weights()["rarity"].get(word, 1.0))


def _wording_features(one: NewsStatement, other: NewsStatement) -> Features:
    headlines, summaries = _overlap(one.key_words, other.key_words), _overlap(one.words, other.words)
    missing = one.key_words - other.context, other.key_words - one.context
    covered = [
        1 - _mass(left) / max(_mass(statement.key_words), 1e-9)
        for left, statement in zip(missing, (one, other), strict=True)
    ]
    rarest = min(max(map(rarity, words), default=0.0) for words in missing)
    differ_in_one_word = len(one.tokens ^ other.tokens) == 2
    headline_phrases = (one.key_phrases & other.phrases) | (other.key_phrases & one.phrases)
    share_a_name = bool(one.key_names & other.key_names)
    return {
        "headline words": headlines,
        "summary words": summaries,
        "some words": min(summaries, 0.2) * 5,
        "shared phrases": math.log1p(len(one.phrases & other.phrases)),
        "headline phrases": math.log1p(len(headline_phrases)),
        "copy": max(0.0, summaries - 0.8) * 5,
        "less covered": min(covered),
        "more covered": max(covered),
        "both differ": rarest,
        "one word swapped": rarest * _jaccard(one.tokens, other.tokens),
        "one form, filled twice": rarest if differ_in_one_word and not share_a_name else 0.0,
    }


def _action_features(earlier: NewsStatement, later: NewsStatement) -> Features:
    before, after = action_probabilities(earlier.headline), action_probabilities(later.headline)
    moved = {action: max(0.0, after[action] - before[action]) for action in after}
    return {
        "happens": max(0.0, before["ahead"] - after["ahead"]),
        "still ahead": moved["ahead"],
        "happens again": moved["again"],
        "moves on": max(value for action, value in moved.items() if action not in NO_PROGRESS),
        "opposite": before["up"] * after["down"] + before["down"] * after["up"],
    }


def _detail_features(earlier: NewsStatement, later: NewsStatement) -> Features:
    """Compare the names, amounts, editions, products and dates of two statements.

    A "stranger" is a name in one headline that the other report lacks. The features that end in "alike"
    grow with how far the two headlines follow one pattern.
    """
    shared_names = (earlier.names & later.context) | (later.names & earlier.context)
    shares_a_headline_name = bool(shared_names & (earlier.key_names | later.key_names))
    strangers = earlier.key_names - later.context, later.key_names - earlier.context

    only_earlier = unmatched(earlier.amounts, later.amounts)
    only_later = unmatched(later.amounts, earlier.amounts)
    agreed = later.amounts.difference(only_later)
    disputed_units = {amount.unit for amount in only_earlier} & {amount.unit for amount in only_later}
    new_headline_units = {amount.unit for amount in later.key_amounts.intersection(only_later)}
    other_amounts = bool(disputed_units) and not agreed

    other_edition = bool(_own_editions(earlier, later) & _own_editions(later, earlier))
    other_product = bool(_own_products(earlier, later) & _own_products(later, earlier))
    alike = _jaccard(earlier.form, later.form) ** 2
    months = [{day // 100 for day in statement.dates} for statement in (earlier, later)]
    days = [{day for day in statement.dates if day % 100} for statement in (earlier, later)]
    return {
        "shared names": math.log1p(len(shared_names)),
        "shared key name": bool(shared_names & earlier.key_names & later.key_names),
        "only shared names": shares_a_headline_name and not any(strangers),
        "earlier stranger": bool(strangers[0]),
        "later stranger": bool(strangers[1]),
        "two strangers": all(strangers),
        "two strangers alike": alike if all(strangers) else 0.0,
        "other edition alike": alike if other_edition else 0.0,
        "other product alike": alike if other_product else 0.0,
        "other amounts alike": alike if other_amounts else 0.0,
        "shared sum": any(amount.unit for amount in agreed),
        "shared number": any(not amount.unit for amount in agreed),
        "other amounts": other_amounts,
        "other amounts, no name": other_amounts and not shared_names,
        "other key amounts": bool(disputed_units & new_headline_units),
        "other product": other_product,
        "shared edition": bool(earlier.editions & later.editions),
        "other edition": other_edition,
        "other month": all(months) and not months[0] & months[1],
        "other day": all(days) and not days[0] & days[1],
    }


def _own_editions(one: NewsStatement, other: NewsStatement) -> set[str]:
    """Return the names to which `one` gives a number that `other` does not, as "Lumen 2" gives "lumen"."""
    return {name for name, _ in one.editions - other.editions}


def _own_products(one: NewsStatement, other: NewsStatement) -> set[str]:
    """Return the brands that `one` follows with a word that `other` lacks, as in "Lumen Voice"."""
    return {name for name, word in one.brands - other.brands if word not in other.context}


def _source_features(one: NewsStatement, other: NewsStatement) -> Features:
    same_site = bool(one.site) and one.site == other.site and one.url != other.url
    found: Features = {
        "same day": one.day == other.day,
        "next day": abs(one.day - other.day).days == 1,
        "one site": same_site,
        "two own posts": same_site and (one.own or other.own),
        "bare headline": one.summary == one.headline or other.summary == other.headline,
        "same type": one.type == other.type,
        "one is minor": (one.type == "other") != (other.type == "other"),
    }
    if one.type == other.type:
        found[f"both {one.type}"] = 1.0
    return found


@lru_cache(20_000)
def _mass(words: frozenset[str]) -> float:
    return math.fsum(rarity(word) ** 2 for word in words)


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """Return the cosine of two sets of words, each word weighted by its rarity."""
    shared = one & other
    return _mass(shared) / math.sqrt(_mass(one) * _mass(other)) if shared else 0.0


def _jaccard(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(1, len(one | other))


def fitted_weights() -> dict[str, Any]:
    """Load the weights of the same-story, turn and action models, and the words' rarities."""
    return read_weights(WEIGHTS)
