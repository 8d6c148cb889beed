"""`rivalbrief demo`."""

from pathlib import Path

import click


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=click.Path(path_type=Path), default="demo")
def command(folder: Path) -> None:
    """See two weekly briefs on invented rivals, with no key.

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
    click.echo("\nOpen the second brief in a browser. For your own rivals: rivalbrief init DIR", err=True)
    if not complete:
        raise SystemExit(3)
