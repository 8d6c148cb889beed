"""`rivalbrief market` and `rivalbrief prices`: a company's figures, and the rivals' prices side by side."""

import json
from collections.abc import Sequence
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import (
    EXIT_WITH_GAPS,
    Day,
    aligned,
    as_of_option,
    json_option,
    print_warnings,
    terminal_safe,
    workspace_option,
)
from rivalbrief.domain.errors import InputError

if TYPE_CHECKING:
    from rivalbrief.domain.figures import Figure, Price, PriceChange
    from rivalbrief.domain.scope import Competitor
    from rivalbrief.market import Market
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.watchlist import Watchlist


MOST_CHANGES = 20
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
def market_command(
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
    from rivalbrief.market import open_market
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    with open_market(workspace) as market:
        competitor = _find_company(name, workspace, market)
        figures = market.figures(competitor, metric=metric, period=period, before=as_of)
        if workspace.settings.sources.contact and not market.figures(competitor, before=as_of):
            figures = _filed_revenue(workspace, competitor, metric, period, as_of)
        if not (figures or market.readings):
            raise InputError(
                f"There is no export in {workspace.market}. Put a CSV, xlsx, Parquet or DuckDB file there."
            )
        if as_json:
            click.echo(json.dumps([figure.model_dump(mode="json") for figure in figures], indent=1))
        else:
            lines = _figure_lines(competitor, figures, whole=bool(metric or period)) if figures else []
            click.echo("\n".join(map(terminal_safe, [*lines, *_how_read(market)])))
        remarks = market.remarks(competitor) if competitor.name != competitor.ticker else []
        print_warnings(map(terminal_safe, [*remarks, *market.warnings(as_of or date.today())]))
        if not figures:
            raise InputError(terminal_safe(_why_none(market, competitor, metric, period, as_of)))


def _find_company(name: str, workspace: "Workspace", market: "Market") -> "Competitor":
    """Return the company that a name or ticker means: the watchlist's, or else one in the exports.

    If the text is a watched company's ticker and only the typed form matches an export, the export wins.
    """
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


def _filed_revenue(
    workspace: "Workspace",
    competitor: "Competitor",
    metric: str | None,
    period: str | None,
    as_of: date | None,
) -> list["Figure"]:
    """Return a company's revenue as filed with the SEC, or an empty list if the SEC has none.

    Raises `InputError` for another metric or an unknown period, and `ServiceError` if the SEC fails.
    """
    from rivalbrief.market.ingest.vocabulary import family
    from rivalbrief.sources.sec import Sec
    from rivalbrief.sources.sec.revenue import in_period

    with closing(Sec(workspace)) as sec:
        figures = sec.revenue(competitor, as_of or date.today() + timedelta(1))
    if not figures:
        return []
    if metric and family(metric)[0] != family(figures[0].metric)[0]:
        raise InputError(
            f'{competitor.name} is in no export, and from the SEC comes revenue, not "{metric}".'
        )
    try:
        chosen = in_period(figures, period) if period else list(figures)
    except ValueError as error:
        raise InputError(f"{error}.") from None
    if not chosen:
        newest = ", ".join(figure.period_name for figure in figures[:8])
        raise InputError(f'{competitor.name} has no figure for "{period}". Its newest periods are: {newest}.')
    return chosen


def _figure_lines(competitor: "Competitor", figures: Sequence["Figure"], whole: bool) -> list[str]:
    """Lay the figures out as a table. Unless `whole`, only the newest `MOST_ROWS` are shown."""
    shown = figures if whole else figures[:MOST_ROWS]
    rows = [("Period", "Metric", "Value", "", "QoQ", "YoY", "Source")]
    for figure in shown:
        changes = {change.basis: f"{change.percent:+.1f}%" for change in figure.changes}
        notes = ["old"] if figure.stale else []
        notes += [f"but {conflict}" for conflict in figure.conflicts]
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
    """Return lines that say how each export was read and how many figures it gave."""
    from rivalbrief.report.formatting import count

    lines = ["How the exports were read"] if market.readings else []
    for reading in market.readings:
        lines += [
            f"  {reading.where}: {count(reading.figures, 'figure')}",
            *(f"    {line}" for line in reading.how),
        ]
    return lines


def _why_none(
    market: "Market", competitor: "Competitor", metric: str | None, period: str | None, as_of: date | None
) -> str:
    """Explain why no figure matches, and suggest the names, metrics or periods that would."""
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
            dict.fromkeys(figure.metric for figure in figures)
        )
    periods = list(dict.fromkeys(figure.period_name for figure in of_metric))
    return f'{name} has no such figure for "{period}". Its newest periods are: {", ".join(periods[:8])}.'


@click.command("prices")
@click.argument("names", metavar="[COMPETITOR]...", nargs=-1)
@as_of_option
@click.option("--since", type=Day(), help="List every change from this day on, not only the last 20.")
@json_option
@workspace_option
def prices_command(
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
    from rivalbrief.sources.pages import survey_prices
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    competitors = _named_competitors(workspace.watchlist(), names)
    day = as_of - timedelta(1) if as_of else date.today()
    prices, changes, gaps = survey_prices(workspace, competitors, day, fetch=as_of is None)
    if as_json:
        click.echo(json.dumps([price.model_dump(mode="json") for price in prices], indent=1))
    elif prices:
        changes = [change for change in changes if change.day >= since] if since else changes[:MOST_CHANGES]
        click.echo("\n".join([*_price_lines(prices), *_change_lines(changes)]))
    print_warnings(gaps)
    priced = {price.competitor for price in prices}
    missing = [rival.name for rival in competitors if rival.name not in priced]
    if missing and (names or not prices):
        scope = f" for {', '.join(missing)}" if names else ""
        if as_of:
            scope += f" before {as_of}"
        click.echo(
            f"No prices are known{scope}. "
            "Put each pricing page in the watchlist's pages column, or save it into data/pages/.",
            err=True,
        )
    elif untabled := [rival.name for rival in competitors if rival.pages and rival.name not in priced]:
        click.echo(f"No price table was read from the pages of {', '.join(untabled)}.", err=True)
    if gaps:
        raise SystemExit(EXIT_WITH_GAPS)


def _named_competitors(watchlist: "Watchlist", names: Sequence[str]) -> list["Competitor"]:
    """Return the named competitors, or the whole watchlist if no name is given."""
    found = {name: watchlist.find(name) for name in names}
    if unknown := next((name for name, competitor in found.items() if competitor is None), None):
        close = " or ".join(watchlist.close_names(unknown))
        hint = f" Did you mean {close}?" if close else ""
        raise InputError(f"{unknown} is not on the watchlist.{hint}")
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
