"""Carries out a reviewer's choices on a brief's suggested rivals and market stories."""

from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.unwatched import Suggestion
from rivalbrief.pipeline.rivals import add_rival
from rivalbrief.pipeline.run_suggest import dismiss
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.review.draft import draft
from rivalbrief.web.visit import Screen, Visit

LINE = "/review/{day}/unwatched/{line}"
GONE = "That line has just been dropped, so nothing was changed."

screen = Screen()


@screen.post(f"{LINE}/drop", form_on=draft)
def drop_line(visit: Visit, day: str, line: str) -> Response:
    """Take a suggestion or a market story out of this brief."""
    brief = OpenBrief(visit, day)
    if line not in {known.id for known in brief.report.unwatched_lines}:
        raise InputError(GONE)
    return brief.change("drop", [line], "Dropped the line.", then="#unwatched")


@screen.post(f"{LINE}/watch", form_on=draft)
def watch_company(visit: Visit, day: str, line: str) -> Response:
    """Put a suggested company on the watchlist. Its line stays, since readers have yet to hear of it."""
    brief = OpenBrief(visit, day)
    rival = add_rival(visit.workspace, _suggestion(brief, line).name)
    message = f"{rival.name} is watched from the next brief. Give it its website under Rivals."
    return visit.redirect(f"{brief.path}#move-{line}", message)


@screen.post(f"{LINE}/dismiss", form_on=draft)
def dismiss_company(visit: Visit, day: str, line: str) -> Response:
    """Take a suggested company out of this brief, and never suggest it again."""
    brief = OpenBrief(visit, day)
    name = _suggestion(brief, line).name
    dismiss(visit.workspace, name)
    message = f"Dropped {name}. It will not be suggested again, unless you allow that under Rivals."
    return brief.change("drop", [line], message, then="#unwatched")


def _suggestion(brief: OpenBrief, line: str) -> Suggestion:
    for suggestion in brief.report.suggestions:
        if suggestion.id == line:
            return suggestion
    raise InputError(GONE)
