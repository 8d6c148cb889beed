"""`rivalbrief verify` and `rivalbrief render`: checking a stored brief or claims, and rendering a brief
again.
"""

import json
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from rivalbrief.cli.console import model_option, workspace_option

if TYPE_CHECKING:
    from rivalbrief.models import Asker
    from rivalbrief.workspace.folder import Workspace


STDIN = Path("-")


@click.command("verify")
@click.argument("report_dir", required=False, type=click.Path(path_type=Path))
@click.option(
    "--claims",
    type=click.Path(path_type=Path, allow_dash=True),
    metavar="FILE",
    help="JSON lines of claim and source, gzipped or not; - reads standard input.",
)
@click.option("--rules-only", is_flag=True, help="With --claims: use no model, local or configured.")
@model_option
@workspace_option
def verify_command(
    report_dir: Path | None, claims: Path | None, rules_only: bool, model: str | None, folder: Path
) -> None:
    """Re-check a brief offline, or check claims against their sources.

    With REPORT_DIR, exits with status 1 if a quote, headline, figure, source or page is no longer
    as it was written. With --claims, prints {"supported": ..., "reason": ...} for each line, in order.
    Supported means that the source says it, not that it is true.

    \b
    Examples:
      rivalbrief verify reports/2026-03-16
      rivalbrief verify --claims claims.jsonl > verdicts.jsonl
    """
    if report_dir and not claims:
        _verify_report(report_dir if report_dir.exists() else folder / report_dir)
    elif claims and not report_dir:
        _verify_claims(claims, folder, model, rules_only)
    else:
        raise click.UsageError("Give either REPORT_DIR or --claims FILE.")


def _verify_report(path: Path) -> None:
    """Check a report's folder against its checksums and sources. Exits with 1 if anything has changed."""
    from rivalbrief.verify.audit import audit

    found = audit(path.parent if path.is_file() else path)
    if found.problems:
        click.echo("\n".join(found.problems))
        click.echo(f"{path} is not as it was written. Restore it, or run that date again.", err=True)
        sys.exit(1)
    click.echo(
        f"{path} is as it was written ({', '.join(f'{name}: {n}' for name, n in found.counts.items())})."
    )
    click.echo("This shows that the sources say what the brief quotes, not that they are right.")


def _verify_claims(path: Path, folder: Path, model: str | None, rules_only: bool) -> None:
    """Check the claims in a file of JSON lines, and print a verdict for each. Exits with 2 on a bad line."""
    from rivalbrief.domain.errors import RivalbriefError
    from rivalbrief.verify.claims import ClaimChecker, check_lines
    from rivalbrief.workspace.folder import Workspace
    from rivalbrief.workspace.settings.schema import CheckSettings

    workspace, lines = Workspace.open(folder, model), _read_lines(path)
    settings = CheckSettings(local_model="off", chat_model=False) if rules_only else workspace.settings.checks
    checker = ClaimChecker(settings, rules_suffice=True, changed_words_fail=not rules_only)
    chat_model = workspace.settings.model.name if settings.chat_model else ""
    used = ["the rules", "the local entailment model" if checker.local else "", chat_model]
    click.echo(f"Checking with {' and '.join(filter(None, used))}.", err=True)
    faulty = False
    for result in check_lines(lines, checker, _askers(workspace) if chat_model else None):
        click.echo(json.dumps({"supported": result.supported, "reason": result.reason}))
        if result.problem:
            faulty = True
            click.echo(f"Error: {'standard input' if path == STDIN else path}, {result.problem}", err=True)
    if failure := checker.failures.get("chat"):
        raise RivalbriefError(workspace.redact(f"Some claims could not be checked: {failure}"))
    if faulty:
        sys.exit(2)


def _read_lines(path: Path) -> Iterable[str]:
    from rivalbrief.files.reading import decode, read_text

    if path == STDIN:
        return (decode(line, "standard input") for line in sys.stdin.buffer)
    return read_text(path).split("\n")


def _askers(workspace: "Workspace") -> "Callable[[], Asker]":
    """Return a function that gives each batch of claims the chat model with a fresh budget.

    The run's limits then apply to the whole file, and a single competitor's do not.
    """
    from rivalbrief.models.budget import RunBudget
    from rivalbrief.models.chat import ChatModels
    from rivalbrief.workspace.prompts import load_subagents

    chat = ChatModels(workspace, load_subagents(workspace), None)
    budget = RunBudget(workspace.settings.limits)
    return lambda: chat.metered(budget.for_competitor("claims"))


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
def render_command(report_dir: Path, folder: Path | None) -> None:
    """Render a brief again from its report.json, with no research.

    Use it after changing a template. The record and the stored sources stay as they are. A weekly brief
    whose folder was deleted or damaged is restored from the workspace.

    \b
    Examples:
      rivalbrief render reports/2026-03-16
      rivalbrief render /mnt/shared/briefs/2026-03-16 -w rivals
    """
    from rivalbrief.pipeline.run_corrections import restore_folder
    from rivalbrief.report.publish import render_again
    from rivalbrief.verify.audit import audit
    from rivalbrief.workspace.folder import Workspace

    if report_dir.is_file():
        report_dir = report_dir.parent
    elif folder and not report_dir.exists():
        report_dir = folder / report_dir
    holders = (parent for parent in report_dir.resolve().parents if (parent / ".rivalbrief").is_dir())
    workspace = Workspace.open(folder or next(holders, Path()))
    for warning in restore_folder(workspace, report_dir):
        click.echo(f"Warning: {warning}", err=True)
    rendered = render_again(workspace, report_dir)
    for problem in audit(rendered).problems:
        click.echo(f"Warning: the record is not as it was checked: {problem}.", err=True)
    click.echo(rendered / "brief.html")
