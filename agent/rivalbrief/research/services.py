"""Everything that a run opens once and all its competitors share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from rivalbrief.analysts.extractive import ExtractiveAnalyst
from rivalbrief.budget import CompetitorBudget, RunBudget
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.market import Market, open_market
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.protocols import Embedder
from rivalbrief.net.once import Once
from rivalbrief.search.client import SourceClient
from rivalbrief.search.competitor import SearchServices
from rivalbrief.search.identity import Identity
from rivalbrief.search.ranking import Ranker
from rivalbrief.sources.protocol import Source
from rivalbrief.sources.registry import Sources, open_sources
from rivalbrief.store.cache import ResponseCache
from rivalbrief.store.notes import Notes
from rivalbrief.verify.findings import Verifier
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import Prompt, load_skills, load_subagents

if TYPE_CHECKING:
    from rivalbrief.models.chat import ChatModels, MeteredModel

KEYWORDS_ALONE = "Articles were searched and sorted by keywords alone"

Approver = Callable[[str], bool]
"""Is shown a plan, and says whether to carry it out."""


@dataclass
class Services:
    workspace: Workspace
    before: date
    """The first day that is invisible."""
    budget: RunBudget
    sources: Sources
    search: SearchServices
    market: Market
    notes: Notes
    embedder: Embedder | None
    verifier: Verifier
    skills: dict[str, Prompt]
    chat: "ChatModels | None"
    approver: Approver | None = None
    tools: Sequence[Any] = ()
    """The user's own LangChain tools, for the main agent."""
    agent: Once[Any] = field(default_factory=Once)
    """The agent's graph, built when a competitor first needs it."""

    @cached_property
    def extractive_analyst(self) -> ExtractiveAnalyst:
        return ExtractiveAnalyst(self.embedder)

    def metered(self, budget: CompetitorBudget) -> "MeteredModel | None":
        return self.chat.metered(budget) if self.chat else None

    def with_sources(self, sources: Sequence[Source]) -> Self:
        """The same services, searching only these sources and bypassing the cache."""
        client = SourceClient(sources, self.workspace.settings, responses=None)
        return replace(self, search=replace(self.search, client=client))

    def warnings(self) -> list[str]:
        """What limits the whole run. Complete only once the research is done."""
        parts = self.sources, self.search.ranker, self.notes, self.verifier
        return [*self.market.warnings(self.before), *(warning for part in parts for warning in part.warnings)]


@contextmanager
def open_services(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    before: date,
    *,
    as_of: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Iterator[Services]:
    """Bad prompts, skills and model settings are refused here, before anything is spent."""
    settings = workspace.settings
    prompts, skills = load_subagents(workspace), load_skills(workspace)
    with ExitStack() as stack:
        responses = stack.enter_context(closing(ResponseCache(workspace.cache)))
        chat = None
        if settings.model.name:
            from rivalbrief.models.chat import ChatModels

            chat = ChatModels(workspace, prompts, responses)
        sources = stack.enter_context(
            open_sources(workspace, competitors, audience=audience, progress=progress)
        )
        embedder, problem = _embedder(workspace)
        ranker = stack.enter_context(closing(Ranker(workspace, embedder)))
        ranker.warnings += problem
        client = SourceClient(sources.news, settings, responses)
        yield Services(
            workspace=workspace,
            before=before,
            budget=RunBudget(settings.limits),
            sources=sources,
            search=SearchServices(client, Identity(embedder, competitors), ranker, settings.research),
            market=stack.enter_context(open_market(workspace, audience, progress)),
            notes=Notes(workspace, audience, as_of or before),
            embedder=embedder,
            verifier=Verifier(workspace),
            skills=skills,
            chat=chat,
        )


def require_news(services: Services) -> None:
    """With nowhere to look, every competitor would seem quiet."""
    if not services.sources.news:
        raise InputError(
            f"There is no news source. Put articles in {services.workspace.news}, "
            "list feeds in the watchlist, or set TAVILY_API_KEY."
        )


def _embedder(workspace: Workspace) -> tuple[Embedder | None, list[str]]:
    try:
        embedder = load_embedder(workspace)
    except ServiceError as error:
        return None, [f"{KEYWORDS_ALONE}: {str(error).rstrip('.')}."]
    return embedder, [] if embedder else [f"{KEYWORDS_ALONE}, as configured."]
