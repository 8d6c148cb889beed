"""Finds what the team's notes and deals, and rivalbrief's own weekly notes, say about a competitor."""

import re
import textwrap
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cached_property, lru_cache, partial
from pathlib import Path

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.figures import Deal, WinLoss
from rivalbrief.domain.report import DealReview, Note, Tip
from rivalbrief.domain.scope import Audience, Competitor, Window, is_public_note, slugify
from rivalbrief.files.documents import DocumentSection
from rivalbrief.files.folders import TeamFile, team_files
from rivalbrief.files.reading import read_text
from rivalbrief.net.secrets import without_secrets_in
from rivalbrief.store.cards import is_card
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.deals import Deals
from rivalbrief.store.material import Material, NoteFile
from rivalbrief.store.tips import TIPS, read_tips
from rivalbrief.text.names import find_mentions, name_forms, name_pattern, spellings, telltales, words
from rivalbrief.workspace.folder import Workspace

GENERATED = "<!-- rivalbrief notes"
_DATED = re.compile(r"\d{4}-\d\d-\d\d")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n|\n(?=[-*] )")
_REFERS_BACK = re.compile(r"\b(?:they|their|them)\b|^\W*its?\b", re.IGNORECASE)
_LONGEST_LINE = 400
_LONGEST_EXCERPT = 1_200
_MOST_EXCERPTS = 6


