"""The command line. Each command is a module that imports its heavy parts only when it runs."""

import atexit
import gc
import sys
from importlib import import_module
from typing import Any

import click

from rivalbrief.cli.interrupt import prompt_interrupt
from rivalbrief.domain.errors import InputError, RivalbriefError

COMMANDS = (
    "demo",
    "init",
    "add",
    "run",
    "edit",
    "send",
    "ask",
    "recap",
    "battlecard",
    "search",
    "market",
    "prices",
    "verify",
    "render",
    "doctor",
    "schedule",
    "mcp",
)
YOUNG_OBJECTS = 100_000  # at Python's default of 700, garbage collection takes a fifth of a run's CPU time


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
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
      rivalbrief init rivals          start a workspace of your own
      rivalbrief run -w rivals        write this week's brief
      rivalbrief run Acme -w rivals   research one company now

    Exit status: 0 complete, 1 failed, 2 bad usage or input, 3 brief written but with gaps.
    """
    if ctx.invoked_subcommand != "schedule":  # which stops its own run first
        ctx.with_resource(prompt_interrupt())
