"""The command line. Commands import their heavy parts only when they run, which keeps `--help` quick."""

import atexit
import gc
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from rivalbrief.domain.errors import InputError, RivalbriefError

GRACE_SECONDS = 1.0  # to close what is open. Every store survives a kill, so nothing depends on it


# Each command and its module, in the order that --help lists them.
COMMANDS = {
    "demo": "run",
    "init": "init",
    "add": "add",
    "suggest": "suggest",
    "run": "run",
    "serve": "serve",
    "edit": "corrections",
    "send": "corrections",
    "watch": "watch",
    "ask": "questions",
    "recap": "run",
    "battlecard": "run",
    "compare": "compare",
    "search": "questions",
    "market": "figures",
    "prices": "figures",
    "verify": "verify",
    "render": "verify",
    "doctor": "operations",
    "schedule": "operations",
    "mcp": "operations",
}
YOUNG_OBJECTS = 100_000  # at Python's default of 700, garbage collection takes a fifth of a run's CPU time


class Commands(click.Group):
    """The command group. It imports a command on demand, and turns errors into exit statuses."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the commands' names, in the order that --help lists them."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import and return the named command, or None if there is no such command."""
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        """Run the command. Expected errors print one line, and exit with 2 for bad input or else 1."""
        gc.set_threshold(YOUNG_OBJECTS)
        atexit.register(gc.freeze)  # nothing is gained by collecting on the way out
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly when the reader has gone
        except (RivalbriefError, OSError) as error:
            click.echo(f"Error: {error}", err=True)
            sys.exit(2 if isinstance(error, InputError) else 1)


@click.group("rivalbrief", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rivalbrief")
@click.pass_context
def main(ctx: click.Context) -> None:
    """A short, cited brief on your competitors, every Monday.

    \b
    Examples:
      rivalbrief demo                 see a brief, with no key
      rivalbrief serve -w demo        review and send it in a browser
      rivalbrief init rivals          start a workspace of your own
      rivalbrief run -w rivals        write this week's brief
      rivalbrief run Acme -w rivals   research one company now

    Exit status: 0 complete, 1 failed, 2 bad usage or input, 3 brief written but with gaps.
    """
    if ctx.invoked_subcommand not in ("schedule", "serve"):  # which stop their own work first
        ctx.with_resource(_stop_promptly_on_interrupt())


@contextmanager
def _stop_promptly_on_interrupt() -> Iterator[None]:
    """Make Ctrl-C end the command within `GRACE_SECONDS`, whatever its threads are waiting for."""

    def stop(*_: object) -> None:
        os.write(2, b"\nStopping. Nothing is lost: the same command carries on.\n")
        deadline = threading.Timer(GRACE_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        raise KeyboardInterrupt

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    earlier = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
