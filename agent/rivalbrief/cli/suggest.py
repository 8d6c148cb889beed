"""`rivalbrief suggest`: listing the companies that look like rivals and are not watched."""

import json
from collections.abc import Iterator, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import (
    as_of_option,
    json_option,
    model_option,
    print_warnings,
    progress_bars,
    terminal_safe,
    workspace_option,
)

if TYPE_CHECKING:
    from rivalbrief.domain.unwatched import Suggestion


@click.command("suggest", short_help="List companies that look like rivals and are not watched.")
@workspace_option
@as_of_option
@click.option("--dismiss", "dismissed", metavar="NAME", help="Never suggest this company.")
@click.option("--restore", "restored", metavar="NAME", help="Undo --dismiss.")
@model_option
@json_option
def suggest_command(
    folder: Path,
    as_of: date | None,
    dismissed: str | None,
    restored: str | None,
    model: str | None,
    as_json: bool,
) -> None:
    """List companies that are not on the watchlist and look like rivals, the likeliest first.

    The reasons come from your deals, your notes and the stored articles. No search is made.

    \b
    Examples:
      rivalbrief suggest
      rivalbrief suggest --dismiss "Acme Labs"
    """
    from rivalbrief.pipeline.run_suggest import dismiss, suggest, undismiss
    from rivalbrief.workspace.folder import Workspace

    if dismissed is not None and restored is not None:
        raise click.UsageError("Give --dismiss or --restore, not both.")
    workspace = Workspace.open(folder, model)
    if dismissed is not None:
        dismiss(workspace, dismissed)
        click.echo(terminal_safe(f"{dismissed} will not be suggested. To undo that, give it to --restore."))
    elif restored is not None:
        undismiss(workspace, restored)
        click.echo(terminal_safe(f"{restored} may be suggested again."))
    else:
        with progress_bars() as progress:
            suggestions, warnings = suggest(workspace, as_of, progress)
        print_warnings(warnings)
        click.echo(_as_json(suggestions) if as_json else "\n".join(map(terminal_safe, _lines(suggestions))))


def _as_json(suggestions: Sequence["Suggestion"]) -> str:
    rows = [
        {
            "name": found.name,
            "score": found.score,
            "reasons": list(map(str, found.reasons)),
            "urls": found.urls,
        }
        for found in suggestions
    ]
    return json.dumps(rows, indent=2, ensure_ascii=False)


def _lines(suggestions: Sequence["Suggestion"]) -> Iterator[str]:
    if not suggestions:
        yield "No company in your deals, notes or stored articles looks like a rival that you do not watch."
        return
    for place, suggestion in enumerate(suggestions, 1):
        yield f"{place}. {suggestion.name}"
        for reason in suggestion.reasons:
            yield f"   {reason}"
            yield f"     {', '.join(reason.addresses)}"
        yield ""
    yield "To watch one: rivalbrief add WEBSITE. To stop seeing one: rivalbrief suggest --dismiss NAME"
