"""From an article to an event: documents, an analyst's findings, and what survives the checks."""

import datetime as dt
from functools import cached_property
from typing import Literal

from rivalbrief.domain.scope import Frozen, digest

EventType = Literal[
    "product", "pricing", "funding", "acquisition", "partnership", "customer", "leadership",
    "workforce", "results", "expansion", "legal", "incident", "other",
]  # fmt: skip
Stage = Literal["rumoured", "announced", "completed", "denied"]
Novelty = Literal["new", "update", "correction"]


class PageChange(Frozen):
    """What code found on comparing two snapshots of a watched page. It needs no analyst."""

    type: EventType
    headline: str
    quote: str
    """The before and after, exactly as they stand in the document's text."""


class Document(Frozen):
    """One article, as plain text without markup."""

    url: str
    """Its web address or, for a file that names none, its path in the workspace."""
    title: str
    text: str
    published: dt.date | None = None
    source: str = "archive"
    internal: bool = False
    """Read from a folder named `internal`."""
    owner: str = ""
    """The name of the competitor whose own newsroom or page this came from."""
    language: str = ""
    change: PageChange | None = None

    @cached_property
    def id(self) -> str:
        return digest(self.url, self.published, self.title, self.text)

    @property
    def content(self) -> str:
        """Title and text together. A quote's offsets point into this."""
        return f"{self.title}\n\n{self.text}"


class Assessment(Frozen):
    """What the fitted models make of one article for one company, before any analyst reads it."""

    probability: float
    """That it reports a development of this company."""
    type: EventType = "other"
    weight: float = 1.0
    """From 1, small, to 3, a top move."""
    reason: str = ""
    """Why it is doubted, in words for a reader."""


class Finding(Frozen):
    """What an analyst says that a document says. Nothing here is checked yet."""

    document: str
    """The id of the document that was read."""
    type: EventType
    stage: Stage = "announced"
    headline: str
    quote: str
    weight: float | None = None
    """From 1, small, to 3, a top move."""


class Evidence(Frozen):
    """A source's own words: `quote` is `content[start:end]` of the stored document."""

    document: str
    url: str
    title: str
    published: dt.date
    quote: str
    start: int
    end: int
    internal: bool = False


class Fact(Frozen):
    """A further checked fact of a story, beside its lead."""

    headline: str
    evidence: Evidence
    type: EventType = "other"
    stage: Stage = "announced"
    checks: tuple[str, ...] = ()


class EarlierEvent(Frozen):
    """The event that an update or a correction follows."""

    id: str
    date: dt.date
    headline: str
    brief: dt.date | None = None
    """The as-of date of the brief that told it."""


class Analysis(Frozen):
    """A model's reading of an event for our own company. Interpretation, and labelled as such."""

    so_what: str
    action: str = ""


class Event(Frozen):
    """One checked development of one competitor."""

    id: str
    competitor: str
    type: EventType
    stage: Stage
    novelty: Novelty = "new"
    date: dt.date
    headline: str
    evidence: tuple[Evidence, ...]
    checks: tuple[str, ...] = ()
    """The names of the checks that it passed."""
    previous: EarlierEvent | None = None
    late: bool = False
    """Published before this brief's window, but not in the archive until now."""
    score: float = 0.0
    """Its rank in the brief, from its weight, outlets, novelty, our priorities and the rival's tier."""
    analysis: Analysis | None = None
    brief: dt.date | None = None
    """The as-of date of the weekly brief that told it. Set on remembered events."""
    story: str = ""
    """Shared by the events of one story: under each rival in a deal, and from week to week."""
    facts: tuple[Fact, ...] = ()
    weight: float | None = None
    """How much it matters whoever the rival is, from 1 to 3."""
    outlets: int = 0
    """How many independent outlets reported it, cited or not. Syndicated copies count once."""
    official: bool = False
    """The rival's own site or feed is among its sources."""
    priorities: tuple[str, ...] = ()
    """Those of `company.priorities` that it touches."""
    edited: bool = False
    edits: tuple[str, ...] = ()
    """What the team's editor did to it: "reworded", "retyped", "pinned", "merged" or "added"."""

    @property
    def quotes(self) -> tuple[Evidence, ...]:
        """The evidence of its lead and of its further facts."""
        return tuple(dict.fromkeys((*self.evidence, *(fact.evidence for fact in self.facts))))


class Withheld(Frozen):
    """Something that failed a check. The claim itself is never stored, so it cannot be printed."""

    competitor: str
    what: Literal["finding", "headline", "analysis", "instructions"]
    reason: str
    url: str = ""
    """The retrieved document that it was about, if any."""
