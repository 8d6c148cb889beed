"""The recap: a review of a month or a quarter, for the board."""

import datetime as dt
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePosixPath

from rivalbrief.domain.news import Event
from rivalbrief.domain.report import Arc, CompetitorReport, Direction, Recap, Report
from rivalbrief.domain.scope import Window
from rivalbrief.report import charts, deals, formatting, gaps, views
from rivalbrief.report.formatting import category, count, type_row
from rivalbrief.report.kinds.kind import Context, Cover, Kind
from rivalbrief.report.presenter import Presenter

RECAPS = "recaps"
MOST_STORIES, STORIES_OF_A_RIVAL, MOST_TURNS = 10, 3, 6
MOVES_OF_A_RIVAL, MOST_NUMBERS = 2, 15
CHART_RIVALS, CHART_WEEKS = 10, 14
BETWEEN_LOOKS = dt.timedelta(7)  # a page that weekly runs fetch counts as watched throughout


@dataclass(frozen=True)
class StoryArc:
    """One of a recap's top stories, from its first event to its last."""

    names: str
    """The rivals that it concerns."""
    rivals: list[str]
    """Their names, one by one."""
    lead: views.Move
    turns: list[views.Move]
    """Oldest first, and empty if the lead is the whole story."""
    comment: str
    """The team's comments on its moves."""


@dataclass(frozen=True)
class Course:
    """Where a tier-1 rival is heading."""

    rival: views.Rival
    tally: str
    """Such as "3 moves: pricing (2), product"."""
    reading: str
    """A model's interpretation, if there is one."""
    moves: list[views.Move]


def context(show: Presenter) -> Context:
    """Build the context of a recap.

    `period` is its title, such as "Q2 2026". `more_numbers` holds the Numbers that follow the first 15.
    `price_note` says that no price changed, or on which days that is not known.
    `opening` holds a model's checked sentences on the period, and `summary` its readings.
    `monthly` says whether `activity` counts by month. `everything` pairs each rival's name with its moves.
    `intro` holds the team's paragraphs, and `commented` the moves it commented on that are in no top story.
    """
    report, recap = show.report, _recap(show.report)
    events = {event.id: event for event in report.events}
    headlines = {event.headline for event in report.events}
    top = top_arcs(report)
    in_top_stories = {event_id for arc in top for event_id in arc.events}
    readings = {direction.competitor: direction for direction in recap.directions}
    numbers = [show.number(*moved) for moved in charts.numbers_that_moved(report)]
    return {
        "about": show.about,
        "period": title(report),
        "intro": report.intro.split("\n\n") if report.intro else [],
        "commented": [
            show.move(event) for event in report.events if event.comment and event.id not in in_top_stories
        ],
        "deals": deals.results(report),
        "summary": [show.statement(sentence) for sentence in report.summary if sentence.interpretation],
        "opening": [
            show.statement(sentence)
            for sentence in report.summary
            if not sentence.interpretation and sentence.text not in headlines
        ],
        "stories": [_story(show, arc, events) for arc in top],
        "directions": [
            _course(show, rival, readings.get(rival.name), in_top_stories)
            for rival in report.competitors
            if rival.tier == 1
        ],
        "price_changes": [show.repricing(change) for change in recap.price_changes],
        "price_note": _price_note(recap, report.window),
        "numbers": numbers[:MOST_NUMBERS],
        "more_numbers": numbers[MOST_NUMBERS:],
        "activity": charts.activity(
            [(rival, rival.events) for rival in report.competitors], _chart_periods(report), CHART_RIVALS
        ),
        "monthly": _is_long(report.window),
        "everything": [
            (rival.name, [show.move(event) for event in sorted(rival.events, key=lambda event: event.date)])
            for rival in sorted(report.competitors, key=lambda rival: (rival.tier, rival.name.casefold()))
            if rival.events
        ],
        "rivals": [show.rival(rival) for rival in report.competitors],
        "gaps": gaps.gaps(report),
        "warnings": gaps.merge_similar(report.warnings),
    }


def title(report: Report) -> str:
    """Name a recap's period, as "Q2 2026", "May 2026" or a range of days."""
    year, _, part = _recap(report).period.partition("-")
    if "_" in part:
        return formatting.span(report.window)
    return f"{report.window.start:%B} {year}" if part.isdecimal() else f"{part} {year}".strip()


def top_arcs(report: Report) -> list[Arc]:
    """Choose a recap's top stories: none that is minor, and only a few of one rival while others have any.

    What the team pinned is all kept, and so are a model's top moves.
    """
    events = {event.id: event for event in report.events}
    pinned = {event.id for event in report.events if "pinned" in event.edits}
    kept = pinned.union(report.top if report.analyst != "local" else ())
    arcs = [arc for arc in _recap(report).arcs if not events[arc.lead].is_minor or pinned & set(arc.events)]
    per_rival: Counter[str] = Counter()
    surplus = set()
    for arc in arcs:
        per_rival[events[arc.lead].competitor] += 1
        if per_rival[events[arc.lead].competitor] > STORIES_OF_A_RIVAL and kept.isdisjoint(arc.events):
            surplus.add(arc.lead)
    chosen = sorted(arcs, key=lambda arc: arc.lead in surplus)[:MOST_STORIES]
    return [arc for arc in arcs if arc in chosen]


