"""The chat analyst: a model call with one article inlined. It has no tools, so it can do nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pydantic import BaseModel, Field, field_validator

from rivalbrief.classify.event_type import checked_type
from rivalbrief.domain.news import MAJOR_WEIGHT, Document, EventType, Finding, Stage
from rivalbrief.domain.scope import Competitor
from rivalbrief.models import Asker
from rivalbrief.text.names import find_mentions, masked
from rivalbrief.text.sentences import sentence_spans, story_end
from rivalbrief.verify.injection import without_instructions
from rivalbrief.verify.premise import locates_any

MOST_FINDINGS = 8  # from one request
ALWAYS_READ = 4  # parts; of a longer document, only the first, the last and those that name the company


# The schema of the model's reply. A docstring here would be sent to the model.
class Development(BaseModel):
    quote: str
    headline: str
    type: EventType
    stage: Stage
    weight: float | None = None

    @field_validator("type", "stage", mode="before")
    @classmethod
    def _normalise_spelling(cls, label: object) -> object:
        return label.strip().lower().replace("rumored", "rumoured") if isinstance(label, str) else label

    @field_validator("weight")
    @classmethod
    def _clamp_weight(cls, weight: float | None) -> float | None:
        return None if weight is None else min(3.0, max(1.0, weight))


class QuotedAnswer(BaseModel):
    question: int
    quote: str
    statement: str


class Findings(BaseModel):
    findings: list[Development]


class FindingsAndAnswers(Findings):
    answers: list[QuotedAnswer] = Field(default_factory=list)


@dataclass
class Reading:
    """The findings and answers that one analyst took from one article."""

    findings: list[Finding] = field(default_factory=list)
    answers: list[tuple[str, Finding]] = field(default_factory=list)
    """Each question that the article answers, and how. An answer need not be news."""


class ChatAnalyst:
    """Has a chat model read articles, under the prompt of one analyst's role."""

    def __init__(self, asker: Asker, role: str = "chunk-analyst") -> None:
        self._asker = asker
        self._role = role

    def read(self, competitor: Competitor, document: Document, questions: Sequence[str] = ()) -> Reading:
        """Return the company's developments in one document, and the document's answers to the questions.

        A long document is read in parts. Raises if the model gives no valid reply for one of them.
        """
        heading = _heading(competitor, document, questions)
        parts = list(_parts(readable_text(document), self._asker.room - len(heading.encode())))
        names = [name.casefold() for name in (competitor.name.split()[0], *competitor.aliases)]

        def quotes_it(reply: Findings) -> bool:
            quotes = [finding.quote for finding in reply.findings]
            return not quotes or locates_any(quotes, document.content)

        schema = FindingsAndAnswers if questions else Findings  # most articles come with no question
        findings, answers = [], []
        for number, part in enumerate(parts):
            skippable = len(parts) > ALWAYS_READ and 0 < number < len(parts) - 1
            if skippable and not any(name in part.casefold() for name in names):
                continue
            reply = self._asker.ask(self._role, heading + part, schema, quotes_it)
            for development in reply.findings[:MOST_FINDINGS]:
                findings.append(Finding(document=document.id, **development.model_dump()))
            if not isinstance(reply, FindingsAndAnswers):
                continue
            for answer in reply.answers[:MOST_FINDINGS]:
                if 1 <= answer.question <= len(questions):
                    answers.append((questions[answer.question - 1], _as_finding(answer, document)))
        findings = [_with_checked_type(finding, competitor, document) for finding in findings]
        return Reading(_with_details_attached(findings, competitor), answers)


def _with_checked_type(finding: Finding, competitor: Competitor, document: Document) -> Finding:
    """Retype a finding as `other` if the fitted model finds its type implausible.

    The analyst's word alone then makes no top move of it: the fitted weight replaces a major one.
    """
    statements = (masked(text, competitor) for text in (finding.quote, document.title))
    if (kind := checked_type(finding.type, *statements)) == finding.type:
        return finding
    weight = None if (finding.weight or 0) >= MAJOR_WEIGHT else finding.weight
    return finding.model_copy(update={"type": kind, "weight": weight})


def _with_details_attached(findings: list[Finding], competitor: Competitor) -> list[Finding]:
    """Make each finding that does not name the company a detail of the last one that does."""
    attached, lead = [], None
    for finding in findings:
        if find_mentions(competitor, f"{finding.headline}\n{finding.quote}"):
            lead = finding
        elif lead:
            finding = finding.model_copy(update={"type": lead.type, "weight": 1.0})
        attached.append(finding)
    return attached


def _as_finding(answer: QuotedAnswer, document: Document) -> Finding:
    return Finding(
        document=document.id, type="other", headline=answer.statement, quote=answer.quote, weight=1
    )


def readable_text(document: Document) -> str:
    """Return a document's text without closing boilerplate, or instructions aimed at a model.

    Boilerplate is often most of a press release.
    """
    return without_instructions(document.text[: story_end(document.text)])


def describe(competitor: Competitor) -> str:
    """Describe a company in one line for a prompt: its name, aliases and description."""
    aliases = f" (also {', '.join(competitor.aliases)})" if competitor.aliases else ""
    description = f": {competitor.description}" if competitor.description else ""
    return f"{competitor.name}{aliases}{description}"[:300]


def _heading(competitor: Competitor, document: Document, questions: Sequence[str]) -> str:
    own = ", by the company itself" if document.owner == competitor.name else ""
    asked = "".join(f"Question {number}: {question}\n" for number, question in enumerate(questions, 1))
    title = without_instructions(document.title)[:300]
    return f"Company: {describe(competitor)}\n{asked}Article of {document.published}{own}:\n\n{title}\n\n"


def _parts(text: str, room: int) -> Iterator[str]:
    """Yield the text in pieces of at most `room` bytes, cut between sentences wherever there are any."""
    room = max(room, 400)
    start = end = size = 0
    if len(text.encode()) > room:
        for _, stop in sentence_spans(text):
            while end < stop:
                step = min(stop, end + room // 4)  # a character is at most four bytes
                more = len(text[end:stop].encode())
                reach, more = (stop, more) if more <= room else (step, len(text[end:step].encode()))
                if size + more > room:
                    yield text[start:end]
                    start, size = end, 0
                end, size = reach, size + more
    yield text[start : end or None]
