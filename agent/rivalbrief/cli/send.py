"""`rivalbrief send`."""

from datetime import date
from pathlib import Path

import click

from rivalbrief.cli.options import Day, workspace_option
from rivalbrief.domain.errors import RivalbriefError


@click.command("send", short_help="Take the draft mark off a brief, and deliver it.")
@click.argument("day", metavar="[DATE]", type=Day(), required=False)
@workspace_option
def command(day: date | None, folder: Path) -> None:
    """Take the draft mark off the weekly brief of DATE, by default the newest, and deliver it.

    Each address gets it once. After a failure, the same command tries those that did not.
    """
    from rivalbrief.pipeline.editing import send
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    report, warnings, undelivered = send(workspace, day)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if undelivered:
        raise RivalbriefError(" ".join(undelivered))
    outcome = (
        "Every delivery address has had it, once."
        if workspace.settings.delivery.urls
        else "Nothing was sent, since [delivery] has no urls."
    )
    click.echo(f"The brief of {report.as_of} is final. {outcome}")
    click.echo(f"\n{workspace.output / str(report.as_of) / 'brief.html'}")
