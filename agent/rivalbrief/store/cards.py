"""Reads and saves the team's own text for each battlecard, in `notes/battlecards/<slug>.md`."""

from difflib import SequenceMatcher
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import CompetitorReport, Report
from rivalbrief.domain.scope import Competitor, digest, slugify
from rivalbrief.files.reading import decode, read_bytes
from rivalbrief.files.rewriting import rewriting
from rivalbrief.store.records import stored_slugs
from rivalbrief.workspace.folder import Workspace

CARDS = "notes/battlecards"
LONGEST_CARD = 30_000  # characters


class Edit(NamedTuple):
    """The lines that take the place of a text's lines from `start` up to `end`."""

    start: int
    end: int
    lines: tuple[str, ...]


def is_card(path: str) -> bool:
    """Return whether a path in the workspace is the team's text for a battlecard."""
    return path.startswith(f"{CARDS}/") and path.casefold().endswith(".md")


def card_files(workspace: Workspace) -> dict[str, Path]:
    """Return the files of the team's cards, by the slug of their names."""
    paths = sorted((workspace.root / CARDS).glob("[!.~]*.[mM][dD]"))
    return {slugify(path.stem): path for path in paths}


def card_path(workspace: Workspace, competitor: Competitor) -> Path:
    """Return the file of a rival's card, which need not exist. A renamed rival keeps that of its old name."""
    files = card_files(workspace)
    slugs = stored_slugs(workspace, competitor, files.__contains__)
    return files[slugs[0]] if slugs else workspace.root / CARDS / f"{competitor.slug}.md"


def with_standing_cards(workspace: Workspace, weekly: Report) -> tuple[CompetitorReport, ...]:
    """Return a weekly brief's rivals whose cards are kept fresh: tier 1, and those that the team wrote on."""
    written = card_files(workspace).keys()
    return tuple(
        rival
        for rival in weekly.competitors
        if rival.tier == 1 or not written.isdisjoint(map(slugify, (rival.name, *rival.aliases)))
    )


def read_card(workspace: Workspace, competitor: Competitor) -> str:
    """Return the team's text on a rival, or "" if there is none. Raises InputError."""
    path = card_path(workspace, competitor)
    name = f"{CARDS}/{path.name}"
    if not path.resolve().is_relative_to(workspace.notes.resolve()):
        raise InputError(f"{name} links outside notes/ and was not read. Copy the text into it.")
    if not path.exists():
        return ""
    text = decode(read_bytes(path, name, 4 * LONGEST_CARD + 4), name, workspace.encoding(name))
    return _checked("\n".join(text.splitlines()).strip(), name)


def save_card(workspace: Workspace, competitor: Competitor, typed: str, shown: str, version: str) -> None:
    """Make in a rival's card the changes that lead from the text `shown` to the text `typed`.

    The file's other changes stay: a colleague's, and the keys that the page hid. Raises InputError, and saves
    nothing, if both changed the same lines, unless `version` is the digest of the card as it stands.
    """
    path = card_path(workspace, competitor)
    name = f"{CARDS}/{path.name}"
    original, ours = _checked(shown, name).splitlines(), _checked(typed, name).splitlines()
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with rewriting(path, workspace.root) as draft:
            current = read_card(workspace, competitor)
            edits, others = _edits(original, ours), _edits(original, current.splitlines())
            if digest(current) == version:
                others = {other for other in others if not any(_clash(other, edit) for edit in edits)}
            if any(_clash(one, other) for one, other in pairwise(sorted(edits | others))):
                raise InputError(
                    "A colleague changed the same lines while you were writing, so nothing was saved. "
                    "Their text is below yours. Saving again keeps your version of those lines, "
                    "and their other changes."
                )
            for edit in sorted(edits | others, reverse=True):
                original[edit.start : edit.end] = edit.lines
            merged = _checked("\n".join(original), name)
            draft.write_text(f"{merged}\n", workspace.encoding(name) or "utf-8")
    except ValueError as error:
        raise InputError(f"{name} was not saved: {error}.") from None


def _checked(text: str, name: str) -> str:
    if len(text) > LONGEST_CARD:
        raise InputError(f"{name} may hold {LONGEST_CARD:,} characters. Move the rest to another note.")
    return text


def _edits(old: list[str], new: list[str]) -> set[Edit]:
    return {
        Edit(start, end, tuple(new[first:last]))
        for action, start, end, first, last in SequenceMatcher(None, old, new).get_opcodes()
        if action != "equal"
    }


def _clash(one: Edit, other: Edit) -> bool:
    """Return whether two edits touch the same line. Lines that both add at one place are all kept."""
    return one.start < other.end and other.start < one.end
