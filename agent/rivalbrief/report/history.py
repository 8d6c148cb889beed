"""A page for each competitor with all that was ever told of it, so that no week's folder repeats that."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.report.kinds.kind import Context
from rivalbrief.report.links import Links
from rivalbrief.report.presenter import Presenter, newest_first
from rivalbrief.store.state import State, slugs_of
from rivalbrief.workspace.folder import Workspace


def outdated(
    workspace: Workspace, links: Links, rerun: bool
) -> Iterator[tuple[CompetitorReport, list[Event]]]:
    """Each competitor whose page must be written, with all its events.

    It gets a page once its dossier no longer holds them all. The page changes only with its news, or when a
    brief is published again, which may take news away.
    """
    report = links.report
    if not report.is_weekly:
        return
    due = [
        each
        for each in report.competitors
        if (each.events or rerun if links.history(each) else each.history_more)
    ]
    if not due:
        return
    slugs = {each.slug: own for each, own in slugs_of(workspace.watchlist().competitors).items()}
    for competitor in due:
        told = State(workspace).events(slugs.get(competitor.slug, [competitor.slug]))
        others = [event for event in told if event.brief != report.as_of]
        yield competitor, [*competitor.events, *others, *competitor.history]


def context(links: Links, competitor: CompetitorReport, events: Sequence[Event]) -> Context:
    known = {event.id: event.model_copy(update={"competitor": competitor.name}) for event in events}
    whole = competitor.model_copy(update={"history": tuple(known.values())})
    report = links.report.model_copy(update={"competitors": (whole,)})
    show = Presenter(replace(links, report=report, base=f"../{report.as_of}/"))
    moves = [show.move(event) for event in newest_first(known.values())]
    return {"about": show.about, "rival": show.rival(competitor), "moves": moves}
