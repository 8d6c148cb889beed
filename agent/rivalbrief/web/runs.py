"""The Runs screen: starts a weekly draft, a dossier, a recap or battlecards, and shows how the run stands."""

from datetime import UTC, date, datetime

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.scope import Competitor
from rivalbrief.pipeline.request import Request
from rivalbrief.schedule import next_fire
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.web.runner import Runner, was_sent
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.watchlist_edit import watched

screen = Screen("Runs", "/runs")


def runner_of(visit: Visit) -> Runner:
    """Return the app's runner."""
    runner: Runner = visit.request.app.state.runner
    return runner


def rivals_of(visit: Visit) -> list[Competitor]:
    """Return the watched competitors by name. A new workspace has none."""
    rivals = watched(visit.root, visit.workspace.settings.encodings)
    return sorted(rivals, key=lambda rival: rival.name.casefold())


@screen.get("/runs")
def runs_page(visit: Visit) -> Response:
    """Show the run that is going or, if there is none, the last result and the forms that start one."""
    if not (rivals := rivals_of(visit)):
        return visit.redirect("/start")
    records, settings = BriefRecords(visit.workspace), visit.workspace.settings
    context = {
        "run": runner_of(visit).latest,
        "rivals": rivals,
        "sent_today": was_sent(records, date.today()),
        "scheduler": visit.request.app.state.scheduler.state,
        "next_run": next_fire(settings.schedule, datetime.now(UTC)),
        "hold": settings.delivery.hold,
    }
    return visit.page("runs.html", context)


@screen.post("/runs/{kind}", form_on=runs_page)
def start_run(visit: Visit, kind: str) -> Response:
    """Start a run on the form's subject, which is a company or a period."""
    subject = " ".join(visit.text("subject").split())
    titles = {
        "draft": "This week’s draft",
        "dossier": f"Dossier on {subject}",
        "recap": f"Recap of {subject or 'last quarter'}",
        "battlecards": f"Battlecard on {subject}" if subject else "Battlecards of tier 1",
    }
    if kind not in titles:
        raise HTTPException(404)
    if subject or kind == "dossier":
        Request(subject)  # refuses an empty or overlong one while the form can still show it
    runner_of(visit).start(titles[kind], kind, subject)
    return visit.redirect("/runs")


@screen.post("/stop-run", form_on=runs_page)
def stop_run(visit: Visit) -> Response:
    """End the run that is going."""
    runner_of(visit).stop()
    return visit.redirect("/runs")
