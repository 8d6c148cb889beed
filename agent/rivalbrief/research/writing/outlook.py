"""A recap's outlook: a period's events grouped into arcs, and a model's view of where rivals are heading."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial

from pydantic import BaseModel

from rivalbrief.domain.news import Event, Withheld
from rivalbrief.domain.report import Arc, Direction, Report
from rivalbrief.research.agent.task import Citable
from rivalbrief.research.services import Services
from rivalbrief.research.writing import WritingTask, WrittenClaim, write_from_facts
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.settings.schema import CompanySettings

MOVES_OF_A_RIVAL = 8
RIVALS_IN_A_CALL = 10


# The schema of the model's reply. A docstring here would be sent to the model.
class Heading(BaseModel):
    moves: list[int]
    direction: str


class Headings(BaseModel):
    headings: list[Heading]


def arcs(report: Report, weekly_tops: Mapping[date, Sequence[str]] = {}) -> tuple[Arc, ...]:
    """Group a report's events that share a story or follow one another into arcs, the most important first.

    What the team pinned comes first, and then a model's top moves in its order. `weekly_tops` has the top
    moves of weekly briefs, by date. A brief's stories share their places out among themselves in that order,
    so the lead of a quiet week does not pass the bigger news of another.
    """
    events = report.events
    top = report.top if report.analyst != "local" else ()
    parents: dict[str, str] = {}

    def root(key: str) -> str:
        while key in parents:
            key = parents[key]
        return key

    for event in events:
        for link in filter(None, [event.story, event.previous.id if event.previous else ""]):
            if root(link) != root(event.id):
                parents[root(link)] = root(event.id)
    stories = defaultdict(list)
    for event in sorted(events, key=lambda event: (event.date, event.stage == "completed", event.id)):
        stories[root(event.id)].append(event)
    ranked = sorted(stories.values(), key=lambda turns: _weight(turns, top), reverse=True)
    for brief, weekly_top in weekly_tops.items():
        places = [place for place, turns in enumerate(ranked) if _lead(turns).brief == brief]
        in_order = sorted((ranked[place] for place in places), key=partial(_place, top=weekly_top))
        for place, turns in zip(places, in_order, strict=True):
            ranked[place] = turns
    return tuple(Arc(lead=_lead(turns).id, events=tuple(event.id for event in turns)) for turns in ranked)


def _weight(turns: Sequence[Event], top: Sequence[str]) -> tuple[bool, int, float]:
    """Return an arc's sort key: whether the team pinned it, its place in `top`, then its best score.

    A story that was denied counts only as much as its denial. A change on a watched page counts for a third,
    since the recap lists those apart.
    """
    pinned = any("pinned" in event.edits for event in turns)
    counted = turns[-1:] if turns[-1].stage == "denied" else turns
    score = max(event.score / (3 if event.is_page_change else 1) for event in counted)
    return pinned, -_place(turns, top), score


def _place(turns: Sequence[Event], top: Sequence[str]) -> int:
    """Return the first place that one of an arc's events has in `top`, or else the place after its last."""
    return min((top.index(event.id) for event in turns if event.id in top), default=len(top))


def _lead(turns: Sequence[Event]) -> Event:
    """Return the arc's best event from its last denial or correction on, preferring a fact to a rumour."""
    overturns = [
        index for index, event in enumerate(turns) if event.stage == "denied" or event.novelty == "correction"
    ]
    return max(turns[max(overturns, default=0) :], key=lambda event: (event.stage != "rumoured", event.score))


def directions(report: Report, services: Services) -> tuple[list[Direction], list[Withheld]]:
    """Ask the model where each tier-1 rival with news is heading, and return what passed and what did not.

    Raises `ServiceError` and `BudgetError`.
    """
    moves_by_rival = [
        sorted(rival.events, key=lambda event: -event.score)[:MOVES_OF_A_RIVAL]
        for rival in report.competitors
        if rival.tier == 1 and rival.events
    ]
    budget = services.budget.for_competitor("")
    model = services.metered(budget)
    assert model
    size = max(1, min(RIVALS_IN_A_CALL, model.room // (MOVES_OF_A_RIVAL * 300)))
    kept: dict[str, Direction] = {}
    withheld = []
    for first in range(0, len(moves_by_rival), size):
        facts = [
            Citable(f"{move.competitor}, {move.date}, {move.stage}: {prompt_line(move.headline)}", event=move)
            for moves in moves_by_rival[first : first + size]
            for move in moves
        ]
        task = WritingTask(services, budget, "recap", Headings, services.competitors, tools=())
        writing = write_from_facts(task, (), facts, _claims, CompanySettings())
        for direction in writing.passed:
            kept.setdefault(direction.competitor, direction)
        withheld += writing.withheld
    return list(kept.values()), withheld


def _claims(reply: Headings, facts: Mapping[int, Citable]) -> Iterator[WrittenClaim[Direction]]:
    """Yield a claim for each direction in the reply that cites the moves of exactly one rival."""
    for heading in reply.headings:
        text = " ".join(heading.direction.split())
        events = [event for number in heading.moves if number in facts and (event := facts[number].event)]
        if text and len({event.competitor for event in events}) == 1:
            rival = events[0].competitor
            direction = Direction(competitor=rival, text=text, events=tuple(event.id for event in events))
            yield WrittenClaim(direction, text, rival, events)
