"""A period's events as arcs, and a model's reading of where each main rival is heading."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel

from rivalbrief.domain.news import Event, Withheld
from rivalbrief.domain.report import Arc, Direction, Report
from rivalbrief.models import Asker
from rivalbrief.verify.findings import Verifier
from rivalbrief.verify.injection import prompt_line
from rivalbrief.workspace.settings.schema import CompanySettings

MOVES_OF_A_RIVAL = 8
RIVALS_IN_A_CALL = 10


class Heading(BaseModel):
    moves: list[int]
    direction: str


class Headings(BaseModel):
    headings: list[Heading]


def arcs(events: Sequence[Event]) -> tuple[Arc, ...]:
    """Events that share a story, or follow one another, as one arc each. The weightiest come first."""
    parents: dict[str, str] = {}

    def root(name: str) -> str:
        while name in parents:
            name = parents[name]
        return name

    for event in events:
        for link in filter(None, [event.story, event.previous.id if event.previous else ""]):
            if root(link) != root(event.id):
                parents[root(link)] = root(event.id)
    stories = defaultdict(list)
    for event in sorted(events, key=lambda each: (each.date, each.stage == "completed", each.id)):
        stories[root(event.id)].append(event)
    ranked = sorted(stories.values(), key=_weight, reverse=True)
    return tuple(Arc(lead=_lead(turns).id, events=tuple(each.id for each in turns)) for turns in ranked)


def _weight(turns: Sequence[Event]) -> tuple[bool, float]:
    """What the team pinned comes first. A story that was denied counts only as much as its denial,
    and a change on a pricing page for a third, since the recap lists those apart."""
    counted = turns[-1:] if turns[-1].stage == "denied" else turns
    return any("pinned" in each.edits for each in turns), max(
        each.score / (3 if "page-change" in each.checks else 1) for each in counted
    )


def _lead(turns: Sequence[Event]) -> Event:
    """The weightiest turn that still holds."""
    overturns = [
        at for at, each in enumerate(turns) if each.stage == "denied" or each.novelty == "correction"
    ]
    return max(turns[max(overturns, default=0) :], key=lambda each: (each.stage != "rumoured", each.score))


def directions(report: Report, model: Asker, verifier: Verifier) -> tuple[list[Direction], list[Withheld]]:
    """One for each tier-1 rival that moved. Raises `ServiceError` and `BudgetError`."""
    rivals = [
        moves
        for each in report.competitors
        if each.tier == 1
        and (moves := sorted(each.events, key=lambda event: -event.score)[:MOVES_OF_A_RIVAL])
    ]
    size = max(1, min(RIVALS_IN_A_CALL, model.room // (MOVES_OF_A_RIVAL * 300)))
    readings: list[tuple[str, list[Event]]] = []
    for first in range(0, len(rivals), size):
        readings += _ask([each for moves in rivals[first : first + size] for each in moves], model)
    reasons = verifier.check_analyses(
        [(text, events, ()) for text, events in readings], CompanySettings(), model
    )
    kept: dict[str, Direction] = {}
    withheld = []
    for (text, events), reason in zip(readings, reasons, strict=True):
        name = events[0].competitor
        if reason:
            withheld.append(Withheld(competitor=name, what="analysis", reason=reason))
        else:
            kept.setdefault(
                name, Direction(competitor=name, text=text, events=tuple(each.id for each in events))
            )
    return list(kept.values()), withheld


def _ask(moves: Sequence[Event], model: Asker) -> list[tuple[str, list[Event]]]:
    """Each reading with the moves that it cites, where those are all of one rival."""
    lines = [
        f"{number}. {each.competitor}, {each.date}, {each.stage}: {prompt_line(each.headline)}"
        for number, each in enumerate(moves, 1)
    ]
    cited = [
        (" ".join(each.direction.split()), [moves[at - 1] for at in each.moves if 1 <= at <= len(moves)])
        for each in model.ask("recap", "\n".join(lines), Headings).headings
    ]
    return [
        (text, events) for text, events in cited if text and len({each.competitor for each in events}) == 1
    ]
