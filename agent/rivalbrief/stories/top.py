"""The stories of the whole run: which rivals share, which touch our priorities, and which lead the brief."""

from collections.abc import Sequence

from rivalbrief.classify.same_story import SameStory
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.protocols import Embedder
from rivalbrief.stories.deals import shared_stories
from rivalbrief.stories.priorities import touched
from rivalbrief.stories.ranking import score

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
