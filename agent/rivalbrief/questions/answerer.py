"""Builds the answer to a question: code chooses passages and records, then the agent may improve on them.

The agent looks further, picks its points and concludes. All that it writes is checked.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain

from rivalbrief.domain.errors import BudgetError, ServiceError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer
from rivalbrief.domain.scope import Competitor
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.questions import selection
from rivalbrief.questions.corrections import with_draft_marks, without_dropped
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.records import answer_with_records
from rivalbrief.questions.search import LIKELY, QuestionSearch
from rivalbrief.questions.task import MOST_SHOWN, QuestionTask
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
    rivals = {rival.name: rival for rival in question.named or services.competitors}
    stories, sources = with_sources(services.workspace, stories, documents)
    known = _quoted_texts(rivals.values(), stories, sources)
    if len(question.named) == 1:
        known += [RivalText(question.named[0], document) for document in documents.values()]
    search = QuestionSearch(services, question, known, budget, live)
    corrected = selection.CorrectedAmounts(stories, rivals, sources)
    if question.kind == "anything":
        candidates, passages = selection.top_stories(question, stories, rivals, sources)
    elif question.kind == "notes" and not question.specifics:
        candidates = search.note_sentences()
        passages = [candidate.passage() for candidate in candidates]
    else:
        hits = corrected.applied(without_dropped(search.hits(question), services, stories))
        candidates = selection.spread_over_rivals(hits)
        likely = [hit for hit in hits if hit.chance > LIKELY]
        passages = list(selection.by_story(question, likely, services.embedder))
    result = answer_with_records(question, passages, services, live)
    searches = {question.named: search}

    def search_again(rival: Competitor | None, query: str) -> list[Candidate]:
        named, end = (rival,) if rival else (), question.window.end
        if named not in searches:
            reported = reported_events(services, named or services.competitors, question.window)
            told = [text for text in known if text.competitor in named or not named]
            told += _quoted_texts(
                named or services.competitors, *with_sources(services.workspace, reported, sources)
            )
            searches[named] = QuestionSearch(services, replace(question, named=named), told, budget, live)
        reworded = parse_question(query, (), services.embedder, today=end, last_day=end, about=named)
        hits = searches[named].hits(replace(reworded, window=question.window))
        return selection.spread_over_rivals(corrected.applied(without_dropped(hits, services, stories)))

    if services.chat:
        leading, _ = selection.top_stories(question, stories, rivals, sources)
        shown = [*candidates[: MOST_SHOWN - MOST_STORIES], *leading[:MOST_STORIES], *candidates]
        first = [*question.named, *(candidate.competitor for candidate in shown)]
        task = QuestionTask(
            services, budget, _scope(services, first) if widens else question.named, search_again
        )
        try:
            result = task.answer(result, shown)
        except (ServiceError, BudgetError) as error:
            search.gaps.append(f"The model gave no answer, so the best passages are shown: {error}")
        candidates = [*candidates, *(fact.passage for fact in task.facts.values() if fact.passage)]
    redact = services.workspace.redact
    made = searches.values()
    changes = {
        "searched": tuple(dict.fromkeys(chain(*(search.searched() for search in made), result.searched))),
        "gaps": tuple(map(redact, dict.fromkeys(chain(result.gaps, *(search.gaps for search in made))))),
        "warnings": tuple(
            map(redact, dict.fromkeys(chain(result.warnings, *(search.warnings for search in made))))
        ),
    }
    cited = {passage.document for passage in result.passages}
    quoted = {found.document.id: found.document for found in candidates if found.document.id in cited}
    return with_draft_marks(result, stories).model_copy(update=changes), list(quoted.values())


def _quoted_texts(
    competitors: Iterable[Competitor], stories: Sequence[Event], sources: Mapping[str, Document]
) -> list[RivalText]:
    """Return the documents that the stories quote, each with its story's competitor."""
    rivals = {rival.name: rival for rival in competitors}
    return [
        RivalText(rivals[event.competitor], sources[evidence.document])
        for event in stories
        for evidence in event.quotes
    ]


def _scope(services: Services, first: Sequence[Competitor]) -> list[Competitor]:
    """Return the rivals that the agent may look into: the given ones, and then the watchlist by tier."""
    return list(dict.fromkeys([*first, *sorted(services.competitors, key=lambda rival: rival.tier)]))
