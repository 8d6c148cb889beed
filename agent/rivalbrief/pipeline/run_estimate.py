"""`run --dry-run`: what a run would cost, worked out from the archive without a single request."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING

from rivalbrief.domain.state import Progress
from rivalbrief.pipeline.lifecycle import open_run
from rivalbrief.pipeline.request import Request
from rivalbrief.report.templates import Templates
from rivalbrief.research.analysts.chat import readable_text
from rivalbrief.research.services import require_news
from rivalbrief.research.state import ResearchState
from rivalbrief.workspace.folder import Workspace

if TYPE_CHECKING:
    from rivalbrief.models.chat import ChatModels

# Typical sizes in tokens, from the scripted research of `make bench`.
LEAD_CALLS = {"fixed": 0, "plan": 1, "react": 5}
LEAD_INPUT, ANALYST_INPUT, JUDGE_INPUT, OUTPUT = 1_400, 500, 400, 100
EDITING = (("editor", 3_000), ("judge", 800), ("reviewer", 3_000))  # once a run, if anything was read
LOOKING_UP = (("editor", 5_000), ("editor", 6_000))  # the further turns of the week's agent
BATTLECARD = (("battlecard", 2_000), ("battlecard", 2_500), ("reviewer", 1_500))
FOLLOW_UP_SEARCHES = 1  # for a competitor with an agent or a plan
WEEKS_SEARCHES = 2


@dataclass
class Estimate:
    """The articles, model calls and search credits that a run is expected to need."""

    competitors: int = 0
    articles: int = 0
    model_calls: int = 0
    tokens: int = 0
    dollars: float | None = 0.0
    """None if a model's price is not known."""
    search_credits: int = 0
    unseen_sources: tuple[str, ...] = ()
    """Live sources, whose articles come on top."""


def estimate(workspace: Workspace, request: Request, progress: Progress) -> Estimate:
    """Estimate what a request would cost, from the articles that the archive has for it."""
    with open_run(workspace, request, "research", progress) as run:
        plan, services = run.plan, run.services
        Templates(workspace).check()
        require_news(services)
        archive: object = services.sources.archive
        live = [source for source in services.sources.news if source is not archive]
        offline = services.with_sources([source for source in services.sources.news if source not in live])
        total = Estimate(len(plan.assignments), unseen_sources=tuple(source.name for source in live))
        for assignment in plan.assignments:
            _add_competitor(total, ResearchState(offline, assignment), sum(source.credits for source in live))
        if services.chat and total.articles:
            _add_calls(total, services.chat, EDITING)
            if workspace.settings.uses_agent:
                _add_calls(total, services.chat, LOOKING_UP)
                total.search_credits += WEEKS_SEARCHES * sum(source.credits for source in live)
        if services.chat and request.is_weekly and workspace.settings.company.profile:
            cards = sum(assignment.competitor.tier == 1 for assignment in plan.assignments)
            _add_calls(total, services.chat, BATTLECARD * cards)
    return total


def _add_competitor(total: Estimate, state: ResearchState, credits_per_search: int) -> None:
    """Add one competitor's articles, searches and model calls to the estimate."""
    documents = state.shortlist()
    lead_calls = LEAD_CALLS[state.dials.order] if state.needs_lead(documents) else 0
    searches = len(state.settings.research.standing_queries)
    if lead_calls:
        searches += FOLLOW_UP_SEARCHES
    total.articles += len(documents)
    total.search_credits += searches * credits_per_search
    if not state.model:
        return
    calls = [("main", LEAD_INPUT)] * lead_calls
    if documents:
        calls.append(("judge", JUDGE_INPUT))
    for document in documents:
        size = len(document.title) + len(readable_text(document)) + 1
        parts = ceil(size / state.model.room)
        calls += [("chunk-analyst", ANALYST_INPUT + size // 4 // parts)] * parts
    _add_calls(total, state.model.chat, calls)


def _add_calls(total: Estimate, chat: "ChatModels", calls: Sequence[tuple[str, int]]) -> None:
    """Add the tokens and price of model calls to the estimate. A call is a role and its input tokens."""
    for role, tokens in calls:
        price = chat.prices[chat.model_for(role)]
        total.model_calls += 1
        total.tokens += tokens + OUTPUT
        if price and total.dollars is not None:
            total.dollars += price.of(tokens, OUTPUT)
        else:
            total.dollars = None
