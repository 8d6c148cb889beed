"""The result of a run. `report.json` is this, serialised, and every page is rendered from it."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Literal, Self

from pydantic import Field

from rivalbrief.domain.comparison import Cell, FeatureComparison
from rivalbrief.domain.figures import Figure, OpenRoles, Price, PriceChange, QueryResult, Tally, WinLoss
from rivalbrief.domain.news import Event, Evidence, Ground, Withheld
from rivalbrief.domain.scope import Audience, Frozen, Window, slugify
from rivalbrief.domain.unwatched import MarketStory, Suggestion

REPORT_FORMAT = 1
HEADLINES_IN_SUMMARY = 3
GDELT_CREDIT = (
    "News was searched with the GDELT Project (gdeltproject.org), which is best effort and may miss stories."
)

Status = Literal["news", "quiet", "partial", "failed"]


class Arc(Frozen):
    """One story in a recap: all its events, under every rival that it concerns."""

    lead: str
    """The id of the event that heads it."""
    events: tuple[str, ...]
    """The ids of all its events, oldest first."""


class Direction(Frozen):
    """A model's view of where a rival is heading. It is labelled as interpretation."""

    competitor: str
    """The competitor's name."""
    text: str
    """The model's view."""
    events: tuple[str, ...]
    """The ids of the events that it rests on."""


class DealReview(Frozen):
    """The totals of the deals that we won and lost in a recap's period, and in the quarters up to its end."""

    total: WinLoss
    """The period's deals against all rivals. One that names several counts once."""
    by_rival: dict[str, WinLoss]
    """The period's deals against each rival, watched or not, the one that cost us most first."""
    quarters: dict[str, Tally]
    """The deals against all rivals in each of the last four quarters, from the first that has any."""
    quarters_by_rival: dict[str, dict[str, Tally]]
    """The deals against each rival in those quarters."""
    undated: int = 0
    """How many won or lost deals have no close date, and so are in no period."""


class Recap(Frozen):
    """What a recap holds besides its competitors' events and figures."""

    period: str
    """The name of its folder: "2026-Q2", "2026-05" or "2026-04-10_2026-05-20"."""
    arcs: tuple[Arc, ...] = ()
    """The period's stories, the most important first."""
    directions: tuple[Direction, ...] = ()
    """Where each rival is heading, if a model wrote that."""
    price_changes: tuple[PriceChange, ...] = ()
    """The period's price changes."""
    priced_days: dict[str, Window] | None = None
    """For each rival whose prices are stored, the days from the first look at them to the last."""
    deals: DealReview | None = None
    """Our wins and losses. Null in an external recap, and if no deal closed in the last four quarters."""


class Tactic(Frozen):
    """A model's advice for a sales call. It is labelled as interpretation."""

    kind: Literal["win", "objection", "question"]
    """A way to win, an objection to expect, or a question to ask."""
    text: str
    """The advice, the objection or the question."""
    response: str = ""
    """What to say to an objection."""
    grounds: tuple[str, ...]
    """The sources of the facts that it rests on, as the card names them."""


class Contradiction(Frozen):
    """A statement in the team's text for a battlecard, and the fact that says otherwise."""

    statement: str
    """The team's sentence, or a table's cell after its headings."""
    fact: str
    """What the source says now."""
    url: str
    """The source's address."""
    seen: date
    """The day on which the source said it."""


class Battlecard(Frozen):
    """What a battlecard holds besides its competitor's events, figures, prices and notes."""

    self_description: Evidence | None = None
    """The rival's description of itself."""
    deals: WinLoss = WinLoss()
    """Our deals against the rival."""
    price_changes: tuple[PriceChange, ...] = ()
    """The rival's price changes."""
    tactics: tuple[Tactic, ...] = ()
    """Advice for a sales call, if a model wrote any."""
    text: str = ""
    """The team's own text for the card, in Markdown."""
    contradictions: tuple[Contradiction, ...] = ()
    """The statements of that text that newer facts contradict."""
    our_prices: tuple[Price, ...] = ()
    """Our own plans, from our pricing page."""
    cells: tuple[Cell, ...] = ()
    """The comparison of our features with the rival's."""


