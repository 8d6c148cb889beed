"""Finds the stories that stand under two rivals, such as a deal between them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import combinations, product
from statistics import fmean

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import Competitor
from rivalbrief.stories.candidates import event_statement
from rivalbrief.stories.clustering import SAME
from rivalbrief.text.mentions import NameIndex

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
