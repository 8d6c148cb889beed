"""Shows a weekly brief for review: its moves in the sections where readers will find them."""

from typing import NamedTuple

from starlette.responses import JSONResponse, Response

from rivalbrief.domain.unwatched import Suggestion
from rivalbrief.pipeline.card_text import CardReview, review_cards
from rivalbrief.pipeline.corrections.briefs import brief_dates
from rivalbrief.pipeline.corrections.parsing import LONGEST_HEADLINE, LONGEST_INTRO, LONGEST_NOTE
from rivalbrief.pipeline.run_corrections import (
    brief_corrections,
)
from rivalbrief.report import gaps, views
from rivalbrief.report.formatting import COMPANY_NEWS, EVENT_TYPES
from rivalbrief.report.kinds.battlecard import outdated
from rivalbrief.report.selection import FACTS_SHOWN, Edition, FullLists, fit_to_length, one_per_story
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.visit import Screen, Visit

screen = Screen()


class Part(NamedTuple):
    """A section of the brief below its top moves."""

    title: str
    moves: list[views.Move]
    is_printed: bool = True
    precedes_tips: bool = False


@screen.get("/")
@screen.get("/review")
def newest(visit: Visit) -> Response:
    """Lead to the newest brief's review page, or to the first run if there is no brief."""
    dates = brief_dates(visit.workspace)
    return visit.redirect(f"/review/{dates[-1]}" if dates else "/start")


@screen.get("/review/{day}")
def draft(visit: Visit, day: str) -> Response:
    """Show a brief with the controls that change it."""
    brief = OpenBrief(visit, day)
    lists = FullLists(brief.show)
    edition = fit_to_length(lists)
    changes = brief_corrections(brief.workspace, brief.as_of)[::-1]
    cards = (
        review_cards(brief.workspace, brief.report) if brief.as_of == brief.dates[-1] else CardReview([], [])
    )
    context = {
        "outdated": [(rival, outdated(found)) for rival, found in cards.outdated],
        "edition": edition,
        "facts_shown": FACTS_SHOWN,
        "parts": _parts(edition, lists.moves),
        "events": {event.id: event for event in brief.report.events},
        "now_watched": {
            company.id
            for company in brief.report.suggestions
            if brief.workspace.watchlist().find(company.name)
        },
        "gaps": gaps.gaps(brief.report),
        "warnings": [*gaps.merge_similar(brief.report.warnings), *cards.problems],
        "dropped": [change for change in changes if change.action == "drop"],
        "dropped_lines": _dropped_lines(brief),
        "changes": [change for change in changes if change.action != "drop"],
        "types": {name: row.label for name, row in EVENT_TYPES.items() if name != COMPANY_NEWS},
        "longest": {"reword": LONGEST_HEADLINE, "note": LONGEST_NOTE, "intro": LONGEST_INTRO},
    }
    return brief.page("draft.html", context)


@screen.get("/publishing")
def publishing(visit: Visit) -> Response:
    """Tell the page's script whether changes are still being published, and what went wrong."""
    publisher = visit.request.app.state.publisher
    return JSONResponse({"busy": publisher.busy, "problem": visit.workspace.redact(publisher.problem)})


@screen.post("/review/{day}/publish", form_on=draft)
def publish_again(visit: Visit, day: str) -> Response:
    """Try once more to publish the recorded changes."""
    brief = OpenBrief(visit, day)
    brief.publisher.wake()
    return visit.redirect(brief.path, "Trying again.")


def _dropped_lines(brief: OpenBrief) -> dict[str, tuple[str, str]]:
    """Return a label and a text for each dropped line that is no move, by its id."""
    lines = {tip.id: ("A tip", tip.text) for tip in brief.corrected.dropped_tips}
    for line in brief.corrected.dropped_lines:
        if isinstance(line, Suggestion):
            lines[line.id] = "A suggested rival", line.name
        else:
            lines[line.id] = "A market story", line.event.headline
    return lines


def _parts(edition: Edition, moves: list[views.Move]) -> list[Part]:
    """Put each story below the top moves in the first section that prints it, or else in the full list."""
    sections = [
        Part("Our take", edition.commented, precedes_tips=True),
        Part("Also affects us", edition.also.shown),
        Part("Updates and corrections", edition.updates.shown),
        Part("Tier-1 rivals", [row.move for row in edition.tier_one.shown if row.move]),
        Part("Other moves", [move for group in edition.others for move in group.moves.shown]),
        Part("Only in the full list", one_per_story([*edition.top, *moves]), is_printed=False),
    ]
    placed, parts = {move.id for move in edition.top}, []
    for section in sections:
        if unplaced := [move for move in section.moves if move.id not in placed]:
            parts.append(section._replace(moves=unplaced))
            placed |= {move.id for move in unplaced}
    return parts
