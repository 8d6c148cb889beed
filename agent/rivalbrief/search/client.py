"""Puts one query to one source. A web search is cached, budgeted and retried here."""

from collections.abc import Sequence
from datetime import date

from pydantic import TypeAdapter

from rivalbrief.budget import CompetitorBudget
from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.breaker import Breaker
from rivalbrief.search.scope import Scope
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.cache import KEPT, ResponseCache
from rivalbrief.workspace.settings import Settings

OPEN_WINDOW_LIFETIME = 6 * 3_600  # seconds; a search that includes today soon goes out of date
DOCUMENTS = TypeAdapter(list[Document])


class SourceClient:
    def __init__(
        self, sources: Sequence[Source], settings: Settings, responses: ResponseCache | None
    ) -> None:
        self.sources = sources
        self._responses = responses
        self._breakers = {source.name: Breaker(settings.limits) for source in sources}
        self._filters = settings.research.include_domains, settings.research.exclude_domains

    def ask(self, source: Source, scope: Scope, query: str, budget: CompetitorBudget) -> tuple[Results, bool]:
        """The source's answer, and whether it was paid for earlier."""
        if not source.web_search:
            return source.search(scope.competitor, query, scope.reach), False
        parts = [self._search(source, scope.competitor, query, each, budget) for each in scope.web_parts]
        documents = [document for results, _ in parts for document in results.documents]
        gaps = [gap for results, _ in parts for gap in results.gaps]
        unreached = parts[-1][0].unreached
        return Results(documents, gaps, unreached=unreached), all(cached for _, cached in parts)

    def _search(
        self, source: Source, competitor: Competitor, query: str, window: Window, budget: CompetitorBudget
    ) -> tuple[Results, bool]:
        key = digest(
            source.name, source.address, source.credits, competitor.name, query, window, self._filters
        )
        if self._responses and (saved := self._responses.get(key)):
            return Results(DOCUMENTS.validate_json(saved)), True

        def request() -> Results:
            budget.reserve(search_credits=source.credits)
            try:
                return source.search(competitor, query, window)
            except ServiceError:
                budget.settle(search_credits=-source.credits)
                raise

        results = self._breakers[source.name].call(request, budget.wait)
        if self._responses and not (results.gaps or results.unreached):
            lifetime = OPEN_WINDOW_LIFETIME if window.end >= date.today() else KEPT
            self._responses.put(key, DOCUMENTS.dump_json(list(results.documents)).decode(), lifetime)
        return results, False
