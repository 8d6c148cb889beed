"""Reads the team's own material: notes in any format, and CRM exports wherever they were put."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Deal
from rivalbrief.domain.scope import Audience, is_internal, slugify
from rivalbrief.files.crm import may_hold_deals, read_deals
from rivalbrief.files.documents import DOCUMENTS, LARGEST_DOCUMENT, DocumentSection, read_document, save_as
from rivalbrief.files.documents.messages import MOST_FILES, is_directory, is_slack, read_slack
from rivalbrief.files.documents.section import markdown_sections
from rivalbrief.files.folders import team_files
from rivalbrief.files.reading import MEGABYTE, check_size, decode, read_bytes, suffix_of, unzip
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import one_line, plain_text
from rivalbrief.workspace.folder import Workspace

MARKDOWN = (".md", ".markdown")
PAGES = (".html", ".htm")
TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods")
TEXT = ("", ".txt", ".csv", ".tsv", ".rst", ".org", ".json", ".jsonl", ".yaml", ".yml", *MARKDOWN, *PAGES)
LARGEST_TEXT = 20 * MEGABYTE
STATED_DATE = re.compile(r"^\W*(?:date|updated)\W+(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class NoteFile:
    name: str
    """Its path in the workspace, which goes on inside a zip archive."""
    sections: list[DocumentSection]
    written: date | None
    source: str = ""
    """The whole of a file that is plain text."""

    @cached_property
    def folded(self) -> str:
        """All its words in lower case, for a quick look."""
        text = " ".join(f"{each.above} {each.title} {each.text}" for each in self.sections)
        return " ".join(text.lower().split())

    @cached_property
    def slug(self) -> str:
        """The words of its path below notes/, each between hyphens."""
        return f"-{'-'.join(map(slugify, self.name.split('/')[1:]))}-"


@dataclass
class Material:
    """What one audience may see."""

    workspace: Workspace
    audience: Audience
    notes: list[NoteFile] = field(default_factory=list)
    deals: list[Deal] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_note(self, path: Path) -> None:
        name = one_line(path.relative_to(self.workspace.root).as_posix())
        if suffix_of(name) not in (*TEXT, *TABLES, *DOCUMENTS, ".zip"):
            self._decline(name)
            return
        try:
            for where, data in self._members(path, name):
                try:
                    self._add(data, where)
                except InputError as error:
                    self.warnings.append(f"A note was not read: {error}")
        except InputError as error:
            self.warnings.append(f"A note was not read: {error}")

    def add_deals_under(self, folder: Path) -> None:
        for path, name, internal in team_files(self.workspace.root, folder):
            if suffix_of(name) not in (*TABLES, ".zip") or (internal and self.audience == "external"):
                continue
            try:
                if path.is_file() and path.stat().st_size <= LARGEST_TEXT:
                    for where, data in self._members(path, name):
                        self._add_deals(data, where)
            except (InputError, OSError):
                continue  # the folder's own reader meets the same fault, and reports it

    def _members(self, path: Path, name: str) -> Iterator[tuple[str, bytes]]:
        if suffix_of(name) != ".zip":
            yield name, read_bytes(path, name, LARGEST_DOCUMENT)
            return
        for member, data in unzip(read_bytes(path, name), name, most=MOST_FILES):
            if self.audience == "internal" or not is_internal(member):
                yield f"{name}/{one_line(str(member))}", data

    def _add(self, data: bytes, where: str) -> None:
        if suffix_of(where) in DOCUMENTS:
            contents = read_document(data, where, self.warnings.append)
            self.notes.append(NoteFile(where, contents.sections, date_in_name(where) or contents.saved))
            return
        check_size(len(data), where, LARGEST_TEXT)
        if self._add_deals(data, where):
            return
        if suffix_of(where) in TEXT:
            self._add_text(decode(data, where, self.workspace.encoding(where), self.warnings.append), where)
        else:
            self._decline(where)

    def _add_deals(self, data: bytes, where: str) -> bool:
        if suffix_of(where) not in TABLES or not may_hold_deals(data, where):
            return False
        deals = read_deals(data, where, self.workspace.encoding(where), self.warnings.append)
        self.deals += deals or []
        return deals is not None

    def _add_text(self, text: str, where: str) -> None:
        if is_slack(text):
            self.notes.append(NoteFile(where, read_slack(text, where), None))
        elif not is_directory(text, where):
            text = plain_text(text) if suffix_of(where) in PAGES else text
            sections = (
                markdown_sections(text) if suffix_of(where) in MARKDOWN else [DocumentSection(text.strip())]
            )
            stated = STATED_DATE.search(text[:500])
            written = date_in_name(stated[1] if stated else where)
            self.notes.append(NoteFile(where, sections, written, text))

    def _decline(self, name: str) -> None:
        formats = save_as(name) or "Markdown, plain text, Word, PDF or PowerPoint"
        self.warnings.append(f"{name} was not read. Save it as {formats}.")
