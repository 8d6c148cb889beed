"""What every reader of the team's material gives."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote


class DocumentSection(NamedTuple):
    """A page, a slide, the text under a heading, or a message."""

    text: str
    place: str = ""
    """In words for a reader, such as "page 3"."""
    anchor: str = ""
    """The same for an address, such as "page=3"."""
    title: str = ""
    sent: date | None = None
    """The day of a message."""
    standalone: bool = False
    """One of many unrelated messages in its file, so it is shown only for a company that it names."""
    above: str = ""
    """The higher headings that it stands under."""


class Contents(NamedTuple):
    sections: list[DocumentSection]
    title: str = ""
    saved: date | None = None
    """When the file says that it was last saved, which need not be when anything in it happened."""


def under_headings(parts: Sequence[tuple[int, str, Sequence[str]]]) -> Iterator[DocumentSection]:
    """From each heading's level, words and paragraphs. One that has none of its own goes with the next."""
    trail: dict[int, str] = {}
    titles: list[str] = []
    for number, (level, heading, paragraphs) in enumerate(parts, 1):
        trail = {depth: words for depth, words in trail.items() if depth < level}
        titles += [heading] if heading else []
        if paragraphs or number == len(parts):
            place, anchor = (f"under “{heading}”", quote(heading.replace(" ", "-"))) if heading else ("", "")
            above = "\n".join(trail.values())
            yield DocumentSection("\n\n".join(paragraphs), place, anchor, ": ".join(titles), above=above)
            titles = []
        trail[level] = heading


def markdown_sections(text: str) -> list[DocumentSection]:
    first, *rest = re.split(r"^(#{1,6}) +(\S.*)$", text, flags=re.MULTILINE)
    parts = [("", "", first), *zip(rest[::3], rest[1::3], rest[2::3], strict=True)]
    return list(
        under_headings(
            [
                (len(marks), name.strip("# "), [body.strip()] if body.strip() else [])
                for marks, name, body in parts
            ]
        )
    )
