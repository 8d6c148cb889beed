"""The types that lead from an article to an event: documents, analysts' findings, and checked events."""

import datetime as dt
from functools import cached_property
from typing import Literal, Self

from rivalbrief.domain.scope import Frozen, digest, is_public_address

EventType = Literal[
    "product", "pricing", "funding", "acquisition", "partnership", "customer", "leadership",
    "workforce", "results", "expansion", "legal", "incident", "other",
]  # fmt: skip
Stage = Literal["rumoured", "announced", "completed", "denied"]
Novelty = Literal["new", "update", "correction"]
MAJOR_WEIGHT = 2.3  # the estimated weight from which a move is big enough to lead a brief


class PageChange(Frozen):
    """A difference that code found between two snapshots of a watched page. It needs no analyst."""

    type: EventType
    headline: str
    quote: str
    """The old and the new wording, exactly as they stand in the document's text."""


class Document(Frozen):
    """One article, as plain text without markup."""

    url: str
    """Its web address or, for a file that names none, its path in the workspace."""
    title: str
    text: str
    published: dt.date | None = None
    source: str = "archive"
    internal: bool = False
    """Whether it was read from a folder named `internal`."""
    owner: str = ""
    """The name of the competitor whose own newsroom or page this came from."""
    language: str = ""
    change: PageChange | None = None
    screenshots: tuple[str, ...] = ()
    """JPEG pictures, in Base64, of a watched page that was read in a browser."""

    @cached_property
    def id(self) -> str:
        """A hash of its address, date, title and text."""
        return digest(self.url, self.published, self.title, self.text)

    @property
    def content(self) -> str:
        """The title, a blank line and the text. A quote's offsets point into this."""
        return f"{self.title}\n\n{self.text}"

    @property
    def is_public(self) -> bool:
        """Whether outsiders may see it: it has a public address, and is not filed as internal."""
        return not self.internal and is_public_address(self.url)


class Assessment(Frozen):
    """The fitted models' scores for one article and one company, before any analyst reads it."""

    probability: float
    """The probability that the article reports a development of this company."""
    type: EventType = "other"
    weight: float = 1.0
    """The development's importance, from 1 (small) to 3 (a top move)."""
    reason: str = ""
    """Why the article may not be news of this company, in words for a reader."""


class Finding(Frozen):
    """A development that an analyst found in a document. It has not been checked yet."""

    document: str
    """The id of the document that was read."""
    type: EventType
    stage: Stage = "announced"
    headline: str
    quote: str
    weight: float | None = None
    """Its importance, from 1 (small) to 3 (a top move)."""


class Evidence(Frozen):
    """A quote from a source, with its exact place in the stored document."""

    document: str
    """The source's id. It is stored as `evidence/<document>.json`."""
    url: str
    """The source's web address, or its path in the workspace."""
    title: str
    """The source's title."""
    published: dt.date
    """The day on which the source was published."""
    quote: str
    """The source's own words."""
    start: int
    """Where the quote starts, in characters, within the title, a blank line and the text."""
    end: int
    """Where the quote ends, counted like `start`."""
    internal: bool = False
    """Whether the source lies in a folder named `internal`."""

    @classmethod
    def at(cls, document: Document, start: int, end: int) -> Self:
        """Build the evidence that quotes a span of a dated document's content."""
        source = document.model_dump(include={"url", "title", "published", "internal"})
        return cls(document=document.id, quote=document.content[start:end], start=start, end=end, **source)

    @property
    def is_public(self) -> bool:
        """Whether outsiders may see it: it has a public address, and is not filed as internal."""
        return not self.internal and is_public_address(self.url)


class Fact(Frozen):
    """A further checked fact of an event, beside its headline."""

    headline: str
    """The fact in one sentence."""
    evidence: Evidence
    """The quote that supports it."""
    type: EventType = "other"
    """The kind of development."""
    stage: Stage = "announced"
    """How far the development has come."""
    checks: tuple[str, ...] = ()
    """The names of the checks that it passed."""


