"""The result of a run. `report.json` is this, serialised, and every page is rendered from it."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from rivalbrief.domain.figures import Figure, OpenRoles, Price, PriceChange, QueryResult, WinLoss
from rivalbrief.domain.news import Event, Evidence, Withheld
from rivalbrief.domain.scope import Audience, Frozen, Window, slugify

# What a recap and a battlecard hold besides their competitors' events, figures, prices and notes.


class Arc(Frozen):
    """One story from its first turn to its last, under every rival that it concerns."""

    lead: str
    """The id of the event that heads it."""
    events: tuple[str, ...]
    """The ids of all its turns, oldest first."""


class Direction(Frozen):
    """A model's reading of where a rival is heading. Interpretation, and labelled as such."""

    competitor: str
    text: str
    events: tuple[str, ...]
    """The ids of the events that it rests on."""


class Recap(Frozen):
    period: str
    """The name of its folder: "2026-Q2", "2026-05" or "2026-04-10_2026-05-20"."""
    arcs: tuple[Arc, ...] = ()
    """The weightiest first."""
    directions: tuple[Direction, ...] = ()
    price_changes: tuple[PriceChange, ...] = ()


class Tactic(Frozen):
    """A model's advice for a sales call. Interpretation, and labelled as such."""

    kind: Literal["win", "objection", "question"]
    text: str
    response: str = ""
    """What to say to an objection."""
    grounds: tuple[str, ...]
    """The sources of the facts that it rests on, as the card names them."""


class Battlecard(Frozen):
    self_description: Evidence | None = None
    deals: WinLoss = WinLoss()
    price_changes: tuple[PriceChange, ...] = ()
    tactics: tuple[Tactic, ...] = ()


REPORT_FORMAT = 1

Status = Literal["news", "quiet", "partial", "failed"]


class Note(Frozen):
    """A passage of the team's own notes."""

    path: str
    text: str
    place: str = ""
    """Where in the file: "page 3", "slide 2", "under “Pricing”" or "message of 10:00 UTC"."""
    written: date | None = None
    """The day that the file or the message gives as its own."""


class Passage(Frozen):
    """Part of an answer: a source's own words, and a checked statement of them if a model wrote one."""

    statement: str = ""
    quote: str
    document: str
    url: str
    title: str
    published: date | None = None
    start: int
    end: int
    competitor: str = ""
    place: str = ""
    """Where in one of the team's files, such as "slide 2"."""
    also: tuple[str, ...] = ()
    """The addresses of other articles on the same story."""


class Answer(Frozen):
    """The reply to a question."""

    question: str
    competitors: tuple[str, ...] = ()
    """Those that the question names. With none, it was put to the whole watchlist."""
    since: date | None = None
    """The first day that it was taken to be about. None if it names no period."""
    until: date | None = None
    conclusion: str = ""
    """A model's reading of the points below. Interpretation, and labelled as such."""
    passages: tuple[Passage, ...] = ()
    more: int = 0
    """How many further stories match."""
    figures: tuple[Figure, ...] = ()
    prices: tuple[Price, ...] = ()
    price_changes: tuple[PriceChange, ...] = ()
    deals: dict[str, WinLoss] = Field(default_factory=dict)
    """Our record against each competitor, by name."""
    searched: tuple[str, ...] = ()
    gaps: tuple[str, ...] = ()
    """What should have been searched or asked, and could not be."""
    warnings: tuple[str, ...] = ()

    @property
    def found(self) -> bool:
        return any((self.passages, self.figures, self.prices, self.price_changes, self.deals))


class SetAside(Frozen):
    """An article that names a competitor and is not cited, and why."""

    url: str
    title: str
    reason: str


class Sentence(Frozen):
    """Part of a brief's summary."""

    text: str
    events: tuple[str, ...] = ()
    """The ids of the events that it rests on."""
    interpretation: bool = False
    """A model's reading rather than a checked fact, and labelled as such."""


class CompetitorReport(Frozen):
    """Everything that one run found out about one competitor."""

    name: str
    status: Status
    tier: int = 2
    description: str = ""
    window: Window
    """Starts before the report's window when missed weeks are caught up."""
    events: tuple[Event, ...] = ()
    figures: tuple[Figure, ...] = ()
    """Recent periods of the key metrics, newest first."""
    problems: tuple[str, ...] = ()
    """The gaps that make the status `partial` or `failed`."""
    remarks: tuple[str, ...] = ()
    """Worth knowing, but no gap."""
    queries: tuple[QueryResult, ...] = ()
    history: tuple[Event, ...] = ()
    """Events of earlier weekly briefs, newest first."""
    history_more: int = 0
    """How many still earlier events there are."""
    notes: tuple[Note, ...] = ()
    searched: tuple[str, ...] = ()
    """Where was looked and for what, a line each."""
    set_aside: tuple[SetAside, ...] = ()
    set_aside_more: int = 0
    """How many more were set aside than are listed."""
    answers: tuple[Answer, ...] = ()
    """To the open questions in the team's notes."""
    highlights: tuple[Figure, ...] = ()
    """The figures that the agent chose to show beside this week's stories."""
    prices: tuple[Price, ...] = ()
    open_roles: tuple[OpenRoles, ...] = ()
    """Oldest first."""

    @property
    def slug(self) -> str:
        return slugify(self.name)

    @property
    def complete(self) -> bool:
        return self.status in ("news", "quiet")


class Usage(Frozen):
    """What this run paid for. Replies reused from an earlier attempt are counted apart."""

    model_calls: int = 0
    cached_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    """The model's cost in US dollars, or None where its price is unknown."""
    searches: int = 0
    search_credits: int = 0
    seconds: float = 0.0


class Report(Frozen):
    """One brief."""

    format: int = REPORT_FORMAT
    kind: Literal["weekly", "on-demand", "recap", "battlecard"] = "weekly"
    audience: Audience = "internal"
    as_of: date
    window: Window
    analyst: str
    """`local`, or the model's name."""
    reader: str = ""
    """The model that read the articles, if `model.analyst` names one."""
    company: str = ""
    """Our own company's name."""
    sources: tuple[str, ...] = ()
    competitors: tuple[CompetitorReport, ...]
    top: tuple[str, ...] = ()
    """The ids of the top moves, in order."""
    summary: tuple[Sentence, ...] = ()
    draft: bool = False
    answer: Answer | None = None
    recap: Recap | None = None
    battlecard: Battlecard | None = None
    withheld: tuple[Withheld, ...] = ()
    warnings: tuple[str, ...] = ()
    """What limits the whole brief: an old export, a broken archive line, keyword search alone."""
    usage: Usage = Usage()
    folder: Path | None = Field(None, exclude=True)
    """Where `rivalbrief.run` published it. Not part of `report.json`."""

    @property
    def events(self) -> list[Event]:
        """Every competitor's events, the weightiest first."""
        events = [event for competitor in self.competitors for event in competitor.events]
        return sorted(events, key=lambda event: (-event.score, event.competitor, event.id))

    @property
    def complete(self) -> bool:
        """Whether every competitor was checked without a gap."""
        return all(competitor.complete for competitor in self.competitors)

    @property
    def is_weekly(self) -> bool:
        """Whether it is the team's own weekly brief, the only one that is remembered, edited and sent."""
        return self.kind == "weekly" and self.audience == "internal"

    def with_events(self, change: Callable[[Event], Event]) -> Self:
        """The same report with each event changed."""
        competitors = tuple(
            each.model_copy(update={"events": tuple(map(change, each.events))}) for each in self.competitors
        )
        return self.model_copy(update={"competitors": competitors})