class Notes:
    """The notes and deals that one audience may see, as they stood on a given day.

    Later messages and deals are left out, and generated weekly notes count only from earlier days. The
    external audience sees only the notes under `notes/public/`, and no deal or tip.
    """

    def __init__(self, workspace: Workspace, audience: Audience, before: date) -> None:
        self._workspace, self._day = workspace, before
        self._material = Material(workspace, audience)
        self.warnings = self._material.warnings
        self._weekly: dict[str, list[Path]] = defaultdict(list)
        self._tips: list[Tip] = []
        files = team_files(workspace.root, workspace.notes, follow_links=False, keep_clutter=True)
        if audience == "external":
            for file in filter(self._is_public, files):
                self._material.add_note(file)
            self._material.exports.clear()
        else:
            self._add_team_files(files)
        exports = self._material.exports
        self._deals = Deals(exports, self._competitors if exports else (), before)
        self.warnings += self._deals.warnings

    def files(self, competitor: Competitor) -> dict[str, str]:
        """Return the text, by path, of the notes that the agent may read while it researches a competitor.

        The team's notes come whole. Messages, deals and generated notes are limited to this competitor's.
        """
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
        return {path: _wrapped(without_secrets_in(text)) for path, text in files.items()}

    def about(self, competitor: Competitor) -> list[Note]:
        """Return a summary of our deals against a competitor, if there are any, and then the notes on it.

        Research starts from these, so tips are not among them. Nor are battlecards, whose questions are
        for buyers.
        """
        record, passages = self.deals(competitor), self._note_passages(competitor, rest_of_message=False)
        passages = [note for note in passages if not is_card(note.path)]
        if not record.deals:
            return passages
        text = record.summary(competitor.name)
        return [Note(path=", ".join(record.paths), text=text, written=record.last_closed), *passages]

    def passages(self, competitor: Competitor, rest_of_message: bool = False) -> list[Note]:
        """Return the files and sections named after a competitor, and the paragraphs that speak of it.

        With `rest_of_message`, for a search, all that follows such a paragraph in an email or a chat message
        is included, up to another competitor's name. Messages follow, newest first, and then the `tips`.
        """
        return [*self._note_passages(competitor, rest_of_message), *self.tips(competitor)]

    def tips(self, competitor: Competitor) -> list[Note]:
        """Return the whole of each tip that names a competitor and was not dropped, newest first."""
        return [
            Note(path=tip.path, text=tip.text, place=_tip_place(tip), written=tip.received)
            for tip in reversed(self._tips)
            if (tip.received or date.min) <= self._day
            and _is_named(competitor, tip.text)
            and tip.id not in self._dropped
        ]

    def _note_passages(self, competitor: Competitor, rest_of_message: bool) -> list[Note]:
        files = self._material.notes
        found = [pair for file in files for pair in self._passages(file, competitor, rest_of_message)]
        messages = [note for section, note in found if section.standalone]
        messages.sort(key=lambda note: (note.written or date.min, note.place), reverse=True)
        return [note for section, note in found if not section.standalone] + messages

    def deals(self, competitor: Competitor) -> WinLoss:
        """Return our deals against a competitor, newest first."""
        return self._deals.against(competitor)

    def review_of_deals(self, window: Window) -> DealReview | None:
        """Return the totals of the deals that closed in a period and before it, if there are any."""
        return self._deals.review(window)

    def unwatched_deals(self) -> Mapping[str, list[Deal]]:
        """Return our deals against the rivals that are not on the watchlist, by name as the CRM writes it."""
        return self._deals.unwatched

    def customers(self) -> set[str]:
        """Return the account, or else the name, of every deal."""
        return {deal.account or deal.name for export in self._material.exports for deal in export.deals}

    def newest_first(self) -> list[Note]:
        """Return every section of the team's notes, and every tip, up to the day, the newest first."""
        notes = [
            Note(path=file.name, text=section.text, place=section.place, written=section.sent or file.written)
            for file in self._material.notes
            for section in file.sections
            if (section.sent or date.min) <= self._day
        ]
        notes += [
            Note(path=tip.path, text=tip.text, written=tip.received)
            for tip in self._tips
            if (tip.received or date.min) <= self._day
        ]
        return sorted(notes, key=lambda note: note.written or date.min, reverse=True)

    def team_texts(self) -> list[str]:
        """Return the text of every deal, and of every note that is not public, whichever rival it is on."""
        deals = (deal for export in self._material.exports for deal in export.deals)
        texts = [f"Deal: {deal.name}\n{deal.account}\n{deal.amount}\n{deal.reason}" for deal in deals]
        texts += [f"Deal against {rival}" for rival in self.unwatched_deals()]
        for file in self._material.notes:
            if not is_public_note(Path(file.name)):
                texts += [f"{section.above}\n{section.title}\n{section.text}" for section in file.sections]
        return [*texts, *(f"{tip.sender}\n{tip.text}" for tip in self._tips)]

    def _add_team_files(self, files: list[TeamFile]) -> None:
        """Read all the files of `notes/`, and the CRM exports that were put in other folders."""
        self._tips, warnings = read_tips(self._workspace)
        self.warnings += warnings
        for file in files:
            if file.path.is_relative_to(self._workspace.notes / TIPS):
                continue
            if not file.path.is_file():
                self._warn_of_unread_path(file)
            elif not file.path.resolve().is_relative_to(self._workspace.notes.resolve()):  # as to `.env`
                self.warnings.append(f"{file.name} links outside notes/ and was not read.")
            elif not _is_generated(file.path):
                self._material.add_note(file)
            elif file.path.stem < self._day.isoformat():
                self._weekly[file.path.parent.name].append(file.path)
        for folder in (self._workspace.market, self._workspace.news):
            self._material.add_deals_under(folder)

    def _warn_of_unread_path(self, file: TeamFile) -> None:
        """Warn of a linked folder, a broken link, or a folder that cannot be listed."""
        if file.path.is_symlink() and file.path.is_dir():
            self.warnings.append(f"{file.name} is a link to a folder, and was not read. Copy it into notes/.")
        else:
            self.warnings.append(
                f"{file.name} cannot be opened. Check its permissions, or where it links to."
            )

    def _is_public(self, file: TeamFile) -> bool:
        """Return whether a file, and the target of its link, is a note of the team's in `notes/public/`.

        The weekly notes on a competitor named Public are written there too, and are not public.
        """
        notes, target = self._workspace.notes.resolve(), file.path.resolve()
        if not (file.path.is_file() and target.is_relative_to(notes)):
            return False
        paths = Path(file.name), "notes" / target.relative_to(notes)
        return all(map(is_public_note, paths)) and not _is_generated(file.path)

    def _sections(self, file: NoteFile, competitor: Competitor) -> list[DocumentSection]:
        """Return a file's sections up to the day, without messages that do not name the competitor."""
        may_be_named = _may_be_named(competitor, file)

        def is_shown(section: DocumentSection) -> bool:
            if not section.standalone:
                return True
            return may_be_named and any(_is_named(competitor, text) for text in (section.text, section.title))

        return [
            section
            for section in file.sections
            if (section.sent or date.min) <= self._day and is_shown(section)
        ]

    def _passages(
        self, file: NoteFile, competitor: Competitor, rest_of_message: bool
    ) -> Iterator[tuple[DocumentSection, Note]]:
        named = partial(_is_named, competitor)
        whole_file = any(f"-{slugify(name)}-" in file.slug for name in (competitor.name, *competitor.aliases))
        if not (whole_file or _may_be_named(competitor, file)):
            return
        for section in self._sections(file, competitor):
            if whole_file or named(section.title) or named(section.above):
                paragraphs = [section.title, section.text]
            else:
                paragraphs = list(self._paragraphs_on(competitor, section, rest_of_message))
            if text := "\n\n".join(filter(None, map(str.strip, paragraphs))):
                text, written = without_secrets_in(text), section.sent or file.written
                yield section, Note(path=file.name, text=text, place=section.place, written=written)

    def _paragraphs_on(
        self, competitor: Competitor, section: DocumentSection, rest_of_message: bool
    ) -> Iterator[str]:
        """Yield the paragraphs that name a competitor, and those right after that go on about "them"."""
        takes_all, follows = rest_of_message and section.sent, False
        paragraphs = _paragraphs(section.text)
        likely = {text for run in telltales(competitor) for text, folded in paragraphs if run in folded}
        for paragraph, _ in paragraphs:
            if not (follows or paragraph in likely):
                continue
            carries_on = follows and bool(takes_all or _REFERS_BACK.search(paragraph))
            follows = _is_named(competitor, paragraph) or (
                carries_on and not any(_is_named(other, paragraph) for other in self._competitors)
            )
            if follows:
                yield paragraph

    @cached_property
    def _dropped(self) -> set[str]:
        return {edit.id for edit in load_corrections(self._workspace.root) if edit.action == "drop"}

    @cached_property
    def _competitors(self) -> tuple[Competitor, ...]:
        return _watched(self._workspace)


