"""Which of `company.priorities` an event touches."""

from collections.abc import Sequence
from typing import get_args

from rivalbrief.classify.same_story import cosine_scale
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.text.mentions import COMPANY, masked
from rivalbrief.text.words import content_words, stem

TYPES = {frozenset([stem(kind)]): kind for kind in get_args(EventType)}
# A text's cosine to a priority counts from its mean cosine to these, whichever model embeds it.
UNRELATED = ("gardening", "opera", "volcanoes", "chess", "knitting", "ancient history")
CLOSE = 0.78  # on the scale of `cosine_scale`


def touched(
    event: Event, competitor: Competitor, priorities: Sequence[str], embedder: Embedder | None
) -> tuple[str, ...]:
    """Those whose words it has or whose meaning it is close to.

    A priority that names a type takes the events of that type: "pricing" is a rival changing its own prices,
    and not every mention of a price.
    """
    if not priorities:
        return ()
    said = [event.headline, *(each.quote for each in event.evidence[:1]), *(x.headline for x in event.facts)]
    texts = [masked(text, competitor).replace(COMPANY, "the company") for text in dict.fromkeys(said)]
    types, words = {event.type, *(fact.type for fact in event.facts)}, [_stems(text) for text in texts]

    def touches(topic: str) -> bool:
        if not (wanted := _stems(topic)):
            return False
        if wanted in TYPES:
            return TYPES[wanted] in types
        if stem("pricing") in wanted and "pricing" not in types:
            return False
        return any(wanted <= each for each in words) or bool(
            embedder and _closeness(topic, texts[:2], embedder) >= CLOSE
        )

    return tuple(filter(touches, dict.fromkeys(priorities)))


def _closeness(topic: str, texts: Sequence[str], embedder: Embedder) -> float:
    cosines = embedder.embed(texts) @ embedder.embed([topic, *UNRELATED]).T
    return float((cosines[:, 0] - cosines[:, 1:].mean(axis=1)).max()) / cosine_scale(embedder).span


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))