class Note(Frozen):
    """A passage of the team's own notes."""

    path: str
    """The file's path in the workspace."""
    text: str
    """The passage."""
    place: str = ""
    """Where in the file: "page 3", "slide 2", "under “Pricing”" or "message of 10:00 UTC"."""
    written: date | None = None
    """The date that the file or the message gives for itself."""


class Tip(Frozen):
    """What a colleague heard in the field. It is not checked, and is printed as unconfirmed."""

    id: str
    """The id by which `rivalbrief edit` refers to it."""
    text: str
    """The colleague's words, with a blank line between paragraphs."""
    sender: str = ""
    """Who sent it, if its file says."""
    received: date | None = None
    """The day on which it was sent, if its file says."""
    path: str
    """Its file's path in the workspace."""


class Passage(Frozen):
    """One point of an answer: a quote from a source, with its place."""

    statement: str = ""
    """A checked statement of the quote, if a model wrote one."""
    quote: str
    """The source's own words."""
    document: str
    """The source's id. It is stored as `evidence/<document>.json`."""
    url: str
    """The source's web address, or its path in the workspace."""
    title: str
    """The source's title."""
    published: date | None = None
    """The day on which the source was published."""
    start: int
    """Where the quote starts, in characters, within the title, a blank line and the text."""
    end: int
    """Where the quote ends, counted like `start`."""
    competitor: str = ""
    """The competitor that it is about."""
    place: str = ""
    """Where in one of the team's files, such as "slide 2"."""
    also: tuple[str, ...] = ()
    """The addresses of other articles on the same story."""
    draft: bool = False
    """Whether it tells a move of a draft that has not been sent."""


class Answer(Frozen):
    """The reply to a question."""

    question: str
    """The question as it was asked."""
    competitors: tuple[str, ...] = ()
    """The competitors that the question names. With none, it was put to the whole watchlist."""
    since: date | None = None
    """The first day of the period that the question names. Null if it names none."""
    until: date | None = None
    """The last day of that period."""
    conclusion: str = ""
    """A model's conclusion from the passages. It is labelled as interpretation."""
    passages: tuple[Passage, ...] = ()
    """The quotes that answer the question."""
    more: int = 0
    """How many further stories match."""
    figures: tuple[Figure, ...] = ()
    """The market figures that answer it."""
    prices: tuple[Price, ...] = ()
    """The prices that answer it."""
    price_changes: tuple[PriceChange, ...] = ()
    """The price changes that answer it."""
    deals: dict[str, WinLoss] = Field(default_factory=dict)
    """Our deals against each competitor, by name."""
    all_deals: WinLoss | None = None
    """Our deals against all of those, each counted once, if there are several."""
    searched: tuple[str, ...] = ()
    """What was searched, a line each."""
    gaps: tuple[str, ...] = ()
    """What should have been searched or asked, and could not be."""
    warnings: tuple[str, ...] = ()
    """What else limits the answer."""

    @property
    def found(self) -> bool:
        """Whether the answer holds any passage, figure, price or deal."""
        return any((self.passages, self.figures, self.prices, self.price_changes, self.deals))


class SetAside(Frozen):
    """An article that names a competitor and is not cited."""

    url: str
    """The article's address."""
    title: str
    """The article's title."""
    reason: str
    """Why it is not cited."""


class Muted(Frozen):
    """A checked move that is set aside, since the team does not want its kind."""

    event: Event
    """The move."""
    reason: str
    """The entry of `company.mute` that it matches, or the dropped moves that it is like."""
    drops: tuple[str, ...] = ()
    """The ids of those dropped moves."""


class Sentence(Frozen):
    """One sentence of a brief's summary."""

    text: str
    """The sentence."""
    events: tuple[str, ...] = ()
    """The ids of the events that it rests on."""
    interpretation: bool = False
    """Whether it is a model's view rather than a checked fact. It is then labelled as such."""
    grounds: tuple[Ground, ...] = ()
    """The notes and figures that an interpretation cites."""


