"""Everything that a run opens once and all its competitors share."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Self

from rivalbrief.analysts.local import LocalAnalyst
from rivalbrief.domain.errors import InputError, ServiceError
from rivalbrief.domain.progress import Progress, no_progress
from rivalbrief.domain.scope import Audience, Competitor
from rivalbrief.models.embeddings import load_embedder
from rivalbrief.models.protocols import Embedder
from rivalbrief.net.journal import Journal
from rivalbrief.net.ledger import Account, Ledger
from rivalbrief.retrieval.gateway import Gateway
from rivalbrief.retrieval.identity import Identity
from rivalbrief.retrieval.ranking import Ranker
from rivalbrief.retrieval.search import Retriever
from rivalbrief.sources.market import Market, open_market
from rivalbrief.sources.notes import Notes
from rivalbrief.sources.opening import Sources, open_sources
from rivalbrief.sources.protocol import NewsSource
from rivalbrief.verify.findings import Verifier
from rivalbrief.workspace.folder import Workspace
from rivalbrief.workspace.prompts import Prompt, load_skills, load_subagents

if TYPE_CHECKING:
    from rivalbrief.models.chat import Chat, Conversation

KEYWORDS_ALONE = "Articles were searched and sorted by keywords alone"

Approver = Callable[[str], bool]
"""Is shown a plan, and says whether to carry it out."""


@dataclass
class Desk:
    workspace: Workspace
    before: date
    """The first day that is invisible."""
    ledger: Ledger
    sources: Sources
    retriever: Retriever
    market: Market
    notes: Notes
    embedder: Embedder | None
    verifier: Verifier
    skills: dict[str, Prompt]
    chat: "Chat | None"
    approver: Approver | None = None

    @cached_property
    def local_analyst(self) -> LocalAnalyst:
        return LocalAnalyst(self.embedder)

    def conversation(self, account: Account) -> "Conversation | None":
        return self.chat.conversation(account) if self.chat else None

    def with_sources(self, sources: Sequence[NewsSource]) -> Self:
        """The same desk, searching only these sources and bypassing the journal."""
        gateway = Gateway(sources, self.workspace.settings, journal=None)
        return replace(self, retriever=replace(self.retriever, gateway=gateway))

    def warnings(self) -> list[str]:
        """What limits the whole run. Complete only once the research is done."""
        parts = self.sources, self.retriever.ranker, self.notes, self.verifier
        return [*self.market.warnings(self.before), *(warning for part in parts for warning in part.warnings)]


@contextmanager
def open_desk(
    workspace: Workspace,
    competitors: Sequence[Competitor],
    before: date,
    *,
    as_of: date | None = None,
    audience: Audience = "internal",
    progress: Progress = no_progress,
) -> Iterator[Desk]:
    """Bad prompts, skills and model settings are refused here, before anything is spent."""
    settings = workspace.settings
    prompts, skills = load_subagents(workspace), load_skills(workspace)
    with ExitStack() as stack:
        journal = stack.enter_context(closing(Journal(workspace.cache)))
        chat = None
        if settings.model.name:
            from rivalbrief.models.chat import Chat

            chat = Chat(workspace, prompts, journal)
        sources = stack.enter_context(
            open_sources(workspace, competitors, audience=audience, progress=progress)
        )
        embedder, problem = _embedder(workspace)
        ranker = stack.enter_context(closing(Ranker(workspace, embedder)))
        ranker.warnings += problem
        gateway = Gateway(sources.news, settings, journal)
        yield Desk(
            workspace=workspace,
            before=before,
            ledger=Ledger(settings.limits),
            sources=sources,
            retriever=Retriever(gateway, Identity(embedder, competitors), ranker, settings.research),
            market=stack.enter_context(open_market(workspace, audience, progress)),
            notes=Notes(workspace, audience, as_of or before),
            embedder=embedder,
            verifier=Verifier(workspace),
            skills=skills,
            chat=chat,
        )


def require_news(desk: Desk) -> None:
    """With nowhere to look, every competitor would seem quiet."""
    if not desk.sources.news:
        raise InputError(
            f"There is no news source. Put articles in {desk.workspace.news}, list feeds in the watchlist, "
            "or set TAVILY_API_KEY."
        )


def _embedder(workspace: Workspace) -> tuple[Embedder | None, list[str]]:
    try:
        embedder = load_embedder(workspace)
    except ServiceError as error:
        return None, [f"{KEYWORDS_ALONE}: {str(error).rstrip('.')}."]
    return embedder, [] if embedder else [f"{KEYWORDS_ALONE}, as configured."]
