"""The agent's task of answering a question, in as many hops through notes, figures and news as it takes."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import zip_longest

from pydantic import BaseModel, Field

from rivalbrief.domain.report import Answer, Note, Passage
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.research.agent.briefing import about_us
from rivalbrief.research.agent.task import RECORD_TOOLS, Citable, Listing
from rivalbrief.research.services import Services
from rivalbrief.research.state import questions_in
from rivalbrief.research.writing import WritingTask, WrittenClaim, write_from_facts
from rivalbrief.search.passages import Candidate, RivalText
from rivalbrief.text.markup import one_line
from rivalbrief.verify.evidence import Subject
from rivalbrief.verify.injection import prompt_line

MOST_SHOWN = 30  # passages in the first message
MOST_FOUND = 10  # passages from one search
MOST_POINTS = 10
RIVALS_WITH_FIGURES, FIGURES_OF_A_RIVAL = 6, 6
MOST_LISTED = 60  # names of the watchlist
OUR_NOTES = Competitor(name="Our notes")
"""Stands for the competitor of a note's line, which may be about anyone."""

Search = Callable[[Competitor | None, str], Sequence[Candidate]]
"""Finds passages for a query, on one competitor or on the whole scope."""


# The schema of the model's reply. A docstring here would be sent to the model.
class Point(BaseModel):
    passage: int
    statement: str


class Points(BaseModel):
    points: list[Point]
    figures: list[int] = Field([], description="Numbers of the figures that the answer rests on, to be shown")
    conclusion: str = ""


class QuestionTask(WritingTask[Points]):
    """Shows the agent code's passages and records for a question, and lets it look further in its scope."""

    def __init__(
        self, services: Services, budget: CompetitorBudget, scope: Sequence[Competitor], search: Search
    ) -> None:
        tools = {*RECORD_TOOLS, "search_news", "market_sql"}
        super().__init__(services, budget, "answerer", Points, scope, tools)
        self._search, self._searching = search, threading.Lock()

    def search(self, competitor: str, query: str) -> Listing:
        """Search the articles and notes on one competitor, or on all if none is named, for passages."""
        rival = self.rival(competitor) if competitor.strip() or len(self.rivals) == 1 else None
        with self._searching:
            found = self._search(rival, one_line(query))
        return Listing([self.line(fact) for fact in citable_passages(found)[:MOST_FOUND]])

    def answer(self, answer: Answer, candidates: Sequence[Candidate]) -> Answer:
        """Return the answer with the agent's checked points, figures and conclusion.

        Raises `ServiceError` and `BudgetError`.
        """
        company, records = self.services.workspace.settings.company, _records(answer)
        heading = about_us(company)
        if self.uses_agent and len(self.rivals) > 1:
            names = sorted(rival.name for rival in self.rivals[:MOST_LISTED])
            more = f" and {len(self.rivals) - MOST_LISTED} more" if self.rivals[MOST_LISTED:] else ""
            heading.append(
                f"We watch: {', '.join(names)}{more}. search_news with no competitor covers them all."
            )
        heading += [f"Days: {answer.since or 'any'} to {answer.until}", f"Question: {answer.question}", ""]
        shown = list({fact.text: fact for fact in (*records, *self._newest_figures())}.values())[:MOST_SHOWN]
        # Records and passages take turns, so that a small window has room for some of each.
        passages = citable_passages(candidates)[:MOST_SHOWN]
        facts = [fact for pair in zip_longest(passages, shown) for fact in pair if fact]
        writing = write_from_facts(
            self, heading, facts, partial(_claims, records), company, question=answer.question
        )
        points = [
            claim.item.model_copy(update={"statement": "" if claim.objection else claim.text})
            for claim in writing.claims
            if isinstance(claim.item, Passage)
        ]
        figures = {(figure.competitor, figure.metric, figure.period): figure for figure in answer.figures}
        for fact in _cited(writing.reply, writing.facts):
            if figure := fact.figure:
                key = fact.competitor, figure.metric, figure.period
                figures.setdefault(key, figure.model_copy(update={"competitor": fact.competitor}))
        changes = {"passages": tuple(points), "more": 0, "figures": tuple(figures.values())}
        answer = answer.model_copy(update=changes)
        conclusion = next((claim for claim in writing.claims if isinstance(claim.item, str)), None)
        if not (conclusion and answer.found):
            return answer
        if conclusion.objection:
            warning = f"The model's conclusion was withheld. {conclusion.objection}"
            return answer.model_copy(update={"warnings": (*answer.warnings, warning)})
        return answer.model_copy(update={"conclusion": conclusion.text})

    def number(self, fact: Citable) -> int:
        """Return a fact's number. A line that `grep` found in a note becomes a passage that can be quoted."""
        if not (fact.passage or fact.figure):
            text = RivalText.from_note(OUR_NOTES, Note(path=fact.source, text=fact.text))
            end = len(text.document.content)
            fact = replace(fact, passage=Candidate(text, (end - len(fact.text), end), text.document.title))
        return super().number(fact)

    def _newest_figures(self) -> list[Citable]:
        """Return the newest figure of each of the first rivals' metrics, with the rivals taking turns.

        They are shown whatever the question says, since code cannot tell from its words that they are needed.
        """
        market, by_rival = self.services.market, []
        if not market.files:
            return []
        for rival in self.rivals[:RIVALS_WITH_FIGURES]:
            newest: dict[str, Citable] = {}
            for figure in market.figures(rival, before=self.services.before):
                if figure.metric not in newest:
                    newest[figure.metric] = Citable.from_figure(rival.name, figure)
            by_rival.append(list(newest.values())[:FIGURES_OF_A_RIVAL])
        return [fact for turn in zip_longest(*by_rival) for fact in turn if fact]


