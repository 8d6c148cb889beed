"""Whom a search is about, which days it covers, and who may read the result."""

import hashlib
import re
from datetime import date
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel, ConfigDict

# What every domain type is built from.


class Frozen(BaseModel):
    """An immutable value that goes to JSON and back unchanged."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


def digest(*parts: object) -> str:
    """A short name for some content, the same on every machine."""
    joined = "\x1f".join(map(str, parts))
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:16]


Audience = Literal["internal", "external"]


class Competitor(Frozen):
    """One row of the watchlist."""

    name: str
    aliases: tuple[str, ...] = ()
    domain: str = ""
    ticker: str = ""
    tier: int = 2
    description: str = ""
    exclude: tuple[str, ...] = ()
    feeds: tuple[str, ...] = ()
    pages: tuple[str, ...] = ()
    jobs: str = ""
    """The address of its job board."""
    cik: str = ""
    """Its number at the SEC."""

    @property
    def slug(self) -> str:
        return slugify(self.name)


class Window(Frozen):
    """A run of days, both ends included."""

    start: date
    end: date

    def __contains__(self, day: date) -> bool:
        return self.start <= day <= self.end

    def __str__(self) -> str:
        return f"{self.start} to {self.end}"


def slugify(name: str) -> str:
    """A company's name as a file name and as its key in the state."""
    return re.sub(r"[\W_]+", "-", name.casefold()).strip("-")[:60] or digest(name)


def is_internal(path: PurePath) -> bool:
    """Whether a path, relative to the workspace, lies under a folder named `internal`."""
    return any(folder.casefold() == "internal" for folder in path.parts[:-1])
