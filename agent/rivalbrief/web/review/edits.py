"""Carries out the changes that a reviewer makes to a brief's moves and opening words."""

from starlette.responses import Response

from rivalbrief.domain.errors import EditConflict, InputError
from rivalbrief.domain.news import Event
from rivalbrief.domain.state import Action
from rivalbrief.report.formatting import clip, type_row
from rivalbrief.report.presenter import story_id
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.review.draft import draft
from rivalbrief.web.visit import Screen, Visit

MOVE = "/review/{day}/moves/{move}"
NAMING_WORDS = 9

screen = Screen()


@screen.post(f"{MOVE}/drop", form_on=draft)
def drop(visit: Visit, day: str, move: str) -> Response:
    """Take a move out of the brief, and lead on to the one that followed it."""
    brief = OpenBrief(visit, day)
    message = f"Dropped {_named(brief.event(move))}."
    return brief.change("drop", [move], message, then=_place(visit.text("next")))


@screen.post("/review/{day}/tips/{tip}/drop", form_on=draft)
def drop_tip(visit: Visit, day: str, tip: str) -> Response:
    """Take a tip from the field out of the brief."""
    brief = OpenBrief(visit, day)
    if tip not in {known.id for known in brief.report.tips}:
        raise InputError("That tip has just been dropped.")
    return brief.change("drop", [tip], "Dropped the tip.", then="#field")


@screen.post(f"{MOVE}/pin", form_on=draft)
def pin(visit: Visit, day: str, move: str) -> Response:
    """Make a move the first of the top moves."""
    brief = OpenBrief(visit, day)
    return brief.change("pin", [move], f"Pinned {_named(brief.event(move))} to the top.", then=_place(move))


@screen.post(f"{MOVE}/unpin", form_on=draft)
def unpin(visit: Visit, day: str, move: str) -> Response:
    """Let a pinned move take its own rank again."""
    brief = OpenBrief(visit, day)
    return brief.change("unpin", [move], f"Unpinned {_named(brief.event(move))}.", then=_place(move))


@screen.post(f"{MOVE}/shift", form_on=draft)
def shift(visit: Visit, day: str, move: str) -> Response:
    """Swap a top move with the one above or below it, in the order as it stands and not as it was shown."""
    brief = OpenBrief(visit, day)
    order = list(brief.report.top)
    if move not in order:
        raise InputError("That move has just left the top moves, so nothing was changed.")
    place = order.index(move)
    new_place = max(0, place - 1) if visit.text("direction") == "up" else min(len(order) - 1, place + 1)
    order.insert(new_place, order.pop(place))
    message = f"{_named(brief.event(move))} is number {new_place + 1}."
    try:
        return brief.change("order", order, message, then=_place(move), seen=" ".join(brief.report.top))
    except EditConflict:
        raise InputError("Somebody else has just changed the order. Try again.") from None


@screen.post(f"{MOVE}/retype", form_on=draft)
def retype(visit: Visit, day: str, move: str) -> Response:
    """Give a move another type."""
    brief, new_type = OpenBrief(visit, day), visit.text("type")
    message = f"Filed {_named(brief.event(move))} under {type_row(new_type).label}."
    return brief.change("retype", [move, new_type], message, then=_place(move))


@screen.post(f"{MOVE}/reword", form_on=draft)
def reword(visit: Visit, day: str, move: str) -> Response:
    """Replace a move's headline."""
    brief = OpenBrief(visit, day)
    return _write(brief, "reword", move, brief.event(move).headline, "headline")


@screen.post(f"{MOVE}/note", form_on=draft)
def note(visit: Visit, day: str, move: str) -> Response:
    """Set or remove the team's comment on a move."""
    brief = OpenBrief(visit, day)
    return _write(brief, "note", move, brief.event(move).comment, "comment")


@screen.post("/review/{day}/intro", form_on=draft)
def intro(visit: Visit, day: str) -> Response:
    """Set or remove the brief's opening words."""
    brief = OpenBrief(visit, day)
    return _write(brief, "intro", "", brief.report.intro, "introduction")


@screen.get(f"{MOVE}/merge")
def choose_merge(visit: Visit, day: str, move: str) -> Response:
    """List the moves that one could be merged into: its own rival's first, and then those of its type."""
    brief = OpenBrief(visit, day)
    event = brief.event(move)
    others = [other for other in brief.report.events if other is not event and not _is_deal(event, other)]
    others.sort(key=lambda other: other.type != event.type)
    context = {
        "move": brief.show.move(event),
        "own": [brief.show.move(other) for other in others if other.competitor == event.competitor],
        "elsewhere": [brief.show.move(other) for other in others if other.competitor != event.competitor],
    }
    return brief.page("merge.html", context)


@screen.post(f"{MOVE}/merge", form_on=draft)
def merge(visit: Visit, day: str, move: str) -> Response:
    """Fold a move into another."""
    brief = OpenBrief(visit, day)
    event, kept = brief.event(move), brief.event(visit.text("into"))
    if event is kept:
        raise InputError("Choose another move to merge this one into.")
    return brief.change("merge", [kept.id, event.id], f"Merged into {_named(kept)}.", then=_place(kept.id))


@screen.post("/review/{day}/undo", form_on=draft)
def undo(visit: Visit, day: str) -> Response:
    """Undo one action, whatever was done since. Undoing an undo does the action again."""
    if not (keys := visit.text("keys").split()):
        raise InputError("There is nothing to undo.")
    message = "Done again." if visit.text("again") else "Undone."
    return OpenBrief(visit, day).change("undo", keys, message, then=_place(visit.text("move")))


def _write(brief: OpenBrief, action: Action, move: str, current: str, what: str) -> Response:
    """Record typed words in place of `current`, unless somebody changed those after the page showed them."""
    text = brief.visit.text("text")
    if brief.visit.was_overtaken(current):
        raise _conflict(what, current)
    message = f"Saved the {what}." if text else f"Removed the {what}."
    try:
        return brief.change(
            action, [move, text] if move else [text], message, then=_place(move), seen=current
        )
    except EditConflict as conflict:
        raise _conflict(what, conflict.current) from None


def _conflict(what: str, theirs: str) -> InputError:
    change = f"changed this {what} to “{theirs}”" if theirs else f"removed this {what}"
    return InputError(
        f"While you were writing, somebody else {change}\nYour words are below, and not saved yet. "
        "Work theirs in if you like, and save again."
    )


def _is_deal(event: Event, other: Event) -> bool:
    """Return whether two moves are one story already, under two rivals."""
    return other.competitor != event.competitor and story_id(other) == story_id(event)


def _named(event: Event) -> str:
    return f"“{clip(event.headline, NAMING_WORDS)}”"


def _place(move: str) -> str:
    return f"#move-{move}" if move else ""
