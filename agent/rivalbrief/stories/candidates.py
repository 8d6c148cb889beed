"""A checked finding, with what is needed to place it in a story."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from rivalbrief.classify.features import is_own
from rivalbrief.classify.statements import (
    NewsStatement,
    StatedAmount,
    amounts_in,
    article_statement,
    dates_in,
    statement_of,
)
from rivalbrief.domain.news import Assessment, Document, Event, EventType, Evidence, Finding
from rivalbrief.domain.scope import Competitor
from rivalbrief.verify.premise import locate

ANALYSTS_SHARE = 0.67  # of a finding's weight; the rest is the fitted weight of its article
CHANGE_WEIGHTS = {"pricing": 2.8}  # of what code found by comparing two snapshots
USUAL_CHANGE = 1.8
UNASSESSED = Assessment(probability=1.0, weight=2.0)  # an article that the team's editor added


@dataclass(frozen=True, eq=False)
class StoryCandidate:
    event: Event
    """Of one finding, so it quotes one article."""
    statement: NewsStatement
    article: Document
    probability: float
    """That it is a development at all."""
    weight: float
    unread: Sequence[Document] = ()
    """Other reports of its article's story, which no analyst read."""
    details: list["StoryCandidate"] = field(default_factory=list)
    """Further sentences of its article that the analyst gave as small print. They share its fate."""

    @property
    def evidence(self) -> Evidence:
        return self.event.evidence[0]

    @property
    def is_copied(self) -> bool:
        """Whether its headline is the source's words, and not written by a model."""
        return any(
            self.event.headline in " ".join(x.split()) for x in (self.article.title, self.evidence.quote)
        )

    @cached_property
    def amounts(self) -> frozenset[StatedAmount]:
        """Those of its headline and quote."""
        return amounts_in(f"{self.event.headline}\n{self.evidence.quote}")

    @cached_property
    def later_dates(self) -> frozenset[int]:
        """The dates in its headline and quote, other than this month and its days so far."""
        today = self.event.date.month * 100 + self.event.date.day
        dates = dates_in(f"{self.event.headline}\n{self.evidence.quote}")
        return frozenset(each for each in dates if not today // 100 * 100 <= each <= today)


def candidates_of(
    competitor: Competitor,
    events: Sequence[Event],
    documents: Mapping[str, Document],
    assessments: Mapping[str, Assessment],
    unread: Mapping[str, Sequence[Document]],
) -> list[StoryCandidate]:
    """In an order that does not depend on how the articles came. An article's `unread` go with its first."""
    candidates, left = [], dict(unread)
    leads: dict[tuple[str, EventType], StoryCandidate] = {}
    for event in events:
        article = documents[event.evidence[0].document]
        assessment = assessments.get(article.id, UNASSESSED)
        candidate = _candidate(competitor, event, article, assessment, left.pop(article.id, ()))
        lead = leads.setdefault((article.id, event.type), candidate)
        if (
            lead is not candidate
            and event.weight == 1
            and event.headline.split() == candidate.evidence.quote.split()
        ):
            lead.details.append(candidate)
        else:
            candidates.append(candidate)
    return sorted(candidates, key=lambda each: (each.event.date, each.event.id))


def _candidate(
    competitor: Competitor, event: Event, article: Document, fitted: Assessment, unread: Sequence[Document]
) -> StoryCandidate:
    if event.headline in " ".join(article.title.split()) and not article.change:
        statement = article_statement(competitor, article, event.type)
    else:
        statement = event_statement(competitor, event, is_own(competitor, article))
    if article.change:
        return StoryCandidate(event, statement, article, 1.0, CHANGE_WEIGHTS.get(event.type, USUAL_CHANGE))
    weight = fitted.weight + ANALYSTS_SHARE * ((event.weight or fitted.weight) - fitted.weight)
    return StoryCandidate(event, statement, article, fitted.probability, weight, unread)


def event_of(finding: Finding, checked: Sequence[Event], article: Document) -> Event | None:
    """What the checks made of a finding, if it passed them."""
    start, end = locate(finding.quote, article.content) or (0, 0)
    for event in checked:
        quote = event.evidence[0]
        if (
            (quote.document, event.type) == (article.id, finding.type)
            and quote.start < end
            and start < quote.end
        ):
            return event
    return None


def event_statement(competitor: Competitor, event: Event, own: bool = False) -> NewsStatement:
    """What its headline and first quote say."""
    quote, url = next(((each.quote, each.url) for each in event.evidence), ("", ""))
    return statement_of(competitor, event.headline, quote, event.date, event.type, url, own)
