"""`rivalbrief ask`."""

import sys
from datetime import date
from pathlib import Path
from typing import Literal

import click

from rivalbrief.cli.options import (
    Day,
    as_of_option,
    audience_option,
    json_option,
    model_option,
    workspace_option,
)
from rivalbrief.cli.run import GAPS


@click.command("ask", short_help="Answer a question across rivals and time, with citations.")
@click.argument("words", metavar="QUESTION", nargs=-1, required=True)
@workspace_option
@as_of_option
@click.option("--since", type=Day(), help="Search from this day on, whatever period the question names.")
@audience_option
@model_option
@json_option
def command(
    words: tuple[str, ...],
    folder: Path,
    as_of: date | None,
    since: date | None,
    audience: Literal["internal", "external"],
    model: str | None,
    as_json: bool,
) -> None:
    """Answer QUESTION from stories, articles, prices, figures, deals and notes.

    The companies and the period are taken from the question, and shown. Nothing is published.

    \b
    Examples:
      rivalbrief ask "Which competitors cut jobs this year?"
      rivalbrief ask "What does Acme's Pro plan cost?" --json
    """
    from rivalbrief.cli.progress import progress_bars
    from rivalbrief.pipeline.ask import ask
    from rivalbrief.report.answers import answer_text
    from rivalbrief.workspace.folder import Workspace

    with progress_bars() as progress:
        answer = ask(Workspace.open(folder, model), " ".join(words), as_of, since, audience, progress)
    click.echo(answer.model_dump_json(indent=1) if as_json else answer_text(answer))
    sys.exit(GAPS if answer.gaps else 0)
