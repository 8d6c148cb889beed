"""Measures how far two headlines are the same kind of story, such as an SDK release or a webinar.

An embedding mostly holds a headline's topic, so a tutorial on payroll is closer to a payroll launch than to
another tutorial. A projection, which `benchmarks.fit.kinds` fits, keeps the kind and drops the topic.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from rivalbrief.classify.features import if_fitted_with, path_of
from rivalbrief.classify.same_story import cosine_scale
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder, Vectors
from rivalbrief.text.names import COMPANY, masked
from rivalbrief.text.words import stems

NAMELESS = "the company"
SAME_KIND = 0.55  # the likeness from which two headlines are of one kind
PLAINLY_SAME = 0.7
# What counts as `SAME_KIND` without the projection: a share of words, or a place on `cosine_scale`.
SAME_BY_WORDS, SAME_BY_COSINE = 0.5, 0.88
# What a phrase that is not plainly a headline's kind needs in order to describe it: the mean of likeness and
# cosine or, without the projection, a place on `cosine_scale`.
DESCRIBES, DESCRIBES_BY_COSINE = 0.5, 0.5


def nameless(headline: str, competitor: Competitor) -> str:
    """Return a headline without the rival's name, which would make any two of its moves alike."""
    return masked(headline, competitor).replace(COMPANY, NAMELESS)


def likeness(headlines: Sequence[str], others: Sequence[str], embedder: Embedder | None) -> Vectors:
    """Return how alike in kind each nameless headline is to each of the others, up to about 1.

    Without the default embedding, only headlines that are worded much alike reach `SAME_KIND`.
    """
    if not embedder:
        ours, theirs = list(map(_kind_words, headlines)), list(map(_kind_words, others))
        shared = [[len(one & other) / max(1, len(one | other)) for other in theirs] for one in ours]
        return np.array(shared, np.float32) * (SAME_KIND / SAME_BY_WORDS)
    if not if_fitted_with(embedder):
        return _scaled_cosines(headlines, others, embedder) * (SAME_KIND / SAME_BY_COSINE)
    return _kind_vectors(headlines, embedder) @ _kind_vectors(others, embedder).T


def described_by(headline: str, phrases: Sequence[str], embedder: Embedder) -> list[str]:
    """Return the phrases, such as "webinars" or "crypto", that name a nameless headline's kind or topic."""
    if if_fitted_with(embedder):
        cosines = embedder.embed([headline]) @ embedder.embed(phrases).T
        alike = likeness([headline], phrases, embedder)
        [matches] = (alike >= PLAINLY_SAME) | ((alike + cosines) / 2 >= DESCRIBES)
    else:
        [matches] = _scaled_cosines([headline], phrases, embedder) >= DESCRIBES_BY_COSINE
    return [phrase for phrase, is_match in zip(phrases, matches, strict=True) if is_match]


def _kind_vectors(texts: Sequence[str], embedder: Embedder) -> Vectors:
    """Project texts on the kinds. One of no clear kind stays shorter than 1, and so is like nothing."""
    centre, projection = _projection()
    vectors = (embedder.embed(texts) - centre) @ projection
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1), np.float32)


@cache
def _projection() -> tuple[Vectors, Vectors]:
    with np.load(path_of("kinds")) as saved:
        return saved["centre"].astype(np.float32), saved["projection"].astype(np.float32)


def _scaled_cosines(texts: Sequence[str], others: Sequence[str], embedder: Embedder) -> Vectors:
    floor, span = cosine_scale(embedder)
    return np.asarray((embedder.embed(texts) @ embedder.embed(others).T - floor) / span, np.float32)


def _kind_words(headline: str) -> set[str]:
    return {word for word in stems(headline.replace(NAMELESS, "")) if word.isalpha()}
