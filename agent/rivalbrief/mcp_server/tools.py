"""The server's tools. Their names, arguments and docstrings are what a client's model reads."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import date
from typing import Annotated, Generic, TypeVar

from pydantic import Field

from rivalbrief.domain.figures import Figure, Price
from rivalbrief.domain.news import Event, EventType
from rivalbrief.domain.report import Answer, Note
from rivalbrief.domain.scope import Audience, Competitor, Frozen, Window
from rivalbrief.pipeline.request import DAY, Request
from rivalbrief.pipeline.run_question import ask
from rivalbrief.research.reported import reported_events
from rivalbrief.research.services import Services, open_services
from rivalbrief.sources.pages.stored import stored_prices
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
    items: list[T]
    total: int
    next_offset: int | None
    """None on the last page."""


class Watched(Frozen):
    """A row of the watchlist, without its feeds and pages, whose addresses may hold keys."""

    name: str
    aliases: tuple[str, ...]
    domain: str
    ticker: str
    tier: int
    description: str


class Profile(Frozen):
    competitor: Watched
    events: Paged[Event]
    prices: Paged[Price]
    figures: list[Figure]
    notes: list[Note]


class WorkspaceTools:
    """Each call reads the workspace afresh, so a server that runs for weeks sees each Monday's brief."""

    def __init__(self, workspace: Workspace, audience: Audience, as_of: date | None) -> None:
        Request(as_of=as_of, audience=audience)  # refuses what cannot be meant
        self._workspace, self._audience, self._as_of = workspace, audience, as_of

    def competitors(self, tier: int | None = None, offset: Offset = 0, limit: Limit = PAGE) -> Paged[Watched]:
        """The watched competitors. Tier 1 matters most."""
        return _page(
            [_watched(each) for each in self._chosen("") if tier in (None, each.tier)], offset, limit
        )

    def events(
        self,
        competitor: Name = "",
        since: date | None = None,
        until: date | None = None,
        type: EventType | None = None,
        offset: Offset = 0,
        limit: Limit = PAGE,
    ) -> Paged[Event]:
        """The moves that weekly briefs told, newest first, with quotes. For other days, use ask."""
        window = Window(start=since or date.min, end=min(until or date.max, self._last_day))
        with self._services() as services:
            events = reported_events(services, self._chosen(competitor), window, self._audience)
        events.sort(key=lambda each: each.date, reverse=True)
        return _page([each for each in events if type in (None, each.type)], offset, limit)

    def dossier(self, competitor: Name) -> Profile:
        """One competitor at a glance: newest moves, prices, key figures, our deals and the team's notes."""
        rival = self._one(competitor)
        with self._services() as services:
            events = reported_events(
                services, [rival], Window(start=date.min, end=self._last_day), self._audience
            )
            newest = {
                each.metric: each for each in reversed(services.market.key_figures(rival, services.before))
            }
            notes = excerpts(services.notes.about(rival))
        return Profile(
            competitor=_watched(rival),
            events=_page(events, 0, DOSSIER_EVENTS),
            prices=self.prices(competitor),
            figures=list(newest.values()),
            notes=[each.model_copy(update={"text": without_instructions(each.text)}) for each in notes],
        )

    def prices(self, competitor: Name = "", offset: Offset = 0, limit: Limit = PAGE) -> Paged[Price]:
        """Plans and prices as last seen on the competitors' pricing pages, each with its earlier prices."""
        rivals = self._chosen(competitor)
        return _page(
            [price for each in rivals for price in stored_prices(self._workspace, each, self._last_day)],
            offset,
            limit,
        )

    def figures(
        self, competitor: Name, metric: str = "", period: str = "", offset: Offset = 0, limit: Limit = PAGE
    ) -> Paged[Figure]:
        """Figures from the market exports, newest first, in base units. A period is like 2025 Q4."""
        rival = self._one(competitor)
        with self._services() as services:
            found = services.market.figures(
                rival, metric=metric or None, period=period or None, before=services.before
            )
        return _page(found, offset, limit)

    def ask(self, question: str) -> Answer:
        """The passages, figures, prices and deals that answer a question. It may name rivals and days."""
        return ask(self._workspace, question, self._as_of, audience=self._audience, live=False)

    @property
    def _last_day(self) -> date:
        return self._as_of - DAY if self._as_of else date.today()

    def _services(self) -> AbstractContextManager[Services]:
        before = self._last_day + DAY
        return open_services(self._workspace, self._chosen(""), before, audience=self._audience)

    def _chosen(self, name: str) -> Sequence[Competitor]:
        return [self._one(name)] if name else self._workspace.watchlist().competitors

    def _one(self, name: str) -> Competitor:
        return self._workspace.watchlist().require(name)


def _watched(competitor: Competitor) -> Watched:
    return Watched(**competitor.model_dump(include=set(Watched.model_fields)))


def _page(items: Sequence[T], offset: int, limit: int) -> Paged[T]:
    end = offset + limit
    return Paged(
        items=list(items[offset:end]), total=len(items), next_offset=end if end < len(items) else None
    )
