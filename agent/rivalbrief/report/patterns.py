"""Finds repeated moves of one type, and stories that are still open, among a report's cited events."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from rivalbrief.classify.stage import is_pending
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.charts import all_events
from rivalbrief.report.formatting import NAME_WORDS, TypeRow, clip, day, type_row
from rivalbrief.stories.ranking import is_small

PATTERN_DAYS = 56
RUMOUR_DAYS, DEAL_DAYS = 60, 270  # how long a story stays open without further news
SHARE_OF_RIVALS = 0.15  # that a pattern across rivals needs: in a long watchlist, a few do anything each week


@dataclass(frozen=True)
class Cluster:
    """Several events of one type, and the sentence that counts them."""

    claim: str
    events: list[Event]


@dataclass(frozen=True)
class OpenStory:
    """An event whose outcome is not known yet, and the question that it leaves."""

    question: str
    event: Event


def clusters(report: Report) -> list[Cluster]:
    """Find the repeated moves of one type, by one rival or across rivals, to which this brief adds a move.

    Small moves do not count.
    """
    since = report.window.end - timedelta(PATTERN_DAYS)
    by_type: dict[str, list[Event]] = defaultdict(list)
    for rival in sorted(report.competitors, key=lambda rival: rival.tier):
        for event in _latest_events(rival):
            if event.date > since and event.stage in ("announced", "completed") and not is_small(event):
                by_type[event.type].append(event)
    found: list[Cluster] = []
    for name in sorted(by_type, key=lambda name: type_row(name).pattern_rank):
        found += _clusters_of_type(type_row(name), _one_per_story(by_type[name]), len(report.competitors))
    new_ids = {event.id for event in report.events}
    tiers = {rival.name: rival.tier for rival in report.competitors}
    growing = [cluster for cluster in found if any(event.id in new_ids for event in cluster.events)]
    return sorted(growing, key=lambda cluster: min(tiers[event.competitor] for event in cluster.events))


def open_stories(competitor: CompetitorReport, today: date) -> list[OpenStory]:
    """Find a competitor's recent rumours that no later event settled, and its deals that have not closed."""
    stories = []
    for event in _latest_events(competitor):
        age = (today - event.date).days
        if event.stage == "rumoured" and not event.is_minor and age <= RUMOUR_DAYS:
            stories.append(OpenStory("Will it be confirmed?", event))
        elif age <= DEAL_DAYS and _is_pending_deal(event):
            stories.append(OpenStory("Will it close?", event))
    return stories


def _clusters_of_type(row: TypeRow, events: list[Event], rivals_watched: int) -> Iterator[Cluster]:
    if row.threshold is None:
        return
    by_rival: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_rival[event.competitor].append(event)
    if not row.routine and len(by_rival) >= max(row.threshold, SHARE_OF_RIVALS * rivals_watched):
        latest = [moves[0] for moves in by_rival.values()]
        share = f"{len(by_rival):,} of {rivals_watched:,} rivals"
        yield Cluster(f"{row.plural.capitalize()} at {share} since {_first_day(latest)}", latest)
    for name, moves in sorted(by_rival.items(), key=lambda item: -len(item[1])):
        if len(moves) >= row.threshold:
            claim = f"{len(moves)} {row.plural} at {clip(name, NAME_WORDS)} since {_first_day(moves)}"
            yield Cluster(claim, moves)


def _first_day(events: Iterable[Event]) -> str:
    return day(min(event.date for event in events))


def _one_per_story(events: Iterable[Event]) -> list[Event]:
    """Keep one event of each story, so that a deal between two watched rivals counts as one move."""
    return list({event.story or event.evidence[0].document: event for event in events}.values())


def _latest_events(competitor: CompetitorReport) -> list[Event]:
    """Return a competitor's events that no later event follows up, newest first."""
    events = all_events(competitor)
    followed = {event.previous.id for event in events if event.previous}
    latest = (event for event in events if event.id not in followed)
    return sorted(latest, key=lambda event: event.date, reverse=True)


def _is_pending_deal(event: Event) -> bool:
    """Return whether an event is an acquisition that, by its wording, is agreed but not yet done."""
    is_announced_deal = (event.type, event.stage) == ("acquisition", "announced")
    return is_announced_deal and is_pending(event.headline, event.evidence[0].quote)
