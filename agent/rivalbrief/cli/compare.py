"""`rivalbrief compare`: us against the rivals, feature by feature."""

import json
import sys
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from rivalbrief.cli.console import (
    EXIT_WITH_GAPS,
    aligned,
    as_of_option,
    audience_option,
    json_option,
    model_option,
    print_warnings,
    progress_bars,
    terminal_safe,
    workspace_option,
)

if TYPE_CHECKING:
    from rivalbrief.domain.report import Report


@click.command("compare", short_help="Compare us with the rivals, feature by feature.")
@click.argument("competitors", metavar="[COMPETITOR]...", nargs=-1)
@workspace_option
@as_of_option
@audience_option
@model_option
@json_option
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@click.option("--set", "correction", nargs=2, metavar="FEATURE yes|no|unknown", help="Correct a cell.")
@click.option("--plan", default="", metavar="NAME", help="With --set: the cheapest plan that has it.")
@click.option("--why", default="", metavar="TEXT", help="With --set: how you know.")
@click.option("--url", default="", metavar="URL", help="With --set: the source.")
@click.option("--unset", metavar="FEATURE", help="Undo --set.")
def compare_command(
    competitors: tuple[str, ...],
    folder: Path,
    as_of: date | None,
    audience: Literal["internal", "external"],
    model: str | None,
    as_json: bool,
    as_csv: bool,
    correction: tuple[str, str] | None,
    plan: str,
    why: str,
    url: str,
    unset: str | None,
) -> None:
    """Compare us with each COMPETITOR, or with all, on `company.features`, and publish the comparison.

    With no features set, those that the rivals' pricing pages share are used. To correct a cell, name one
    competitor, or "us".

    \b
    Examples:
      rivalbrief compare
      rivalbrief compare Acme Globex --json
      rivalbrief compare Acme --set "audit log" yes --plan Pro --why "Shown in their demo"
    """
    from rivalbrief.pipeline.corrected_cells import correct_cell, undo_correction
    from rivalbrief.pipeline.run_compare import compare
    from rivalbrief.report.gaps import named_problems
    from rivalbrief.report.spreadsheets import cells_csv
    from rivalbrief.workspace.folder import Workspace

    if (as_json and as_csv) or (correction and unset is not None):
        raise click.UsageError("Give only one of --json and --csv, and of --set and --unset.")
    if (plan or why or url) and not correction:
        raise click.UsageError("--plan, --why and --url go with --set.")
    if (correction or unset is not None) and len(competitors) != 1:
        raise click.UsageError('Name the one competitor whose cell it is, or "us".')
    workspace = Workspace.open(folder, model)
    if correction:
        print_warnings(correct_cell(workspace, competitors[0], *correction, plan, why, url))
        click.echo("Corrected. It holds until you give the feature to --unset.")
        return
    if unset is not None:
        print_warnings(undo_correction(workspace, competitors[0], unset))
        click.echo("The sources decide that cell again.")
        return
    with progress_bars() as progress:
        report = compare(workspace, competitors, as_of, audience, progress)
    print_warnings(map(terminal_safe, [*named_problems(report), *report.warnings]))
    if as_json:
        cells = [cell.model_dump(mode="json") for cell in report.cells]
        click.echo(json.dumps(cells, indent=2, ensure_ascii=False))
    elif as_csv:
        click.echo(cells_csv(report.cells).encode("utf-8", "replace"), nl=False)
    else:
        click.echo("\n".join(map(terminal_safe, _lines(report))))
    if report.comparison and report.comparison.proposed and audience == "internal":
        click.echo(terminal_safe(_proposal(report)), err=True)
    sys.exit(0 if report.complete else EXIT_WITH_GAPS)


def _lines(report: "Report") -> Iterator[str]:
    from rivalbrief.report.feature_table import feature_tables

    tables = feature_tables(report.cells)
    for table in tables:
        rows = [["", *table.companies]]
        for feature, cells in table.rows:
            rows.append([feature, *(", ".join(filter(None, [cell.status, cell.plan])) for cell in cells)])
        yield from aligned(rows, "<" * len(rows[0]))
        yield ""
    shown = {company for table in tables for company in table.companies}
    if unknown := [rival.name for rival in report.competitors if rival.name not in shown]:
        yield f"Nothing was found on {', '.join(unknown)}. Put their pricing pages in the watchlist."
    if report.folder:
        yield f"Quotes and sources: {report.folder / 'brief.html'}"


def _proposal(report: "Report") -> str:
    """Tell the operator how to keep the proposed features, or to set some."""
    features = list(dict.fromkeys(cell.feature for cell in report.cells))
    found = (
        "These features are proposed from the pricing pages. To keep them, put this"
        if features
        else ("The stored pricing pages share no features. Put your own, like these,")
    )
    rows = json.dumps(features or ["single sign-on", "audit log"], ensure_ascii=False)
    return f"{found} under [company] in rivalbrief.toml: features = {rows}"
