"""The page on which the team gives a recap its intro and comments, and chooses its stories."""

from typing import cast

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.domain.state import Action
from rivalbrief.pipeline.corrections.recaps import correct_recap, corrected_recap, recap_periods
from rivalbrief.report.kinds.recap import RECAPS, title
from rivalbrief.store.corrections import in_force, logged_corrections
from rivalbrief.web.files import REPORTS
from rivalbrief.web.library import move_lines
from rivalbrief.web.visit import Screen, Visit

screen = Screen()


@screen.get("/recaps/{period}")
def recap_page(visit: Visit, period: str) -> Response:
    """Show a recap's intro and moves, each with the forms that change it."""
    workspace = visit.workspace
    if period not in recap_periods(workspace):
        raise HTTPException(404)
    report = corrected_recap(workspace, period).report
    moves = {
        event.id: (event, line) for event, line in zip(report.events, move_lines(report.events), strict=True)
    }
    edits = in_force(logged_corrections(workspace.root), period)
    context = {
        "title": title(report),
        "path": f"/recaps/{period}",
        "published": f"{REPORTS}{RECAPS}/{period}/",
        "has_slides": "pptx" in workspace.settings.output.written,
        "intro": report.intro,
        "top": [moves[move] for move in report.top],
        "others": [pair for move, pair in moves.items() if move not in report.top],
        "pinned": {edit.id for edit in edits if edit.action == "pin"},
        "dropped": [edit for edit in edits if edit.action == "drop"],
        "version": digest,
    }
    return visit.page("recap.html", context)


@screen.post("/recaps/{period}/intro", form_on=recap_page)
def set_intro(visit: Visit, period: str) -> Response:
    """Set or remove a recap's opening words."""
    _check_unchanged(visit, corrected_recap(visit.workspace, period).report.intro)
    correct_recap(visit.workspace, period, "intro", [visit.text("text")])
    return visit.redirect(f"/recaps/{period}", "The recap is updated.")


@screen.post("/recaps/{period}/moves/{move}/{action}", form_on=recap_page)
def change_move(visit: Visit, period: str, move: str, action: str) -> Response:
    """Comment on one of a recap's moves, or reword, pin, drop or restore it."""
    if action not in ("note", "reword", "pin", "unpin", "drop", "restore"):
        raise HTTPException(404)
    words = [move]
    if action in ("note", "reword"):
        words.append(visit.text("text"))
        _check_unchanged(visit, _current_words(corrected_recap(visit.workspace, period).report, move, action))
    correct_recap(visit.workspace, period, cast(Action, action), words)
    return visit.redirect(f"/recaps/{period}#move-{move}", "The recap is updated.")


def _current_words(report: Report, move: str, action: str) -> str:
    words = (
        event.comment if action == "note" else event.headline for event in report.events if event.id == move
    )
    return next(words, "")


def _check_unchanged(visit: Visit, current: str) -> None:
    """Raise `InputError` if somebody changed the words that a form replaces after its page showed them."""
    if visit.was_overtaken(current):
        raise InputError(
            f"While you were writing, somebody else changed this to “{current}”. Your words are below, and "
            "not saved yet. Work theirs in if you like, and save again."
        )