class CompetitorReport(Frozen):
    """Everything that one run found out about one competitor."""

    name: str
    """The competitor's name, from the watchlist."""
    status: Status
    """`quiet` means that every source answered and nothing was new. `partial` and `failed` have gaps."""
    tier: int = 2
    """Its tier, from the watchlist."""
    description: str = ""
    """Its description, from the watchlist."""
    aliases: tuple[str, ...] = ()
    """Its other names, from the watchlist. Empty in an external report."""
    window: Window
    """The days covered. It starts before the report's window when missed weeks are caught up."""
    events: tuple[Event, ...] = ()
    """Its checked developments in the window."""
    figures: tuple[Figure, ...] = ()
    """Recent periods of the key metrics, newest first."""
    problems: tuple[str, ...] = ()
    """The gaps that make the status `partial` or `failed`."""
    remarks: tuple[str, ...] = ()
    """What is worth knowing about the research, but is no gap."""
    queries: tuple[QueryResult, ...] = ()
    """The SQL queries that were run on the market data, with their results."""
    history: tuple[Event, ...] = ()
    """Recent events of earlier weekly briefs, newest first."""
    history_more: int = 0
    """How many still earlier events there are."""
    notes: tuple[Note, ...] = ()
    """Passages of the team's notes about it."""
    searched: tuple[str, ...] = ()
    """Which sources were searched and for what, a line each."""
    set_aside: tuple[SetAside, ...] = ()
    """Articles that name it and are not cited."""
    set_aside_more: int = 0
    """How many more were set aside than are listed."""
    muted: tuple[Muted, ...] = ()
    """Its moves of kinds that the team muted or dropped. Empty in an external report."""
    answers: tuple[Answer, ...] = ()
    """Answers to the open questions in the team's notes."""
    highlights: tuple[Figure, ...] = ()
    """The figures that the agent chose to show beside this week's stories."""
    prices: tuple[Price, ...] = ()
    """Its plans and prices, as last seen."""
    open_roles: tuple[OpenRoles, ...] = ()
    """The size of its job board over time, oldest first."""
    uncovered: bool = False
    """Whether `quiet` tells nothing: it has no source of its own, and no recent article names it."""

    @property
    def slug(self) -> str:
        """The competitor's name as a file name and as its key in the state."""
        return slugify(self.name)

    @property
    def complete(self) -> bool:
        """Whether the competitor was checked without a gap."""
        return self.status in ("news", "quiet")


class Usage(Frozen):
    """What one run used and paid for."""

    model_calls: int = 0
    """Requests sent to the model."""
    cached_calls: int = 0
    """Replies reused from an earlier attempt, which cost nothing."""
    input_tokens: int = 0
    """Tokens sent to the model."""
    output_tokens: int = 0
    """Tokens that the model wrote."""
    cost: float | None = None
    """The model's cost in US dollars. Null where its price is unknown."""
    searches: int = 0
    """Queries put to sources, not counting those answered from the cache."""
    search_credits: int = 0
    """Credits spent on paid searches."""
    seconds: float = 0.0
    """How long the run took."""


