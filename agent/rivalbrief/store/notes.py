"""The team's notes and our own from earlier weeks, read once and never written here."""

import re
import textwrap
from collections import defaultdict
from datetime import date
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Note
from rivalbrief.domain.scope import Audience, Competitor, is_internal, slugify
from rivalbrief.text.decoding import read_text
from rivalbrief.workspace.folder import Workspace

GENERATED = "<!-- rivalbrief notes"
DATED = re.compile(r"\d{4}-\d\d-\d\d")
TEXT_SUFFIXES = ("", ".md", ".markdown", ".txt", ".csv", ".tsv", ".rst", ".org", ".json", ".yaml", ".yml")
LONGEST_LINE = 400
LONGEST_EXCERPT = 1_200
MOST_EXCERPTS = 6


class Notes:
    """Notes by their path in the workspace, as they stood before a given day."""

    def __init__(self, workspace: Workspace, audience: Audience, before: date) -> None:
        self.warnings: list[str] = []
        self._workspace = workspace
        self._audience = audience
        self._team: dict[str, str] = {}
        self._weekly: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(workspace.notes.rglob("*")):
            if not self._visible(path):
                continue
            if not _is_generated(path):
                self._team |= self._read(path)
            elif audience == "internal" and path.stem < before.isoformat():  # they may draw on internal files
                self._weekly[path.parent.name].append(path)

    def files(self, competitor: Competitor) -> dict[str, str]:
        """What an agent may read: all the team's notes, and our earlier ones on this competitor."""
        files = dict(self._team)
        for path in self._weekly.get(competitor.slug, ()):
            files |= self._read(path)
        return {path: _wrapped(text) for path, text in files.items()}

    def about(self, competitor: Competitor) -> list[Note]:
        """The team's paragraphs on the competitor: a file named after it, or wherever it is named."""
        names = (competitor.name, *competitor.aliases)
        excerpts = []
        for path, text in self._team.items():
            if any(
                f"-{slugify(name)}-" in f"-{'-'.join(map(slugify, Path(path).parts[1:]))}-" for name in names
            ):
                excerpts.append(Note(path=path, text=text.strip()))
            elif any(name in text for name in names):
                named = re.compile(
                    "|".join(rf"(?<![A-Za-z0-9]){re.escape(name)}(?![A-Za-z0-9])" for name in names)
                )
                paragraphs = [
                    each.strip() for each in re.split(r"\n\s*\n|\n(?=[-*] )", text) if named.search(each)
                ]
                excerpts += [Note(path=path, text="\n\n".join(paragraphs))] if paragraphs else []
        return excerpts

    def _visible(self, path: Path) -> bool:
        notes = self._workspace.notes
        relative = path.relative_to(notes)
        if not path.is_file() or any(part.startswith((".", "~$")) for part in relative.parts):
            return False
        target = path.resolve() if path.is_symlink() else notes.resolve() / relative
        inside = target.is_relative_to(notes.resolve())
        if self._audience == "external":
            return (
                inside and not is_internal(relative) and not is_internal(target.relative_to(notes.resolve()))
            )
        if not inside:
            self.warnings.append(f"notes/{relative.as_posix()} links outside notes/ and was not read.")
        return inside

    def _read(self, path: Path) -> dict[str, str]:
        name = path.relative_to(self._workspace.root).as_posix()
        if path.suffix.casefold() not in TEXT_SUFFIXES:
            self.warnings.append(f"{name} was not read. Save it as Markdown or plain text.")
            return {}
        try:
            return {name: read_text(path, name, self._workspace.encoding(name), self.warnings.append)}
        except (InputError, OSError) as error:
            self.warnings.append(f"A note was not read: {error}")
            return {}


def excerpts(notes: list[Note]) -> tuple[Note, ...]:
    """As much of the notes as a dossier shows."""
    return tuple(
        Note(path=note.path, text=note.text[:LONGEST_EXCERPT] + "…" * (len(note.text) > LONGEST_EXCERPT))
        for note in notes[:MOST_EXCERPTS]
    )


def _is_generated(path: Path) -> bool:
    if not DATED.fullmatch(path.stem):
        return False
    with path.open("rb") as file:
        return GENERATED.encode() in file.read(len(GENERATED) + 3)  # an editor may have added a BOM


def _wrapped(text: str) -> str:
    """Short lines, so that paging reaches everything and a grep hit is small."""
    lines = text.splitlines()
    return "\n".join(
        textwrap.fill(line, LONGEST_LINE) if len(line) > LONGEST_LINE else line for line in lines
    )
