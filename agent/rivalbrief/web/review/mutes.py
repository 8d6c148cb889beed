"""Lists the muted kinds of story, shows what a new mute would have hidden, and sets or lifts one."""

from typing import NamedTuple

from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.news import Event
from rivalbrief.domain.scope import digest
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.pipeline.run_corrections import corrected_brief
from rivalbrief.report.formatting import count
from rivalbrief.stories.lessons import judge_moves
from rivalbrief.text.markup import one_line
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.settings.editing import change_settings

BRIEFS_TRIED = 8
LONGEST_MUTE = 100

screen = Screen()


class Trial(NamedTuple):
    """What a mute would have done to the latest briefs."""

    briefs: int
    moves: int
    """How many moves it was tried on."""
    hidden: list[Event]
    lowered: list[Event]
    """The moves of that kind that are too important to hide."""


@screen.get("/review/{day}/mutes")
def mutes(visit: Visit, day: str) -> Response:
    """List the mutes and, if a kind of story was typed, the moves that muting it would have hidden."""
    brief, kind = OpenBrief(visit, day), one_line(visit.text("kind"))[:LONGEST_MUTE]
    droppable = {event.id for event in brief.report.events} if brief.report.draft else set()
    context = {
        "mutes": brief.workspace.settings.company.mute,
        "kind": kind,
        "trial": _try_mute(brief, kind) if kind else None,
        "droppable": droppable,
        "longest": LONGEST_MUTE,
    }
    return brief.page("mutes.html", context)


@screen.post("/review/{day}/mutes", form_on=mutes)
def mute(visit: Visit, day: str) -> Response:
    """Mute a kind of story in later briefs, and drop the ticked moves from this one."""
    brief, kind = OpenBrief(visit, day), one_line(visit.text("kind"))
    if not 0 < len(kind) <= LONGEST_MUTE:
        raise InputError(f"Name a kind of story, such as webinars, in at most {LONGEST_MUTE} characters.")

    def with_kind(kinds: list[str] | None) -> list[str]:
        kinds = list(kinds or [])
        return kinds if kind.casefold() in map(str.casefold, kinds) else [*kinds, kind]

    change_settings(visit.root, {"company.mute": with_kind})
    message = f"Muted “{kind}” from the next brief on."
    if ticked := [event.id for event in brief.report.events if event.id in visit.texts("drop")]:
        message += f" Dropped {count(len(ticked), 'move')} from this one."
        return brief.change("drop", ticked, message, then="/mutes")
    return visit.redirect(f"{brief.path}/mutes", message)


@screen.post("/review/{day}/mutes/{key}/lift", form_on=mutes)
def unmute(visit: Visit, day: str, key: str) -> Response:
    """Lift a mute."""
    brief = OpenBrief(visit, day)

    def without_kind(kinds: list[str] | None) -> list[str]:
        return [kind for kind in kinds or [] if digest(kind) != key]

    change_settings(visit.root, {"company.mute": without_kind})
    message = "Unmuted from the next brief on. What it hid from this one is under Set aside."
    return visit.redirect(f"{brief.path}/mutes", message if brief.report.muted else "Unmuted.")


def _try_mute(brief: OpenBrief, kind: str) -> Trial:
    """Judge the moves of the latest briefs, newest first, as a run would with this mute alone."""
    workspace, events = brief.workspace, []
    dates = brief.dates[-BRIEFS_TRIED:]
    for as_of in reversed(dates):
        corrected = corrected_brief(workspace, as_of)
        events += [*corrected.report.events, *corrected.dropped]
        events += [move.event for move in corrected.report.muted]
    verdicts = judge_moves(
        events, mute=[kind], competitors=workspace.watchlist().competitors, embedder=load_embedder(workspace)
    )
    judged = [event for event in events if event.id in verdicts]
    hidden = [event for event in judged if verdicts[event.id].effect == "set aside"]
    lowered = [event for event in judged if verdicts[event.id].effect == "lower"]
    return Trial(len(dates), len(events), hidden, lowered)
