"""The sections into which documents are read, and the splitting of text at its headings."""

import re
from collections.abc import Iterator, Sequence
from datetime import date
from typing import NamedTuple
from urllib.parse import quote


class Excerpt(NamedTuple):
    """An article as a digest of alerts lists it."""

    title: str
    text: str
    link: str
    """Its publisher's address, which may hold a recipient's key. Empty if the words may be a colleague's."""


class Digest(NamedTuple):
    """The articles that an email lists, and the rest of its text."""

    excerpts: tuple[Excerpt, ...]
    rest: str


class DocumentSection(NamedTuple):
    """One part of a document that can be cited: a page, a slide, the text under a heading, or a message."""

    text: str
    place: str = ""
    """Where it is, in words for a reader, such as "page 3"."""
    anchor: str = ""
    """Where it is, as the fragment of an address, such as "page=3"."""
    title: str = ""
    sent: date | None = None
    """The day of a message."""
    standalone: bool = False
    """Whether it is one of many unrelated messages. It is then shown only for a company that it names."""
    above: str = ""
    """The higher headings that it stands under."""
    comment: bool = False
    """Whether it is what a colleague wrote around a forwarded message. That is never news, nor public."""
    may_hold_comment: bool = False
    """Whether it is a forward or reply in which nothing marks where the original begins. It is not public."""
    speakers_notes: str = ""
    """The end of a slide's `text`, which its audience does not see. It is not public."""
    sender: str = ""
    """Who sent the email that it is part of."""
    digest: Digest | None = None
    """The same text as articles, if it is an email from a news alert service."""


class Contents(NamedTuple):
    """A document's sections, with its title and date."""

    sections: list[DocumentSection]
    title: str = ""
    saved: date | None = None
    """When the file says that it was last saved, which need not be when anything in it happened."""


def under_headings(parts: Sequence[tuple[int, str, Sequence[str]]]) -> Iterator[DocumentSection]:
    """Yield a section for each heading, given as its level, its text and its paragraphs.

    A heading without paragraphs becomes part of the next section's title.
    """
    open_headings: dict[int, str] = {}
    titles: list[str] = []
    for number, (level, heading, paragraphs) in enumerate(parts, 1):
        open_headings = {depth: words for depth, words in open_headings.items() if depth < level}
        if heading:
            titles.append(heading)
        if paragraphs or number == len(parts):
            place, anchor = (f"under “{heading}”", quote(heading.replace(" ", "-"))) if heading else ("", "")
            above = "\n".join(open_headings.values())
            yield DocumentSection("\n\n".join(paragraphs), place, anchor, ": ".join(titles), above=above)
            titles = []
        open_headings[level] = heading


def markdown_sections(text: str) -> list[DocumentSection]:
    """Split Markdown into a section for each heading."""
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
