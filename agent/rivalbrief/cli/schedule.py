"""`rivalbrief schedule`."""

import signal
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.options import workspace_option

if TYPE_CHECKING:
    from rivalbrief.workspace.folder import Workspace


@click.command("schedule")
@workspace_option
@click.option(
    "--print",
    "system",
    type=click.Choice(["cron", "systemd", "github"]),
    help="Print an entry for this scheduler, and run nothing.",
)
def command(folder: Path, system: str | None) -> None:
    """Write the brief on a schedule, every Monday by default.

    Stays in the foreground until Ctrl-C or SIGTERM. A run missed while the machine slept or was off is
    made up once. The time is set under [schedule] in rivalbrief.toml.

    \b
    Examples:
      rivalbrief schedule -w rivals
      rivalbrief schedule -w rivals --print cron
      rivalbrief schedule --print github > .github/workflows/rivalbrief.yml
    """
    if system:
        _print_entry(_open(folder), system)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from rivalbrief.schedule.foreground import run_command, serve

        workspace = _open(folder)
        serve(workspace, run_command(workspace), _log)
    except KeyboardInterrupt:
        _log("Stopped.")


def _open(folder: Path) -> "Workspace":
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    workspace.watchlist()  # the wrong folder should fail now, not on Monday
    return workspace


def _print_entry(workspace: "Workspace", system: str) -> None:
    from rivalbrief.schedule.entries import cron_entry, github_entry, needed_variables, systemd_entry
    from rivalbrief.schedule.foreground import run_command
    from rivalbrief.workspace.settings.loading import VARIABLES

    settings, run = workspace.settings.schedule, run_command(workspace)
    if system == "cron":
        files = cron_entry(settings, run, workspace.root)
    elif system == "systemd":
        files = systemd_entry(settings, run)
    else:
        files = github_entry(settings, workspace.root, needed_variables(workspace))
    click.echo("\n".join(files.values()), nl=False)
    if in_shell := [origin for origin in workspace.origins.values() if origin in VARIABLES]:
        home = "the repository's secrets" if system == "github" else workspace.root / ".env"
        click.echo(f"A scheduled run will not see this shell's {', '.join(in_shell)}. Use {home}.", err=True)


def _log(line: str) -> None:
    click.echo(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}  {line}", err=True)
