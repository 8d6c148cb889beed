"""The plain, frozen data that templates are given. `docs/formats.md` is generated from these docstrings."""

import datetime as dt
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Some(Generic[T]):
    """The start of a list, and a count of the rest. It is false if both are empty."""

    shown: list[T]
    more: int = 0
    """How many were left out."""

    def __bool__(self) -> bool:
        return bool(self.shown or self.more)


@dataclass(frozen=True)
class Citation:
    """A quote and its source."""

    site: str
    """The source's host, or its file's name."""
    title: str
    published: dt.date | None
    quote: str
    url: str
    """Empty unless it is http or https."""
    address: str
    """As stored: a URL or a path."""
    stored: str
    """The address of the stored copy, open at the quote."""
    internal: bool
    draft: bool
    """Whether it is an answer's passage that tells a move of an unsent draft."""
    comparison: bool = False
    """Whether the stored copy shows a watched page before and after a change."""


@dataclass(frozen=True)
class Before:
    """A pointer to another move: one that came before, or a later correction."""

    label: str
    """Such as "Before" or "Corrected"."""
    date: dt.date
    headline: str
    source: Citation | None
    id: str
    address: str


@dataclass(frozen=True)
class Detail:
    """A further checked fact of a move."""

    headline: str
    flags: list[str]
    date: dt.date
    source: Citation


@dataclass(frozen=True)
class Party:
    """Another watched rival in the same story."""

    competitor: str
    name: str
    dossier: str


@dataclass(frozen=True)
class Basis:
    """A note, a figure or a quote that a model's reading cites."""

    source: str
    """Such as "notes/sales.md" or "export.csv, row 12"."""
    text: str
    """What it says, cut if long."""


@dataclass(frozen=True)
class Move:
    """One event of one competitor."""

    id: str
    competitor: str
    name: str
    """The competitor's name, cut if very long."""
    slug: str
    dossier: str
    """The address of the competitor's page."""
    tier: int
    type: str
    category: str
    """Its type, or `company-news` for a move of type `other` that is not minor."""
    minor: bool
    label: str
    """The category for readers, such as "Pricing"."""
    stage: str
    novelty: str
    flags: list[str]
    """Such as "Rumoured"."""
    date: dt.date
    headline: str
    quote: str
    """Empty if it is the headline."""
    source: Citation
    """The first of `sources`."""
    sources: list[Citation]
    before: Before | None
    so_what: str
    """A model's reading of what it means for us."""
    action: str
    checks: list[str]
    story: str
    address: str
    """Its place in the competitor's timeline."""
    facts: list[Detail]
    others: list[Party]
    priorities: list[str]
    outlets: int
    corrected: Before | None
    grounds: list[Basis]
    """What its `so_what` cites."""
    comment: str
    """The team's own comment on its story."""


@dataclass(frozen=True)
class FieldTip:
    """An unconfirmed tip from the field."""

    id: str
    sender: str
    received: dt.date | None
    paragraphs: list[str]
    whole: str
    """The address of its whole text, if it is cut here."""


@dataclass(frozen=True)
class Why:
    """One reason to take a company for a rival."""

    text: str
    source: Citation | None
    """The quote that follows the text, if it rests on an article."""
    files: str
    """Otherwise, the names of the team's files that it rests on."""


@dataclass(frozen=True)
class SuggestedCompany:
    """A company that looks like a rival and is not watched."""

    id: str
    name: str
    reasons: list[Why]


@dataclass(frozen=True)
class MarketLine:
    """A story that is no watched rival's move."""

    id: str
    label: str
    """That it names us, the priority that it touches, or the company whose article the team added."""
    flags: list[str]
    date: dt.date
    headline: str
    source: Citation
    names_us: str
    """The sentence that names us, unless the headline does."""


@dataclass(frozen=True)
class Statement:
    """A sentence of the summary, and the moves that it cites."""

    text: str
    interpretation: bool
    """Whether it is a model's reading, not a checked fact."""
    moves: list[Move]
    grounds: list[Basis]
    """The notes and figures that a reading cites."""


@dataclass(frozen=True)
class Bar:
    """One period of a trend. Positions are percentages from the top."""

    period: str
    """Empty for a missing one."""
    amount: str
    top: float
    height: float
    value: float | None = None
    """A figure's amount as a number."""


@dataclass(frozen=True)
class Trend:
    """A bar chart of one metric's periods."""

    bars: list[Bar]
    """Oldest first."""
    zero: float
    """Where the bars start, as a percentage from the top."""


@dataclass(frozen=True)
class Activity:
    """A chart of how many moves the busiest rivals made, week by week or month by month."""

    weeks: list[dt.date]
    """The first day of each period."""
    rows: list[tuple[str, list[int], bool]]
    """A name, its counts, and whether the last week was checked in full."""
    peak: int
    """The highest count."""
    rivals: list[str]
    """The whole name of each row's rival."""


