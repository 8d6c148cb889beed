"""The options and the terminal output that several commands share."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from rivalbrief.domain.state import Progress

EXIT_WITH_GAPS = 3


class Day(click.ParamType[date]):
    """A command-line date, written like 2026-03-16."""

    name = "DATE"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> date:
        """Parse the date, or fail with a usage error that shows the format."""
        try:
            return date.fromisoformat(str(value))
        except ValueError:
            self.fail(f"{value!r} is not a date. Write it like 2026-03-16.", param, ctx)


workspace_option = click.option(
    "-w",
    "--workspace",
    "folder",
    type=click.Path(path_type=Path),
    default=".",
    metavar="DIR",
    help="The workspace. By default the current folder.",
)
as_of_option = click.option(
    "--as-of", type=Day(), help="As at the start of this day: nothing published on or after it is visible."
)
audience_option = click.option(
    "--audience",
    type=click.Choice(["internal", "external"]),
    default="internal",
    help="With external, only public material is used: no notes, deals, mail or chat.",
)
model_option = click.option("--model", metavar="NAME", help="The chat model, in place of RIVALBRIEF_MODEL.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


@contextmanager
def progress_bars() -> Iterator["Progress"]:
    """Yield a function that shows progress on stderr.

    A terminal gets one bar for each label. A log gets one line as each stage ends.
    """
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, TaskID, TextColumn
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    tasks: dict[str, TaskID] = {}
    with Bars(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:

        def show(label: str, done: int, total: int) -> None:
            if label not in tasks:
                tasks[label] = bars.add_task(label)
            bars.update(tasks[label], completed=done, total=total)
            if done == total and not console.is_terminal:
                console.print(f"{label}: {done}/{total}", markup=False, highlight=False)

        yield show


def aligned(rows: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Lay rows out in columns, and return the lines. `sides` has a "<" or ">" for each column."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    ]


def print_warnings(warnings: Iterable[str]) -> None:
    """Print each warning on stderr."""
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)


def terminal_safe(line: str) -> str:
    """Replace control characters by spaces, so that others' text cannot move the cursor or change colours."""
    return "".join(character if character.isprintable() else " " for character in line)
