"""`rivalbrief edit`."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.options import Day, workspace_option

if TYPE_CHECKING:
    from rivalbrief.domain.edits import Action
    from rivalbrief.pipeline.edits import Edited

ARGUMENTS = {
    "drop": "ID",
    "restore": "ID",
    "pin": "ID",
    "retype": "ID TYPE",
    "reword": "ID TEXT",
    "merge": "ID ID",
    "add": "COMPETITOR URL",
}


@click.command("edit", short_help="List a weekly brief's moves, or correct one.")
@click.argument("day", metavar="DATE", type=Day())
@click.argument("action", metavar="[ACTION]", type=click.Choice(list(ARGUMENTS)), required=False)
@click.argument("words", metavar="[ARGUMENTS]...", nargs=-1)
@workspace_option
def command(day: date, action: "Action | None", words: tuple[str, ...], folder: Path) -> None:
    """List the moves of the weekly brief of DATE with their ids, or correct one.

    Edits are kept in edits.toml and survive a rerun. Nothing is sent. An id's first characters are enough.

    \b
    Actions:
      drop ID              take a move out, for good
      restore ID           undo every edit of a move
      pin ID               put it first
      retype ID TYPE       give it another type
      reword ID TEXT       give it your own headline, marked as the editor's
      merge ID ID          fold the second move into the first
      add COMPETITOR URL   quote and check an article that was missed or set aside
    """
    from rivalbrief.pipeline import editing
    from rivalbrief.workspace.folder import Workspace

    if action and len(words) != len(ARGUMENTS[action].split()):
        raise click.UsageError(
            f"Write: rivalbrief edit DATE {action} {ARGUMENTS[action]}. Put a phrase in quotes."
        )
    workspace = Workspace.open(folder)
    if not action:
        click.echo("\n".join(_listing(editing.moves(workspace, day))))
        return
    report, warnings = editing.edit(workspace, day, action, words)
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    if (workspace.output / "external" / str(day)).is_dir():
        click.echo(f"The external brief follows once it is run again with --as-of {day}.", err=True)
    after = f" When it is ready: rivalbrief send {day}" if report.draft else ""
    click.echo(f"The brief is updated.{after}\n\n{workspace.output / str(day) / 'brief.html'}")


def _listing(edited: "Edited") -> Iterator[str]:
    from rivalbrief.text.markup import one_line

    report = edited.report
    places = {name: f"top {place}" for place, name in enumerate(report.top, 1)}
    events = sorted(
        report.events, key=lambda each: report.top.index(each.id) if each.id in places else len(places)
    )
    for event in (*events, *edited.dropped):
        marks = ", ".join(filter(None, [places.get(event.id), *event.edits]))
        line = f"{event.competitor}: {event.headline}" + (f" [{marks}]" if marks else "")
        yield f"{event.id}  {event.type:<11}  {one_line(line)}"
    if not events and not edited.dropped:
        yield f"The brief of {report.as_of} has no moves."
