"""Divides the text of a forwarded or answered email into colleagues' comments and the original message."""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from rivalbrief.text.dates import parse_date
from rivalbrief.text.words import WORDS, any_of, fold

_LABELS: dict[str, list[str]] = WORDS["mail"]["labels"]
_ROLES = {label: role for role, labels in _LABELS.items() for label in labels}
_HEADER = re.compile(r"\*?([^\W\d_][\w -]{0,20}?) ?\*?[:：]\*?\s*(.*)")
_DIVIDER = re.compile(rf"[-_ ]*(?:{any_of(WORDS['mail']['dividers'])})[-_ :]*|on (.+\d.+) wrote:")
_QUOTE_MARKS = re.compile(r"^(?:> ?)+")
_DAY = re.compile(r".*?\b\d{4}\b(?:[-/.年] ?\d\d?[-/.月] ?\d\d?)?")
_LONGEST_HEADER = 2_000  # characters
_MOST_HEADER_LINES = 40


class Forward(NamedTuple):
    """An email that passes on another."""

    comment: str
    """All that was written around the original, by everyone who passed it on."""
    original: str
    subject: str
    """The original's subject, if it is quoted."""
    sent: date | None
    """The original's date, if it is quoted and can be read."""


class _Heading(NamedTuple):
    """The lines with which a mail program introduces a quoted message."""

    start: int
    end: int
    subject: str = ""
    sent: date | None = None


def split_forward(text: str, subject: str) -> Forward | None:
    """Divide an email's text at the last message that it quotes. Return None if it quotes none."""
    raw_lines = text.splitlines()
    lines = [_QUOTE_MARKS.sub("", line) for line in raw_lines]
    headings: list[_Heading] = []
    for number, line in enumerate(lines):
        if len(line) > _LONGEST_HEADER or (headings and number < headings[-1].end):
            continue
        if heading := _header_block(lines, number, subject) or _divider(lines, number):
            headings.append(heading)
    if not headings:
        return None
    last = headings[-1]
    end = _end_of_original(raw_lines, last.end)
    introductions = {number for heading in headings for number in range(heading.start, heading.end)}
    comment = [line for number, line in enumerate(lines[: last.start]) if number not in introductions]
    original = "\n".join(lines[last.end : end])
    return Forward("\n".join([*comment, "", *lines[end:]]), original, last.subject, last.sent)


def _divider(lines: list[str], start: int) -> _Heading | None:
    """Read a line such as "Begin forwarded message:" or "On 6 January 2026, Jo wrote:", which may wrap."""
    for end in (start + 1, start + 2):
        if lines[start].strip() and (found := _DIVIDER.fullmatch(fold(" ".join(lines[start:end])[:300]))):
            return _Heading(start, end, sent=_day(found[1] or ""))
    return None


def _header_block(lines: list[str], start: int, subject: str) -> _Heading | None:
    """Read the quoted headers that start at a line, if they give a sender, and a date or a subject."""
    headers: dict[str, str] = {}
    end, role = start, ""
    for number, line in enumerate(lines[start : start + _MOST_HEADER_LINES], start):
        if header := _header(line, subject):
            role, end = header[0], number + 1
            headers.setdefault(*header)
        elif not headers:
            return None
        elif line.strip():
            following = "".join(lines[number + 1 : number + 2])
            wraps = number == end and (_header(following, subject) or (role == "other" and "@" in line))
            if not wraps:
                break
            headers[role] += f" {line.strip()}"
            end = number + 1
    has_sender = "from" in headers or (next(iter(headers)) == "address" and len(headers) > 2)
    if not (has_sender and headers.keys() & {"date", "subject"}):
        return None
    return _Heading(start, end, headers.get("subject", ""), _day(headers.get("date", "")))


def _header(line: str, subject: str) -> tuple[str, str] | None:
    """Return the role and value of a quoted header. In an unknown language, the value tells the role."""
    found = _HEADER.fullmatch(line[:_LONGEST_HEADER].strip())
    if not found:
        return None
    label, value = found.groups()
    if role := _ROLES.get(fold(label)):
        return role, value
    if re.search(r"@[\w.-]+[>\]]$", value):
        return "address", value
    if subject and value == subject:
        return "subject", value
    return ("date", value) if re.search(r"\d{4}.*\d:\d\d", value[:80]) else None


def _day(text: str) -> date | None:
    """Return the day in a quoted date, which may have a weekday before it and a time after."""
    if found := _DAY.match(text[:80]):
        for candidate in (found[0].partition(" ")[2], found[0]):
            with suppress(ValueError):
                if day := parse_date(candidate):
                    return day
    return None


def _end_of_original(raw_lines: list[str], start: int) -> int:
    """Return the line at which the original ends: where its quote marks stop, or a signature begins."""
    filled = [number for number in range(start, len(raw_lines)) if raw_lines[number].strip()]
    if filled and raw_lines[filled[0]].startswith(">"):
        return next((number for number in filled if not raw_lines[number].startswith(">")), len(raw_lines))
    return next((number for number in reversed(filled) if raw_lines[number].strip() == "--"), len(raw_lines))
