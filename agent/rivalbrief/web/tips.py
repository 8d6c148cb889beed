"""The Tips screen: takes what colleagues hear in the field, typed or as a file."""

from starlette.responses import Response

from rivalbrief.files.reading import MEGABYTE
from rivalbrief.pipeline.corrections.tips import take_in_tips
from rivalbrief.store.tips import LARGEST_UPLOAD, LONGEST_TIP, TIP_SUFFIXES, read_tips, save_tip, withdraw_tip
from rivalbrief.web.visit import Screen, Visit

TIPS_SHOWN = 20

screen = Screen("Tips", "/tips")


@screen.get("/tips")
def tips_page(visit: Visit) -> Response:
    """Show the form for a tip, and the newest tips."""
    tips, warnings = read_tips(visit.workspace)
    context = {
        "tips": tips[::-1][:TIPS_SHOWN],
        "warnings": warnings,
        "longest": LONGEST_TIP,
        "megabytes": LARGEST_UPLOAD // MEGABYTE,
        "suffixes": TIP_SUFFIXES,
    }
    return visit.page("tips.html", context)


@screen.post("/tips", form_on=tips_page)
def add_tip(visit: Visit) -> Response:
    """Save a tip for the next internal brief, or for the draft that is open."""
    filename, content = visit.upload("file") or ("", b"")
    save_tip(visit.workspace, visit.text("sender"), visit.text("text"), filename=filename, content=content)
    return visit.redirect("/tips", "Thank you. It goes into the next brief that is sent, marked unconfirmed.")


@screen.post("/tips/withdraw", form_on=tips_page)
def take_tip_back(visit: Visit) -> Response:
    """Take a tip out of the open draft and of later briefs."""
    withdraw_tip(visit.workspace, visit.text("tip"))
    take_in_tips(visit.workspace)
    visit.request.app.state.publisher.wake()
    return visit.redirect("/tips", "Withdrawn. Only a brief that was already sent still has it.")