class EarlierEvent(Frozen):
    """The event that an update or a correction follows."""

    id: str
    """That event's id."""
    date: dt.date
    """That event's date."""
    headline: str
    """That event's headline."""
    brief: dt.date | None = None
    """The as-of date of the brief that reported it."""


class Ground(Frozen):
    """A note, a row of an export or a quote that a model's interpretation rests on."""

    source: str
    """Where it is from, such as "notes/sales.md" or "export.csv, row 12"."""
    text: str
    """What it says. Code copies this."""


class Analysis(Frozen):
    """A model's view of what an event means for our company. It is labelled as interpretation."""

    so_what: str
    """Why the event matters to us."""
    action: str = ""
    """What we might do about it."""
    grounds: tuple[Ground, ...] = ()
    """The notes and figures that it cites."""


class Event(Frozen):
    """One checked development of one competitor."""

    id: str
    """The id by which other fields and `rivalbrief edit` refer to it."""
    competitor: str
    """The competitor's name."""
    type: EventType
    """The kind of development. `other` is a minor move, or major news that fits no type."""
    stage: Stage
    """How far the development has come."""
    novelty: Novelty = "new"
    """Whether it is new, or updates or corrects the event in `previous`."""
    date: dt.date
    """The date of the news."""
    headline: str
    """The development in one sentence."""
    evidence: tuple[Evidence, ...]
    """The quotes that support the headline."""
    checks: tuple[str, ...] = ()
    """The names of the checks that it passed."""
    previous: EarlierEvent | None = None
    """The event that it follows."""
    late: bool = False
    """Whether it was published before this brief's window, but reached the archive only now."""
    score: float = 0.0
    """What ranks it in the brief: from its weight, outlets, novelty, our priorities and the rival's tier."""
    analysis: Analysis | None = None
    """What it means for us, if a model wrote that."""
    brief: dt.date | None = None
    """In `history`, the as-of date of the weekly brief that reported it."""
    story: str = ""
    """An id shared by the events of one story, across the rivals in a deal and across weeks."""
    facts: tuple[Fact, ...] = ()
    """Further checked facts of the same story."""
    weight: float | None = None
    """Its importance whoever the rival is, from 1 (small) to 3 (a top move)."""
    outlets: int = 0
    """How many independent outlets reported it, cited or not. Syndicated copies count once."""
    official: bool = False
    """Whether the rival's own site or feed is among its sources."""
    priorities: tuple[str, ...] = ()
    """The entries of `company.priorities` that it touches."""
    edited: bool = False
    """Whether the team has corrected it."""
    edits: tuple[str, ...] = ()
    """The team's corrections: "reworded", "retyped", "pinned", "merged" or "added".

    A type that was learned from earlier retypes is marked "retyped" too.
    """
    draft: bool = False
    """Whether the weekly brief in `brief` is a draft that has not been sent."""
    comment: str = ""
    """The team's own comment on it. It is not checked, and is empty in an external report."""
    alerted: dt.date | None = None
    """The day on which `rivalbrief watch` sent it as an alert, if it did."""

    @property
    def is_page_change(self) -> bool:
        """Whether code found it by comparing two snapshots of a watched page or job board."""
        return "page-change" in self.checks

    @property
    def is_minor(self) -> bool:
        """Whether it is of type `other`, and no major development that fits no type, such as a rebrand.

        A page's difference is minor whatever its weight, and so is a move that was retyped to `other`.
        """
        is_major = (self.weight or 0) >= MAJOR_WEIGHT
        return self.type == "other" and (not is_major or self.is_page_change or "retyped" in self.edits)

    @property
    def quotes(self) -> tuple[Evidence, ...]:
        """The evidence of its headline and of its further facts, without repeats."""
        return tuple(dict.fromkeys((*self.evidence, *(fact.evidence for fact in self.facts))))


class Withheld(Frozen):
    """A record that something failed a check. The claim itself is never stored, so it cannot be printed."""

    competitor: str
    """The competitor's name."""
    what: Literal["finding", "headline", "analysis", "instructions"]
    """The kind of thing that was withheld."""
    reason: str
    """Why it was withheld."""
    url: str = ""
    """The retrieved document that it was about, if any."""
