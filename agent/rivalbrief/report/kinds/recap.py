"""A period's review, for the board."""

import datetime as dt
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.domain.figures import Offer, PriceChange
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Arc, CompetitorReport, Direction, Recap, Report
from rivalbrief.domain.scope import Window
from rivalbrief.report import formatting, gaps, views
from rivalbrief.report.charts import Activity, numbers_that_moved
from rivalbrief.report.formatting import TYPES, clip, count, web_address
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.presenter import Presenter, site

MOST_STORIES, STORIES_OF_A_RIVAL, MOST_TURNS = 10, 3, 6
MOVES_OF_A_RIVAL, MOST_NUMBERS = 2, 15
CHART_RIVALS, CHART_WEEKS = 10, 14


@dataclass(frozen=True)
class StoryArc:
    names: str
    lead: views.Move
    turns: list[views.Move]
    """Oldest first, and empty if the lead is the whole story."""


@dataclass(frozen=True)
class Course:
    """Where a tier-1 rival is heading."""

    rival: views.Rival
    tally: str
    reading: str
    moves: list[views.Move]


@dataclass(frozen=True)
class Repricing:
    name: str
    plan: str
    change: str
    day: dt.date
    site: str
    url: str


def context(show: Presenter) -> Context:
    report, recap = show.report, _recap(show.report)
    events = {event.id: event for event in report.events}
    top = top_arcs(report)
    told = {each for arc in top for each in arc.events}
    readings = {each.competitor: each for each in recap.directions}
    moved = numbers_that_moved(report)
    return {
        "about": show.about,
        "period": title(report),
        "summary": [show.statement(each) for each in report.summary if each.interpretation],
        "stories": [_story(show, arc, events) for arc in top],
        "directions": [
            _course(show, each, readings.get(each.name), told)
            for each in report.competitors
            if each.tier == 1
        ],
        "price_changes": [repricing(each) for each in recap.price_changes],
        "numbers": [show.number(*each) for each in moved[:MOST_NUMBERS]],
        "more_numbers": [show.number(*each) for each in moved[MOST_NUMBERS:]],
        "activity": activity(report.competitors, report.window),
        "monthly": _is_long(report.window),
        "everything": [
            (each.name, [show.move(event) for event in sorted(each.events, key=lambda event: event.date)])
            for each in sorted(report.competitors, key=lambda each: (each.tier, each.name.casefold()))
            if each.events
        ],
        "gaps": gaps.gaps(report),
        "warnings": gaps.once_each(report.warnings),
    }


def top_arcs(report: Report) -> list[Arc]:
    """Nothing minor, and no more than a few of one rival while others have stories to tell."""
    events = {event.id: event for event in report.events}
    arcs = [arc for arc in _recap(report).arcs if events[arc.lead].type != "other"]
    seen: Counter[str] = Counter()
    crowded = set()
    for arc in arcs:
        seen[events[arc.lead].competitor] += 1
        if seen[events[arc.lead].competitor] > STORIES_OF_A_RIVAL:
            crowded.add(arc.lead)
    chosen = sorted(arcs, key=lambda arc: arc.lead in crowded)[:MOST_STORIES]
    return [arc for arc in arcs if arc in chosen]


def _story(show: Presenter, arc: Arc, events: dict[str, Event]) -> StoryArc:
    lead, every = events[arc.lead], [events[each] for each in arc.events]
    names = dict.fromkeys([lead.competitor, *(each.competitor for each in every)])
    # Two rivals' accounts of one turn are one turn.
    turns = {(each.date, each.stage): each for each in (*every, lead) if each.competitor != lead.competitor}
    own = [each for each in every if each.competitor == lead.competitor]
    stages = {each.stage for each in own}
    shown = sorted(
        [*own, *(each for each in turns.values() if each.stage not in stages)], key=lambda each: each.date
    )
    moves = [show.move(each) for each in shown[-MOST_TURNS:]] if len(shown) > 1 else []
    return StoryArc(formatting.listing(list(names)), show.move(lead), moves)


