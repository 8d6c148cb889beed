"""The commands that write a report: `rivalbrief run`, `recap`, `battlecard` and `demo`."""

import shlex
import sys
import threading
from collections.abc import Callable
from contextlib import nullcontext
from datetime import date, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from rivalbrief.cli.console import (
    EXIT_WITH_GAPS,
    Day,
    as_of_option,
    audience_option,
    model_option,
    progress_bars,
    workspace_option,
)
from rivalbrief.domain.errors import InputError, RivalbriefError

if TYPE_CHECKING:
    from rivalbrief.pipeline.run_estimate import Estimate
    from rivalbrief.workspace.settings.schema import Settings


AFTER_DEMO = """
Open the second brief, which is a draft, in a browser, and then:
  a recap for the board  {recap}
  its slides             {slides}
  a battlecard           {card}
  a feature comparison   {comparison}

Try:
  rivalbrief serve {workspace}
  rivalbrief ask "Which competitors made acquisitions?" {options}
  rivalbrief ask "Why do we lose deals to Haulwise?" {options}
  rivalbrief prices {options}

For your own rivals: rivalbrief init DIR"""


@click.command("run", short_help="Write the weekly brief, or research one company.")
@click.argument("competitor", required=False)
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Start the window on this day, not where the last brief ended.")
@click.option("--question", default="", metavar="TEXT", help="Answer this about COMPETITOR, with citations.")
@audience_option
@model_option
@click.option("--approve", is_flag=True, help='Show each plan and wait for a yes. Needs order = "plan".')
@click.option("--draft", is_flag=True, help="Publish it marked as a draft, and send nothing until `send`.")
@click.option("--dry-run", is_flag=True, help="Estimate the cost. Sends and publishes nothing.")
def run_command(
    competitor: str | None,
    folder: Path,
    as_of: date | None,
    since: date | None,
    question: str,
    audience: Literal["internal", "external"],
    model: str | None,
    approve: bool,
    draft: bool,
    dry_run: bool,
) -> None:
    """Write the weekly brief on the whole watchlist, or a dossier on COMPETITOR.

    A run on one competitor never uses up Monday's news. After a crash, the same command carries on.

    \b
    Examples:
      rivalbrief run
      rivalbrief run --as-of 2026-03-16 --dry-run
      rivalbrief run Acme --question "Did they change their prices?"
    """
    from rivalbrief.domain.state import no_progress
    from rivalbrief.pipeline.request import Request
    from rivalbrief.pipeline.run_brief import run
    from rivalbrief.pipeline.run_estimate import estimate
    from rivalbrief.report.plain import summary
    from rivalbrief.report.publish import report_folder
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder, model)
    request = Request(competitor, as_of, since, question, audience, draft)
    approver = _approver(workspace.settings) if approve else None
    showing_progress = nullcontext(no_progress) if approve else progress_bars()
    if dry_run:
        with showing_progress as progress:
            expected = estimate(workspace, request, progress)
        click.echo(_estimate_text(expected))
        return
    with showing_progress as progress:
        report = run(workspace, request, progress, approver)
    if report.draft:
        day = report.as_of
        click.echo(
            f"A draft: correct it with `rivalbrief edit {day}`, then `rivalbrief send {day}`.", err=True
        )
    click.echo(f"{summary(report).rstrip()}\n\n{report_folder(workspace, report) / 'brief.html'}")
    if report.undelivered:
        raise RivalbriefError(f"The brief is written, but a delivery failed. {report.undelivered[0]}")
    sys.exit(0 if report.complete else EXIT_WITH_GAPS)


def _approver(settings: "Settings") -> Callable[[str], bool]:
    """Return a function that shows a plan on the terminal and asks whether to carry it out."""
    if all(settings.dials(tier).order != "plan" for tier in (1, 2, 3)):
        raise InputError('--approve shows plans, but there are none. Set order = "plan" under [research].')
    if not sys.stdin.isatty():
        raise InputError("--approve needs a terminal to ask on. Leave it out of unattended runs.")
    one_at_a_time = threading.Lock()

    def ask(plan: str) -> bool:
        with one_at_a_time:
            try:
                return click.confirm(f"\n{plan}\nCarry it out?", err=True)
            except click.Abort:
                return False

    return ask


