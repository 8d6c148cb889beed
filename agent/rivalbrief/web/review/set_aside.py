"""Shows what a brief left out, and adds an article to it from that list or by address."""

from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.scope import digest
from rivalbrief.pipeline.corrections.applying import DROPPED
from rivalbrief.report import views
from rivalbrief.report.formatting import web_address
from rivalbrief.report.presenter import site
from rivalbrief.web.review.brief import OpenBrief
from rivalbrief.web.visit import Screen, Visit

ADDED = "Added to the brief."

screen = Screen()


@screen.get("/review/{day}/set-aside")
def set_aside(visit: Visit, day: str) -> Response:
    """List the muted moves, and each rival's articles that were read and not cited."""
    brief = OpenBrief(visit, day)
    rivals = sorted(brief.report.competitors, key=lambda rival: (rival.tier, rival.name.casefold()))
    context = {
        "muted": [brief.show.unwanted(move) for move in brief.report.muted],
        "articles": [(rival, articles) for rival in rivals if (articles := _articles(rival))],
        "names": sorted((rival.name for rival in rivals), key=str.casefold),
    }
    return brief.page("set-aside.html", context)


@screen.post("/review/{day}/articles", form_on=set_aside)
def add_by_address(visit: Visit, day: str) -> Response:
    """Read, check and add the article at an address that the reviewer typed.

    Only somebody at this machine, who could as well run the command, may name a private address.
    """
    rival, address = visit.text("rival"), visit.text("address")
    if not rival or not web_address(address):
        raise InputError("Choose a rival, and give the article's whole address, starting with https://.")
    return _add(OpenBrief(visit, day), rival, address, public_only=not visit.is_personal)


@screen.post("/review/{day}/set-aside/{slug}/{article}", form_on=set_aside)
def promote(visit: Visit, day: str, slug: str, article: str) -> Response:
    """Read, check and add an article that was set aside."""
    brief = OpenBrief(visit, day)
    for rival in brief.report.competitors:
        for known in rival.set_aside:
            if rival.slug == slug and digest(known.url) == article:
                return _add(brief, rival.name, known.url, public_only=True)
    raise InputError("That article has just been added to the brief.")


@screen.post("/review/{day}/muted/{move}", form_on=set_aside)
def bring_back(visit: Visit, day: str, move: str) -> Response:
    """Put a muted move back into the brief."""
    brief = OpenBrief(visit, day)
    if move not in {muted.event.id for muted in brief.report.muted}:
        raise InputError("That move has just been added to the brief.")
    return brief.change("restore", [move], ADDED, then=f"#move-{move}")


def _add(brief: OpenBrief, rival: str, address: str, public_only: bool) -> Response:
    """Add an article, unless one of the rival's moves cites it, and lead to its move."""
    corrected = brief.corrected
    for event in (*corrected.report.events, *corrected.dropped):
        if event.competitor == rival and any(quote.url == address for quote in event.quotes):
            place = (
                "under Dropped, where you can restore it" if event in corrected.dropped else "in the brief"
            )
            raise InputError(f"That article is the source of “{event.headline}”, which is {place}.")
    return brief.change("add", [rival, address], ADDED, then=None, public_only=public_only)


def _articles(rival: CompetitorReport) -> list[tuple[str, views.Aside]]:
    """Return a rival's set-aside articles, each with its key, without those of dropped or muted moves."""
    muted = {quote.url for move in rival.muted for quote in move.event.quotes}
    return [
        (digest(known.url), views.Aside(known.title, site(known.url), web_address(known.url), known.reason))
        for known in rival.set_aside
        if known.reason != DROPPED and known.url not in muted
    ]
