"""Reads the team's own material: notes in any format, and CRM exports wherever they were put."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.scope import Audience, is_public_note, slugify
from rivalbrief.files.crm import is_deal_export, read_deals, starts_with_deal_headings
from rivalbrief.files.documents import LARGEST_DOCUMENT, DocumentSection, read_document
from rivalbrief.files.documents.section import markdown_sections
from rivalbrief.files.documents.slack import (
    is_slack,
    is_slack_directory,
    unpack_without_private_chat,
)
from rivalbrief.files.documents.slack_messages import read_slack
from rivalbrief.files.folders import Member, TeamFile, file_type, team_files, unread_warning
from rivalbrief.files.reading import MAX_BYTES, MEGABYTE, Warn, check_size, decode
from rivalbrief.store.deals import Export
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import plain_text
from rivalbrief.text.names import words
from rivalbrief.workspace.folder import Workspace

_TABLE_TYPES = ("csv", "xlsx", "other workbook")
_TEXT_TYPES = ("text", "other text", "markdown", "page", "json", "json lines")
_NOTE_FORMATS = "Markdown, plain text, Word, PDF or PowerPoint"
_LARGEST_TEXT = 20 * MEGABYTE
_MARKDOWN_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_STATED_DATE = re.compile(r"^\W*(?:date|updated)\W+(\d{4}-\d\d-\d\d)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class NoteFile:
    """One of the team's notes, read into sections."""

    name: str
    """Its path in the workspace, which continues inside a zip archive."""
    sections: list[DocumentSection]
    written: date | None
    source: str = ""
    """The file's whole text, if it is a text file."""

    @cached_property
    def folded(self) -> str:
        """All its words without case, accents or punctuation, for a quick test of whom it may name."""
        text = " ".join(f"{section.above} {section.title} {section.text}" for section in self.sections)
        return " ".join(words(text))

    @cached_property
    def slug(self) -> str:
        """The words of its path below notes/, each between hyphens."""
        return f"-{'-'.join(map(slugify, self.name.split('/')[1:]))}-"