class Report(Frozen):
    """The result of one run: a weekly brief, an on-demand report, a recap, a battlecard or a comparison."""

    format: int = REPORT_FORMAT
    """The version of this format, 1. Fields may be added within a format."""
    kind: Literal["weekly", "on-demand", "recap", "battlecard", "comparison"] = "weekly"
    """The kind of report."""
    audience: Audience = "internal"
    """Who may read it. An `external` report uses nothing internal."""
    as_of: date
    """The report's date."""
    window: Window
    """The days covered, both ends included."""
    analyst: str
    """`local`, or the model's name."""
    reader: str = ""
    """The model that read the articles, if `model.analyst` names one."""
    company: str = ""
    """Our own company's name."""
    sources: tuple[str, ...] = ()
    """The names of the sources that were searched."""
    competitors: tuple[CompetitorReport, ...]
    """What was found about each competitor."""
    top: tuple[str, ...] = ()
    """The ids of the top moves, in order."""
    summary: tuple[Sentence, ...] = ()
    """The sentences of the opening summary."""
    intro: str = ""
    """The team's own opening words, with a blank line between paragraphs. Empty in an external report."""
    tips: tuple[Tip, ...] = ()
    """Unconfirmed tips from the field. Only the team's weekly brief has any."""
    suggestions: tuple[Suggestion, ...] = ()
    """Companies that look like rivals and are not watched. Only the team's weekly brief has any."""
    market_stories: tuple[MarketStory, ...] = ()
    """Stories on our priorities that name no rival, and those that name us. Only that brief has any."""
    draft: bool = False
    """Whether it is marked as a draft, and held until `rivalbrief send`."""
    answer: Answer | None = None
    """The answer, if a question was asked."""
    recap: Recap | None = None
    """The parts that only a recap has."""
    battlecard: Battlecard | None = None
    """The parts that only a battlecard has."""
    comparison: FeatureComparison | None = None
    """The parts that only a feature comparison has."""
    withheld: tuple[Withheld, ...] = ()
    """What failed a check and was left out."""
    warnings: tuple[str, ...] = ()
    """What limits the whole brief: an old export, a broken archive line, keyword search alone."""
    usage: Usage = Usage()
    """What the run used and paid for."""
    folder: Path | None = Field(None, exclude=True)
    """Where `rivalbrief.run` published it. Not part of `report.json`."""
    undelivered: tuple[str, ...] = Field((), exclude=True)
    """The deliveries that failed in `rivalbrief.run`, each with its cause. Not part of `report.json`."""

    @property
    def events(self) -> list[Event]:
        """Every competitor's events, the most important first."""
        events = [event for competitor in self.competitors for event in competitor.events]
        return sorted(events, key=lambda event: (-event.score, event.competitor, event.id))

    @property
    def cells(self) -> tuple[Cell, ...]:
        """The cells of a comparison, or of the one on a battlecard."""
        part = self.comparison or self.battlecard
        return part.cells if part else ()

    @property
    def muted(self) -> list[Muted]:
        """Every competitor's moves of kinds that the team does not want."""
        return [move for competitor in self.competitors for move in competitor.muted]

    @property
    def events_and_muted(self) -> list[Event]:
        """Every competitor's events, and then those that were set aside as unwanted."""
        return [*self.events, *(move.event for move in self.muted)]

    @property
    def unwatched_lines(self) -> list[Suggestion | MarketStory]:
        """The suggestions and the market stories."""
        return [*self.suggestions, *self.market_stories]

    @property
    def complete(self) -> bool:
        """Whether every competitor was checked without a gap."""
        return all(competitor.complete for competitor in self.competitors)

    @property
    def is_weekly(self) -> bool:
        """Whether it is the team's own weekly brief, the only kind that is remembered, corrected and sent."""
        return self.kind == "weekly" and self.audience == "internal"

    def with_events(self, change: Callable[[Event], Event]) -> Self:
        """Return a copy of the report with `change` applied to every event."""
        competitors = tuple(
            competitor.model_copy(update={"events": tuple(map(change, competitor.events))})
            for competitor in self.competitors
        )
        return self.model_copy(update={"competitors": competitors})

    def with_cells(self, change: Callable[[Cell], Cell]) -> Self:
        """Return a copy of the report with `change` applied to every cell of its comparison."""
        name, part = ("comparison", self.comparison) if self.comparison else ("battlecard", self.battlecard)
        cells = tuple(map(change, self.cells))
        return self.model_copy(update={name: part.model_copy(update={"cells": cells})}) if part else self


def headline_summary(report: Report) -> tuple[Sentence, ...]:
    """Return the first top moves' headlines, as the summary that needs no model."""
    headlines = {event.id: event.headline for event in report.events}
    return tuple(Sentence(text=headlines[move], events=(move,)) for move in report.top[:HEADLINES_IN_SUMMARY])
