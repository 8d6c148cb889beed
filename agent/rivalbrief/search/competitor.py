"""One competitor's dated news search: ask every source, apply the cheapest filters first, then rank."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import NamedTuple

from pydantic import TypeAdapter

from rivalbrief.domain.errors import ServiceError, explain
from rivalbrief.domain.news import Document
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.scope import Competitor, Window, digest
from rivalbrief.domain.state import Author, Drop, Retrieval
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.net.retry import Breaker
from rivalbrief.net.secrets import without_secrets
from rivalbrief.search.outgoing import QueryGate, WebQuery, web_query
from rivalbrief.search.ranking import Ranker, topic
from rivalbrief.search.scope import Scope, filter_objection
from rivalbrief.search.screen import Screen, Triage
from rivalbrief.sources.protocol import Results, Source
from rivalbrief.store.cache import KEPT, ResponseCache
from rivalbrief.workspace.settings.research import PLACEHOLDERS, ResearchSettings
from rivalbrief.workspace.settings.schema import Settings

OPEN_WINDOW_LIFETIME = 6 * 3_600  # seconds; a search that includes today soon goes out of date
DOCUMENTS = TypeAdapter(list[Document])


class SourceClient:
    """Sends queries to sources. A web search is cached, budgeted and retried here.

    It sends only a `WebQuery`, and returns only what the scope's audience may see.
    """

    def __init__(
        self, sources: Sequence[Source], settings: Settings, responses: ResponseCache | None
    ) -> None:
        self.sources = sources
        self._responses = responses
        self._breakers = {source.name: Breaker(settings.limits) for source in sources}
        self._filters = settings.research.include_domains, settings.research.exclude_domains

    def ask(
        self, source: Source, scope: Scope, query: WebQuery, budget: CompetitorBudget
    ) -> tuple[Results, bool]:
        """Return one source's results that the audience may see, and whether they came from the cache."""
        results, cached = self._results(source, scope, query, budget)
        documents = [
            _without_secrets(document)
            for document in results.documents
            if document.is_public or scope.audience == "internal"
        ]
        return replace(results, documents=documents), cached

    def _results(
        self, source: Source, scope: Scope, query: WebQuery, budget: CompetitorBudget
    ) -> tuple[Results, bool]:
        if not source.web_search:
            return source.search(scope.competitor, query, scope.reach), False
        parts = [self._search(source, scope.competitor, query, window, budget) for window in scope.web_parts]
        documents = [document for results, _ in parts for document in results.documents]
        gaps = [gap for results, _ in parts for gap in results.gaps]
        unreached = parts[-1][0].unreached
        return Results(documents, gaps, unreached=unreached), all(cached for _, cached in parts)

    def _search(
        self, source: Source, competitor: Competitor, query: str, window: Window, budget: CompetitorBudget
    ) -> tuple[Results, bool]:
        """Search the web for one window, through the cache. Only complete results are cached."""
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


@dataclass(frozen=True)
class SearchServices:
    """The client, query gate, screen, ranker and settings that all of a run's searches share."""

    client: SourceClient
    query_gate: QueryGate
    screen: Screen
    ranker: Ranker
    settings: ResearchSettings


@dataclass
class Found:
    """The results of one query, best first, with what was dropped and which sources failed."""

    documents: list[Document] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    passages: dict[str, str] = field(default_factory=dict)
    """The part of each document that is most like the query."""
    drops: list[Drop] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    repeated: bool = False
    sent_instead: str = ""
    """What the sources were asked, if the query could not be sent as it was written."""


class _SourceAnswer(NamedTuple):
    """One source's results before screening, with the days searched and the step for the trace."""

    results: Results
    window: Window
    step: Retrieval


