"""The server's tools. Their names, arguments and docstrings are what a client's model reads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from rivalbrief.domain.figures import Figure, Price
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import Answer, Note
from rivalbrief.domain.scope import Audience, Competitor, Frozen, Window
from rivalbrief.pipeline.corrections.applying import comments_by_id
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.pipeline.run_question import ask
from rivalbrief.research.gate import corrections_for
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services
from rivalbrief.sources.pages.stored import stored_prices
from rivalbrief.store.corrections import load_corrections
from rivalbrief.store.notes import excerpts
from rivalbrief.verify.injection import without_instructions
from rivalbrief.workspace.folder import Workspace

T = TypeVar("T")
Offset = Annotated[int, Field(ge=0, description="The next_offset of the page before.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Name = Annotated[str, Field(max_length=200, description="A name, alias, ticker or domain on the watchlist.")]

PAGE = 20
DOSSIER_EVENTS = 10


class Paged(Frozen, Generic[T]):
    """One page of a longer list."""

    items: list[T]
    total: int
    next_offset: int | None
    """None on the last page."""


class Moves(Paged[Event]):
    """One page of moves. A move's `comment` is the team's opinion, and no checked fact."""

    intros: dict[date, str]
    """The team's own opening words of the briefs that reported these moves, by date."""


class Watched(Frozen):
    """A row of the watchlist, without its feeds and pages, whose addresses may hold keys."""

    name: str
    aliases: tuple[str, ...]
    domain: str
    ticker: str
    tier: int
    description: str


class Profile(Frozen):
    """One competitor's newest moves, prices, key figures and notes."""

    competitor: Watched
    events: Moves
    prices: Paged[Price]
    figures: list[Figure]
    notes: list[Note]


class WorkspaceTools:
    """The MCP tools on one workspace.

    Every call reads the workspace afresh, so a server that runs for weeks sees each Monday's brief.
    """

    def __init__(self, workspace: Workspace, audience: Audience, as_of: date | None) -> None:
        self._request = Request(as_of=as_of, audience=audience)
        self._workspace, self._audience = workspace, audience

    def competitors(self, tier: int | None = None, offset: Offset = 0, limit: Limit = PAGE) -> Paged[Watched]:
        """List the watched competitors. Tier 1 matters most."""
        return _page(
            [_watched(rival) for rival in self._competitors("") if tier in (None, rival.tier)], offset, limit
        )

    def events(
        self,
        competitor: Name = "",
        since: date | None = None,
        until: date | None = None,
        type: EventType | None = None,
        offset: Offset = 0,
        limit: Limit = PAGE,
    ) -> Moves:
        """List the moves that weekly briefs reported, newest first, with quotes. For other days, use ask."""
        window = Window(start=since or date.min, end=min(until or date.max, self._request.last_day))
        with self._services() as services:
            events = reported_events(services, self._competitors(competitor), window)
        events.sort(key=lambda event: event.date, reverse=True)
        return self._with_team_words(
            _page([event for event in events if type in (None, event.type)], offset, limit)
        )

    def dossier(self, competitor: Name) -> Profile:
        """Get one competitor's newest moves, prices and key figures, with our deals, notes and tips."""
        rival = self._competitor(competitor)
        with self._services() as services:
            events = reported_events(services, [rival], Window(start=date.min, end=self._request.last_day))
            newest = {
                figure.metric: figure
                for figure in reversed(services.market.key_figures(rival, services.before))
            }
            notes = (*excerpts(services.notes.about(rival)), *excerpts(services.notes.tips(rival)))
        return Profile(
            competitor=_watched(rival),
            events=self._with_team_words(_page(events, 0, DOSSIER_EVENTS)),
            prices=self.prices(competitor),
            figures=list(newest.values()),
            notes=[note.model_copy(update={"text": without_instructions(note.text)}) for note in notes],
        )

    def prices(self, competitor: Name = "", offset: Offset = 0, limit: Limit = PAGE) -> Paged[Price]:
        """List plans and prices as last seen on pricing pages, each with its earlier prices."""
        rivals = self._competitors(competitor)
        return _page(
            [
                price
                for rival in rivals
                for price in stored_prices(self._workspace, rival, self._request.last_day)
            ],
            offset,
            limit,
        )

    def figures(
        self, competitor: Name, metric: str = "", period: str = "", offset: Offset = 0, limit: Limit = PAGE
    ) -> Paged[Figure]:
        """List figures from the market exports, newest first, in base units. A period is like 2025 Q4."""
        rival = self._competitor(competitor)
        with self._services() as services:
            found = services.market.figures(
                rival, metric=metric or None, period=period or None, before=services.before
            )
        return _page(found, offset, limit)

    def ask(self, question: str) -> Answer:
        """Answer a question with passages, figures, prices and deals. It may name rivals and days."""
        return ask(self._workspace, question, self._request.as_of, audience=self._audience, live=False)

    def _with_team_words(self, page: Paged[Event]) -> Moves:
        """Add the comments and intros that the audience may see. The state holds neither."""
        corrections = corrections_for(self._audience, load_corrections(self._workspace.root))
        comments, briefs = comments_by_id(corrections), {event.brief for event in page.items}
        intros = {edit.brief: edit.text for edit in corrections if edit.action == "intro"}
        return Moves(
            items=[event.model_copy(update={"comment": comments.get(event.id, "")}) for event in page.items],
            total=page.total,
            next_offset=page.next_offset,
            intros={day: text for day, text in intros.items() if text and day in briefs},
        )

    @contextmanager
    def _services(self) -> Iterator[Services]:
        """Open the workspace as at the end of the last visible day, so that today's notes count too."""
        request = Request(as_of=self._request.last_day + DAY, audience=self._audience)
        with open_run(self._workspace, request, "read") as run:
            yield run.services

    def _competitors(self, name: str) -> Sequence[Competitor]:
        """Return the named competitor or, with no name, the whole watchlist."""
        return [self._competitor(name)] if name else self._workspace.watchlist().competitors

    def _competitor(self, name: str) -> Competitor:
        return self._workspace.watchlist().require(name)


def _watched(competitor: Competitor) -> Watched:
    return Watched(**competitor.model_dump(include=set(Watched.model_fields)))


def _page(items: Sequence[T], offset: int, limit: int) -> Paged[T]:
    end = offset + limit
    return Paged(
        items=list(items[offset:end]), total=len(items), next_offset=end if end < len(items) else None
    )
