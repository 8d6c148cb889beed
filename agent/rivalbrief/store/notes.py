"""What the team's notes and deals say of a competitor, and our own notes of earlier weeks."""

import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Deal, WinLoss
from rivalbrief.domain.report import Note
from rivalbrief.domain.scope import Audience, Competitor, is_internal, slugify
from rivalbrief.files.documents import DocumentSection
from rivalbrief.files.reading import is_hidden, read_text
from rivalbrief.store.material import Material, NoteFile
from rivalbrief.text.names import name_key, spellings
from rivalbrief.workspace.folder import Workspace

GENERATED = "<!-- rivalbrief notes"
DATED = re.compile(r"\d{4}-\d\d-\d\d")
PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=[-*] )")
LONGEST_LINE = 400
LONGEST_EXCERPT = 1_200
MOST_EXCERPTS = 6


class Notes:
    """As they stood on a given day: no later message or deal, and only our notes of earlier days."""

    def __init__(self, workspace: Workspace, audience: Audience, before: date) -> None:
        self._workspace, self._audience, self._day = workspace, audience, before
        self._material = Material(workspace, audience)
        self.warnings = self._material.warnings
        self._weekly: dict[str, list[Path]] = defaultdict(list)
        for path in sorted(workspace.notes.rglob("*")):
            if not self._visible(path):
                continue
            if not _is_generated(path):
                self._material.add_note(path)
            elif audience == "internal" and path.stem < before.isoformat():  # they may draw on internal files
                self._weekly[path.parent.name].append(path)
        for folder in (workspace.market, workspace.news):
            self._material.add_deals_under(folder)
        self._deals: dict[str, list[Deal]] = defaultdict(list)
        for deal in self._material.deals:
            for rival in set(map(name_key, deal.rivals)):
                self._deals[rival].append(deal)

    def files(self, competitor: Competitor) -> dict[str, str]:
        """What an agent may read: the team's notes, but of messages, deals and our own only this rival's."""
        files = {
            file.name: file.source or "\n\n".join(map(_labelled, sections))
            for file in self._material.notes
            if (sections := self._sections(file, competitor))
        }
        if (record := self.deals(competitor)).deals:
            files["notes/wins-and-losses.txt"] = record.summary(competitor.name)
        for path in self._weekly.get(competitor.slug, ()):
            name = path.relative_to(self._workspace.root).as_posix()
            try:
                files[name] = read_text(path, name, self._workspace.encoding(name), self.warnings.append)
            except InputError as error:
                self.warnings.append(f"A note was not read: {error}")
        return {path: _wrapped(text) for path, text in files.items()}

    def about(self, competitor: Competitor) -> list[Note]:
        """Our record of deals against it in a sentence, and then its `passages`."""
        record, passages = self.deals(competitor), self.passages(competitor)
        if not record.deals:
            return passages
        text = record.summary(competitor.name)
        return [Note(path=", ".join(record.paths), text=text, written=record.last_closed), *passages]

    def passages(self, competitor: Competitor) -> list[Note]:
        """A file or section named after it, and paragraphs that name it. Messages come last, newest first."""
        found = [each for file in self._material.notes for each in self._passages(file, competitor)]
        messages = [note for section, note in found if section.standalone]
        messages.sort(key=lambda note: (note.written or date.min, note.place), reverse=True)
        return [note for section, note in found if not section.standalone] + messages

    def deals(self, competitor: Competitor, since: date | None = None) -> WinLoss:
        """A deal that several exports hold counts once, as it was when closed."""
        names = {name_key(name) for name in (competitor.name, *competitor.aliases, competitor.domain) if name}
        names |= {name_key(each.text) for each in spellings(competitor) if each.standalone}
        against = dict.fromkeys(deal for name in sorted(names) for deal in self._deals.get(name, ()))
        closed = {deal.name for deal in against if deal.outcome != "open"}
        first_in: dict[object, str] = {}
        kept = []
        for deal in against:
            if deal.outcome == "open":
                counts = not (deal.name and deal.name in closed)
            else:
                counts = (since or date.min) <= (deal.closed or date.min) <= self._day
            same = deal.name, deal.outcome, deal.closed if deal.outcome != "open" else None
            if counts and first_in.setdefault(same, deal.path) == deal.path:
                kept.append(deal)
        return WinLoss(deals=tuple(sorted(kept, key=lambda deal: deal.closed or date.min, reverse=True)))

    def _sections(self, file: NoteFile, competitor: Competitor) -> list[DocumentSection]:
        named = _naming(competitor).pattern.search
        has_name = _naming(competitor).may_be_in(file)
        return [
            each
            for each in file.sections
            if (each.sent or date.min) <= self._day
            and (not each.standalone or (has_name and (named(each.text) or named(each.title))))
        ]

    def _passages(self, file: NoteFile, competitor: Competitor) -> Iterator[tuple[DocumentSection, Note]]:
        named = _naming(competitor).pattern.search
        whole_file = any(slug in file.slug for slug in _naming(competitor).slugs)
        if not (whole_file or _naming(competitor).may_be_in(file)):
            return
        for section in self._sections(file, competitor):
            if whole_file or named(section.title) or named(section.above):
                paragraphs = [section.title, section.text]
            elif named(section.text):
                paragraphs = list(filter(named, PARAGRAPH_BREAK.split(section.text)))
            else:
                continue
            if text := "\n\n".join(filter(None, map(str.strip, paragraphs))):
                written = section.sent or file.written
                yield section, Note(path=file.name, text=text, place=section.place, written=written)

    def _visible(self, path: Path) -> bool:
        notes = self._workspace.notes
        relative = path.relative_to(notes)
        if not path.is_file() or is_hidden(relative):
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


def excerpts(notes: list[Note]) -> tuple[Note, ...]:
    """As much of the notes as a dossier shows."""
    return tuple(
        note.model_copy(
            update={"text": note.text[:LONGEST_EXCERPT] + "…" * (len(note.text) > LONGEST_EXCERPT)}
        )
        for note in notes[:MOST_EXCERPTS]
    )


class Naming(NamedTuple):
    """How the team may write a competitor's name."""

    pattern: re.Pattern[str]
    folded: list[str]
    slugs: list[str]

    def may_be_in(self, file: NoteFile) -> bool:
        return any(name in file.folded for name in self.folded)


@lru_cache(maxsize=4096)
def _naming(competitor: Competitor) -> Naming:
    """In any case and across a line break, but "relay" is not Relay: an ordinary word keeps its capital."""
    names = {
        unicodedata.normalize(form, each.text): each.common
        for each in spellings(competitor)
        for form in ("NFC", "NFD")
        if each.standalone
    }
    spaced = {r"\s+".join(map(re.escape, name.split())): common for name, common in names.items()}
    forms = [form if common else f"(?i:{form})" for form, common in spaced.items()]
    return Naming(
        re.compile(rf"(?<![A-Za-z0-9])(?:{'|'.join(forms)})(?![A-Za-z0-9])"),
        [name.lower() for name in names],
        [f"-{slugify(name)}-" for name in (competitor.name, *competitor.aliases)],
    )


def _labelled(section: DocumentSection) -> str:
    label = ", ".join(filter(None, [section.place, str(section.sent or "")]))
    return "\n".join(filter(None, [label and f"[{label}]", section.title, section.text]))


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
