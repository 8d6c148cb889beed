"""`rivalbrief add`: proposes watchlist rows from companies' sites."""

import json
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
    """Read each company's site, propose its row for the watchlist, and append it once confirmed.

    It looks for the name, a description, news feeds, pricing and changelog pages, a status feed, a job
    board, releases on GitHub and a ticker. With --json it never asks, and adds only with --yes.
    Exits 1 if a site could not be read.

    \b
    Examples:
      rivalbrief add northwind.example kestrel.example
      rivalbrief add https://northwind.example --yes --json
    """
    from rivalbrief.pipeline.rivals import site_address
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.watchlist_edit import append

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


def propose(
    workspace: "Workspace", addresses: Sequence[str], to_stderr: bool = False
) -> tuple[list["Proposal"], list["Competitor"]]:
    """Read the sites and print what each gives.

    Returns every proposal, and the watchlist rows of the companies that are not yet watched.
    """
    from rivalbrief.pipeline.rivals import propose_rivals
    from rivalbrief.text.markup import printable

    sites = len(set(addresses))
    click.echo(f"Reading {sites} {'sites' if sites > 1 else 'site'}…", err=True)
    proposals, rows = propose_rivals(workspace, addresses)
    for proposal in proposals:
        if found := proposal.competitor:
            click.echo("\n".join(map(printable, _proposal_lines(found, proposal))), err=to_stderr)
        else:
            click.echo(f"Error: {printable(' '.join(proposal.notes))}.", err=True)
    return proposals, rows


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
