"""The Rivals screen: each rival's sources and last news, and the forms that change or remove one."""

from typing import NamedTuple
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.responses import Response

from rivalbrief.domain.errors import Fault
from rivalbrief.domain.news import Event
from rivalbrief.domain.report import CompetitorReport
from rivalbrief.domain.scope import Competitor, digest
from rivalbrief.domain.state import Retrieval
from rivalbrief.net.addresses import citable
from rivalbrief.report.gaps import without_remedy
from rivalbrief.report.output_folder import battlecard_page, dossier_page
from rivalbrief.store.briefs import BriefRecords, load_trace
from rivalbrief.store.reports import load_report
from rivalbrief.store.state import State, slugs_of
from rivalbrief.text.words import fold
from rivalbrief.web.adding import TIERS, chosen_tier
from rivalbrief.web.library import move_lines
from rivalbrief.web.runs import rivals_of
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist import read_phrases
from rivalbrief.workspace.watchlist_edit import change, phrases_text, remove

MOVES_SHOWN = 5
SOURCE_NAMES = {
    "archive": "Our saved articles",
    "feeds": "News feeds",
    "search-feed": "News search",
    "tavily": "Web search",
    "pages": "Watched pages",
    "jobs": "Job board",
    "sec": "SEC filings",
}
FAULTS: dict[Fault | None, str] = {
    "dns": "The site was not found",
    "refused": "The site did not answer",
    "timeout": "The site was too slow",
    "unauthorised": "We were not let in",
    "rate-limited": "We were asked to come back later",
    "quota": "Our allowance is used up",
    "server": "The site had a fault",
}

screen = Screen("Rivals", "/rivals")


class Health(NamedTuple):
    """How a rival's sources, or one of them, fared in the newest brief."""

    words: str
    needs_a_look: bool = False
    detail: str = ""


@screen.get("/rivals")
def rivals_page(visit: Visit) -> Response:
    """List the rivals that match the filters, by tier and name."""
    if not (rivals := rivals_of(visit)):
        return visit.redirect("/start")
    results, newest = _newest_results(visit.workspace), State(visit.workspace).newest_events()
    wanted, shown = fold(visit.text("q")), visit.text("show")
    rows = []
    for rival, slugs in slugs_of(sorted(rivals, key=lambda rival: rival.tier)).items():
        health = _health(results, slugs)
        moves: list[Event] = list(filter(None, map(newest.get, slugs)))
        rows.append((rival, health, max(move_lines(moves), key=lambda move: move.day, default=None)))
    context = {
        "rows": [
            (rival, health, move)
            for rival, health, move in rows
            if wanted in fold(" ".join([rival.name, rival.domain, *rival.aliases]))
            and (shown in ("", str(rival.tier)) or (shown == "trouble" and health.needs_a_look))
        ],
        "watched": len(rows),
        "troubled": sum(health.needs_a_look for _, health, _ in rows),
        "watchlist": visit.workspace.watchlist(),
        "tiers": TIERS,
    }
    return visit.page("rivals.html", context)


@screen.get("/rivals/named/{slug}")
def rival_page(visit: Visit, slug: str) -> Response:
    """Show one rival's last moves and sources, and the forms that change or remove it."""
    workspace, rival = visit.workspace, named_rival(visit, slug)
    newest = max(BriefRecords(workspace).dates(), default=None)
    pages = {"Dossier": f"{newest}/{dossier_page(slug)}", "Battlecard": battlecard_page(slug)}
    slugs = slugs_of(rivals_of(visit))[rival]
    reported = State(workspace).events(slugs)
    addresses = {"Feed": rival.feeds, "Page": rival.pages, "Job board": filter(None, [rival.jobs])}
    context = {
        "rival": rival,
        "aliases": phrases_text(rival.aliases, ", "),
        "exclude": phrases_text(rival.exclude, ", "),
        "tiers": TIERS,
        "checked": newest,
        "sources": _source_health(workspace, rival),
        "health": _health(_newest_results(workspace), slugs),
        # An address may hold a key, so its form names it by a digest.
        "addresses": [(kind, citable(url), digest(url)) for kind, urls in addresses.items() for url in urls],
        "moves": move_lines(reported[:MOVES_SHOWN], reported),
        "pages": {name: path for name, path in pages.items() if (workspace.output / path).is_file()},
    }
    return visit.page("rival.html", context)


