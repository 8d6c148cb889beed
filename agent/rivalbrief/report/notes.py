"""Next week's notes."""

from rivalbrief.domain.report import Report
from rivalbrief.report.escaping import one_line
from rivalbrief.workspace.atomic import write_atomically
from rivalbrief.workspace.folder import Workspace

MARKER = "<!-- rivalbrief notes, format 1 -->"


def write_notes(workspace: Workspace, report: Report) -> None:
    for each in report.competitors:
        path = workspace.notes / each.slug / f"{report.as_of}.md"
        if each.events and not path.exists():
            lines = [f"- {event.date} {event.type}: {one_line(event.headline)}" for event in each.events]
            write_atomically(path, "\n".join([MARKER, f"# {each.name}", *lines, ""]))
