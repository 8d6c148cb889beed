"""`rivalbrief render`: a report's pages again, with no research."""

from pathlib import Path

import click

from rivalbrief.cli.options import workspace_option


@click.command("render")
@click.argument("report_dir", type=click.Path(path_type=Path))
@workspace_option
def command(report_dir: Path, folder: Path) -> None:
    """Render a brief again from its report.json, with no research."""
