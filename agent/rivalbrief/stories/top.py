"""The stories of the whole run: which rivals share, which touch our priorities, and which lead the brief."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import combinations, product
from statistics import fmean
from typing import get_args

from rivalbrief.classify.same_story import SameStory, cosine_scale
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Embedder
from rivalbrief.stories.candidates import event_statement
from rivalbrief.stories.clustering import SAME
from rivalbrief.stories.ranking import score
from rivalbrief.text.names import COMPANY, NameIndex, masked
from rivalbrief.text.words import content_words, stem

# Finds the stories that stand under two rivals, such as a deal between them.


WITHIN = timedelta(days=7)
MUTUAL = 0.2  # the probability needed of two events of one type, each of which names the other's rival
ONE_SOURCE = 0.7  # that needed of two events which only cite one article, as a round-up is cited
MOST_MUTUAL = 20  # events of one rival that name one other


def shared_stories(
    events: Sequence[Event], rivals: Mapping[str, Competitor], model: SameStory
) -> dict[str, str]:
    """By event id, the story that it shares with other rivals' events. `events` come weightiest first."""
    links = []
    for (first, second), needed in dict(_suspects(events, NameIndex(rivals.values()))).items():
        one, other = events[first], events[second]
        if one.competitor != other.competitor and abs(one.date - other.date) <= WITHIN:
            sides = (rivals[one.competitor], rivals[other.competitor])
            same = fmean(model.same(event_statement(x, one), event_statement(x, other)) for x in sides)
            if same >= needed:
                links.append((-same, first, second))
    story_of = {place: [place] for _, *pair in links for place in pair}
    for _, first, second in sorted(links):
        joined = sorted({*story_of[first], *story_of[second]})
        if len({events[place].competitor for place in joined}) == len(joined):  # one event of each rival
            story_of |= dict.fromkeys(joined, joined)
    return {events[place].id: _name([events[at] for at in story]) for place, story in story_of.items()}


def _suspects(events: Sequence[Event], names: NameIndex) -> Iterator[tuple[tuple[int, int], float]]:
    """The places of events that cite one article or name each other's rival, and the probability needed."""
    citing: dict[str, set[int]] = defaultdict(set)
    naming: dict[tuple[str, str], list[int]] = defaultdict(list)
    for place, event in enumerate(events):
        for each in event.evidence:
            citing[each.url].add(place)
        for name in names.names_in("\n".join([event.headline, *(each.quote for each in event.evidence[:1])])):
            naming[event.competitor, name].append(place)
    for places in citing.values():
        yield from ((pair, ONE_SOURCE) for pair in combinations(sorted(places), 2))
    for (rival, named), ours in naming.items():
        if rival < named:
            for one, other in product(ours[:MOST_MUTUAL], naming.get((named, rival), [])[:MOST_MUTUAL]):
                yield (
                    (min(one, other), max(one, other)),
                    MUTUAL if events[one].type == events[other].type else SAME,
                )


def _name(story: Sequence[Event]) -> str:
    """A story that goes on from an earlier brief keeps its name."""
    first = next((each for each in story if each.previous), story[0])
    return first.story or first.id


# Which of `company.priorities` an event touches.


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


MOST_TOP = 5
TOP_PER_RIVAL = 2


def rank_run(
    report: Report, competitors: Sequence[Competitor], priorities: Sequence[str], embedder: Embedder | None
) -> Report:
    """The report with its events scored afresh, its deals linked and its top moves chosen."""
    try:
        return _ranked(report, competitors, priorities, embedder)
    except ServiceError as error:  # an embeddings server failed; the research is not lost for that
        warnings = (*report.warnings, f"Stories were ranked by their words alone: {error}.")
        return _ranked(report.model_copy(update={"warnings": warnings}), competitors, priorities, None)


def choose_top(events: Sequence[Event]) -> list[Event]:
    """The first of these events that may lead: nothing minor, no story twice, and not all of one rival."""
    top: list[Event] = []
    for event in events:
        if len(top) == MOST_TOP:
            break
        told = event.story and any(each.story == event.story for each in top)
        crowded = sum(each.competitor == event.competitor for each in top) >= TOP_PER_RIVAL
        if event.type != "other" and not told and not crowded:
            top.append(event)
    return top


def _ranked(
    report: Report, competitors: Sequence[Competitor], priorities: Sequence[str], embedder: Embedder | None
) -> Report:
    rivals = {each.name: Competitor(name=each.name, tier=each.tier) for each in report.competitors}
    rivals |= {each.name: each for each in competitors}  # one asked for by name may be on no watchlist

    def scored(event: Event) -> Event:
        rival = rivals[event.competitor]
        event = event.model_copy(update={"priorities": touched(event, rival, priorities, embedder)})
        return event.model_copy(update={"score": score(event, rival.tier)})

    report = report.with_events(scored)
    stories = shared_stories(report.events, rivals, SameStory(embedder))
    report = report.with_events(
        lambda each: each.model_copy(update={"story": stories.get(each.id, each.story)})
    )
    results = tuple(
        each.model_copy(update={"events": tuple(sorted(each.events, key=lambda x: (-x.score, x.id)))})
        for each in report.competitors
    )
    top = tuple(event.id for event in choose_top(report.events))
    return report.model_copy(update={"competitors": results, "top": top})