def excerpts(notes: list[Note]) -> tuple[Note, ...]:
    """Return the first few notes, each cut to the length that a dossier shows."""
    return tuple(map(_shortened, notes[:_MOST_EXCERPTS]))


def _watched(workspace: Workspace) -> tuple[Competitor, ...]:
    """Return the watchlist's competitors. A command that needs the watchlist reports its faults itself."""
    try:
        return workspace.watchlist().competitors
    except InputError:
        return ()


def _tip_place(tip: Tip) -> str:
    return f"unconfirmed tip from {tip.sender}" if tip.sender else "unconfirmed tip"


def _shortened(note: Note) -> Note:
    if len(note.text) <= _LONGEST_EXCERPT:
        return note
    return note.model_copy(update={"text": note.text[:_LONGEST_EXCERPT] + "…"})


def _is_named(competitor: Competitor, text: str) -> bool:
    """Return whether a text of the team's names the competitor.

    Colleagues often type names in lower case, so one that is no ordinary word counts however it is written.
    """
    if not any(run in _folded(text) for run in telltales(competitor)):
        return False
    text = unicodedata.normalize("NFC", text)
    distinctive = (name for name in spellings(competitor) if name.standalone and not name.common)
    if any(name_pattern(name.text).search(text) for name in distinctive):
        return True
    return any(mention.spelling.standalone for mention in find_mentions(competitor, text))


def _may_be_named(competitor: Competitor, file: NoteFile) -> bool:
    """Return whether a file holds the words of a competitor's name, which is quicker than `_is_named`."""
    return any(name in file.folded for name in _folded_names(competitor))


@lru_cache(maxsize=4096)
def _folded_names(competitor: Competitor) -> list[str]:
    return [" ".join(words(form)) for form in name_forms(competitor)]


@lru_cache(maxsize=50_000)
def _folded(text: str) -> str:
    return " ".join(words(text))


@lru_cache(maxsize=4096)
def _paragraphs(text: str) -> list[tuple[str, str]]:
    """Return a text's paragraphs, each with its folded words."""
    return [(paragraph, _folded(paragraph)) for paragraph in _PARAGRAPH_BREAK.split(text)]


def _labelled(section: DocumentSection) -> str:
    """Return a section's text under a line with its place and date."""
    label = ", ".join(filter(None, [section.place, str(section.sent or "")]))
    return "\n".join(filter(None, [label and f"[{label}]", section.title, section.text]))


def _is_generated(path: Path) -> bool:
    """Return whether a file is a weekly note that rivalbrief wrote."""
    if not _DATED.fullmatch(path.stem):
        return False
    with path.open("rb") as file:
        return GENERATED.encode() in file.read(len(GENERATED) + 3)  # a text editor may have added a BOM


def _wrapped(text: str) -> str:
    """Wrap long lines, so that the agent's paging reaches everything and a grep hit is small."""
    lines = text.splitlines()
    return "\n".join(
        textwrap.fill(line, _LONGEST_LINE) if len(line) > _LONGEST_LINE else line for line in lines
    )
