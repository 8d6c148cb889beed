"""`rivalbrief demo`."""

import shlex
from datetime import timedelta
from pathlib import Path

import click

NEXT = """
Open the second brief in a browser, and then:
  a recap for the board  {recap}
  a battlecard           {card}

Try:
  rivalbrief ask "Which competitors made acquisitions?" {options}
  rivalbrief ask "Why do we lose deals to Haulwise?" {options}
  rivalbrief prices {options}

For your own rivals: rivalbrief init DIR"""


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="demo")
def command(folder: Path) -> None:
    """See two weekly briefs, a recap and battlecards on invented rivals, with no key.

    Copies a sample workspace to DIR (by default ./demo) and runs it for two Mondays in a row. No chat
    model, web search or delivery address is used, whatever is set. The first run downloads a small
    embedding model.

    \b
    Examples:
      rivalbrief demo
      rivalbrief demo ~/rivalbrief-demo
    """
    from rivalbrief.cli.progress import progress_bars
    from rivalbrief.pipeline import Request, run
    from rivalbrief.pipeline.recap import recap
    from rivalbrief.report.publish import report_folder
    from rivalbrief.report.summary import summary
    from rivalbrief.workspace.sample import MONDAYS, open_sample

    workspace = open_sample(folder)
    click.echo(f"The sample workspace is in {workspace.root}. Everything in it is invented.", err=True)
    complete = True
    for monday in MONDAYS:
        with progress_bars() as progress:
            report = run(workspace, Request(as_of=monday), progress)
        complete &= report.complete
        click.echo(f"\n{summary(report)}\nBrief: {report_folder(workspace, report) / 'brief.html'}")
    review = recap(workspace, as_of=MONDAYS[-1], since=MONDAYS[0] - timedelta(7))
    click.echo(
        NEXT.format(
            recap=report_folder(workspace, review) / "brief.html",
            card=workspace.output / "battlecards" / "haulwise" / "brief.html",
            options=f"-w {shlex.quote(str(folder))} --as-of {MONDAYS[-1]}",
        ),
        err=True,
    )
    if not complete:
        raise SystemExit(3)
