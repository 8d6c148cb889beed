"""`rivalbrief doctor`."""

import json
import sys
from pathlib import Path

import click

from rivalbrief.cli.options import json_option, model_option, workspace_option

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor", short_help="Test every source and the model with a real request.")
@workspace_option
@model_option
@json_option
def command(folder: Path, model: str | None, as_json: bool) -> None:
    """Make a real retrieval through every source and a real call to the model. Exits 1 if any fails.

    It spends up to three web searches, two short model calls and a long one that tests the window.

    \b
    Examples:
      rivalbrief doctor
      rivalbrief doctor --json
    """
    from rivalbrief.cli.progress import progress_bars
    from rivalbrief.doctor import examine
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        checks = examine(Workspace.open(folder, model), progress)
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        click.echo(json.dumps({"ok": healthy, "checks": [check.model_dump() for check in checks]}, indent=2))
    for check in [] if as_json else checks:
        click.echo(
            f"{click.style(check.status.ljust(8), fg=COLOURS[check.status])}{check.name:15}{check.detail}"
        )
        address = f"{check.address} ({check.setting})" if check.setting else check.address
        for line in filter(None, [address, check.stage and f"last stage: {check.stage}", check.hint]):
            click.echo(f"{'':23}{line}")
    sys.exit(0 if healthy else 1)
