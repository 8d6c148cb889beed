"""Builds the answer to a question: code chooses passages and records, then the agent may improve on them.

The agent looks further, picks its points and concludes. All that it writes is checked.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.questions import selection
from rivalbrief.questions.corrections import with_draft_marks, without_dropped
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.records import answer_with_records
from rivalbrief.questions.search import LIKELY, Hit, QuestionSearch
from rivalbrief.questions.task import MOST_SHOWN, OUR_NOTES, QuestionTask
from rivalbrief.research.reported import reported_events, with_sources
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState
from rivalbrief.search.passages import Candidate, RivalText

MOST_STORIES = 8  # reported ones, which the agent is shown whatever the question's words


def answer_question(state: ResearchState, events: Sequence[Event] = ()) -> tuple[Answer, list[Document]]:
    """Answer the question of `run --question` from the events that its research found, and earlier ones.

    Returns the answer and the documents that it quotes. Its gaps and warnings are added to `state`.
    """
    services, assignment, competitor = state.services, state.assignment, state.competitor
    end = assignment.window.end
    question = parse_question(
        assignment.question,
        (),
        services.embedder,
        today=end if end == date.today() else services.before,
        last_day=end,
        since=assignment.since,
        about=[competitor],
    )
    reported = reported_events(services, [competitor], question.window)
    cited = {evidence.document for event in events for evidence in event.quotes}
    stories = [*events, *(event for event in reported if event.evidence[0].document not in cited)]
    # The dossier's own research has searched its days already.
    reaches_further_back = question.dated and question.window.start < assignment.window.start
    live = question.kind == "results" or reaches_further_back
    result, quoted = answer(
        services, question, stories, state.search.documents, state.budget, live, widens=False
    )
    state.problems += result.gaps
    state.remarks += result.warnings
    return result, quoted


def answer(
    services: Services,
    question: ParsedQuestion,
    stories: Sequence[Event],
    documents: Mapping[str, Document],
    budget: CompetitorBudget,
    live: bool,
    widens: bool = True,
) -> tuple[Answer, list[Document]]:
    """Return the answer to a question, and the documents that it quotes.

    `stories` and `documents` are what is already known. `live` lets it search more than what is stored.
    `widens` lets the agent look beyond the companies that the question names.
    """
    asked = _Material(services, question, stories, documents, budget, live)
    leading, passages = selection.top_stories(question, asked.stories, asked.rivals, asked.sources)
    if question.kind == "anything":
        candidates = leading
    elif question.kind == "notes" and not question.specifics:
        candidates = asked.search.note_sentences()
        passages = [candidate.passage() for candidate in candidates]
    else:
        hits = asked.hits(question)
        candidates = selection.spread_over_rivals(hits)
        likely = [hit for hit in hits if hit.chance > LIKELY]
        passages = list(selection.by_story(question, likely, services.embedder))
    result = answer_with_records(question, passages, services, live)
    materials = {question.named: asked}

    def search_again(rival: Competitor | None, query: str) -> list[Candidate]:
        named, end = (rival,) if rival else (), question.window.end
        if named not in materials:
            reported = reported_events(services, named or services.competitors, question.window)
            materials[named] = _Material(services, replace(question, named=named), reported, {}, budget, live)
        reworded = parse_question(query, (), services.embedder, today=end, last_day=end, about=named)
        return selection.spread_over_rivals(materials[named].hits(replace(reworded, window=question.window)))

    if services.chat:
        if question.kind != "anything":
            leading = [lead for lead in leading if not asked.search.articles.is_outdated(lead.text)]
        shown = [*candidates[: MOST_SHOWN - MOST_STORIES], *leading[:MOST_STORIES], *candidates]
        first = [*question.named, *(candidate.competitor for candidate in shown)]
        scope = _scope(services, first) if widens else question.named
        task = QuestionTask(services, budget, scope, search_again)
        try:
            result = task.answer(result, shown)
        except (ServiceError, BudgetError) as error:
            asked.search.gaps.append(f"The model gave no answer, so the best passages are shown: {error}")
        candidates = [*candidates, *(fact.passage for fact in task.facts.values() if fact.passage)]
    searched: list[str] = []
    gaps, warnings = list(result.gaps), list(result.warnings)
    for material in materials.values():
        searched += material.search.searched()
        gaps += material.search.gaps
        warnings += material.search.warnings
    grepped = (found.document.url for found in candidates if found.competitor == OUR_NOTES)
    searched += [path for path in grepped if path and not any(path in line for line in searched)]
    changes = {
        "searched": tuple(dict.fromkeys([*searched, *result.searched])),
        "gaps": tuple(map(services.workspace.redact, dict.fromkeys(gaps))),
        "warnings": tuple(map(services.workspace.redact, dict.fromkeys(warnings))),
    }
    cited = {passage.document for passage in result.passages}
    quoted = {found.document.id: found.document for found in candidates if found.document.id in cited}
    result = with_draft_marks(
        result, [event for material in materials.values() for event in material.stories]
    )
    return result.model_copy(update=changes), list(quoted.values())


class _Material:
    """The stories, articles and notes on a question's companies, with the team's corrections applied."""

    def __init__(
        self,
        services: Services,
        question: ParsedQuestion,
        stories: Sequence[Event],
        documents: Mapping[str, Document],
        budget: CompetitorBudget,
        live: bool,
    ) -> None:
        self.rivals = {rival.name: rival for rival in question.named or services.competitors}
        self.stories, self.sources = with_sources(services.workspace, stories, documents)
        known = [
            RivalText(self.rivals[event.competitor], self.sources[evidence.document])
            for event in sorted(self.stories, key=lambda event: event.brief or date.max)  # as they were read
            for evidence in event.quotes
        ]
        if len(question.named) == 1:
            known += [RivalText(question.named[0], document) for document in documents.values()]
        self.search = QuestionSearch(services, question, known, budget, live)
        self._services = services
        self._corrected = selection.CorrectedAmounts(self.stories, self.rivals, self.sources)

    def hits(self, question: ParsedQuestion) -> list[Hit]:
        """Search for one wording, and return the hits without dropped moves or corrected amounts."""
        hits = without_dropped(self.search.hits(question), self._services, self.stories)
        return self._corrected.applied(hits)


def _scope(services: Services, first: Sequence[Competitor]) -> list[Competitor]:
    """Return the rivals that the agent may look into: the given ones, and then the watchlist by tier."""
    return list(dict.fromkeys([*first, *sorted(services.competitors, key=lambda rival: rival.tier)]))