def _price_note(recap: Recap, window: Window) -> str:
    """Say that the watched prices did not change, if so, and whose were not watched for the whole period."""
    sentences = [] if recap.price_changes else ["None on the watched pricing pages."]
    if recap.priced_days is None:
        return "".join(sentences)
    spans = recap.priced_days
    if sentences and not any(
        max(span.start, window.start) < min(span.end, window.end) for span in spans.values()
    ):
        note = "Not known: no pricing page was watched during this period."
        first = min((span.start for span in spans.values()), default=window.start)
        if first > window.start:
            note += f" The first was seen on {formatting.day(first, year=True)}."
        return note
    partly = [
        name
        for name, span in spans.items()
        if span.start > window.start + BETWEEN_LOOKS or span.end < window.end - BETWEEN_LOOKS
    ]
    if partly:
        sentences.append(f"The prices of {gaps.some_names(partly)} were not watched for the whole period.")
    return " ".join(sentences)


def _story(show: Presenter, arc: Arc, events: dict[str, Event]) -> StoryArc:
    """Build a story from its lead rival's events, and from other rivals' events at stages that it lacks."""
    lead, whole = events[arc.lead], [events[event_id] for event_id in arc.events]
    names = dict.fromkeys([lead.competitor, *(event.competitor for event in whole)])
    own = [event for event in whole if event.competitor == lead.competitor]
    own_stages = {event.stage for event in own}
    # Two rivals' events of one day and stage are one turn.
    others = {(event.date, event.stage): event for event in whole if event.stage not in own_stages}
    turns = sorted([*own, *others.values()], key=lambda event: event.date)
    moves = [show.move(event) for event in turns[-MOST_TURNS:]] if len(turns) > 1 else []
    comment = " ".join(dict.fromkeys(event.comment for event in whole if event.comment))
    return StoryArc(formatting.listing(list(names)), list(names), show.move(lead), moves, comment)


def _course(
    show: Presenter, rival: CompetitorReport, reading: Direction | None, in_top_stories: set[str]
) -> Course:
    """Build a rival's course from the moves that the model cites, or else from its best unprinted ones."""
    events = [event for event in rival.events if not event.is_minor]
    events.sort(key=lambda event: -event.score)
    if events:
        types = Counter(type_row(category(event)).label.lower() for event in events).most_common()
        if minor := len(rival.events) - len(events):
            types.append((type_row("other").label.lower(), minor))
        counted = ", ".join(f"{label} ({number})" if number > 1 else label for label, number in types)
        tally = f"{count(len(rival.events), 'move')}: {counted}"
    elif rival.events and rival.complete:
        tally = count(len(rival.events), "minor move")
    else:
        tally = "No move of note" if rival.complete and not rival.uncovered else formatting.verdict(rival)
    cited = [event for event in rival.events if reading and event.id in reading.events]
    shown = cited or sorted(events, key=lambda event: event.id in in_top_stories)[:MOVES_OF_A_RIVAL]
    moves = [show.move(event) for event in sorted(shown, key=lambda event: event.date)]
    return Course(show.rival(rival), tally, reading.text if reading else "", moves)


def _chart_periods(report: Report) -> list[dt.date]:
    """Return the first day of each week of a recap or, in a long one, of each month since its first move."""
    window = report.window
    days = [window.start + dt.timedelta(offset) for offset in range((window.end - window.start).days + 1)]
    if not _is_long(window):
        return [day for day in days if day.weekday() == window.start.weekday()]
    first_move = min((event.date for event in report.events if not event.is_minor), default=window.start)
    first_month = min(first_move, window.end).replace(day=1)
    return [day for day in days if day >= first_month and (day == window.start or day.day == 1)]


def _is_long(window: Window) -> bool:
    return (window.end - window.start).days > 7 * CHART_WEEKS


def _recap(report: Report) -> Recap:
    return report.recap or Recap(period=f"{report.window.start}_{report.window.end}")


def _cover(report: Report) -> Cover:
    events, top = {event.id: event for event in report.events}, top_arcs(report)
    lead = formatting.flagged_headline(events[top[0].lead]) if top else ""
    return Cover(
        title=title(report), coverage=formatting.coverage(report), complete=report.complete, lead=lead
    )


RECAP = Kind(
    name="recap",
    title="Recaps",
    folder=lambda report: PurePosixPath(RECAPS, _recap(report).period),
    folders=f"{RECAPS}/*",
    template="recap",
    context=context,
    cover=_cover,
    slides="recap-slides",
)
