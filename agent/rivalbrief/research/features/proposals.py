"""Proposes the rows of a comparison: the features that most rivals' pricing pages share."""

from collections import Counter
from collections.abc import Mapping, Sequence

from rivalbrief.classify.product_features import FeatureMatcher, stance, words_of
from rivalbrief.models import Embedder
from rivalbrief.research.features.plans import StoredPage

MOST_PROPOSED = 12
MOST_RIVALS, MOST_TRIED = 30, 400  # whose pages are compared, and the lines that are tried as features
LONGEST_NAME = 4  # words


def propose_features(pages: Mapping[str, Sequence[StoredPage]], embedder: Embedder | None) -> list[str]:
    """Return the features that two or more of the companies list, the most shared first, each in one wording.

    If only one company's page lists features, its first ones are returned.
    """
    listed = (
        list(dict.fromkeys(line for page in own for plan in page.plans for line in plan.included))
        for own in pages.values()
    )
    lines = list(filter(None, listed))[:MOST_RIVALS]
    names = Counter(name for own in lines for name in dict.fromkeys(filter(None, map(_name_in, own))))
    shared = []
    for name, _ in names.most_common(MOST_TRIED):
        matcher = FeatureMatcher(name, None)  # by words, since hundreds of names meet thousands of lines
        count = sum(any(matcher.find(line, is_line=True) for line in own) for own in lines)
        if count >= min(2, len(lines)):
            shared.append((count, matcher))
    # A single common word, such as "Projects", is found on many pages and means little.
    shared.sort(key=lambda pair: (not pair[1].is_specific, -pair[0], -names[pair[1].feature]))
    chosen: list[FeatureMatcher] = []
    for _, found in shared:
        matcher = FeatureMatcher(found.feature, embedder)
        if not any(
            matcher.find(other.feature, True) or other.find(matcher.feature, True) for other in chosen
        ):
            chosen.append(matcher)
        if len(chosen) == MOST_PROPOSED:
            break
    return [matcher.feature for matcher in chosen]


def _name_in(line: str) -> str:
    """Return a plan's line as a feature's name, or "" if it is long, a quantity, a promise or a lack."""
    name = line.partition(": ")[0].partition(" (")[0].strip(" .*")
    words = words_of(name)
    if not 0 < len(words) <= LONGEST_NAME or name[0].isdigit() or not any(word.has_meaning for word in words):
        return ""
    return name if stance(line, (0, len(name)), is_line=True) == "yes" else ""
