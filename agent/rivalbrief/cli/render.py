"""`rivalbrief render`: a report's pages again, with no research."""

from pathlib import Path

import click


@click.command("render")
@click.argument("report_dir", type=click.Path(path_type=Path))
@click.option(
    "-w",
    "--workspace",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Whose templates to use. By default the workspace that holds REPORT_DIR, else the current folder.",
)
def command(report_dir: Path, folder: Path | None) -> None:
    """Render a brief again from its report.json, with no research.

    Use it after changing a template. The record and the stored sources stay as they are.

    \b
    Examples:
      rivalbrief render reports/2026-03-16
      rivalbrief render /mnt/shared/briefs/2026-03-16 -w rivals
    """
    from rivalbrief.report.publish import render_again
    from rivalbrief.verify.audit import audit
    from rivalbrief.workspace.folder import Workspace

    if report_dir.is_file():
        report_dir = report_dir.parent
    elif folder and not report_dir.exists() and (folder / report_dir).is_dir():
        report_dir = folder / report_dir
    holders = (parent for parent in report_dir.resolve().parents if (parent / ".rivalbrief").is_dir())
    workspace = Workspace.open(folder or next(holders, Path()))
    rendered = render_again(workspace, report_dir)
    for problem in audit(rendered).problems:
        click.echo(f"Warning: the record is not as it was checked: {problem}.", err=True)
    click.echo(rendered / "brief.html")
