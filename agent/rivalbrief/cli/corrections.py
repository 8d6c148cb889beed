"""`rivalbrief edit` and `rivalbrief send`: correcting a weekly brief, and delivering it."""

import re
import textwrap
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import Day, print_warnings, workspace_option
from rivalbrief.domain.errors import RivalbriefError

if TYPE_CHECKING:
    from rivalbrief.domain.state import Action
    from rivalbrief.pipeline.corrections.applying import Corrected
    from rivalbrief.workspace.folder import Workspace


RECAP_NAME = re.compile(r"\d{4}(-\d\d|-[QqHh]\d|-\d\d-\d\d_[\d-]{10})?")
LISTED_TIP = 160  # characters
ARGUMENTS = {
    "drop": "ID...",
    "restore": "ID",
    "pin": "ID",
    "unpin": "ID",
    "order": "ID...",
    "retype": "ID TYPE",
    "reword": "ID TEXT",
    "merge": "ID ID",
    "add": "COMPETITOR URL",
    "note": "ID TEXT",
    "intro": "TEXT",
    "undo": "",
}


@click.command("edit", short_help="List the moves of a weekly brief or a recap, or correct one.")
@click.argument("name", metavar="DATE")
@click.argument("action", metavar="[ACTION]", type=click.Choice(list(ARGUMENTS)), required=False)
@click.argument("words", metavar="[ARGUMENTS]...", nargs=-1)
@workspace_option
def edit_command(name: str, action: "Action | None", words: tuple[str, ...], folder: Path) -> None:
    """List the moves of the weekly brief of DATE with their ids, or correct one.

    Edits are kept in edits.toml and survive a rerun. Nothing is sent. An id's first characters are enough.

    In place of DATE, a recap's period, such as 2026-Q2, edits that recap alone. It takes drop, restore, pin,
    unpin, reword, note, intro and undo.

    \b
    Actions:
      drop ID...           take moves or other lines out; after two moves of a kind, the next is set aside
      restore ID           undo every edit of a move, or bring back one that was set aside
      pin ID, unpin ID     put it first, or back in its place
      order ID...          lead with these moves, in this order
      retype ID TYPE       give it another type
      reword ID TEXT       give it your own headline, marked as the editor's
      merge ID ID          fold the second move into the first
      add COMPETITOR URL   quote and check an article that was missed or set aside
      note ID TEXT         give it the team's comment, of up to 600 characters; "" removes it
      intro TEXT           open with your own words, of up to 2,000 characters; "" removes them
      undo                 take back the last edit
    """
    from rivalbrief.pipeline.run_corrections import correct, corrected_brief
    from rivalbrief.workspace.folder import Workspace

    usage = ARGUMENTS[action] if action else ""
    if not (words if usage.endswith("...") else len(words) == len(usage.split())):
        command = f"rivalbrief edit DATE {action} {usage}".strip()
        raise click.UsageError(f"Write: {command}. Put a phrase in quotes.")
    if RECAP_NAME.fullmatch(name):
        _edit_recap(Workspace.open(folder), name.upper(), action, words)
        return
    day, workspace = Day().convert(name, None, click.get_current_context()), Workspace.open(folder)
    if not action:
        click.echo("\n".join(_listing(corrected_brief(workspace, day))))
        return
    report, warnings = correct(workspace, day, action, words)
    print_warnings(warnings)
    if action in ("restore", "unpin", "add", "undo") and (workspace.output / "external" / str(day)).is_dir():
        click.echo(f"The external brief follows once it is run again with --as-of {day}.", err=True)
    after = f" When it is ready: rivalbrief send {day}" if report.draft else ""
    click.echo(f"The brief is updated.{after}\n\n{workspace.output / str(day) / 'brief.html'}")


def _edit_recap(workspace: "Workspace", period: str, action: "Action | None", words: tuple[str, ...]) -> None:
    from rivalbrief.pipeline.corrections.recaps import correct_recap, corrected_recap

    if action:
        report = correct_recap(workspace, period, action, words)
        click.echo(f"The recap is updated.\n\n{Path(report.folder or '', 'brief.html')}")
    else:
        click.echo("\n".join(_listing(corrected_recap(workspace, period))))


def _listing(corrected: "Corrected") -> Iterator[str]:
    """Yield a line for each move with its id and marks: the top ones first, then muted and dropped ones."""
    from rivalbrief.domain.unwatched import Suggestion
    from rivalbrief.text.markup import one_line

    report = corrected.report
    places = {name: f"top {place}" for place, name in enumerate(report.top, 1)}
    events = sorted(
        report.events, key=lambda event: report.top.index(event.id) if event.id in places else len(places)
    )
    places |= {move.event.id: f"set aside, {move.reason}" for move in report.muted}
    events += [*(move.event for move in report.muted), *corrected.dropped]
    for event in events:
        marks = ", ".join(filter(None, [places.get(event.id), *event.edits]))
        line = f"{event.competitor}: {event.headline}" + (f" [{marks}]" if marks else "")
        yield f"{event.id}  {event.type:<11}  {one_line(line)}"
        if event.comment:
            yield f"{'':{len(event.id)}}  {'our comment':<11}  {one_line(event.comment)}"
    if not events:
        yield "The recap has no moves." if report.recap else f"The brief of {report.as_of} has no moves."
    for extra in (*report.unwatched_lines, *corrected.dropped_lines):
        kind, line = (
            ("suggestion", extra.name) if isinstance(extra, Suggestion) else ("market", extra.event.headline)
        )
        yield f"{extra.id}  {kind:<11}  {one_line(line)}" + (
            " [dropped]" if extra in corrected.dropped_lines else ""
        )
    for tip in (*report.tips, *corrected.dropped_tips):
        line = textwrap.shorten(
            f"{tip.sender or tip.path}: {one_line(tip.text)}", LISTED_TIP, placeholder="…"
        )
        yield f"{tip.id}  {'tip':<11}  {line}" + (" [dropped]" if tip in corrected.dropped_tips else "")


@click.command("send", short_help="Take the draft mark off a brief, and deliver it.")
@click.argument("day", metavar="[DATE]", type=Day(), required=False)
@workspace_option
def send_command(day: date | None, folder: Path) -> None:
    """Take the draft mark off the weekly brief of DATE, by default the newest, and deliver it.

    Each address gets it once. After a failure, the same command tries those that did not.
    """
    from rivalbrief.pipeline.run_corrections import send
    from rivalbrief.report.deliver import delivery_summary
    from rivalbrief.workspace.folder import Workspace

    workspace = Workspace.open(folder)
    report, warnings, undelivered = send(workspace, day)
    print_warnings(warnings)
    if undelivered:
        raise RivalbriefError(" ".join(undelivered))
    click.echo(f"The brief of {report.as_of} is final. {delivery_summary(workspace, report.as_of)}")
    click.echo(f"\n{workspace.output / str(report.as_of) / 'brief.html'}")
