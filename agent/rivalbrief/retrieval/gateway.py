"""Puts one query to one source. A web search is journalled, budgeted and retried here."""

from collections.abc import Sequence
from datetime import date

from pydantic import TypeAdapter

from rivalbrief.domain.base import digest
from rivalbrief.domain.errors import ServiceError
from rivalbrief.domain.news import Document
from rivalbrief.domain.scope import Competitor, Window
from rivalbrief.net.breaker import Breaker
from rivalbrief.net.journal import KEPT, Journal
from rivalbrief.net.ledger import Account
from rivalbrief.retrieval.scope import Scope
from rivalbrief.sources.protocol import NewsSource, Results
from rivalbrief.workspace.settings import Settings

OPEN_WINDOW_LIFETIME = 6 * 3_600  # seconds; a search that includes today soon goes out of date
DOCUMENTS = TypeAdapter(list[Document])


class Gateway:
    def __init__(self, sources: Sequence[NewsSource], settings: Settings, journal: Journal | None) -> None:
        self.sources = sources
        self._journal = journal
        self._breakers = {source.name: Breaker(settings.limits) for source in sources}
        self._filters = settings.research.include_domains, settings.research.exclude_domains

    def ask(self, source: NewsSource, scope: Scope, query: str, account: Account) -> tuple[Results, bool]:
        """The source's answer, and whether it was paid for earlier."""
        if not source.web_search:
            return source.search(scope.competitor, query, scope.reach), False
        parts = [self._search(source, scope.competitor, query, each, account) for each in scope.web_parts]
        documents = [document for results, _ in parts for document in results.documents]
        gaps = [gap for results, _ in parts for gap in results.gaps]
        return Results(documents, gaps), all(cached for _, cached in parts)

    def _search(
        self, source: NewsSource, competitor: Competitor, query: str, window: Window, account: Account
    ) -> tuple[Results, bool]:
        key = digest(
            source.name, source.address, source.credits, competitor.name, query, window, self._filters
        )
        if self._journal and (saved := self._journal.get(key)):
            return Results(DOCUMENTS.validate_json(saved)), True

        def request() -> Results:
            account.reserve(search_credits=source.credits)
            try:
                return source.search(competitor, query, window)
            except ServiceError:
                account.settle(search_credits=-source.credits)
                raise

        results = self._breakers[source.name].call(request, account.wait)
        if self._journal and not results.gaps:
            lifetime = OPEN_WINDOW_LIFETIME if window.end >= date.today() else KEPT
            self._journal.put(key, DOCUMENTS.dump_json(list(results.documents)).decode(), lifetime)
        return results, False
