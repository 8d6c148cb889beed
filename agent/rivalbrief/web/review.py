"""The Review screen."""

from starlette.responses import Response

from rivalbrief.store.briefs import BriefRecords
from rivalbrief.web.visit import Screen, Visit

screen = Screen("Review", "/review")


@screen.get("/")
def home(visit: Visit) -> Response:
    """Lead to the newest brief's review page."""
    return visit.redirect("/review")


@screen.get("/review")
def newest(visit: Visit) -> Response:
    """Lead to the newest brief's review page, or to the first run if there is no brief."""
    dates = BriefRecords(visit.workspace).dates()
    return visit.redirect(f"/reports/{dates[-1]}/brief.html" if dates else "/start")
