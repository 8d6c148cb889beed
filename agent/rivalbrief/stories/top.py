"""Ranks the events of a whole run: tags our priorities, links shared stories and chooses the top moves."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import combinations, product
from statistics import fmean
from typing import get_args

from rivalbrief.classify.kinds import nameless
from rivalbrief.classify.same_story import SameStory, cosine_scale
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.stories.candidates import event_statement
from rivalbrief.stories.clustering import SAME
from rivalbrief.stories.ranking import score
from rivalbrief.text.names import NameIndex
from rivalbrief.text.words import content_words, stem

MOST_TOP = 5
TOP_PER_RIVAL = 2

# Two rivals' events are one story if they are this close in time, and probable enough to be the same.
WITHIN = timedelta(days=7)
MUTUAL = 0.2  # the probability needed of two events of one type, each of which names the other's rival
ONE_SOURCE = 0.7  # that needed of two events which only cite the same article, which may be a round-up
MOST_MUTUAL = 20  # how many events of one rival that name one other rival are compared

TYPES_BY_STEM = {frozenset([stem(name)]): name for name in get_args(EventType)}
# A text's cosine to a priority counts from its mean cosine to these, whichever model embeds it.
UNRELATED = ("gardening", "opera", "volcanoes", "chess", "knitting", "ancient history")
CLOSE = 0.78  # on the scale of `cosine_scale`


def rank_run(
    report: Report, competitors: Sequence[Competitor], priorities: Sequence[str], embedder: Embedder | None
) -> Report:
    """Return the report with its events scored afresh, its shared stories linked and its top moves chosen.

    If an embeddings server fails, events are ranked by their words and a warning says so.
    """
    try:
        return _ranked(report, competitors, priorities, embedder)
    except ServiceError as error:
        warnings = (*report.warnings, f"Stories were ranked by their words alone: {error}.")
        return _ranked(report.model_copy(update={"warnings": warnings}), competitors, priorities, None)


def choose_top(events: Sequence[Event]) -> list[Event]:
    """Choose the top moves from ranked events: nothing minor, no story twice, and two a rival at most."""
    top: list[Event] = []
    for event in events:
        if len(top) == MOST_TOP:
            break
        repeats_story = event.story and any(chosen.story == event.story for chosen in top)
        rival_is_full = sum(chosen.competitor == event.competitor for chosen in top) >= TOP_PER_RIVAL
        if not event.is_minor and not repeats_story and not rival_is_full:
            top.append(event)
    return top


def _ranked(
    report: Report, competitors: Sequence[Competitor], priorities: Sequence[str], embedder: Embedder | None
) -> Report:
    # A rival that was asked for by name may be on no watchlist.
    rivals = {result.name: Competitor(name=result.name, tier=result.tier) for result in report.competitors}
    rivals |= {rival.name: rival for rival in competitors}

    def scored(event: Event) -> Event:
        rival = rivals[event.competitor]
        touched = _priorities_touched(event, rival, priorities, embedder)
        event = event.model_copy(update={"priorities": touched})
        return event.model_copy(update={"score": score(event, rival.tier)})

    report = report.with_events(scored)
    stories = _shared_stories(report.events, rivals, SameStory(embedder))
    report = report.with_events(
        lambda event: event.model_copy(update={"story": stories.get(event.id, event.story)})
    )
    results = []
    for result in report.competitors:
        by_score = sorted(result.events, key=lambda event: (-event.score, event.id))
        results.append(result.model_copy(update={"events": tuple(by_score)}))
    top = tuple(event.id for event in choose_top(report.events))
    return report.model_copy(update={"competitors": tuple(results), "top": top})


def _shared_stories(
    events: Sequence[Event], rivals: Mapping[str, Competitor], model: SameStory
) -> dict[str, str]:
    """Find the events that several rivals share, such as a deal, and return their story ids by event id.

    `events` come with the most important first. A story holds at most one event of each rival.
    """
    links = []
    for (first, second), needed in dict(_candidate_pairs(events, NameIndex(rivals.values()))).items():
        one, other = events[first], events[second]
        if one.competitor != other.competitor and abs(one.date - other.date) <= WITHIN:
            sides = (rivals[one.competitor], rivals[other.competitor])
            same = fmean(
                model.same(event_statement(side, one), event_statement(side, other)) for side in sides
            )
            if same >= needed:
                links.append((-same, first, second))
    story_of = {index: [index] for _, *pair in links for index in pair}
    for _, first, second in sorted(links):
        joined = sorted({*story_of[first], *story_of[second]})
        if len({events[index].competitor for index in joined}) == len(joined):
            story_of |= dict.fromkeys(joined, joined)
    return {
        events[index].id: _story_id([events[member] for member in story]) for index, story in story_of.items()
    }


def _candidate_pairs(events: Sequence[Event], names: NameIndex) -> Iterator[tuple[tuple[int, int], float]]:
    """Yield the indexes of two events that cite one article or name each other's rival.

    With each pair comes the probability that it needs in order to be one story.
    """
    citing: dict[str, set[int]] = defaultdict(set)
    naming: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, event in enumerate(events):
        for evidence in event.evidence:
            citing[evidence.url].add(index)
        for name in names.names_in("\n".join(_headline_and_quote(event))):
            naming[event.competitor, name].append(index)
    for indexes in citing.values():
        yield from ((pair, ONE_SOURCE) for pair in combinations(sorted(indexes), 2))
    for (rival, named), ours in naming.items():
        if rival < named:
            for one, other in product(ours[:MOST_MUTUAL], naming.get((named, rival), [])[:MOST_MUTUAL]):
                needed = MUTUAL if events[one].type == events[other].type else SAME
                yield (min(one, other), max(one, other)), needed


def _story_id(story: Sequence[Event]) -> str:
    """Return the id for a story's events. A story that goes on from an earlier brief keeps its id."""
    first = next((event for event in story if event.previous), story[0])
    return first.story or first.id


