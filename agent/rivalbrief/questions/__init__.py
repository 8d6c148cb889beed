"""Answers a question from stories, articles, notes, figures, prices and deals, in the sources' own words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

from rivalbrief.domain.errors import BudgetError, InputError, ServiceError
from rivalbrief.domain.news import Document, Event
from rivalbrief.domain.report import Answer, Passage
from rivalbrief.domain.scope import Audience
from rivalbrief.models.budget import CompetitorBudget
from rivalbrief.questions import records, selection
from rivalbrief.questions.answerer import research_answer
from rivalbrief.questions.candidates import Candidate, Text, note_sentences
from rivalbrief.questions.parse import ParsedQuestion, parse_question
from rivalbrief.questions.search import QuestionSearch
from rivalbrief.research.reported import reported_events, with_sources
from rivalbrief.research.services import Services
from rivalbrief.research.state import ResearchState


def answer_question(state: ResearchState, events: Sequence[Event] = ()) -> tuple[Answer, list[Document]]:
    """For `run --question`, whose research found these events."""
    services, assignment, competitor = state.services, state.assignment, state.competitor
    end = assignment.window.end
    today = end if end == date.today() else services.before
    question = parse_question(
        assignment.question,
        (),
        services.embedder,
        today=today,
        last_day=end,
        since=assignment.since,
        about=[competitor],
    )
    told = reported_events(services, [competitor], question.window, assignment.audience)
    quoted = {each.document for event in events for each in event.quotes}
    stories = [*events, *(each for each in told if each.evidence[0].document not in quoted)]
    # The dossier's own research has searched its days already.
    live = question.kind == "results" or (question.dated and question.window.start < assignment.window.start)
    found = answer(
        services, question, assignment.audience, stories, state.search.documents, state.budget, live
    )
    state.problems += found[0].gaps
    state.remarks += found[0].warnings
    return found


def answer(
    services: Services,
    question: ParsedQuestion,
    audience: Audience,
    stories: Sequence[Event],
    documents: Mapping[str, Document],
    budget: CompetitorBudget,
    live: bool,
) -> tuple[Answer, list[Document]]:
    """The answer, and the documents that it quotes. `live` lets it search more than what is stored."""
    rivals = {each.name: each for each in question.named or services.competitors}
    stories, sources = with_sources(services.workspace.output, stories, documents)
    known = [
        Text(rivals[event.competitor], sources[each.document]) for event in stories for each in event.quotes
    ]
    known += [Text(question.named[0], each) for each in documents.values() if len(question.named) == 1]
    search = QuestionSearch(services, question, audience, known, budget, live)
    if question.kind == "anything":
        candidates, passages = selection.top_stories(question, stories, rivals, sources)
    elif question.kind == "notes" and not question.specifics:
        candidates = note_sentences(search.notes)
        passages = [each.passage() for each in candidates]
    else:
        hits = search.hits(question)
        candidates = [each.candidate for each in selection.spread(hits)]
        passages = list(
            selection.by_story(question, [each for each in hits if each.chance > 0.5], services.embedder)
        )
    result = _with_records(question, passages, services, live)
    seen = list(candidates)

    def again(query: str) -> list[Candidate]:
        end = question.window.end
        reworded = parse_question(query, (), services.embedder, today=end, last_day=end, about=question.named)
        found = [
            each.candidate
            for each in selection.spread(search.hits(replace(reworded, window=question.window)))
        ]
        seen.extend(found)
        return found

    if model := services.metered(budget):
        try:
            result = research_answer(result, candidates, again, model, services.verifier)
        except (ServiceError, BudgetError) as error:
            search.gaps.append(f"The model gave no answer, so the best passages are shown: {error}")
    redact = services.workspace.redact
    changes = {
        "searched": (*search.searched(), *result.searched),
        "gaps": tuple(map(redact, dict.fromkeys([*result.gaps, *search.gaps]))),
        "warnings": tuple(map(redact, [*result.warnings, *search.warnings])),
    }
    cited = {each.document for each in result.passages}
    quoted = {each.text.document.id: each.text.document for each in seen}
    return result.model_copy(update=changes), [document for name, document in quoted.items() if name in cited]


def _with_records(
    question: ParsedQuestion, matching: Sequence[Passage], services: Services, live: bool
) -> Answer:
    competitors, gaps = question.named or services.competitors, []
    try:
        prices, changes = records.prices(question, competitors, services.workspace)
    except InputError as error:
        prices, changes, gaps = [], [], [str(error)]
    filed = {}
    for competitor in question.named if live and question.kind == "results" else ():
        if not services.market.figures(competitor, before=services.before):
            try:
                filed[competitor] = services.sources.revenue(competitor, services.before)
            except ServiceError as error:
                gaps.append(f"The filings of {competitor.name} were not read: {error}")
    passages = selection.fitting(matching)
    looked = {"pricing": "stored prices", "deals": "CRM exports"}.get(question.type)
    return Answer(
        question=question.text,
        competitors=tuple(each.name for each in question.named),
        since=question.window.start if question.dated else None,
        until=question.window.end,
        passages=tuple(passages),
        more=len(matching) - len(passages),
        figures=tuple(records.figures(question, competitors, services.market, services.before, filed)),
        prices=tuple(prices),
        price_changes=tuple(changes),
        deals=records.deals(question, competitors, services.notes),
        searched=tuple(filter(None, [*services.market.files, looked])),
        gaps=tuple(gaps),
    )
