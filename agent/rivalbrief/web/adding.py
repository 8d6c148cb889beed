"""Adding rivals, on the first run and later: reads their sites, shows what was found, and adds the chosen."""

import re
import secrets

from itsdangerous import BadData, URLSafeSerializer
from starlette.responses import Response

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import citable
from rivalbrief.pipeline.rivals import (
    could_be_name,
    is_site,
    propose_name,
    row_of,
    site_address,
    unwatched_rows,
    with_sources,
)
from rivalbrief.report.formatting import listing
from rivalbrief.sources.discovery import Proposal, discover
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.web.runs import rivals_of, runner_of
from rivalbrief.web.visit import Screen, Visit
from rivalbrief.workspace.scaffold import Choices, keyless_search, scaffold
from rivalbrief.workspace.settings.editing import change_settings
from rivalbrief.workspace.watchlist_edit import append, change

MOST_AT_ONCE = 20
TIERS = ((1, "Tier 1: closest rivals"), (2, "Tier 2: worth following"), (3, "Tier 3: on the radar"))

# Runs trust every address in the watchlist, so a confirmed row must be one that this process proposed.
_PROPOSED_ROWS = URLSafeSerializer(secrets.token_bytes(32))

screen = Screen()


@screen.get("/start")
def start_page(visit: Visit) -> Response:
    """Show the next step from an empty folder to the first brief, and then lead to its review."""
    run = runner_of(visit).latest
    if BriefRecords(visit.workspace).dates() and rivals_of(visit) and not (run and run.going):
        return visit.redirect("/review")
    context = {"run": run, "rivals": rivals_of(visit), "settings": visit.workspace.settings}
    return visit.page("start.html", context)


@screen.post("/start", form_on=start_page)
def start_workspace(visit: Visit) -> Response:
    """Write the workspace's starting files with our company in them, and show what the rivals' sites give."""
    proposals = _proposals(visit)
    changes: dict[str, object] = {
        f"company.{key}": visit.text(key) for key in ("name", "profile") if visit.text(key)
    }
    is_new = not BriefRecords(visit.workspace).dates()
    if is_new and "hold" not in visit.workspace.settings.delivery.model_fields_set:
        changes["delivery.hold"] = True  # a team that starts here expects to review before anything is sent
    if visit.text("search") and not visit.workspace.settings.sources.search_feed:
        changes["sources.search_feed"] = keyless_search()
    scaffold(visit.root, Choices())
    change_settings(visit.root, changes)
    return _found_page(visit, proposals, first_run=True)


@screen.post("/start/confirm", form_on=start_page)
def add_first_rivals(visit: Visit) -> Response:
    """Add the confirmed rivals, and start the first brief."""
    _add_confirmed(visit)
    if visit.text("ours"):
        change_settings(visit.root, {"company.pricing_page": _proposed_row(visit, "ours").pages[0]})
    return write_first_brief(visit)


@screen.post("/start/brief", form_on=start_page)
def write_first_brief(visit: Visit) -> Response:
    """Start the first brief, as a draft."""
    runner_of(visit).start("Your first brief", "draft")
    return visit.redirect("/start")


@screen.get("/rivals/add")
def add_page(visit: Visit) -> Response:
    """Show the form for rivals' addresses."""
    return visit.page("add-rivals.html")


@screen.post("/rivals/add", form_on=add_page)
def look_at_sites(visit: Visit) -> Response:
    """Show what the typed sites give. Nothing is added yet."""
    return _found_page(visit, _proposals(visit), first_run=False)


@screen.post("/rivals/confirm", form_on=add_page)
def add_rivals(visit: Visit) -> Response:
    """Add the confirmed rivals, and the confirmed sources of those that are watched already."""
    added = [f"the sources of {name}" for name in _add_sources(visit)]
    if visit.texts("add") or not added:
        added = [*(rival.name for rival in _add_confirmed(visit)), *added]
    return visit.redirect("/rivals", f"Added {listing(added)}. The next brief covers them.")


def _proposals(visit: Visit) -> list[Proposal]:
    """Return a proposal for each address or name in the form. Raises `InputError` if none gives a company.

    Only the person who started the app, at their own machine, may name a private address, as they may in
    `rivalbrief add`. In a hosted app a typed address is trusted no more than a link.
    """
    lines = [line.strip() for text in visit.texts("text") for line in text.splitlines()]
    typed = list(dict.fromkeys(entry for line in lines for entry in _entries(line)))
    if not 0 < len(typed) <= MOST_AT_ONCE:
        raise InputError(f"Give from 1 to {MOST_AT_ONCE} addresses, such as acme.example.")
    sites = [site_address(entry) for entry in typed if _is_address(entry) or not could_be_name(entry)]
    read = dict(zip(sites, discover(visit.workspace, sites, public_only=not visit.is_personal), strict=True))
    proposals = [read.get(entry) or propose_name(entry) for entry in typed]
    if not any(proposal.competitor for proposal in proposals):
        causes = (_cause(proposal) for proposal in proposals)
        raise InputError("\n".join([*causes, "Check the address, or type the company’s name instead."]))
    return proposals


