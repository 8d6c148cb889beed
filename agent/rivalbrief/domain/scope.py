"""The scope of a run (competitors, window and audience), and the base class and ids of all domain types."""

import hashlib
import re
from datetime import date
from functools import lru_cache
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, ConfigDict

Audience = Literal["internal", "external"]
"""Who may read a report. The external audience gets only public material."""


class Frozen(BaseModel):
    """The base of every domain type: an immutable value that goes to JSON and back unchanged."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Competitor(Frozen):
    """One row of the watchlist."""

    name: str
    aliases: tuple[str, ...] = ()
    """Its other names."""
    domain: str = ""
    ticker: str = ""
    tier: int = 2
    description: str = ""
    exclude: tuple[str, ...] = ()
    """Phrases that mark an article as being about something else of the same name."""
    feeds: tuple[str, ...] = ()
    """The addresses of its feeds."""
    pages: tuple[str, ...] = ()
    """The addresses of its watched pages."""
    jobs: str = ""
    """The address of its job board."""
    cik: str = ""
    """Its number at the SEC."""

    @property
    def slug(self) -> str:
        """The name as a file name and as the competitor's key in the state."""
        return slugify(self.name)


class Window(Frozen):
    """A range of days, both ends included."""

    start: date
    """The first day."""
    end: date
    """The last day."""

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"


def digest(*parts: object) -> str:
    """Return a 16-character hash of the parts, the same on every machine."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:16]


@lru_cache(50_000)
def slugify(name: str) -> str:
    """Return a name in lower case with hyphens, for use as a file name and as a key in the state."""
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")[:60] or digest(name)


def is_internal(path: PurePath) -> bool:
    """Return whether a path in the workspace has the word "internal" in the name of a folder or file.

    So `internal/`, `_internal/`, `Internal only/` and `internal.zip` count, and `international/` does not.
    """
    return "internal" in re.split(r"[\W\d_]+", str(path).casefold())


def is_public_note(path: PurePath) -> bool:
    """Return whether a path in the workspace lies under `notes/public/`, and is not marked internal."""
    return [part.casefold() for part in path.parts[:-1][:2]] == ["notes", "public"] and not is_internal(path)


def is_public_address(address: str) -> bool:
    """Return whether a source's address is on the web, or is the saved copy of a watched page.

    Mail, chat and documents are cited by their path in the workspace, so they are the team's own.
    """
    return bool(re.match(r"https?://|[\w-]+(\.[\w-]+)+/|data/pages/", address, re.IGNORECASE))
