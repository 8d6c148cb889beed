"""The record of one competitor's research. Every order works through it, and the brief is built from it."""

import re
import threading
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import copy_context
from functools import cached_property

from rivalbrief.domain.errors import explain
from rivalbrief.domain.figures import Figure, QueryResult
from rivalbrief.domain.news import Document, Finding, Withheld
from rivalbrief.domain.report import Answer
from rivalbrief.research.analysts.chat import ChatAnalyst, Reading
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.shortlist import Shortlist, shortlist_stories
from rivalbrief.search.competitor import CompetitorSearch
from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.verify.premise import locate, locates_any

# Finds the questions in the team's notes, or in what the agent writes to an analyst.


MOST_QUESTIONS = 8
LONGEST_QUESTION = 300
BULLET = re.compile(r"^[\s>#*_+•-]*(?:\d+[.)] )?(?:\[ \] )?")
LABEL = re.compile(r"^open questions?\b[^:]{0,30}(?::[*_ ]*|$)", re.IGNORECASE)
TICKED = re.compile(r"^\W*\[x\].*", re.IGNORECASE | re.MULTILINE)


def questions_in(text: str) -> list[str]:
    """Sentences that end in a question mark or follow the label "Open question", unless ticked off."""
    text = without_instructions(TICKED.sub("", text))
    questions, listed = [], False
    for start, end in sentence_spans(text):
        line = text[text.rfind("\n", 0, start) + 1 : end]
        bare = one_line(BULLET.sub("", text[start:end]))
        sentence = LABEL.sub("", bare).rstrip("*_")
        item = line.lstrip().startswith(("- ", "* ", "+ ", "• ")) or line.lstrip()[:1].isdigit()
        if not sentence and bare:  # a heading, so the items below it are questions
            listed = True
        elif not item:
            listed = False
        first_of_item = listed and one_line(BULLET.sub("", line)) == bare
        if " " in sentence and (sentence.endswith(("?", "？")) or first_of_item or LABEL.match(bare)):
            questions.append(sentence[:LONGEST_QUESTION])
    return list(dict.fromkeys(questions))[:MOST_QUESTIONS]


NO_RESULT = "The agent gave no valid result, so code grouped its analysts' findings."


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
        self.stories = Shortlist()
        self.findings: dict[str, list[Finding]] = {}
        """By the id of each document that was read."""
        self.failures: dict[str, str] = {}
        """Why a document could not be read, by its id."""
        self.replies: list[tuple[str, Finding]] = []
        """What analysts answered to the questions put to them. Nothing here is checked yet."""
        self.has_result = False
        """Whether the agent gave a valid result, which sets `groups`, `follows` and `highlights`."""
        self.groups: list[list[Finding]] = []
        """The findings that the agent says are one story, each with its lead first."""
        self.follows: dict[Finding, str] = {}
        """For a group's lead, the id of the remembered event that the agent says it moves on."""
        self.passed_over: set[str] = set()
        """The ids of follow-up results that the agent chose not to have read."""
        self.answers: list[Answer] = []
        """To the notes' open questions, checked."""
        self.withheld: list[Withheld] = []
        """What failed the checks on those answers."""
        self.highlights: list[Figure] = []
        self.queries: list[QueryResult] = []
        """Results that a plan asked to have shown. The agent's own SQL is never printed."""
        self.problems: list[str] = []
        self.remarks: list[str] = []
        self._readings: dict[tuple[str, str, tuple[str, ...]], Reading] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def untried(self) -> list[Document]:
        """The documents that still have to be read."""
        done = self.findings.keys() | self.failures.keys() | self.passed_over | self.stories.skipped
        return [document for document in self.search.documents.values() if document.id not in done]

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
    def figures(self) -> list[Figure]:
        """All that the exports hold on the competitor, newest first."""
        return self.services.market.figures(self.competitor, before=self.services.before)

    @cached_property
    def open_questions(self) -> list[str]:
        """What the team's notes ask about the competitor. They show our interests, so they stay internal."""
        if not self.model or self.assignment.audience == "external":
            return []
        return questions_in("\n\n".join(note.text for note in self.services.notes.about(self.competitor)))

    def shortlist(self) -> list[Document]:
        """Make the standing search and sort its results into stories. Returns the articles to read."""
        documents = self.search.shortlist()
        limit = self.settings.research.max_articles if self.model else None
        self.stories = shortlist_stories(
            self.competitor, documents, self.search.assessments, self.services.embedder, limit
        )
        return self.stories.reading

    def needs_lead(self, shortlist: Sequence[Document]) -> bool:
        """Whether an agent or a planner is worth its calls. With nothing new below tier 1, none is."""
        order, fetch = self.dials
        dig = fetch == "lazy" or (
            fetch == "both" and (self.competitor.tier == 1 or self.assignment.on_demand)
        )
        return order != "fixed" and (bool(shortlist) or dig)

    def read(self, document: Document, role: str = "chunk-analyst", asked: Sequence[str] = ()) -> Reading:
        """Have an analyst read a document, unless it has read it for the same questions. May raise."""
        questions = tuple(dict.fromkeys([*self.open_questions, *asked]))
        key = document.id, role, questions
        with self._locks[document.id]:
            if key not in self._readings:
                try:
                    reading = self._readings[key] = self._analyse(document, role, questions)
                except Exception as error:
                    cause = self.services.workspace.redact(explain(error))
                    if document.id in self.findings:
                        self.remarks.append(f"A second reading failed ({cause}): {document.url}")
                    else:
                        self.failures[document.id] = cause  # it becomes a named gap
                    raise
                earlier = self.findings.get(document.id, [])
                self.findings[document.id] = list(dict.fromkeys([*earlier, *reading.findings]))
                self.replies += reading.answers
                self.failures.pop(document.id, None)
            return self._readings[key]

    def read_all(self, documents: Sequence[Document]) -> None:
        """A failure costs one document alone, and is kept in `failures`."""
        with ThreadPoolExecutor(self.settings.limits.concurrency if self.model else 1) as pool:
            wait([pool.submit(copy_context().run, self.read, document) for document in documents])

    def is_lead(self, finding: Finding) -> bool:
        """Whether it may steer more research: it quotes its article, and says more than an order."""
        content = self.search.documents[finding.document].content
        return bool(locate(finding.quote, content) and prompt_line(finding.headline))

    def run_sql(self, sql: str, offset: int = 0) -> QueryResult:
        size = self.settings.research.page_size
        return self.services.market.query(sql, before=self.services.before, offset=offset, size=size)

    def _analyse(self, document: Document, role: str, questions: Sequence[str]) -> Reading:
        if change := document.change:
            return Reading([Finding(document=document.id, stage="completed", **change.model_dump())])
        if self.model:
            return ChatAnalyst(self.model, role).read(self.competitor, document, questions)
        return Reading(self.services.extractive_analyst.read(self.competitor, document))


def retrieved_path(document: Document) -> str:
    return f"/retrieved/{document.id}.md"
