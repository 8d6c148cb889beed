"""`rivalbrief prices`: the rivals' plans and prices side by side."""

import json
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.options import Day, as_of_option, json_option, workspace_option
from rivalbrief.cli.table import aligned

if TYPE_CHECKING:
    from rivalbrief.domain.prices import Price, PriceChange
    from rivalbrief.domain.scope import Competitor
    from rivalbrief.workspace.watchlist import Watchlist

MOST_CHANGES = 20


@click.command("prices")
@click.argument("names", metavar="[COMPETITOR]...", nargs=-1)
@as_of_option
@click.option("--since", type=Day(), help="List every change from this day on, not only the last 20.")
@json_option
@workspace_option
def command(
    names: Sequence[str], as_of: date | None, since: date | None, as_json: bool, folder: Path
) -> None:
    """Show plans and prices side by side, with their changes.

    They are as the last run saw them. A page that no run has read yet is fetched now, unless --as-of is
    given. If a page cannot be read, the reason goes to stderr and the exit status is 3.

    \b
    Examples:
      rivalbrief prices
      rivalbrief prices "Northwind Fleet" Haulwise --as-of 2026-03-02 --json
    """
    from rivalbrief.sources.pages.survey import survey_prices
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    competitors = _chosen(workspace.watchlist(), names)
    day = as_of - timedelta(1) if as_of else date.today()
    prices, changes, gaps = survey_prices(workspace, competitors, day, fetch=as_of is None)
    if as_json:
        click.echo(json.dumps([price.model_dump(mode="json") for price in prices], indent=1))
    elif prices:
        changes = [each for each in changes if each.day >= since] if since else changes[:MOST_CHANGES]
        click.echo("\n".join([*_price_lines(prices), *_change_lines(changes)]))
    for gap in gaps:
        click.echo(f"Warning: {gap}", err=True)
    priced = {price.competitor for price in prices}
    if missing := [each.name for each in competitors if each.name not in priced and (names or not prices)]:
        scope = f" for {', '.join(missing)}" * bool(names) + f" before {as_of}" * bool(as_of)
        click.echo(
            f"No prices are known{scope}. "
            "Put each pricing page in the watchlist's pages column, or save it into data/pages/.",
            err=True,
        )
    elif untabled := [each.name for each in competitors if each.pages and each.name not in priced]:
        click.echo(f"No price table was read from the pages of {', '.join(untabled)}.", err=True)
    if gaps:
        raise SystemExit(3)


def _chosen(watchlist: "Watchlist", names: Sequence[str]) -> list["Competitor"]:
    from rivalbrief.domain.errors import InputError

    found = {name: watchlist.find(name) for name in names}
    if unknown := next((name for name, competitor in found.items() if competitor is None), None):
        close = " or ".join(watchlist.close_names(unknown))
        raise InputError(f"{unknown} is not on the watchlist." + f" Did you mean {close}?" * bool(close))
    return list(dict.fromkeys(filter(None, found.values())) or watchlist.competitors)


def _price_lines(prices: Sequence["Price"]) -> list[str]:
    rows = [("Competitor", "Plan", "Price", "", "Seen", "Before")]
    for price in prices:
        before = f"{price.earlier[0].written} until {price.earlier[0].until}" if price.earlier else ""
        rows.append((price.competitor, price.plan, price.written, price.terms, str(price.seen), before))
    pages = dict.fromkeys(f"  {price.competitor}: {price.url}" for price in prices)
    return [*aligned(rows, "<<><<<"), "", "Read from", *pages]


def _change_lines(changes: Sequence["PriceChange"]) -> list[str]:
    rows = []
    for change in changes:
        before, after = (offer.label if offer else "not listed" for offer in (change.before, change.after))
        rows.append((f"  {change.day}", change.competitor, change.plan, f"{before} → {after}"))
    return ["", "Changes", *aligned(rows, "<<<<")] if rows else []
