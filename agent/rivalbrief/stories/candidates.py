"""Pairs each checked finding with its article and statement, ready to be placed in a story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rivalbrief.classify.features import is_own
from rivalbrief.classify.relevance import Relevance
from rivalbrief.classify.statements import (
    NewsStatement,
    StatedAmount,
    amounts_in,
    article_statement,
    dates_in,
    statement_of,
)
from rivalbrief.domain.news import Document, Event, EventType, Evidence, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.verify.premise import locate

ANALYSTS_SHARE = 0.67  # of a finding's weight; the rest is the fitted weight of its article
CHANGE_WEIGHTS = {"pricing": 2.8}  # of what code found by comparing two snapshots
USUAL_CHANGE = 1.8
UNASSESSED = Relevance(probability=1.0, weight=2.0)  # for an article that a person added


@dataclass(frozen=True, eq=False)
class StoryCandidate:
    """A checked finding, with what is needed to place it in a story."""

    event: Event
    """The event made of this one finding, so it quotes one article."""
    statement: NewsStatement
    article: Document
    probability: float
    """The probability that it is a development at all."""
    weight: float
    unread: Sequence[Document] = ()
    """Other reports of its article's story, which no analyst read."""
    may_be_minor: bool = False
    """Whether its article may be promotion or routine, by the fitted models."""
    details: list["StoryCandidate"] = field(default_factory=list)
    """Further sentences of its article that the analyst gave as details. They are kept or dropped with it."""

    @property
    def evidence(self) -> Evidence:
        """The finding's quote, with its source."""
        return self.event.evidence[0]

    @property
    def is_copied(self) -> bool:
        """Whether its headline is the source's words, and not written by a model."""
        sources = self.article.title, self.evidence.quote
        return any(self.event.headline in " ".join(text.split()) for text in sources)

    @cached_property
    def amounts(self) -> frozenset[StatedAmount]:
        """The amounts in its headline and quote."""
        return amounts_in(f"{self.event.headline}\n{self.evidence.quote}")

    @cached_property
    def later_dates(self) -> frozenset[int]:
        """The dates in its headline and quote, other than this month and its days so far."""
        today = self.event.date.month * 100 + self.event.date.day
        dates = dates_in(f"{self.event.headline}\n{self.evidence.quote}")
        return frozenset(day for day in dates if not today // 100 * 100 <= day <= today)


def candidates_of(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    assessments: Mapping[str, Relevance],
    unread: Mapping[str, Sequence[Document]],
) -> list[StoryCandidate]:
    """Build the story candidates for a competitor's checked findings, sorted by date and id.

    An article's `unread` reports go with its first finding. A minor finding that only copies a further
    sentence of an article becomes a detail of the article's first finding of that type.
    """
    candidates, left = [], dict(unread)
    leads: dict[tuple[str, EventType], StoryCandidate] = {}
    for event in events:
        article = documents[event.evidence[0].document]
        assessment = assessments.get(article.id, UNASSESSED)
        candidate = _candidate(competitor, event, article, assessment, left.pop(article.id, ()))
        lead = leads.setdefault((article.id, event.type), candidate)
        is_detail = event.weight == 1 and event.headline.split() == candidate.evidence.quote.split()
        if lead is not candidate and is_detail:
            lead.details.append(candidate)
        else:
            candidates.append(candidate)
    return sorted(candidates, key=lambda candidate: (candidate.event.date, candidate.event.id))


def _candidate(
    competitor: Competitor, event: Event, article: Document, fitted: Relevance, unread: Sequence[Document]
) -> StoryCandidate:
    if event.headline in " ".join(article.title.split()) and not article.change:
        statement = article_statement(competitor, article, event.type)
    else:
        statement = event_statement(competitor, event, is_own(competitor, article))
    if article.change:
        return StoryCandidate(event, statement, article, 1.0, CHANGE_WEIGHTS.get(event.type, USUAL_CHANGE))
    weight = fitted.weight + ANALYSTS_SHARE * ((event.weight or fitted.weight) - fitted.weight)
    return StoryCandidate(event, statement, article, fitted.probability, weight, unread, fitted.may_be_minor)


def event_of(finding: Finding, checked: Sequence[Event], article: Document) -> Event | None:
    """Return the checked event that came from a finding, or None if the finding failed the checks."""
    start, end = locate(finding.quote, article.content) or (0, 0)
    for event in checked:
        quote = event.evidence[0]
        overlaps = quote.start < end and start < quote.end
        if quote.document == article.id and event.type == finding.type and overlaps:
            return event
    return None


def event_statement(competitor: Competitor, event: Event, own: bool = False) -> NewsStatement:
    """Build a statement from an event's headline and first quote."""
    quote, url = next(((evidence.quote, evidence.url) for evidence in event.evidence), ("", ""))
    return statement_of(competitor, event.headline, quote, event.date, event.type, url, own)
