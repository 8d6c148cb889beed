"""One competitor's dated news search: every source, then the cheapest filters first, then ranking."""

import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from rivalbrief.budget import CompetitorBudget
from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Assessment, Document
from rivalbrief.domain.report import SetAside
from rivalbrief.domain.trace import Author, Drop, Retrieval
from rivalbrief.search.client import SourceClient
from rivalbrief.search.identity import Identity
from rivalbrief.search.keywords import topic
from rivalbrief.search.ranking import Ranker
from rivalbrief.search.scope import Scope, filter_objection
from rivalbrief.sources.protocol import NewsSource
from rivalbrief.workspace.settings.research import PLACEHOLDERS, ResearchSettings

LONGEST_QUERY = 380  # Tavily refuses 400 characters


@dataclass(frozen=True)
class SearchServices:
    """What all of a run's searches share."""

    client: SourceClient
    identity: Identity
    ranker: Ranker
    settings: ResearchSettings


@dataclass
class Found:
    """The answer to one query, best first."""

    documents: list[Document] = field(default_factory=list)
    scores: dict[str, float] = field(default_factory=dict)
    drops: list[Drop] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    repeated: bool = False


class CompetitorSearch:
    """Runs queries within one scope, and keeps every document that they returned."""

    def __init__(self, search: SearchServices, scope: Scope, budget: CompetitorBudget) -> None:
        self.scope = scope
        self.documents: dict[str, Document] = {}
        self.assessments: dict[str, Assessment] = {}
        """By the id of each document that passed the filters, whether it was kept or not."""
        self.ruled_out: set[str] = set()
        """The marks of documents that are not about this company."""
        self._set_aside: dict[str, SetAside] = {}
        self._past_limit: set[str] = set()
        self.queries: list[str] = []
        self._services = search
        self._budget = budget
        self._answers: dict[frozenset[str], Found] = {}
        self._objections: dict[str, str | None] = {}
        self._first_by_url: dict[str, Document] = {}
        self._lock = threading.Lock()

    @property
    def gaps(self) -> list[str]:
        """Sources that gave no full answer to some query, unless a repeat of it succeeded."""
        return list(dict.fromkeys(gap for found in self._answers.values() for gap in found.gaps))

    @property
    def set_aside(self) -> list[SetAside]:
        """The window's articles that name the company and were not kept, likeliest first."""
        return list(self._set_aside.values())

    @property
    def surplus(self) -> set[str]:
        """The ids of documents that the shortlist had no room for, and that no later search returned."""
        return self._past_limit - self.documents.keys()

    def shortlist(self, limit: int | None = None) -> list[Document]:
        """The standing search: all that is new about the company or, past the limit, the most relevant."""
        competitor = self.scope.competitor
        fields = {name: getattr(competitor, name) for name in PLACEHOLDERS}
        queries = [template.format(**fields) for template in self._services.settings.standing_queries]
        found = {each.id: each for query in queries for each in self._run(query, "standing").documents}
        documents = list(found.values())
        if limit is not None and len(documents) > limit:
            documents = self._rank(" ".join(queries), Found(documents)).documents
            self._past_limit = {each.id for each in documents[limit:]}
            documents = documents[:limit]
        return self._keep(documents)

    def search(self, query: str, author: Author) -> Found:
        """The best results for a query in someone else's words."""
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
        self, query: str, author: Author, select: Callable[[Found], Found] = lambda found: found
    ) -> Found:
        competitor = self.scope.competitor
        if competitor.name.casefold() not in query.casefold():
            query = f"{competitor.name} {query}"
        query = " ".join(query.split())[:LONGEST_QUERY]
        key = topic(query, competitor)
        with self._lock:  # searches in one turn take turns, so that each sees what the others found
            self.queries.append(query)
            if (earlier := self._answers.get(key)) and not earlier.gaps:
                found = select(replace(earlier, repeated=True))
                results = tuple(each.id for each in found.documents)
                self._budget.steps.append(self._step(author, "cache", query, results=results, cached=True))
                return found
            whole = self._answers[key] = Found()
            steps = [self._ask(source, query, author, whole) for source in self._services.client.sources]
            found = select(whole)
            kept = {each.id for each in found.documents}
            for step in steps:
                self._budget.steps.append(
                    step.model_copy(update={"results": tuple(each for each in step.results if each in kept)})
                )
            return found

    def _ask(self, source: NewsSource, query: str, author: Author, found: Found) -> Retrieval:
        """Add one source's answer to what was found."""
        scope, started = self.scope, time.monotonic()
        window = scope.web_reach if source.web_search else scope.reach
        try:
            answer, cached = self._services.client.ask(source, scope, query, self._budget)
        except (ServiceError, BudgetError) as error:
            found.gaps.append(f"{source.name} was not searched: {error}")
            details = {"status": "failed", "error": str(error), "fault": error.fault}
            return self._step(author, source.name, query, **details)
        kept, drops = [], []
        for document in answer.documents:
            if scope.hides(document) or any(document.id == each.id for each in found.documents):
                continue
            filtered = filter_objection(document, window, self._services.settings)
            if reason := filtered or self._objection(document):
                drops.append(_drop(document, reason))
            else:
                kept.append(document.id)
                found.documents.append(document)
        found.drops += drops
        found.gaps += answer.gaps
        return self._step(
            author,
            source.name,
            query,
            status="partial" if answer.gaps else "ok" if kept else "empty",
            results=tuple(kept),
            drops=tuple(drops),
            error="; ".join(answer.gaps),
            fault=answer.fault,
            cached=cached,
            seconds=round(time.monotonic() - started, 3),
        )

    def _objection(self, document: Document) -> str | None:
        if document.id not in self._objections:
            objection = self._services.identity.objection(self.scope.competitor, document)
            first = document if objection else self._first_by_url.setdefault(document.url, document)
            if first.source != document.source and len(first.text) >= len(document.text):
                objection = f"{first.source} has the same article"
            self._objections[document.id] = objection
            self.assessments[document.id] = Assessment(
                probability=0 if objection else 1, reason=objection or ""
            )
            if objection:
                self._set_aside[document.id] = SetAside(
                    url=document.url, title=document.title, reason=objection
                )
                self.ruled_out.add(self.scope.ruled_out(document))
        return self._objections[document.id]

    def _rank(self, query: str, found: Found) -> Found:
        texts = [each.content for each in found.documents]
        scores = self._services.ranker.scores(self.scope.competitor, query, texts)
        by_id = {each.id: score for each, score in zip(found.documents, scores, strict=True)}
        ranked = sorted(found.documents, key=lambda each: (-round(by_id[each.id], 4), each.id))
        return replace(found, documents=ranked, scores=by_id)

    def _keep(self, documents: Sequence[Document]) -> list[Document]:
        self.documents |= {each.id: each for each in documents}
        return list(documents)

    def _step(self, author: Author, source: str, query: str, **details: object) -> Retrieval:
        details.setdefault("status", "ok" if details.get("results") else "empty")
        asked = {"competitor": self.scope.competitor.name, "author": author, "source": source, "query": query}
        return Retrieval.model_validate(asked | details)


def _drop(document: Document, reason: str) -> Drop:
    return Drop(url=document.url, title=document.title, reason=reason)
