"""Next week's notes: what was told, the new figures and what is still open, a line each."""

from pathlib import Path

from rivalbrief.domain.report import Report
from rivalbrief.files.reading import write_atomically
from rivalbrief.report.kinds import weekly
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.templates import Templates
from rivalbrief.workspace.folder import Workspace

MARKER = "<!-- rivalbrief notes, format 1 -->"


def write_notes(workspace: Workspace, report: Report) -> list[str]:
    """Writes, rewrites or removes each competitor's note of that date. Returns what went wrong."""
    if not report.is_weekly:
        return []
    templates, show = Templates(workspace), Presenter(Links(report, workspace.output, ()))
    problems = []
    for competitor in report.competitors:
        path = workspace.notes / competitor.slug / f"{report.as_of}.md"
        content = weekly.notes(show, competitor)
        try:
            if not is_ours(path):
                problems += (
                    [f"{path} is not a note that this version wrote, so it was kept."] if content else []
                )
            elif content:
                write_atomically(path, f"{MARKER}\n{templates.render('notes.md', content)}")
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            problems += [f"{path} could not be written: {error.strerror or error}."] if content else []
    return problems


def is_ours(path: Path) -> bool:
    """Whether the place is free, or holds a note of this format."""
    if path.is_symlink():
        return False
    try:
        with path.open("rb") as file:
            return file.readline(100).decode("utf-8-sig", "replace").strip() == MARKER
    except FileNotFoundError:
        return True
