"""Groups reports into stories by average linkage, in time that grows in step with their number."""

import math
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from rivalbrief.classify.same_story import SameStory
from rivalbrief.classify.statements import NewsStatement

SAME = 0.55  # the probability from which two reports are one story
NEIGHBOURS = 12  # reports that each is compared with
SAMPLE = 6  # members that stand for a larger story

Likeness = Callable[[int, int], float]


def cluster(
    statements: Sequence[NewsStatement],
    model: SameStory,
    likeness: Likeness | None = None,
    together: Iterable[Sequence[int]] = (),
) -> list[list[int]]:
    """Group statements into stories, each a list of indexes.

    Each list of `together` is one story, which other statements may join, but no other such list.
    The most similar pairs are tried first, and two stories join only if they are alike on average, so that
    no chain of reports links two stories. `likeness` takes two indexes and overrides the model.
    """
    alike = likeness or (lambda one, other: model.same(statements[one], statements[other]))
    story_of = [[place] for place in range(len(statements))]

    def join(one: int, other: int) -> None:
        if story_of[one] is not story_of[other]:
            smaller, larger = sorted((story_of[one], story_of[other]), key=len)
            larger += smaller
            for place in smaller:
                story_of[place] = larger

    def is_decided(story: Sequence[int]) -> bool:
        return not decided.isdisjoint(story)

    decided: set[int] = set()
    for group in together:
        decided.update(group)
        for place in group[1:]:
            join(group[0], place)
    nearest = model.nearest(statements, statements, NEIGHBOURS + 1)
    pairs = {(min(one, other), max(one, other)) for one, near in enumerate(nearest) for other in near}
    likenesses = {(one, other): alike(one, other) for one, other in pairs if one != other}
    links = [pair for pair in likenesses if likenesses[pair] >= SAME]
    for one, other in sorted(links, key=lambda pair: (-likenesses[pair], pair)):
        if decided and is_decided(story_of[one]) and is_decided(story_of[other]):
            continue
        if story_of[one] is not story_of[other]:
            ours, theirs = sample(story_of[one]), sample(story_of[other])
            if fmean(alike(a, b) for a in ours for b in theirs) >= SAME:
                join(one, other)
    return [sorted(story) for place, story in enumerate(story_of) if place == story[0]]


def centrality(story: Sequence[NewsStatement], model: SameStory) -> list[float]:
    """Score how like the story's other headlines each headline is, from 0 to 1. A teaser scores low."""
    if len(story) == 1:
        return [1.0]
    vectors = model.headline_vectors(story)
    likeness = (vectors @ vectors.sum(axis=0) - (vectors**2).sum(axis=1)) / (len(story) - 1)
    return [max(0.0, value) for value in likeness.tolist()]


def sample(places: Sequence[int]) -> Sequence[int]:
    """Return at most `SAMPLE` of the indexes, evenly spread."""
    step = max(1, math.ceil(len(places) / SAMPLE))
    return places[::step]
