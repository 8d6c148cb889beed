"""How likely a passage is to answer a question: logistic regressions, fitted by `benchmarks.questions.fit`.

There is one for keywords alone, one with the embedding model, and one with the reranker as well.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from rivalbrief.classify.event_type import type_probabilities
from rivalbrief.classify.relevance import Relevance
from rivalbrief.models import Embedder
from rivalbrief.models.linear import chance, read_weights
from rivalbrief.questions.parse import ParsedQuestion, examples
from rivalbrief.search.passages import Candidate
from rivalbrief.search.vectors import cosines
from rivalbrief.text.names import COMPANY, masked
from rivalbrief.text.words import stems

WEIGHTS = Path(__file__).with_name("weights.json")
MOST_RERANKED = 20  # for each company that is named, and twice that for the whole watchlist
MOST_WORDS = 60  # of a passage that are compared, one by one, with the question's
# A type's probability is divided by this. The weights were fitted on articles that the type model was also
# fitted on, and it is less sure of any others.
SURE_TYPE = 0.75

Features = dict[str, float]
Rerank = Callable[[str, str], float]
"""Gives the reranker's log-odds that a passage, the second text, answers a query."""


def chances(
    question: ParsedQuestion,
    candidates: Sequence[Candidate],
    relevances: Sequence[Relevance | None],
    embedder: Embedder | None,
    reranker: Rerank | None,
) -> list[float]:
    """Return each candidate's probability of answering the question.

    With a reranker, the likeliest are scored again, and the rest get 0.
    """
    weights = read_weights(WEIGHTS)
    rows = [features(question, *pair, embedder) for pair in zip(candidates, relevances, strict=True)]
    first_pass = [chance(weights["embedding" if embedder else "keywords"], row) for row in rows]
    if not (reranker and embedder):
        return first_pass
    second_pass = [0.0] * len(candidates)
    for index in worth_reranking(question, first_pass):
        row = reranked(question, candidates[index], rows[index], reranker)
        second_pass[index] = chance(weights["reranker"], row)
    return second_pass


def features(
    question: ParsedQuestion,
    candidate: Candidate,
    relevance: Relevance | None,
    embedder: Embedder | None,
    sure: float = SURE_TYPE,
) -> Features:
    """Return the features of one candidate passage for a question.

    `relevance` is that of its article. The team's notes have none, and are taken to be about the rival.
    """
    text = masked(candidate.context, candidate.competitor)
    text_stems = set(stems(text))
    exact = [float(set(stems(word)) <= text_stems) for word in question.specifics]
    types = {name: min(1.0, probability / sure) for name, probability in type_probabilities(text).items()}
    same_type = sum(chance * types.get(kind.partition(".")[0], 0) for kind, chance in question.kinds.items())
    synonym = float(bool(question.synonyms & text_stems))
    values = {
        "bias": 1.0,
        "about the rival": relevance.about if relevance else 1.0,
        "whole watchlist": float(not question.named),
        "same type": same_type,
        "synonym": synonym,
    }
    if exact:
        names = [
            present for word, present in zip(question.specifics, exact, strict=True) if not word.islower()
        ]
        values |= {
            "share of words": fmean(exact),
            "every word": min(exact),
            "name missing": 1 - min(names, default=1),
        }
    else:
        breadth = "part" if "." in question.kind else "type"
        development = relevance.probability if relevance else 0.5
        values |= {
            breadth: 1.0,
            f"{breadth}: synonym": synonym,
            f"{breadth}: development": development * same_type,
        }
    return values | (_meaning(question, candidate, text, exact, embedder) if embedder else {})


def texts_compared(question: ParsedQuestion, candidate: Candidate) -> Iterator[str]:
    """Yield the pieces of a candidate that `features` embeds."""
    text = masked(candidate.context, candidate.competitor)
    yield from (text, _title(candidate, text))
    text_stems = set(stems(text))
    if any(not set(stems(word)) <= text_stems for word in question.specifics):
        yield from _words(text)


def _title(candidate: Candidate, text: str) -> str:
    """Return the masked title if a candidate opens its article, and otherwise its masked text."""
    return masked(candidate.title, candidate.competitor) if candidate.leads and candidate.title else text


def _words(text: str) -> list[str]:
    """Return the words of a masked text that are compared with a specific which it lacks."""
    tokens = re.findall(r"[^\W_]+", text.replace(COMPANY, "").lower())
    return [word for word in dict.fromkeys(tokens) if stems(word)][:MOST_WORDS]


def _meaning(
    question: ParsedQuestion, candidate: Candidate, text: str, exact: Sequence[float], embedder: Embedder
) -> Features:
    """Return the features that need the embedding model. `exact` says which specifics the text holds."""
    title = _title(candidate, text)
    of_text, of_title = cosines(embedder, question.topic, [text, title])
    values = {"meaning": 4 * of_text, "title's meaning": 4 * of_title}
    if not exact:
        near = {
            kind: max(cosines(embedder, title, examples()[kind])) for kind in _kinds_of_type(question.type)
        }
        own = near.pop(question.kind)
        if "." not in question.kind:
            return values | {"type: meaning": 4 * own}
        other = max((cosine for kind, cosine in near.items() if "." in kind), default=own)
        return values | {"part: meaning": 4 * own, "part: another is nearer": 10 * max(0.0, other - own)}
    words = _words(text)
    nearest = [
        present or max(cosines(embedder, word.lower(), words), default=0.0)
        for word, present in zip(question.specifics, exact, strict=True)
    ]
    return values | {
        "specifics' meaning": 4 * cosines(embedder, " ".join(question.specifics), [text])[0],
        "least like word": 3 * min(nearest),
        "like words": 3 * fmean(nearest),
    }


def reranked(question: ParsedQuestion, candidate: Candidate, values: Features, reranker: Rerank) -> Features:
    """Return a candidate's features with the reranker's score added."""

    def score(wording: str) -> float:
        return reranker(wording, candidate.context) / 5

    if question.specifics:
        return values | {"reranker": score(question.wording)}
    # A broad question is also put in the example's words that the passage comes nearest to.
    text_stems = set(stems(candidate.context))
    example = max(examples()[question.kind], key=lambda wording: len(text_stems.intersection(stems(wording))))
    reworded = example.replace(COMPANY, candidate.competitor.name)
    breadth = "part" if "." in question.kind else "type"
    return values | {f"{breadth}: reranker": max(score(question.wording), score(reworded))}


def _kinds_of_type(name: str) -> list[str]:
    return [kind for kind in examples() if kind.partition(".")[0] == name]


def worth_reranking(question: ParsedQuestion, chances: Sequence[float]) -> list[int]:
    """Return the indexes of the candidates that are likely enough to go to the reranker."""
    most = MOST_RERANKED * min(2, len(question.named) or 2)
    return sorted(range(len(chances)), key=chances.__getitem__, reverse=True)[:most]
