"""Saves and reads tips from the field: the files in `notes/tips/`, one tip in each.

A text file may begin with the lines `From:` and `Date:`, as an email does. An upload is saved as such a text,
and the file itself is kept in `originals/`, which is not read.
"""

import re
from datetime import date
from pathlib import Path, PureWindowsPath

from rivalbrief.domain.errors import InputError
from rivalbrief.domain.report import Tip
from rivalbrief.domain.scope import digest, slugify
from rivalbrief.files.folders import TeamFile, team_files, unread_warning
from rivalbrief.files.reading import MEGABYTE, check_size, write_atomically
from rivalbrief.net.secrets import without_secrets_in
from rivalbrief.store.material import Material, NoteFile
from rivalbrief.text.dates import date_in_name
from rivalbrief.text.markup import in_paragraphs, one_line
from rivalbrief.workspace.folder import Workspace

TIPS, ORIGINALS = "tips", "originals"
TIP_SUFFIXES = (".txt", ".md", ".eml", ".docx", ".pdf", ".pptx")
LARGEST_UPLOAD = 5 * MEGABYTE
LONGEST_TIP, LONGEST_SENDER = 4_000, 80  # characters
_FORMATS = "plain text, Markdown, an email (.eml), Word, PDF or PowerPoint"
_HEADER = re.compile(r"[ \t]*(from|date): *(.*)(?:\n|\Z)", re.IGNORECASE)
_LONGEST_STEM = 30  # characters, each of which may take four bytes of a file's name

# A review page reads the tips for every edit, and a document is slow to read.
_read_before: dict[Path, tuple[tuple[int, int], Tip | None, list[str]]] = {}


def save_tip(
    workspace: Workspace, sender: str, text: str = "", *, filename: str = "", content: bytes = b""
) -> Path:
    """Save a typed tip, an uploaded one or both as one file in `notes/tips/`, and return its path.

    Raises `InputError`, and saves nothing, if the sender or the tip is missing, too long or unreadable.
    """
    sender, text = one_line(sender), in_paragraphs(text)
    if not 0 < len(sender) <= LONGEST_SENDER:
        raise InputError(f"Say who the tip is from, in at most {LONGEST_SENDER} characters.")
    if len(text) > LONGEST_TIP:
        raise InputError(f"The tip has {len(text):,} characters. Shorten it to at most {LONGEST_TIP:,}.")
    if not (text or filename):
        raise InputError("Type the tip, or choose a file.")
    today = date.today()
    stem = f"{today}-{slugify(sender)[:_LONGEST_STEM]}-{digest(sender, text, content)[:8]}"
    if filename:
        text = f"{text}\n\n{_keep_upload(workspace, stem, filename, content)}".strip()
    path = workspace.notes / TIPS / f"{stem}.txt"
    write_atomically(path, f"From: {sender}\nDate: {today}\n\n{text}\n")
    return path


def withdraw_tip(workspace: Workspace, tip_id: str) -> None:
    """Move each file that holds a tip into `originals/`, where it is kept and not read."""
    originals = workspace.notes / TIPS / ORIGINALS
    while tip := next((tip for tip in read_tips(workspace)[0] if tip.id == tip_id), None):
        path = workspace.root / tip.path
        originals.mkdir(exist_ok=True)
        path.replace(originals / f"withdrawn-{digest(tip.id, tip.path)}{path.suffix}")


def read_tips(workspace: Workspace) -> tuple[list[Tip], list[str]]:
    """Return every tip once, oldest first, and a warning for each file that was not read."""
    folder = workspace.notes / TIPS
    tips, warnings = dict[str, Tip](), []
    for file in team_files(workspace.root, folder, follow_links=False, keep_clutter=True):
        if file.path.is_relative_to(folder / ORIGINALS) or file.path.stem.casefold() == "readme":
            continue
        if not (file.path.is_file() and file.path.resolve().is_relative_to(workspace.notes.resolve())):
            warnings.append(f"{file.name} was not read: it cannot be opened, or links outside notes/.")
            continue
        status = file.path.stat()
        version = status.st_mtime_ns, status.st_size
        if file.path not in _read_before or _read_before[file.path][0] != version:
            _read_before[file.path] = version, *_read_tip(workspace, file)
        _, tip, problems = _read_before[file.path]
        warnings += problems
        if tip:
            tips.setdefault(tip.id, tip)
    return sorted(tips.values(), key=lambda tip: tip.received or date.max), warnings


def _keep_upload(workspace: Workspace, stem: str, filename: str, content: bytes) -> str:
    """Keep an uploaded file in `originals/` under a name of our own, and return its text."""
    uploaded = PureWindowsPath(one_line(filename))  # it takes either kind of slash
    name, suffix = uploaded.name[-80:], uploaded.suffix.lower()
    if suffix not in TIP_SUFFIXES:
        raise InputError(unread_warning(name, _FORMATS))
    check_size(len(content), name, LARGEST_UPLOAD)
    path = workspace.notes / TIPS / ORIGINALS / f"{stem}-{slugify(uploaded.stem)[:_LONGEST_STEM]}{suffix}"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    tip, warnings = _read_tip(workspace, TeamFile(path, name, internal=True))
    if not tip:
        path.unlink()
        raise InputError(warnings[-1])
    return tip.text


def _read_tip(workspace: Workspace, file: TeamFile) -> tuple[Tip | None, list[str]]:
    """Return the tip in a file and any warnings. Where there is no tip, the last warning says why."""
    if file.path.suffix.lower() not in (*TIP_SUFFIXES, ""):
        return None, [unread_warning(file.name, _FORMATS)]
    material = Material(workspace, "internal")
    material.add_note(file)
    if material.notes and (tip := _tip_in(material.notes[0])).text:
        return tip, material.warnings
    return None, material.warnings or [f"{file.name} holds no tip. Write it as {_FORMATS}."]


def _tip_in(note: NoteFile) -> Tip:
    """Build a tip from all of a note's text, with a colleague's own words before what they forwarded."""
    sender = next((section.sender for section in note.sections if section.sender), "")
    received, text = note.written, "\n".join(note.source.lstrip().splitlines())
    while header := _HEADER.match(text):
        if header[1].casefold() == "from":
            sender = header[2]
        else:
            received = date_in_name(header[2]) or received
        text = text[header.end() :]
    if not note.source:
        sections = sorted(note.sections, key=lambda section: not section.comment)
        parts = [(section.title, section.text.removesuffix(section.speakers_notes)) for section in sections]
        text = "\n\n".join(dict.fromkeys(part for pair in parts for part in pair))
    elif note.name.lower().endswith(".md"):
        text = re.sub(r"^#{1,6} +(.*)", r"\1\n", text, flags=re.MULTILINE)
    text, sender = without_secrets_in(_unwrapped(text)), one_line(sender)[:LONGEST_SENDER]
    shown = text if len(text) <= LONGEST_TIP else f"{text[:LONGEST_TIP].rstrip()}…"
    return Tip(id=digest(sender, text), text=shown, sender=sender, received=received, path=note.name)


def _unwrapped(text: str) -> str:
    """Return the text with each paragraph or list item on one line, and a blank line between them."""
    paragraphs = re.split(r"\n\s*\n|\n(?=[-*•] )", text)
    return "\n\n".join(filter(None, map(one_line, paragraphs)))
