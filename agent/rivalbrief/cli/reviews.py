"""`rivalbrief battlecard`."""

import sys
from datetime import date
from pathlib import Path
from typing import Literal

import click

from rivalbrief.cli.console import Day, as_of_option, audience_option, model_option, workspace_option
from rivalbrief.cli.run import GAPS

# `rivalbrief recap`.


@click.command("recap", short_help="Review a month or a quarter, for the board.")
@click.argument("period", default="")
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Review from this day on, in place of PERIOD.")
@audience_option
@model_option
def recap_command(
    period: str,
    folder: Path,
    as_of: date | None,
    since: date | None,
    audience: Literal["internal", "external"],
    model: str | None,
) -> None:
    """Review PERIOD, by default the last quarter: its top stories, told before or not, where each tier-1
    rival is heading, and the prices and figures that changed.

    Days that no weekly brief covered are researched now. Nothing is sent, and no state moves.

    \b
    Examples:
      rivalbrief recap 2026-Q2
      rivalbrief recap "last month"
      rivalbrief recap --since 2026-04-01 --as-of 2026-07-01
    """
    from rivalbrief.cli.console import progress_bars
    from rivalbrief.pipeline.run_recap import recap
    from rivalbrief.report.plain import summary
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        report = recap(Workspace.open(folder, model), period, as_of, since, audience, progress)
    click.echo(f"{summary(report)}\n\n{Path(report.folder or '', 'brief.html')}")
    sys.exit(0 if report.complete else GAPS)


@click.command("battlecard", short_help="Write one page on a rival, for a sales call.")
@click.argument("competitor")
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Show moves from this day on, not those of the last six months.")
@audience_option
@model_option
def battlecard_command(
    competitor: str,
    folder: Path,
    as_of: date | None,
    since: date | None,
    audience: Literal["internal", "external"],
    model: str | None,
) -> None:
    """Write one page on COMPETITOR: its own pitch, prices, moves, incidents and figures, our wins and losses
    and our notes. A model adds how to win, objections and questions to ask.

    The weekly run keeps the cards of tier 1 up to date.

    \b
    Examples:
      rivalbrief battlecard Acme
      rivalbrief battlecard Acme --audience external
    """
    from rivalbrief.cli.console import progress_bars
    from rivalbrief.pipeline.run_battlecards import battlecard
    from rivalbrief.report.plain import summary
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        report = battlecard(Workspace.open(folder, model), competitor, as_of, since, audience, progress)
    click.echo(f"{summary(report)}\n\n{Path(report.folder or '', 'brief.html')}")
    sys.exit(0 if report.complete else GAPS)