@dataclass(frozen=True)
class Number:
    """One figure of one competitor."""

    name: str
    dossier: str
    metric: str
    period: str
    value: float
    currency: str
    amount: str
    """Such as "$58.6M"."""
    change: str
    source: str
    stale: bool
    conflicts: list[str]
    trend: Trend | None
    slug: str
    derived: bool


@dataclass(frozen=True)
class PlanPrice:
    """The price of one of a competitor's plans."""

    name: str
    dossier: str
    plan: str
    price: str
    terms: str
    change: str
    """The price before, such as "$35 until 2 Mar 2026"."""
    seen: dt.date
    site: str
    url: str
    stored: str = ""
    """The address of the stored before and after of that change."""
    trend: Trend | None = None
    """Its last prices, if it has had several. Each bar's period is such as "to 2 Mar 2026"."""


@dataclass(frozen=True)
class Repricing:
    """A price that changed, appeared or was withdrawn."""

    name: str
    plan: str
    change: str
    """Such as "from $40 to $45"."""
    day: dt.date
    site: str
    url: str
    stored: str = ""
    """The address of the stored before and after."""


@dataclass(frozen=True)
class Aside:
    """An article that was set aside, and why."""

    title: str
    site: str
    url: str
    reason: str


@dataclass(frozen=True)
class Unwanted:
    """A move that was set aside, since the team muted or dropped its kind."""

    move: Move
    reason: str
    """Such as "you muted “webinars”"."""


@dataclass(frozen=True)
class Rival:
    """One competitor and its result in this report."""

    name: str
    slug: str
    dossier: str
    description: str
    tier: int
    status: str
    verdict: str
    """Such as "2 moves" or "Quiet"."""
    span: str
    moves: int
    last: Move | None
    """Its latest move in earlier briefs, minor ones aside."""
    revenue: Number | None
    """Its latest revenue, if that is current."""
    problems: list[str]
    """What went wrong, without the remedy."""
    remarks: list[str]
    uncovered: bool
    """Whether "quiet" tells nothing, since no source covers it."""
    battlecard: str
    """The address of its battlecard."""
    latest: str
    """In a recap or a battlecard, the address of its dossier in the newest weekly brief."""


@dataclass(frozen=True)
class Pattern:
    """Repeated moves of one type."""

    claim: str
    moves: list[Move]
    more: int
    """How many further moves it counts."""
    fresh: list[str]
    """The ids of its moves that this brief reports, whose headlines it need not repeat."""


@dataclass(frozen=True)
class Question:
    """A story that is still open, such as a rumour."""

    question: str
    move: Move


@dataclass(frozen=True)
class Gap:
    """One cause that kept competitors from being checked in full."""

    who: str
    cause: str


@dataclass(frozen=True)
class Share:
    """How many competitors have one status."""

    status: str
    """A competitor's status, or "uncovered"."""
    label: str
    count: int


@dataclass(frozen=True)
class About:
    """The report as a whole."""

    kind: str
    audience: str
    company: str
    as_of: dt.date
    start: dt.date
    end: dt.date
    span: str
    """Such as "9–15 March 2026"."""
    researcher: str
    sources: list[str]
    competitors: int
    moves: int
    caught_up: int
    """How many competitors had missed days caught up."""
    coverage: str
    """Such as "9 with news, 3 quiet"."""
    shares: list[Share]
    cost: str
    base: str
    """The address of the report's folder."""
    index: str
    """The address of the list of reports."""
    prices: str
    """The address of the page of prices."""
    draft: bool
    files: list[tuple[str, str]]
    """Other formats, each with its address."""
    credits: list[str]
    """What the sources' terms ask a report to say."""


@dataclass(frozen=True)
class Query:
    """An SQL query of the market export, and its result."""

    name: str
    sql: str
    columns: list[str]
    rows: list[list[str]]
    first: int
    """The first row's number."""
    cut: bool
    """Whether there are more rows."""
    slug: str


@dataclass(frozen=True)
class Reply:
    """The answer to a question."""

    question: str
    read_as: str
    """The companies and period that it was taken to be about."""
    conclusion: str
    records: list[str]
    """Prices and deals, a line each."""
    passages: list[tuple[str, Citation]]
    """Pairs of a statement and its source."""
    figures: list[Number]
    searched: list[str]
    name: str
    slug: str
    dossier: str


@dataclass(frozen=True)
class Omission:
    """Something that was withheld because it failed a check."""

    name: str
    what: str
    reason: str
    site: str
    url: str


@dataclass(frozen=True)
class Piece:
    """A stretch of a stored source that is either all quoted or not quoted at all."""

    text: str
    quoted: bool
    anchor: str
    """The id that citations link to, if a quote begins here."""


@dataclass(frozen=True)
class Source:
    """A stored source, and the moves that cite it."""

    name: str
    site: str
    url: str
    address: str
    published: dt.date | None
    internal: bool
    title: list[Piece]
    text: list[Piece]
    moves: list[Move]
    screenshots: list[str]
    """JPEG pictures, in Base64, of a page that was read in a browser."""
