"""`rivalbrief market`: a company's figures, as read from the exports."""

import json
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.options import as_of_option, json_option, workspace_option
from rivalbrief.cli.table import aligned

if TYPE_CHECKING:
    from rivalbrief.domain.market import Figure
    from rivalbrief.domain.scope import Competitor
    from rivalbrief.market import Market
    from rivalbrief.workspace.folder import Workspace

MOST_ROWS = 60


@click.command("market")
@click.argument("name", metavar="COMPETITOR")
@click.option(
    "--metric", metavar="M", help='Only this metric. "revenue" also finds "Total Revenue" and "Net sales".'
)
@click.option(
    "--period", metavar="P", help="Only this period: 2024 Q2, 2Q24, FY2023, Nov 2021, 2022-06-30 or latest."
)
@as_of_option
@json_option
@workspace_option
def command(
    name: str, metric: str | None, period: str | None, as_of: date | None, as_json: bool, folder: Path
) -> None:
    """Show a company's figures, and how each export was read.

    COMPETITOR is a name or a ticker, on the watchlist or not. With --json the result is a list of figures,
    newest first. When no figure matches, the reason goes to stderr and the exit status is 2.

    \b
    Examples:
      rivalbrief market "Northwind Fleet"
      rivalbrief market NWFT --metric revenue --period "Q2 2024"
      rivalbrief market Haulwise --period latest --json
    """
    from rivalbrief.domain.errors import InputError
    from rivalbrief.market import open_market
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    with open_market(workspace) as market:
        competitor = _find(name, workspace, market)
        figures = market.figures(competitor, metric=metric, period=period, before=as_of)
        if workspace.settings.sources.contact and not market.figures(competitor, before=as_of):
            from rivalbrief.cli.filed_revenue import filed_revenue

            figures = filed_revenue(workspace, competitor, metric, period, as_of)
        if not (figures or market.readings):
            raise InputError(
                f"There is no export in {workspace.market}. Put a CSV, xlsx, Parquet or DuckDB file there."
            )
        if as_json:
            click.echo(json.dumps([figure.model_dump(mode="json") for figure in figures], indent=1))
        else:
            lines = _table(competitor, figures, whole=bool(metric or period)) if figures else []
            click.echo("\n".join(map(_printable, [*lines, *_how_read(market)])))
        remarks = market.remarks(competitor) if competitor.name != competitor.ticker else []
        for warning in (*remarks, *market.warnings(as_of or date.today())):
            click.echo(f"Warning: {_printable(warning)}", err=True)
        if not figures:
            raise InputError(_printable(_why_none(market, competitor, metric, period, as_of)))


def _find(name: str, workspace: "Workspace", market: "Market") -> "Competitor":
    from rivalbrief.domain.errors import InputError
    from rivalbrief.workspace.watchlist import watchlist_files

    try:
        watched = workspace.watchlist().find(name) if watchlist_files(workspace.root) else None
    except InputError as error:
        click.echo(f"Warning: {error}", err=True)
        watched = None
    typed = market.directory.identify(name)
    if watched and not market.directory.match(typed).entries:
        return watched
    if watched and (market.directory.match(watched).entries or name.casefold() != watched.ticker.casefold()):
        return watched
    return typed


def _table(competitor: "Competitor", figures: Sequence["Figure"], whole: bool) -> list[str]:
    shown = figures if whole else figures[:MOST_ROWS]
    rows = [("Period", "Metric", "Value", "", "QoQ", "YoY", "Source")]
    for figure in shown:
        changes = {change.basis: f"{change.percent:+.1f}%" for change in figure.changes}
        notes = ["old"] * figure.stale + [f"but {conflict}" for conflict in figure.conflicts]
        source = figure.source + (f" ({'; '.join(notes)})" if notes else "")
        amount = f"{figure.value:,}", figure.currency or ""
        moves = changes.get("qoq", ""), changes.get("yoy", "")
        rows.append((figure.period_name, figure.metric, *amount, *moves, source))
    lines = aligned(rows, "<<><>><")
    if len(shown) < len(figures):
        lines.append(
            f"{len(figures) - len(shown):,} older figures are not shown. Use --metric, --period or --json."
        )
    ticker = f" ({competitor.ticker})" if competitor.ticker not in ("", competitor.name) else ""
    return [competitor.name + ticker, *lines, ""]


def _how_read(market: "Market") -> list[str]:
    lines = ["How the exports were read"] if market.readings else []
    for reading in market.readings:
        count = "1 figure" if reading.figures == 1 else f"{reading.figures:,} figures"
        lines += [f"  {reading.where}: {count}", *(f"    {line}" for line in reading.how)]
    return lines


def _why_none(
    market: "Market", competitor: "Competitor", metric: str | None, period: str | None, as_of: date | None
) -> str:
    name = competitor.name
    if not market.files:
        return "No export gave any figures. The warnings above say why."
    if not (figures := market.figures(competitor, before=as_of)):
        if market.directory.match(competitor).entries:
            return f"The exports list {name}, but have no figures for it" + (
                f" before {as_of}." if as_of else "."
            )
        close = "; ".join(market.directory.close_names(name))
        hint = (
            f"Did you mean: {close}"
            if close
            else "Try its ticker, or its whole name as the export writes it."
        )
        return f"{name} is not in the exports. {hint}"
    if not (of_metric := market.figures(competitor, metric=metric, before=as_of)):
        return f'{name} has no metric "{metric}". It has: ' + "; ".join(
            dict.fromkeys(each.metric for each in figures)
        )
    periods = list(dict.fromkeys(figure.period_name for figure in of_metric))
    return f'{name} has no such figure for "{period}". Its newest periods are: {", ".join(periods[:8])}.'


def _printable(line: str) -> str:
    """Text from a file never moves the cursor or recolours the terminal."""
    return "".join(character if character.isprintable() else " " for character in line)