@screen.post("/rivals/named/{slug}", form_on=rival_page)
def change_rival(visit: Visit, slug: str) -> Response:
    """Save the fields of a rival that this visitor changed, so that a colleague's change to another stays."""
    name = named_rival(visit, slug).name
    typed = {
        "tier": chosen_tier(visit, "tier"),
        "aliases": read_phrases(visit.text("aliases")),
        "exclude": read_phrases(visit.text("exclude")),
        "description": " ".join(visit.text("description").split()),
    }
    changed = {field: value for field, value in typed.items() if visit.was_changed(field)}
    change(visit.root, slug, changed, visit.workspace.settings.encodings)
    return visit.redirect("/rivals", f"Saved {name}.")


@screen.post("/rivals/named/{slug}/unread", form_on=rival_page)
def stop_reading(visit: Visit, slug: str) -> Response:
    """Take one feed, page or job board off a rival's row."""
    rival, unwanted = named_rival(visit, slug), visit.text("address")
    values = {
        "feeds": tuple(url for url in rival.feeds if digest(url) != unwanted),
        "pages": tuple(url for url in rival.pages if digest(url) != unwanted),
        "jobs": "" if digest(rival.jobs) == unwanted else rival.jobs,
    }
    change(visit.root, slug, values, visit.workspace.settings.encodings)
    return visit.redirect(f"/rivals/named/{quote(slug)}", "Later briefs no longer read that address.")


@screen.post("/rivals/named/{slug}/remove", form_on=rival_page)
def remove_rival(visit: Visit, slug: str) -> Response:
    """Take a rival off the watchlist. Its history stays."""
    name = named_rival(visit, slug).name
    remove(visit.root, slug, visit.workspace.settings.encodings)
    return visit.redirect(
        "/rivals", f"Stopped watching {name}. Its history is kept, in case you add it again."
    )


def named_rival(visit: Visit, slug: str) -> Competitor:
    """Return the watched rival that a page's address names. There being none is a 404."""
    for rival in rivals_of(visit):
        if rival.slug == slug:
            return rival
    raise HTTPException(404)


def _newest_results(workspace: Workspace) -> dict[str, CompetitorReport]:
    """Return what the newest weekly brief found for each competitor, by slug."""
    records = BriefRecords(workspace)
    reports = [load_report(records.folder(day)) for day in records.dates()[-1:]]
    return {result.slug: result for report in reports for result in report.competitors}


def _health(results: dict[str, CompetitorReport], slugs: list[str]) -> Health:
    """Return how a rival fared in the newest weekly brief, under any of its slugs."""
    result = next((results[slug] for slug in slugs if slug in results), None)
    if result is None:
        return Health("Not checked yet")
    if not result.complete:
        words = "Could not be checked" if result.status == "failed" else "Partly checked"
        return Health(words, True, " ".join(dict.fromkeys(map(without_remedy, result.problems))))
    if result.uncovered and not result.events:
        return Health("No source covers it", True, "No source covers it, so its silence tells nothing.")
    return Health("Working")


def _source_health(workspace: Workspace, rival: Competitor) -> dict[str, Health]:
    """Return how each source answered for a rival in the newest weekly brief, by its name in words."""
    records, by_source = BriefRecords(workspace), dict[str, Health]()
    for day in records.dates()[-1:]:
        for step in load_trace(records.folder(day)):
            if not isinstance(step, Retrieval) or step.competitor != rival.name:
                continue
            name = SOURCE_NAMES.get(step.source, step.source)
            if step.status in ("partial", "failed"):
                by_source[name] = Health(
                    FAULTS.get(step.fault, "Not all of it could be read"), True, step.error
                )
            else:
                by_source.setdefault(name, Health("Working" if step.results else "Nothing new"))
    return by_source
