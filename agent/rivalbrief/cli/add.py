"""`rivalbrief add`: proposes watchlist rows from companies' sites."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import json_option, workspace_option

if TYPE_CHECKING:
    from rivalbrief.domain.scope import Competitor
    from rivalbrief.sources.discovery import Proposal
    from rivalbrief.workspace.folder import Workspace


@click.command("add", short_help="Add competitors to the watchlist from their sites.")
@click.argument("addresses", metavar="ADDRESS...", nargs=-1, required=True)
@click.option("-y", "--yes", is_flag=True, help="Add the rows without asking.")
@json_option
@workspace_option
def add_command(addresses: tuple[str, ...], yes: bool, as_json: bool, folder: Path) -> None:
    """Read proposal company's site, propose its row for the watchlist, and append it once confirmed.

    It looks for the name, a description, news feeds, pricing and changelog pages, a status feed, a job
    board, releases on GitHub and a ticker. With --json it never asks, and adds only with --yes.
    Exits 1 if a site could not be read.

    \b
    Examples:
      rivalbrief add northwind.example kestrel.example
      rivalbrief add https://northwind.example --yes --json
    """
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.watchlist_append import append

    workspace = Workspace.open(folder)
    proposals, rows = propose(workspace, [site_address(text) for text in addresses], to_stderr=as_json)
    if not yes:
        rows = [] if as_json else _confirmed(rows)
    if rows:
        path = append(workspace.root, rows, workspace.settings.encodings)
        click.echo(f"Added {', '.join(row.name for row in rows)} to {path.name}.", err=as_json)
    if as_json:
        click.echo(json.dumps([_as_json(proposal, rows) for proposal in proposals], indent=2))
    sys.exit(0 if all(proposal.competitor for proposal in proposals) else 1)


def site_address(text: str) -> str:
    """Return the text if it is a site's address, or raise a usage error."""
    from rivalbrief.domain.errors import ServiceError
    from rivalbrief.net.addresses import web_address

    try:
        host = web_address(text).host
    except ServiceError:
        host = ""
    if not (re.fullmatch(r"[\w-]+(\.[\w-]+)+\.?|localhost|[\da-f]*:[\da-f:]+", host) and text.isprintable()):
        raise click.UsageError(f"{text!r} is not a web address. Write it like https://acme.example")
    return text.strip()


def propose(
    workspace: "Workspace", addresses: Sequence[str], to_stderr: bool = False
) -> tuple[list["Proposal"], list["Competitor"]]:
    """Read the sites and print what each gives.

    Returns every proposal, and the watchlist rows of the companies that are not yet watched.
    """
    from rivalbrief.sources.discovery import discover
    from rivalbrief.text.markup import printable
    from rivalbrief.workspace.watchlist_append import watched

    known = watched(workspace.root, workspace.settings.encodings)
    addresses = list(dict.fromkeys(addresses))
    noun = "sites" if len(addresses) > 1 else "site"
    click.echo(f"Reading {len(addresses)} {noun}…", err=True)
    proposals = discover(workspace, addresses)
    rows: list[Competitor] = []
    for proposal in proposals:
        if not (found := proposal.competitor):
            click.echo(f"Error: {printable(' '.join(proposal.notes))}.", err=True)
            continue
        if row := next((row for row in (*known, *rows) if _is_same_company(row, found)), None):
            proposal.notes.append(f"Not added, as {row.name} is already watched. Copy what its row lacks.")
        else:
            rows.append(found)
        click.echo("\n".join(map(printable, _proposal_lines(found, proposal))), err=to_stderr)
    return proposals, rows


def _is_same_company(row: "Competitor", found: "Competitor") -> bool:
    from rivalbrief.text.names import name_key

    same_name = name_key(found.name) in map(name_key, (row.name, *row.aliases))
    same_domain = bool(found.domain) and row.domain == found.domain
    return row.slug == found.slug or same_name or same_domain


def _proposal_lines(competitor: "Competitor", proposal: "Proposal") -> list[str]:
    facts = [(name, getattr(competitor, name)) for name in ("domain", "description", "ticker", "cik")]
    facts += [(part, address) for part, addresses in proposal.found.items() for address in addresses]
    facts += [("note", note) for note in proposal.notes]
    return [competitor.name, *(f"  {name:13}{value}" for name, value in facts if value), ""]


def _confirmed(rows: Sequence["Competitor"]) -> list["Competitor"]:
    """Ask about each row, and return those that the user accepts. With no input to read, returns none."""
    try:
        return [row for row in rows if click.confirm(f"Add {row.name}?", default=True)]
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo("\nNothing was added. To add without being asked, pass --yes.")
        return []


def _as_json(proposal: "Proposal", added: Sequence["Competitor"]) -> dict[str, object]:
    row = proposal.competitor.model_dump(mode="json") if proposal.competitor else {"name": None}
    is_added = any(competitor is proposal.competitor for competitor in added)
    return {
        "address": proposal.address,
        **row,
        "found": proposal.found,
        "notes": proposal.notes,
        "added": is_added,
    }
