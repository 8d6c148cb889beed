"""The page of companies that look like rivals, where one click watches a company or dismisses it."""

from starlette.responses import Response

from rivalbrief.pipeline.rivals import add_rival
from rivalbrief.pipeline.run_suggest import dismiss, suggest, undismiss
from rivalbrief.report.formatting import web_address
from rivalbrief.report.presenter import site
from rivalbrief.web.visit import Screen, Visit

PAGE = "/suggestions"
screen = Screen()


@screen.get(PAGE)
def suggestions(visit: Visit) -> Response:
    """Show the suggested companies with their reasons, and those that were dismissed."""
    found, warnings = suggest(visit.workspace)
    addresses = {address for suggestion in found for address in suggestion.urls}
    context = {
        "suggestions": found,
        "sources": {address: (site(address), web_address(address)) for address in addresses},
        "dismissed": visit.workspace.settings.company.not_rivals,
        "warnings": warnings,
    }
    return visit.page("suggestions.html", context)


@screen.post(PAGE, form_on=suggestions)
def decide(visit: Visit) -> Response:
    """Watch, dismiss or restore the company whose button was pressed."""
    if name := visit.text("watch"):
        rival = add_rival(visit.workspace, name)
        return visit.redirect(PAGE, f"{rival.name} is on the list. Give it its website under Rivals.")
    if name := visit.text("restore"):
        undismiss(visit.workspace, name)
        return visit.redirect(PAGE, f"{name} may be suggested again.")
    dismiss(visit.workspace, name := visit.text("dismiss"))
    return visit.redirect(PAGE, f"{name} will not be suggested again.")