class CompetitorSearch:
    """Runs queries within one scope, and keeps every document that they returned."""

    def __init__(self, search: SearchServices, scope: Scope, budget: CompetitorBudget) -> None:
        self.scope = scope
        self.documents: dict[str, Document] = {}
        self.queries: list[str] = []
        self._sources = [source for source in search.client.sources if source.covers(scope.competitor)]
        self._triage = Triage(search.screen, scope.competitor)
        self.assessments = self._triage.assessments
        self._services = search
        self._budget = budget
        self._answers: dict[frozenset[str], Found] = {}
        self._unreached: dict[str, str] = {}
        self._lock = threading.Lock()

    @property
    def sources(self) -> list[str]:
        """The names of the sources that are searched for this company."""
        return [source.name for source in self._sources]

    @property
    def unreached(self) -> list[str]:
        """The reasons why no source covers these days, so that silence proves nothing. Empty if one does."""
        reasons = [self._unreached.get(name, "") for name in self.sources]
        return list(dict.fromkeys(reasons)) if all(reasons) else []

    @property
    def gaps(self) -> list[str]:
        """Messages on the sources that gave no full answer to a query, unless a repeat of it succeeded."""
        return list(dict.fromkeys(gap for found in self._answers.values() for gap in found.gaps))

    @property
    def set_aside(self) -> list[SetAside]:
        """The window's articles that name the company and were not kept, likeliest first."""
        return self._triage.set_aside(list(self.documents.values()))

    @property
    def borderline(self) -> list[Document]:
        """The refused articles that passed every veto and fell short only in relevance, likeliest first."""
        return [document for document, _ in self._triage.likeliest_first() if document.id in self.assessments]

    @property
    def ruled_out(self) -> set[str]:
        """The marks of the documents that were refused for their content, so that next week skips them."""
        return {self.scope.ruled_out(document) for document in self._triage.judged_out}

    def restore(self, document_id: str) -> Document | None:
        """Keep a borderline article after all, and return it. Return None if none has this id."""
        with self._lock:
            for document in self.borderline:
                if document.id == document_id:
                    self._triage.keep(document)
                    return self._keep([document])[0]
        return None

    def shortlist(self) -> list[Document]:
        """Run the standing queries, and return the company's new articles that pass the screen."""
        fields = {name: getattr(self.scope.competitor, name) for name in PLACEHOLDERS}
        queries = [template.format(**fields) for template in self._services.settings.standing_queries]
        found: dict[str, Document] = {}
        for query in queries:
            found |= {document.id: document for document in self._run(query, "standing").documents}
        return self._keep(list(found.values()))

    def search(self, query: str, author: Author) -> Found:
        """Run a query from a user, a plan or the agent, and keep its `research.top_k` best results."""
        settings = self._services.settings

        def best(found: Found) -> Found:
            ranked = self._rank(query, found)
            kept, drops = [], list(ranked.drops)
            for place, document in enumerate(ranked.documents):
                if (score := ranked.scores[document.id]) < settings.min_score:
                    drops.append(_drop(document, f"relevance {score:.2f} is below research.min_score"))
                elif place >= settings.top_k:
                    drops.append(_drop(document, f"not among the best {settings.top_k} (research.top_k)"))
                else:
                    kept.append(document)
            return replace(ranked, documents=self._keep(kept), drops=drops)

        return self._run(query, author, best)

    def _run(
        self, words: str, author: Author, select: Callable[[Found], Found] = lambda found: found
    ) -> Found:
        """Ask every source, screen and `select` the results, and record the steps in the trace.

        A query on the same topic as an earlier, complete one gets that one's results. Sources and the trace
        get only what may leave the machine. `select` may use all the words, since it works here.
        """
        competitor = self.scope.competitor
        with self._lock:  # searches in one turn take turns, so that each sees what the others found
            written = query = web_query(competitor, words)
            if author != "standing":  # the team wrote those for the web
                known = list(self.documents.values())
                query = self._services.query_gate.outgoing(self.scope, words, known, typed=author == "user")
            sent_instead = "" if query == written else query
            key = topic(query, competitor)
            self.queries.append(query)
            if (earlier := self._answers.get(key)) and not earlier.gaps:
                found = select(replace(earlier, repeated=not sent_instead, sent_instead=sent_instead))
                results = tuple(document.id for document in found.documents)
                self._budget.steps.append(self._step(author, "cache", query, results=results, cached=True))
                return found
            answers = [self._ask(source, query, author) for source in self._sources]
            self._answers[key], steps = self._screened(answers, follow_up=author != "standing")
            found = select(replace(self._answers[key], sent_instead=sent_instead))
            kept = {document.id for document in found.documents}
            for step in steps:
                results = tuple(document_id for document_id in step.results if document_id in kept)
                self._budget.steps.append(step.model_copy(update={"results": results}))
            return found

    def _ask(self, source: Source, query: WebQuery, author: Author) -> _SourceAnswer:
        started = time.monotonic()
        window = self.scope.web_reach if source.web_search else self.scope.reach
        try:
            results, cached = self._services.client.ask(source, self.scope, query, self._budget)
        except Exception as error:  # even a bug in an outside source is that source's gap alone
            cause, fault = explain(error), getattr(error, "fault", None)
            step = self._step(author, source.name, query, status="failed", error=cause, fault=fault)
            return _SourceAnswer(Results(gaps=[f"{source.name} was not searched: {cause}"]), window, step)
        self._unreached[source.name] = results.unreached
        step = self._step(
            author,
            source.name,
            query,
            status="partial" if results.gaps else "empty",
            error="; ".join(results.gaps),
            fault=results.fault,
            cached=cached,
            seconds=round(time.monotonic() - started, 3),
        )
        return _SourceAnswer(results, window, step)

    def _screened(self, answers: Sequence[_SourceAnswer], follow_up: bool) -> tuple[Found, list[Retrieval]]:
        """Screen all the sources' articles together. Return those kept, and a trace step for each source."""
        origins: dict[str, tuple[Document, _SourceAnswer]] = {}
        for answer in answers:
            for document in answer.results.documents:
                if not self.scope.hides(document):
                    origins.setdefault(document.id, (document, answer))
        reasons = {}
        for document, answer in origins.values():
            if reason := filter_objection(document, answer.window, self._services.settings):
                reasons[document.id] = reason
                if document.published is None or document.published in answer.window:
                    self._triage.refuse(document, f"{reason[0].upper()}{reason[1:]}.")
        eligible = [document for document, _ in origins.values() if document.id not in reasons]
        reasons |= self._triage.objections(eligible, follow_up)
        found, steps = Found(), []
        for answer in answers:
            own = [document for document, origin in origins.values() if origin is answer]
            kept = [document for document in own if document.id not in reasons]
            drops = [_drop(document, reasons[document.id]) for document in own if document.id in reasons]
            found.documents += kept
            found.drops += drops
            found.gaps += answer.results.gaps
            status = "ok" if kept and answer.step.status == "empty" else answer.step.status
            outcome = {
                "status": status,
                "results": tuple(document.id for document in kept),
                "drops": tuple(drops),
            }
            steps.append(answer.step.model_copy(update=outcome))
        return found, steps

    def _rank(self, query: str, found: Found) -> Found:
        scope = self.scope
        best = self._services.ranker.best_passages(scope.competitor, query, found.documents, scope.reach)
        scores = {
            document.id: best[document.id].score if document.id in best else 0.0
            for document in found.documents
        }
        ranked = sorted(found.documents, key=lambda document: (-round(scores[document.id], 4), document.id))
        passages = {document_id: match.passage.text for document_id, match in best.items()}
        return replace(found, documents=ranked, scores=scores, passages=passages)

    def _keep(self, documents: Sequence[Document]) -> list[Document]:
        self.documents |= {document.id: document for document in documents}
        return list(documents)

    def _step(self, author: Author, source: str, query: str, **details: object) -> Retrieval:
        details.setdefault("status", "ok" if details.get("results") else "empty")
        asked = {"competitor": self.scope.competitor.name, "author": author, "source": source, "query": query}
        return Retrieval.model_validate(asked | details)


def _without_secrets(document: Document) -> Document:
    """Return a document without keys in its address. A plugin's documents have not been cleaned yet."""
    url = without_secrets(document.url)
    return document if url == document.url else Document(**{**document.model_dump(), "url": url})


def _drop(document: Document, reason: str) -> Drop:
    return Drop(url=document.url, title=document.title, reason=reason)
