"""The record of one competitor's research. Every order works through it, and the brief is built from it."""

import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from rivalbrief.analysts.chat import ChatAnalyst, describe
from rivalbrief.analysts.protocol import Analyst
from rivalbrief.domain.errors import explain
from rivalbrief.domain.market import QueryResult
from rivalbrief.domain.news import Document, Finding
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.search.competitor import CompetitorSearch
from rivalbrief.verify.injection import prompt_line
from rivalbrief.verify.quotes import locate, locates_any


class ResearchState:
    def __init__(self, services: Services, assignment: Assignment) -> None:
        self.services = services
        self.assignment = assignment
        self.competitor = assignment.competitor
        self.settings = services.workspace.settings
        self.dials = self.settings.dials(self.competitor.tier)
        self.budget = services.budget.for_competitor(self.competitor.name)
        self.model = services.metered(self.budget)
        self.search = CompetitorSearch(
            services.search, assignment.scope(self.settings.research.late_days), self.budget
        )
        self.findings: dict[str, list[Finding]] = {}
        """By the id of each document that was read."""
        self.failures: dict[str, str] = {}
        """Why a document could not be read, by its id."""
        self.queries: list[QueryResult] = []
        self.problems: list[str] = []
        self.remarks: list[str] = []
        self._reading: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def untried(self) -> list[Document]:
        tried = self.findings.keys() | self.failures.keys()
        return [document for document in self.search.documents.values() if document.id not in tried]

    @property
    def understood(self) -> set[str]:
        """The ids of documents that were read, except those that the analyst only misquoted."""
        documents = self.search.documents
        return {
            name
            for name, findings in self.findings.items()
            if not findings or locates_any((each.quote for each in findings), documents[name].content)
        }

    @cached_property
    def has_figures(self) -> bool:
        return bool(self.services.market.figures(self.competitor, before=self.services.before))

    def shortlist(self) -> list[Document]:
        return self.search.shortlist(self.settings.research.max_articles if self.model else None)

    def needs_lead(self, shortlist: Sequence[Document]) -> bool:
        """Whether an agent or a planner is worth its calls. With nothing new below tier 1, none is."""
        order, fetch = self.dials
        dig = fetch == "lazy" or (
            fetch == "both" and (self.competitor.tier == 1 or self.assignment.on_demand)
        )
        return order != "fixed" and (bool(shortlist) or dig)

    def read(self, document: Document, role: str = "chunk-analyst") -> list[Finding]:
        """Have an analyst read a document, once. A failure costs this document alone."""
        with self._reading[document.id]:
            if document.id not in self.findings:
                try:
                    self.findings[document.id] = self._analyse(document, role)
                    self.failures.pop(document.id, None)
                except Exception as error:  # it becomes a named gap
                    self.failures[document.id] = explain(error)
            return self.findings.get(document.id, [])

    def read_all(self, documents: Sequence[Document]) -> None:
        with ThreadPoolExecutor(self.settings.limits.concurrency if self.model else 1) as pool:
            list(pool.map(self.read, documents))

    def leads(self, document: Document) -> list[Finding]:
        """A document's findings as far as they may steer more research: grounded, short and harmless."""
        return [
            finding.model_copy(update={"headline": headline})
            for finding in self.findings.get(document.id, [])
            if locate(finding.quote, document.content) and (headline := prompt_line(finding.headline))
        ]

    def run_sql(self, sql: str, offset: int = 0) -> QueryResult:
        """Query the market export, and record the result for the brief."""
        size = self.settings.research.page_size
        result = self.services.market.query(sql, before=self.services.before, offset=offset, size=size)
        if result not in self.queries:
            self.queries.append(result)
        return result

    def briefing(self, shortlist: Sequence[Document]) -> str:
        """What a main agent or a planner is told at the start: pointers, never an article's body."""
        lines = [f"Competitor: {describe(self.competitor)}", f"Window: {self.assignment.window}"]
        if self.assignment.question:
            lines.append(f"The user asks: {self.assignment.question}")
        if self.dials.fetch == "lazy":
            lines.append("Nothing has been searched yet, so begin with a search.")
        else:
            lines += [f"A general search found{':' if shortlist else ' nothing.'}", *map(pointer, shortlist)]
        return "\n".join(lines)

    def _analyse(self, document: Document, role: str) -> list[Finding]:
        if change := document.change:
            return [Finding(document=document.id, stage="completed", **change.model_dump())]
        analyst: Analyst = ChatAnalyst(self.model, role) if self.model else self.services.extractive_analyst
        return analyst.read(self.competitor, document)


def retrieved_path(document: Document) -> str:
    return f"/retrieved/{document.id}.md"


def pointer(document: Document) -> str:
    return f"{retrieved_path(document)} {document.published} {prompt_line(document.title)}"
