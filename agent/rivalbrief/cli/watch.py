"""`rivalbrief watch`: looks at the live sources, and sends what cannot wait for the weekly brief."""

import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import (
    EXIT_WITH_GAPS,
    as_of_option,
    model_option,
    print_warnings,
    progress_bars,
    terminal_safe,
    workspace_option,
)
from rivalbrief.domain.errors import InputError, RivalbriefError

if TYPE_CHECKING:
    from rivalbrief.pipeline.run_watch import Look

MOST_GAPS = 10
HOW_TO_SUBSCRIBE = """
Nothing is sent, since no subscription takes alerts. Add one in the web app, or in rivalbrief.toml:

  [[subscriptions]]
  name = "sales"
  urls = ["slack://..."]

Then look again, and today's alerts go out."""


@click.command("watch", short_help="Look at the live sources now, and send what is urgent.")
@workspace_option
@as_of_option
@model_option
@click.option(
    "--search", is_flag=True, help="Also search the web for each competitor, which may cost credits."
)
def watch_command(folder: Path, as_of: date | None, model: str | None, search: bool) -> None:
    """Look at feeds, pages and filings, and send each of the [[subscriptions]] what cannot wait: a price
    change, a deal, a serious outage or breach, or a story of top weight.

    Each story is sent once, and the weekly brief still has it. The first look at a source sends nothing old.

    \b
    Examples:
      rivalbrief watch
      rivalbrief watch --as-of 2026-03-12
    """
    from rivalbrief.pipeline.run_watch import watch
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder, model)
    with progress_bars() as progress:
        look = watch(workspace, as_of, search=search, progress=progress)
    if look is None:
        click.echo("Another look is going on in this workspace, so this one was skipped.")
        return
    for line in _lines(look):
        click.echo(terminal_safe(workspace.redact(line)))
    if not look.has_subscriptions:
        click.echo(HOW_TO_SUBSCRIBE)
    print_warnings(map(workspace.redact, look.warnings))
    if look.misconfigured:
        raise InputError("\n".join([*look.misconfigured, *look.undelivered]))
    if look.undelivered:
        raise RivalbriefError("\n".join(look.undelivered))
    sys.exit(EXIT_WITH_GAPS if look.gaps else 0)


def _lines(look: "Look") -> Iterator[str]:
    """Yield what a look found, what it sent, and what it could not check."""
    from rivalbrief.report.formatting import count

    found = "nothing new"
    if look.articles:
        found = f"{look.articles:,} new in their sources, {len(look.alerts) or 'nothing'} urgent"
    yield f"{look.day}: looked at {count(look.competitors, 'competitor')}; {found}."
    if look.first_looks:
        sources = count(look.first_looks, "source")
        yield f"This was the first look at {sources}, whose earlier news is left to the weekly brief."
    for alert in look.alerts:
        event = alert.event
        yield from ("", f"{event.competitor}, {event.date}: {event.headline}")
        yield f"  {alert.reason.capitalize()}. {event.evidence[0].url}"
        if not alert.subscriptions and look.has_subscriptions:
            yield "  It passes no subscription's filter."
    if look.waiting_for_brief:
        yield from ("", "Left for the weekly brief")
        yield from (f"- {event.competitor}: {event.headline}" for event in look.waiting_for_brief)
    if look.notes:
        yield from ("", *look.notes)
    if look.gaps:
        yield from ("", "Not checked", *(f"- {gap}" for gap in look.gaps[:MOST_GAPS]))
    if len(look.gaps) > MOST_GAPS:
        yield f"- and {len(look.gaps) - MOST_GAPS:,} more"