@dataclass
class Material:
    """Collects the notes and deals that one audience may see, with warnings about what was not read."""

    workspace: Workspace
    audience: Audience
    notes: list[NoteFile] = field(default_factory=list)
    exports: list[Export] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def add_note(self, file: TeamFile) -> None:
        """Read a file of `notes/` as notes or deals. Whatever cannot be read becomes a warning."""
        if file_type(file.name) not in (*_TEXT_TYPES, *_TABLE_TYPES, "document", "zip"):
            self.warnings.append(unread_warning(file.name, _NOTE_FORMATS))
            return
        try:
            for member in self._visible_members(file, self._warn_once, LARGEST_DOCUMENT):
                try:
                    self._add(member, file)
                except InputError as error:
                    self.warnings.append(f"A note was not read: {error}")
        except InputError as error:
            self.warnings.append(f"A note was not read: {error}")

    def add_deals_under(self, folder: Path) -> None:
        """Read the CRM exports in a folder that is meant for other files, such as `data/market/`."""
        for file in team_files(self.workspace.root, folder):
            if file_type(file.name) not in (*_TABLE_TYPES, "zip"):
                continue
            # The folder's own reader meets any fault in a file that is no CRM export, and reports it.
            with suppress(InputError, OSError):
                for member in self._members_elsewhere(file):
                    if self._is_deal_export(member.data, member.name):
                        self._add_deals(member.data, member.name, file)

    def _members_elsewhere(self, file: TeamFile) -> Iterator[Member]:
        """Yield the content of a file outside `notes/`. Of a large table, only enough to know it for one."""
        if not file.path.is_file():
            return
        if file.path.suffix.lower() in (".csv", ".tsv") and file.path.stat().st_size > _LARGEST_TEXT:
            with file.path.open("rb") as stream:
                yield Member(file.name, stream.read(_LARGEST_TEXT + 1))
        else:
            yield from self._visible_members(file, lambda _: None, MAX_BYTES)

    def _visible_members(self, file: TeamFile, warn: Warn, limit: int) -> Iterator[Member]:
        for member in unpack_without_private_chat(file, warn, limit):
            if self.audience == "internal" or not member.internal:
                yield member

    def _warn_once(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _without_comments(self, sections: list[DocumentSection], where: str) -> list[DocumentSection]:
        """Return a public note's sections without speaker's notes, or a colleague's comment on an email."""
        sections = [
            section._replace(text=section.text.removesuffix(section.speakers_notes).rstrip())
            for section in sections
            if not section.comment
        ]
        if any(section.may_hold_comment for section in sections):
            self.warnings.append(
                f"{where}: a forwarded or answered email was left out, since nothing shows where a "
                "colleague's words end. Save the original email, or move this one out of notes/public/."
            )
        return [section for section in sections if not section.may_hold_comment]

    def _add(self, member: Member, file: TeamFile) -> None:
        data, where = member.data, member.name
        if file_type(where) == "document":
            contents = read_document(data, where, self.warnings.append)
            sections = contents.sections
            if is_public_note(Path(where)):
                sections = self._without_comments(sections, where)
            self.notes.append(NoteFile(where, sections, date_in_name(where) or contents.saved))
            return
        check_size(len(data), where, _LARGEST_TEXT)
        if self._is_deal_export(data, where):
            self._add_deals(data, where, file)
        elif file_type(where) in _TABLE_TYPES:
            self.warnings.append(_unread_table(where))
        elif file_type(where) in _TEXT_TYPES:
            self._add_text(decode(data, where, self.workspace.encoding(where), self.warnings.append), member)
        else:
            self.warnings.append(unread_warning(where, _NOTE_FORMATS))

    def _is_deal_export(self, data: bytes, where: str) -> bool:
        kind = file_type(where)
        is_table = kind in _TABLE_TYPES or (
            kind in ("text", "other text") and starts_with_deal_headings(data)
        )
        return is_table and is_deal_export(data, where, self.workspace.encoding(where))

    def _add_deals(self, data: bytes, where: str, file: TeamFile) -> None:
        """Add the deals of a CRM export, or a warning that they were not counted."""
        try:
            check_size(len(data), where, _LARGEST_TEXT)
            deals = read_deals(data, where, self.workspace.encoding(where), self.warnings.append)
        except InputError as error:
            self.warnings.append(f"The deals of a CRM export were not counted: {error}")
            return
        self.exports.append(Export(where, datetime.fromtimestamp(file.path.stat().st_mtime), deals))

    def _add_text(self, text: str, member: Member) -> None:
        where = member.name
        if is_slack(text):
            messages = read_slack(text, where, member.public_channels, self._warn_once)
            self.notes.append(NoteFile(where, messages, None))
            return
        if is_slack_directory(text, where):
            return
        kind = file_type(where)
        if kind in ("json", "json lines") or starts_with_deal_headings(text[:4_000].encode()):
            self.warnings.append(_unread_table(where))
            return
        if kind == "page":
            text = plain_text(text)
        elif kind == "markdown" and is_public_note(Path(where)):
            text = _MARKDOWN_COMMENT.sub("", text)  # its writer sees none in a preview
        sections = markdown_sections(text) if kind == "markdown" else [DocumentSection(text.strip())]
        stated = _STATED_DATE.search(text[:500])
        written = date_in_name(stated[1] if stated else where)
        self.notes.append(NoteFile(where, sections, written, text))


def _unread_table(where: str) -> str:
    """Return the warning for a table that is no CRM export. Its rows may be anything, so none is shown."""
    return (
        f"{where} was not read: it holds rows of data that were not recognised as deals. Deals need a CSV or "
        "Excel file with the columns Competitor and Stage. Put figures in data/market/, "
        "and other tables in a Word file."
    )