def _entries(line: str) -> list[str]:
    """Split a line into its addresses. Any other line is one name."""
    parts = [part for part in re.split(r"[\s,;]+", line) if part]
    return parts if all(map(_is_address, parts)) else [line]


def _is_address(text: str) -> bool:
    """Return whether text is an address, as "Acme.com" is when a phone has typed its capital."""
    return is_site(text.lower()) or bool(re.fullmatch(r"[\w.-]+:\d+(/\S*)?", text))


def _cause(proposal: Proposal) -> str:
    """Return why a site could not be read, without the remedy that suits a terminal."""
    return f"We could not read {proposal.notes[0].rpartition('. ')[0]}."


def _found_page(visit: Visit, proposals: list[Proposal], first_run: bool) -> Response:
    """Show what each site gave. The form's `rival` is the slug of a watched rival whose site it is."""
    new, rivals = unwatched_rows(visit.workspace, proposals), rivals_of(visit)
    owner = next((rival for rival in rivals if rival.slug == visit.text("rival")), None)
    found = []
    for proposal in proposals:
        if not (rival := proposal.competitor):
            continue
        row = row_of(rival, rivals) or owner  # another rival's feeds would put its news under this one
        is_offered = with_sources(row, rival) if row else any(rival is unwatched for unwatched in new)
        sources = {part: list(map(citable, addresses)) for part, addresses in proposal.found.items()}
        signed = is_offered and _PROPOSED_ROWS.dumps(rival.model_dump())
        found.append({"rival": rival, "watched": row, "sources": sources, "signed": signed})
    unread = [_cause(proposal) for proposal in proposals if not proposal.competitor]
    context = {"found": found, "unread": unread, "first_run": first_run, "tiers": TIERS}
    return visit.page("found-rivals.html", context | {"ours": _our_pricing_page(visit)})


def _our_pricing_page(visit: Visit) -> dict[str, str]:
    """Look for prices on the form's `site`, our own. Returns the page and its signed row, or a problem."""
    if not (site := visit.text("site")):
        return {}
    if not _is_address(site):
        return {"problem": f"“{site}” is not a web address."}
    [proposal] = discover(visit.workspace, [site_address(site)], public_only=not visit.is_personal)
    if not (pages := proposal.found.get("pricing")):
        return {"problem": f"We found no prices on {site}." if proposal.competitor else _cause(proposal)}
    row = Competitor(name=site, pages=(pages[0],))
    return {"address": citable(pages[0]), "signed": _PROPOSED_ROWS.dumps(row.model_dump())}


def _add_confirmed(visit: Visit) -> list[Competitor]:
    """Add the rows that were ticked, with the names and tiers chosen for them, and return them."""
    proposals = []
    for number in visit.texts("add"):
        proposed = _proposed_row(visit, number)
        name = " ".join(visit.text(f"name-{number}").split()) or proposed.name
        rival = proposed.model_copy(update={"name": name, "tier": chosen_tier(visit, f"tier-{number}")})
        proposals.append(Proposal(name, rival, {}, []))
    if not (rows := unwatched_rows(visit.workspace, proposals)):
        raise InputError(
            "Nobody was added: " + ("they are watched already." if proposals else "none was ticked.")
        )
    append(visit.root, rows, visit.workspace.settings.encodings)
    return rows


def _add_sources(visit: Visit) -> list[str]:
    """Give each ticked rival that is watched already the sources that it lacks, and return their names."""
    names = []
    for number in visit.texts("complete"):
        rivals = {rival.slug: rival for rival in rivals_of(visit)}
        if not (row := rivals.get(visit.text(f"rival-{number}"))):
            raise InputError("That rival is no longer watched. Add it again.")
        values = with_sources(row, _proposed_row(visit, number))
        change(visit.root, row.slug, values, visit.workspace.settings.encodings)
        names.append(row.name)
    return list(dict.fromkeys(names))


def _proposed_row(visit: Visit, number: str) -> Competitor:
    try:
        return Competitor.model_validate(_PROPOSED_ROWS.loads(visit.text(f"row-{number}")))
    except BadData:
        raise InputError("The app was restarted since those sites were read. Type them again.") from None


def chosen_tier(visit: Visit, field: str) -> int:
    """Return the tier in a form's field. Raises `InputError`."""
    if visit.text(field) not in ("1", "2", "3"):
        raise InputError("Choose tier 1, 2 or 3.")
    return int(visit.text(field))
