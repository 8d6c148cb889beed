"""What several cited events add up to, and which stories are still open. Counted, never guessed."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date, timedelta

from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.report.formatting import NAME_WORDS, clip, day

PATTERN_DAYS = 56
RUMOUR_DAYS, DEAL_DAYS = 60, 270  # how long a story is watched without further word
SHARE_OF_RIVALS = 0.15  # in a long watchlist, a few of anything happen every week
# An "announced" purchase is often one already made, so only words like these leave it open.
PENDING = re.compile(
    r"\b(agree[sd]?|agreement|(to|will) (acquire|buy|merge|sell|combine|be acquired)|expected to close"
    r"|subject to|letter of intent|tender offer|proposed)\b",
    re.IGNORECASE,
)
# For each type: what to call several, and how many by one rival, or rivals with one, are worth a remark.
KINDS: dict[EventType, tuple[str, int]] = {
    "pricing": ("pricing moves", 2),
    "acquisition": ("acquisition moves", 2),
    "workforce": ("workforce moves", 2),
    "incident": ("incidents", 2),
    "funding": ("funding moves", 2),
    "legal": ("legal developments", 2),
    "leadership": ("leadership changes", 3),
    "expansion": ("expansion moves", 3),
    "customer": ("customer wins", 3),
    "partnership": ("partnerships", 3),
    "product": ("product moves", 4),
}


@dataclass(frozen=True)
class Cluster:
    claim: str
    events: list[Event]


@dataclass(frozen=True)
class OpenStory:
    question: str
    event: Event


def clusters(report: Report) -> list[Cluster]:
    """Runs of one kind of move, across rivals or by one of them, that this brief adds to."""
    since = report.window.end - timedelta(PATTERN_DAYS)
    fresh = {event.id for event in report.events}
    by_type: dict[EventType, list[Event]] = defaultdict(list)
    for competitor in sorted(report.competitors, key=lambda each: each.tier):
        for event in latest_word(competitor):
            if event.date > since and event.stage in ("announced", "completed"):
                by_type[event.type].append(event)
    tiers = {competitor.name: competitor.tier for competitor in report.competitors}
    found = [
        cluster
        for kind in KINDS
        for cluster in of_one_kind(kind, counted_once(by_type[kind]), len(report.competitors))
        if any(event.id in fresh for event in cluster.events)
    ]
    return sorted(found, key=lambda each: min(tiers[event.competitor] for event in each.events))


def of_one_kind(kind: EventType, events: list[Event], watched: int) -> Iterator[Cluster]:
    noun, least = KINDS[kind]
    by_rival: dict[str, list[Event]] = defaultdict(list)
    for event in events:
        by_rival[event.competitor].append(event)
    if len(by_rival) >= max(least, SHARE_OF_RIVALS * watched):
        latest = [own[0] for own in by_rival.values()]
        claim = f"{noun.capitalize()} at {len(by_rival):,} of {watched:,} rivals since {first_day(latest)}"
        yield Cluster(claim, latest)
    for name, own in sorted(by_rival.items(), key=lambda each: -len(each[1])):
        if len(own) >= least:
            yield Cluster(f"{len(own)} {noun} at {clip(name, NAME_WORDS)} since {first_day(own)}", own)


def first_day(events: Iterable[Event]) -> str:
    return day(min(event.date for event in events))


def counted_once(events: Iterable[Event]) -> list[Event]:
    """A deal between two watched rivals is one move, though it is an event of each."""
    return list({event.story or event.evidence[0].document: event for event in events}.values())


def latest_word(competitor: CompetitorReport) -> list[Event]:
    """Each of a competitor's stories as it last stood, newest first."""
    events = {event.id: event for event in (*competitor.history, *competitor.events)}.values()
    followed = {event.previous.id for event in events if event.previous}
    standing = (event for event in events if event.id not in followed)
    return sorted(standing, key=lambda event: event.date, reverse=True)


def open_stories(competitor: CompetitorReport, today: date) -> list[OpenStory]:
    """Rumours that no later event settled, and deals announced with no word of their closing."""
    found = []
    for event in latest_word(competitor):
        age = (today - event.date).days
        if event.stage == "rumoured" and event.type != "other" and age <= RUMOUR_DAYS:
            found.append(OpenStory("Will it be confirmed?", event))
        elif is_pending_deal(event) and age <= DEAL_DAYS:
            found.append(OpenStory("Will it close?", event))
    return found


def is_pending_deal(event: Event) -> bool:
    if (event.type, event.stage) != ("acquisition", "announced"):
        return False
    return bool(PENDING.search(f"{event.headline} {event.evidence[0].quote}"))
