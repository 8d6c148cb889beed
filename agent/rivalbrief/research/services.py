"""Opens everything that a run's competitors share: sources, exports, notes, models and the trace."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from typing import TYPE_CHECKING, Any, Self

from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.figures import QueryResult
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.domain.state import Progress, no_progress
from rivalbrief.market import Market, open_market
from rivalbrief.models import Embedder
from rivalbrief.models.budget import CompetitorBudget, RunBudget
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.net.retry import Once
from rivalbrief.research.gate import Gate, PublicGate, team_texts, workspace_for
from rivalbrief.search.competitor import SearchServices, SourceClient
from rivalbrief.search.outgoing import QueryGate
from rivalbrief.search.ranking import Ranker
from rivalbrief.search.screen import Screen
from rivalbrief.sources.pages import Pages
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
    """A run's sources, exports, notes, prompts and budget, with the models that work on them."""

    workspace: Workspace
    competitors: Sequence[Competitor]
    before: date
    """The first day whose news and figures the run must not see."""
    audience: Audience
    gate: Gate
    """Filters what earlier runs stored. Sources, exports and notes hold only what the audience may see."""
    budget: RunBudget
    responses: ResponseCache
    sources: Sources
    client: SourceClient
    query_gate: QueryGate
    market: Market
    notes: Notes
    prompts: dict[str, Prompt]
    skills: dict[str, Prompt]
    search: SearchServices
    embedder: Embedder | None
    verifier: Verifier
    chat: "ChatModels | None"
    approver: Approver | None = None
    tools: Sequence[Any] = ()
    """The user's own LangChain tools, for the main agent."""
    agent: Once[Any] = field(default_factory=Once)
    """The agent's graph, built when a task first needs it."""

    def metered(self, budget: CompetitorBudget) -> "MeteredModel | None":
        """Return the chat model with its calls charged to this budget, or None if there is no model."""
        return self.chat.metered(budget) if self.chat else None

    def run_sql(self, sql: str, offset: int = 0) -> QueryResult:
        """Run a query on the exports, and return one page of its rows."""
        size = self.workspace.settings.research.page_size
        return self.market.query(sql, before=self.before, offset=offset, size=size)

    def with_sources(self, sources: Sequence[Source]) -> Self:
        """Return a copy of the services that searches only these sources, and bypasses the cache."""
        client = SourceClient(sources, self.workspace.settings, responses=None)
        return replace(self, search=replace(self.search, client=client))

    def warnings(self) -> list[str]:
        """Return the warnings on the whole run. They are complete only once the research is done."""
        found = [*self.market.warnings(self.before), *self.sources.warnings, *self.notes.warnings]
        return [*found, *self.model_warnings()]

    def model_warnings(self) -> list[str]:
        """Return the ranker's and the verifier's warnings."""
        return [*self.search.ranker.warnings, *self.verifier.warnings]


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
    """Open what the audience may see of a run's inputs, with its models, and close them afterwards.

    Bad prompts, skills and model settings are refused here, before anything is spent.
    """
    whole_workspace, workspace = workspace, workspace_for(audience, workspace)
    settings = workspace.settings
    prompts, skills = load_subagents(workspace), load_skills(workspace)
    with ExitStack() as stack:
        responses = stack.enter_context(closing(ResponseCache(workspace.cache)))
        sources = stack.enter_context(
            open_sources(workspace, competitors, audience=audience, progress=progress)
        )
        notes = Notes(workspace, audience, as_of or before)

        def all_team_texts() -> list[str]:
            """Load the team's words for the query gate, which must know them even in an external run."""
            all_notes = notes if audience == "internal" else Notes(whole_workspace, "internal", before)
            return team_texts(whole_workspace, all_notes, sources)

        gate = Gate() if audience == "internal" else PublicGate.open(whole_workspace, sources)
        budget = RunBudget(settings.limits)
        client = SourceClient(sources.news, settings, responses)
        query_gate = QueryGate(competitors, all_team_texts)
        market = stack.enter_context(open_market(workspace, audience, progress))
        chat = _chat_models(workspace, prompts, responses)
        embedder, problem = _embedder(workspace)
        ranker = stack.enter_context(closing(Ranker(workspace, embedder)))
        ranker.warnings += problem
        screen = Screen(embedder, competitors, keeps_doubtful=chat is not None)
        services = Services(
            workspace=workspace,
            competitors=competitors,
            before=before,
            audience=audience,
            gate=gate,
            budget=budget,
            responses=responses,
            sources=sources,
            client=client,
            query_gate=query_gate,
            market=market,
            notes=notes,
            prompts=prompts,
            skills=skills,
            search=SearchServices(client, query_gate, screen, ranker, settings.research),
            embedder=embedder,
            verifier=Verifier(workspace),
            chat=chat,
        )
        for source in sources.news:
            if isinstance(source, Pages) and chat:
                source.asker = lambda name: services.metered(budget.for_competitor(name))
        yield services


def require_news(services: Services) -> None:
    """Raise `InputError` if there is no news source, since every competitor would then seem quiet."""
    if not services.sources.news:
        raise InputError(
            f"There is no news source. Put articles in {services.workspace.news}, "
            "list feeds in the watchlist, or set TAVILY_API_KEY."
        )


@contextmanager
def span(name: str, uses_model: bool, callbacks: Sequence[Any] = ()) -> Iterator[None]:
    """Group the LangChain calls made inside into one named trace, for LangSmith or any callback handler.

    A thread needs a copy of the context. With no model there is nothing to trace, and LangChain is not
    imported.
    """
    if not uses_model:
        yield
        return
    from langchain_core.runnables import config as configs

    config = configs.merge_configs(configs.ensure_config(), {"callbacks": list(callbacks) or None})
    run = configs.get_callback_manager_for_config(config).on_chain_start(None, {}, name=name)
    token = configs.var_child_runnable_config.set(configs.patch_config(config, callbacks=run.get_child()))
    try:
        yield
    except BaseException as error:
        run.on_chain_error(error)
        raise
    else:
        run.on_chain_end({})
    finally:
        configs.var_child_runnable_config.reset(token)


def _chat_models(
    workspace: Workspace, prompts: dict[str, Prompt], responses: ResponseCache
) -> "ChatModels | None":
    """Open the chat models, or return None without importing LangChain if none is set."""
    if not workspace.settings.model.name:
        return None
    from rivalbrief.models.chat import ChatModels

    return ChatModels(workspace, prompts, responses)


def _embedder(workspace: Workspace) -> tuple[Embedder | None, list[str]]:
    """Load the embedding model, or return None with a warning that says why there is none."""
    try:
        embedder = load_embedder(workspace)
    except ServiceError as error:
        return None, [f"{KEYWORDS_ALONE}: {str(error).rstrip('.')}."]
    return embedder, [] if embedder else [f"{KEYWORDS_ALONE}, as configured."]
