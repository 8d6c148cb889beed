"""Adds companies to the watchlist from their addresses or names, for the commands and the web app."""

import re
from collections.abc import Iterable, Sequence

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.scope import Competitor
from rivalbrief.net.addresses import web_address
from rivalbrief.sources.discovery import Proposal, discover
from rivalbrief.text.names import name_key
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.watchlist_edit import append, watched

_SITE = re.compile(r"(?:https?://|www\.)\S+", re.IGNORECASE)
_BARE_HOST = re.compile(r"[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}(?:/\S*)?")


def is_site(text: str) -> bool:
    """Return whether typed text is meant as a site's address, and not as a company's name."""
    return bool(_SITE.fullmatch(text) or _BARE_HOST.fullmatch(text))


def could_be_name(text: str) -> bool:
    """Return whether typed text may be a company's name. "monday.com" is both that and an address."""
    return bool(re.search(r"\w", text)) and "://" not in text and not _SITE.fullmatch(text)


def site_address(text: str) -> str:
    """Return the text if it is a site's address, or raise InputError."""
    try:
        host = web_address(text).host
    except ServiceError:
        host = ""
    if not (re.fullmatch(r"[\w-]+(\.[\w-]+)+\.?|localhost|[\da-f]*:[\da-f:]+", host) and text.isprintable()):
        raise InputError(f"{text!r} is not a web address. Write it like https://acme.example")
    return text.strip()


def propose_rivals(workspace: Workspace, addresses: Sequence[str]) -> tuple[list[Proposal], list[Competitor]]:
    """Read companies' sites. Return every proposal, and the rows of those that are not yet watched."""
    proposals = discover(workspace, list(dict.fromkeys(addresses)))
    return proposals, unwatched_rows(workspace, proposals)


def propose_name(name: str) -> Proposal:
    """Return the proposal for a company of which only the name is known."""
    return Proposal(name, Competitor(name=" ".join(name.split())), {}, [])


def unwatched_rows(workspace: Workspace, proposals: Iterable[Proposal]) -> list[Competitor]:
    """Return the proposed rows of companies that are not yet watched. Each other proposal gets a note."""
    known = watched(workspace.root, workspace.settings.encodings)
    rows: list[Competitor] = []
    for proposal in proposals:
        if not (found := proposal.competitor):
            continue
        if row := row_of(found, (*known, *rows)):
            proposal.notes.append(f"Not added, as {row.name} is already watched. Copy what its row lacks.")
        else:
            rows.append(found)
    return rows


def add_rival(workspace: Workspace, name_or_address: str) -> Competitor:
    """Add one company without asking, and return its row. An address is read for its feeds and pages.

    Raises InputError if the company is watched already, or its site cannot be read.
    """
    text = name_or_address.strip()
    proposal = discover(workspace, [site_address(text)])[0] if is_site(text) else None
    if not (proposal and proposal.competitor) and could_be_name(text):
        proposal = propose_name(text)
    if proposal is None:
        raise InputError(f"{text!r} names no company. Write https://acme.example or Acme")
    if not (rows := unwatched_rows(workspace, [proposal])):
        raise InputError(proposal.notes[-1])
    append(workspace.root, rows, workspace.settings.encodings)
    return rows[0]


def row_of(found: Competitor, rows: Iterable[Competitor]) -> Competitor | None:
    """Return the row that is of the same company as a proposed one, if any."""
    return next((row for row in rows if _is_same_company(row, found)), None)


def with_sources(row: Competitor, found: Competitor) -> dict[str, object]:
    """Return the fields that change when a watched rival's row takes what it lacks from a proposed one."""
    values: dict[str, object] = {
        field: getattr(row, field) or getattr(found, field) for field in ("domain", "ticker", "jobs", "cik")
    }
    for field in ("feeds", "pages"):
        values[field] = tuple(dict.fromkeys((*getattr(row, field), *getattr(found, field))))
    return {field: value for field, value in values.items() if value != getattr(row, field)}


def _is_same_company(row: Competitor, found: Competitor) -> bool:
    same_name = name_key(found.name) in map(name_key, (row.name, *row.aliases))
    same_domain = bool(found.domain) and row.domain == found.domain
    return row.slug == found.slug or same_name or same_domain
