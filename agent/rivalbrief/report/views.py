"""What templates are given: plain, frozen data. `docs/templates.md` lists every field."""

import datetime as dt
from dataclasses import dataclass

from rivalbrief.report.charts import Trend


@dataclass(frozen=True)
class Citation:
    site: str
    title: str
    published: dt.date | None
    quote: str
    url: str
    address: str
    stored: str
    internal: bool


@dataclass(frozen=True)
class Before:
    label: str
    date: dt.date
    headline: str
    source: Citation | None
    id: str
    address: str


@dataclass(frozen=True)
class Detail:
    headline: str
    flags: list[str]
    date: dt.date
    source: Citation


@dataclass(frozen=True)
class Party:
    competitor: str
    name: str
    dossier: str


@dataclass(frozen=True)
class Move:
    id: str
    competitor: str
    name: str
    slug: str
    dossier: str
    tier: int
    type: str
    label: str
    stage: str
    novelty: str
    flags: list[str]
    date: dt.date
    headline: str
    quote: str
    source: Citation
    sources: list[Citation]
    before: Before | None
    so_what: str
    action: str
    checks: list[str]
    story: str
    address: str
    facts: list[Detail]
    others: list[Party]
    priorities: list[str]
    outlets: int
    corrected: Before | None


@dataclass(frozen=True)
class Statement:
    text: str
    interpretation: bool
    moves: list[Move]


@dataclass(frozen=True)
class Number:
    name: str
    dossier: str
    metric: str
    period: str
    value: float
    currency: str
    amount: str
    change: str
    source: str
    stale: bool
    conflicts: list[str]
    trend: Trend | None
    slug: str
    derived: bool


@dataclass(frozen=True)
class PlanPrice:
    name: str
    dossier: str
    plan: str
    price: str
    terms: str
    change: str
    seen: dt.date
    site: str
    url: str


@dataclass(frozen=True)
class Aside:
    title: str
    site: str
    url: str
    reason: str


@dataclass(frozen=True)
class Rival:
    name: str
    slug: str
    dossier: str
    description: str
    tier: int
    status: str
    verdict: str
    span: str
    moves: int
    last: Move | None
    revenue: Number | None
    problems: list[str]
    remarks: list[str]


@dataclass(frozen=True)
class Pattern:
    claim: str
    moves: list[Move]
    more: int


@dataclass(frozen=True)
class Question:
    question: str
    move: Move


@dataclass(frozen=True)
class Share:
    status: str
    label: str
    count: int


@dataclass(frozen=True)
class About:
    kind: str
    audience: str
    company: str
    as_of: dt.date
    start: dt.date
    end: dt.date
    span: str
    researcher: str
    sources: list[str]
    competitors: int
    moves: int
    caught_up: int
    coverage: str
    shares: list[Share]
    cost: str
    base: str
    index: str
    prices: str
    draft: bool
    files: list[tuple[str, str]]


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    columns: list[str]
    rows: list[list[str]]
    first: int
    cut: bool
    slug: str


@dataclass(frozen=True)
class Reply:
    question: str
    read_as: str
    conclusion: str
    records: list[str]
    passages: list[tuple[str, Citation]]
    figures: list[Number]
    searched: list[str]
    name: str
    slug: str
    dossier: str


@dataclass(frozen=True)
class Omission:
    name: str
    what: str
    reason: str
    site: str
    url: str


@dataclass(frozen=True)
class Piece:
    text: str
    quoted: bool
    anchor: str


@dataclass(frozen=True)
class Source:
    name: str
    site: str
    url: str
    address: str
    published: dt.date | None
    internal: bool
    title: list[Piece]
    text: list[Piece]
    moves: list[Move]