def _estimate_text(estimate: "Estimate") -> str:
    cost = "at a price that is not known" if estimate.dollars is None else f"about ${estimate.dollars:.2f}"
    lines = [
        f"{estimate.competitors:,} competitors, with {estimate.articles:,} articles to read in the archive."
    ]
    if estimate.model_calls:
        lines.append(f"About {estimate.model_calls:,} model calls and {estimate.tokens:,} tokens, {cost}.")
    else:
        lines.append("No model calls.")
    if estimate.search_credits:
        lines.append(f"About {estimate.search_credits:,} search credits.")
    if estimate.unseen_sources:
        lines.append(
            f"Articles from {', '.join(estimate.unseen_sources)} come on top: they were not fetched."
        )
    return "\n".join(lines)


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
    """Review PERIOD, by default the last quarter: its top stories, reported before or not, where each
    tier-1 rival is heading, our wins and losses, and the prices and figures that changed. It is also written
    as slides. `rivalbrief edit PERIOD` adds your intro and comments.

    Days that no weekly brief covered are researched now. Nothing is sent, and the state does not change.

    \b
    Examples:
      rivalbrief recap 2026-Q2
      rivalbrief recap "last month"
      rivalbrief recap --since 2026-04-01 --as-of 2026-07-01
    """
    from rivalbrief.pipeline.run_recap import recap
    from rivalbrief.report.plain import summary
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        report = recap(Workspace.open(folder, model), period, as_of, since, audience, progress)
    click.echo(f"{summary(report)}\n\n{Path(report.folder or '', 'brief.html')}")
    sys.exit(0 if report.complete else EXIT_WITH_GAPS)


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
    """Write one page on COMPETITOR: our own text from notes/battlecards/, its prices beside ours, features,
    our wins and losses, and six months of moves. A model adds how to win, objections and questions to ask.

    The weekly run keeps the cards of tier 1, and those with a text of ours, up to date.

    \b
    Examples:
      rivalbrief battlecard Acme
      rivalbrief battlecard Acme --audience external
    """
    from rivalbrief.pipeline.run_battlecards import battlecard
    from rivalbrief.report.plain import summary
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        report = battlecard(Workspace.open(folder, model), competitor, as_of, since, audience, progress)
    click.echo(f"{summary(report)}\n\n{Path(report.folder or '', 'brief.html')}")
    sys.exit(0 if report.complete else EXIT_WITH_GAPS)


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="demo")
def demo_command(folder: Path) -> None:
    """See two weekly briefs, a recap and battlecards on invented rivals, with no key.

    Copies a sample workspace to DIR (by default ./demo) and runs it for two Mondays in a row. The second
    brief is a draft, to review with `rivalbrief serve`. No chat model, web search or delivery address is
    used, whatever is set. The first run downloads a small embedding model.

    \b
    Examples:
      rivalbrief demo
      rivalbrief demo ~/rivalbrief-demo
    """
    from rivalbrief.pipeline.request import Request, weekly_lock
    from rivalbrief.pipeline.run_brief import run
    from rivalbrief.pipeline.run_corrections import publish_changes
    from rivalbrief.pipeline.run_recap import recap
    from rivalbrief.report.plain import summary
    from rivalbrief.report.publish import report_folder
    from rivalbrief.store.briefs import BriefRecords
    from rivalbrief.workspace.scaffold import MONDAYS, open_sample

    workspace = open_sample(folder)
    click.echo(f"The sample workspace is in {workspace.root}. Everything in it is invented.", err=True)
    complete, is_new = True, not BriefRecords(workspace).has(MONDAYS[-1])
    for monday in MONDAYS:
        with progress_bars() as progress:
            report = run(workspace, Request(as_of=monday), progress)
        complete &= report.complete
        click.echo(f"\n{summary(report)}\nBrief: {report_folder(workspace, report) / 'brief.html'}")
    review = recap(workspace, as_of=MONDAYS[-1], since=MONDAYS[0] - timedelta(7))
    if is_new:  # held only now, since a draft refreshes no battlecard and marks its moves in a recap
        BriefRecords(workspace).hold(MONDAYS[-1])
        with weekly_lock(workspace):
            publish_changes(workspace, MONDAYS[-1])
    click.echo(
        AFTER_DEMO.format(
            recap=report_folder(workspace, review) / "brief.html",
            slides=report_folder(workspace, review) / "brief.pptx",
            comparison=workspace.output / "comparisons" / "all" / "brief.html",
            card=workspace.output / "battlecards" / "haulwise" / "brief.html",
            workspace=f"-w {shlex.quote(str(folder))}",
            options=f"-w {shlex.quote(str(folder))} --as-of {MONDAYS[-1]}",
        ),
        err=True,
    )
    if not complete:
        raise SystemExit(EXIT_WITH_GAPS)
