"""How likely a passage is to answer a question: logistic regressions, fitted by `benchmarks.questions.fit`.

There is one for keywords alone, one with the embedding model, and one with the reranker as well.
"""

import json
import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

from rivalbrief.classify.event_type import type_probabilities
from rivalbrief.classify.relevance import Relevance
from rivalbrief.models import Embedder
from rivalbrief.models.cross_encoder import Reranker
from rivalbrief.questions.candidates import Candidate, cosines
from rivalbrief.questions.parse import ParsedQuestion, examples
from rivalbrief.text.names import COMPANY, masked
from rivalbrief.text.words import stems

WEIGHTS = Path(__file__).with_name("weights.json")
MOST_RERANKED = 20  # for each company that is named, and twice that for the whole watchlist
MOST_WORDS = 60  # of a passage that are compared, one by one, with the question's
# The type model is all but certain of the articles that both it and these weights were fitted on. Of others,
# this probability counts as certain.
SURE_TYPE = 0.75

Features = dict[str, float]


def features(
    question: ParsedQuestion,
    candidate: Candidate,
    relevance: Relevance | None,
    embedder: Embedder | None,
    sure: float = SURE_TYPE,
) -> Features:
    """`relevance` is that of its article. The team's notes have none, and are taken to be about the rival."""
    text = masked(candidate.context, candidate.text.competitor)
    held = set(stems(text))
    exact = [float(set(stems(word)) <= held) for word in question.specifics]
    types = {name: min(1.0, each / sure) for name, each in type_probabilities(text).items()}
    same_type = sum(chance * types.get(kind.partition(".")[0], 0) for kind, chance in question.kinds.items())
    synonym = float(bool(question.synonyms & held))
    found = {
        "bias": 1.0,
        "about the rival": relevance.about if relevance else 1.0,
        "whole watchlist": float(not question.named),
        "same type": same_type,
        "synonym": synonym,
    }
    if exact:
        names = [each for word, each in zip(question.specifics, exact, strict=True) if not word.islower()]
        found |= {
            "share of words": fmean(exact),
            "every word": min(exact),
            "name missing": 1 - min(names, default=1),
        }
    else:
        breadth = "part" if "." in question.kind else "type"
        development = relevance.probability if relevance else 0.5
        found |= {
            breadth: 1.0,
            f"{breadth}: synonym": synonym,
            f"{breadth}: development": development * same_type,
        }
    return found | (_meaning(question, candidate, text, exact, embedder) if embedder else {})


def _meaning(
    question: ParsedQuestion, candidate: Candidate, text: str, exact: Sequence[float], embedder: Embedder
) -> Features:
    title = (
        masked(candidate.title, candidate.text.competitor) if candidate.leads and candidate.title else text
    )
    of_text, of_title = cosines(embedder, question.topic, [text, title])
    found = {"meaning": 4 * of_text, "title's meaning": 4 * of_title}
    if not exact:
        near = {kind: max(cosines(embedder, title, examples()[kind])) for kind in _of_type(question.type)}
        own = near.pop(question.kind)
        if "." not in question.kind:
            return found | {"type: meaning": 4 * own}
        other = max((each for kind, each in near.items() if "." in kind), default=own)
        return found | {"part: meaning": 4 * own, "part: another is nearer": 10 * max(0.0, other - own)}
    words = [
        each
        for each in dict.fromkeys(re.findall(r"[^\W_]+", text.replace(COMPANY, "").lower()))
        if stems(each)
    ]
    nearest = [
        there or max(cosines(embedder, word.lower(), words[:MOST_WORDS]), default=0.0)
        for word, there in zip(question.specifics, exact, strict=True)
    ]
    return found | {
        "specifics' meaning": 4 * cosines(embedder, " ".join(question.specifics), [text])[0],
        "least like word": 3 * min(nearest),
        "like words": 3 * fmean(nearest),
    }


def reranked(question: ParsedQuestion, candidate: Candidate, found: Features, reranker: Reranker) -> Features:
    def score(wording: str) -> float:
        return float(reranker.logits(wording, candidate.context)[0]) / 5

    if question.specifics:
        return found | {"reranker": score(question.wording)}
    # A broad question is also put in the example's words that the passage comes nearest to.
    held = set(stems(candidate.context))
    example = max(examples()[question.kind], key=lambda each: len(held.intersection(stems(each))))
    reworded = example.replace(COMPANY, candidate.text.competitor.name)
    breadth = "part" if "." in question.kind else "type"
    return found | {f"{breadth}: reranker": max(score(question.wording), score(reworded))}


def _of_type(name: str) -> list[str]:
    return [kind for kind in examples() if kind.partition(".")[0] == name]


def worth_reranking(question: ParsedQuestion, chances: Sequence[float]) -> list[int]:
    most = MOST_RERANKED * min(2, len(question.named) or 2)
    return sorted(range(len(chances)), key=chances.__getitem__, reverse=True)[:most]


def chances(
    question: ParsedQuestion,
    candidates: Sequence[Candidate],
    relevances: Sequence[Relevance | None],
    embedder: Embedder | None,
    reranker: Reranker | None,
) -> list[float]:
    """For each candidate, from 0 to 1. Above a half, it is shown."""
    found = [features(question, *pair, embedder) for pair in zip(candidates, relevances, strict=True)]
    first = [chance(fitted()["embedding" if embedder else "keywords"], each) for each in found]
    if not (reranker and embedder):
        return first
    second = {
        at: chance(fitted()["reranker"], reranked(question, candidates[at], found[at], reranker))
        for at in worth_reranking(question, first)
    }
    return [second.get(at, 0.0) for at in range(len(candidates))]


def chance(weights: Mapping[str, float], found: Features) -> float:
    return 1 / (1 + math.exp(-sum(weights.get(name, 0.0) * value for name, value in found.items())))


@cache
def fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
