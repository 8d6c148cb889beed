"""The working state of one competitor's research. Every order fills it, and the brief is built from it."""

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
from rivalbrief.research.analysts.chat import ChatAnalyst, Reading
from rivalbrief.research.analysts.extractive import extract_findings
from rivalbrief.research.assignment import Assignment
from rivalbrief.research.services import Services
from rivalbrief.research.shortlist import Shortlist, shortlist_stories
from rivalbrief.search.competitor import CompetitorSearch
from rivalbrief.text.markup import one_line
from rivalbrief.text.sentences import sentence_spans
from rivalbrief.verify.injection import prompt_line, without_instructions
from rivalbrief.verify.premise import locate, locates_any
from rivalbrief.workspace.settings.schema import Dials

MOST_QUESTIONS = 8
LONGEST_QUESTION = 300
BULLET = re.compile(r"^[\s>#*_+•-]*(?:\d+[.)] )?(?:\[ \] )?")
LABEL = re.compile(r"^open questions?\b[^:]{0,30}(?::[*_ ]*|$)", re.IGNORECASE)
TICKED = re.compile(r"^\W*\[x\].*", re.IGNORECASE | re.MULTILINE)


NO_RESULT = "The agent gave no valid result, so code grouped its analysts' findings."


class ResearchState:
    """Holds one competitor's searches, findings and problems, and has analysts read its articles."""

    def __init__(self, services: Services, assignment: Assignment) -> None:
        self.services = services
        self.assignment = assignment
        self.competitor = assignment.competitor
        self.settings = services.workspace.settings
        self.redact = services.workspace.redact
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
        self.groups: list[list[Finding]] = []
        """The findings that the agent says are one story, each with its lead first."""
        self.follows: dict[Finding, str] = {}
        """For a group's lead, the id of the remembered event that the agent says it follows."""
        self.passed_over: set[str] = set()
        """The ids of follow-up results that the agent chose not to have read."""
        self.withheld: list[Withheld] = []
        """What failed the checks on answers and on follow-up findings."""
        self.highlights: list[Figure] = []
        self.queries: list[QueryResult] = []
        """The results of a plan's SQL, which the brief shows. The agent's own SQL is never printed."""
        self.problems: list[str] = []
        self.remarks: list[str] = []
        self._readings: dict[tuple[str, str, tuple[str, ...]], Reading] = {}
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    @cached_property
    def dials(self) -> Dials:
        """How the competitor is researched.

        Open questions, a request by name or the user's own tools earn it an agent, whatever its tier.
        """
        singled_out = self.assignment.on_demand or self.services.tools or self.open_questions
        return self.settings.dials(self.competitor.tier, bool(singled_out))

    @property
    def borderline(self) -> list[Document]:
        """The window's articles that fell just short of the screen. Older ones were offered last week."""
        start = self.assignment.window.start
        articles = self.search.borderline
        return [article for article in articles if article.published and article.published >= start]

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
            document_id
            for document_id, findings in self.findings.items()
            if not findings
            or locates_any((finding.quote for finding in findings), documents[document_id].content)
        }

    @cached_property
    def figures(self) -> list[Figure]:
        """The competitor's figures from the exports, newest first."""
        return self.services.market.figures(self.competitor, before=self.services.before)

    @cached_property
    def open_questions(self) -> list[str]:
        """The questions in the team's notes on the competitor. There are none without a model."""
        if not self.model:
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
        """Return whether an agent or a planner is worth its calls.

        With an empty shortlist, it is only if it does all the searching, or may search further for a tier-1
        competitor or a report on demand.
        """
        order, fetch = self.dials
        important = self.competitor.tier == 1 or self.assignment.on_demand
        searches_anyway = fetch == "lazy" or (fetch == "both" and important)
        return order != "fixed" and (bool(shortlist) or searches_anyway)

    def read(self, document: Document, role: str = "chunk-analyst", asked: Sequence[str] = ()) -> Reading:
        """Have an analyst read a document, record its findings, and return the reading.

        A reading for the same role and questions is reused. A failure is recorded and raised.
        """
        questions = tuple(dict.fromkeys([*self.open_questions, *asked]))
        key = document.id, role, questions
        with self._locks[document.id]:
            if key not in self._readings:
                try:
                    reading = self._readings[key] = self._analyse(document, role, questions)
                except Exception as error:
                    cause = self.redact(explain(error))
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
        """Have analysts read these documents in parallel. A failure is kept in `failures`, and not raised."""
        with ThreadPoolExecutor(self.settings.limits.concurrency if self.model else 1) as pool:
            wait([pool.submit(copy_context().run, self.read, document) for document in documents])

    def is_lead(self, finding: Finding) -> bool:
        """Return whether a finding may steer more research: it quotes its article, and is no instruction."""
        content = self.search.documents[finding.document].content
        return bool(locate(finding.quote, content) and prompt_line(finding.headline))

    def _analyse(self, document: Document, role: str, questions: Sequence[str]) -> Reading:
        if change := document.change:
            return Reading([Finding(document=document.id, stage="completed", **change.model_dump())])
        if self.model:
            return ChatAnalyst(self.model, role).read(self.competitor, document, questions)
        return Reading(extract_findings(self.competitor, document))


def questions_in(text: str) -> list[str]:
    """Return the questions in the team's notes, or in what the agent writes to an analyst.

    A question ends in a question mark or follows the label "Open question". One that is ticked off is left
    out.
    """
    text = without_instructions(TICKED.sub("", text))
    questions, under_heading = [], False
    for start, end in sentence_spans(text):
        line = text[text.rfind("\n", 0, start) + 1 : end]
        bare = one_line(BULLET.sub("", text[start:end]))
        sentence = LABEL.sub("", bare).rstrip("*_")
        is_item = line.lstrip().startswith(("- ", "* ", "+ ", "• ")) or line.lstrip()[:1].isdigit()
        if not sentence and bare:  # a heading, so the items below it are questions
            under_heading = True
        elif not is_item:
            under_heading = False
        first_of_item = under_heading and one_line(BULLET.sub("", line)) == bare
        if " " in sentence and (sentence.endswith(("?", "？")) or first_of_item or LABEL.match(bare)):
            questions.append(sentence[:LONGEST_QUESTION])
    return list(dict.fromkeys(questions))[:MOST_QUESTIONS]


def retrieved_path(document: Document) -> str:
    """Return the path under which the agent sees an article."""
    return f"/retrieved/{document.id}.md"
