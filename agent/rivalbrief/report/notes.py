"""Writes the notes that next week's agent reads: each competitor's moves, figures and open questions."""

import re
from pathlib import Path

from pydantic import Field

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Report
from rivalbrief.domain.scope import digest
from rivalbrief.files.reading import read_text, write_if_changed
from rivalbrief.report.kinds import weekly
from rivalbrief.report.output_folder import Links
from rivalbrief.report.presenter import Presenter
from rivalbrief.report.templates import Templates
from rivalbrief.store.briefs import BriefRecords
from rivalbrief.store.records import Record, load_record
from rivalbrief.workspace.folder import Workspace

MARKER = "<!-- rivalbrief notes, format 1 -->"
# How the lines of releases that kept no `WrittenLines` begin.
RELEASED_LINE = re.compile(
    r"# .*, brief of |- (\d{4}-\d\d-\d\d [a-z]+, |Answered: |Figure for |Open question since |Gap: )"
)


class WrittenLines(Record):
    """The digests of all lines that one brief's notes have ever been given, by competitor's slug."""

    lines: dict[str, list[str]] = Field(default_factory=dict)


def write_notes(workspace: Workspace, report: Report) -> list[str]:
    """Write, rewrite or remove each competitor's note for a weekly brief, and return any problems.

    Lines that the team added to a note stay at its end. A file that does not start with `MARKER` is the
    team's own, and is never touched.
    """
    if not report.is_weekly:
        return []
    templates, show = Templates(workspace), Presenter(Links(report, workspace.output, ()))
    record = BriefRecords(workspace).folder(report.as_of) / "notes.json"
    written = load_record(record, WrittenLines, "lines are then told from the team's by their form")
    notes, problems, before = {}, [], dict(written.lines)
    for competitor in report.competitors:
        path = workspace.notes / competitor.slug / f"{report.as_of}.md"
        context = weekly.notes_context(show, competitor)
        lines = templates.render("notes.md", context).splitlines() if context else []
        found = _lines_of_our_note(path)
        if found is None:
            if lines:
                problems.append(f"{path} is not a note that this version wrote, so it was kept.")
        elif lines or path.is_file():
            earlier = written.lines.get(competitor.slug)
            if earlier is None:
                earlier = [digest(line.strip()) for line in found if RELEASED_LINE.match(line)]
            ours = {*earlier, *(digest(line.strip()) for line in lines)}
            written.lines[competitor.slug] = sorted(ours)
            notes[path] = [
                *lines,
                *(line for line in found if line.strip() and digest(line.strip()) not in ours),
            ]
    if written.lines != before:
        written.save(record)  # first, so that after a crash no line of ours is taken for the team's
    for path, lines in notes.items():
        try:
            if lines:
                write_if_changed(path, "\n".join([MARKER, *lines, ""]))
            else:
                path.unlink()
        except OSError as error:
            problems.append(f"{path} could not be written: {error.strerror or error}.")
    return problems


def _lines_of_our_note(path: Path) -> list[str] | None:
    """Return the lines after a note's `MARKER`: none if there is no file, and None if it is not ours."""
    if path.is_symlink():
        return None
    if not path.exists():
        return []
    try:
        first, *rest = read_text(path).splitlines() or [""]
    except (InputError, OSError):
        return None
    return rest if first.strip() == MARKER else None