def _records(answer: Answer) -> list[Citable]:
    """Word the figures, prices, price changes and deals that code chose for an answer, a line each."""
    lines = [f"{price.competitor}, {price.plan} plan: {price.label}" for price in answer.prices]
    for change in answer.price_changes:
        before, after = (offer.label if offer else "none" for offer in (change.before, change.after))
        lines.append(f"{change.competitor}, {change.plan} plan, {change.day}: {before} became {after}")
    lines += [record.summary(name) for name, record in answer.deals.items()]
    if answer.all_deals:  # the rivals' totals do not add up to it, since a deal may name several
        lines.append(answer.all_deals.summary("these rivals together"))
    figures = [Citable.from_figure(figure.competitor, figure) for figure in answer.figures]
    return [*figures, *map(Citable, filter(None, map(prompt_line, lines)))]


def citable_passages(candidates: Sequence[Candidate]) -> list[Citable]:
    """Word candidates for the model, each once, and without the questions in our own notes."""
    facts: dict[str, Citable] = {}
    for candidate in candidates:
        if candidate.is_note and questions_in(candidate.quote):
            continue
        labels = [candidate.competitor.name, str(candidate.document.published or "")]
        origin = "team note" if candidate.is_note else prompt_line(candidate.title)
        if origin != candidate.quote:
            labels.append(origin)
        text = f"({', '.join(filter(None, labels))}) {one_line(candidate.quote)}"
        facts.setdefault(text, Citable(text, candidate.document.url, passage=candidate))
    return list(facts.values())


def _cited(reply: Points, facts: Mapping[int, Citable]) -> list[Citable]:
    """Return the passages of the reply's points, and the figures that it lists."""
    points = [point.passage for point in reply.points if point.passage in facts][:MOST_POINTS]
    figures = [number for number in reply.figures if number in facts and facts[number].figure]
    return [facts[number] for number in dict.fromkeys([*points, *figures])]


def _claims(
    records: Sequence[Citable], reply: Points, facts: Mapping[int, Citable]
) -> Iterator[WrittenClaim[Passage | str]]:
    """Yield a claim for each point, and one for the conclusion, which may use only what the answer shows."""
    statements = {
        point.passage: one_line(point.statement) for point in reply.points if point.passage in facts
    }
    for number, statement in list(statements.items())[:MOST_POINTS]:
        if candidate := facts[number].passage:
            rival = candidate.competitor
            names = () if rival == OUR_NOTES else (rival.name, *rival.aliases)
            objection = None if statement else "The point has no statement."
            passage = candidate.passage()
            before = (
                "" if candidate.is_note else Subject(rival).text_before(candidate.document, passage.start)
            )
            yield WrittenClaim(
                passage,
                statement,
                rival.name,
                (),
                quote=passage.quote,
                before=before,
                names=names,
                objection=objection,
            )
    if conclusion := one_line(reply.conclusion):
        grounds = dict.fromkeys(fact.text for fact in (*_cited(reply, facts), *records))
        yield WrittenClaim(conclusion, conclusion, "", (), list(grounds))