def _priorities_touched(
    event: Event, competitor: Competitor, priorities: Sequence[str], embedder: Embedder | None
) -> tuple[str, ...]:
    """Return the priorities that an event's headline, quote or further facts touch."""
    if not priorities:
        return ()
    statements = dict.fromkeys([*_headline_and_quote(event), *(fact.headline for fact in event.facts)])
    texts = [nameless(text, competitor) for text in statements]
    return topics_touched(priorities, texts, {event.type, *(fact.type for fact in event.facts)}, embedder)


def topics_touched(
    topics: Sequence[str],
    texts: Sequence[str],
    types: Collection[str],
    embedder: Embedder | None = None,
    close: float = CLOSE,
) -> tuple[str, ...]:
    """Return the topics whose words one of an event's texts has, or that its first two texts are close to.

    A topic that names a type takes the events of that type: "pricing" is a rival changing its own prices,
    and not every mention of a price.
    """
    stems_of_texts = [_stems(text) for text in texts]

    def touches(topic: str) -> bool:
        wanted = _stems(topic)
        if not wanted:
            return False
        if wanted in TYPES_BY_STEM:
            return TYPES_BY_STEM[wanted] in types
        if stem("pricing") in wanted and "pricing" not in types:
            return False
        if any(wanted <= stems for stems in stems_of_texts):
            return True
        return bool(embedder and closeness([topic], texts[:2], embedder) >= close)

    return tuple(filter(touches, dict.fromkeys(topics)))


def closeness(topics: Sequence[str], texts: Sequence[str], embedder: Embedder) -> float:
    """Return how much closer the closest text is to the closest of some topics than to unrelated ones."""
    cosines = embedder.embed(texts) @ embedder.embed([*topics, *UNRELATED]).T
    closest, unrelated = cosines[:, : len(topics)].max(axis=1), cosines[:, len(topics) :].mean(axis=1)
    return float((closest - unrelated).max()) / cosine_scale(embedder).span


def _headline_and_quote(event: Event) -> list[str]:
    return [event.headline, *(evidence.quote for evidence in event.evidence[:1])]


def _stems(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))
