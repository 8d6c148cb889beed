"""`rivalbrief doctor`, `schedule` and `mcp`: testing a workspace, and running it unattended."""

import json
import signal
import sys
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from rivalbrief.cli.console import (
    as_of_option,
    audience_option,
    json_option,
    model_option,
    progress_bars,
    workspace_option,
)
from rivalbrief.domain.errors import InputError

if TYPE_CHECKING:
    from rivalbrief.doctor.probes import Check
    from rivalbrief.workspace.folder import Workspace


COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@click.command("doctor", short_help="Test every source and the model with a real request.")
@workspace_option
@model_option
@json_option
def doctor_command(folder: Path, model: str | None, as_json: bool) -> None:
    """Make a real retrieval through every source and a real call to the model. Exits 1 if any fails.

    It spends up to three web searches, two short model calls and a long one that tests the window.

    \b
    Examples:
      rivalbrief doctor
      rivalbrief doctor --json
    """
    from rivalbrief.doctor import examine
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        checks = examine(Workspace.open(folder, model), progress)
    healthy = all(check.status != "failed" for check in checks)
    if as_json:
        click.echo(json.dumps({"ok": healthy, "checks": [check.model_dump() for check in checks]}, indent=2))
    else:
        for check in checks:
            _print_check(check)
    sys.exit(0 if healthy else 1)


def _print_check(check: "Check") -> None:
    status = click.style(check.status.ljust(8), fg=COLOURS[check.status])
    click.echo(f"{status}{check.name:15}{check.detail}")
    address = f"{check.address} ({check.setting})" if check.setting else check.address
    for line in filter(None, [address, check.stage and f"last stage: {check.stage}", check.hint]):
        click.echo(f"{'':23}{line}")


@click.command("schedule")
@workspace_option
@click.option(
    "--print",
    "system",
    type=click.Choice(["cron", "systemd", "github"]),
    help="Print an entry for this scheduler, and run nothing.",
)
def schedule_command(folder: Path, system: str | None) -> None:
    """Write the brief on a schedule, every Monday by default.

    Stays in the foreground until Ctrl-C or SIGTERM. A run missed while the machine slept or was off is
    made up once. The time is set under [schedule] in rivalbrief.toml, and so are those of `watch`.

    \b
    Examples:
      rivalbrief schedule -w rivals
      rivalbrief schedule -w rivals --print cron
      rivalbrief schedule --print github > .github/workflows/rivalbrief.yml
    """
    if system:
        _print_entry(_open_workspace(folder), system)
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        from rivalbrief.schedule.foreground import run_command, serve

        workspace = _open_workspace(folder)
        serve(workspace, run_command(workspace), _log, run_command(workspace, "watch"))
    except KeyboardInterrupt:
        _log("Stopped.")


def _open_workspace(folder: Path) -> "Workspace":
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    workspace.watchlist()  # the wrong folder should fail now, not on Monday
    return workspace


def _print_entry(workspace: "Workspace", system: str) -> None:
    """Print the entry for cron, systemd or GitHub, and name the shell's variables that it will not see."""
    from rivalbrief.schedule.entries import cron_entry, github_entry, needed_variables, systemd_entry
    from rivalbrief.schedule.foreground import run_command
    from rivalbrief.workspace.settings.loading import VARIABLES

    settings, run, watch = (
        workspace.settings.schedule,
        run_command(workspace),
        run_command(workspace, "watch"),
    )
    if system == "cron":
        files = cron_entry(settings, run, workspace.root, watch)
    elif system == "systemd":
        files = systemd_entry(settings, run, watch)
    else:
        files = github_entry(settings, workspace.root, needed_variables(workspace))
    click.echo("\n".join(files.values()), nl=False)
    if in_shell := [origin for origin in workspace.origins.values() if origin in VARIABLES]:
        home = "the repository's secrets" if system == "github" else workspace.root / ".env"
        click.echo(f"A scheduled run will not see this shell's {', '.join(in_shell)}. Use {home}.", err=True)


def _log(line: str) -> None:
    click.echo(f"{datetime.now().astimezone():%Y-%m-%d %H:%M:%S %Z}  {line}", err=True)


@click.command("mcp", short_help="Serve the workspace to an assistant, read-only.")
@workspace_option
@as_of_option
@audience_option
def mcp_command(folder: Path, as_of: date | None, audience: Literal["internal", "external"]) -> None:
    """Serve competitors, events, dossiers, prices, figures and answers over MCP, on stdio.

    Nothing is fetched, published or sent to a model. Needs the mcp extra.

    \b
    Examples:
      rivalbrief mcp -w /srv/rivals
      rivalbrief mcp -w /srv/rivals --audience external
    """
    if find_spec("mcp") is None:
        raise InputError('rivalbrief mcp needs the mcp extra. In the checkout, run: pip install ".[mcp]"')
    from rivalbrief.mcp_server import build_server
    from rivalbrief.workspace.folder import Workspace

    build_server(Workspace.open(folder), audience, as_of).run()
