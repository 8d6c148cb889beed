"""Writes the notes that next week's agent reads: each competitor's moves, figures and open questions."""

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
    """Write, rewrite or remove each competitor's note for a weekly brief, and return any problems.

    A file that does not start with `MARKER` is the team's own, and is never touched.
    """
    if not report.is_weekly:
        return []
    templates, show = Templates(workspace), Presenter(Links(report, workspace.output, ()))
    problems = []
    for competitor in report.competitors:
        path = workspace.notes / competitor.slug / f"{report.as_of}.md"
        context = weekly.notes_context(show, competitor)
        try:
            if not _may_overwrite(path):
                if context:
                    problems.append(f"{path} is not a note that this version wrote, so it was kept.")
            elif context:
                write_atomically(path, f"{MARKER}\n{templates.render('notes.md', context)}")
            else:
                path.unlink(missing_ok=True)
        except OSError as error:
            if context:
                problems.append(f"{path} could not be written: {error.strerror or error}.")
    return problems


def _may_overwrite(path: Path) -> bool:
    """Return whether a path is free, or holds a note that starts with `MARKER`."""
    if path.is_symlink():
        return False
    try:
        with path.open("rb") as file:
            return file.readline(100).decode("utf-8-sig", "replace").strip() == MARKER
    except FileNotFoundError:
        return True