def _course(show: Presenter, rival: CompetitorReport, reading: Direction | None, told: set[str]) -> Course:
    events = sorted((each for each in rival.events if each.type != "other"), key=lambda each: -each.score)
    kinds = Counter(TYPES[each.type].lower() for each in events).most_common()
    tally = f"{count(len(events), 'move')}: " + ", ".join(
        f"{kind} ({number})" if number > 1 else kind for kind, number in kinds
    )
    if not events:
        tally = "No move of note" if rival.complete else formatting.verdict(rival)
    # The moves that a reading rests on; or else those that the top stories have not told.
    cited = [each for each in rival.events if reading and each.id in reading.events]
    shown = cited or sorted(events, key=lambda each: each.id in told)[:MOVES_OF_A_RIVAL]
    moves = [show.move(each) for each in sorted(shown, key=lambda each: each.date)]
    return Course(show.rival(rival), tally, reading.text if reading else "", moves)


def repricing(change: PriceChange) -> Repricing:
    return Repricing(
        change.competitor,
        change.plan,
        formatting.price_change(change),
        change.day,
        site(change.url),
        web_address(change.url),
    )


def activity(competitors: Sequence[CompetitorReport], window: Window) -> Activity | None:
    """The busiest rivals' moves in each week of the window, or in each month of a long one."""

    def first_day(day: dt.date) -> dt.date:
        return max(
            window.start, day.replace(day=1) if _is_long(window) else day - dt.timedelta(day.weekday())
        )

    tallies = [
        (each, tally)
        for each in competitors
        if (tally := Counter(first_day(event.date) for event in each.events if event.type != "other"))
    ]
    if not tallies:
        return None
    tallies.sort(key=lambda each: (-each[1].total(), each[0].tier))
    first = min(min(tally) for _, tally in tallies) if _is_long(window) else window.start
    days = sorted({first_day(first + dt.timedelta(n)) for n in range((window.end - first).days + 1)})
    rows = [
        (clip(each.name, 3), [tally[day] for day in days], each.complete)
        for each, tally in tallies[:CHART_RIVALS]
    ]
    return Activity(weeks=days, rows=rows, peak=max(max(counts) for _, counts, _ in rows))


def _is_long(window: Window) -> bool:
    return (window.end - window.start).days > 7 * CHART_WEEKS


def title(report: Report) -> str:
    """Q2 2026, May 2026, or the days."""
    year, _, part = _recap(report).period.partition("-")
    if "_" in part:
        return formatting.span(report.window)
    return f"{report.window.start:%B} {year}" if part.isdecimal() else f"{part} {year}".strip()


def _recap(report: Report) -> Recap:
    return report.recap or Recap(period=f"{report.window.start}_{report.window.end}")


def cover(report: Report) -> Cover:
    leads = (event for arc in top_arcs(report) for event in report.events if event.id == arc.lead)
    lead = next(map(formatting.flagged_headline, leads), "")
    return Cover(
        title=title(report), coverage=formatting.coverage(report), complete=report.complete, lead=lead
    )


def samples(weekly: Report) -> Iterator[Report]:
    busy = weekly.competitors[0]
    ids = tuple(event.id for event in busy.events)
    offer = Offer(plan="Pro", amount=40, written="$40")
    change = PriceChange(
        competitor=busy.name, plan="Pro", day=weekly.as_of, before=offer, after=offer, url=""
    )
    recap = Recap(
        period="2026-Q1",
        arcs=(Arc(lead=ids[0], events=ids),),
        directions=(Direction(competitor=busy.name, text="It is moving up.", events=ids[:1]),),
        price_changes=(change,),
    )
    yield weekly.model_copy(update={"kind": "recap", "recap": recap})
    yield weekly.model_copy(update={"kind": "recap", "competitors": weekly.competitors[-1:], "top": ()})


RECAP = Kind(
    name="recap",
    title="Recaps",
    folder=lambda report: PurePosixPath("recaps", _recap(report).period),
    folders="recaps/*",
    template="recap",
    context=context,
    cover=cover,
    samples=samples,
)
