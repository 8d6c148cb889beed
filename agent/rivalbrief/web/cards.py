"""The Battlecard screen of a rival: edits the team's own text, and shows what contradicts it."""

from starlette.responses import Response

from rivalbrief.domain.errors import RivalbriefError
from rivalbrief.domain.scope import digest
from rivalbrief.pipeline.card_text import published_card, republish_card, with_team_text
from rivalbrief.report.kinds.battlecard import outdated, remedies
from rivalbrief.store.cards import read_card, save_card
from rivalbrief.store.reports import load_report
from rivalbrief.web.rivals import named_rival
from rivalbrief.web.runs import runner_of
from rivalbrief.web.visit import Screen, Visit

screen = Screen()


@screen.get("/rivals/named/{slug}/card")
def card_page(visit: Visit, slug: str) -> Response:
    """Show the form for the team's text, what is out of date in it, and what would fill the card."""
    workspace, rival = visit.workspace, named_rival(visit, slug)
    text, folder = read_card(workspace, rival), published_card(workspace, rival)
    context: dict[str, object] = {"outdated": [], "advice": []}
    if folder:
        try:
            report = with_team_text(workspace, load_report(folder))
            context["advice"] = [*report.warnings, *remedies(report)]
            context["outdated"] = list(
                map(outdated, report.battlecard.contradictions if report.battlecard else ())
            )
        except RivalbriefError as error:
            context["advice"] = [str(error)]
    context |= {
        "rival": rival,
        "text": text,
        "version": digest(text),
        "was_overtaken": visit.problem and visit.text("version") != digest(text),
        "published": folder and folder.relative_to(workspace.output).as_posix(),
    }
    return visit.page("card.html", context)


@screen.post("/rivals/named/{slug}/card", form_on=card_page)
def save_text(visit: Visit, slug: str) -> Response:
    """Save the team's text and publish the card with it. A rival's first card is written by a run."""
    workspace, rival = visit.workspace, named_rival(visit, slug)
    save_card(workspace, rival, visit.text("text"), visit.text("shown"), visit.text("version"))
    try:
        if republish_card(workspace, rival):
            return visit.redirect(visit.path, "Saved. The card shows it.")
        runner_of(visit).start(f"Battlecard on {rival.name}", "battlecards", rival.name)
    except RivalbriefError as error:
        return visit.redirect(visit.path, f"Saved, but the card does not show it yet. {error}")
    return visit.redirect("/runs", "Saved. The card is being written.")
